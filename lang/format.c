/* format.c: lays out the parser's own tokens, a line at a time. Where lines break is the author's
 * choice, and it can carry meaning, so only the space within and before each line changes. */
#include "lang/format.h"

#include "lang/grammar.h"
#include "lang/lang.h"
#include "lang/parser.h"

#include <string.h>

enum { BLOCK_INDENT = 2, CONTINUATION_INDENT = 4, COMMENT_GAP = 2 };

typedef enum { IN_BLOCK, IN_PARAMETERS, IN_SQUARE, IN_TABLE, IN_OTHER } Role;

/* A bracket that is open; the outermost is the file. */
typedef struct {
    Role role;
    size_t outer, inner; /* the indents of its closer, and of the lines within */
    int first;           /* in a block, the kind of token that began the statement, or 0 */
    bool has_hints;      /* that statement has come to a `with` */
} Bracket;

typedef struct {
    size_t indent;
    Text code, comment;
    size_t comment_column; /* in the source */
    bool follows_gap, opens_block, starts_with_closer;
    bool goes_on; /* a comment alone, under that of the line before */
} Line;

typedef struct {
    Arena *arena;
    const Source *source;
    Tokens tokens;
    size_t next;
    LIST(Bracket) open;
    LIST(Line) lines;
} Formatter;

static size_t width(const char *text, size_t length) {
    size_t characters = 0;
    for (size_t i = 0; i < length; i++) characters += (text[i] & 0xc0) != 0x80;
    return characters;
}

static size_t end_column(const Line *line) {
    return line->indent + width(line->code.data, line->code.length);
}

static Bracket *innermost(const Formatter *f) { return &f->open.items[f->open.count - 1]; }

/* Of the token that lies `offset` from the next. */
static int kind_at(const Formatter *f, ptrdiff_t offset) {
    size_t index = f->next + (size_t)offset;
    return index < f->tokens.count ? f->tokens.items[index].kind : T_END;
}

static bool opens(int kind) {
    return kind == T_LPAREN || kind == T_LBRACKET || kind == T_LBRACE || kind == T_TYPE_BEGIN;
}

static bool closes(int kind) {
    return kind == T_RPAREN || kind == T_RBRACKET || kind == T_RBRACE || kind == T_TYPE_END ||
           kind == T_INDICES_END;
}

/* As in f(axis=0) and `with tile=[8]`, but not in a default or in `with block = wait(b)`. */
static bool names_argument(const Formatter *f) {
    const Bracket *bracket = innermost(f);
    return bracket->role == IN_BLOCK ? bracket->has_hints : bracket->role != IN_PARAMETERS;
}

/* 1. and .5 would take a neighbouring dot for their own. */
static bool dots_would_merge(Token left, Token right) {
    if (left.kind == T_NUMBER)
        return right.kind == T_DOT || left.text[strlen(left.text) - 1] == '.';
    return right.kind == T_NUMBER && *right.text == '.';
}

static bool needs_space(const Formatter *f) {
    int left = kind_at(f, -1), right = kind_at(f, 0);
    Role role = innermost(f)->role;
    if (right == T_COMMA || right == T_END) return false;
    if (left == T_LBRACE || right == T_RBRACE)
        return role == IN_BLOCK && !(left == T_LBRACE && right == T_RBRACE);
    if (opens(left) || closes(right) || right == T_TYPE_BEGIN) return false;
    if (left == T_COMMA || left == T_END) return true;
    if (right == T_COLON) return false;
    if (left == T_COLON) return role != IN_SQUARE;
    if (left == T_DOT || left == T_DOTS || right == T_DOT || right == T_DOTS)
        return dots_would_merge(f->tokens.items[f->next - 1], f->tokens.items[f->next]);
    if (left == T_ASSIGN || right == T_ASSIGN) return !names_argument(f);
    if (left == T_BANG || left == T_TILDE) return false;
    if (left == T_MINUS) return token_ends_operand(kind_at(f, -2));
    if (right == T_LPAREN) return left != T_NAME && left != T_REDUCE;
    return right != T_LBRACKET || !token_ends_operand(left);
}

