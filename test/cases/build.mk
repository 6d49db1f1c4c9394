# The .tl cases under this folder. `test/cases/run.py --help` describes them, and runs a few.
# Debian's NumPy belongs to the system's Python.
PYTHON ?= /usr/bin/python3

.PHONY: test-cases
test-cases: $(BUILD)/tlc
	@$(PYTHON) -B test/cases/run.py
