/* token_filter.c: settles what one token of lookahead cannot. It matches brackets, turns the line
 * ends that count into END, and finds the names that act as keywords where they stand. */
#include "lang/grammar.h"
#include "lang/parser.h"

#include <string.h>

struct Filter {
    Lexer lexer;
    Arena *scratch;
    Tokens ahead; /* from the lexer, with one line end for each run of them */
    size_t next;  /* the first of those that is not settled */
    Tokens out;
    int open[(2 * MAX_BRACKET_DEPTH) + 2]; /* the brackets that enclose the next token */
    size_t depth;
};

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

static bool report_unclosed(const Lexer *lexer, Token opener, Token found) {
    Diagnostics *diagnostics = &lexer->cx->diagnostics;
    diag_error(diagnostics, opener.loc, "this '%s' is never closed", token_text(lexer, opener));
    if (found.kind)
        diag_note(diagnostics, found.loc, "it is still open at this '%s'",
                  token_text(lexer, found));
    return false;
}

static bool are_tokens_valid(Lexer lexer) {
    Token token;
    while (lex(&lexer, &token))
        if (!token.kind) return true;
    return false;
}

static bool do_brackets_match(Lexer lexer) {
    Diagnostics *diagnostics = &lexer.cx->diagnostics;
    Token open[MAX_BRACKET_DEPTH];
    size_t depth = 0;
    for (Token token; lex(&lexer, &token) && (token.kind || depth);) {
        if (closer_of(token.kind)) {
            if (depth == MAX_BRACKET_DEPTH) {
                diag_error(diagnostics, token.loc, "brackets nest more than %d deep",
                           MAX_BRACKET_DEPTH);
                return false;
            }
            open[depth++] = token;
        } else if (is_closer(token.kind) || !token.kind) {
            size_t match = depth;
            while (match && closer_of(open[match - 1].kind) != token.kind) match--;
            if (!match && token.kind && (!depth || open[depth - 1].kind == T_LBRACE)) {
                diag_error(diagnostics, token.loc, "this '%s' closes nothing",
                           token_text(&lexer, token));
                return false;
            }
            if (match < depth) return report_unclosed(&lexer, open[depth - 1], token);
            depth--;
        }
    }
    return true;
}

/* The token that lies `offset` past the next. */
static Token peek(Filter *f, size_t offset) {
    while (f->ahead.count <= f->next + offset) {
        Token token;
        int last = f->ahead.count ? f->ahead.items[f->ahead.count - 1].kind : T_END;
        if (!last) return f->ahead.items[f->ahead.count - 1];
        lex(&f->lexer, &token);
        if (token.kind == T_NEWLINE && last == T_NEWLINE) continue;
        token.text = token_text(&f->lexer, token);
        LIST_PUSH(f->scratch, &f->ahead, token);
    }
    return f->ahead.items[f->next + offset];
}

static void advance(Filter *f) {
    if (2 * ++f->next < f->ahead.count) return;
    f->ahead.count -= f->next;
    memmove(f->ahead.items, f->ahead.items + f->next, f->ahead.count * sizeof(Token));
    f->next = 0;
}

static int kind_at(Filter *f, size_t offset) { return peek(f, offset).kind; }

static size_t skip_newline(Filter *f, size_t offset) {
    return offset + (kind_at(f, offset) == T_NEWLINE);
}

static int previous_kind(const Filter *f) {
    return f->out.count ? f->out.items[f->out.count - 1].kind : T_END;
}

static int innermost(const Filter *f) { return f->depth ? f->open[f->depth - 1] : T_LBRACE; }

static bool is_one_of(int kind, const int *kinds) {
    while (*kinds && *kinds != kind) kinds++;
    return *kinds;
}

static bool is_word(Filter *f, size_t offset, const char *word) {
    return kind_at(f, offset) == T_NAME && !strcmp(peek(f, offset).text, word);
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
static bool is_reduction_head(Filter *f) {
    static const char *const names[] = {"sum", "prod", "max", "min", "argmax", "argmin"};
    static const int in_head[] = {T_NAME, T_COMMA, T_NEWLINE, 0};
    bool is_named = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) is_named |= is_word(f, 0, names[i]);
    if (!is_named || kind_at(f, 1) != T_LPAREN || previous_kind(f) == T_FN) return false;
    size_t close = 2;
    while (is_one_of(kind_at(f, close), in_head)) close++;
    if (kind_at(f, close) != T_RPAREN) return kind_at(f, close) == T_IN;
    if (is_word(f, close + 1, "by") && starts_operand(kind_at(f, close + 2))) return false;
    return starts_operand(kind_at(f, close + 1));
}

static bool is_tensor_type(Filter *f) {
    if (!is_word(f, 0, "Tensor") && !is_word(f, 0, "Array")) return false;
    if (kind_at(f, 1) != T_LT || innermost(f) == T_TYPE_BEGIN) return false;
    size_t element = skip_newline(f, 2);
    int after = kind_at(f, element + 1);
    return kind_at(f, element) == T_NAME && (after == T_COMMA || after == T_GT);
}

static int name_kind(Filter *f) {
    if (is_reduction_head(f)) return T_REDUCE;
    if (is_tensor_type(f)) return T_TENSOR;
    if (is_word(f, 0, "by") && token_ends_operand(previous_kind(f))) return T_BY;
    if (previous_kind(f) != T_END && previous_kind(f) != T_LBRACE) return T_NAME;
    int next = kind_at(f, 1);
    if (is_word(f, 0, "parallel") && next == T_FOR) return T_PARALLEL;
    if (is_word(f, 0, "buffer") && next == T_NAME) return T_BUFFER;
    if (is_word(f, 0, "semaphore") && next == T_NAME) return T_SEMAPHORE;
    bool is_thread = is_word(f, 0, "reader") || is_word(f, 0, "compute") || is_word(f, 0, "writer");
    return is_thread && kind_at(f, skip_newline(f, 1)) == T_LBRACE ? T_THREAD : T_NAME;
}

static void put(Filter *f, Token token, int kind) {
    token.kind = kind;
    LIST_PUSH(f->scratch, &f->out, token);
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

static void settle_next(Filter *f) {
    Token token = peek(f, 0);
    if (token.kind == T_NEWLINE) {
        if (ends_statement(f, kind_at(f, 1))) put(f, token, T_END);
    } else if (token.kind == T_NAME) {
        put(f, token, name_kind(f));
    } else if (closer_of(token.kind)) {
        put_opener(f, token);
    } else if (is_closer(token.kind)) {
        put_closer(f, token);
    } else if (previous_kind(f) == T_TENSOR) {
        f->open[f->depth++] = T_TYPE_BEGIN;
        put(f, token, T_TYPE_BEGIN);
    } else if (innermost(f) == T_TYPE_BEGIN && (token.kind == T_GT || token.kind == T_GE)) {
        put_type_end(f, token);
    } else {
        if (!token.kind) put(f, token, T_END);
        put(f, token, token.kind);
    }
    advance(f);
}

Filter *filter_new(Context *cx, Arena *scratch, Excerpt excerpt) {
    Filter *f = arena_alloc(scratch, sizeof *f);
    f->lexer = lexer_new(cx, scratch, excerpt);
    f->scratch = scratch;
    return are_tokens_valid(f->lexer) && do_brackets_match(f->lexer) ? f : NULL;
}

Tokens filter_tokens(Filter *f, size_t count) {
    while (f->out.count < count && previous_kind(f)) settle_next(f);
    return f->out;
}
