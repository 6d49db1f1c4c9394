# `make llm-check` holds examples/llm to transformers and the Tensix simulator, on real weights. It
# needs the network, unless MODELS names folders; the first must be of the Llama family.
LLM_FOLDER := $(abspath $(BUILD))/llm
FETCHED_MODELS ?= HuggingFaceTB/SmolLM2-135M-Instruct openai-community/gpt2 Qwen/Qwen2.5-0.5B
LLM_MODELS := $(or $(MODELS),$(addprefix $(LLM_FOLDER)/,$(FETCHED_MODELS)))

.PHONY: llm-check
llm-check: $(BUILD)/tlc $(LLM_MODELS) $(if $(PEERS),,$$(OWN_PEERS)/installed)
	$(or $(PEERS),$(OWN_PEERS))/bin/python -B test/llm/compare.py $(BUILD)/tlc $(LLM_MODELS)
	PYTHONPATH=test/cases $(PYTHON) -B test/llm/on_tensix.py $(BUILD)/tlc $(firstword $(LLM_MODELS))

$(LLM_FOLDER)/%:
	$(MAKE) -C examples/llm fetch MODEL=$* FOLDER=$@.part
	mv $@.part $@
