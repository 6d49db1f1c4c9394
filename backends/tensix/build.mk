# The headers that every emitted folder gets a copy of are compiled into tlc, as C strings.
TENSIX_SUPPORT := $(sort $(wildcard runtime/metalium/*.hpp))
TENSIX_GENERATED := $(BUILD)/obj/backends/tensix
GENERATED_HEADERS += $(TENSIX_GENERATED)/tensix_support.inc
TIDY_FLAGS += -I$(TENSIX_GENERATED)

$(TENSIX_GENERATED)/tensix_support.inc: $(TENSIX_SUPPORT) backends/tensix/build.mk
	@mkdir -p $(@D)
	@for file in $(TENSIX_SUPPORT); do \
		echo "static const char $$(basename $$file .hpp)_hpp[] ="; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; \
		echo ';'; \
	done >$@

$(TENSIX_GENERATED)/emit.o: $(TENSIX_GENERATED)/tensix_support.inc
$(TENSIX_GENERATED)/emit.o: private ALL_CFLAGS += -I$(TENSIX_GENERATED)
