/* expressions.c: a graph of values as C expressions. What is shared or long gets a temporary. */
#include "backends/c/emitter.h"

#include <string.h>

enum { LONGEST_OPERAND = 60 };

Symbol *symbol_of(Emitter *e, const Node *variable) {
    Symbol *symbol = map_get(&e->routine.variables, variable);
    if (!symbol) internal_error("'%s' reached the C emitter undefined", variable->text);
    return symbol;
}

void bind_symbol(Emitter *e, const Node *variable, Symbol *symbol) {
    map_put(e->cx, &e->routine.variables, variable, symbol);
}

static Element stored_element(Element element) { return element == TYPE_BOOL ? TYPE_U8 : element; }

const char *stored_type(Element element) { return c_scalar_type(stored_element(element)); }

const char *spell_type(Emitter *e, const Node *value) {
    if (is_tensor(value)) return symbol_of(e, value)->type;
    int lanes = (int)lanes_of(value);
    return FORMAT(e, "%s ",
                  lanes ? vector_type(e, element_of(value), lanes)
                        : c_scalar_type(element_of(value)));
}

void begin_statement(Emitter *e, Loc loc) {
    e->routine.loc = loc;
    e->routine.uses = e->routine.subscripts = e->routine.temporaries = (NodeMap){0};
}

static bool is_index_arithmetic(const Node *node) {
    return is_index(node) && node->op >= OP_ADD && node->op <= OP_NEG;
}

/* The algebra assumes that a subscript does not overflow, so plain operators can spell it. */
static void mark_subscript(Emitter *e, Node *node) {
    if (!is_index_arithmetic(node) || map_add(e->cx, &e->routine.subscripts, node, 1) > 1) return;
    for (size_t i = 0; i < node->count; i++) mark_subscript(e, node->args[i]);
}

void announce_value(Emitter *e, Node *node) {
    if (!node->type || node->op == OP_VAR || map_add(e->cx, &e->routine.uses, node, 1) > 1) return;
    for (size_t i = 0; i < node->count; i++) {
        if (node->op == OP_LOAD) mark_subscript(e, node->args[i]);
        announce_value(e, node->args[i]);
    }
}

void announce_index(Emitter *e, Node *node) {
    mark_subscript(e, node);
    announce_value(e, node);
}

static int larger(int a, int b) { return a > b ? a : b; }
static int magnitude(Emitter *e, const Node *index);

static int find_magnitude(Emitter *e, const Node *index) {
    enum { SIZE_BITS = 48, ANY = 64 }; /* no address space is wider */
    if (index->op == OP_CONSTANT) return ANY - __builtin_clrsbll(index->value.i);
    if (is_size_variable(index) || index->op == OP_EXTENT || index->op == OP_WORKERS)
        return SIZE_BITS;
    if (index->op != OP_VAR && !is_index_arithmetic(index)) return ANY;
    if (!index->count) return ANY;

    /* A variable's operands are its value, or its range. */
    int first = magnitude(e, index->args[0]);
    int second = index->count > 1 ? magnitude(e, index->args[1]) : first;
    switch (index->op) {
    case OP_ADD:
    case OP_SUB: return larger(first, second) + 1;
    case OP_MUL: return first + second;
    case OP_DIV: return index->args[1]->op == OP_CONSTANT ? larger(first - second + 2, 1) : first;
    case OP_MOD: return second;
    default: return larger(first, second);
    }
}

/* An i64 is no further from zero than 2 to this power. */
static int magnitude(Emitter *e, const Node *index) {
    int bits = (int)map_count(&e->magnitudes, index);
    if (bits) return bits;
    bits = find_magnitude(e, index);
    return (int)map_add(e->cx, &e->magnitudes, index, bits < 64 ? bits : 64);
}

static Expression spell_elementwise(Emitter *e, Node *node) {
    Operation operation = {
        .op = node->op, .from = element_of(ir_last(node)), .to = element_of(node)};
    Expression x[3] = {0};
    for (size_t i = 0; i < node->count && i < COUNT_OF(x); i++)
        if (node->args[i]->type) x[operation.arity++] = spell(e, node->args[i]);
    if (lanes_of(node))
        return spell_call(e, vector_operation(e, operation, (int)lanes_of(node)), x,
                          operation.arity);
    operation.cannot_overflow =
        is_index_arithmetic(node) &&
        (map_count(&e->routine.subscripts, node) || magnitude(e, node) < 63);
    return spell_scalar(e, operation, x);
}

static const char *spell_address(Emitter *e, Node *tensor, Node *offset) {
    const char *base = spell(e, tensor).text;
    if (is_integer_constant(offset, 0)) return base;
    /* Not base + i - j, whose first step may leave the array. */
    Expression index = spell(e, offset);
    return index.binding >= BINDS_PRODUCT ? FORMAT(e, "%s + %s", base, index.text)
                                          : FORMAT(e, "&%s[%s]", base, index.text);
}

static bool is_counted(const Node *access, const Node *vector) {
    return access->count == 4 && !is_integer_constant(access->args[3], lanes_of(vector));
}

/* Bools are bytes in memory. */
static Expression cast_vector(Emitter *e, Element to, Element from, int lanes, Expression x) {
    if (to == from) return x;
    Operation cast = {.op = OP_CAST, .from = from, .to = to, .arity = 1};
    return spell_call(e, vector_operation(e, cast, lanes), &x, 1);
}

static const char *spell_element(Emitter *e, Node *tensor, Node *offset) {
    const char *base = spell(e, tensor).text;
    return FORMAT(e, "%s[%s]", base, spell(e, offset).text);
}

