#include "compiler/driver/reduce/unparse.h"

#include <string.h>

enum { SHORT_WEIGHT = 16 };

/* As in grammar.y, loosest first. */
typedef enum {
    ANYTHING,
    EITHER,
    BOTH,
    COMPARISON,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    SHIFT,
    SUM,
    REDUCTION,
    PRODUCT,
    CONVERSION,
    UNARY,
    POWER,
    POSTFIX,
} Tightness;

static const struct {
    const char *sign;
    Tightness tightness;
} operators[OP_COUNT] = {
    [OP_LOGICAL_OR] = {"||", EITHER}, [OP_LOGICAL_AND] = {"&&", BOTH}, [OP_EQ] = {"==", COMPARISON},
    [OP_NE] = {"!=", COMPARISON},     [OP_LT] = {"<", COMPARISON},     [OP_LE] = {"<=", COMPARISON},
    [OP_GT] = {">", COMPARISON},      [OP_GE] = {">=", COMPARISON},    [OP_OR] = {"|", BIT_OR},
    [OP_XOR] = {"^", BIT_XOR},        [OP_AND] = {"&", BIT_AND},       [OP_SHL] = {"<<", SHIFT},
    [OP_SHR] = {">>", SHIFT},         [OP_ADD] = {"+", SUM},           [OP_SUB] = {"-", SUM},
    [OP_MUL] = {"*", PRODUCT},        [OP_DIV] = {"/", PRODUCT},       [OP_MOD] = {"%", PRODUCT},
    [OP_MATMUL] = {"@", PRODUCT},     [OP_AS] = {"as", CONVERSION},    [OP_NEG] = {"-", UNARY},
    [OP_LOGICAL_NOT] = {"!", UNARY},  [OP_NOT] = {"~", UNARY},         [OP_POW] = {"**", POWER},
};

typedef struct {
    Text *out;
    int depth;
} Unparser;

static void put(Unparser *u, const Node *node, Tightness least);

static Tightness tightness_of(const Node *node) {
    if (operators[node->op].sign) return operators[node->op].tightness;
    if (node->op == OP_NUMBER && *node->text == '-') return UNARY;
    return node->op == OP_REDUCTION ? REDUCTION : POSTFIX;
}

/* The operand after these words; nothing at all if it is absent or omitted. */
static void put_operand(Unparser *u, const char *words, const Node *node, size_t index) {
    if (index >= node->count || node->args[index]->op == OP_OMITTED) return;
    text_add(u->out, words);
    put(u, node->args[index], ANYTHING);
}

/* The operands from `first` on, but for the last `spared`, with commas. */
static void put_list(Unparser *u, const char *open, const Node *node, size_t first, size_t spared,
                     const char *close) {
    bool has_fields = node->op == OP_STRUCT || node->op == OP_TABLE;
    text_add(u->out, open);
    for (size_t i = first; i + spared < node->count; i++) {
        text_add(u->out, i > first ? ", " : "");
        if (has_fields) text_format(u->out, "%s: ", node->args[i]->text);
        put(u, has_fields ? node->args[i]->args[0] : node->args[i], ANYTHING);
    }
    text_add(u->out, close);
}

static void put_string(Unparser *u, const char *text) {
    static const char special[] = "\n\t\r\"\\", escaped[] = "ntr\"\\";
    text_add(u->out, "\"");
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        text_add(u->out, found ? "\\" : "");
        text_append(u->out, found ? &escaped[found - special] : text, 1);
    }
    text_add(u->out, "\"");
}

static void put_body(Unparser *u, const Node *body) {
    const Node *first = body->count ? body->args[0] : NULL;
    if (!first || (body->count == 1 && first->op == OP_EVALUATE && first->weight < SHORT_WEIGHT &&
                   first->args[0]->op != OP_CONDITIONAL)) {
        put_list(u, first ? "{ " : "{", body, 0, 0, first ? " }" : "}");
        return;
    }
    text_add(u->out, "{");
    u->depth++;
    for (size_t i = 0; i < body->count; i++) {
        text_format(u->out, "\n%*s", 2 * u->depth, "");
        put(u, body->args[i], ANYTHING);
    }
    text_format(u->out, "\n%*s}", 2 * --u->depth, "");
}

static void put_operator(Unparser *u, const Node *node) {
    Tightness own = operators[node->op].tightness;
    if (node->count == 2) {
        put(u, node->args[0], own + (own == COMPARISON || own == POWER));
        text_format(u->out, " %s ", operators[node->op].sign);
    } else {
        text_add(u->out, operators[node->op].sign);
    }
    put(u, ir_last(node), own + (own != POWER));
}

/* After the indices, a minus or a bracket would make a call of them. */
static void put_reduction(Unparser *u, const Node *node) {
    Unparser term = {&(Text){.arena = u->out->arena}, u->depth};
    put(&term, node->args[1], PRODUCT);
    text_add(u->out, node->text);
    put_list(u, "(", node->args[0], 0, 0, ")");
    text_format(u->out, strchr("-[", *term.out->data) ? " (%s)" : " %s", text_string(term.out));
}

