/* verify.c: operands against the table, forms against the level, and variables against scopes.
 * Types need no second look: a typed node cannot be made without its rule. */
#include "compiler/ir/verify.h"

#include "compiler/ir/function.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"

#include <ctype.h>
#include <string.h>

static bool is_word(const char *word, size_t length, const char *spelling) {
    return word[0] == spelling[0] && !strncmp(word, spelling, length) && !spelling[length];
}

static bool in_class(const Node *node, const char *word, size_t length, Level level) {
    OpKind kind = op_info(node->op)->kind;
    if (is_word(word, length, "value") || is_word(word, length, "expression"))
        return level == LEVEL_PARSED
                   ? kind == KIND_EXPRESSION || kind == KIND_ELEMENTWISE || kind == KIND_VALUE
                   : node->type != NULL;
    if (level != LEVEL_PARSED) {
        if (is_word(word, length, "index")) return is_index(node);
        if (is_word(word, length, "variable")) return node->op == OP_VAR;
        if (is_word(word, length, "array")) return node->op == OP_VAR && is_tensor(node);
        if (is_word(word, length, "element")) return node->op == OP_SCALAR;
    }
    if (is_word(word, length, "statement")) return kind == KIND_STATEMENT;
    if (is_word(word, length, "type") && kind == KIND_TYPE) return true;
    return is_word(word, length, "any") || is_word(word, length, op_info(node->op)->spelling);
}

static bool in_any_class(const Node *node, const char *choices, size_t length, Level level) {
    for (const char *end = choices + length; choices < end; choices++) {
        size_t word = strcspn(choices, "|?*+ ");
        if (in_class(node, choices, word, level)) return true;
        choices += word;
    }
    return false;
}

static bool matches(const char *pattern, Node *const *args, size_t count, Level level) {
    pattern += strspn(pattern, " ");
    if (!*pattern) return count == 0;
    size_t length = strcspn(pattern, "?*+ ");
    char repeat = pattern[length];
    size_t most = repeat == '*' || repeat == '+' ? count : 1;
    size_t least = repeat == '*' || repeat == '?' ? 0 : 1;
    size_t taken = 0;
    while (taken < most && taken < count && in_any_class(args[taken], pattern, length, level))
        taken++;
    const char *rest = pattern + length + (repeat != '\0');
    for (taken++; taken-- > least;)
        if (matches(rest, taken ? args + taken : args, count - taken, level)) return true;
    return false;
}

const char *ir_verify_operands(Context *cx, Op op, Node *const *args, size_t count, Level level) {
    const OpInfo *info = op_info(op);
    if (!(info->levels & level))
        return arena_format(&cx->arena, "the %s level has no '%s'", level_name(level),
                            info->spelling);
    if (op != OP_VAR && !matches(info->operands, args, count, level))
        return arena_format(&cx->arena, "'%s' takes the operands (%s)", info->spelling,
                            info->operands);
    return NULL;
}

static const char *verify_normal_form(const Node *node) {
    if (node->op == OP_UPDATE && node->args[2]->op != OP_MAP)
        return "at this level an update's value is a map";
    bool passes_values = node->op == OP_CARRY || node->op == OP_YIELD || node->op == OP_RETURN ||
                         node->op == OP_CALL_HOST;
    for (size_t i = 0; passes_values && i < node->count; i++) {
        const Node *value = node->args[i];
        bool in_place = node->op == OP_YIELD && value->op == OP_UPDATE;
        if (is_tensor(value) && value->op != OP_VAR && !in_place)
            return "at this level tensors are carried, yielded, passed and returned as variables";
    }
    return NULL;
}

static const char *verify_machine_function(Context *cx, const FunctionParts *parts) {
    bool reserved = false;
    for (size_t i = 0; i < parts->body->count; i++) {
        Node *statement = parts->body->args[i];
        if (statement->op == OP_RESERVE && !reserved)
            reserved = true;
        else if (ir_contains(cx, statement, reserved ? OP_RESERVE : OP_SCRATCH) ||
                 (!reserved && ir_contains(cx, statement, OP_RESERVE)))
            return "one reserve, at the top of the body, comes before any scratch";
    }
    Nodes extents = ir_collect(cx, parts->body, OP_EXTENT);
    for (size_t i = 0; i < extents.count; i++) {
        bool of_parameter = false;
        for (size_t j = 0; j < parts->parameters.count; j++)
            of_parameter |= parts->parameters.items[j]->args[0] == extents.items[i]->args[0];
        if (!of_parameter) return "only a parameter has an extent";
    }
    return NULL;
}

