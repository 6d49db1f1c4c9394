# Tests that need PyTorch, which is too large for `make test`. They install it from conda-forge,
# unless TORCH_PYTHON names a Python that has these packages.
TORCH_PACKAGES := python=3.12 pytorch-cpu=2.13 torchvision transformers=5 safetensors ml_dtypes
TORCH_ENVIRONMENT := $(BUILD)/pytorch
TORCH_PYTHON ?= $(TORCH_ENVIRONMENT)/bin/python
WITH_TORCH = PYTHONPATH=$(subst $() ,:,$(PYTHON_TEST_PATH) $(abspath test/pytorch test/cases)):$$PYTHONPATH \
	$(TORCH_PYTHON) -B

.PHONY: test-pytorch bench-pytorch
test-pytorch: python $(filter $(BUILD)/%,$(TORCH_PYTHON))
	$(WITH_TORCH) -m unittest discover -s test/pytorch
	$(WITH_TORCH) test/manual/blocks.py man/tlc-pytorch.7.md

bench-pytorch: python $(filter $(BUILD)/%,$(TORCH_PYTHON))
	$(WITH_TORCH) test/pytorch/speed.py

$(TORCH_ENVIRONMENT)/bin/python:
	@command -v micromamba >/dev/null || \
		{ echo 'make: error: install micromamba, or set TORCH_PYTHON' >&2; exit 1; }
	micromamba create -q -y -p $(abspath $(TORCH_ENVIRONMENT)) --override-channels -c conda-forge \
		$(TORCH_PACKAGES)
