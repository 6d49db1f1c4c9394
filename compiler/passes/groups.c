/* groups.c: merges stages in rounds, the surest gains first, so that a lesser merge cannot take
 * away an axis that a greater one needs. */
#include "compiler/passes/groups.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

/* These keep the search linear in a long program. */
enum { MOST_STAGES = 16, FURTHEST_PARTNER = 24 };

typedef enum {
    ROUND_ROWS,     /* maps and reductions: softmax, norms, several results of one tensor */
    ROUND_WEIGHTED, /* a product that such a group, with a maximum, feeds */
    ROUND_SCORED,   /* a product that feeds it */
    ROUND_CHAINS,   /* any other product, if a tensor then need not be stored */
    ROUND_SIBLINGS, /* products of one operand */
    ROUND_COUNT
} Round;

typedef struct {
    Context *cx;
    Groups groups;
    Round round;
} Search;

Node *stage_map(const Stage *stage) { return ir_written(stage->let->args[1]); }

Node *stage_index(const Stage *stage, size_t axis) {
    return stage_map(stage)->args[stage->axis[axis]]->args[0];
}

size_t product_count(const Group *group) {
    size_t count = 0;
    for (size_t i = 0; i < group->stages.count; i++) count += group->stages.items[i].is_product;
    return count;
}

/* Whether a stage that is no product reduces by `combine`, or by anything if that is OP_REDUCE. */
static bool reduces_rows(Context *cx, const Group *group, Op combine) {
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        Nodes reductions = ir_collect(cx, stage_map(stage), OP_REDUCE);
        for (size_t j = 0; !stage->is_product && j < reductions.count; j++)
            if (combine == OP_REDUCE || reductions.items[j]->value.i == combine) return true;
    }
    return false;
}

bool has_maximum_between_products(Context *cx, const Group *group) {
    return product_count(group) > 1 && reduces_rows(cx, group, OP_MAX);
}

static size_t statement_count(const Group *group) {
    return group->statement ? 1 : group->stages.count;
}

static Node *statement_of(const Group *group, size_t i) {
    return group->statement ? group->statement : group->stages.items[i].let;
}

static bool group_mentions(Context *cx, const Group *group, const Node *variable) {
    for (size_t i = 0; i < statement_count(group); i++)
        if (ir_mentions(cx, statement_of(group, i), variable)) return true;
    return false;
}

bool groups_mention(Context *cx, Groups groups, size_t first, const Node *tensor) {
    for (size_t i = first; i < groups.count; i++)
        if (group_mentions(cx, &groups.items[i], tensor)) return true;
    return false;
}

bool stage_reads_only_at(Context *cx, const Stage *stage, const Node *tensor, size_t axis,
                         const Node *position) {
    Nodes reads = accesses_of(cx, stage_map(stage), tensor);
    for (size_t i = 0; i < reads.count; i++)
        if (reads.items[i]->args[axis + 1] != position) return false;
    return true;
}

/* Such as a sum of scaled blocks, whose rows and columns both need tiles of their own. */
static bool holds_matrix_product(Context *cx, Node *reduction, Nodes indices) {
    Nodes inner = ir_collect(cx, ir_last(reduction), OP_REDUCE);
    Contraction product;
    return inner.count && match_contraction(cx, inner.items[0], indices, &product) && product.row &&
           product.column;
}

static Group group_of(Context *cx, Node *statement) {
    Op form = statement->op == OP_LET ? statement->args[1]->op : statement->op;
    if (form != OP_MAP && form != OP_UPDATE) return (Group){.statement = statement};
    Stage stage = {.let = statement};
    Group group = {0};
    Nodes indices = ir_indices(cx, stage_map(&stage));
    Nodes moving = {0};
    for (size_t axis = 0; axis < indices.count; axis++) {
        if (is_single_trip(cx, indices.items[axis])) continue;
        stage.axis[group.rank++] = axis;
        nodes_push(cx, &moving, indices.items[axis]);
    }
    Nodes reductions = ir_collect(cx, stage_map(&stage), OP_REDUCE);
    for (size_t i = 0; moving.count > 1 && i < reductions.count; i++) {
        if (holds_matrix_product(cx, reductions.items[i], moving))
            return (Group){.statement = statement};
        Contraction product;
        stage.is_product |=
            match_contraction(cx, reductions.items[i], moving, &product) && product.column;
    }
    LIST_PUSH(&cx->arena, &group.stages, stage);
    return group;
}

