/* token_filter.c: settles what one token of lookahead cannot. It matches brackets, turns the line
 * ends that count into END, and finds the names that act as keywords where they stand. */
#include "lang/grammar.h"
#include "lang/parser.h"

#include <string.h>

typedef struct {
    Context *cx;
    Tokens raw;
    size_t *partner; /* for each opening bracket, where it is closed */
    Tokens *out;
    int open[(2 * MAX_BRACKET_DEPTH) + 2]; /* the brackets that enclose the next token */
    size_t depth;
} Filter;

static int closer_of(int kind) {
    switch (kind) {
    case T_LPAREN: return T_RPAREN;
    case T_LBRACKET: return T_RBRACKET;
    case T_LBRACE: return T_RBRACE;
    default: return 0;
    }
}

static bool is_closer(int kind) {
    return kind == T_RPAREN || kind == T_RBRACKET || kind == T_RBRACE;
}

static bool report_unclosed(Filter *f, Token opener, Token found) {
    diag_error(&f->cx->diagnostics, opener.loc, "this '%s' is never closed", opener.text);
    if (found.kind)
        diag_note(&f->cx->diagnostics, found.loc, "it is still open at this '%s'", found.text);
    return false;
}

static bool match_brackets(Filter *f) {
    size_t open[MAX_BRACKET_DEPTH];
    size_t depth = 0;
    for (size_t i = 0; i < f->raw.count; i++) {
        Token token = f->raw.items[i];
        if (closer_of(token.kind)) {
            if (depth == MAX_BRACKET_DEPTH) {
                diag_error(&f->cx->diagnostics, token.loc, "brackets nest more than %d deep",
                           MAX_BRACKET_DEPTH);
                return false;
            }
            open[depth++] = i;
        } else if (is_closer(token.kind) || (!token.kind && depth)) {
            size_t match = depth;
            while (match && closer_of(f->raw.items[open[match - 1]].kind) != token.kind) match--;
            if (!match && token.kind &&
                (!depth || f->raw.items[open[depth - 1]].kind == T_LBRACE)) {
                diag_error(&f->cx->diagnostics, token.loc, "this '%s' closes nothing", token.text);
                return false;
            }
            if (match < depth) return report_unclosed(f, f->raw.items[open[depth - 1]], token);
            f->partner[open[--depth]] = i;
        }
    }
    return true;
}

static int kind_at(const Filter *f, size_t i) {
    return i < f->raw.count ? f->raw.items[i].kind : 0;
}

static size_t skip_newlines(const Filter *f, size_t i) {
    while (kind_at(f, i) == T_NEWLINE) i++;
    return i;
}

static int previous_kind(const Filter *f) {
    return f->out->count ? f->out->items[f->out->count - 1].kind : T_END;
}

static int innermost(const Filter *f) { return f->depth ? f->open[f->depth - 1] : T_LBRACE; }

static bool is_one_of(int kind, const int *kinds) {
    while (*kinds && *kinds != kind) kinds++;
    return *kinds;
}

static bool is_word(const Filter *f, size_t i, const char *word) {
    return kind_at(f, i) == T_NAME && !strcmp(f->raw.items[i].text, word);
}

static bool starts_operand(int kind) {
    static const int kinds[] = {T_NAME,   T_NUMBER, T_STRING, T_TRUE, T_FALSE,
                                T_LPAREN, T_BANG,   T_TILDE,  T_IF,   0};
    return is_one_of(kind, kinds);
}

bool token_ends_operand(int kind) {
    static const int kinds[] = {T_NAME,   T_NUMBER,   T_STRING, T_TRUE,     T_FALSE,
                                T_RPAREN, T_RBRACKET, T_RBRACE, T_TYPE_END, 0};
    return is_one_of(kind, kinds);
}

static bool ends_statement(const Filter *f, int next) {
    static const int last_words[] = {T_RETURN, T_BREAK, T_CONTINUE, 0};
    if (innermost(f) != T_LBRACE) return false;
    if (next == T_LBRACE || next == T_ELSE || next == T_ARROW) return false;
    if (next == T_WITH && !f->depth) return false;
    return token_ends_operand(previous_kind(f)) || is_one_of(previous_kind(f), last_words);
}

