# Links a .tl kernel into a C program. It needs tlc on PATH and tl.pc on PKG_CONFIG_PATH. From this
# folder, with tlc built but not installed:
#
#   PATH=../../build/bin:$PATH PKG_CONFIG_PATH=../../build/lib/pkgconfig make run
TLC ?= tlc
CFLAGS ?= -O2 -Wall -Wextra

build/linear: main.c build/linear.o build/linear.h
	$(CC) $(CFLAGS) -Ibuild $(shell pkg-config --cflags tl) main.c build/linear.o \
		$(shell pkg-config --libs tl) -o $@

# One command writes both the object and its header.
build/%.o build/%.h: %.tl
	@mkdir -p build
	$(TLC) $< -o build/$*.o

.PHONY: run clean
run: build/linear
	build/linear

clean:
	rm -rf build
