# tl.mk: rules that compile .tl files, for GNU make 4 or later. See tlc-build(7).
#
#   include tl.mk
#   app: main.o linear.o
#   	$(CC) $^ $(TL_LIBS) -o $@
#   main.o: linear.h
#   CPPFLAGS += $(TL_CFLAGS)

# This file's path ends MAKEFILE_LIST, and may have spaces in it.
tl_space := $() $()
tl_last_file = $(if $(wildcard $(subst $(tl_space),\ ,$(1))),$(1),$(if $(1),$(call \
	tl_last_file,$(wordlist 2,$(words $(1)),$(1)))))
tl_quoted = '$(subst ','\'',$(1))'
tl_prefix := $(shell cd "$$(dirname $(call tl_quoted,$(call tl_last_file,$(strip \
	$(MAKEFILE_LIST)))))" >/dev/null && cd -P .. && pwd)

TLC ?= $(call tl_quoted,$(tl_prefix)/bin/tlc)
TL_DIR ?= .
TL_TARGET ?= cpu
TL_CFLAGS = -I$(TL_DIR) -I$(call tl_quoted,$(tl_prefix)/include)
TL_LIBS = $(call tl_quoted,$(tl_prefix)/lib/libtl.a) \
	-Wl,--push-state,--as-needed @LIBTL_NEEDS@ -Wl,--pop-state
TL_DEPENDENCIES = $(TL_DIR)/.tl-dependencies

# Code must match the runtime that it links with, so a new tlc compiles it again.
tl_compiler := $(subst $(tl_space),\ ,$(tl_prefix))/bin/tlc

# $(call tl_compile,OUTPUT,OPTIONS,OPTIONS IN PLACE OF THE SOURCE'S OWN)
define tl_compile
@mkdir -p "$$(dirname $(call tl_quoted,$(1)))" $(call tl_quoted,$(TL_DEPENDENCIES))
$(TLC) $(strip $(2) $(TLFLAGS) $(or $(3),$(TLFLAGS_$(notdir $*)))) $(call tl_quoted,$<) \
	-o $(call tl_quoted,$(1)) -MD -MP -MF $(call tl_quoted,$(TL_DEPENDENCIES)/$(subst /,+,$(1)).d)
endef

# A rule with two targets runs once for both, so `make -j` never runs it twice at a time.
ifeq ($(TL_TARGET),cpu)
$(TL_DIR)/%.o $(TL_DIR)/%.h: %.tl $(tl_compiler)
	$(call tl_compile,$(basename $@).o)

$(TL_DIR)/lib%.so $(TL_DIR)/lib%.h: %.tl $(tl_compiler)
	$(call tl_compile,$(basename $@).so)
else ifeq ($(TL_TARGET),c)
TL_OPTIMIZE ?= -O2 -march=native

.PRECIOUS: $(TL_DIR)/%.c
$(TL_DIR)/%.c $(TL_DIR)/%.h: %.tl $(tl_compiler)
	$(call tl_compile,$(basename $@).c,-t c)

$(TL_DIR)/%.o: $(TL_DIR)/%.c %.tl
	$(CC) $(TL_CFLAGS) $(TL_OPTIMIZE) -fPIC -c $(call tl_quoted,$<) -o $(call tl_quoted,$@)
else
$(error TL_TARGET is '$(TL_TARGET)', but must be cpu or c)
endif

$(TL_DIR)/%-tensix/program.json: %.tl $(tl_compiler)
	$(call tl_compile,$(@D),-t tensix,$(TLFLAGS_$(notdir $*)-tensix))

tl_default_goal := $(.DEFAULT_GOAL)
# include expands wildcards itself, and would do so a second time on a list of names.
-include $(if $(wildcard $(TL_DEPENDENCIES)/*.d),$(TL_DEPENDENCIES)/*.d)
.DEFAULT_GOAL := $(tl_default_goal)
