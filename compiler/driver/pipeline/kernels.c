#include "compiler/driver/pipeline/kernels.h"

#include "compiler/ir/rehearse.h"
#include "compiler/ir/rewrite.h"

typedef struct {
    Loc place;
    const Node *found;
} Search;

/* A type is shared by all its uses, so the place is that of the node above it. */
static bool find_block_float(void *state, Node *node) {
    Search *search = state;
    if (search->found) return false;
    if (node->loc.line && op_info(node->op)->kind != KIND_TYPE) search->place = node->loc;
    if (node->op == OP_SCALAR && element_is_block_float(element_of(node))) search->found = node;
    return true;
}

bool kernels_absent(Driver *d, Node *module) {
    const char *target = target_name(d->options.target);
    const char *advice = "use -t tensix, or run it with -t ref";
    Nodes kernels = ir_collect(d->cx, module, OP_KERNEL_CALL);
    if (kernels.count)
        return FAIL(d, kernels.items[0]->loc,
                    "the kernel '%s' runs on Tensix cores, so -t %s cannot compile it; %s",
                    kernels.items[0]->text, target, advice);
    Search search = {0};
    ir_walk(d->cx, module, find_block_float, &search);
    return !search.found ||
           FAIL(d, search.place, "%s is a format of Tensix, which -t %s does not have; %s",
                element_name(element_of(search.found)), target, advice);
}

bool needs_tensix(Driver *d, Node *function) {
    Search search = {0};
    ir_walk(d->cx, function, find_block_float, &search);
    return search.found || ir_contains(d->cx, function, OP_KERNEL_CALL);
}

bool kernels_rehearse(Driver *d, Level level, Node *function, const Call *call) {
    if (level > LEVEL_NORMAL || !ir_contains(d->cx, function, OP_KERNEL_CALL)) return true;
    Verdict verdict = rehearse(d->cx, function, call ? call->tensors : NULL);
    if (verdict.doubt && d->options.command == COMMAND_CHECK && d->options.target != TARGET_TENSIX)
        diag_warning(&d->cx->diagnostics, verdict.doubt_loc,
                     "cannot tell whether '%s' deadlocks: %s", function->text, verdict.doubt);
    return !verdict.failed;
}
