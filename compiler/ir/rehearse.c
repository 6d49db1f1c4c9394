#include "compiler/ir/function.h"
#include "compiler/ir/grid.h"

enum { MOST_STEPS = 30000000 };

/* What a loop or an `if` holds, at any depth. */
enum { SURVEYED = 1, EXCHANGES = 2, ACTS = 4 };

static const Nodes *free_variables(Strand *s, Node *value) {
    Context *cx = s->m->cx;
    Nodes *variables = map_get(&s->rehearsal->free_variables, value);
    if (variables) return variables;
    variables = arena_alloc(&cx->arena, sizeof *variables);
    *variables = ir_free_variables(cx, value);
    map_put(cx, &s->rehearsal->free_variables, value, variables);
    return variables;
}

static const Node *first_unknown(Strand *s, Node *value) {
    const Nodes *variables = free_variables(s, value);
    for (size_t i = 0; i < variables->count; i++) {
        const Node *variable = variables->items[i];
        if (is_tensor(variable) ? !s->m->slots[variable->id].array
                                : s->rehearsal->is_unknown[variable->id])
            return variable;
    }
    return NULL;
}

bool is_known(Strand *s, Node *value) {
    return !s->rehearsal || value->op == OP_CONSTANT || !first_unknown(s, value);
}

bool is_computed(Strand *s, Node *value) {
    if (!s->rehearsal) return true;
    if (is_tensor(value) && value->op != OP_VAR && element_is_float(element_of(value)))
        return false;
    return is_known(s, value);
}

static const Node *root_cause(Strand *s, Node *value) {
    const Node *variable = first_unknown(s, value);
    const Node *earlier = variable ? map_get(&s->rehearsal->causes, variable) : NULL;
    return earlier ? earlier : variable;
}

void note_cause(Strand *s, const Node *variable, Node *value) {
    if (!is_tensor(variable))
        map_put(s->m->cx, &s->rehearsal->causes, variable, (void *)root_cause(s, value));
}

void set_unknown(Strand *s, const Node *variable) {
    Slot *slot = &s->m->slots[variable->id];
    array_release(slot->array);
    slot->array = NULL;
    if (s->rehearsal) s->rehearsal->is_unknown[variable->id] = true;
}

static void end_in_doubt(Strand *s, const char *doubt) {
    if (!s->m->failed) s->rehearsal->verdict = (Verdict){false, doubt, s->m->statement->loc};
    s->m->failed = true;
}

void give_up(Strand *s, Node *cause) {
    const Node *variable = root_cause(s, cause);
    Arena *arena = &s->m->cx->arena;
    if (is_size_variable(variable))
        end_in_doubt(s, arena_format(arena, "this depends on the size '%s'; add -D %s=...",
                                     variable->text, variable->text));
    else
        end_in_doubt(s, arena_format(arena, "this depends on the value of '%s'", variable->text));
}

void count_step(Strand *s) {
    if (++s->rehearsal->steps > MOST_STEPS)
        end_in_doubt(s, "the threads were still running after 30 million statements");
}

static int64_t effects_of(Strand *s, Node *statement) {
    Context *cx = s->m->cx;
    int64_t effects = map_count(&s->rehearsal->effects, statement);
    if (effects) return effects;
    effects = SURVEYED | (has_kernel_effects(statement) ? ACTS : 0);
    static const Op exchanges[] = {OP_KERNEL_CALL, OP_PUSH,   OP_POP, OP_SEND,
                                   OP_RECEIVE,     OP_SIGNAL, OP_TAKE};
    for (size_t i = 0; i < COUNT_OF(exchanges) && (effects & ACTS); i++)
        if (ir_contains(cx, statement, exchanges[i])) effects |= EXCHANGES;
    return map_add(cx, &s->rehearsal->effects, statement, effects);
}

static void forget_carried(Strand *s, const Node *statement) {
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++)
        set_unknown(s, statement->args[i]->args[0]);
}

bool skip_if_idle(Strand *s, Node *statement) {
    if (!s->rehearsal || (effects_of(s, statement) & ACTS)) return false;
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++)
        if (!element_is_float(element_of(statement->args[i]->args[0]))) return false;
    forget_carried(s, statement);
    return true;
}

static void forget_written(Strand *s, const Node *node) {
    if (node->op == OP_WRITE || node->op == OP_FILL) set_unknown(s, node->args[0]);
    for (size_t i = 0; i < node->count; i++)
        if (node->op == OP_BLOCK || node->args[i]->op == OP_BLOCK) forget_written(s, node->args[i]);
}

void skip_unknown(Strand *s, Node *statement, Node *cause) {
    if (effects_of(s, statement) & EXCHANGES) give_up(s, cause);
    forget_written(s, statement);
    forget_carried(s, statement);
}

static void bind_parameters(Strand *s, const FunctionParts *parts, const tl_tensor *arguments) {
    for (size_t i = 0; i < parts->parameters.count; i++) {
        const Node *variable = parts->parameters.items[i]->args[0];
        bool is_wanted = !is_tensor(variable) || !element_is_float(element_of(variable));
        if (arguments && arguments[i].data && is_wanted)
            machine_bind(s->m, variable, &arguments[i]);
        else
            set_unknown(s, variable);
    }
    for (size_t i = 0; i < parts->sizes.count; i++) set_unknown(s, parts->sizes.items[i]);
}

Verdict rehearse(Context *cx, Node *function, const tl_tensor *arguments) {
    FunctionParts parts = function_parts(cx, function);
    Rehearsal rehearsal = {.is_unknown = arena_array(&cx->arena, cx->node_count, sizeof(bool))};
    Machine m = {.cx = cx,
                 .slots = arena_array(&cx->arena, cx->node_count, sizeof(Slot)),
                 .epoch = 1,
                 .statement = function};
    Strand host = {.m = &m, .rehearsal = &rehearsal};
    bind_parameters(&host, &parts, arguments);
    /* What follows the last kernel cannot matter. */
    size_t end = parts.body->count;
    while (end && !has_kernel_effects(parts.body->args[end - 1])) end--;
    strand_enter(&host, function, parts.body);
    while (!m.failed && (host.stack.count > 1 || host.stack.items[0].next < end))
        strand_run(&host, 1);
    strand_abandon(&host);
    for (size_t i = 0; i < parts.parameters.count; i++)
        machine_forget(&m, parts.parameters.items[i]);
    rehearsal.verdict.failed = m.failed && !rehearsal.verdict.doubt;
    return rehearsal.verdict;
}
