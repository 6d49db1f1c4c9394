/* print.c: the IR as S-expressions. */
#include "compiler/base/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By a node's weight: what fits on a line, and what is too long to write out twice. */
enum { LINE_WEIGHT = 22, LABEL_WEIGHT = 14, DEEPEST_INDENT = 40 };

typedef struct {
    Context *cx;
    Text *out;
    bool on_one_line;
    NodeMap names;     /* of variables */
    NameMap name_uses; /* to a count */
    NodeMap uses;      /* within the current statement */
    NodeMap labels;    /* to a number, while the label may be used */
    Nodes labelled;
    int64_t label_count;
    const Source *source; /* of the last place printed */
} Printer;

static void print_string(Text *out, const char *text) {
    text_add(out, "\"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_format(out, "\\%c", *c);
        else if (*c < ' ' || *c == 0x7f)
            text_format(out, "\\x%02x", *c);
        else
            text_append(out, (const char *)c, 1);
    }
    text_add(out, "\"");
}

/* The fewest digits that read back as the same number. */
static const char *float_digits(Context *cx, Element element, double value) {
    if (isnan(value)) return "nan";
    const char *digits = NULL;
    for (int precision = 6; precision <= 17; precision++) {
        digits = arena_format(&cx->arena, "%.*g", precision, value);
        if (scalar_cast(element, TYPE_F64, (Scalar){.f = strtod(digits, NULL)}).f == value) break;
    }
    return strpbrk(digits, ".ei") ? digits : arena_format(&cx->arena, "%s.0", digits);
}

static void print_constant(Printer *p, const Node *node) {
    Element element = element_of(node);
    if (element == TYPE_STRING) {
        print_string(p->out, scalar_text(node->value));
        return;
    }
    if (element == TYPE_BOOL)
        text_add(p->out, node->value.i ? "true" : "false");
    else if (element_is_float(element))
        text_add(p->out, float_digits(p->cx, element, node->value.f));
    else if (element == TYPE_U64)
        text_format(p->out, "%" PRIu64, (uint64_t)node->value.i);
    else
        text_format(p->out, "%" PRId64, node->value.i);
    if (element != TYPE_BOOL && element != TYPE_I64 && element != TYPE_F32)
        text_format(p->out, ":%s", element_name(element));
}

static const char *variable_name(Printer *p, const Node *variable) {
    Arena *arena = &p->cx->arena;
    char *name = map_get(&p->names, variable);
    if (name) return name;
    name = arena_format(arena, "%%%s", variable->text);
    for (char *c = name + 1; *c; c++) {
        bool starts_field =
            *c == '.' && c > name + 1 && (isalpha((unsigned char)c[1]) || c[1] == '_');
        if (!isalnum((unsigned char)*c) && !starts_field) *c = '_';
    }
    int *uses = names_get(&p->name_uses, name);
    if (uses)
        name = arena_format(arena, "%s.%d", name, ++*uses);
    else
        names_put(arena, &p->name_uses, name, arena_alloc(arena, sizeof *uses));
    map_put(p->cx, &p->names, variable, name);
    return name;
}

static void count_uses(Printer *p, const Node *node) {
    if (node->op == OP_BLOCK || node->weight <= LABEL_WEIGHT ||
        map_add(p->cx, &p->uses, node, 1) > 1)
        return;
    for (size_t i = 0; i < node->count; i++) count_uses(p, node->args[i]);
}

