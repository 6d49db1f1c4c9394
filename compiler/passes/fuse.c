/* fuse.c: compute a map where it is read, wherever that repeats nothing costly.
 *   before: (let product (map (over i) (over j) (reduce add (over k) ...)))
 *           (let y (map (over i) (over j) (max (add (at product i j) (at b j)) 0.0)))
 *   after:  (let y (map (over i) (over j) (max (add (reduce add (over k) ...) (at b j)) 0.0)))
 * Blocks are fused from the inside out, and a loop whose fused body is one formula becomes a map in
 * its turn. Within a block consumers go first, so two paths to one element meet as one access. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/formulas.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rules.h"
#include "compiler/passes/updates.h"

/* In units of arithmetic_cost(): what is cheaper to compute again than to pass through memory. */
enum { CHEAP_TO_BROADCAST = 16, CHEAP_TO_DUPLICATE = 4, MOST_DUPLICATES = 3 };
/* Past this a fused expression gains nothing, and compiles slowly. */
enum { DEEPEST_FUSION = 240 };
/* Each inlining rebuilds its reader, so a long block is fused in short pieces, and then those. */
enum { LONG_BLOCK = 256, DEEPEST_PIECE = 32 };

typedef struct {
    Context *cx;
    Node *tensor;
    size_t sites;
    size_t alternatives; /* sites that are operands of matrix products under an `if` */
    bool escapes;        /* it is needed whole, so it is stored anyway */
    bool in_reduction;   /* some site is */
    bool in_maximum;
    bool repeated;          /* some site reads an element more than once */
    bool repeated_unpacked; /* and is no operand of a contraction, which is evaluated per block */
    bool in_steps;          /* some site is in a loop that is not a parallel one over tiles */
    bool overlaps;          /* some subscript adds up several indices, as a convolution's do */
    bool is_reshaped;       /* some site's last subscript is more than an index */
    uint32_t depth;         /* of the deepest expression with a site */
} Uses;

typedef struct {
    Uses *uses;
    Nodes loops, indices; /* around this point: of statements, and of maps and reductions */
    bool in_reduction, in_maximum, in_contraction, in_matrix_product, in_steps, in_if;
    Node *root;
} Site;

/* Whether different values of the indices around an access always give different elements. */
static bool is_one_to_one(Context *cx, Node *at, const Site *site) {
    bool axis_taken[TL_MAX_RANK] = {false};
    for (size_t i = 0; i < site->loops.count + site->indices.count; i++) {
        Node *index = i < site->loops.count ? site->loops.items[i]
                                            : site->indices.items[i - site->loops.count];
        bool is_span = !is_integer_constant(range_step(index), 1);
        bool placed = is_single_trip(cx, index);
        for (size_t axis = 0; !placed && axis + 1 < at->count; axis++) {
            Node *stride = index_stride(cx, at->args[axis + 1], index);
            bool is_unit =
                stride && (is_integer_constant(stride, 1) || is_integer_constant(stride, -1));
            placed = stride && !is_integer_constant(stride, 0) &&
                     (is_span || !is_unit || !axis_taken[axis]);
            axis_taken[axis] |= placed && is_unit && !is_span;
        }
        if (!placed) return false;
    }
    return true;
}

static bool adds_indices(Context *cx, Node *at, Nodes indices) {
    for (size_t axis = 1; axis < at->count; axis++) {
        size_t count = 0;
        for (size_t i = 0; i < indices.count; i++) {
            const Node *stride = index_stride(cx, at->args[axis], indices.items[i]);
            count += stride &&
                     (is_integer_constant(stride, 1) || is_integer_constant(stride, -1)) &&
                     !is_single_trip(cx, indices.items[i]);
        }
        if (count > 1) return true;
    }
    return false;
}

static Nodes joined(Context *cx, Nodes a, Nodes b) {
    Nodes both = {0};
    nodes_append(cx, &both, a.items, a.count);
    nodes_append(cx, &both, b.items, b.count);
    return both;
}

static bool find_uses(void *state, Node *node);