/* Whether `later` uses what `earlier` defines. */
static bool uses(Context *cx, const Group *later, const Group *earlier) {
    for (size_t i = 0; i < statement_count(earlier); i++) {
        Nodes defined = defined_by(cx, statement_of(earlier, i));
        for (size_t j = 0; j < defined.count; j++)
            if (group_mentions(cx, later, defined.items[j])) return true;
    }
    return false;
}

/* To read a tensor after its update would force a copy. */
static bool must_follow(Context *cx, const Group *later, const Group *earlier) {
    for (size_t i = 0; i < statement_count(later); i++)
        for (size_t j = 0; j < statement_count(earlier); j++)
            if (overwrites_input(cx, statement_of(later, i), statement_of(earlier, j))) return true;
    return uses(cx, later, earlier);
}

static bool reads_along(Context *cx, const Group *group, size_t axis, const Node *tensor,
                        size_t tensor_axis) {
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        if (!stage_reads_only_at(cx, stage, tensor, tensor_axis, stage_index(stage, axis)))
            return false;
    }
    return true;
}

/* Whether all that `late` takes from a stage lies at its own position along these axes. */
static bool lines_up(Context *cx, const Stage *stage, size_t early_axis, const Group *late,
                     size_t late_axis) {
    Node *tensor = stage_tensor(stage);
    const Node *value = stage->let->args[1];
    size_t own = stage->axis[early_axis];
    if (!group_mentions(cx, late, tensor)) return true;
    if (value->op == OP_UPDATE && !is_integer_constant(value->args[1]->args[own], 0)) return false;
    for (size_t i = 0; i < late->stages.count; i++) {
        Node *other = late->stages.items[i].let->args[1];
        if (other->op == OP_UPDATE &&
            (other->args[0] == tensor || ir_mentions(cx, other->args[1], tensor)))
            return false;
    }
    return reads_along(cx, late, late_axis, tensor, own);
}

/* How far each step along an axis of the group moves its reads on one of the tensor's; or null. */
static Node *stride_along(Context *cx, const Group *group, size_t axis, const Node *tensor,
                          size_t tensor_axis) {
    Node *stride = NULL;
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        Nodes reads = accesses_of(cx, stage_map(stage), tensor);
        for (size_t j = 0; j < reads.count; j++) {
            Node *own =
                index_stride(cx, reads.items[j]->args[tensor_axis + 1], stage_index(stage, axis));
            if (!own || is_integer_constant(own, 0) || (stride && own != stride)) return NULL;
            stride = own;
        }
    }
    return stride;
}

/* `shared`, if not null, is a tensor that both must read along the axis. */
static bool axes_pair(Context *cx, const Group *early, size_t a, const Group *late, size_t b,
                      const Node *shared) {
    if (range_end(stage_index(early->stages.items, a)) !=
        range_end(stage_index(late->stages.items, b)))
        return false;
    for (size_t i = 0; i < early->stages.count; i++)
        if (!lines_up(cx, &early->stages.items[i], a, late, b)) return false;
    for (size_t axis = 0; shared && axis < rank_of(shared); axis++) {
        const Node *stride = stride_along(cx, early, a, shared, axis);
        if (stride && stride == stride_along(cx, late, b, shared, axis)) return true;
    }
    return !shared;
}

static void add_stages(Context *cx, Group *group, const Group *part, const size_t *axes) {
    for (size_t i = 0; i < part->stages.count; i++) {
        Stage stage = part->stages.items[i];
        for (size_t axis = 0; axis < group->rank; axis++)
            stage.axis[axis] = part->stages.items[i].axis[axes[axis]];
        LIST_PUSH(&cx->arena, &group->stages, stage);
    }
}

static Group joined(Context *cx, const Group *early, const Group *late, const Node *shared) {
    Group both = {.has_siblings = early->has_siblings || late->has_siblings || shared};
    size_t axes[2][TL_MAX_RANK] = {{0}};
    bool taken[TL_MAX_RANK] = {false};
    for (size_t b = 0; b < late->rank; b++) {
        size_t a = 0;
        while (a < early->rank && (taken[a] || !axes_pair(cx, early, a, late, b, shared))) a++;
        if (a == early->rank) continue;
        taken[a] = true;
        axes[0][both.rank] = a;
        axes[1][both.rank++] = b;
    }
    add_stages(cx, &both, early, axes[0]);
    add_stages(cx, &both, late, axes[1]);
    return both;
}