static void put_expression(Unparser *u, const Node *node) {
    switch (node->op) {
    case OP_NAME:
    case OP_NUMBER: text_add(u->out, node->text); break;
    case OP_STRING: put_string(u, node->text); break;
    case OP_TRUTH: text_add(u->out, node->value.i ? "true" : "false"); break;
    case OP_LIST: put_list(u, "[", node, 0, 0, "]"); break;
    case OP_TUPLE: put_list(u, "(", node, 0, 0, ")"); break;
    case OP_TABLE: put_list(u, "{", node, 0, 0, "}"); break;
    case OP_TENSOR_TYPE: put_list(u, "Tensor<", node, 0, 0, ">"); break;
    case OP_REDUCTION: put_reduction(u, node); break;
    case OP_RANGE:
        put_operand(u, "", node, 0);
        put_operand(u, "..", node, 1);
        break;
    case OP_CALL:
        text_add(u->out, node->text);
        put_list(u, "(", node, 0, 0, ")");
        break;
    case OP_SUBSCRIPT:
        put(u, node->args[0], POSTFIX);
        put_list(u, "[", node, 1, 0, "]");
        break;
    case OP_FIELD:
        put(u, node->args[0], POSTFIX);
        text_format(u->out, ".%s", node->text);
        break;
    case OP_CONDITIONAL:
        put_operand(u, "if ", node, 0);
        put_operand(u, " ", node, 1);
        put_operand(u, " else ", node, 2);
        break;
    default:
        if (!operators[node->op].sign)
            internal_error("cannot write '%s' as source", op_info(node->op)->spelling);
        put_operator(u, node);
    }
}

/* Most other forms are a word, the node's text, and each operand after words of its own. */
typedef struct {
    const char *word, *before[4];
} Form;

static const Form forms[OP_COUNT] = {
    [OP_ALIAS] = {"type ", {" = "}},
    [OP_EXTERN] = {"extern fn ", {"", "", " = "}},
    [OP_FN] = {"fn ", {"", "", "", " "}},
    [OP_KERNEL] = {"kernel ", {"", "", "", " "}},
    [OP_BY_VALUE] = {"", {": ", " = "}},
    [OP_BY_REF] = {"", {": ref "}},
    [OP_NAMED] = {"", {"="}},
    [OP_IN] = {"", {" in ", ".."}},
    [OP_IN_BY] = {"", {" in ", "..", " by "}},
    [OP_DECLARE_CONST] = {"const ", {": ", " = "}},
    [OP_DECLARE_VAR] = {"var ", {": ", " = "}},
    [OP_UNPACK_CONST] = {"const ", {"(", ") = "}},
    [OP_UNPACK_VAR] = {"var ", {"(", ") = "}},
    [OP_ASSIGN] = {"", {"", " = "}},
    [OP_ASSIGN_ADD] = {"", {"", " += "}},
    [OP_ASSIGN_SUB] = {"", {"", " -= "}},
    [OP_ASSIGN_MUL] = {"", {"", " *= "}},
    [OP_ASSIGN_DIV] = {"", {"", " /= "}},
    [OP_EVALUATE] = {"", {""}},
    [OP_WHILE_LOOP] = {"while", {" ", "", " "}},
    [OP_BREAK_LOOP] = {.word = "break"},
    [OP_CONTINUE_LOOP] = {.word = "continue"},
    [OP_LEAVE] = {"return", {" "}},
    [OP_DECLARE_BUFFER] = {"buffer", {" ", ": ", ""}},
    [OP_DECLARE_SEMAPHORE] = {"semaphore", {" "}},
    [OP_THREAD_BODY] = {"", {" "}},
};

static void put_form(Unparser *u, const Node *node) {
    text_format(u->out, "%s%s", forms[node->op].word, node->text ? node->text : "");
    for (size_t i = 0; i < node->count; i++) put_operand(u, forms[node->op].before[i], node, i);
}

static void put_bare(Unparser *u, const Node *node) {
    switch (node->op) {
    case OP_BODY: put_body(u, node); break;
    case OP_PARAMETERS: put_list(u, "(", node, 0, 0, ")"); break;
    case OP_NAMES: put_list(u, "", node, 0, 0, ""); break;
    case OP_HINTS: put_list(u, node->count ? " with " : "", node, 0, 0, ""); break;
    case OP_RESULTS:
        text_add(u->out, node->count ? " -> " : "");
        put_list(u, node->count > 1 ? "(" : "", node, 0, 0, node->count > 1 ? ")" : "");
        break;
    case OP_STRUCT:
        text_format(u->out, "struct %s", node->text);
        put_list(u, " { ", node, 0, 0, " }");
        break;
    case OP_SLICE:
        put_operand(u, "", node, 0);
        text_add(u->out, ":");
        put_operand(u, "", node, 1);
        put_operand(u, ":", node, 2);
        break;
    case OP_LOOP:
    case OP_PARALLEL_LOOP:
        put_list(u, node->op == OP_LOOP ? "for " : "parallel for ", node, 0, 2, "");
        put_operand(u, "", node, node->count - 2);
        put_operand(u, " ", node, node->count - 1);
        break;
    case OP_WITH_BLOCKS:
        put_list(u, "with ", node, 0, 1, " ");
        put_body(u, ir_last(node));
        break;
    default: (forms[node->op].word ? put_form : put_expression)(u, node);
    }
}

static void put(Unparser *u, const Node *node, Tightness least) {
    bool needs_brackets = tightness_of(node) < least;
    text_add(u->out, needs_brackets ? "(" : "");
    put_bare(u, node);
    text_add(u->out, needs_brackets ? ")" : "");
}

void unparse(const Node *file, Text *out) {
    for (size_t i = 0; i < file->count; i++) {
        const Node *declaration = file->args[i];
        bool has_body = declaration->op == OP_FN || declaration->op == OP_KERNEL;
        if (i && (has_body || file->args[i - 1]->op != declaration->op)) text_add(out, "\n");
        put(&(Unparser){.out = out}, declaration, ANYTHING);
        text_add(out, "\n");
    }
}