/* What a CPU emitter has no one instruction for. */
static const char *verify_machine_form(Context *cx, const Node *node) {
    if ((node->op == OP_MIN || node->op == OP_MAX || node->op == OP_MOD) &&
        element_is_float(element_of(node)))
        return "at this level min, max and mod take no floats";
    if (node->op == OP_CAST) {
        Element to = element_of(node);
        Element from = element_of(node->args[1]);
        bool is_half = (to == TYPE_F16 && from == TYPE_F32) || (from == TYPE_F16 && to == TYPE_F32);
        if (!is_half && (element_is_narrow_float(to) || element_is_narrow_float(from)))
            return "at this level f16 is cast only to and from f32, and no other narrow float is";
    }
    if (node->op == OP_TASKS &&
        (ir_contains(cx, ir_last(node), OP_TASKS) || ir_contains(cx, ir_last(node), OP_RESULT) ||
         ir_contains(cx, ir_last(node), OP_CALL_HOST)))
        return "tasks hold no tasks, no result and no call";
    return NULL;
}

static const char *verify_function_form(Context *cx, const Node *function, Level level) {
    FunctionParts parts = function_parts(cx, function);
    bool returns = parts.body->count && ir_last(parts.body)->op == OP_RETURN;
    if (level <= LEVEL_NORMAL && parts.outputs.count && !returns)
        return "the function does not return its results";
    if (level <= LEVEL_NORMAL) return verify_kernels(cx, function);
    if (level > LEVEL_MACHINE) return NULL;
    Nodes results = ir_collect(cx, parts.body, OP_RESULT);
    for (size_t i = 0; i < results.count; i++) {
        const Node *result = results.items[i];
        if (result->value.i < 0 || result->value.i >= (int64_t)parts.outputs.count)
            return "a result has no output";
        const Node *output = parts.outputs.items[result->value.i];
        if (element_of(result) != element_of(output->args[0]) ||
            (int64_t)rank_of(result) != output->value.i)
            return "a result differs from its output";
    }
    if (results.count != parts.outputs.count) return "each output needs one result";
    return level == LEVEL_MACHINE ? verify_machine_function(cx, &parts) : NULL;
}

bool is_identifier(const char *text, bool has_fields) {
    if (!text || !(isalpha((unsigned char)*text) || *text == '_')) return false;
    while (is_name_character(*text)) text++;
    return !*text || (has_fields && *text == '.' && is_identifier(text + 1, true));
}

static bool is_among(const char *text, const char *const *words) {
    while (*words && strcmp(*words, text) != 0) words++;
    return *words;
}

static bool is_type_syntax(const Node *node) {
    return node->op == OP_NAME || node->op == OP_TENSOR_TYPE || node->op == OP_OMITTED;
}

static bool has_types_in_place(const Node *node) {
    switch (node->op) {
    case OP_TENSOR_TYPE: return node->args[0]->op == OP_NAME;
    case OP_ALIAS:
    case OP_BY_VALUE:
    case OP_BY_REF:
    case OP_DECLARE_CONST:
    case OP_DECLARE_VAR: return is_type_syntax(node->args[0]);
    case OP_AS:
    case OP_DECLARE_BUFFER: return is_type_syntax(node->args[1]);
    case OP_RESULTS:
    case OP_STRUCT:
        for (size_t i = 0; i < node->count; i++)
            if (!is_type_syntax(node->op == OP_STRUCT ? node->args[i]->args[0] : node->args[i]))
                return false;
        return true;
    default: return true;
    }
}

