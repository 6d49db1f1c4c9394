/* vast.c: tests at run time for what the algebra takes on trust, that index arithmetic does not
 * wrap.
 *
 * Sizes of tensors that exist are modest, but the caller or the data can make a variable any i64.
 */
#include "compiler/ir/polynomial.h"
#include "lang/flow.h"

/* A loop stays near its start. */
static void find_unbounded(Checker *c, Node *index, NodeMap *seen, Nodes *found) {
    Nodes variables = ir_free_variables(c->cx, index);
    for (size_t i = 0; i < variables.count; i++) {
        Node *variable = variables.items[i];
        if (!is_index(variable) || is_size_variable(variable) || map_get(seen, variable)) continue;
        map_put(c->cx, seen, variable, variable);
        const OpenIndex *open = find_open_index(c, variable);
        Node *source = open ? open->first : NULL;
        if (variable->count) source = variable->args[0];
        if (source)
            find_unbounded(c, source, seen, found);
        else if (!open && !ir_mentions_any(c->cx, variable, *found))
            nodes_push(c->cx, found, variable);
    }
}

void add_unbounded(Checker *c, Node *index, Nodes *found) {
    NodeMap seen = {.is_private = true};
    find_unbounded(c, index, &seen, found);
    map_release(c->cx, &seen);
}

static bool is_unbounded(Checker *c, Node *index) {
    Nodes found = {0};
    add_unbounded(c, index, &found);
    return found.count;
}

Node *any_is_vast(Context *cx, Nodes variables) {
    Node *any = NULL;
    for (size_t i = 0; i < variables.count; i++) {
        Node *narrowed = ir_cast(cx, TYPE_I64, ir_cast(cx, TYPE_I32, variables.items[i]));
        Node *is_vast = IR(cx, OP_NE, narrowed, variables.items[i]);
        any = any ? IR(cx, OP_OR, any, is_vast) : is_vast;
    }
    return any;
}

/* A sum that wraps changes its sign, which other checks see. A product can land anywhere. */
static bool multiplies_unbounded(Checker *c, const Polynomial *p) {
    for (size_t i = 0; i < p->count; i++) {
        const Term *term = &p->terms[i];
        if (term->degree == 1 && (term->coefficient == 1 || term->coefficient == -1)) continue;
        for (size_t j = 0; j < term->degree; j++)
            if (is_unbounded(c, term->atoms[j])) return true;
    }
    return false;
}

Node *stays_within_i64(Checker *c, Node *index) {
    Context *cx = c->cx;
    const Polynomial *p = polynomial_of(cx, index);
    if (!multiplies_unbounded(c, p)) return NULL;
    Node *estimate = NULL;
    for (size_t i = 0; i < p->count; i++) {
        const Term *term = &p->terms[i];
        Node *product = ir_number(cx, TYPE_F32, (double)term->coefficient);
        for (size_t j = 0; j < term->degree; j++)
            product = IR(cx, OP_MUL, product, ir_cast(cx, TYPE_F32, term->atoms[j]));
        estimate = estimate ? IR(cx, OP_ADD, estimate, product) : product;
    }
    return IR(cx, OP_LE, IR(cx, OP_ABS, estimate), ir_number(cx, TYPE_F32, 0x1p63));
}

void require_countable(Checker *c, Node *size) {
    Node *fits = stays_within_i64(c, size);
    if (!fits) return;
    require_true(c, fits, FORMAT(c, "the size %s overflows an i64", ir_describe(c->cx, size)));
}
