# The error of the float functions, in code from each emitter with and without FMA. `make test`
# strides through the f32 values; `make -j sweep` takes them all, and `make sweep-exp` one function.
MATH := $(BUILD)/math
SWEEP_STRIDE ?= 1
MATH_FUNCTIONS := $(shell sed -n 's/^fn of_\([a-z0-9_]*\).*/\1/p' test/math/functions.tl)
MATH_BUILDS := c_native c_plain $(if $(filter 0,$(LLVM)),,cpu_native cpu_plain)
MATH_CPU_native := native
MATH_CPU_plain := $(if $(filter x86_64,$(shell uname -m)),x86-64,generic)
MATH_CFLAGS_native := -march=native

.PHONY: test-math sweep $(MATH_FUNCTIONS:%=sweep-%)
test: test-math
test-math: $(MATH)/sweep
	@if $< 16411 >$<.log; then echo "ok   $@"; else cat $<.log; echo "FAIL $@"; exit 1; fi

sweep: $(MATH_FUNCTIONS:%=sweep-%)
$(MATH_FUNCTIONS:%=sweep-%): sweep-%: $(MATH)/sweep
	@$< $(SWEEP_STRIDE) $*

$(MATH)/cpu_%.o: test/math/functions.tl $(BUILD)/tlc
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix cpu_$*_ --cpu $(MATH_CPU_$*) -o $@

$(MATH)/c_%.o: test/math/functions.tl $(BUILD)/tlc $(LIBTL_FILES)
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix c_$*_ -t c -o $(@:.o=.c)
	$(CC) -O2 -Wno-psabi $(MATH_CFLAGS_$*) -I$(BUILD)/include -c $(@:.o=.c) -o $@

# It finds the entry points by name.
$(MATH)/sweep: $(call objects,$(wildcard test/math/*.c)) $(MATH_BUILDS:%=$(MATH)/%.o) $(LIBTL)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic $^ $(LIBTL_LIBS) -ldl -o $@

$(BUILD)/obj/test/math/%.o: ALL_CFLAGS += -DTLC_HAS_LLVM=$(LLVM)
$(call objects,$(wildcard test/math/*.c)): $(BUILD)/obj/llvm.txt