static void find_uses_inside(const Site *outer, Node *binder) {
    Context *cx = outer->uses->cx;
    Site inner = *outer;
    Contraction contraction;
    inner.root = binder;
    if (binder->op == OP_MAP || binder->op == OP_REDUCE)
        inner.indices = joined(cx, outer->indices, ir_indices(cx, binder));
    else
        inner.loops = joined(cx, outer->loops, ir_indices(cx, binder));
    inner.in_steps |= binder->op == OP_FOR || (binder->op == OP_PARALLEL && !has_spans(cx, binder));
    if (binder->op == OP_REDUCE) {
        inner.in_reduction = true;
        inner.in_maximum |= binder->value.i == OP_MAX;
        inner.in_contraction =
            !outer->in_reduction && match_contraction(cx, binder, outer->indices, &contraction);
        inner.in_matrix_product = inner.in_contraction && contraction.row && contraction.column;
    }
    ir_walk(cx, binder, find_uses, &inner);
}

static bool find_uses(void *state, Node *node) {
    const Site *site = state;
    Uses *uses = site->uses;
    if (!(node->variables & uses->tensor->variables)) return false;
    if (node != site->root && (node->op == OP_MAP || node->op == OP_REDUCE || node->op == OP_FOR ||
                               node->op == OP_PARALLEL)) {
        find_uses_inside(site, node);
        return false;
    }
    if (node->op == OP_IF && !site->in_if) {
        Site inner = *site;
        inner.in_if = true;
        ir_walk(uses->cx, node, find_uses, &inner);
        return false;
    }
    if (node->op == OP_AT && node->args[0] == uses->tensor) {
        bool repeated = !is_one_to_one(uses->cx, node, site);
        uses->sites++;
        uses->alternatives += site->in_if && site->in_matrix_product;
        uses->in_reduction |= site->in_reduction;
        uses->in_maximum |= site->in_maximum;
        uses->in_steps |= site->in_steps;
        uses->overlaps |= site->in_matrix_product && adds_indices(uses->cx, node, site->indices);
        uses->is_reshaped |= ir_last(node)->op != OP_VAR;
        uses->repeated |= repeated;
        uses->repeated_unpacked |= repeated && !site->in_contraction;
        if (site->root && site->root->depth > uses->depth) uses->depth = site->root->depth;
        return true;
    }
    for (size_t i = 0; i < node->count; i++) uses->escapes |= node->args[i] == uses->tensor;
    return true;
}

/* The maps that are reductions, or element for element what becomes of one. */
static NodeMap find_epilogues(Context *cx, Nodes statements) {
    NodeMap epilogues = {0};
    for (size_t i = 0; i < statements.count; i++) {
        const Node *let = statements.items[i];
        if (let->op != OP_LET || let->args[1]->op != OP_MAP) continue;
        Node *map = let->args[1];
        bool follows = ir_contains(cx, map, OP_REDUCE);
        Nodes reads = accesses_of(cx, map, NULL);
        for (size_t j = 0; !follows && j < reads.count; j++) {
            const Node *read = reads.items[j]->args[0];
            follows = map_count(&epilogues, read) &&
                      index_element_count(cx, read) == index_element_count(cx, map);
        }
        map_add(cx, &epilogues, let->args[0], follows);
    }
    return epilogues;
}

/* How many of its accesses are of tensors as large as the map. */
static size_t whole_reads(Context *cx, Node *map) {
    Nodes reads = accesses_of(cx, map, NULL);
    size_t count = 0;
    for (size_t i = 0; i < reads.count; i++)
        count += index_element_count(cx, reads.items[i]->args[0]) == index_element_count(cx, map);
    return count;
}

/* Whether an operand keeps the map's columns in panels, as w[n / 32, k, n % 32] does. Vectors
 * follow those only from an index that is known to start where one does. */
static bool reads_panels(Context *cx, Node *map) {
    Nodes reads = accesses_of(cx, map, NULL);
    const Node *column = map->args[map->count - 2]->args[0];
    for (size_t i = 0; i < reads.count; i++) {
        const Node *last = ir_last(reads.items[i]);
        if (last->op == OP_MOD && last->args[0] == column) return true;
    }
    return false;
}

