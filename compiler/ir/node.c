/* node.c: making and sharing nodes. */
#include "compiler/base/names.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/fold.h"
#include "compiler/ir/rules.h"
#include "compiler/ir/sx.h"

#include <stdlib.h>
#include <string.h>

static Rule *const rules[] = {
#define OP(id, spelling, kind, attribute, operands, levels, rule) rule_##rule,
#include "compiler/ir/ops.def"
#undef OP
};

Context *context_new(void) {
    Arena arena = {0};
    Context *cx = arena_alloc(&arena, sizeof *cx);
    cx->arena = arena;
    cx->diagnostics.arena = &cx->arena;
    return cx;
}

void context_free(Context *cx) {
    arena_free(&cx->workings);
    Arena arena = cx->arena;
    arena_free(&arena);
}

void nodes_push(Context *cx, Nodes *list, Node *node) { LIST_PUSH(&cx->arena, list, node); }

void nodes_append(Context *cx, Nodes *list, Node *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) nodes_push(cx, list, nodes[i]);
}

static uint64_t variables_in_definition(const Node *variable) {
    uint64_t variables = variable->type->variables;
    for (size_t i = 0; i < variable->count; i++) variables |= variable->args[i]->variables;
    return variables;
}

static Node *new_node(Context *cx, Head head, Node *const *args, size_t count) {
    Node *node = arena_alloc(&cx->arena, sizeof *node + count * sizeof(Node *));
    *node = (Node){.op = head.op,
                   .id = cx->node_count++,
                   .depth = 1,
                   .weight = 1,
                   .loc = cx->here,
                   .value.i = head.integer,
                   .text = head.text,
                   .count = count};
    for (size_t i = 0; i < count; i++) {
        node->args[i] = args[i];
        if (head.op == OP_VAR) continue;
        node->variables |= args[i]->variables;
        if (args[i]->depth >= node->depth) node->depth = args[i]->depth + 1;
        if (__builtin_add_overflow(node->weight, args[i]->weight, &node->weight))
            node->weight = UINT32_MAX;
    }
    if (ir_defined(node)) node->variables |= variables_in_definition(node->args[0]);
    return node;
}

Node *ir_syntax(Context *cx, Head head, Loc loc, Node *const *args, size_t count) {
    Node *node = new_node(cx, head, args, count);
    node->loc = loc;
    return node;
}

static Head ir_head(const Node *node) { return (Head){node->op, node->value.i, node->text}; }

/* Only a constant's type does not follow from the rest. */
typedef struct {
    Head head;
    Node *const *args;
    size_t count;
    const Node *constant_type;
} Key;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

static bool matches(const Node *node, const Key *key) {
    if (node->op != key->head.op || node->value.i != key->head.integer || node->count != key->count)
        return false;
    for (size_t i = 0; i < key->count; i++)
        if (node->args[i] != key->args[i]) return false;
    if (key->constant_type) return node->type == key->constant_type;
    return node->text == key->head.text ||
           (node->text && key->head.text && !strcmp(node->text, key->head.text));
}

/* With its hash, so that a search seldom has to visit a node. */
typedef struct SharedNode {
    Node *node;
    uint64_t hash;
} SharedNode;

static uint64_t hash_of(const Key *key) {
    uint64_t hash = mix(mix(1, key->head.op), (uint64_t)key->head.integer);
    hash = mix(hash, key->head.text ? name_hash(key->head.text) : 0);
    for (size_t i = 0; i < key->count; i++) hash = mix(hash, key->args[i]->id);
    return hash;
}

/* Without a key, the first free place. */
static SharedNode *find_shared(const Context *cx, uint64_t hash, const Key *key) {
    for (size_t slot = hash;; slot++) {
        SharedNode *entry = &cx->shared[slot & (cx->shared_capacity - 1)];
        if (!entry->node || (key && entry->hash == hash && matches(entry->node, key))) return entry;
    }
}

static Node *get_shared(const Context *cx, const Key *key) {
    return cx->shared_capacity ? find_shared(cx, hash_of(key), key)->node : NULL;
}

static Node *share(Context *cx, Node *node) {
    if (4 * ++cx->shared_count > 3 * cx->shared_capacity) {
        SharedNode *old = cx->shared;
        size_t old_capacity = cx->shared_capacity;
        cx->shared_capacity = old_capacity ? 4 * old_capacity : 2048;
        cx->shared = arena_array(&cx->arena, cx->shared_capacity, sizeof(SharedNode));
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i].node) *find_shared(cx, old[i].hash, NULL) = old[i];
    }
    Key key = {ir_head(node), node->args, node->count, node->op == OP_CONSTANT ? node->type : NULL};
    uint64_t hash = hash_of(&key);
    *find_shared(cx, hash, &key) = (SharedNode){node, hash};
    return node;
}

Node *ir_constant(Context *cx, Element element, Scalar value) {
    Node *type = type_scalar(cx, element);
    Key key = {.head = {OP_CONSTANT, value.i, NULL}, .constant_type = type};
    Node *node = get_shared(cx, &key);
    if (node) return node;
    node = new_node(cx, key.head, NULL, 0);
    node->type = type;
    return share(cx, node);
}

static bool is_index_operand(Op op, size_t position) {
    switch (op) {
    case OP_TENSOR:
    case OP_AT:
    case OP_PREFETCH:
    case OP_SCRATCH: return position >= 1;
    case OP_ORIGIN:
    case OP_RESERVE: return true;
    case OP_LOAD: return position >= 2;
    case OP_BYPASS:
    case OP_STORE: return position == 1 || position == 3;
    default: return false;
    }
}