/* `sum(i) x[i]` against the call `sum(x)`. */
static bool is_reduction_head(const Filter *f, size_t name) {
    static const char *const names[] = {"sum", "prod", "max", "min", "argmax", "argmin"};
    bool is_named = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) is_named |= is_word(f, name, names[i]);
    if (!is_named || kind_at(f, name + 1) != T_LPAREN || previous_kind(f) == T_FN) return false;
    size_t close = f->partner[name + 1];
    for (size_t i = name + 2; i < close; i++) {
        int kind = kind_at(f, i);
        if (kind == T_IN) return true;
        if (kind != T_NAME && kind != T_COMMA && kind != T_NEWLINE) return false;
    }
    if (is_word(f, close + 1, "by") && starts_operand(kind_at(f, close + 2))) return false;
    return starts_operand(kind_at(f, close + 1));
}

static bool is_tensor_type(const Filter *f, size_t i) {
    if (!is_word(f, i, "Tensor") && !is_word(f, i, "Array")) return false;
    if (kind_at(f, i + 1) != T_LT || innermost(f) == T_TYPE_BEGIN) return false;
    size_t element = skip_newlines(f, i + 2);
    int after = kind_at(f, element + 1);
    return kind_at(f, element) == T_NAME && (after == T_COMMA || after == T_GT);
}

static int name_kind(const Filter *f, size_t i) {
    if (is_reduction_head(f, i)) return T_REDUCE;
    if (is_tensor_type(f, i)) return T_TENSOR;
    if (is_word(f, i, "by") && token_ends_operand(previous_kind(f))) return T_BY;
    if (previous_kind(f) != T_END && previous_kind(f) != T_LBRACE) return T_NAME;
    int next = kind_at(f, i + 1);
    if (is_word(f, i, "parallel") && next == T_FOR) return T_PARALLEL;
    if (is_word(f, i, "buffer") && next == T_NAME) return T_BUFFER;
    if (is_word(f, i, "semaphore") && next == T_NAME) return T_SEMAPHORE;
    bool is_thread = is_word(f, i, "reader") || is_word(f, i, "compute") || is_word(f, i, "writer");
    return is_thread && kind_at(f, skip_newlines(f, i + 1)) == T_LBRACE ? T_THREAD : T_NAME;
}

static void put(Filter *f, Token token, int kind) {
    token.kind = kind;
    LIST_PUSH(&f->cx->arena, f->out, token);
}

static void put_opener(Filter *f, Token token) {
    int role = token.kind;
    if (token.kind == T_LPAREN && previous_kind(f) == T_REDUCE) role = T_REDUCE;
    /* A hint's table is no block, so its line ends do not count. */
    if (token.kind == T_LBRACE && previous_kind(f) == T_ASSIGN) role = T_LBRACKET;
    f->open[f->depth++] = role;
    put(f, token, token.kind);
}

static void put_closer(Filter *f, Token token) {
    f->depth -= innermost(f) == T_TYPE_BEGIN; /* left open, which the grammar reports */
    put(f, token, f->open[--f->depth] == T_REDUCE ? T_INDICES_END : token.kind);
}

static void put_type_end(Filter *f, Token token) {
    f->depth--;
    token.text = ">";
    put(f, token, T_TYPE_END);
    token.text = "=";
    if (token.kind == T_GE) put(f, token, T_ASSIGN);
}

bool filter_tokens(Context *cx, Tokens raw, Tokens *tokens) {
    Filter f = {.cx = cx, .raw = raw, .out = tokens};
    f.partner = arena_array(&cx->arena, raw.count, sizeof *f.partner);
    if (!match_brackets(&f)) return false;
    for (size_t i = 0; i < raw.count; i++) {
        Token token = raw.items[i];
        if (token.kind == T_NEWLINE) {
            i = skip_newlines(&f, i) - 1;
            if (ends_statement(&f, kind_at(&f, i + 1))) put(&f, token, T_END);
        } else if (token.kind == T_NAME) {
            put(&f, token, name_kind(&f, i));
        } else if (closer_of(token.kind)) {
            put_opener(&f, token);
        } else if (is_closer(token.kind)) {
            put_closer(&f, token);
        } else if (previous_kind(&f) == T_TENSOR) {
            f.open[f.depth++] = T_TYPE_BEGIN;
            put(&f, token, T_TYPE_BEGIN);
        } else if (innermost(&f) == T_TYPE_BEGIN && (token.kind == T_GT || token.kind == T_GE)) {
            put_type_end(&f, token);
        } else {
            if (!token.kind) put(&f, token, T_END);
            put(&f, token, token.kind);
        }
    }
    return true;
}
