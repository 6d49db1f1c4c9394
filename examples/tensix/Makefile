# Hand-written Tensix kernels. It needs tlc on PATH. From this folder, with tlc built but not
# installed:
#
#   PATH=../../build/bin:$PATH make run
TLC ?= tlc
TARGET ?= tensix
MATMULS := matmul_one_core matmul_many_cores matmul_reuse matmul_multicast
KERNELS := two_integers $(MATMULS) ping_pong

SIZES = $(if $(filter matmul%,$*),-D M=128 -D K=128 -D N=128) \
	$(if $(filter ping_pong,$*),-D T=4 -D M=64 -D N=64)

.PHONY: all check run clean
all: $(KERNELS:%=build/%/program.json)
check: $(KERNELS:%=check-%)
run: $(KERNELS:%=run-%)

# The C++ kernels, and a host program for a card.
build/%/program.json: %.tl
	@mkdir -p build
	$(TLC) $< -t tensix $(SIZES) -o $(@D)

# Deadlocks and races, without the arithmetic.
check-%: %.tl
	$(TLC) check $< $(SIZES)

# On random numbers. build/NAME.json has the DRAM traffic and estimated cycles. Try TARGET=ref.
run-%: %.tl
	@mkdir -p build
	$(TLC) run $< -t $(TARGET) $(SIZES) --out build/$*.safetensors --stats build/$*.json

clean:
	rm -rf build
