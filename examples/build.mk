# `make demo`, and the examples, which `make test` builds as a user would. They need LLVM.
DEMO := $(BUILD)/demo
DEMO_PROGRAMS := $(DEMO)/native $(DEMO)/agree
# The language models would fetch their weights; test/cli/test_llm.py makes its own.
EXAMPLES := $(filter-out examples/llm,$(patsubst %/Makefile,%,$(wildcard examples/*/Makefile)))
TIDY_FLAGS += -I$(DEMO)

.PHONY: demo test-demo test-examples test-example-results $(EXAMPLES)
demo: $(BUILD)/tlc $(DEMO_PROGRAMS)
	@examples/demo/demo.sh $(BUILD)

test: $(if $(filter 0,$(LLVM)),,test-examples)
test-examples: test-demo test-example-results $(EXAMPLES)

# The kernels that end with what NumPy computes, in the notation of test/cases.
test-example-results: $(BUILD)/tlc
	@OPENBLAS_NUM_THREADS=1 $(PYTHON) -B test/cases/run.py $$(grep -l '^# expect:' examples/*/*.tl)

test-demo: $(BUILD)/tlc $(DEMO_PROGRAMS)
	@examples/demo/demo.sh $(BUILD) >$(DEMO)/log 2>&1 || { cat $(DEMO)/log; exit 1; }
	@echo "ok   examples/demo"

# From scratch each time, because a user's makefile does not know that tlc has changed.
$(EXAMPLES): $(BUILD)/tlc
	@mkdir -p $(BUILD)/$(@D)
	@PATH="$(abspath $(BUILD)/bin):$$PATH" PKG_CONFIG_PATH="$(abspath $(BUILD)/lib/pkgconfig)" \
		$(MAKE) -s --always-make -C $@ run >/dev/null 2>$(BUILD)/$@.log \
		|| { cat $(BUILD)/$@.log; exit 1; }
	@$(MAKE) -s -C $@ clean
	@echo "ok   $@"

$(DEMO)/%.o $(DEMO)/%.h: examples/linear/%.tl $(BUILD)/tlc
	@mkdir -p $(@D)
	$(BUILD)/tlc $< -o $(DEMO)/$*.o

$(call objects,examples/demo/native.c): private ALL_CFLAGS += -I$(DEMO)
$(call objects,examples/demo/native.c) $(BUILD)/lint/examples/demo/native.c.tidy \
		$(BUILD)/lint/examples/linear/main.c.tidy: $(DEMO)/linear.h
$(DEMO)/native: $(DEMO)/linear.o

$(DEMO_PROGRAMS): $(DEMO)/%: $(BUILD)/obj/examples/demo/%.o $(LIBTL)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBTL) $(LIBTL_LIBS) -o $@
