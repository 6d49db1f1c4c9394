# It needs tlc on PATH, and curl to fetch a model.
#
#   make        compiles each model to a program in build/
#   make run    fetches MODEL, of 270 MB, and asks it PROMPT
#
# WEIGHTS is stored, q8 or q4.
TLC ?= tlc
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
FAMILY ?= llama
WEIGHTS ?= stored
PROMPT ?= Why is the sky blue?
ARGUMENTS ?= --chat true --temperature 0.3
HF_ENDPOINT ?= https://huggingface.co
export PROMPT

FOLDER := build/models/$(MODEL)
FILES := config.json generation_config.json tokenizer.json model.safetensors

.PHONY: all run fetch clean
.DELETE_ON_ERROR:
all: $(addprefix build/$(WEIGHTS)/,llama qwen2 gpt2)

build/$(WEIGHTS)/%: %.tl $(wildcard *.tl)
	@mkdir -p $(@D)
	$(TLC) $< -D WEIGHTS=$(WEIGHTS) -o $@

fetch: $(addprefix $(FOLDER)/,$(FILES))

# A download takes its name only once it is whole.
$(FOLDER)/%:
	@mkdir -p $(@D)
	curl --fail --location --progress-bar -o $@.part $(HF_ENDPOINT)/$(MODEL)/resolve/main/$*
	@mv $@.part $@

run: build/$(WEIGHTS)/$(FAMILY) fetch
	$< --model $(FOLDER) --prompt "$$PROMPT" $(ARGUMENTS)

clean:
	rm -rf build
