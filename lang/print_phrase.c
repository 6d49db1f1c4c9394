#include "lang/print_phrase.h"

#include <string.h>

enum { LINE_WIDTH = 100, CONTINUATION = 4, DEEPEST_INDENT = 40, WIDEST = 1 << 20 };

static bool needs_brackets(const Phrase *phrase, size_t part) {
    return phrase->parts.items[part]->precedence < (part ? phrase->rest_need : phrase->first_needs);
}

static size_t part_width(const Phrase *phrase, size_t part) {
    return phrase->parts.items[part]->width + (needs_brackets(phrase, part) ? 2 : 0);
}

Phrase *phrase_make(Phrasebook *book, Phrase phrase) {
    Text key = {.arena = book->arena};
    text_format(&key, "%d %d %u %u %u", phrase.kind, phrase.element, phrase.rank, phrase.axes,
                phrase.variable ? phrase.variable->id : 0);
    for (size_t i = 0; i < phrase.parts.count; i++)
        text_format(&key, " %zu", phrase.parts.items[i]->id);
    text_format(&key, ":%s", phrase.form);
    Phrase *made = names_get(&book->made, text_string(&key));
    if (made) return made;

    made = arena_alloc(book->arena, sizeof *made);
    *made = phrase;
    made->parts = (Phrases){0};
    made->id = ++book->count;
    made->name = NULL;
    made->depth = 0;
    made->new_axes = !strcmp(phrase.form, "new");
    made->counted_in = 0;
    made->width = strlen(phrase.form) - phrase.parts.count;
    for (size_t i = 0; i < phrase.parts.count; i++) {
        LIST_PUSH(book->arena, &made->parts, phrase.parts.items[i]);
        made->width += part_width(made, i);
        made->new_axes += phrase.parts.items[i]->new_axes;
        if (made->depth <= phrase.parts.items[i]->depth)
            made->depth = phrase.parts.items[i]->depth + 1;
    }
    if (made->width > WIDEST) made->width = WIDEST;
    if (made->new_axes > WIDEST) made->new_axes = WIDEST;
    names_put(book->arena, &book->made, text_string(&key), made);
    return made;
}

Phrase *phrase_word(Phrasebook *book, const char *text) { return phrase_form(book, text, NULL, 0); }

Phrase *phrase_form(Phrasebook *book, const char *form, Phrase *const *parts, size_t count) {
    return phrase_make(
        book,
        (Phrase){.form = form, .parts = {(Phrase **)parts, count, 0}, .precedence = BINDS_ATOM});
}

Phrase *phrase_join(Phrasebook *book, const char *separator, Phrases parts) {
    Text form = {.arena = book->arena};
    for (size_t i = 0; i < parts.count; i++) text_format(&form, "%s$", i ? separator : "");
    return phrase_form(book, text_string(&form), parts.items, parts.count);
}

typedef struct {
    Text *out;
    size_t line_start;
} Writer;

static size_t column(const Writer *w) { return w->out->length - w->line_start; }

/* Up to the form's next break, with each part whole; `after` is what follows the phrase. */
static size_t run_width(const Phrase *phrase, const char *form, size_t part, size_t after) {
    size_t width = 0;
    for (; *form && *form != '\n'; form++) width += *form == '$' ? part_width(phrase, part++) : 1;
    return *form ? width : width + after;
}

/* A run too long for any line starts on this one, if a new one would give it little more room. */
static void write_break(Writer *w, size_t run, size_t indent) {
    enum { LITTLE_ROOM = 16 };
    bool fits = column(w) + 1 + run <= LINE_WIDTH;
    bool would_fit = indent + run <= LINE_WIDTH;
    if (fits || column(w) <= indent + (would_fit ? 0 : LITTLE_ROOM)) {
        text_add(w->out, " ");
        return;
    }
    w->line_start = w->out->length + 1;
    text_format(w->out, "\n%*s", (int)indent, "");
}

/* What brackets hold lines up after the opening one, unless that is far to the right. */
static size_t indent_within(const Writer *w, size_t indent) {
    return column(w) <= DEEPEST_INDENT ? column(w) : indent;
}

static void write_phrase(Writer *w, const Phrase *phrase, size_t indent, size_t after) {
    if (!phrase->parts.count) {
        text_add(w->out, phrase->form);
        return;
    }
    size_t part = 0;
    size_t inner = indent;
    for (const char *c = phrase->form; *c; c++) {
        if (*c == '\n') {
            write_break(w, run_width(phrase, c + 1, part, after), inner);
        } else if (*c != '$') {
            text_append(w->out, c, 1);
            if (*c == '(' || *c == '[') inner = indent_within(w, indent);
            if (*c == ')' || *c == ']') inner = indent;
        } else {
            bool is_bracketed = needs_brackets(phrase, part);
            size_t rest = run_width(phrase, c + 1, part + 1, after) + is_bracketed;
            if (is_bracketed) text_add(w->out, "(");
            write_phrase(w, phrase->parts.items[part++],
                         is_bracketed ? indent_within(w, inner) : inner,
                         rest < LINE_WIDTH / 4 ? rest : 0);
            if (is_bracketed) text_add(w->out, ")");
        }
    }
}

void phrase_write(const Phrase *phrase, size_t indent, Text *out) {
    Writer w = {out, out->length};
    while (w.line_start && out->data[w.line_start - 1] != '\n') w.line_start--;
    write_phrase(&w, phrase, indent + CONTINUATION, 0);
}
