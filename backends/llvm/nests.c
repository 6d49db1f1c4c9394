/* nests.c: which loops become functions, and of what.
 *   before: (for (over i 0 (min 64 N)) (block (store y (add (mul N row) i 8) ...)))
 *   after:  (for (over i 0 n) (block (store y' (add i 8) ...)))   n = min(64, N), y' = y + N * row
 * The copies are made without the algebra, which could undo what legalize has promised. */
#include "backends/llvm/pieces.h"

enum {
    LIKELY_TRIPS = 16, /* of a loop whose range is not a constant */
    LEAST_WORK = 400,  /* in nodes evaluated */
    MOST_WORK = 1 << 20,
};

typedef struct {
    int depth;
    int64_t work;
    bool is_bound; /* it needs its function's frame, or holds a nest already */
} Summary;

static int64_t likely_trips(const Node *loop) {
    const Node *index = loop->args[loop->count - 2]->args[0];
    const Node *end = range_end(index);
    const Node *step = range_step(index);
    if (end->op != OP_CONSTANT || step->op != OP_CONSTANT || step->value.i < 1) return LIKELY_TRIPS;
    int64_t trips = end->value.i / step->value.i;
    return trips < 1 ? 1 : trips < MOST_WORK ? trips : MOST_WORK;
}

static bool needs_frame(Context *cx, Node *statement) {
    Op op = statement->op;
    if (op == OP_LET && is_tensor(statement->args[0])) return true;
    return op == OP_CHECK || op == OP_CALL_HOST || op == OP_RESERVE ||
           ir_contains(cx, statement, OP_WORKERS) || ir_contains(cx, statement, OP_EXTENT);
}

static Summary summarize(Context *cx, Node *node, Nodes *nests) {
    if (node->op == OP_TASKS) return (Summary){.is_bound = true};
    if (node->op != OP_BLOCK && node->op != OP_FOR && node->op != OP_IF)
        return (Summary){.work = node->weight < 64 ? node->weight : 64,
                         .is_bound = needs_frame(cx, node)};
    Summary sum = {0};
    for (size_t i = 0; i < node->count; i++) {
        Summary part = summarize(cx, node->args[i], nests);
        sum.depth = part.depth > sum.depth ? part.depth : sum.depth;
        sum.work += part.work;
        sum.is_bound |= part.is_bound;
    }
    if (node->op != OP_FOR) return sum;
    sum.depth++;
    sum.work = (sum.work < MOST_WORK ? sum.work : MOST_WORK) * likely_trips(node);
    if (sum.is_bound || sum.depth < 2 || sum.work < LEAST_WORK || node->args[0]->op == OP_CARRY)
        return sum;
    nodes_push(cx, nests, node);
    sum.is_bound = true;
    return sum;
}

Nodes find_nests(Context *cx, Node *code) {
    Nodes nests = {0};
    summarize(cx, code, &nests);
    return nests;
}

typedef struct {
    Context *cx;
    Piece *piece;
    PieceArguments arguments;
    NodeMap steadiness, copies;
} Abstraction;

enum { STEADY = 1, VARYING };

/* Whether the caller can compute it, even where the loop would not have. */
static bool is_steady(Abstraction *a, const Node *node) {
    int64_t known = map_count(&a->steadiness, node);
    if (known || node->op == OP_VAR) return known == STEADY;
    if (node->op == OP_CONSTANT) return true;
    bool may_trap = (node->op == OP_DIV || node->op == OP_MOD) && node->args[1]->op != OP_CONSTANT;
    bool steady = is_index(node) && op_info(node->op)->kind == KIND_ELEMENTWISE && !may_trap;
    for (size_t i = 0; steady && i < node->count; i++) steady = is_steady(a, node->args[i]);
    map_add(a->cx, &a->steadiness, node, steady ? STEADY : VARYING);
    return steady;
}

static Node *parameter_for(Abstraction *a, Node *value, Node *offset) {
    for (size_t i = 0; i < a->arguments.count; i++)
        if (a->arguments.items[i].value == value && a->arguments.items[i].offset == offset)
            return a->piece->parameters.items[i];
    Node *parameter = ir_data_variable(a->cx, value->op == OP_VAR ? value->text : "n", value->type);
    LIST_PUSH(&a->cx->arena, &a->arguments, (PieceArgument){value, offset});
    nodes_push(a->cx, &a->piece->parameters, parameter);
    return parameter;
}