static bool has_body(int first) {
    return first == T_FN || first == T_KERNEL || first == T_STRUCT || first == T_FOR ||
           first == T_PARALLEL || first == T_WHILE || first == T_IF || first == T_WITH ||
           first == T_THREAD;
}

static size_t indent_of_next(const Formatter *f, bool is_comment) {
    const Bracket *bracket = innermost(f);
    int kind = is_comment ? T_NAME : kind_at(f, 0);
    if (closes(kind)) return bracket->outer;
    bool stays_level = (kind == T_LBRACE || kind == T_ELSE) && has_body(bracket->first);
    return bracket->inner + (bracket->first && !stays_level ? CONTINUATION_INDENT : 0);
}

/* What follows a bracket on its line sets the column for the lines after. */
static Bracket bracket_for_next(const Formatter *f, const Line *line) {
    const Token *token = &f->tokens.items[f->next];
    if (token->kind == T_LBRACE && kind_at(f, -1) != T_ASSIGN) {
        size_t outer = has_body(innermost(f)->first) ? innermost(f)->inner : line->indent;
        return (Bracket){.role = IN_BLOCK, .outer = outer, .inner = outer + BLOCK_INDENT};
    }
    bool follows_name = kind_at(f, -2) == T_FN || kind_at(f, -2) == T_KERNEL;
    Role role = token->kind == T_LBRACKET ? IN_SQUARE
                : token->kind == T_LBRACE ? IN_TABLE
                : follows_name            ? IN_PARAMETERS
                                          : IN_OTHER;
    size_t step = role == IN_PARAMETERS ? CONTINUATION_INDENT : BLOCK_INDENT;
    bool hangs = token[1].loc.line != token->loc.line;
    return (Bracket){.role = role,
                     .outer = line->indent,
                     .inner = hangs ? line->indent + step : end_column(line)};
}

static void follow_statement(Bracket *block, int kind, bool holds_fields) {
    if (kind == T_WITH && block->first) block->has_hints = true;
    if (!block->first) block->first = kind;
    if (kind == T_END || (kind == T_COMMA && holds_fields)) block->first = 0;
    if (kind == T_END) block->has_hints = false;
}

static void add_next(Formatter *f, Line *line) {
    Token token = f->tokens.items[f->next];
    bool is_written = token.kind != T_END || *token.text == ';';
    if (is_written && !line->code.length) {
        line->indent = indent_of_next(f, false);
        line->starts_with_closer = closes(token.kind);
    }
    if (is_written && line->code.length && needs_space(f)) text_add(&line->code, " ");
    if (token.kind == T_STRING)
        text_append(&line->code, f->source->text + token.begin, token.end - token.begin);
    else if (is_written)
        text_add(&line->code, token.text);
    if (is_written) line->opens_block = opens(token.kind);

    Bracket *bracket = innermost(f);
    if (bracket->role == IN_BLOCK)
        follow_statement(bracket, token.kind, f->open.count == 2 && bracket[-1].first == T_STRUCT);
    if (opens(token.kind)) LIST_PUSH(f->arena, &f->open, bracket_for_next(f, line));
    f->open.count -= closes(token.kind);
    f->next++;
}

/* The line of the source that has this number and these bytes. */
static Line read_line(Formatter *f, uint32_t number, size_t begin, size_t end) {
    const char *text = f->source->text;
    Line line = {
        .indent = indent_of_next(f, true), .code.arena = f->arena, .comment.arena = f->arena};
    size_t rest = begin;
    while (kind_at(f, 0) && f->tokens.items[f->next].loc.line == number) {
        const Token *token = &f->tokens.items[f->next];
        if (token->kind != T_END || *token->text == ';') rest = token->end;
        add_next(f, &line);
    }
    const char *comment = memchr(text + rest, '#', end - rest);
    if (!comment) return line;
    while (text[end - 1] == ' ' || text[end - 1] == '\t') end--;
    text_append(&line.comment, comment, (size_t)(text + end - comment));
    line.comment_column = width(text + begin, (size_t)(comment - text) - begin);
    return line;
}