static bool is_quantised(const Node *element) {
    return element->op == OP_CAST && element_is_integer(element_of(element)) &&
           element_bytes(element_of(element)) == 1 &&
           element_is_float(element_of(element->args[1]));
}

/* The bytes that a conversion between floats adds to an element; 0 for anything else. */
static int added_bytes(const Node *element) {
    if (element->op != OP_CAST) return 0;
    Element to = element_of(element);
    Element from = element_of(element->args[1]);
    if (!element_is_float(to) || !element_is_float(from)) return 0;
    return element_bytes(to) - element_bytes(from);
}

/* Why the map is better stored than inlined, or null. */
static const char *reason_to_store(Context *cx, Node *map, bool is_epilogue, const Uses *uses) {
    Node *element = ir_last(map);
    bool is_sole_use = uses->sites == 1 && !uses->escapes;
    if (uses->depth > DEEPEST_FUSION) return "its reader is a very long expression already";
    const char *shared = uses->escapes ? "it is needed whole" : "it is read in several places";
    const char *repeated = "each element is read many times";
    if (ir_contains(cx, element, OP_REDUCE)) {
        if (!is_sole_use) return shared;
        /* A few results at a time would reuse nothing of a product's operands. */
        if (uses->repeated) return repeated;
        if (uses->is_reshaped && reads_panels(cx, map)) return "its reader has other columns";
        return uses->in_reduction || uses->in_steps ? "it is read a little at a time" : NULL;
    }
    int64_t cost = cost_per_element(cx, map);
    bool is_costly = cost > CHEAP_TO_DUPLICATE;
    if (uses->repeated && uses->in_steps && is_costly) return "a loop would compute it each time";
    if (uses->overlaps && (is_costly || ir_contains(cx, element, OP_BRANCH))) return repeated;
    /* Dot products read their bytes from memory, four at a time. */
    if (uses->repeated && uses->in_reduction && is_quantised(element)) return repeated;
    /* What it rounds would be stored instead, in more bytes. */
    if (is_epilogue && uses->repeated && added_bytes(element) < 0) return repeated;
    /* Products of plain operands come out as the same code, which is then compiled once. */
    if (uses->alternatives > 1 && (cost || ir_contains(cx, element, OP_MOD))) return shared;
    /* A gather may read one tensor twice, and a chain of those doubles at each step. */
    if (cost == 0)
        return uses->sites <= MOST_DUPLICATES || accesses_of(cx, element, NULL).count <= 1 ? NULL
                                                                                           : shared;
    if (uses->escapes) return shared;
    /* Between two products something is stored anyway, so let it be what is computed last. */
    if (is_epilogue && uses->repeated) return repeated;
    /* So is a product that several read, and each would then read its residual as well. A stream
     * has to see the term of a maximum. */
    if (is_epilogue && !is_sole_use && !uses->in_maximum && whole_reads(cx, map) > 1) return shared;
    if (is_sole_use)
        return !uses->repeated_unpacked || cost <= CHEAP_TO_BROADCAST ? NULL : repeated;
    return uses->sites <= MOST_DUPLICATES && cost <= CHEAP_TO_DUPLICATE ? NULL : shared;
}

static void explain_inlining(Context *cx, const Node *let, const Uses *uses) {
    Node *map = let->args[1];
    const char *name = describe_let(cx, let);
    if (ir_contains(cx, map, OP_REDUCE))
        EXPLAIN(cx, let->loc, RULE_FUSE_EPILOGUE, "fused %s with the work that follows it", name);
    else if (uses->in_reduction && cost_per_element(cx, map))
        EXPLAIN(cx, let->loc, RULE_FUSE_PROLOGUE, "fused %s into the reduction that reads it",
                name);
    else if (cost_per_element(cx, map))
        EXPLAIN(cx, let->loc, RULE_FUSE_MAP, "fused %s into its %s", name,
                uses->sites > 1 ? "readers, being cheaper to repeat than to store" : "reader");
}

