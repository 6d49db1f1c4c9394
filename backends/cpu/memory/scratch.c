/* scratch.c: plan all temporary memory, so that a call asks for it once.
 *   before: (let a (allocate A)) (parallel ... (let b (allocate B)))
 *   after:  (reserve SHARED EACH) (let a (scratch A 0)) (parallel ... (let b (scratch B 0)))
 * Each buffer gets room for the largest that it can be. Blocks that are not open at once share
 * their room, and a buffer takes over that of a dead one. One whose size has no bound that is known
 * on entry stays an `allocate`. */
#include "backends/cpu/memory/outputs.h"
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Node *offset, *bytes, *end;
    Node *tenant;
} Room;

typedef struct {
    Context *cx;
    Nodes plan;    /* the statements that compute the offsets, to go before the reserve */
    Nodes unknown; /* variables that are defined after it */
    Node *next[2]; /* the first free byte: shared, and for each worker */
    Node *peak[2];
    Node *is_reached; /* false where the block in hand is known on entry not to run */
    bool in_parallel;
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
    fits = IR(cx, OP_OR, fits, IR(cx, OP_NOT, p->is_reached));
    const char *message =
        arena_format(&cx->arena, "there is not enough memory for '%s'", buffer->text);
    if (!is_integer_constant(fits, 1))
        nodes_push(cx, &p->plan, ir_check(cx, fits, message, NULL, 0));
}

/* Null if only running can tell. A loop that stops early may have a range that is no guide. */
static Node *largest_size(Planner *p, Node *size) {
    Context *cx = p->cx;
    Node *bound = index_upper_bound(cx, size, p->unknown);
    if (!bound || ir_contains(cx, bound, OP_LOAD)) return NULL;
    if (bound != size && index_proves_le(cx, ir_index(cx, INT32_MAX), bound)) return NULL;
    return index_max(cx, bound, ir_index(cx, 0));
}

static Node *largest_bytes(Planner *p, const Node *buffer) {
    Context *cx = p->cx;
    Nodes sizes = {0};
    Node *bytes = ir_index(cx, element_bytes(element_of(buffer)));
    for (size_t axis = 0; axis < rank_of(buffer); axis++) {
        nodes_push(cx, &sizes, largest_size(p, size_of(buffer, axis)));
        if (!sizes.items[axis]) {
            EXPLAIN_ITEM(cx, cx->here, "scratch", "allocated ",
                         arena_format(&cx->arena, "'%s'", buffer->text),
                         " when this is reached: the size depends on data");
            return NULL;
        }
        bytes = index_mul(cx, bytes, sizes.items[axis]);
    }
    check_plausible(p, buffer, sizes);
    return index_round_up(cx, bytes, CACHE_LINE_BYTES);
}

typedef LIST(Room) Rooms;

/* The number of a room for the buffer that this statement makes, from 1, or 0 for none. A room that
 * must grow still costs no more than a new one. */
static int64_t find_room(Planner *p, Rooms *rooms, const Node *block, size_t position) {
    Context *cx = p->cx;
    Node *buffer = block->args[position]->args[0];
    Node *bytes = largest_bytes(p, buffer);
    if (!bytes) return 0;
    Room *best = NULL;
    for (size_t i = 0; i < rooms->count; i++) {
        Room *room = &rooms->items[i];
        if (mentioned_from(cx, block, position, room->tenant)) continue;
        if (!best || room->bytes == bytes || !index_proves_le(cx, bytes, best->bytes)) best = room;
    }
    if (!best) {
        LIST_PUSH(&cx->arena, rooms, (Room){.bytes = bytes});
        best = &rooms->items[rooms->count - 1];
    }
    best->bytes = index_max(cx, best->bytes, bytes);
    best->tenant = buffer;
    return best - rooms->items + 1;
}

static void note_definitions(Planner *p, const Node *statement) {
    if (statement->op == OP_LET) nodes_push(p->cx, &p->unknown, statement->args[0]);
    for (size_t i = 0; i < statement->count; i++)
        if (ir_defined(statement->args[i]))
            nodes_push(p->cx, &p->unknown, ir_defined(statement->args[i]));
}

