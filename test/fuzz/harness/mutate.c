/* mutate.c: one small mistake in what a pass gives, of the kinds that passes make. */
#include "compiler/ir/rewrite.h"
#include "test/fuzz/harness/job.h"

/* The node as a faulty pass might have left it, or null. Subscripts stay as they are, so that the
 * fault shows in a value. */
static Node *mistaken(Context *cx, Node *node) {
    if (!node->type || is_tensor(node) || !element_is_float(element_of(node))) return NULL;
    switch (node->op) {
    case OP_ADD: return IR(cx, OP_SUB, node->args[0], node->args[1]);
    case OP_SUB:
    case OP_DIV: return IR(cx, node->op, node->args[1], node->args[0]);
    case OP_MUL:
    case OP_NEG: return node->args[0]->op == OP_CONSTANT ? ir_last(node) : node->args[0];
    case OP_MAX: return IR(cx, OP_MIN, node->args[0], node->args[1]);
    case OP_SELECT: return IR(cx, OP_SELECT, node->args[0], node->args[2], node->args[1]);
    default: return NULL;
    }
}

typedef struct {
    Context *cx;
    Nodes sites;
} Search;

static bool find_site(void *state, Node *node) {
    Search *search = state;
    if (mistaken(search->cx, node)) nodes_push(search->cx, &search->sites, node);
    return true;
}

static Node *make_mistake(Rewriter *r, Node *node) {
    return node == r->state ? mistaken(r->cx, node) : NULL;
}

Node *job_mutate(Job *job, Node *function) {
    Search search = {.cx = job->cx};
    ir_walk(job->cx, function, find_site, &search);
    if (!search.sites.count) return function;
    uint64_t state = search.sites.count;
    Node *site = search.sites.items[next_random(&state) % search.sites.count];
    job_record(job, "mutated", op_info(site->op)->spelling);
    return rewrite(&(Rewriter){.cx = job->cx, .before = make_mistake, .state = site}, function);
}