/* Joined along the most axes that a tensor which both read allows. */
static Group joined_as_siblings(Context *cx, const Group *early, const Group *late) {
    Group best = {0};
    for (size_t i = 0; i < late->stages.count; i++) {
        Nodes reads = accesses_of(cx, stage_map(&late->stages.items[i]), NULL);
        for (size_t j = 0; j < reads.count; j++) {
            const Node *tensor = reads.items[j]->args[0];
            if (!group_mentions(cx, early, tensor)) continue;
            Group both = joined(cx, early, late, tensor);
            if (both.rank > best.rank) best = both;
        }
    }
    return best;
}

static bool is_read_by_no_product(Context *cx, const Group *group, const Node *tensor) {
    for (size_t i = 0; i < group->stages.count; i++)
        if (!group->stages.items[i].is_product &&
            ir_mentions(cx, group->stages.items[i].let, tensor))
            return true;
    return false;
}

/* A tensor of the early group, with an axis of its own, that only these two groups use; or null. */
static Node *tensor_saved(const Search *s, size_t early, size_t late, size_t rank) {
    Context *cx = s->cx;
    const Group *group = &s->groups.items[early];
    Groups between = {.items = s->groups.items, .count = late};
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        Node *tensor = stage_tensor(stage);
        if (group_of(cx, stage->let).rank > rank && stage->let->args[1]->op == OP_MAP &&
            group_mentions(cx, &s->groups.items[late], tensor) &&
            !groups_mention(cx, between, early + 1, tensor) &&
            !groups_mention(cx, s->groups, late + 1, tensor))
            return tensor;
    }
    return NULL;
}

static bool feeds_from_rows(Context *cx, const Group *early, const Group *late) {
    for (size_t i = 0; i < early->stages.count; i++)
        if (!early->stages.items[i].is_product &&
            group_mentions(cx, late, stage_tensor(&early->stages.items[i])))
            return true;
    return false;
}

/* Whether this round looks at two such groups, of which the later may use the earlier. */
static bool suits_round(const Search *s, const Group *early, const Group *late, bool is_used) {
    Context *cx = s->cx;
    bool early_product = product_count(early);
    bool late_product = product_count(late);
    switch (s->round) {
    case ROUND_ROWS: return !early_product && !late_product;
    case ROUND_WEIGHTED:
        return late_product && reduces_rows(cx, early, OP_MAX) && feeds_from_rows(cx, early, late);
    case ROUND_SCORED: return is_used && early_product && reduces_rows(cx, late, OP_MAX);
    case ROUND_CHAINS:
        return is_used && (early_product || late_product) &&
               !has_maximum_between_products(cx, early) && !has_maximum_between_products(cx, late);
    case ROUND_SIBLINGS:
        return !is_used && early->stages.count == product_count(early) && late->stages.count == 1 &&
               late_product && (early->stages.count == 1 || early->has_siblings);
    case ROUND_COUNT: break;
    }
    return false;
}

/* Whether a stage reads, of the tensor that another updates, only the tile that it will replace. */
static bool reads_own_tile(Context *cx, const Group *group, const Stage *reader,
                           const Stage *updater) {
    const Node *update = updater->let->args[1];
    for (size_t axis = 0; axis < group->rank; axis++) {
        size_t own = updater->axis[axis];
        Node *position = index_add(cx, update->args[1]->args[own], stage_index(reader, axis));
        if (!stage_reads_only_at(cx, reader, update->args[0], own, position)) return false;
    }
    return true;
}

static bool can_be_in_place(Context *cx, const Group *group, size_t updater) {
    const Stage *stages = group->stages.items;
    const Node *base = stages[updater].let->args[1]->args[0];
    for (size_t i = 0; i < group->stages.count; i++)
        if (i > updater ? ir_mentions(cx, stages[i].let, base)
                        : !reads_own_tile(cx, group, &stages[i], &stages[updater]))
            return false;
    return true;
}

/* An update is in place only if no stage needs an element that it has replaced. One that replaces
 * everything may be a map instead. Gives whether each is now one or the other. */
