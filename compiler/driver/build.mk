# tlc itself. It holds and exports all of libtl, for the code that `tlc run` loads.
TLC := $(BUILD)/bin/tlc
DRIVER_OBJECTS := $(call objects,$(sort $(wildcard compiler/driver/*.c compiler/driver/*/*.c)))
DRIVER_EXPORTS := compiler/driver/exports.list

all: $(BUILD)/tlc

$(TLC): $(DRIVER_OBJECTS) $(DRIVER_EXPORTS) $(LIBTLC) $(LIBTL_TENSIX) $(LIBTL) \
		$(call remember,tlc,$(DRIVER_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--dynamic-list=$(DRIVER_EXPORTS) $(DRIVER_OBJECTS) \
		-Wl,--whole-archive $(LIBTL) -Wl,--no-whole-archive $(LIBTLC) \
		$(LIBTL_TENSIX) $(COMPILER_LDLIBS) $(LIBTL_LIBS) -o $@

# Whatever depends on this gets a tlc that can find its support files.
$(BUILD)/tlc: $(TLC) | $(LIBTL_FILES)
	ln -sf bin/tlc $@

# The pages that `tlc profile --html` and --dump-ir fill in, as C bytes.
PAGE_HEADERS := $(foreach page,profile dump,$(addprefix $(BUILD)/generated/$(page)/,markup.inc script.inc))
GENERATED_HEADERS += $(PAGE_HEADERS)
$(call objects,compiler/driver/profile/page.c compiler/driver/dump/dump.c): | $(PAGE_HEADERS)

$(BUILD)/generated/%/markup.inc: compiler/driver/%/page.html
	$(as_c_bytes)

$(BUILD)/generated/profile/script.inc: $(addprefix compiler/driver/profile/,timeline.js page.js)
	$(as_c_bytes)

$(BUILD)/generated/dump/script.inc: $(addprefix compiler/driver/dump/,listings.js difference.js page.js)
	$(as_c_bytes)
