/* read.c: S-expressions back to IR. Each form is verified as it closes, so that an error has the
 * line of the text; the nodes themselves keep the places that the text gives them. */
#include "compiler/base/names.h"
#include "compiler/ir/sx.h"
#include "compiler/ir/verify.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Passes may deepen what the front end let through. */
enum { DEEPEST_FORM = 8 * IR_MAX_DEPTH, MOST_WORDS = 4000000 };

typedef struct {
    const char *name;
    Node *hidden;
} Binding;

typedef struct {
    Context *cx;
    const char *next, *end;
    Loc position, token; /* of the next character, and of the latest token */
    bool failed;
    Level level;
    int depth;
    NameMap names; /* variables and labels */
    LIST(Binding) bindings;
    const Source *annotated_source;
} Reader;

static __attribute__((format(printf, 3, 4))) void *fail(Reader *r, Loc loc, const char *format,
                                                        ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!r->failed) diag_add(&r->cx->diagnostics, SEVERITY_ERROR, loc, format, arguments);
    va_end(arguments);
    r->failed = true;
    return NULL;
}

static char advance(Reader *r) {
    char c = *r->next++;
    r->position.line += c == '\n';
    r->position.column = c == '\n' ? 1 : r->position.column + ((c & 0xc0) != 0x80);
    return c;
}

/* Skips spaces and comments. Gives 0 at the end, and after a failure. */
static int peek(Reader *r) {
    for (bool in_comment = false; r->next < r->end; advance(r)) {
        in_comment = *r->next == ';' || (in_comment && *r->next != '\n');
        if (!in_comment && !isspace((unsigned char)*r->next)) break;
    }
    r->token = r->position;
    if (r->next < r->end && !*r->next) fail(r, r->token, "a NUL byte is not IR text");
    return r->next < r->end && !r->failed ? *r->next : 0;
}

static bool accept(Reader *r, char c) { return peek(r) == c && advance(r); }

static void expect(Reader *r, char c) {
    if (!accept(r, c))
        fail(r, r->token, "expected '%c'%s", c,
             r->next == r->end ? " before the end of the file" : "");
}

static const char *read_word(Reader *r) {
    peek(r);
    const char *start = r->next;
    while (r->next < r->end && isgraph((unsigned char)*r->next) && !strchr("()\";=", *r->next))
        advance(r);
    if (r->next == start)
        fail(r, r->token, r->next == r->end ? "the file ends too soon" : "expected a word");
    return arena_copy(&r->cx->arena, start, (size_t)(r->next - start));
}

static int64_t read_integer(Reader *r) {
    const char *word = read_word(r);
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(word, &end, 10);
    if (*end || errno) fail(r, r->token, "expected an integer, not '%s'", word);
    return value;
}

static char read_escape(Reader *r) {
    if (*r->next != 'x') return advance(r);
    advance(r);
    char digits[3] = {0};
    for (int i = 0; i < 2 && r->next < r->end && isxdigit((unsigned char)*r->next); i++)
        digits[i] = advance(r);
    return (char)strtol(digits, NULL, 16);
}

static const char *read_string(Reader *r) {
    expect(r, '"');
    Loc start = r->token;
    Text text = {.arena = &r->cx->arena};
    while (r->next < r->end && *r->next != '"' && *r->next != '\n') {
        char c = advance(r);
        if (c == '\\' && r->next < r->end) c = read_escape(r);
        text_append(&text, &c, 1);
    }
    if (r->next < r->end && *r->next == '"')
        advance(r);
    else
        fail(r, start, "this string is not closed");
    return text_string(&text);
}

/* @LINE:COL, or @"FILE":LINE:COL. Without any place around it, a form is where its text is. */
static Loc read_place(Reader *r, Loc around, Loc text) {
    if (!accept(r, '@')) return around.source == text.source || !around.source ? text : around;
    if (peek(r) == '"') {
        Source *source = arena_alloc(&r->cx->arena, sizeof *source);
        source->path = read_string(r);
        r->annotated_source = source;
        expect(r, ':');
    }
    char *end = NULL;
    Loc loc = {.source = r->annotated_source, .line = (uint32_t)strtoul(read_word(r), &end, 10)};
    if (*end == ':') loc.column = (uint32_t)strtoul(end + 1, &end, 10);
    if (*end || !loc.source)
        fail(r, r->token, "a place is @LINE:COL, and the first is @\"FILE\":LINE:COL");
    return loc;
}

static Node *read_constant(Reader *r, const char *word) {
    const char *colon = strchr(word, ':');
    Element element = strpbrk(word, ".en") ? TYPE_F32 : TYPE_I64;
    if (colon &&
        (!element_from_name(colon + 1, &element) || element == TYPE_BOOL || element == TYPE_STRING))
        return fail(r, r->token, "'%s' is no type of number", colon + 1);
    char *end = NULL;
    Scalar value = {0};
    bool fits = true;
    errno = 0;
    if (element_is_float(element)) {
        value = scalar_cast(element, TYPE_F64, (Scalar){.f = strtod(word, &end)});
    } else {
        value.i = element == TYPE_U64 ? (int64_t)strtoull(word, &end, 10) : strtoll(word, &end, 10);
        fits = !errno && scalar_cast(element, TYPE_I64, value).i == value.i;
    }
    if (end == word || (*end && end != colon))
        return fail(r, r->token, "'%s' is no number, type or variable", word);
    return fits ? ir_constant(r->cx, element, value)
                : fail(r, r->token, "'%s' is out of range", word);
}

