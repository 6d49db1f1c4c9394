# Other CPUs, under qemu-user. `make test-machines MACHINE_CASES=...` tries other cases.
MACHINE_CASES ?= $(patsubst %,test/cases/cpu/%.tl,\
                   half_conversions products_of_words rounds_once selects_keep_bits)
MACHINE_OBJECTS := $(foreach family,aarch64 x86_64,\
                     $(BUILD)/machines/$(family)-call.o $(BUILD)/machines/$(family)-runtime.o)
EMULATE = OPENBLAS_NUM_THREADS=1 $(PYTHON) -B test/machines/emulate.py

.PHONY: test-machines
test: $(if $(filter 0,$(LLVM)),,test-machines)
test-machines: $(BUILD)/tlc $(MACHINE_OBJECTS)
	@$(EMULATE) $(MACHINE_CASES)
	@$(EMULATE) -t c $(firstword $(MACHINE_CASES))
	@PYTHONPATH=test/machines $(PYTHON) -B -m unittest -q test_lesser_cpus

$(BUILD)/machines/%-call.o: test/machines/call.c $(LIBTL_HEADERS)
	@mkdir -p $(@D)
	$*-linux-gnu-gcc $(WARNINGS) -I$(BUILD)/include -c $< -o $@

$(BUILD)/machines/%-runtime.o: $(BUILD)/include/tl_runtime.c $(LIBTL_HEADERS)
	@mkdir -p $(@D)
	$*-linux-gnu-gcc $(WARNINGS) -I$(BUILD)/include -c $< -o $@
