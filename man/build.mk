# The manual: man/NAME.N.md becomes share/man/manN/NAME.N.
MAN_NAMES := $(patsubst man/%.md,%,$(wildcard man/*.[1-9].md))
man_section = $(patsubst .%,%,$(suffix $(1)))
MAN_PAGES := $(foreach name,$(MAN_NAMES),$(BUILD)/share/man/man$(call man_section,$(name))/$(name))

.PHONY: man
all: man
man: $(MAN_PAGES)

# Without smart typography, which would turn an option's -- into a dash.
$(MAN_PAGES): man/$$(@F).md man/build.mk
	@mkdir -p $(@D)
	lowdown -s -Tman --out-no-smarty --parse-no-intraemph --parse-no-super -M source=tlc \
		-M title=$(basename $(@F)) -M section=$(call man_section,$@) -o $@ $<
