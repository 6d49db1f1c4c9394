# A matmul written by hand in Metalium's C++, for the simulator. It needs tlc on PATH.
#
#   make            writes build/program.json; see ./describe.py --help for OPTIONS
#   make run        multiplies random matrices
#   make profile    estimates where the cycles go, and writes build/profile.html
TLC ?= tlc
SIZES ?= 1024 1024 1024
OPTIONS ?= --format bf16 --fidelity HiFi2

.PHONY: all run profile clean
all:
	./describe.py $(SIZES) $(OPTIONS) -o build/program.json

run: all
	$(TLC) run build/program.json

profile: all
	$(TLC) profile build/program.json --html build/profile.html

clean:
	rm -rf build