static Node *inline_element(Rewriter *r, Node *node) {
    Node *let = r->state;
    if (node->op == OP_AT && node->args[0] == let->args[0])
        return ir_map_element(r->cx, let->args[1], node->args + 1);
    /* A sum starts from +0 already. */
    bool adds_zero =
        node->op == OP_ADD && node->args[0]->op == OP_CONSTANT && node->args[0]->value.i == 0;
    return adds_zero && node->args[1]->op == OP_REDUCE && node->args[1]->value.i == OP_ADD
               ? node->args[1]
               : node;
}

/* A kernel's threads copy its tensors, and compute none of them. */
static bool is_read_by_kernel(Context *cx, Node *statement, const Node *tensor) {
    if (!has_kernel_effects(statement)) return false;
    Nodes kernels = ir_collect(cx, statement, OP_KERNEL_CALL);
    for (size_t i = 0; i < kernels.count; i++)
        if (ir_mentions(cx, kernels.items[i], tensor)) return true;
    return false;
}

static bool define_the_same(Context *cx, const Node *a, const Node *b) {
    Nodes of_a = defined_by(cx, a);
    Nodes of_b = defined_by(cx, b);
    for (size_t i = 0; i < of_a.count; i++)
        if (of_a.items[i] != of_b.items[i]) return false;
    return true;
}

/* Past the first `count`, statements change only to follow a variable that has been replaced. */
static void inline_into(Context *cx, Node *let, Nodes later, size_t count) {
    Rewriter r = {.cx = cx,
                  .after = inline_element,
                  .state = let,
                  .done.is_private = true,
                  .only_below = let->args[0]->variables};
    for (size_t i = 0; i < count; i++) {
        const Node *before = later.items[i];
        later.items[i] = rewrite(&r, later.items[i]);
        if (later.items[i] != before && !define_the_same(cx, before, later.items[i]))
            count = later.count;
    }
    map_release(cx, &r.done);
}

typedef enum { FATE_STORED, FATE_INLINED_AND_STORED, FATE_GONE } Fate;

/* Only the first `count` of `later` can read the map. A read moved past an update would force a
 * copy. With `put_off`, a deep reader is left for later. */
static Fate fuse_into(Context *cx, Node *let, bool is_epilogue, Nodes later, size_t count,
                      NodeMap *put_off) {
    Uses uses = {.cx = cx, .tensor = let->args[0]};
    Node *value = let->args[1];
    bool input_overwritten = false;
    for (size_t i = 0; i < count; i++) {
        size_t sites = uses.sites;
        if (is_read_by_kernel(cx, later.items[i], uses.tensor)) return FATE_STORED;
        if (ir_mentions(cx, later.items[i], uses.tensor))
            ir_walk(cx, later.items[i], find_uses, &(Site){.uses = &uses});
        bool overwrites = overwrites_input(cx, later.items[i], value);
        if (uses.sites > sites &&
            (input_overwritten || (overwrites && later.items[i]->op != OP_LET)))
            return FATE_STORED;
        /* Nor may a sum move under another fidelity. */
        input_overwritten |=
            overwrites || (is_fidelity_hint(later.items[i]) && ir_contains(cx, value, OP_REDUCE));
    }
    if (!uses.sites) return uses.escapes ? FATE_STORED : FATE_GONE;
    if (put_off && uses.depth > DEEPEST_PIECE) {
        map_add(cx, put_off, uses.tensor, 1);
        return FATE_STORED;
    }
    const char *reason = reason_to_store(cx, value, is_epilogue, &uses);
    if (reason) {
        const char *what = describe_let(cx, let);
        EXPLAIN_ITEM(cx, let->loc, "keep",
                     arena_format(&cx->arena, "computed %s once, not in each reader: ", what),
                     reason, "");
        return FATE_STORED;
    }
    explain_inlining(cx, let, &uses);
    inline_into(cx, let, later, count);
    return uses.escapes ? FATE_INLINED_AND_STORED : FATE_GONE;
}

