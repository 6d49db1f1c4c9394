#include "compiler/ir/rewrite.h"

#include <string.h>

typedef struct NodeMapEntry {
    const Node *key;
    union {
        void *pointer;
        int64_t count;
    } value;
} Entry;

static Entry *find(const NodeMap *map, const Node *key) {
    size_t slot = ((size_t)key->id * 2654435761U >> 8) & (map->capacity - 1);
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

static Entry *new_table(Context *cx, size_t capacity) {
    void **spares = &cx->spare_tables[__builtin_ctzll(capacity)];
    Entry *table = *spares;
    if (!table) return arena_array(&cx->arena, capacity, sizeof(Entry));
    *spares = table->value.pointer;
    return memset(table, 0, capacity * sizeof(Entry));
}

void map_release(Context *cx, NodeMap *map) {
    if (!map->is_private || !map->capacity) return;
    void **spares = &cx->spare_tables[__builtin_ctzll(map->capacity)];
    map->entries->value.pointer = *spares;
    *spares = map->entries;
    *map = (NodeMap){.is_private = true};
}

static Entry *insert(Context *cx, NodeMap *map, const Node *key) {
    if (2 * map->count >= map->capacity) {
        NodeMap old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 16;
        map->entries = new_table(cx, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key) *find(map, old.entries[i].key) = old.entries[i];
        map_release(cx, &old);
    }
    Entry *entry = find(map, key);
    map->count += !entry->key;
    entry->key = key;
    return entry;
}

void *map_get(const NodeMap *map, const Node *key) {
    return map->capacity ? find(map, key)->value.pointer : NULL;
}

void map_put(Context *cx, NodeMap *map, const Node *key, void *value) {
    insert(cx, map, key)->value.pointer = value;
}

int64_t map_count(const NodeMap *map, const Node *key) {
    return map->capacity ? find(map, key)->value.count : 0;
}

int64_t map_add(Context *cx, NodeMap *map, const Node *key, int64_t amount) {
    return insert(cx, map, key)->value.count += amount;
}

typedef struct {
    Context *cx;
    bool (*visit)(void *state, Node *node);
    void *state;
    uint32_t depth, mark;
    NodeMap seen; /* for a walk inside so many others that nodes have no room for its mark */
} Walk;

static bool is_first_visit(Walk *w, Node *node) {
    if (w->depth >= COUNT_OF(node->walks)) return map_add(w->cx, &w->seen, node, 1) == 1;
    bool is_first = node->walks[w->depth] != w->mark;
    node->walks[w->depth] = w->mark;
    return is_first;
}

static void walk(Walk *w, Node *node) {
    if (!is_first_visit(w, node) || !w->visit(w->state, node) || node->op == OP_VAR) return;
    Node *variable = ir_defined(node);
    if (variable) {
        walk(w, variable->type);
        for (size_t i = 0; node->op != OP_LET && i < variable->count; i++)
            walk(w, variable->args[i]);
    }
    for (size_t i = 0; i < node->count; i++) walk(w, node->args[i]);
}

void ir_walk(Context *cx, Node *root, bool (*visit)(void *state, Node *node), void *state) {
    Walk w = {cx, visit, state, cx->walk_depth++, ++cx->walks, {.is_private = true}};
    walk(&w, root);
    cx->walk_depth--;
    map_release(cx, &w.seen);
}

/* For one node or, where that is null, for any with the operator. */
typedef struct {
    const Node *wanted;
    Op op;
    uint32_t mark;
    uint32_t least_id; /* what is older than a node cannot hold it */
    uint64_t variables;
} Search;

/* Passes ask this of every pair of statements, so it marks nodes rather than fill a table. */
static bool search(const Search *s, Node *node) {
    if (node == s->wanted || node->op == s->op) return true;
    if (node->id < s->least_id || node->op == OP_VAR || node->mark == s->mark ||
        (node->variables & s->variables) != s->variables)
        return false;
    node->mark = s->mark;
    const Node *variable = ir_defined(node);
    if (variable && search(s, variable->type)) return true;
    for (size_t i = 0; variable && node->op != OP_LET && i < variable->count; i++)
        if (search(s, variable->args[i])) return true;
    for (size_t i = 0; i < node->count; i++)
        if (search(s, node->args[i])) return true;
    return false;
}

bool ir_mentions(Context *cx, Node *root, const Node *variable) {
    return search(&(Search){variable, OP_COUNT, ++cx->searches, variable->id, variable->variables},
                  root);
}

bool ir_contains(Context *cx, Node *root, Op op) {
    return search(&(Search){.op = op, .mark = ++cx->searches}, root);
}

bool ir_mentions_any(Context *cx, Node *root, Nodes variables) {
    for (size_t i = 0; i < variables.count; i++)
        if (ir_mentions(cx, root, variables.items[i])) return true;
    return false;
}

typedef struct {
    Context *cx;
    Op op;
    Nodes found;
    NodeMap defined;
} Collection;

static bool collect(void *state, Node *node) {
    Collection *collection = state;
    if (collection->op == OP_VAR && ir_defined(node))
        map_put(collection->cx, &collection->defined, ir_defined(node), node);
    if (node->op == collection->op) nodes_push(collection->cx, &collection->found, node);
    return node->op != collection->op;
}

Nodes ir_collect(Context *cx, Node *root, Op op) {
    Collection collection = {.cx = cx, .op = op};
    ir_walk(cx, root, collect, &collection);
    return collection.found;
}

Nodes ir_free_variables(Context *cx, Node *root) {
    Collection collection = {.cx = cx, .op = OP_VAR, .defined.is_private = true};
    ir_walk(cx, root, collect, &collection);
    Nodes free_variables = {0};
    for (size_t i = 0; i < collection.found.count; i++)
        if (!map_get(&collection.defined, collection.found.items[i]))
            nodes_push(cx, &free_variables, collection.found.items[i]);
    map_release(cx, &collection.defined);
    return free_variables;
}

/* `value` is the new value of a let or a carry. */
static Node *redefine(Rewriter *r, const Node *definition, Node *value) {
    Node *old = definition->args[0];
    Node *known = map_get(&r->done, old);
    if (known && known != old && known->op == OP_VAR) return known;
    Node *variable = NULL;
    if (definition->op == OP_LET && value) {
        bool same = is_index(old) ? value == definition->args[1] : value->type == old->type;
        variable = same ? old : ir_let_variable(r->cx, old->text, value);
    } else {
        Node *type = value ? value->type : rewrite(r, old->type);
        Node *range[3] = {0};
        bool same = type == old->type;
        for (size_t i = 0; i < old->count; i++) {
            range[i] = rewrite(r, old->args[i]);
            same &= range[i] == old->args[i];
        }
        variable = same ? old : ir_variable_like(r->cx, old, type, range);
    }
    if (variable != old) {
        map_put(r->cx, &r->done, old, variable);
        r->only_below |= r->only_below ? old->variables : 0;
    }
    return variable;
}

Node *rewrite_operands(Rewriter *r, Node *node) {
    if (node->op == OP_VAR || node->count == 0) return node;
    Node *few[8];
    Node **args = node->count <= COUNT_OF(few)
                      ? few
                      : (Node **)arena_array(&r->cx->arena, node->count, sizeof(Node *));
    size_t next = 0;
    if (ir_defined(node)) {
        bool has_value = node->op == OP_LET || node->op == OP_CARRY;
        args[1] = has_value ? rewrite(r, node->args[1]) : NULL;
        args[0] = redefine(r, node, args[1]);
        next = has_value ? 2 : 1;
    }
    for (; next < node->count; next++) args[next] = rewrite(r, node->args[next]);
    return ir_remake(r->cx, node, args, node->count);
}

Node *rewrite_let(Rewriter *r, Node *let, Node *value) {
    return ir_remake(r->cx, let, IR_ARGS(redefine(r, let, value), value));
}

Node *rewrite(Rewriter *r, Node *node) {
    if (r->only_below && !(node->variables & r->only_below)) return node;
    Node *result = map_get(&r->done, node);
    if (result) return result;
    Loc outer = r->cx->here;
    if (node->loc.source) r->cx->here = node->loc;
    result = r->before ? r->before(r, node) : NULL;
    if (!result) {
        result = rewrite_operands(r, node);
        if (r->after) result = r->after(r, result);
    }
    r->cx->here = outer;
    map_put(r->cx, &r->done, node, result);
    return result;
}

Node *ir_substitute(Context *cx, Node *root, Node *const *from, Node *const *to, size_t count) {
    Rewriter r = {.cx = cx, .done.is_private = true};
    bool all_have_variables = true;
    for (size_t i = 0; i < count; i++) {
        map_put(cx, &r.done, from[i], to[i]);
        r.only_below |= from[i]->variables;
        all_have_variables &= from[i]->variables != 0;
    }
    if (!all_have_variables) r.only_below = 0;
    Node *result = count ? rewrite(&r, root) : root;
    map_release(cx, &r.done);
    return result;
}

Node *ir_replace(Context *cx, Node *root, Node *from, Node *to) {
    return ir_substitute(cx, root, &from, &to, 1);
}

static Node *renew_variable(Rewriter *r, Node *node) {
    Node *old = ir_defined(node);
    if (!old) return NULL;
    Node *fresh = NULL;
    if (node->op == OP_OVER) {
        Node *range[3];
        for (size_t i = 0; i < 3; i++) range[i] = rewrite(r, old->args[i]);
        fresh = ir_variable_like(r->cx, old, old->type, range);
    } else {
        Node *value = rewrite(r, node->args[1]);
        fresh = node->op == OP_LET ? ir_let_variable(r->cx, old->text, value)
                                   : ir_data_variable(r->cx, old->text, value->type);
    }
    map_put(r->cx, &r->done, old, fresh);
    return NULL;
}

Node *ir_fresh_copy(Context *cx, Node *root) {
    return rewrite(&(Rewriter){.cx = cx, .before = renew_variable}, root);
}

/* A subscript may be an element of the same map, and must not bring a reduction inside itself. */
static Node *apart_from(Context *cx, Node *subscript, Node *map) {
    Nodes bound = subscript->op == OP_VAR ? (Nodes){0} : ir_collect(cx, subscript, OP_OVER);
    for (size_t i = 0; i < bound.count; i++)
        if (ir_mentions(cx, map, bound.items[i]->args[0])) return ir_fresh_copy(cx, subscript);
    return subscript;
}

Node *ir_map_element(Context *cx, Node *map, Node *const *indices) {
    Nodes own = ir_indices(cx, map);
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis < own.count; axis++)
        subscripts[axis] = apart_from(cx, indices[axis], map);
    return ir_substitute(cx, ir_last(map), own.items, subscripts, own.count);
}
