# The LLVM back end. `make LLVM=0` leaves it out; LLVM_CONFIG chooses another installation.
LLVM ?= 1
LLVM_ABSENT := backends/llvm/absent.c

ifeq ($(LLVM),0)
COMPILER_OBJECTS += $(call objects,$(LLVM_ABSENT))
else
COMPILER_OBJECTS += $(call objects,$(filter-out $(LLVM_ABSENT),$(sort $(wildcard backends/llvm/*.c))))

ifndef LLVM_CONFIG
LLVM_CONFIG := $(firstword $(shell for name in $(addprefix llvm-config-,19 22 21 20 18 17 16 15) \
                 llvm-config; do command -v $$name; done))
endif

ifeq ($(LLVM_CONFIG),)
LLVM_CFLAGS = $(error llvm-config-19 is missing: install llvm-19-dev, set LLVM_CONFIG, or use LLVM=0)
else
LLVM_COMPONENTS := core analysis passes orcjit x86codegen aarch64codegen
LLVM_CFLAGS := -isystem $(shell $(LLVM_CONFIG) --includedir)
TIDY_FLAGS += $(LLVM_CFLAGS)

# Static and at a fixed address, so that starting tlc neither loads nor relocates LLVM.
LLVM_LINKER := $(firstword $(foreach linker,mold lld gold,\
                 $(if $(shell command -v ld.$(linker)),-fuse-ld=$(linker))))
COMPILER_LDLIBS += $(LLVM_LINKER) -no-pie -Wl,--gc-sections,--as-needed \
	$(shell $(LLVM_CONFIG) --link-static --ldflags --libs --system-libs $(LLVM_COMPONENTS)) \
	-l:libstdc++.a -static-libgcc
endif

$(BUILD)/obj/backends/llvm/%.o: ALL_CFLAGS += $(LLVM_CFLAGS)
endif

COMPILER_LDLIBS += -ldl -lm
$(LIBTLC): $(call remember,llvm,$(LLVM) $(LLVM_CONFIG))
$(BUILD)/obj/test/unit/backends/%.o: ALL_CFLAGS += -DTLC_HAS_LLVM=$(LLVM)
$(call objects,$(wildcard backends/llvm/*.c test/unit/backends/*.c)): $(BUILD)/obj/llvm.txt
TIDY_FLAGS += -DTLC_HAS_LLVM=$(LLVM)
