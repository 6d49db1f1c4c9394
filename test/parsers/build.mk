# `make fuzz-parsers` runs each of READERS under libFuzzer, ASan and UBSan for FUZZ_SECONDS. It needs
# clang-19 and libclang-rt-19-dev. A finding lands in $(PARSERS) as READER-crash-*. Once it is
# mended it belongs in test/parsers/found, which `make test` replays with the seeds.
READERS ?= tl buffer sx lsp tokenizer safetensors npy program tuning
FUZZ_SECONDS ?= 400
FUZZ_CC ?= clang-19
PARSERS := $(abspath $(BUILD))/test/parsers
SANITIZED := $(BUILD)/sanitized
SANITIZERS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

PARSER_PARTS := $(call objects,test/parsers/targets.c) \
	$(filter-out %/driver/main.o,$(DRIVER_OBJECTS)) $(LIBTLC) $(LIBTL_TENSIX) $(LIBTL)

$(BUILD)/test/parsers/libfuzzer: PARSER_FLAGS := -fsanitize=fuzzer
$(addprefix $(BUILD)/test/parsers/,replay libfuzzer): $(BUILD)/%: $(BUILD)/obj/%.o $(PARSER_PARTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(PARSER_FLAGS) $(LDFLAGS) $^ $(COMPILER_LDLIBS) $(LIBTL_LIBS) -o $@

# As tlc itself has, since walks of the IR recurse.
LARGE_STACK := ulimit -s 524288

.PHONY: test-parsers fuzz-parsers sanitized-parsers $(READERS:%=fuzz-parser-%)
test: test-parsers
test-parsers: $(BUILD)/test/parsers/replay $(BUILD)/tlc
	@rm -rf $(PARSERS)/seeds
	@PYTHONPATH=test/text $(PYTHON) -B test/parsers/seeds.py $(BUILD)/tlc $(PARSERS)/seeds
	@$(LARGE_STACK); for reader in $(READERS); do $< $$reader $(PARSERS)/seeds/$$reader/* >$<.log 2>&1 || \
		{ tail -n 3 $<.log; echo "FAIL $@"; exit 1; }; done; echo "ok   $@"

sanitized-parsers: $(BUILD)/tlc
	+@$(MAKE) BUILD=$(SANITIZED) LLVM=0 CC='$(FUZZ_CC)' CFLAGS='-O1 -g1 $(SANITIZERS)' WARNINGS= \
		$(SANITIZED)/test/parsers/libfuzzer
	@PYTHONPATH=test/text $(PYTHON) -B test/parsers/seeds.py $(BUILD)/tlc $(PARSERS)/corpus

fuzz-parsers: $(READERS:%=fuzz-parser-%)
$(READERS:%=fuzz-parser-%): fuzz-parser-%: sanitized-parsers
	@$(LARGE_STACK); log=$(PARSERS)/$*.log; \
	if READER=$* $(SANITIZED)/test/parsers/libfuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 \
		-timeout=30 -artifact_prefix=$(PARSERS)/$*- $(PARSERS)/corpus/$* >$$log 2>&1; \
	then echo "ok   $*: $$(tail -n 1 $$log)"; else tail -n 60 $$log; echo "FAIL $*"; exit 1; fi
