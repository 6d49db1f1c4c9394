# `make lint` checks the files that git tracks or would add, and `make format` rewrites them.
# `./setup lint` installs the tools.
PYTHON_LINTERS := ruff==0.8.6 mypy==1.14.1
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
LINT := $(BUILD)/lint
VENV := $(LINT)/venv

project_files = $(or $(wildcard $(shell git ls-files --cached --others --exclude-standard)),\
                     $(error lint and format need a git checkout))
C_FILES = $(filter %.c %.h %.cpp %.hpp,$(project_files))
scripts_for = $(shell awk 'FNR == 1 && /^\#!.*[\/ ]$(1)$$/ { print FILENAME } { nextfile }' \
                      $(project_files))
PYTHON_FILES = $(sort $(filter %.py %.pyi,$(project_files)) $(call scripts_for,python3))
TYPED_PYTHON_FILES = $(filter-out test/cli/test_% test/python/test_% test/pytorch/test_% \
                       test/machines/test_%,$(PYTHON_FILES))
SHELL_FILES = $(sort $(filter %.sh,$(project_files)) $(call scripts_for,(ba)?sh))

.PHONY: lint lint-format lint-includes lint-tidy lint-python lint-shell lint-tools format
lint: lint-format lint-includes lint-shell lint-python lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run -Werror $(C_FILES)

lint-includes:
	@awk -f test/includes.awk $(C_FILES)

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python: lint-tools
	$(if $(PYTHON_FILES),$(VENV)/bin/ruff check --no-cache $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(VENV)/bin/ruff format --no-cache --check $(PYTHON_FILES))
	$(if $(TYPED_PYTHON_FILES),$(VENV)/bin/mypy --strict --scripts-are-modules \
		--cache-dir $(LINT)/mypy $(TYPED_PYTHON_FILES))

# One stamp for each file, so that only what changed is checked again. The list is made only on
# request, so that a plain build needs no git.
ifneq ($(filter lint lint-tidy,$(MAKECMDGOALS)),)
lint-tidy: $(patsubst %,$(LINT)/%.tidy,$(filter %.c,$(C_FILES)))
-include $(shell find $(LINT) -name '*.tidy.d' 2>/dev/null)
endif

$(LINT)/%.tidy: % .clang-tidy $$(call remember,tidy,$$(CLANG_TIDY) $$(ALL_CFLAGS) $$(TIDY_FLAGS)) \
		| $$(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "tidy $<"
	@$(CLANG_TIDY) --quiet $< -- $(ALL_CFLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics
	@$(CC) $(ALL_CFLAGS) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

format: lint-tools
	@$(CLANG_FORMAT) -i $(C_FILES)
	$(if $(PYTHON_FILES),$(VENV)/bin/ruff format --no-cache $(PYTHON_FILES))

# The system's packages stay visible, so that mypy finds NumPy's types.
lint-tools: $(VENV)/installed
$(VENV)/installed: $$(call remember,linters,$$(PYTHON_LINTERS))
	/usr/bin/python3 -m venv --clear --system-site-packages $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check $(PYTHON_LINTERS)
	@touch $@
