# Each folder's build.mk adds its own rules. $(BUILD) is laid out like an installation, with bin,
# lib, include and share, because tlc finds its support files relative to its own executable.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE $(WARNINGS) -I. -Iruntime/include $(CPPFLAGS) $(CFLAGS)

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all test clean
all:

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# $(call remember,NAME,TEXT) is a file that changes only when TEXT does. As a prerequisite it makes
# a target notice what timestamps cannot show: other flags, or a source that was removed.
remember = $(call store,$(BUILD)/obj/$(1).txt,[$(strip $(2))])
store = $(if $(findstring $(2),$(file <$(1))),,$(shell mkdir -p $(dir $(1)))$(file >$(1),$(2)))$(1)

# The recipe for a static library. It starts afresh, because ar never drops a member.
archive = mkdir -p $(@D) && rm -f $@ && $(AR) qcsD $@ $(filter %.o,$^)

FLAGS_FILE := $(call remember,flags,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))

include $(wildcard runtime/build.mk runtime/tensix/build.mk compiler/build.mk man/build.mk \
                   examples/build.mk packaging/build.mk python/build.mk test/build.mk \
                   test/*/build.mk lint.mk)

# An object depends on the makefiles that can set its flags: this one and those above its source.
makefiles_above = $(if $(1),$(wildcard $(1)/build.mk) \
                    $(call makefiles_above,$(filter-out .,$(patsubst %/,%,$(dir $(1))))))

$(BUILD)/obj/%.o: %.c $(FLAGS_FILE) Makefile $$(call makefiles_above,$$(*D))
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# After `make clean all` has removed one, it counts as changed.
$(BUILD)/obj/%.txt: ;

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
