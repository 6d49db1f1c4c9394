# The front end's generated sources: the lexer, the parser, and the library's text as C bytes.
LANG_GENERATED := $(BUILD)/generated/lang
LANG_LIBRARY := $(filter-out lang/std/vector_math.tl,$(sort $(wildcard lang/std/*.tl)))
LANG_HEADERS := $(addprefix $(LANG_GENERATED)/,grammar.h library.inc vector_math.inc)
LANG_GENERATED_OBJECTS := $(BUILD)/obj/lang/lexer.o $(BUILD)/obj/lang/grammar.o

ALL_CFLAGS += -I$(BUILD)/generated
GENERATED_HEADERS += $(LANG_HEADERS)
COMPILER_OBJECTS += $(LANG_GENERATED_OBJECTS)

$(LANG_GENERATED)/lexer.c: lang/lexer.re lang/build.mk
	@mkdir -p $(@D)
	re2c -W -Werror --no-generation-date -o $@ $<

# lemon leaves an unchanged header untouched, which make would take for out of date.
$(LANG_GENERATED)/grammar.c $(LANG_GENERATED)/grammar.h &: lang/grammar.y lang/build.mk
	@mkdir -p $(@D)
	lemon -q -d$(@D) $<
	@touch $(@D)/grammar.h

as_c_bytes = mkdir -p $(@D) && od -An -v -tu1 $(filter %.tl %.html %.js,$^) >$@.bytes && \
	sed 's/[0-9][0-9]*/&,/g' $@.bytes >$@ && rm $@.bytes

$(LANG_GENERATED)/library.inc: $(LANG_LIBRARY) $(call remember,library,$(LANG_LIBRARY))
	$(as_c_bytes)

$(LANG_GENERATED)/vector_math.inc: lang/std/vector_math.tl
	$(as_c_bytes)

$(call objects,$(wildcard lang/*.c)) $(LANG_GENERATED_OBJECTS): | $(LANG_HEADERS)

# lemon's template has parameters that a grammar without destructors never uses.
$(LANG_GENERATED_OBJECTS): $(BUILD)/obj/lang/%.o: $(LANG_GENERATED)/%.c $(FLAGS_FILE) Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -Wno-unused-parameter -Wno-unused-variable -MMD -MP -c $< -o $@
