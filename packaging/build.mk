# What fits tlc into a system, and the ways to ship it. See tlc-build(7).
VERSION := $(shell sed -n 's/^Version: //p' runtime/tl.pc)
PREFIX ?= $(or $(prefix),/usr/local)
export PREFIX DESTDIR

# What a program links after libtl.a, as tl.pc has it.
LIBTL_NEEDS := $(filter -l%,$(shell sed -n 's/^Libs:.* -ltl //p' runtime/tl.pc))

PACKAGING_FILES :=

# $(call shipped,PATH,SOURCE) copies a file into the installation, filling in its @NAMES@.
define shipped
PACKAGING_FILES += $(BUILD)/$(1)
$(BUILD)/$(1): packaging/$(2) packaging/build.mk runtime/tl.pc
	@mkdir -p $$(@D)
	sed 's/@VERSION@/$(VERSION)/; s/@LIBTL_NEEDS@/$(LIBTL_NEEDS)/' $$< >$$@
endef

# make looks for included files in /usr/local/include and /usr/include.
$(eval $(call shipped,include/tl.mk,tl.mk))
$(eval $(call shipped,lib/cmake/tl/tl-config.cmake,tl-config.cmake))
$(eval $(call shipped,lib/cmake/tl/tl-config-version.cmake,tl-config-version.cmake))
$(eval $(call shipped,share/bash-completion/completions/tlc,completion/tlc.bash))
$(eval $(call shipped,share/zsh/site-functions/_tlc,completion/tlc.zsh))
$(eval $(call shipped,share/fish/vendor_completions.d/tlc.fish,completion/tlc.fish))
$(foreach file,$(patsubst packaging/%,%,$(wildcard packaging/editors/vim/*/* packaging/editors/vscode/*)),\
	$(eval $(call shipped,share/tl/$(file),$(file))))

DOCUMENTS := LICENSE $(filter-out examples/build.mk examples/demo/%,$(wildcard \
	examples/*.md examples/*.mk examples/*/Makefile examples/*/*.*))
PACKAGING_FILES += $(DOCUMENTS:%=$(BUILD)/share/doc/tlc/%)

$(BUILD)/share/doc/tlc/%: %
	@mkdir -p $(@D) && cp $< $@

.PHONY: install install-strip uninstall dist deb distcheck llvm-check
all: $(PACKAGING_FILES)

install: all
	@packaging/install.sh install $(BUILD)

install-strip: all
	@packaging/install.sh install-strip $(BUILD)

uninstall:
	@packaging/install.sh uninstall

deb: all
	@packaging/deb.sh $(BUILD) $(VERSION) $(LIBTL_NEEDS)

# The latest commit, so that one commit always gives the same bytes.
DIST := $(BUILD)/tlc-$(VERSION).tar.gz
dist:
	@test -e .git || { echo 'make dist: error: this is not a git checkout' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'make dist: warning: uncommitted changes are left out' >&2
	@mkdir -p $(BUILD)
	@git archive --prefix=tlc-$(VERSION)/ -o $(DIST).partial.tar.gz HEAD
	@mv $(DIST).partial.tar.gz $(DIST)
	@echo $(DIST)

distcheck: dist
	+@test/packaging/distcheck.sh $(DIST)
	+@test/packaging/try-pip.sh $(PYTHON) --quiet 'git+file://$(CURDIR)' && echo 'ok   pip'

llvm-check:
	+@test/packaging/llvm-check.sh $(BUILD)/llvm-check
