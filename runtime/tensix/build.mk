# The Tensix simulator: an archive that is linked before libtl, and the headers for its kernels.
LIBTL_TENSIX := $(BUILD)/lib/libtl_tensix.a
TENSIX_OBJECTS := $(call objects,$(sort $(wildcard runtime/tensix/*.c)))
TENSIX_HEADERS := $(patsubst runtime/tensix/include/%,$(BUILD)/share/tl/tensix/%, \
	$(sort $(shell find runtime/tensix/include -name '*.h' -o -name '*.hpp')))
TEST_ARCHIVES += $(LIBTL_TENSIX)

all: $(LIBTL_TENSIX) $(TENSIX_HEADERS)

# Whatever links the simulator needs the headers when it runs.
$(LIBTL_TENSIX): $(TENSIX_OBJECTS) $(call remember,libtl_tensix,$(TENSIX_OBJECTS)) | $(TENSIX_HEADERS)
	$(archive)

$(BUILD)/share/tl/tensix/%: runtime/tensix/include/%
	@install -D -m 644 $< $@

# A simulation spends its time in these loops, which GCC vectorises well only at -O3.
$(call objects,$(addprefix runtime/tensix/,matrix.c formats.c order.c)): ALL_CFLAGS += -O3