/* What the grammar guarantees beyond the table, and the checker relies on. */
static const char *verify_syntax(const Node *node) {
    static const char *const threads[] = {"reader", "compute", "writer", NULL};
    static const char *const heads[] = {"sum", "prod", "max", "min", "argmax", "argmin", NULL};
    Op op = node->op;
    if (op == OP_THREAD_BODY && !is_among(node->text, threads))
        return "a thread is reader, compute or writer";
    if (op == OP_REDUCTION && !is_among(node->text, heads))
        return "a reduction is sum, prod, max, min, argmax or argmin";
    if (op == OP_TUPLE && node->count < 2) return "a tuple has two items or more";
    if (!has_types_in_place(node)) return "a type is a name, or a tensor of a named element";
    bool is_named = op_info(op)->attribute == ATTRIBUTE_TEXT && op != OP_STRING &&
                    op != OP_IMPORT && op != OP_NUMBER;
    return is_named && !is_identifier(node->text, false) ? "a name is an identifier" : NULL;
}

const char *ir_verify_form(Context *cx, const Node *node, Level level) {
    if (level == LEVEL_PARSED) return verify_syntax(node);
    if (node->op == OP_FUNCTION) return verify_function_form(cx, node, level);
    if (level < LEVEL_NORMAL || level > LEVEL_MACHINE) return NULL;
    if (op_info(node->op)->kind == KIND_ELEMENTWISE && is_tensor(node))
        return "at this level operators take no tensors";
    if (level == LEVEL_NORMAL) return verify_normal_form(node);
    if (node->op == OP_CARRY && is_tensor(node->args[0]))
        return "at this level loops carry no tensors";
    if (node->op == OP_LET && (node->args[1]->op == OP_MAP))
        return "at this level a map is only written";
    return level == LEVEL_MACHINE ? verify_machine_form(cx, node) : NULL;
}

/* A node that was in order in some scope still is for as long as that scope is open. A variable
 * is in order where it is defined. */
typedef struct VerifiedScope {
    bool is_open;
} Scope;

typedef struct {
    Context *cx;
    Level level;
    const char *problem;
} Verifier;

static bool is_open(const Node *node) { return node->verified_in && node->verified_in->is_open; }

static void fail(Verifier *v, Node *node, const char *problem) {
    if (!v->problem)
        v->problem = arena_format(&v->cx->arena, "%s, in %.600s", problem, sx_string(v->cx, node));
}

static void verify(Verifier *v, Node *node, Scope *scope);

static void verify_definition(Verifier *v, Node *node, Scope *scope) {
    Node *variable = node->args[0];
    if (node->op != OP_LET && node->op != OP_CARRY) verify(v, variable->type, scope);
    for (size_t i = 0; node->op != OP_LET && i < variable->count; i++)
        verify(v, variable->args[i], scope);
    for (size_t i = 1; i < node->count; i++) verify(v, node->args[i], scope);
    if (is_open(variable)) fail(v, node, "a variable is defined inside its own scope");
    if (is_loop_variable(variable) != (node->op == OP_OVER))
        fail(v, node, "an index has a range, and no other variable has");
    variable->verified_in = scope;
}

static void verify_operands(Verifier *v, Node *node, Scope *outer) {
    bool binds = node->op == OP_BLOCK;
    for (size_t i = 0; i < node->count; i++) binds |= ir_defined(node->args[i]) != NULL;
    Scope *inner = binds ? arena_alloc(&v->cx->arena, sizeof *inner) : outer;
    inner->is_open = true;
    for (size_t i = 0; i < node->count; i++)
        verify(v, node->args[i], node->args[i]->op == OP_CARRY ? outer : inner);
    inner->is_open = !binds;
}

static void verify(Verifier *v, Node *node, Scope *scope) {
    if (v->problem) return;
    if (node->op == OP_VAR) {
        if (!is_open(node)) fail(v, node, "a variable is used outside its scope");
        return;
    }
    if (node->type && is_open(node)) return;
    if (!(node->verified_levels & v->level)) {
        const char *problem =
            ir_verify_operands(v->cx, node->op, node->args, node->count, v->level);
        if (problem || (problem = ir_verify_form(v->cx, node, v->level))) fail(v, node, problem);
        if (!problem) node->verified_levels |= v->level;
    }
    if (ir_defined(node))
        verify_definition(v, node, scope);
    else
        verify_operands(v, node, scope);
    node->verified_in = scope;
}

const char *ir_verify(Context *cx, Node *root, Level level) {
    Verifier v = {.cx = cx, .level = level};
    Scope *outermost = arena_alloc(&cx->arena, sizeof *outermost);
    outermost->is_open = true;
    verify(&v, root, outermost);
    outermost->is_open = false;
    return v.problem;
}