/* The rooms of the buffers that a block itself makes. Maps each `let` to the number of its room. */
static Rooms lay_out(Planner *p, const Node *block, NodeMap *numbers) {
    Context *cx = p->cx;
    Rooms rooms = {0};
    for (size_t i = 0; i < block->count; i++) {
        const Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_LET && statement->args[1]->op == OP_ALLOCATE)
            map_add(cx, numbers, statement, find_room(p, &rooms, block, i));
        note_definitions(p, statement);
    }
    Node *next = p->next[p->in_parallel];
    for (size_t i = 0; i < rooms.count; i++) {
        Room *room = &rooms.items[i];
        const char *name = arena_format(&cx->arena, "%s_end", room->tenant->text);
        Node *end = ir_name(cx, &p->plan, name, index_add(cx, next, room->bytes));
        *room = (Room){.offset = next, .end = end};
        next = end;
    }
    Node **peak = &p->peak[p->in_parallel];
    if (rooms.count) *peak = ir_name(cx, &p->plan, "scratch_bytes", index_max(cx, *peak, next));
    return rooms;
}

/* An inner block starts above the last room that is in use. */
static Node *first_free(Context *cx, Rooms rooms, const Node *block, size_t position, Node *base) {
    for (size_t i = rooms.count; i-- > 0;)
        if (rooms.items[i].tenant && mentioned_from(cx, block, position, rooms.items[i].tenant))
            return rooms.items[i].end;
    return base;
}

static Node *plan_block(void *planner, Node *block);

/* Where the way is known on entry, only the side that will run needs room. */
static Node *plan_inside(Planner *p, Node *statement) {
    Context *cx = p->cx;
    Node *condition = statement->op == OP_IF ? if_condition(statement) : NULL;
    if (!condition || ir_mentions_any(cx, condition, p->unknown) ||
        ir_contains(cx, condition, OP_LOAD))
        return map_blocks(cx, statement, plan_block, p);
    Nodes operands = {0};
    nodes_append(cx, &operands, statement->args, statement->count - 2);
    Planner sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = *p;
        Node *is_taken = i ? IR(cx, OP_NOT, condition) : condition;
        sides[i].is_reached = IR(cx, OP_AND, p->is_reached, is_taken);
        nodes_push(cx, &operands, plan_block(&sides[i], if_side(statement, !i)));
        p->plan = sides[i].plan;
    }
    for (size_t i = 0; i < 2; i++)
        p->peak[i] = ir_name(cx, &p->plan, "scratch_bytes",
                             IR(cx, OP_SELECT, condition, sides[0].peak[i], sides[1].peak[i]));
    return ir_remake(cx, statement, operands.items, operands.count);
}

static Node *plan_block(void *planner, Node *block) {
    Planner *p = planner;
    Context *cx = p->cx;
    if (!ir_contains(cx, block, OP_ALLOCATE)) return block;
    bool in_parallel = p->in_parallel;
    Node *base = p->next[in_parallel];
    size_t outer_unknown = p->unknown.count;
    NodeMap numbers = {0};
    Rooms rooms = lay_out(p, block, &numbers);
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        int64_t number = map_count(&numbers, statement);
        if (number && rooms.items) {
            Room *room = &rooms.items[number - 1];
            room->tenant = statement->args[0];
            Node *storage = IR(cx, OP_SCRATCH, statement->args[1]->type, room->offset);
            statement = IR(cx, OP_LET, room->tenant, storage);
        } else if (statement->count && ir_last(statement)->op == OP_BLOCK) {
            p->next[in_parallel] = first_free(cx, rooms, block, i, base);
            p->in_parallel |= statement->op == OP_PARALLEL;
            statement = plan_inside(p, statement);
            p->in_parallel = in_parallel;
        }
        nodes_push(cx, &out, statement);
    }
    p->next[in_parallel] = base;
    p->unknown.count = outer_unknown;
    return ir_block(cx, out);
}

/* A scalar that reads nothing and cannot fail may be computed as early as its variables allow. */
static bool can_go_first(Context *cx, Node *statement, Nodes later) {
    return statement->op == OP_LET && !is_tensor(statement->args[0]) &&
           !ir_contains(cx, statement, OP_LOAD) && !ir_mentions_any(cx, statement->args[1], later);
}

Node *plan_scratch(Context *cx, Node *function, const void *machine) {
    function = with_results_first(cx, function);
    Node *body = ir_last(function);
    if (!ir_contains(cx, body, OP_ALLOCATE)) return function;
    Node *zero = ir_index(cx, 0);
    Planner p = {.cx = cx, .next = {zero, zero}, .peak = {zero, zero}};
    p.is_reached = ir_number(cx, TYPE_BOOL, 1);
    Nodes first = {0};
    Nodes rest = {0};
    Nodes later = {0};
    size_t first_change = first_change_of_output(cx, function);
    bool has_begun = false;
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        has_begun |= i == first_change || ir_contains(cx, statement, OP_ALLOCATE);
        bool goes_first = !has_begun || can_go_first(cx, statement, later);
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
    return ir_with_body(cx, function, ir_block(cx, first));
}
