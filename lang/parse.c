/* parse.c: feeds the grammar, makes its nodes, and words its errors. */
#include "lang/grammar.h"
#include "lang/lang.h"
#include "lang/parser.h"

#include <stdlib.h>
#include <string.h>

static void report(Parser *p, Loc loc, const char *message) {
    if (!p->failed) diag_error(&p->cx->diagnostics, loc, "%s", message);
    p->failed = true;
}

void parser_too_deep(Parser *p) {
    report(p, p->tokens.items[p->position].loc,
           arena_format(&p->cx->arena, "this nests more than %d deep; name some of its parts",
                        MAX_SYNTAX_DEPTH));
}

/* Makes a place cover another too, as far as that lies on its line. */
static void extend(Loc *loc, Loc part) {
    if (part.line != loc->line) return;
    uint32_t first = part.column - part.before;
    uint32_t end = part.column + part.length;
    if (first + loc->before < loc->column) loc->before = loc->column - first;
    if (end > loc->column + loc->length) loc->length = end - loc->column;
}

Node *parser_through(Node *node, Token token) {
    extend(&node->loc, token.loc);
    return node;
}

/* An expression is underlined whole, and a statement or a declaration only at its word. */
static bool covers_operands(Op op) {
    OpKind kind = op_info(op)->kind;
    if (kind == KIND_STATEMENT)
        return op == OP_EVALUATE || (op >= OP_ASSIGN && op <= OP_ASSIGN_DIV);
    return kind != KIND_PART || op == OP_NAMED || op == OP_SLICE || op == OP_IN || op == OP_IN_BY;
}

Node *parser_node(Parser *p, Op op, Token at, Node *const *args, size_t count) {
    Head head = {.op = op, .text = op_info(op)->attribute == ATTRIBUTE_TEXT ? at.text : NULL};
    for (size_t i = 0; i < count && covers_operands(op); i++)
        if (args[i]->op != OP_OMITTED) extend(&at.loc, args[i]->loc);
    Node *node = ir_syntax(p->cx, head, at.loc, args, count);
    if (node->depth > MAX_SYNTAX_DEPTH) parser_too_deep(p);
    return node;
}

Node *parser_truth(Parser *p, Token at, bool value) {
    return ir_syntax(p->cx, (Head){.op = OP_TRUTH, .integer = value}, at.loc, NULL, 0);
}

Nodes parser_push(Parser *p, Nodes list, Node *node) {
    nodes_push(p->cx, &list, node);
    return list;
}

Nodes parser_prepend(Parser *p, Node *node, Nodes list) {
    Nodes all = parser_push(p, (Nodes){0}, node);
    nodes_append(p->cx, &all, list.items, list.count);
    return all;
}

Node *parser_tensor_type(Parser *p, Token at, Node *element, Node *sizes) {
    if (!strcmp(at.text, "Array") && sizes->count != 1)
        report(p, at.loc, "an Array has one size; use Tensor for any other rank");
    return parser_node(p, OP_TENSOR_TYPE, at, IR_ARGS(element, sizes));
}

static const char *describe(Parser *p, Token token) {
    if (token.kind == T_STRING) return "string";
    if (!*token.text) return p->is_cut_short ? "end of the declaration" : "end of file";
    if (*token.text == '\n') return "end of line";
    return arena_format(&p->cx->arena, "'%s'", token.text);
}

static bool is_comparison(int kind) {
    return kind == T_EQ || kind == T_NE || kind == T_LT || kind == T_LE || kind == T_GT ||
           kind == T_GE;
}

static bool is_reserved(Token token) {
    return token.kind != T_NAME && token.kind != T_STRING && token.text[0] >= 'a' &&
           token.text[0] <= 'z';
}

/* What the tokens before the unexpected one have left open. */
typedef struct {
    size_t blocks;
    bool in_type;
    Token first; /* of the statement */
} Surroundings;

static Surroundings surroundings(const Parser *p) {
    Surroundings around = {.first = p->tokens.items[0]};
    for (size_t i = 0; i < p->position; i++) {
        int kind = p->tokens.items[i].kind;
        around.blocks += kind == T_LBRACE;
        around.blocks -= kind == T_RBRACE;
        if (kind == T_TYPE_BEGIN || kind == T_TYPE_END) around.in_type = kind == T_TYPE_BEGIN;
        if (kind == T_END || kind == T_LBRACE) around.first = p->tokens.items[i + 1];
    }
    return around;
}