static Node *raw_node(Context *cx, const Node *like, Op op, Node *const *args, size_t count) {
    Node *node = ir_syntax(cx, (Head){op, 0, like->text}, like->loc, args, count);
    node->value = like->value;
    node->type = like->type;
    return node;
}

static Node *copy(Abstraction *a, Node *node);

/* A sum's terms: the steady ones as the caller has them, and the others copied. */
typedef struct {
    Node *steady, *varying;
    uint64_t constant;
} Terms;

static Terms split_sum(Abstraction *a, Node *sum) {
    Context *cx = a->cx;
    bool has_parts = sum->op == OP_ADD || sum->op == OP_SUB;
    Terms terms = has_parts ? split_sum(a, sum->args[0]) : (Terms){0};
    Node *term = has_parts ? sum->args[1] : sum;
    Op op = has_parts ? sum->op : OP_ADD;
    if (term->op == OP_CONSTANT) {
        terms.constant += op == OP_ADD ? (uint64_t)term->value.i : -(uint64_t)term->value.i;
        return terms;
    }
    Node **total = is_steady(a, term) ? &terms.steady : &terms.varying;
    term = total == &terms.steady ? term : copy(a, term);
    if (*total || op == OP_SUB) {
        Node *operands[] = {*total ? *total : ir_index(cx, 0), term};
        term = total == &terms.steady ? ir_make(cx, (Head){.op = op}, operands, 2)
                                      : raw_node(cx, sum, op, operands, 2);
    }
    *total = term;
    return terms;
}

/* Either may be null. */
static Node *plus(Context *cx, Node *a, Node *b) {
    return a && b ? raw_node(cx, &(Node){.type = a->type}, OP_ADD, IR_ARGS(a, b)) : a ? a : b;
}

static Node *plus_constant(Context *cx, Node *sum, uint64_t constant) {
    return sum && !constant ? sum : plus(cx, sum, ir_index(cx, (int64_t)constant));
}

static Node *copy_operands(Abstraction *a, Node *node) {
    Context *cx = a->cx;
    Node **args = (Node **)arena_array(&cx->arena, node->count, sizeof(Node *));
    if (node->op == OP_LOAD || node->op == OP_STORE || node->op == OP_BYPASS ||
        node->op == OP_PREFETCH) {
        size_t place = node->op == OP_LOAD;
        Terms offset = split_sum(a, node->args[place + 1]);
        args[place] = parameter_for(a, node->args[place], offset.steady);
        args[place + 1] = plus_constant(cx, offset.varying, offset.constant);
    }
    for (size_t i = 0; i < node->count; i++) args[i] = args[i] ? args[i] : copy(a, node->args[i]);
    return raw_node(cx, node, node->op, args, node->count);
}

static Node *copy(Abstraction *a, Node *node) {
    if (node->op == OP_CONSTANT || op_info(node->op)->kind == KIND_TYPE) return node;
    Node *made = map_get(&a->copies, node);
    if (made) return made;
    if (node->type && is_steady(a, node)) {
        made = parameter_for(a, node, NULL);
    } else if (node->op == OP_VAR && !is_loop_variable(node)) {
        made = node;
    } else if ((node->op == OP_ADD || node->op == OP_SUB) && is_index(node)) {
        Terms sum = split_sum(a, node);
        made = plus(a->cx, sum.steady ? parameter_for(a, sum.steady, NULL) : NULL, sum.varying);
        made = plus_constant(a->cx, made, sum.constant);
    } else {
        made = copy_operands(a, node);
    }
    map_put(a->cx, &a->copies, node, made);
    return made;
}

PieceArguments abstract_nest(Context *cx, Node *loop, Piece *piece) {
    Abstraction a = {.cx = cx, .piece = piece};
    Nodes outside = ir_free_variables(cx, loop);
    for (size_t i = 0; i < outside.count; i++) map_add(cx, &a.steadiness, outside.items[i], STEADY);
    piece->code = copy(&a, loop);
    return a.arguments;
}
