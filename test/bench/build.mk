# `make bench`, after `./setup bench`. PEERS names an environment to use instead of installing one,
# and BENCH gives the arguments of bench.py. See tlc-bench(7).
BENCH ?= --sections all
CONDA_PEERS := python=3.12 pip numpy=2.5.4 pytorch-cpu=2.13.0 onednn=3.13.4 matplotlib-base \
               llama.cpp=9222
PYPI_PEERS := halide==21.0.0 gguf==0.19.0 safetensors==0.8.0 transformers==5.27.1
OWN_PEERS := $(BUILD)/bench/peers
PUBLISH = $(or $(PEERS),$(OWN_PEERS))/bin/python test/bench/publish.py \
          $(BUILD)/bench/results.json $(BUILD)/bench/speed.svg

.PHONY: bench bench-publish bench-tools bench-probes
bench: bench-tools
	@BUILD='$(BUILD)' PEERS='$(PEERS)' test/bench/bench.py $(BENCH) --json $(BUILD)/bench/results.json
	@[ ! -e $(BUILD)/bench/results.json ] || $(PUBLISH)

# Puts the latest run's tables and chart into the manual.
bench-publish:
	$(PUBLISH) --manual man

bench-tools: bench-probes $(if $(PEERS),,$(OWN_PEERS)/installed)
bench-probes: $(BUILD)/tlc $(LIBTL) $(BUILD)/bench/probes.so

$(BUILD)/bench/probes.so: test/bench/probes.c test/bench/build.mk
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -O3 -march=native -ffp-contract=fast -fopenmp -fPIC -shared $< -o $@

$(OWN_PEERS)/installed: $(call remember,peers,$(CONDA_PEERS) $(PYPI_PEERS))
	@command -v micromamba >/dev/null || { \
		echo 'bench: error: installing the peers needs micromamba on the PATH. Install it, or'; \
		echo 'set PEERS to a conda environment that has: $(CONDA_PEERS) $(PYPI_PEERS)'; \
		exit 1; } >&2
	rm -rf $(@D)
	micromamba create -q -y -p $(abspath $(@D)) --override-channels -c conda-forge $(CONDA_PEERS)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(PYPI_PEERS)
	@touch $@
