# The code blocks of the manual. `test/manual/blocks.py --help` says what is asked of them.
.PHONY: test-manual
test: test-manual
test-manual: $(BUILD)/tlc
	@PYTHONPATH=test/cases $(PYTHON) -B test/manual/blocks.py \
		-t ref -t $(if $(filter 0,$(LLVM)),c,cpu) man/tl.7.md man/tl-ir.5.md

# These pages run the default target.
SCRIPTED_PAGES := README.md man/tlc.1.md man/tlc-python.7.md man/tl-tutorial.7.md \
	man/tl-idioms.7.md man/tlc-internals.7.md

.PHONY: test-manual-scripts
test: $(if $(filter 0,$(LLVM)),,test-manual-scripts)
test-manual-scripts: python
	@PYTHONPATH=test/cases $(PYTHON) -B test/manual/blocks.py $(SCRIPTED_PAGES)