static Expression spell_load(Emitter *e, Node *load) {
    Element element = element_of(load);
    int lanes = (int)lanes_of(load);
    if (!lanes) {
        Expression stored = primary(spell_element(e, load->args[1], load->args[2]));
        Operation cast = {
            .op = OP_CAST, .from = stored_element(element), .to = element, .arity = 1};
        return spell_scalar(e, cast, &stored);
    }
    bool counted = is_counted(load, load);
    Expression arguments[2] = {primary(spell_address(e, load->args[1], load->args[2]))};
    if (counted) arguments[1] = spell(e, load->args[3]);
    const char *loader = vector_access(e, stored_element(element), lanes, false, counted);
    return cast_vector(e, element, stored_element(element), lanes,
                       spell_call(e, loader, arguments, 1 + counted));
}

const char *spell_store(Emitter *e, Node *store) {
    Node *source = store->args[2];
    Element element = element_of(source);
    int lanes = (int)lanes_of(source);
    bool counted = lanes && is_counted(store, source);
    announce_index(e, store->args[1]);
    announce_value(e, source);
    if (counted) announce_index(e, store->args[3]);

    Expression value = spell_whole(e, source);
    if (!lanes)
        return FORMAT(e, "%s = %s", spell_element(e, store->args[0], store->args[1]), value.text);
    Expression arguments[3] = {primary(spell_address(e, store->args[0], store->args[1]))};
    arguments[1] = cast_vector(e, stored_element(element), element, lanes, value);
    if (counted) arguments[2] = spell(e, store->args[3]);
    const char *storer = store->op == OP_BYPASS
                             ? vector_bypass(e, stored_element(element), lanes)
                             : vector_access(e, stored_element(element), lanes, true, counted);
    return spell_call(e, storer, arguments, 2 + counted).text;
}

static Expression spell_builder(Emitter *e, Node *node) {
    size_t count = node->op == OP_SHUFFLE ? 2 : node->count;
    Expression *arguments = arena_array(&e->cx->arena, count, sizeof *arguments);
    for (size_t i = 0; i < count; i++) arguments[i] = spell(e, node->args[i]);
    return spell_call(e, vector_builder(e, node), arguments, count);
}

static Expression spell_operator(Emitter *e, Node *node) {
    if (op_info(node->op)->kind == KIND_ELEMENTWISE) return spell_elementwise(e, node);
    switch (node->op) {
    case OP_VAR: return primary(need(e, symbol_of(e, node)));
    case OP_CONSTANT: return spell_constant(e, element_of(node), node->value);
    case OP_WORKERS: return primary(FORMAT(e, "tl_frame_workers(%s)", need(e, e->routine.frame)));
    case OP_EXTENT:
        return primary(FORMAT(e, "tl_frame_extent(%s, %d, %d)", need(e, e->routine.frame),
                              (int)map_count(&e->positions, node->args[0]), (int)node->value.i));
    case OP_PHASE: {
        const char *base = spell(e, node->args[0]).text;
        return primary(FORMAT(e, "(int64_t)((uintptr_t)%s %% 64 / sizeof *%s)", base, base));
    }
    case OP_LOAD: return spell_load(e, node);
    case OP_SPLAT:
    case OP_LANES:
    case OP_SHUFFLE: return spell_builder(e, node);
    case OP_HALVES:
    case OP_WORDS: {
        Expression narrow = spell(e, node->args[0]);
        return spell_call(e, vector_words(e, node), &narrow, 1);
    }
    case OP_LANE:
        return spell_lane(e, node->args[0], spell(e, node->args[0]).text, (int)node->value.i);
    default: internal_error("the C emitter cannot spell '%s'", op_info(node->op)->spelling);
    }
}

static Symbol *define(Emitter *e, const char *wish, const Node *node, Expression value,
                      size_t mark) {
    Symbol *symbol = new_symbol(e, wish, spell_type(e, node));
    emit_definition(e, symbol, value.text, mark);
    return symbol;
}

Expression spell_whole(Emitter *e, Node *node) {
    return map_count(&e->routine.uses, node) > 1 ? spell(e, node) : spell_operator(e, node);
}

Symbol *spell_into(Emitter *e, const char *wish, Node *node) {
    size_t mark = e->noted.count;
    return define(e, wish, node, spell_whole(e, node), mark);
}

static const char *temporary_name(Emitter *e, const Node *node) {
    if (node->op == OP_SPLAT) node = node->args[0];
    if (node->op == OP_LOAD) return FORMAT(e, "%s_at", node->args[1]->text);
    return map_count(&e->routine.subscripts, node) ? "at" : "t";
}

Expression spell(Emitter *e, Node *node) {
    Symbol *temporary = map_get(&e->routine.temporaries, node);
    if (!temporary) {
        size_t mark = e->noted.count;
        Expression value = spell_operator(e, node);
        bool is_shared = map_count(&e->routine.uses, node) > 1;
        if (node->op == OP_VAR || node->op == OP_CONSTANT ||
            (!is_shared && strlen(value.text) <= LONGEST_OPERAND))
            return value;
        int lanes = (int)lanes_of(node);
        if (is_shared && node->op == OP_LOAD && element_of(node) == TYPE_F32 &&
            (lanes == 8 || lanes == 16))
            value = spell_call(e, vector_held(e, lanes), &value, 1);
        temporary = define(e, temporary_name(e, node), node, value, mark);
        map_put(e->cx, &e->routine.temporaries, node, temporary);
    }
    return primary(need(e, temporary));
}
