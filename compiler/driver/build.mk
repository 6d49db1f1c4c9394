# tlc itself. It holds and exports all of libtl, for the code that `tlc run` loads.
TLC := $(BUILD)/bin/tlc
DRIVER_OBJECTS := $(call objects,$(sort $(wildcard compiler/driver/*.c)))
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
