# The code blocks of the manual. `test/manual/blocks.py --help` says what is asked of them.
.PHONY: test-manual
test: test-manual
test-manual: $(BUILD)/tlc
	@PYTHONPATH=test/cases $(PYTHON) -B test/manual/blocks.py \
		-t ref -t $(if $(filter 0,$(LLVM)),c,cpu) README.md man/tl.7.md man/tl-ir.5.md
