# The .tl cases under this folder. `test/cases/run.py --help` describes them, and runs a few.
# Debian's NumPy belongs to the system's Python.
PYTHON ?= /usr/bin/python3
CASE_TARGETS = $(if $(filter 0,$(LLVM)),-t ref -t c -t tensix)

.PHONY: test-cases
test: test-cases
test-cases: $(BUILD)/tlc
	@OPENBLAS_NUM_THREADS=1 $(PYTHON) -B test/cases/run.py $(CASE_TARGETS)
