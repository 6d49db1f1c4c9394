COMPILER_FOLDERS += $(patsubst %/,%,$(wildcard backends/cpu/*/))