/* A node without a place of its own has that of the form around it. */
static Loc print_place(Printer *p, const Node *node, Loc around) {
    OpKind kind = op_info(node->op)->kind;
    Loc loc = node->loc;
    bool is_plumbing = is_index(node) || kind == KIND_TYPE || node->op == OP_OVER ||
                       node->op == OP_ORIGIN || node->op == OP_BLOCK;
    bool is_elsewhere = loc.source != around.source || loc.line != around.line;
    bool is_reported = node->op == OP_FN || node->op == OP_FUNCTION || node->op == OP_CHECK ||
                       node->op == OP_PARAM || node->op == OP_REF;
    if (p->on_one_line || !loc.source || is_plumbing || !(is_elsewhere || is_reported))
        return around;
    text_add(p->out, " @");
    if (loc.source != p->source) {
        print_string(p->out, loc.source->path);
        text_add(p->out, ":");
        p->source = loc.source;
    }
    text_format(p->out, "%u:%u", loc.line, loc.column);
    return loc;
}

static void print(Printer *p, const Node *node, int indent, Loc around);

static void print_attribute(Printer *p, const Node *node) {
    switch (op_info(node->op)->attribute) {
    case ATTRIBUTE_NONE: break;
    case ATTRIBUTE_INTEGER: text_format(p->out, " %" PRId64, node->value.i); break;
    case ATTRIBUTE_OPERATOR:
        text_format(p->out, " %s", op_info((Op)node->value.i)->spelling);
        break;
    case ATTRIBUTE_TEXT:
        text_add(p->out, " ");
        print_string(p->out, node->text ? node->text : "");
        break;
    }
}

static void print_definition(Printer *p, const Node *node, int indent, Loc around) {
    const Node *variable = node->args[0];
    text_format(p->out, " %s", variable_name(p, variable));
    if (node->op == OP_OVER) {
        size_t count = is_integer_constant(range_step(variable), 1) ? 2 : 3;
        for (size_t i = 0; i < count; i++) {
            text_add(p->out, " ");
            print(p, variable->args[i], indent, around);
        }
    } else if (node->op != OP_LET && node->op != OP_CARRY && node->op != OP_SIZE) {
        text_add(p->out, " ");
        print(p, variable->type, indent, around);
    }
}

static bool starts_line(const Node *parent, const Node *node, bool after_break) {
    if (op_info(node->op)->kind == KIND_STATEMENT || parent->op == OP_FUNCTION) return true;
    return parent->weight > LINE_WEIGHT && (after_break || node->weight > LINE_WEIGHT / 2);
}

static void print_operands(Printer *p, const Node *node, int indent, Loc around) {
    size_t outer_labels = p->labelled.count;
    bool binds = op_info(node->op)->kind == KIND_STATEMENT;
    bool broken = false;
    for (size_t i = ir_defined(node) ? 1 : 0; i < node->count; i++) {
        binds |= ir_defined(node->args[i]) != NULL;
        broken = !p->on_one_line && starts_line(node, node->args[i], broken);
        if (broken)
            text_format(p->out, "\n%*s",
                        2 * (indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT) + 2, "");
        else
            text_add(p->out, " ");
        print(p, node->args[i], indent + broken, around);
    }
    /* What was labelled here may use variables that end here. */
    while (binds && p->labelled.count > outer_labels) {
        const Node *expired = p->labelled.items[--p->labelled.count];
        map_add(p->cx, &p->labels, expired, -map_count(&p->labels, expired));
    }
}

static void print_form(Printer *p, const Node *node, int indent, Loc around) {
    if (op_info(node->op)->kind == KIND_STATEMENT) {
        p->uses = (NodeMap){0};
        if (node->op != OP_MODULE) count_uses(p, node);
    }
    int64_t label = node->type && map_count(&p->uses, node) > 1 ? ++p->label_count : 0;
    if (label) text_format(p->out, "#%" PRId64 "=", label);
    text_format(p->out, "(%s", op_info(node->op)->spelling);
    around = print_place(p, node, around);
    print_attribute(p, node);
    if (ir_defined(node)) print_definition(p, node, indent, around);
    print_operands(p, node, indent, around);
    text_add(p->out, ")");
    if (label) {
        map_add(p->cx, &p->labels, node, label);
        nodes_push(p->cx, &p->labelled, (Node *)node);
    }
}