static bool settle_updates(Context *cx, Group *group) {
    for (size_t i = 0; i < group->stages.count; i++) {
        Stage *stage = &group->stages.items[i];
        if (stage->let->args[1]->op != OP_UPDATE || can_be_in_place(cx, group, i)) continue;
        if (stage_map(stage)->type != stage_tensor(stage)->type) return false;
        stage->let = ir_with_body(cx, stage->let, stage_map(stage));
    }
    return true;
}

/* An axis that is lost is no longer shared among the workers. A group may lose one only to line up
 * with a narrower one or to save a tensor, and never once it reduces rows. */
static bool is_gain(const Search *s, size_t early, size_t late, const Group *both) {
    Context *cx = s->cx;
    const Group *a = &s->groups.items[early];
    const Group *b = &s->groups.items[late];
    if (!both->rank || (both->rank < a->rank && reduces_rows(cx, a, OP_REDUCE)) ||
        (both->rank < b->rank && reduces_rows(cx, b, OP_REDUCE)))
        return false;
    size_t narrower = a->rank < b->rank ? a->rank : b->rank;
    if (s->round == ROUND_ROWS || s->round == ROUND_WEIGHTED) return both->rank == narrower;
    if (both->rank + 1 < narrower) return false;
    if (s->round == ROUND_SIBLINGS) return both->rank < b->rank;
    Node *saved = tensor_saved(s, early, late, both->rank);
    return saved && (s->round == ROUND_CHAINS || is_read_by_no_product(cx, b, saved));
}

/* Puts `both` in the place of the two. What stands between goes before it or, if it must follow the
 * early one, after it. Gives the new position, or SIZE_MAX if there is no such order. */
static size_t reorder(Search *s, size_t early, size_t late, Group both) {
    Context *cx = s->cx;
    Group *groups = s->groups.items;
    Groups before = {0};
    Groups after = {0};
    for (size_t i = early + 1; i < late; i++) {
        bool follows = must_follow(cx, &groups[i], &groups[early]);
        for (size_t j = 0; !follows && j < after.count; j++)
            follows = must_follow(cx, &groups[i], &after.items[j]);
        /* A check guards all that comes after it. */
        bool is_fixed = groups[i].statement && groups[i].statement->op != OP_LET;
        if (follows && (is_fixed || must_follow(cx, &groups[late], &groups[i]))) return SIZE_MAX;
        LIST_PUSH(&cx->arena, follows ? &after : &before, groups[i]);
    }
    size_t next = early;
    for (size_t i = 0; i < before.count; i++) groups[next++] = before.items[i];
    groups[next++] = both;
    for (size_t i = 0; i < after.count; i++) groups[next++] = after.items[i];
    for (size_t i = late + 1; i < s->groups.count; i++) groups[next++] = groups[i];
    s->groups.count = next;
    return early + before.count;
}

/* Merges a group with the nearest before it that it can. Gives the new position, or SIZE_MAX. */
static size_t merge_back(Search *s, size_t late) {
    Context *cx = s->cx;
    const Group *b = &s->groups.items[late];
    for (size_t back = 1; b->rank && back <= late && back <= FURTHEST_PARTNER; back++) {
        size_t early = late - back;
        const Group *a = &s->groups.items[early];
        if (a->statement && is_fidelity_hint(a->statement)) break;
        if (!a->rank || a->stages.count + b->stages.count > MOST_STAGES) continue;
        bool is_used = uses(cx, b, a);
        if (!suits_round(s, a, b, is_used)) continue;
        Group both = is_used ? joined(cx, a, b, NULL) : joined_as_siblings(cx, a, b);
        if (!is_gain(s, early, late, &both) || !settle_updates(cx, &both)) continue;
        size_t position = reorder(s, early, late, both);
        if (position != SIZE_MAX) return position;
    }
    return SIZE_MAX;
}

Groups find_groups(Context *cx, const Node *block, bool with_products) {
    Search s = {.cx = cx};
    for (size_t i = 0; i < block->count; i++)
        LIST_PUSH(&cx->arena, &s.groups, group_of(cx, block->args[i]));
    for (; s.round < (with_products ? ROUND_COUNT : ROUND_WEIGHTED); s.round++) {
        for (size_t late = 0; late < s.groups.count;) {
            size_t merged = merge_back(&s, late);
            late = merged == SIZE_MAX ? late + 1 : merged;
        }
    }
    return s.groups;
}
