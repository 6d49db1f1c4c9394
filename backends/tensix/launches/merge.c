/* merge.c: save launches, and trips through DRAM, among the maps that no group has taken.
 *   before: (let scale (map i (rsqrt (reduce ... x))))  (let q (map i j ... x scale wq))
 *           (let k (map i j ... x scale wk))
 *   after:  (parallel (carry q) (carry k) (over m) (over n) (block ...))
 * Maps of one shape that read one tensor share a launch, and so its blocks. A map that only maps
 * read is worked out again by each core that needs it. Both are done where they are quicker. */
#include "backends/tensix/launches/nests.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rules.h"

/* These keep the search linear in a long program. */
enum { MOST_MAPS = 6, FURTHEST_PARTNER = 8, MOST_READERS = 2, HEAVIEST_MAP = 2000 };

/* One statement, or `let`s of maps that share a launch. */
typedef struct {
    Nodes statements;
    Tiles tiles; /* once `cycles` is not 0 */
} Nest;

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Nest *nests;
    size_t count;
} Merger;

static bool holds_maps(const Nest *nest) {
    const Node *map = nest->statements.count ? let_of(nest->statements.items[0], OP_MAP) : NULL;
    return map && rank_of(map) && map->weight < HEAVIEST_MAP;
}

static double cycles_of(const Merger *m, Nest *nest) {
    if (nest->tiles.cycles == 0) nest->tiles = best_tiles(m->cx, m->machine, nest->statements);
    return nest->tiles.cycles;
}

/* For a nest that this pass has made, which may be more than a core holds. */
static double fused_cycles(const Merger *m, Nest *nest) {
    nest->tiles = best_tiles(m->cx, m->machine, nest->statements);
    return tried_nest_cycles(m->cx, m->machine, nest->statements, &nest->tiles);
}

static bool nest_mentions(Context *cx, const Nest *nest, const Node *variable) {
    for (size_t i = 0; i < nest->statements.count; i++)
        if (ir_mentions(cx, nest->statements.items[i], variable)) return true;
    return false;
}

/* Checks guard what follows them, and hints cover it. */
static bool can_pass(Context *cx, Node *let, const Nest *nest) {
    for (size_t i = 0; i < nest->statements.count; i++) {
        Node *statement = nest->statements.items[i];
        if (statement->op != OP_LET || ir_mentions(cx, let, statement->args[0])) return false;
    }
    return true;
}

static bool are_siblings(Context *cx, const Nest *nest, Node *let) {
    if (!holds_maps(nest) || nest->statements.count == MOST_MAPS) return false;
    Node *type = nest->statements.items[0]->args[0]->type;
    if (type_with_element(cx, let->args[0]->type, element_of(type)) != type) return false;
    Nodes reads = accesses_of(cx, let, NULL);
    for (size_t i = 0; i < reads.count; i++)
        if (nest_mentions(cx, nest, reads.items[i]->args[0])) return true;
    return false;
}

static void join_sibling(const Merger *m, size_t late) {
    Context *cx = m->cx;
    Node *let = m->nests[late].statements.items[0];
    for (size_t back = 1; back <= late && back <= FURTHEST_PARTNER; back++) {
        Nest *nest = &m->nests[late - back];
        if (!can_pass(cx, let, nest)) return;
        if (!are_siblings(cx, nest, let)) continue;
        Nest both = {0};
        nodes_append(cx, &both.statements, nest->statements.items, nest->statements.count);
        nodes_push(cx, &both.statements, let);
        if (fused_cycles(m, &both) >= cycles_of(m, nest) + cycles_of(m, &m->nests[late])) continue;
        *nest = both;
        m->nests[late] = (Nest){0};
        return;
    }
}

static Node *read_formula(Rewriter *r, Node *at) {
    const Node *let = r->state;
    bool is_read = at->op == OP_AT && at->args[0] == let->args[0];
    return is_read ? ir_map_element(r->cx, let->args[1], at->args + 1) : at;
}

/* A chain of products is for `group`, and a block float is rounded only by being stored. */
static bool may_recompute(const Merger *m, const Nest *nest) {
    if (!holds_maps(nest) || nest->statements.count > 1) return false;
    Node *map = nest->statements.items[0]->args[1];
    return !element_is_block_float(element_of(map)) &&
           (moving_indices(m->cx, map).count < 2 || !ir_contains(m->cx, map, OP_REDUCE));
}

static void recompute(const Merger *m, size_t position) {
    Context *cx = m->cx;
    Node *let = m->nests[position].statements.items[0];
    size_t readers[MOST_READERS];
    size_t count = 0;
    for (size_t i = position + 1; i < m->count; i++) {
        if (!nest_mentions(cx, &m->nests[i], let->args[0])) continue;
        if (count == MOST_READERS || !holds_maps(&m->nests[i])) return;
        readers[count++] = i;
    }
    for (size_t i = position + 1; count && i < readers[count - 1]; i++)
        if (m->nests[i].statements.count && m->nests[i].statements.items[0]->op == OP_HINT) return;
    double saved = count ? cycles_of(m, &m->nests[position]) : 0;
    Nest fused[MOST_READERS] = {0};
    for (size_t i = 0; i < count; i++) {
        Nest *reader = &m->nests[readers[i]];
        Rewriter r = {.cx = cx, .after = read_formula, .state = let};
        for (size_t k = 0; k < reader->statements.count; k++)
            nodes_push(cx, &fused[i].statements, rewrite(&r, reader->statements.items[k]));
        saved += cycles_of(m, reader) - fused_cycles(m, &fused[i]);
    }
    if (!(saved > 0)) return;
    EXPLAIN(cx, let->loc, RULE_FUSE_PROLOGUE,
            "computed %s on each core that reads it, which is quicker than a launch of its own",
            describe_let(cx, let));
    for (size_t i = 0; i < count; i++) m->nests[readers[i]] = fused[i];
    m->nests[position] = (Nest){0};
}

Node *tensix_merge(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    const Node *body = ir_last(function);
    Merger m = {cx, machine, arena_array(&cx->arena, body->count + 1, sizeof(Nest)), body->count};
    for (size_t i = 0; i < m.count; i++) {
        nodes_push(cx, &m.nests[i].statements, body->args[i]);
        cx->here = body->args[i]->loc;
        if (holds_maps(&m.nests[i])) join_sibling(&m, i);
    }
    for (size_t i = m.count; i--;)
        if (may_recompute(&m, &m.nests[i])) recompute(&m, i);
    Nodes out = {0};
    for (size_t i = 0; i < m.count; i++) {
        Nodes statements = m.nests[i].statements;
        if (statements.count <= 1) {
            nodes_append(cx, &out, statements.items, statements.count);
            continue;
        }
        cx->here = statements.items[0]->loc;
        EXPLAIN(cx, cx->here, RULE_GROUP_SIBLINGS,
                "fused %s into one launch, so what they share is read from DRAM once",
                describe_lets(cx, statements));
        tune_steps(cx, statements.items[0]->args[1], m.nests[i].tiles.steps, TILE_SIDE);
        add_tiled_loop(cx, statements, &m.nests[i].tiles, &out);
    }
    return ir_with_body(cx, function, ir_block(cx, out));
}