static Node *read_node(Reader *r, Loc around);

static Node *read_atom(Reader *r, Loc around) {
    if (peek(r) == '"' && r->level != LEVEL_PARSED) return ir_text(r->cx, read_string(r));
    const char *word = read_word(r);
    Element element = TYPE_BOOL;
    if (r->failed || r->level == LEVEL_PARSED) return fail(r, r->token, "expected '('");
    if (*word == '#' && r->next < r->end && *r->next == '=') {
        advance(r);
        Node *node = read_node(r, around);
        names_put(&r->cx->arena, &r->names, word, node);
        return node;
    }
    if (*word == '%' || *word == '#') {
        Node *node = names_get(&r->names, word);
        return node ? node : fail(r, r->token, "'%s' is not defined here", word);
    }
    if (!strcmp(word, "true") || !strcmp(word, "false"))
        return ir_constant(r->cx, TYPE_BOOL, (Scalar){.i = *word == 't'});
    return element_from_name(word, &element) ? type_scalar(r->cx, element) : read_constant(r, word);
}

static Head read_head(Reader *r, Op op) {
    Head head = {.op = op};
    Op named = OP_ADD;
    switch (op_info(op)->attribute) {
    case ATTRIBUTE_NONE: break;
    case ATTRIBUTE_INTEGER: head.integer = read_integer(r); break;
    case ATTRIBUTE_TEXT: head.text = read_string(r); break;
    case ATTRIBUTE_OPERATOR:
        if (!op_from_spelling(read_word(r), r->level, &named))
            fail(r, r->token, "expected an operator");
        head.integer = named;
        break;
    }
    return head;
}

static void bind(Reader *r, const char *name, Node *variable) {
    LIST_PUSH(&r->cx->arena, &r->bindings, (Binding){name, names_get(&r->names, name)});
    names_put(&r->cx->arena, &r->names, name, variable);
}

static void unbind_down_to(Reader *r, size_t count) {
    while (r->bindings.count > count) {
        Binding binding = r->bindings.items[--r->bindings.count];
        names_put(&r->cx->arena, &r->names, binding.name, binding.hidden);
    }
}

/* Without the % and the number that tells it from others. */
static const char *variable_name(Reader *r, const char *word) {
    if (*word != '%') return "";
    const char *dot = strrchr(word, '.');
    bool is_numbered = dot && isdigit((unsigned char)dot[1]);
    return arena_copy(&r->cx->arena, word + 1,
                      is_numbered ? (size_t)(dot - word) - 1 : strlen(word) - 1);
}

static Node *range_variable(Reader *r, const char *name, Nodes range, Loc text) {
    if (range.count == 2) nodes_push(r->cx, &range, ir_index(r->cx, 1));
    if (range.count != 3 || !is_index(range.items[0]) || !is_index(range.items[1]) ||
        !is_index(range.items[2]))
        return fail(r, text, "a range is a first index, an end and perhaps a step");
    if (range.items[2]->op == OP_CONSTANT && range.items[2]->value.i < 1)
        return fail(r, text, "a step is positive");
    return ir_loop_variable(r->cx, name, range.items[0], range.items[1], range.items[2]);
}

/* Turns what follows a definition's name into its operands. */
static Nodes define(Reader *r, Op op, const char *word, Nodes given, Loc text) {
    Context *cx = r->cx;
    const char *name = variable_name(r, word);
    Node *first = given.count ? given.items[0] : NULL;
    Node *variable = NULL;
    size_t used = 0;
    if (!is_identifier(name, true)) {
        fail(r, text, "a variable is written %%name, not '%s'", word);
    } else if (op == OP_SIZE) {
        variable = ir_size_variable(cx, name);
    } else if (op == OP_OVER) {
        variable = range_variable(r, name, given, text);
        used = given.count;
    } else if (op == OP_LET || op == OP_CARRY) {
        if (first && first->type)
            variable = op == OP_LET ? ir_let_variable(cx, name, first)
                                    : ir_data_variable(cx, name, first->type);
    } else if (first && op_info(first->op)->kind == KIND_TYPE) {
        variable = ir_variable(cx, name, first);
        used = 1;
    }
    Nodes operands = {0};
    if (!variable) {
        fail(r, text, "'%s' needs its value or its type", word);
        return operands;
    }
    bind(r, word, variable);
    nodes_push(cx, &operands, variable);
    for (size_t i = used; i < given.count; i++) nodes_push(cx, &operands, given.items[i]);
    return operands;
}

