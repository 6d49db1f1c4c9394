# Tests of the tlc command, which need LLVM. `make test/cli/test_run` runs one file.
CLI_TESTS := $(patsubst %.py,%,$(sort $(wildcard test/cli/test_*.py)))

.PHONY: test-cli $(CLI_TESTS)
test: $(if $(filter 0,$(LLVM)),,test-cli)
test-cli: $(CLI_TESTS)
test/cli/test_tools: $(DEMO)/agree

$(CLI_TESTS): $(BUILD)/tlc
	@mkdir -p $(BUILD)/$(@D)
	@if PYTHONPATH=test/cli:test/cases $(PYTHON) -B -m unittest $(@F) >$(BUILD)/$@.log 2>&1; \
		then echo "ok   $@"; else cat $(BUILD)/$@.log; echo "FAIL $@"; exit 1; fi
