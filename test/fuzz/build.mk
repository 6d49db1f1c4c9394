# `make fuzz` runs many random programs on ref, cpu and c; `make test` runs the first few.
# `test/fuzz/fuzz.py --help` has the rest.
FUZZ_FIRST ?= 0
FUZZ_COUNT ?= 10000
FUZZ_HARNESS := $(BUILD)/test/fuzz/harness
FUZZ_OBJECTS := $(call objects,$(sort $(wildcard test/fuzz/harness/*.c)))
FUZZ = OPENBLAS_NUM_THREADS=1 $(PYTHON) -B test/fuzz/fuzz.py --build $(BUILD)

$(FUZZ_OBJECTS): ALL_CFLAGS += -DTLC_HAS_LLVM=$(LLVM)
$(FUZZ_OBJECTS): $(BUILD)/obj/llvm.txt

# Like tlc, it holds and exports all of libtl, for the code that it loads.
$(FUZZ_HARNESS): $(FUZZ_OBJECTS) $(DRIVER_EXPORTS) $(LIBTLC) $(LIBTL)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--dynamic-list=$(DRIVER_EXPORTS) $(FUZZ_OBJECTS) \
		-Wl,--whole-archive $(LIBTL) -Wl,--no-whole-archive $(LIBTLC) \
		$(COMPILER_LDLIBS) $(LIBTL_LIBS) -o $@

.PHONY: fuzz fuzz-tensix test-fuzz
fuzz: $(BUILD)/tlc $(FUZZ_HARNESS)
	@$(FUZZ) --first $(FUZZ_FIRST) --count $(FUZZ_COUNT) --reach-all

FUZZ_TENSIX_COUNT ?= 100
fuzz-tensix: $(BUILD)/tlc $(FUZZ_HARNESS)
	@$(FUZZ) --tensix --first $(FUZZ_FIRST) --count $(FUZZ_TENSIX_COUNT)

test: test-fuzz
test-fuzz: $(BUILD)/tlc $(FUZZ_HARNESS)
	@$(FUZZ) --self-test
	@$(FUZZ) --count 48
	@$(FUZZ) --tensix --count 3