static Node *make(Reader *r, Head head, Nodes operands, Loc text) {
    Context *cx = r->cx;
    const char *problem = ir_verify_operands(cx, head.op, operands.items, operands.count, r->level);
    if (problem) return fail(r, text, "%s", problem);
    if ((head.op == OP_FUNCTION || head.op == OP_CALL_HOST) && !is_identifier(head.text, false))
        return fail(r, text, "a function's name is an identifier");
    Node *node = r->level == LEVEL_PARSED
                     ? ir_syntax(cx, head, cx->here, operands.items, operands.count)
                     : ir_try_make(cx, head, operands.items, operands.count, &problem);
    if (node && node->depth > (r->level == LEVEL_PARSED ? IR_MAX_DEPTH : DEEPEST_FORM))
        problem = "this is nested too deeply";
    else if (node)
        problem = ir_verify_form(cx, node, r->level);
    return problem ? fail(r, text, "%s", problem) : node;
}

static Node *read_form(Reader *r, Loc around, Loc text) {
    const char *spelling = read_word(r);
    Op op = OP_BLOCK;
    if (!op_from_spelling(spelling, r->level, &op) || op == OP_VAR || op == OP_CONSTANT ||
        op == OP_SCALAR)
        return fail(r, r->token, "the %s level has no operator '%s'", level_name(r->level),
                    spelling);
    Loc loc = read_place(r, around, text);
    Head head = read_head(r, op);
    bool defines =
        r->level != LEVEL_PARSED && (op == OP_LET || op_info(op)->kind == KIND_DEFINITION);
    const char *name = defines ? read_word(r) : NULL;
    size_t outer_bindings = r->bindings.count;
    Nodes operands = {0};
    while (peek(r) && peek(r) != ')') {
        Node *operand = read_node(r, loc);
        nodes_push(r->cx, &operands, operand);
        if (operand && operand->op == OP_CARRY) outer_bindings = r->bindings.count;
    }
    if (!accept(r, ')')) return fail(r, text, "this '(' is not closed");
    unbind_down_to(r, outer_bindings);
    r->cx->here = loc;
    if (defines) operands = define(r, op, name, operands, text);
    return r->failed ? NULL : make(r, head, operands, text);
}

static Node *read_node(Reader *r, Loc around) {
    if (++r->depth > DEEPEST_FORM) return fail(r, r->position, "this is nested too deeply");
    Node *node = accept(r, '(') ? read_form(r, around, r->token) : read_atom(r, around);
    r->depth--;
    return node;
}

static const char *read_field(Reader *r, const char *name) {
    expect(r, '(');
    if (strcmp(read_word(r), name) != 0) fail(r, r->token, "expected (%s ...)", name);
    const char *value = read_word(r);
    expect(r, ')');
    return value;
}

static void read_header(Reader *r, Program *program) {
    if (!accept(r, '(') || strcmp(read_word(r), "tlc-ir") != 0)
        fail(r, r->token, "this is not tlc's IR, which starts with (tlc-ir (version %d) ...)",
             SX_VERSION);
    const char *version = read_field(r, "version");
    if (strcmp(version, arena_format(&r->cx->arena, "%d", SX_VERSION)) != 0)
        fail(r, r->token, "this IR is of version %s, and this tlc reads version %d", version,
             SX_VERSION);
    const char *level = read_field(r, "level");
    if (!level_from_name(level, &r->level)) fail(r, r->token, "there is no level '%s'", level);
    program->level = r->level;
    program->after = read_field(r, "after");
    program->target = read_field(r, "target");
    while (accept(r, '(')) {
        if (strcmp(read_word(r), "given") != 0) fail(r, r->token, "expected (given OPTION VALUE)");
        const char *option = read_string(r);
        LIST_PUSH(&r->cx->arena, &program->settings, (Setting){option, read_string(r)});
        expect(r, ')');
    }
    expect(r, ')');
}

/* Before any node is made, since those take far more memory than their text. */
static void limit_words(Reader *r) {
    if (r->end - r->next <= MOST_WORDS) return;
    Reader ahead = *r;
    size_t words = 0;
    for (bool is_in_word = false; ahead.next < ahead.end && words <= MOST_WORDS;) {
        char c = advance(&ahead);
        bool separates = isspace((unsigned char)c) || c == '(' || c == ')';
        words += !separates && !is_in_word;
        is_in_word = !separates;
    }
    if (words > MOST_WORDS) fail(r, ahead.position, "IR text has at most %d words", MOST_WORDS);
}

bool sx_read(Context *cx, const Source *source, Program *program) {
    Reader r = {.cx = cx,
                .next = source->text,
                .end = source->text + source->length,
                .position = {.source = source, .line = 1, .column = 1, .length = 1},
                .level = LEVEL_PARSED};
    *program = (Program){0};
    read_header(&r, program);
    limit_words(&r);
    peek(&r);
    Loc start = r.token;
    program->root = read_node(&r, (Loc){0});
    if (peek(&r)) fail(&r, r.token, "expected the end of the file");
    if (r.failed) return false;
    const char *problem = ir_verify(cx, program->root, r.level);
    if (r.level != LEVEL_PARSED && program->root->op != OP_MODULE) problem = "expected a module";
    if (problem) fail(&r, start, "%s", problem);
    return !r.failed;
}