/* A map that ends by widening what it has rounded becomes two, so that the narrow one is stored. */
static void add_unwidened(Context *cx, Node *let, Nodes *statements) {
    Node *map = let->args[1];
    Node *narrow =
        ir_let(cx, statements, let->args[0]->text, ir_with_body(cx, map, ir_last(map)->args[1]));
    Nodes indices = ir_indices_for(cx, narrow);
    Node *wide = ir_cast(cx, element_of(map), ir_at(cx, narrow, indices.items));
    nodes_push(cx, statements,
               ir_with_body(cx, let, ir_map(cx, indices.items, indices.count, wide)));
}

static bool widens_rounded(const Node *statement) {
    if (statement->op != OP_LET || statement->args[1]->op != OP_MAP) return false;
    const Node *element = ir_last(statement->args[1]);
    return added_bytes(element) > 0 && added_bytes(element->args[1]) < 0 &&
           !element_is_block_float(element_of(element->args[1]));
}

typedef struct {
    Context *cx;
    bool in_thread; /* where a parallel loop runs only this core's share */
} Fusion;

/* Keeps for each tensor where its readers end, so that a long block is not searched for each map.
 */
static void note_readers_end(Context *cx, NodeMap *ends, Node *statement, size_t end) {
    Nodes used = ir_free_variables(cx, statement);
    for (size_t i = 0; i < used.count; i++) {
        int64_t further = (int64_t)end - map_count(ends, used.items[i]);
        if (further > 0) map_add(cx, ends, used.items[i], further);
    }
}

/* Gives the statements that are left, at the end of the same list. Either set may be null. */
static Nodes fuse_statements(Context *cx, Nodes statements, const NodeMap *only, NodeMap *put_off) {
    NodeMap epilogues = find_epilogues(cx, statements);
    NodeMap ends = {0};
    size_t first = statements.count;
    for (size_t i = statements.count; i-- > 0;) {
        Node *statement = statements.items[i];
        bool is_producer = statement->op == OP_LET && statement->args[1]->op == OP_MAP &&
                           (!only || map_count(only, statement->args[0]));
        size_t end = is_producer ? (size_t)map_count(&ends, statement->args[0]) : 0;
        if (end < first) end = first;
        Nodes later = {statements.items + first, statements.count - first, 0};
        Fate fate = is_producer
                        ? fuse_into(cx, statement, map_count(&epilogues, statement->args[0]), later,
                                    end - first, put_off)
                        : FATE_STORED;
        note_readers_end(cx, &ends, statement, fate == FATE_STORED ? first : end);
        if (fate != FATE_GONE) statements.items[--first] = statement;
    }
    return (Nodes){statements.items + first, statements.count - first, 0};
}

static Node *fuse_block(void *state, Node *block) {
    const Fusion *outer = state;
    Context *cx = outer->cx;
    Nodes statements = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        Fusion inner = {cx, outer->in_thread || statement->op == OP_THREAD};
        if (statement->op != OP_THREAD || thread_kind(statement) == THREAD_COMPUTE)
            statement = map_blocks(cx, statement, fuse_block, &inner);
        cx->here = statement->loc;
        if (outer->in_thread && statement->op == OP_PARALLEL)
            nodes_push(cx, &statements, statement);
        else if (widens_rounded(statement))
            add_unwidened(cx, statement, &statements);
        else
            add_as_formulas(cx, statement, &statements);
    }
    NodeMap put_off = {0};
    if (statements.count)
        statements =
            fuse_statements(cx, statements, NULL, statements.count > LONG_BLOCK ? &put_off : NULL);
    if (put_off.count) statements = fuse_statements(cx, statements, &put_off, NULL);
    return merge_updates(cx, ir_remake(cx, block, statements.items, statements.count));
}

Node *fuse(Context *cx, Node *function, const void *machine) {
    return simplify(cx, map_blocks(cx, function, fuse_block, &(Fusion){.cx = cx}), machine);
}
