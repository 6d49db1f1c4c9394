# What the examples' makefiles share. It needs tlc on PATH.
#
#   make        compiles each kernel, for any sizes, to an object and a header in build/
#   make run    calls each one on random numbers, with the makefile's SIZES and ARGUMENTS
TLC ?= tlc
KERNELS ?= $(basename $(wildcard *.tl))

.PHONY: all run clean
all: $(KERNELS:%=build/%.o)

build/%.o build/%.h: %.tl
	@mkdir -p build
	$(TLC) $< -o build/$*.o

run: all $(KERNELS:%=run-%)
run-%: %.tl
	$(TLC) run $< $(ARGUMENTS) $(SIZES:%=-D %)

clean:
	rm -rf build
