/* scratch.c: plan all temporary memory, so that a call asks for it once.
 *   before: (let a (allocate A)) (parallel ... (let b (allocate B)))
 *   after:  (reserve SHARED EACH) (let a (scratch A 0)) (parallel ... (let b (scratch B 0)))
 * Each buffer gets room for the largest that it can be. Blocks that are not open at once share
 * their room, and a buffer takes over that of a dead one that is surely large enough. */
#include "backends/cpu/blocking.h"
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Node *offset, *bytes;
    Node *tenant;
} Room;

typedef struct {
    Context *cx;
    Nodes plan;    /* the statements that compute the offsets, to go before the reserve */
    Nodes unknown; /* variables that are defined after it */
    Node *next[2]; /* the first free byte: shared, and for each worker */
    Node *peak[2];
    bool in_parallel, failed;
} Planner;

/* Sizes come from the caller, and their product must not wrap round to something small. */
static void check_plausible(Planner *p, const Node *buffer, Nodes sizes) {
    Context *cx = p->cx;
    Node *elements = ir_number(cx, TYPE_F64, 1);
    for (size_t axis = 0; axis < sizes.count; axis++) {
        Node *size = ir_cast(cx, TYPE_F64, sizes.items[axis]);
        elements = axis ? IR(cx, OP_MUL, elements, size) : size;
    }
    Node *fits = IR(cx, OP_LT, elements, ir_number(cx, TYPE_F64, 0x1p48));
    const char *message =
        arena_format(&cx->arena, "there is not enough memory for '%s'", buffer->text);
    if (!is_integer_constant(fits, 1))
        nodes_push(cx, &p->plan, ir_check(cx, fits, message, NULL, 0));
}

static Node *largest_bytes(Planner *p, const Node *buffer) {
    Context *cx = p->cx;
    Nodes sizes = {0};
    Node *bytes = ir_index(cx, element_bytes(element_of(buffer)));
    for (size_t axis = 0; axis < rank_of(buffer); axis++) {
        Node *size = index_upper_bound(cx, size_of(buffer, axis), p->unknown);
        if (!size || ir_contains(cx, size, OP_LOAD)) {
            diag_error(&cx->diagnostics, cx->here,
                       "not supported yet: a temporary tensor whose size depends on data");
            p->failed = true;
            return bytes;
        }
        nodes_push(cx, &sizes, index_max(cx, size, ir_index(cx, 0)));
        bytes = index_mul(cx, bytes, sizes.items[axis]);
    }
    check_plausible(p, buffer, sizes);
    return index_round_up(cx, bytes, CACHE_LINE_BYTES);
}

typedef LIST(Room) Rooms;

static Node *find_room(Planner *p, Rooms *rooms, const Node *block, size_t position) {
    Context *cx = p->cx;
    Node *buffer = block->args[position]->args[0];
    Node *bytes = largest_bytes(p, buffer);
    for (size_t i = 0; i < rooms->count; i++) {
        Room *room = &rooms->items[i];
        if (!index_proves_le(cx, bytes, room->bytes) ||
            mentioned_from(cx, block, position, room->tenant))
            continue;
        room->tenant = buffer;
        return room->offset;
    }
    Node *offset = p->next[p->in_parallel];
    LIST_PUSH(&cx->arena, rooms, (Room){offset, bytes, buffer});
    p->next[p->in_parallel] =
        ir_name(cx, &p->plan, arena_format(&cx->arena, "%s_end", buffer->text),
                index_add(cx, offset, bytes));
    return offset;
}

static Node *plan_block(void *planner, Node *block) {
    Planner *p = planner;
    Context *cx = p->cx;
    Node *outer_next = p->next[p->in_parallel];
    size_t outer_unknown = p->unknown.count;
    Rooms rooms = {0};
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_LET && statement->args[1]->op == OP_ALLOCATE) {
            Node *storage =
                IR(cx, OP_SCRATCH, statement->args[1]->type, find_room(p, &rooms, block, i));
            statement = IR(cx, OP_LET, statement->args[0], storage);
        }
        if (statement->op == OP_LET) nodes_push(cx, &p->unknown, statement->args[0]);
        for (size_t j = 0; j < statement->count; j++)
            if (ir_defined(statement->args[j]))
                nodes_push(cx, &p->unknown, ir_defined(statement->args[j]));
        bool was_in_parallel = p->in_parallel;
        p->in_parallel |= statement->op == OP_PARALLEL;
        nodes_push(cx, &out, map_blocks(cx, statement, plan_block, p));
        p->in_parallel = was_in_parallel;
    }
    if (rooms.count)
        p->peak[p->in_parallel] =
            ir_name(cx, &p->plan, "scratch_bytes",
                    index_max(cx, p->peak[p->in_parallel], p->next[p->in_parallel]));
    p->next[p->in_parallel] = outer_next;
    p->unknown.count = outer_unknown;
    return ir_block(cx, out);
}

/* A scalar that reads nothing and cannot fail may be computed as early as its variables allow. */
static bool can_go_first(Context *cx, Node *statement, Nodes later) {
    return statement->op == OP_LET && !is_tensor(statement->args[0]) &&
           !ir_contains(cx, statement, OP_LOAD) && !ir_mentions_any(cx, statement->args[1], later);
}

Node *plan_scratch(Context *cx, Node *function, const void *machine) {
    Node *body = ir_last(function);
    if (!ir_contains(cx, body, OP_ALLOCATE)) return function;
    Node *zero = ir_index(cx, 0);
    Planner p = {.cx = cx, .next = {zero, zero}, .peak = {zero, zero}};
    Nodes first = {0};
    Nodes rest = {0};
    Nodes later = {0};
    bool has_allocated = false;
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        has_allocated |= ir_contains(cx, statement, OP_ALLOCATE);
        bool goes_first = !has_allocated || can_go_first(cx, statement, later);
        nodes_push(cx, goes_first ? &first : &rest, statement);
        if (!goes_first && statement->op == OP_LET) nodes_push(cx, &later, statement->args[0]);
        for (size_t j = 0;
             !goes_first && j < statement->count && statement->args[j]->op == OP_CARRY; j++)
            nodes_push(cx, &later, statement->args[j]->args[0]);
    }
    Node *planned = plan_block(&p, ir_block(cx, rest));
    cx->here = function->loc;
    nodes_push(cx, &p.plan, IR(cx, OP_RESERVE, p.peak[0], p.peak[1]));
    nodes_append(cx, &first, p.plan.items, p.plan.count);
    nodes_push(cx, &first, planned);
    (void)machine;
    return p.failed ? NULL : ir_with_body(cx, function, ir_block(cx, first));
}