static void print(Printer *p, const Node *node, int indent, Loc around) {
    if (node->op == OP_FUNCTION) {
        p->names = (NodeMap){0};
        p->name_uses = (NameMap){0};
    }
    if (node->op == OP_VAR)
        text_add(p->out, variable_name(p, node));
    else if (node->op == OP_CONSTANT)
        print_constant(p, node);
    else if (node->op == OP_SCALAR)
        text_add(p->out, element_name(element_of(node)));
    else if (map_count(&p->labels, node))
        text_format(p->out, "#%" PRId64, map_count(&p->labels, node));
    else
        print_form(p, node, indent, around);
}

void sx_print(Context *cx, const Program *program, Text *out) {
    text_format(out, "(tlc-ir (version %d) (level %s) (after %s) (target %s)", SX_VERSION,
                level_name(program->level), program->after, program->target);
    for (size_t i = 0; i < program->settings.count; i++) {
        text_add(out, "\n  (given ");
        print_string(out, program->settings.items[i].option);
        text_add(out, " ");
        print_string(out, program->settings.items[i].value);
        text_add(out, ")");
    }
    text_add(out, ")\n");
    print(&(Printer){.cx = cx, .out = out}, program->root, 0, (Loc){0});
    text_add(out, "\n");
}

const char *sx_string(Context *cx, Node *node) {
    Text out = {.arena = &cx->arena};
    Printer p = {.cx = cx, .out = &out, .on_one_line = true};
    count_uses(&p, node);
    print(&p, node, 0, (Loc){0});
    return text_string(&out);
}

static int precedence(const Node *node) {
    if (node->op == OP_ADD || node->op == OP_SUB) return 1;
    return node->op == OP_MUL || node->op == OP_DIV || node->op == OP_MOD ? 2 : 3;
}

static void describe(Printer *p, const Node *node, int least_precedence);

static void describe_list(Printer *p, const char *open, const Node *node, size_t first,
                          const char *close) {
    text_add(p->out, open);
    for (size_t i = first; i < node->count; i++) {
        text_add(p->out, i > first ? ", " : "");
        describe(p, node->args[i], 0);
    }
    text_add(p->out, close);
}

static void describe(Printer *p, const Node *node, int least_precedence) {
    static const char *const signs[OP_COUNT] = {
        [OP_ADD] = "+", [OP_SUB] = "-", [OP_MUL] = "*", [OP_DIV] = "/", [OP_MOD] = "%"};
    enum { LONGEST_DESCRIPTION = 400 };
    if (p->out->length > LONGEST_DESCRIPTION) {
        text_add(p->out, "...");
    } else if (node->op == OP_VAR) {
        text_add(p->out, node->text);
    } else if (node->op == OP_CONSTANT || node->op == OP_SCALAR) {
        print(p, node, 0, (Loc){0});
    } else if (node->op == OP_TENSOR) {
        text_format(p->out, "Tensor<%s, ", element_name(element_of(node)));
        describe_list(p, "[", node, 1, "]>");
    } else if (node->op == OP_AT) {
        describe(p, node->args[0], 0);
        describe_list(p, "[", node, 1, "]");
    } else if (node->op == OP_CAST) {
        describe(p, node->args[1], least_precedence);
    } else if (signs[node->op]) {
        bool bracketed = precedence(node) < least_precedence;
        text_add(p->out, bracketed ? "(" : "");
        describe(p, node->args[0], precedence(node));
        text_format(p->out, " %s ", signs[node->op]);
        describe(p, node->args[1], precedence(node) + 1);
        text_add(p->out, bracketed ? ")" : "");
    } else {
        text_add(p->out, op_info(node->op)->spelling);
        describe_list(p, "(", node, 0, ")");
    }
}

const char *ir_describe(Context *cx, const Node *node) {
    Text out = {.arena = &cx->arena};
    describe(&(Printer){.cx = cx, .out = &out}, node, 0);
    return text_string(&out);
}
