# libtl. The core is all that generated code needs, and depends on libc, libm and pthreads alone.
LIBTL := $(BUILD)/lib/libtl.a
LIBTL_LIBS := -lcjson -lpcre2-8 -lutf8proc -lm -lpthread -ldl
LIBTL_CORE := $(sort $(wildcard runtime/*.c))
LIBTL_OBJECTS := $(call objects,$(LIBTL_CORE) $(sort $(wildcard runtime/os/*.c runtime/files/*.c)))
LIBTL_OBJECTS += $(call objects,$(sort $(wildcard runtime/text/*.c)))
LIBTL_HEADERS := $(patsubst runtime/%,$(BUILD)/%,$(wildcard runtime/include/*.h))
LIBTL_FILES := $(LIBTL) $(LIBTL_HEADERS) $(BUILD)/include/tl_runtime.c $(BUILD)/lib/pkgconfig/tl.pc

all: $(LIBTL_FILES)

# The archive is linked into users' shared libraries.
$(BUILD)/obj/runtime/%.o: ALL_CFLAGS += -fPIC

# Expanded late, because other folders add to LIBTL_OBJECTS.
$(LIBTL): $$(LIBTL_OBJECTS) $$(call remember,libtl,$$(LIBTL_OBJECTS))
	$(archive)

$(BUILD)/include/%.h: runtime/include/%.h
	install -D -m 644 $< $@

$(BUILD)/include/tl_runtime.c: runtime/amalgamate.awk $(LIBTL_CORE) \
		$(wildcard runtime/*.h runtime/include/*.h) $(call remember,libtl-core,$(LIBTL_CORE))
	@mkdir -p $(@D)
	awk -f $< $(LIBTL_CORE) >$@

$(BUILD)/lib/pkgconfig/tl.pc: runtime/tl.pc
	install -D -m 644 $< $@
