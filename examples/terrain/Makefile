# Links an executable, which `make run` has draw build/terrain.ppm.
KERNELS =
include ../example.mk

all: build/terrain
build/terrain: main.tl terrain.tl ppm.c
	@mkdir -p build
	$(TLC) main.tl --link ppm.c -o $@

run:
	build/terrain --path build/terrain.ppm
