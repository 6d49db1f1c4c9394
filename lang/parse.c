/* parse.c: feeds the grammar, makes its nodes, and words its errors. */
#include "lang/grammar.h"
#include "lang/lang.h"
#include "lang/parser.h"

#include <stdlib.h>
#include <string.h>

void parser_report(Parser *p, Loc loc, const char *message) {
    if (!p->failed) diag_error(&p->cx->diagnostics, loc, "%s", message);
    p->failed = true;
}

void parser_too_deep(Parser *p) {
    parser_report(p, p->tokens.items[p->position].loc,
                  arena_format(&p->cx->arena,
                               "this nests more than %d deep; name some of its parts",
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
        parser_report(p, at.loc, "an Array has one size; use Tensor for any other rank");
    return parser_node(p, OP_TENSOR_TYPE, at, IR_ARGS(element, sizes));
}

static Node *parse_tokens(Parser *p, Filter *filter) {
    void *engine = grammarAlloc(malloc, p);
    if (!engine) internal_error("out of memory");
    for (bool has_more = true; has_more && !p->failed; p->position++) {
        p->tokens = filter_tokens(filter, p->position + 2); /* an error's wording looks one ahead */
        Token token = p->tokens.items[p->position];
        grammar(engine, token.kind, token);
        has_more = token.kind;
    }
    grammarFree(engine, free);
    return p->failed ? NULL : p->file;
}

Node *parse_excerpt(Context *cx, Excerpt excerpt) {
    Parser p = {.cx = cx, .is_cut_short = excerpt.end < excerpt.source->length};
    Arena scratch = {0};
    Filter *filter = filter_new(cx, &scratch, excerpt);
    Node *file = filter ? parse_tokens(&p, filter) : NULL;
    arena_free(&scratch);
    return file;
}

bool is_too_long(Context *cx, const Source *source) {
    if (source->length <= MAX_TOKENS) return false;
    Arena scratch = {0};
    Lexer lexer = lexer_new(cx, &scratch, (Excerpt){source, 0, source->length, 1});
    Diagnostics before = cx->diagnostics;
    Token token;
    size_t count = 0;
    do {
        lex(&lexer, &token);
        cx->diagnostics = before; /* the parser reports a bad token, which counts as one here */
        count += token.kind && token.kind != T_NEWLINE;
    } while (token.kind && count <= MAX_TOKENS);
    arena_free(&scratch);
    if (token.kind)
        diag_error(&cx->diagnostics, token.loc,
                   "a file holds at most %d names, numbers and signs; move the rest to another",
                   MAX_TOKENS);
    return token.kind;
}

static bool starts_declaration(const char *line, size_t length) {
    static const char *const words[] = {"fn ", "kernel ", "struct ", "extern ", "import ", "type "};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (length > strlen(words[i]) && !memcmp(line, words[i], strlen(words[i]))) return true;
    return false;
}

Excerpt next_declaration(Excerpt part) {
    const Source *source = part.source;
    for (; part.begin < part.end; part.begin++) part.line += source->text[part.begin] == '\n';
    do {
        const char *end = memchr(source->text + part.end, '\n', source->length - part.end);
        part.end = end ? (size_t)(end - source->text) + 1 : source->length;
    } while (part.end < source->length &&
             !starts_declaration(source->text + part.end, source->length - part.end));
    return part;
}

/* What follows an error in a declaration is anyone's guess, but the next one starts afresh. */
static void parse_apart(Context *cx, const Source *source, size_t most_errors) {
    for (Excerpt part = {source, 0, 0, 1}; part.end < source->length;) {
        part = next_declaration(part);
        Diagnostics before = cx->diagnostics;
        if (!parse_excerpt(cx, part) && before.error_count == most_errors) {
            cx->diagnostics = before;
            diag_too_many(&cx->diagnostics, (Loc){.source = source});
            return;
        }
    }
}

Node *lang_parse(Context *cx, const Source *source) {
    if (is_too_long(cx, source)) return NULL;
    Excerpt whole = {source, 0, source->length, 1};
    Diagnostics before = cx->diagnostics;
    Node *file = parse_excerpt(cx, whole);
    if (file) return file;
    cx->diagnostics = before;
    parse_apart(cx, source, before.error_count + MAX_ERRORS);
    return cx->diagnostics.error_count > before.error_count ? NULL : parse_excerpt(cx, whole);
}
