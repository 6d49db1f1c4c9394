# `make tokenizer-check` compares libtl's tokenizers with Hugging Face's. It installs that library
# from PyPI, unless TOKENIZERS_PYTHON has it, and downloads the MODELS, which may also be files.
TOKENIZERS_PACKAGES := tokenizers==0.23.3 huggingface_hub
TOKENIZERS_VENV := $(BUILD)/test/text/venv
TOKENIZERS_MODELS := HuggingFaceTB/SmolLM2-135M-Instruct Qwen/Qwen2.5-0.5B openai-community/gpt2 \
                     TinyLlama/TinyLlama-1.1B-Chat-v1.0

.PHONY: tokenizer-check
tokenizer-check: $(BUILD)/test/text/libtokenize.so \
		$(if $(TOKENIZERS_PYTHON),,$(TOKENIZERS_VENV)/installed)
	$(or $(TOKENIZERS_PYTHON),$(TOKENIZERS_VENV)/bin/python) -B test/text/agreement.py $< \
		$(or $(MODELS),$(TOKENIZERS_MODELS))

$(BUILD)/test/text/libtokenize.so: test/text/tokenize.tl $(BUILD)/tlc $(LIBTL)
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix text_ -o $@

$(TOKENIZERS_VENV)/installed: $$(call remember,tokenizers,$$(TOKENIZERS_PACKAGES))
	/usr/bin/python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(TOKENIZERS_PACKAGES)
	@touch $@

test/cli/test_text: $(BUILD)/test/text/libtokenize.so
