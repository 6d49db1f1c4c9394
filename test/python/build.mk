# Tests of the Python package. `make test/python/test_calls` runs one file.
PYTHON_TESTS := $(patsubst %.py,%,$(sort $(wildcard test/python/test_*.py)))
PYTHON_TEST_PATH = $(abspath $(dir $(PYTHON_PACKAGE)) test/python test/cli)

.PHONY: test-python $(PYTHON_TESTS)
test: $(if $(filter 0,$(LLVM)),,test-python)
test-python: $(PYTHON_TESTS)
test/python/test_wheel: all

$(PYTHON_TESTS): python
	@mkdir -p $(BUILD)/$(@D)
	@if PYTHONPATH=$(subst $() ,:,$(PYTHON_TEST_PATH)) $(PYTHON) -B -m unittest $(@F) \
		>$(BUILD)/$@.log 2>&1; then echo "ok   $@"; else cat $(BUILD)/$@.log; echo "FAIL $@"; exit 1; fi
