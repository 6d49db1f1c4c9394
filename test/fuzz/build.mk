# `make fuzz` runs random programs on every target against NumPy; `make test` runs the first few.
FUZZ_FIRST ?= 0
FUZZ_COUNT ?= 200
fuzz_cases = rm -rf $(1) && $(PYTHON) -B test/fuzz/generate.py $(1) --first $(2) --count $(3) && \
	OPENBLAS_NUM_THREADS=1 $(PYTHON) -B test/cases/run.py $(1) $(CASE_TARGETS)

.PHONY: fuzz test-fuzz
fuzz: $(BUILD)/tlc
	@$(call fuzz_cases,$(BUILD)/fuzz/long,$(FUZZ_FIRST),$(FUZZ_COUNT))

test: test-fuzz
test-fuzz: $(BUILD)/tlc
	@$(call fuzz_cases,$(BUILD)/fuzz/short,0,8)
