#include "compiler/ir/kernel.h"

#include "compiler/ir/rewrite.h"

#include <string.h>

const char *thread_name(ThreadKind kind) {
    static const char *const names[THREAD_KINDS] = {"reader", "compute", "writer"};
    return names[kind];
}

ThreadKind thread_kind(const Node *thread) {
    if (!strcmp(thread->text, thread_name(THREAD_READER))) return THREAD_READER;
    return strcmp(thread->text, thread_name(THREAD_COMPUTE)) ? THREAD_WRITER : THREAD_COMPUTE;
}

Node *kernel_thread(const Node *kernel, ThreadKind kind) {
    const Node *body = ir_last(kernel);
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_THREAD && thread_kind(body->args[i]) == kind)
            return body->args[i];
    return NULL;
}

Nodes kernel_inputs(Context *cx, Node *kernel) {
    Nodes used = ir_free_variables(cx, ir_last(kernel));
    Nodes inputs = {0};
    for (size_t i = 0; i < used.count; i++) {
        bool is_input = is_tensor(used.items[i]);
        for (size_t k = 0; kernel->args[k]->op == OP_CARRY; k++)
            is_input &= kernel->args[k]->args[0] != used.items[i];
        if (is_input) nodes_push(cx, &inputs, used.items[i]);
    }
    return inputs;
}

static bool receives_into(Context *cx, Node *thread, const Node *queue) {
    Nodes lets = ir_collect(cx, thread, OP_LET);
    Nodes receives = ir_collect(cx, thread, OP_RECEIVE);
    for (size_t i = 0; i < lets.count; i++) {
        const Node *let = lets.items[i];
        if (!takes_block(let) || let->args[1]->args[0] != queue) continue;
        for (size_t k = 0; k < receives.count; k++)
            if (receives.items[k]->args[0] == let->args[0]) return true;
    }
    return false;
}

Node *kernel_receiver(Context *cx, Node *kernel, const Node *queue) {
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        Node *thread = kernel_thread(kernel, kind);
        if (thread && receives_into(cx, thread, queue)) return thread;
    }
    return NULL;
}

bool takes_block(const Node *statement) {
    return statement->op == OP_LET &&
           (statement->args[1]->op == OP_WAIT || statement->args[1]->op == OP_RESERVE_BLOCK);
}

bool is_fidelity_hint(const Node *statement) {
    return statement->op == OP_HINT && statement->count == 1 &&
           !strcmp(statement->text, "fidelity");
}

bool has_kernel_effects(const Node *statement) {
    Op op = statement->op;
    if ((op >= OP_KERNEL_CALL && op <= OP_PRINT) || op == OP_PUSH || op == OP_POP || op == OP_WRITE)
        return true;
    for (size_t i = 0; i < statement->count; i++)
        if ((op == OP_BLOCK || statement->args[i]->op == OP_BLOCK) &&
            has_kernel_effects(statement->args[i]))
            return true;
    return false;
}

static Node *keep_in_block(Rewriter *r, Node *block) {
    Context *cx = r->cx;
    for (size_t i = block->op == OP_BLOCK ? block->count : 0; i-- > 0;) {
        Node *pop = block->args[i];
        if (pop->op != OP_POP) continue;
        Node *awaited = pop->args[0];
        Node *rest = ir_block(cx, (Nodes){block->args + i + 1, block->count - i - 1, 0});
        if (!ir_mentions(cx, rest, awaited)) continue;
        cx->here = pop->loc;
        Nodes statements = {0};
        nodes_append(cx, &statements, block->args, i);
        Nodes indices = ir_indices_for(cx, awaited);
        Node *copy = ir_map(cx, indices.items, indices.count, ir_at(cx, awaited, indices.items));
        Node *kept =
            ir_let(cx, &statements, arena_format(&cx->arena, "%s_kept", awaited->text), copy);
        nodes_append(cx, &statements, IR_ARGS(pop, ir_replace(cx, rest, awaited, kept)));
        block = ir_block(cx, statements);
    }
    return block;
}

Node *keep_past_pops(Context *cx, Node *root) {
    if (!ir_contains(cx, root, OP_POP)) return root;
    return rewrite(&(Rewriter){.cx = cx, .after = keep_in_block}, root);
}
