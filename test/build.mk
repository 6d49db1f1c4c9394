# Each C file under test/unit is one cmocka program, run from the repository's root. Other folders
# add what these link against to TEST_ARCHIVES and TEST_LDLIBS.
UNIT_SOURCES := $(sort $(shell find test/unit -name '*.c' 2>/dev/null))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
UNIT_RUNS := $(UNIT_SOURCES:%.c=%)
TEST_LIBS = $(TEST_ARCHIVES) $(LIBTL) $(TEST_LDLIBS) $(LIBTL_LIBS) -lcmocka

export TLC_BUILD := $(BUILD)

.PHONY: test-unit $(UNIT_RUNS)
test: test-unit
test-unit: $(UNIT_RUNS)

$(UNIT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $$(TEST_ARCHIVES) $(LIBTL)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< $(TEST_LIBS) -o $@

# `make test/unit/runtime/npy` runs one program. Its output is shown only if it fails.
$(UNIT_RUNS): %: $(BUILD)/% $(LIBTL_FILES)
	@if $< >$<.log 2>&1; then echo "ok   $@"; else cat $<.log; echo "FAIL $@"; exit 1; fi
