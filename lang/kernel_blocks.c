/* kernel_blocks.c: `with`. Exits are only flags, so the releases that follow its body always run.
 *   with p = wait(a), r = reserve(b) { r = p + p }   in compute is
 *   (let p (wait a)) (let r (reserve b)) ... (fill r (map ...)) (push r) (pop p) */
#include "lang/kernel.h"

#include <string.h>

const Held *find_held(const Checker *c, const Node *variable) {
    const Held *held = c->kernel->held;
    while (held && held->variable != variable) held = held->outer;
    return held;
}

void require_mover(Checker *c, const char *what) {
    if (in_mover(c)) return;
    if (!c->kernel) reject(c, "%s belongs in a kernel's reader or writer", what);
    reject(c, "%s belongs in the reader or the writer%s", what,
           c->kernel->thread == THREAD_COMPUTE ? "; compute only takes and gives blocks" : "");
}

static void claim_end(Checker *c, const Node *queue, bool reserves) {
    Kernel *kernel = c->kernel->kernel;
    QueueEnd *ends = map_get(&kernel->ends, queue);
    if (!ends) {
        ends = arena_array(&c->cx->arena, 2, sizeof *ends);
        map_put(c->cx, &kernel->ends, queue, ends);
    }
    QueueEnd *end = &ends[reserves];
    if (!end->loc.source) *end = (QueueEnd){c->place, c->kernel->thread};
    if (end->thread == c->kernel->thread) return;
    const char *verb = reserves ? "reserves" : "waits for";
    reject_with_note(c, end->loc, FORMAT(c, "'%s' %s it here", thread_name(end->thread), verb),
                     "a buffer has one %s thread, and '%s' already %s '%s'",
                     reserves ? "producing" : "consuming", thread_name(end->thread), verb,
                     queue->text);
}

static Node *evaluate_taken(Checker *c, Node *call) {
    bool reserves = call->op == OP_CALL && !strcmp(call->text, "reserve");
    if (!reserves && (call->op != OP_CALL || strcmp(call->text, "wait") != 0))
        reject(c, "a 'with' takes blocks: write reserve(buffer) or wait(buffer)");
    if (call->count != 1 || call->args[0]->op == OP_NAMED)
        reject(c, "in a 'with', '%s' takes one buffer", call->text);
    Value buffer = value_of(c, call->args[0]);
    if (buffer.kind != VALUE_BUFFER)
        reject(c, "in a 'with', '%s' takes a buffer, not %s", call->text,
               describe_value(c, buffer));
    Node *taken = IR(c->cx, reserves ? OP_RESERVE_BLOCK : OP_WAIT, buffer.node);
    for (const Held *held = c->kernel->held; held; held = held->outer)
        if (held->taken == taken)
            reject_with_note(c, held->loc, "the first is taken here",
                             "a thread holds one %s block of '%s' at most, and '%s' is one",
                             reserves ? "reserved" : "awaited", buffer.node->text,
                             held->variable->text);
    claim_end(c, buffer.node, reserves);
    return taken;
}

typedef struct {
    bool adds, passes_by_ref;
} Treatment;

static void find_treatment(Checker *c, Node *syntax, Binding *block, Treatment *found) {
    if (syntax->op == OP_ASSIGN_ADD || syntax->op == OP_ASSIGN_SUB)
        found->adds |= syntax_is_name(subscripted(syntax->args[0]), block->name);
    if (syntax->op == OP_CALL) {
        Bindings passed = {0};
        find_assigned(c, syntax, &passed);
        for (size_t i = 0; i < passed.count; i++) found->passes_by_ref |= passed.items[i] == block;
    }
    for (size_t i = 0; i < syntax->count; i++) find_treatment(c, syntax->args[i], block, found);
}

/* A block that is added to holds its sum in f32 until it is pushed, as the chip's registers do. */
static void start_at_zero(Checker *c, Binding *block, Node *body) {
    Node *variable = block->value.node;
    Treatment treatment = {0};
    find_treatment(c, body, block, &treatment);
    Element element = element_of(variable);
    if (treatment.adds && !treatment.passes_by_ref && element_is_narrow_float(element))
        element = TYPE_F32;
    Node *zeros = broadcast_shape(c, ir_number(c->cx, element, 0), shape_of(variable), "zeros");
    block->value.node = to_variable(c, zeros, block->name);
}

static Held *take_block(Checker *c, const Node *named, Node *body) {
    Loc outer = enter_syntax(c, named->args[0]);
    Held *held = arena_alloc(&c->cx->arena, sizeof *held);
    *held = (Held){.taken = evaluate_taken(c, named->args[0]), .loc = c->place, c->kernel->held};
    held->variable = ir_let(c->cx, c->statements, named->text, held->taken);
    map_put(c->cx, &c->kernel->kernel->blocks, held->variable, held);
    bool reserves = held->taken->op == OP_RESERVE_BLOCK;
    locate(c, named->loc);
    held->binding = declare_name(c, named->text, reserves ? ROLE_VAR : ROLE_AWAITED,
                                 data_value(held->variable));
    if (reserves && in_mover(c))
        map_put(c->cx, &c->kernel->kernel->memory, held->variable, held->binding);
    else if (reserves)
        start_at_zero(c, held->binding, body);
    leave_syntax(c, outer);
    return held;
}

static void fill_block(Checker *c, const Held *held) {
    Context *cx = c->cx;
    Nodes indices = ir_indices_for(cx, held->variable);
    Node *element = element_at(c, held->binding->value.node, indices.items, held->binding->name);
    Node *map =
        ir_map(cx, indices.items, indices.count, ir_cast(cx, element_of(held->variable), element));
    nodes_push(cx, c->statements, IR(cx, OP_FILL, held->variable, map));
}

void check_with(Checker *c, Node *syntax) {
    if (!c->kernel || c->kernel->thread == THREAD_KINDS)
        reject(c, "'with' takes blocks, and belongs in a kernel's reader, compute or writer");
    begin_effect(c);
    KernelScope *outer = c->kernel;
    KernelScope scope = *outer;
    Binding *names = c->scope;
    Binding *block = c->block;
    c->kernel = &scope;
    c->block = names;
    for (size_t i = 0; i + 1 < syntax->count; i++)
        scope.held = take_block(c, syntax->args[i], ir_last(syntax));
    check_body(c, ir_last(syntax), false);
    for (const Held *held = scope.held; held != outer->held && !in_mover(c); held = held->outer)
        if (held->taken->op == OP_RESERVE_BLOCK) fill_block(c, held);
    for (const Held *held = scope.held; held != outer->held; held = held->outer)
        nodes_push(c->cx, c->statements,
                   IR(c->cx, held->taken->op == OP_WAIT ? OP_POP : OP_PUSH, held->variable));
    c->scope = names;
    c->block = block;
    c->kernel = outer;
}