/* Empty if the operands can stay as they are. */
static Nodes canonical_operands(Context *cx, Op op, Node *const *args, size_t count) {
    Nodes changed = {0};
    for (size_t i = 0; i < count; i++) {
        Node *arg = args[i];
        bool is_spliced = op == OP_BLOCK && arg->op == OP_BLOCK;
        if (is_index_operand(op, i) && is_index(arg)) arg = index_simplify(cx, arg);
        if (!changed.capacity && (is_spliced || arg != args[i])) {
            nodes_push(cx, &changed, NULL);
            changed.count = 0;
            nodes_append(cx, &changed, args, i);
        }
        if (is_spliced)
            nodes_append(cx, &changed, arg->args, arg->count);
        else if (changed.capacity)
            nodes_push(cx, &changed, arg);
    }
    return changed;
}

Node *ir_try_make(Context *cx, Head head, Node *const *args, size_t count, const char **problem) {
    Nodes changed = canonical_operands(cx, head.op, args, count);
    Key key = {.head = head, .args = args, .count = count};
    if (changed.capacity) {
        key.args = changed.items;
        key.count = changed.count;
    }
    OpKind kind = op_info(head.op)->kind;
    bool is_shared = kind != KIND_STATEMENT;
    Node *node = is_shared ? get_shared(cx, &key) : NULL;
    if (node) return node;
    node = new_node(cx, head, key.args, key.count);
    *problem = rules[head.op](cx, node);
    if (*problem) return NULL;
    Node *folded = ir_fold(cx, node);
    if (folded) return folded;
    return is_shared ? share(cx, node) : node;
}

Node *ir_make(Context *cx, Head head, Node *const *args, size_t count) {
    const char *problem = NULL;
    Node *node = ir_try_make(cx, head, args, count, &problem);
    if (!node)
        internal_error("%s: %s, in %s", loc_string(&cx->arena, cx->here), problem,
                       sx_string(cx, new_node(cx, head, args, count)));
    return node;
}

Node *ir_remake(Context *cx, Node *node, Node *const *args, size_t count) {
    bool same = count == node->count;
    for (size_t i = 0; same && i < count; i++) same = args[i] == node->args[i];
    if (same) return node;
    Loc outer = cx->here;
    cx->here = node->loc;
    Node *made = ir_make(cx, ir_head(node), args, count);
    cx->here = outer;
    return made;
}

typedef enum {
    VARIABLE_PLAIN,
    VARIABLE_SIZE,
    VARIABLE_LOOP,
    VARIABLE_LET,
    VARIABLE_DATA
} VariableKind;

static Node *new_variable(Context *cx, const char *name, VariableKind kind, Node *type,
                          Node *const *args, size_t count) {
    Node *operands[3] = {0};
    for (size_t i = 0; i < count; i++) operands[i] = index_simplify(cx, args[i]);
    Node *variable = new_node(cx, (Head){OP_VAR, kind, name}, operands, count);
    variable->type = type;
    variable->variables = (uint64_t)1 << (variable->id % 64);
    return variable;
}

Node *ir_variable(Context *cx, const char *name, Node *type) {
    return new_variable(cx, name, VARIABLE_PLAIN, type, NULL, 0);
}

Node *ir_data_variable(Context *cx, const char *name, Node *type) {
    return new_variable(cx, name, VARIABLE_DATA, type, NULL, 0);
}

Node *ir_size_variable(Context *cx, const char *name) {
    return new_variable(cx, name, VARIABLE_SIZE, type_scalar(cx, TYPE_I64), NULL, 0);
}

Node *ir_loop_variable(Context *cx, const char *name, Node *first, Node *end, Node *step) {
    return new_variable(cx, name, VARIABLE_LOOP, type_scalar(cx, TYPE_I64),
                        IR_ARGS(first, end, step));
}

/* Whether an index means the same wherever its variables are in scope: it reads no memory. */
static bool is_timeless(const Node *index) {
    if (index->op == OP_VAR || index->op == OP_EXTENT || index->op == OP_ARGUMENT ||
        index->count == 0)
        return true;
    if (op_info(index->op)->kind != KIND_ELEMENTWISE) return false;
    for (size_t i = 0; i < index->count; i++)
        if (!is_timeless(index->args[i])) return false;
    return true;
}

Node *ir_let_variable(Context *cx, const char *name, Node *value) {
    enum { HEAVIEST_KNOWN_VALUE = 500 };
    if (is_index(value) && value->weight <= HEAVIEST_KNOWN_VALUE && is_timeless(value) &&
        !index_may_wrap(cx, value))
        return new_variable(cx, name, VARIABLE_LET, value->type, &value, 1);
    return ir_data_variable(cx, name, value->type);
}

Node *ir_variable_like(Context *cx, const Node *variable, Node *type, Node *const *args) {
    if (variable->value.i == VARIABLE_LET) return ir_let_variable(cx, variable->text, args[0]);
    return new_variable(cx, variable->text, (VariableKind)variable->value.i, type, args,
                        variable->count);
}

bool is_size_variable(const Node *node) {
    return node->op == OP_VAR && node->value.i == VARIABLE_SIZE;
}

bool is_data_variable(const Node *node) {
    return node->op == OP_VAR && node->value.i == VARIABLE_DATA;
}

bool is_loop_variable(const Node *node) {
    return node->op == OP_VAR && node->value.i == VARIABLE_LOOP;
}

Node *ir_defined(const Node *node) {
    bool defines = node->op == OP_LET || op_info(node->op)->kind == KIND_DEFINITION;
    return defines && node->count && node->args[0]->op == OP_VAR ? node->args[0] : NULL;
}
