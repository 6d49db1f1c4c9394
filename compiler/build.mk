# The compiler: one archive, which the unit tests link too, and tlc itself.
COMPILER_FOLDERS := compiler/base compiler/ir compiler/passes lang backends/cpu backends/c \
	backends/tensix
COMPILER_OBJECTS = $(call objects,$(sort $(wildcard $(addsuffix /*.c,$(COMPILER_FOLDERS)))))
COMPILER_LDLIBS := -lffi
LIBTLC := $(BUILD)/obj/libtlc.a

# These add to COMPILER_OBJECTS and COMPILER_LDLIBS; the driver's then links tlc.
include $(wildcard lang/build.mk backends/*/build.mk compiler/driver/build.mk)

# The folders are prerequisites so that a removed source leaves the archive.
$(LIBTLC): $(COMPILER_OBJECTS) $(COMPILER_FOLDERS)
	@rm -f $@
	$(AR) rcs $@ $(COMPILER_OBJECTS)

all: $(LIBTLC)
TEST_ARCHIVES := $(LIBTLC) $(TEST_ARCHIVES)
TEST_LDLIBS += $(COMPILER_LDLIBS)