static bool has_side_comment(const Line *line) {
    return line->comment.length && (line->code.length || line->goes_on);
}

static void read_lines(Formatter *f) {
    const char *text = f->source->text;
    bool has_gap = false;
    size_t begin = 0, length = f->source->length;
    for (uint32_t number = 1; begin < length; number++) {
        const char *newline = memchr(text + begin, '\n', length - begin);
        size_t end = newline ? (size_t)(newline - text) : length;
        Line line = read_line(f, number, begin, end);
        const Line *above = f->lines.count ? &f->lines.items[f->lines.count - 1] : NULL;
        line.follows_gap = has_gap && above && !above->opens_block && !line.starts_with_closer;
        line.goes_on = !line.code.length && !has_gap && above && has_side_comment(above) &&
                       above->comment_column == line.comment_column &&
                       line.comment_column != line.indent;
        has_gap = !line.code.length && !line.comment.length;
        if (!has_gap) LIST_PUSH(f->arena, &f->lines, line);
        begin = end + 1;
    }
}

/* Comments beside neighbouring lines share a column. Gives the end of the run that starts here. */
static size_t align_comments(const Formatter *f, size_t first, size_t *column) {
    size_t end = first;
    *column = 0;
    do {
        const Line *line = &f->lines.items[end++];
        if (!has_side_comment(line)) break;
        if (!line->goes_on && end_column(line) > *column) *column = end_column(line);
    } while (end < f->lines.count && has_side_comment(&f->lines.items[end]) &&
             !f->lines.items[end].follows_gap);
    *column += COMMENT_GAP;
    return end;
}

static void write_lines(const Formatter *f, Text *out) {
    for (size_t i = 0, run_end = 0, column = 0; i < f->lines.count; i++) {
        const Line *line = &f->lines.items[i];
        if (i == run_end) run_end = align_comments(f, i, &column);
        text_format(out, "%s%*s%s", line->follows_gap ? "\n" : "",
                    (int)(line->goes_on ? column : line->indent), "", text_string(&line->code));
        if (line->code.length && line->comment.length)
            text_format(out, "%*s", (int)(column - end_column(line)), "");
        text_append(out, text_string(&line->comment), line->comment.length);
        text_add(out, "\n");
    }
}

static bool is_same_syntax(const Node *a, const Node *b) {
    if (a->op != b->op || a->count != b->count || a->value.i != b->value.i ||
        (a->text && strcmp(a->text, b->text) != 0))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!is_same_syntax(a->args[i], b->args[i])) return false;
    return true;
}

bool lang_format(Context *cx, const Source *source, Text *out) {
    Formatter f = {.arena = &cx->arena, .source = source};
    const Node *before = lang_parse(cx, source);
    if (!before) return false;
    f.tokens =
        filter_tokens(filter_new(cx, f.arena, (Excerpt){source, 0, source->length, 1}), SIZE_MAX);
    LIST_PUSH(f.arena, &f.open, (Bracket){.role = IN_BLOCK});
    read_lines(&f);
    Text text = {.arena = f.arena};
    write_lines(&f, &text);

    /* The result replaces the user's only copy. */
    const Node *after =
        lang_parse(cx, source_new(f.arena, source->path, text_string(&text), text.length));
    if (!after || !is_same_syntax(before, after))
        internal_error("formatting would change the meaning of %s", source->path);
    text_append(out, text_string(&text), text.length);
    return true;
}

Text in_convention_of(const char *bytes, Text formatted) {
    Text text = {.arena = formatted.arena};
    bool has_crlf = !strncmp(bytes + strcspn(bytes, "\r\n"), "\r\n", 2);
    if (!strncmp(bytes, "\xef\xbb\xbf", 3)) text_append(&text, bytes, 3);
    for (size_t i = 0; i < formatted.length; i++) {
        if (has_crlf && formatted.data[i] == '\n') text_add(&text, "\r");
        text_append(&text, &formatted.data[i], 1);
    }
    return text;
}
