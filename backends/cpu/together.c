/* together.c: several reductions in one pass over what they read, even those of two statements.
 *   before: (write a O (map (over i) (reduce add X))) (write b O (map (over i) (reduce max X)))
 *   after:  (for (over i) (block (let s (reduce add X)) (let t (reduce max X)) the two writes))
 * vectorize then gives such `let`s one loop. */
#include "backends/cpu/together.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/region.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

bool share_a_loop(const Node *a, const Node *b) {
    for (size_t i = 0; a->count == b->count && i + 1 < a->count; i++)
        if (a->args[i] != b->args[i]) return false;
    return a->count == b->count && a->type == b->type;
}

/* `reduction` over the indices of `model`, or null if their ranges differ. */
static Node *over_same_indices(Context *cx, Node *reduction, const Node *model) {
    Nodes own = ir_indices(cx, reduction);
    Nodes other = ir_indices(cx, model);
    if (own.count != other.count || ir_mentions_any(cx, reduction, other)) return NULL;
    for (size_t i = 0; i < own.count; i++)
        if (range_end(own.items[i]) != range_end(other.items[i])) return NULL;
    return ir_reduce(cx, (Op)reduction->value.i, other.items, other.count,
                     ir_substitute(cx, ir_last(reduction), own.items, other.items, own.count));
}

void share_loops(Context *cx, Nodes expressions) {
    Nodes shared = {0};
    for (size_t next = 0; next < expressions.count; next++) {
        Nodes own = ir_collect(cx, expressions.items[next], OP_REDUCE);
        for (size_t i = 0; i < own.count; i++) {
            Node *same = NULL;
            for (size_t j = 0; !same && j < shared.count; j++)
                same = over_same_indices(cx, own.items[i], shared.items[j]);
            nodes_push(cx, &shared, same ? same : own.items[i]);
        }
        if (own.count)
            expressions.items[next] =
                ir_substitute(cx, expressions.items[next], own.items,
                              shared.items + shared.count - own.count, own.count);
    }
}

Node *with_shared_loops(Context *cx, Node *expression) {
    share_loops(cx, (Nodes){.items = &expression, .count = 1});
    return expression;
}

/* A write of one result for each row, which reads its row in order. */
typedef struct {
    Region region;
    Node *row, *reduction;
} RowWrite;

typedef LIST(RowWrite) RowWrites;

static bool match_row_write(Context *cx, Node *statement, RowWrite *write) {
    if (statement->op != OP_WRITE) return false;
    Region region = region_without_unit_indices(cx, region_of(cx, statement));
    Node *row = innermost_index(cx, region.indices);
    Nodes reductions = ir_collect(cx, region.element, OP_REDUCE);
    if (!row || reductions.count != 1 || reductions.items[0]->count != 2 ||
        ir_contains(cx, region.element, OP_BRANCH))
        return false;
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (index != row && !is_integer_constant(range_end(index), 1)) return false;
    }
    *write = (RowWrite){region, row, reductions.items[0]};
    return runs_along_depth(cx, write->reduction, row);
}

static Node *depth_of(const RowWrite *write) { return write->reduction->args[0]->args[0]; }

static bool read_the_same_rows(Context *cx, const RowWrite *a, const RowWrite *b) {
    if (range_end(a->row) != range_end(b->row) ||
        range_end(depth_of(a)) != range_end(depth_of(b)) ||
        a->reduction->type != b->reduction->type)
        return false;
    Nodes reads = accesses_of(cx, a->reduction, NULL);
    for (size_t i = 0; i < reads.count; i++) {
        Node *read = reads.items[i];
        if (ir_mentions(cx, read, a->row) && ir_mentions(cx, read, depth_of(a)) &&
            ir_mentions(cx, b->reduction, read->args[0]))
            return true;
    }
    return false;
}

static bool can_join(Context *cx, RowWrites run, const RowWrite *next) {
    for (size_t i = 0; i < run.count; i++) {
        Region earlier = run.items[i].region;
        if (ir_mentions(cx, region_write(cx, next->region), earlier.buffer) ||
            ir_mentions(cx, region_write(cx, earlier), next->region.buffer))
            return false;
    }
    return read_the_same_rows(cx, &run.items[0], next);
}

static Node *as_one_loop(Context *cx, RowWrites run) {
    const RowWrite *first = &run.items[0];
    Node *row = ir_index_variable(cx, first->row->text, range_end(first->row));
    Nodes body = {0};
    Nodes writes = {0};
    for (size_t i = 0; i < run.count; i++) {
        RowWrite write = run.items[i];
        Node *total = ir_let(cx, &body, write.region.buffer->text,
                             ir_replace(cx, write.reduction, write.row, row));
        write.region.element = ir_replace(cx, write.region.element, write.reduction, total);
        Region one = region_narrow(cx, write.region, write.row, row, ir_index(cx, 1));
        nodes_push(cx, &writes, region_write(cx, one));
        if (i)
            EXPLAIN(cx, cx->here, "fuse-reductions", "reduced '%s' in the same pass as '%s'",
                    write.region.buffer->text, first->region.buffer->text);
    }
    nodes_append(cx, &body, writes.items, writes.count);
    return ir_for(cx, row, body);
}

static bool makes_storage(Context *cx, Node *statement) {
    return statement->op == OP_LET && is_tensor(statement->args[0]) &&
           !ir_contains(cx, statement, OP_AT);
}

Node *reduce_rows_together(Context *cx, Node *block) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        RowWrites run = {0};
        Nodes storage = {0};
        size_t kept = 0;
        Node *statement = block->args[i];
        for (size_t next = i; next < block->count; next++) {
            RowWrite write;
            if (run.count && makes_storage(cx, block->args[next])) {
                nodes_push(cx, &storage, block->args[next]);
                continue;
            }
            if (!match_row_write(cx, block->args[next], &write) ||
                (run.count && !can_join(cx, run, &write)))
                break;
            LIST_PUSH(&cx->arena, &run, write);
            kept = storage.count;
            i = next;
        }
        cx->here = statement->loc;
        nodes_append(cx, &out, storage.items, kept);
        nodes_push(cx, &out, run.count > 1 ? as_one_loop(cx, run) : statement);
    }
    return ir_remake(cx, block, out.items, out.count);
}

size_t independent_totals(Context *cx, const Node *block, size_t first) {
    Nodes defined = {0};
    for (size_t i = first; i < block->count; i++) {
        Node *let = block->args[i];
        if (let->op != OP_LET || is_tensor(let->args[0]) || !ir_contains(cx, let, OP_REDUCE) ||
            ir_mentions_any(cx, let->args[1], defined))
            break;
        nodes_push(cx, &defined, let->args[0]);
    }
    return defined.count;
}
