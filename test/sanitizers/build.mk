# `make test-sanitized` builds everything again with GCC's ASan, UBSan and line counters, and runs
# the tests on that. `make coverage` then sums the counters; it needs gcovr.
CHECKED := $(abspath $(BUILD))/checked
CHECKED_TESTS ?= test
# A trap makes ASan report undefined behaviour with the rest, in a file that no test can swallow.
# So a test that crashes on purpose does it by another signal than SIGILL.
CHECKED_FLAGS := -O1 -g1 --coverage -fsanitize=address,undefined -fsanitize-undefined-trap-on-error
# Some tests crash on purpose, ask for more memory than there is, or load libtl into Python.
CHECKED_OPTIONS := log_path=$(CHECKED)/reports/report handle_sigill=2 handle_segv=0 \
	use_sigaltstack=0 allocator_may_return_null=1 verify_asan_link_order=0
LINKERS := cc c++ gcc g++ clang clang-19
LEAST_COVERAGE := 90

.PHONY: test-sanitized coverage
test-sanitized:
	@rm -rf $(CHECKED)/reports && mkdir -p $(CHECKED)/reports $(CHECKED)/linkers
	@for name in $(LINKERS); do ! command -v $$name >/dev/null || \
		ln -sf $(abspath test/sanitizers/linker) $(CHECKED)/linkers/$$name; done
	@$(CC) -fPIC -c test/sanitizers/counted_exit.c -o $(CHECKED)/linkers/counted_exit.o
	+@PATH="$(CHECKED)/linkers:$$PATH" ASAN_OPTIONS='$(CHECKED_OPTIONS)' \
		$(MAKE) BUILD=$(BUILD)/checked CFLAGS='$(CHECKED_FLAGS)' WARNINGS= $(CHECKED_TESTS); \
		status=$$?; ! grep -r -A 20 'ERROR: ' $(CHECKED)/reports && exit $$status

coverage:
	@gcovr --root . --object-directory . --exclude 'test/|examples/|$(BUILD)/' --sort-uncovered \
		--gcov-ignore-parse-errors --fail-under-line $(LEAST_COVERAGE) $(CHECKED)/obj
