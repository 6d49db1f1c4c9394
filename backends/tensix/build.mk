COMPILER_FOLDERS += $(patsubst %/,%,$(wildcard backends/tensix/*/))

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

$(TENSIX_GENERATED)/emit/emit.o: $(TENSIX_GENERATED)/tensix_support.inc
$(TENSIX_GENERATED)/emit/emit.o: private ALL_CFLAGS += -I$(TENSIX_GENERATED)

# So are the launchers for a card, with as much of libtl as they need.
TENSIX_HOST := $(sort $(wildcard runtime/metalium/host/*.*)) runtime/include/tl.h \
	$(TENSIX_GENERATED)/libtl.h $(TENSIX_GENERATED)/libtl.c
GENERATED_HEADERS += $(TENSIX_GENERATED)/tensix_host.inc
TENSIX_LIBTL.h := $(addprefix runtime/,include/tl_files.h files/safetensors.h format.h os/os.h tensor.h)
TENSIX_LIBTL.c := $(addprefix runtime/,element.c error.c format.c memory.c parse.c tensor.c \
	files/npy.c files/tensor_file.c os/outputs.c os/read.c os/temporary.c)

$(TENSIX_GENERATED)/libtl.h $(TENSIX_GENERATED)/libtl.c: runtime/amalgamate.awk \
		$$(TENSIX_LIBTL$$(suffix $$@)) $(wildcard runtime/*.h runtime/*/*.h) backends/tensix/build.mk
	@mkdir -p $(@D)
	@awk -v title="$(@F): the part of libtl(3) that a host program needs." -f $< \
		$(TENSIX_LIBTL$(suffix $@)) >$@

$(TENSIX_GENERATED)/tensix_host.inc: $(TENSIX_HOST) $(call remember,tensix-host,$(TENSIX_HOST))
	@{ echo 'static const struct { const char *name, *text; } host_files[] = {'; \
	for file in $(TENSIX_HOST); do \
		echo "{\"$$(basename $$file)\","; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; \
		echo '},'; \
	done; echo '};'; } >$@

$(TENSIX_GENERATED)/emit/host.o: $(TENSIX_GENERATED)/tensix_host.inc
$(TENSIX_GENERATED)/emit/host.o: private ALL_CFLAGS += -I$(TENSIX_GENERATED)