/* The likely cause, for the common mistakes. */
static const char *advice(const Parser *p) {
    Token found = p->tokens.items[p->position];
    Token before = p->position ? p->tokens.items[p->position - 1] : (Token){T_END, found.loc, ""};
    Surroundings around = surroundings(p);
    bool starts_line = before.kind == T_END;
    if (around.in_type || !strcmp(before.text, "Tensor") || !strcmp(before.text, "Array"))
        return "a tensor type reads Tensor<f32, [M, N]>";
    if (starts_line && !around.blocks)
        return "a file holds fn, kernel, const, type, struct, extern and import declarations";
    if (starts_line && found.kind == T_FN) return "functions do not nest; is a '}' missing?";
    if (is_reserved(found) && (before.kind == T_CONST || before.kind == T_VAR ||
                               before.kind == T_FN || around.first.kind == T_FN))
        return "that word is reserved";
    if (starts_line && !is_reserved(found))
        return "to continue a line, end the one before with the operator";
    if (is_comparison(found.kind) && before.kind != T_ASSIGN)
        return "comparisons do not chain; join them with &&";
    if (found.kind == T_NAME && around.first.kind == T_NAME && !strcmp(before.text, "let"))
        return "declare a name with const or var";
    if (found.kind == T_ASSIGN && (around.first.kind == T_IF || around.first.kind == T_WHILE))
        return "compare with ==";
    if (found.kind == T_COMMA && around.first.kind == T_RETURN)
        return "several results go in brackets: return (a, b)";
    if (around.first.kind == T_FOR || around.first.kind == T_PARALLEL)
        return "a loop reads: for i in 0..N { ... }";
    if (found.kind == T_END && around.first.kind == T_CONST) return "a const needs a value";
    if (found.kind == T_END && around.first.kind == T_VAR) return "a var needs a type or a value";
    if (found.kind == T_DOTS) return "a slice reads x[a:b]";
    return NULL;
}

void parser_unexpected(Parser *p) {
    Token found = p->tokens.items[p->position];
    Text message = {.arena = &p->cx->arena};
    Loc loc = found.loc;
    text_format(&message, "unexpected %s", describe(p, found));
    if (p->position && p->tokens.items[p->position - 1].kind != T_END) {
        Token before = p->tokens.items[p->position - 1];
        text_format(&message, " after %s", describe(p, before));
        /* A line that stops short swallows the start of the next. */
        if (before.loc.line != found.loc.line) loc = before.loc;
    }
    const char *cause = advice(p);
    if (cause) text_format(&message, "; %s", cause);
    report(p, loc, text_string(&message));
}

Node *parse_excerpt(Context *cx, Excerpt excerpt) {
    Parser p = {.cx = cx, .is_cut_short = excerpt.end < excerpt.source->length};
    Tokens raw = {0};
    if (!lex(cx, excerpt, &raw) || !filter_tokens(cx, raw, &p.tokens)) return NULL;
    void *engine = grammarAlloc(malloc, &p);
    if (!engine) internal_error("out of memory");
    for (; p.position < p.tokens.count && !p.failed; p.position++)
        grammar(engine, p.tokens.items[p.position].kind, p.tokens.items[p.position]);
    grammarFree(engine, free);
    return p.failed ? NULL : p.file;
}

static bool starts_declaration(const char *line, size_t length) {
    static const char *const words[] = {"fn ", "kernel ", "struct ", "extern ", "import ", "type "};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (length > strlen(words[i]) && !memcmp(line, words[i], strlen(words[i]))) return true;
    return false;
}

/* What follows an error in a declaration is anyone's guess, but the next one starts afresh. */
static void parse_apart(Context *cx, const Source *source, size_t most_errors) {
    Excerpt part = {source, 0, 0, 1};
    for (uint32_t line = 2; part.end < source->length; line++) {
        const char *end = memchr(source->text + part.end, '\n', source->length - part.end);
        part.end = end ? (size_t)(end - source->text) + 1 : source->length;
        size_t rest = source->length - part.end;
        if (rest && !starts_declaration(source->text + part.end, rest)) continue;
        Diagnostics before = cx->diagnostics;
        if (!parse_excerpt(cx, part) && before.error_count == most_errors) {
            cx->diagnostics = before;
            diag_too_many(&cx->diagnostics, (Loc){.source = source});
            return;
        }
        part = (Excerpt){source, part.end, part.end, line};
    }
}

Node *lang_parse(Context *cx, const Source *source) {
    Excerpt whole = {source, 0, source->length, 1};
    Diagnostics before = cx->diagnostics;
    Node *file = parse_excerpt(cx, whole);
    if (file) return file;
    cx->diagnostics = before;
    parse_apart(cx, source, before.error_count + MAX_ERRORS);
    return cx->diagnostics.error_count > before.error_count ? NULL : parse_excerpt(cx, whole);
}
