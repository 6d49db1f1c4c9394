/* print_share.c: names the phrases that would be written more than once.
 *   before: total = total * exp(top - next)     after: const shared = exp(top - next)
 *           acc = acc * exp(top - next)                total *= shared ... */
#include "lang/printer.h"

/* Narrower phrases are clearer when repeated. Within an expression a name needs braces as well. */
enum { NAMED_TENSOR_WIDTH = 12, NAMED_SCALAR_WIDTH = 32, NAMED_INNER_WIDTH = 80 };

/* Fusion can nest deeper than a reader, or the parser, can follow. */
enum { DEEPEST_UNNAMED = 32 };

/* A block or a guarded phrase, at whose start things can be named. */
typedef struct {
    Printer *p;
    Lines lines;
    Phrases named;
    Strings taken;
    const Phrase *declared_value; /* by the line in hand, as a constant */
    const char *declared_name;
    NameMap is_repeated;
    bool is_inner;
} Sharer;

static const char *key_of(Sharer *s, const Phrase *phrase) {
    return arena_format(s->p->arena, "%zu", phrase->id);
}

static bool is_worth_naming(const Sharer *s, const Phrase *phrase) {
    size_t least = s->is_inner    ? NAMED_INNER_WIDTH
                   : phrase->rank ? NAMED_TENSOR_WIDTH
                                  : NAMED_SCALAR_WIDTH;
    bool is_product = phrase->rank && phrase->hint;
    return phrase->kind == PHRASE_COMPUTED && (phrase->width >= least || is_product);
}

static void count_uses(Sharer *s, Phrase *phrase) {
    if (phrase->counted_in == s->p->countings) {
        if (is_worth_naming(s, phrase)) {
            names_put(s->p->arena, &s->is_repeated, key_of(s, phrase), phrase);
            return;
        }
        if (phrase->uses++ > 1) return;
    } else {
        phrase->counted_in = s->p->countings;
        phrase->uses = 1;
    }
    for (size_t i = 0; i < phrase->parts.count; i++) count_uses(s, phrase->parts.items[i]);
}

static Phrase *share(Sharer *s, Phrase *phrase);

static void forget_names(Sharer *s) {
    for (size_t i = 0; i < s->named.count; i++) s->named.items[i]->name = NULL;
    for (size_t i = 0; i < s->taken.count; i++) release_name(s->p, s->taken.items[i]);
}

/* Only the side of an `if` can hold declarations. */
static Phrase *share_within(Printer *p, Phrase *phrase, PhraseKind kind) {
    Sharer inner = {.p = p, .is_inner = true};
    p->countings++;
    count_uses(&inner, phrase);
    bool is_named = phrase->name;
    phrase = share(&inner, phrase);
    forget_names(&inner);
    if (!inner.lines.count)
        return is_named && kind == PHRASE_CHAINED ? FORM(p, "{ $ }", phrase) : phrase;
    Phrases parts = {0};
    for (size_t i = 0; i < inner.lines.count; i++)
        LIST_PUSH(p->arena, &parts, FORM(p, "const $", inner.lines.items[i]->text));
    LIST_PUSH(p->arena, &parts, phrase);
    phrase = phrase_join(p->book, ";\n", parts);
    if (kind == PHRASE_CHAINED) return FORM(p, "{\n$ }", phrase);
    return kind == PHRASE_SIDE ? phrase : FORM(p, "if true {\n$ }\nelse { 0 }", phrase);
}

static Phrase *define(Sharer *s, Phrase *original, Phrase *value) {
    Printer *p = s->p;
    Slot *slot = arena_alloc(p->arena, sizeof *slot);
    bool has_own_name = original == s->declared_value;
    slot->name =
        has_own_name ? s->declared_name : take_name(p, original->hint ? original->hint : "shared");
    if (!has_own_name) LIST_PUSH(p->arena, &s->taken, slot->name);
    Line *line = arena_alloc(p->arena, sizeof *line);
    *line = (Line){.text = FORM(p, "$ =\n$", WORD(p, slot->name), value), .declared = slot};
    LIST_PUSH(p->arena, &s->lines, line);
    LIST_PUSH(p->arena, &s->named, original);
    original->name = WORD(p, slot->name);
    return original->name;
}

static Phrase *share(Sharer *s, Phrase *phrase) {
    if (phrase->name) return phrase->name;
    if (!phrase->parts.count) {
        Phrase *name = phrase->variable ? map_get(&s->p->renamed, phrase->variable) : NULL;
        return name ? name : phrase;
    }
    bool is_guard = phrase->kind == PHRASE_GUARDED || phrase->kind == PHRASE_SIDE ||
                    phrase->kind == PHRASE_CHAINED;
    Phrase copy = *phrase;
    copy.parts = (Phrases){0};
    for (size_t i = 0; i < phrase->parts.count; i++) {
        Phrase *part = phrase->parts.items[i];
        LIST_PUSH(s->p->arena, &copy.parts,
                  is_guard ? share_within(s->p, part, phrase->kind) : share(s, part));
    }
    if (copy.form[0] == '$' && !copy.form[1]) copy.precedence = copy.parts.items[0]->precedence;
    Phrase *value = phrase_make(s->p->book, copy);
    bool is_deep = value->kind == PHRASE_COMPUTED && value->depth > DEEPEST_UNNAMED;
    return is_deep || names_get(&s->is_repeated, key_of(s, phrase)) ? define(s, phrase, value)
                                                                    : value;
}

/* Of `const name = value`, else null. */
static const Phrase *constant_value(const Line *line) {
    if (!line->variable || !line->declared || line->declared->is_assigned) return NULL;
    Phrases parts = line->text->parts;
    return parts.items[0]->parts.count ? NULL : parts.items[1];
}

Lines name_repeats(Printer *p, Lines lines) {
    Sharer s = {.p = p};
    p->countings++;
    for (size_t i = 0; i < lines.count; i++) count_uses(&s, lines.items[i]->text);
    for (size_t i = 0; i < lines.count; i++) {
        Line *line = lines.items[i];
        const Phrase *value = constant_value(line);
        s.declared_value = value;
        s.declared_name = value ? line->declared->name : NULL;
        line->text = share(&s, line->text);
        if (value && value->name) {
            map_put(p->cx, &p->renamed, line->variable, value->name);
            continue;
        }
        line->body = name_repeats(p, line->body);
        line->otherwise = name_repeats(p, line->otherwise);
        LIST_PUSH(p->arena, &s.lines, line);
    }
    forget_names(&s);
    return s.lines;
}
