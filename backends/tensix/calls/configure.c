/* configure.c: start the compute engines, and set them up for each call that finds them otherwise.
 *   before: (do "copy_tile" x_in 0 0) (do "exp_tile" 0)
 *   after:  (do "reconfig_data_format_srca" x_in) (do "copy_init" x_in) (do "copy_tile" x_in 0 0)
 *           (do "exp_tile_init") (do "exp_tile" 0)
 * A forward analysis knows the state before each call. What all of a loop's calls agree on is set
 * once, before the loop; any other part that the loop changes is unknown at its head.
 *
 * Some inits of the matrix unit record instructions to replay, where the vendor's compiler also
 * records vector functions. And a matmul that Blackhole's firmware throttles repeats its init, over
 * the vector unit's address modes. So such a call and a vector call undo each other's init. */
#include "backends/tensix/calls/calls.h"
#include "backends/tensix/emit/launch.h"

#include <string.h>

/* In the order in which they are set. */
typedef enum { SRC_A, SRC_B, PACKER, FPU, SFPU, PARTS } Part;

/* For each part, the call that sets it; null if it is unknown, or nothing is needed. */
typedef struct {
    Node *parts[PARTS];
    Node *uninit; /* that the latest call still needs */
    bool replays; /* of parts[FPU] */
} State;

typedef struct {
    Context *cx;
    const Release *release;
    NodeMap buffers; /* to their `circular` */
} Configurer;

static Node *make_call(Context *cx, const char *name, Node *const *args, size_t count) {
    return ir_make(cx, (Head){.op = OP_DO, .text = name}, args, count);
}

/* The engines see only a buffer's format, and whether it unpacks straight to DST. */
static bool is_equivalent(const Configurer *configurer, Part part, const Node *a, const Node *b) {
    if (!a || !b || strcmp(a->text, b->text) != 0 || a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++) {
        const Node *first = map_get(&configurer->buffers, a->args[i]);
        const Node *second = map_get(&configurer->buffers, b->args[i]);
        if (a->args[i] == b->args[i]) continue;
        if (!first || !second ||
            strcmp(format_name(element_of(first)), format_name(element_of(second))) != 0 ||
            (part != PACKER && unpacks_to_dest(first) != unpacks_to_dest(second)))
            return false;
    }
    return true;
}

static const Choice *call_of(const Configurer *configurer, const Node *statement) {
    const Choice *call =
        statement->op == OP_DO ? find_call(configurer->release, statement->text) : NULL;
    return call && argument_count(call, true) == statement->count ? call : NULL;
}

static Node *companion(Context *cx, const char *name, const char *digits, const Node *statement) {
    Nodes arguments = {0};
    for (const char *digit = digits; digit && *digit; digit++)
        nodes_push(cx, &arguments, statement->args[*digit - '0']);
    return make_call(cx, name, arguments.items, arguments.count);
}

static bool is_direct(const Configurer *configurer, const Node *buffer) {
    const Node *circular = map_get(&configurer->buffers, buffer);
    return circular && unpacks_to_dest(circular);
}

static State needs_of(const Configurer *configurer, const Node *statement) {
    Context *cx = configurer->cx;
    State needs = {.uninit = NULL};
    bool packs =
        calls_function(statement, "pack_tile") || calls_function(statement, ACCUMULATION_CALL);
    if (packs && statement->count >= 2)
        needs.parts[PACKER] = make_call(cx, "pack_reconfig_data_format", &statement->args[1], 1);
    const Choice *call = call_of(configurer, statement);
    if (!call) return needs;

    const char *init = call->init ? call->init : arena_format(&cx->arena, "%s_init", call->name);
    bool bypasses = is_direct(configurer, statement->args[0]); /* by way of SrcA's unpacker */
    if (call->unit == UNIT_COPY && bypasses && configurer->release->direct_copy_init)
        init = configurer->release->direct_copy_init;
    needs.parts[call->unit == UNIT_SFPU ? SFPU : FPU] =
        companion(cx, init, call->init_arguments, statement);
    if (call->unit == UNIT_SFPU) return needs;
    needs.replays = call->unit == UNIT_MATMUL || (call->unit == UNIT_TRANSPOSE && bypasses);
    /* A broadcast passes through SrcB, but the format of SrcA says how it is written to DST. */
    bool is_binary = call->unit == UNIT_MATMUL || call->unit == UNIT_BINARY;
    size_t sources = is_binary || (call->unit == UNIT_BROADCAST && !bypasses) ? 2 : 1;
    for (size_t i = 0; i < sources; i++) {
        Part part = i ^ (call->unit == UNIT_MATMUL) ? SRC_B : SRC_A;
        const char *name =
            part == SRC_A ? "reconfig_data_format_srca" : "reconfig_data_format_srcb";
        needs.parts[part] = make_call(cx, name, &statement->args[is_binary ? i : 0], 1);
    }
    return needs;
}

static void establish(const Configurer *configurer, State *state, State needs, Nodes *out) {
    if (needs.parts[SFPU] && state->replays) state->parts[FPU] = NULL;
    if (needs.parts[FPU]) state->replays = needs.replays;
    if (needs.parts[FPU] && needs.replays) state->parts[SFPU] = NULL;
    for (Part part = 0; part < PARTS; part++) {
        Node *need = needs.parts[part];
        if (!need || is_equivalent(configurer, part, state->parts[part], need)) continue;
        nodes_push(configurer->cx, out, need);
        state->parts[part] = need;
    }
}

/* What the calls in a loop or a thread need first, and where they disagree. */
typedef struct {
    State first;
    bool varies[PARTS];
} Summary;

static Summary summarise(const Configurer *configurer, Node *root) {
    Summary summary = {.varies = {false}};
    Nodes calls = ir_collect(configurer->cx, root, OP_DO);
    bool masks = false;
    bool releases = false;
    for (size_t i = 0; i < calls.count; i++) {
        State needs = needs_of(configurer, calls.items[i]);
        for (Part part = 0; part < PARTS; part++) {
            Node *need = needs.parts[part];
            if (!need) continue;
            if (!summary.first.parts[part]) summary.first.parts[part] = need;
            summary.varies[part] |=
                !is_equivalent(configurer, part, summary.first.parts[part], need);
        }
        summary.first.replays |= needs.replays;
        const Choice *call = call_of(configurer, calls.items[i]);
        releases |= calls_function(calls.items[i], "tile_regs_release");
        if (call && call->uninit)
            *(call->needs & NEEDS_PACKER ? &masks : &summary.varies[FPU]) = true;
    }
    summary.varies[FPU] |= masks && releases;
    if (summary.first.replays && summary.first.parts[SFPU])
        summary.varies[FPU] = summary.varies[SFPU] = true;
    return summary;
}

/* Forgets what the other state does not share. Gives whether there was any such. */
static bool meet(const Configurer *configurer, State *state, const State *other) {
    bool has_changed = false;
    for (Part part = 0; part < PARTS; part++) {
        if (!state->parts[part] ||
            is_equivalent(configurer, part, state->parts[part], other->parts[part]))
            continue;
        state->parts[part] = NULL;
        has_changed = true;
    }
    return has_changed;
}

static void configure_block(const Configurer *configurer, const Node *block, State *state,
                            Nodes *out);

static void configure_loop(const Configurer *configurer, Node *loop, State *state, Nodes *out) {
    Summary summary = summarise(configurer, loop);
    State agreed = {.replays = summary.first.replays};
    for (Part part = 0; part < PARTS; part++)
        if (!summary.varies[part]) agreed.parts[part] = summary.first.parts[part];
    establish(configurer, state, agreed, out);
    State inside;
    Nodes body;
    do {
        inside = *state;
        body = (Nodes){0};
        configure_block(configurer, ir_last(loop), &inside, &body);
    } while (meet(configurer, state, &inside));
    state->uninit = inside.uninit;
    nodes_push(configurer->cx, out, with_statements(configurer->cx, loop, body));
}

static void configure_if(const Configurer *configurer, Node *statement, State *state, Nodes *out) {
    Context *cx = configurer->cx;
    Nodes operands = operands_of(cx, statement);
    State sides[2] = {*state, *state};
    for (size_t i = 0; i < 2; i++) {
        Nodes body = {0};
        configure_block(configurer, operands.items[operands.count - 2 + i], &sides[i], &body);
        cx->here = statement->loc;
        operands.items[operands.count - 2 + i] = ir_block(cx, body);
    }
    *state = sides[0];
    meet(configurer, state, &sides[1]);
    nodes_push(cx, out, ir_remake(cx, statement, operands.items, operands.count));
}

static void configure_call(const Configurer *configurer, Node *statement, State *state,
                           Nodes *out) {
    Context *cx = configurer->cx;
    establish(configurer, state, needs_of(configurer, statement), out);
    const Choice *call = call_of(configurer, statement);
    size_t count = call ? strcspn(call->arguments, "|") : statement->count;
    if (calls_function(statement, ACCUMULATION_CALL) && count > 1) count = 1;
    nodes_push(cx, out, ir_remake(cx, statement, statement->args, count));
    if (call && call->uninit)
        state->uninit = companion(cx, call->uninit, call->uninit_arguments, statement);
    bool is_due =
        call ? !(call->needs & NEEDS_PACKER) : calls_function(statement, "tile_regs_release");
    if (!state->uninit || !is_due) return;
    nodes_push(cx, out, state->uninit);
    state->uninit = state->parts[FPU] = NULL;
}

static void configure_block(const Configurer *configurer, const Node *block, State *state,
                            Nodes *out) {
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        configurer->cx->here = statement->loc;
        if (statement->op == OP_FOR)
            configure_loop(configurer, statement, state, out);
        else if (statement->op == OP_IF)
            configure_if(configurer, statement, state, out);
        else
            configure_call(configurer, statement, state, out);
    }
}

/* The first call of the most demanding unit that the thread uses, or null. */
static Node *leading_call(const Configurer *configurer, Node *thread, Unit *unit) {
    Nodes calls = ir_collect(configurer->cx, thread, OP_DO);
    Node *leader = NULL;
    *unit = UNIT_SFPU;
    for (size_t i = 0; i < calls.count; i++) {
        const Choice *call = call_of(configurer, calls.items[i]);
        if (!call || call->unit <= *unit) continue;
        *unit = call->unit;
        leader = calls.items[i];
    }
    return leader;
}

/* In 0.59, starting for anything less leaves a matmul with a flag that is meant for copies. */
static State start_engines(const Configurer *configurer, Node *thread, Nodes *out) {
    Context *cx = configurer->cx;
    const Release *release = configurer->release;
    State state = {.uninit = NULL};
    state.parts[PACKER] = summarise(configurer, thread).first.parts[PACKER];
    if (!state.parts[PACKER]) return state;
    Node *output = state.parts[PACKER]->args[0];
    Unit unit = UNIT_SFPU;
    const Node *first = leading_call(configurer, thread, &unit);
    if (first) {
        State needs = needs_of(configurer, first);
        state.parts[SRC_A] = needs.parts[SRC_A];
        state.parts[SRC_B] = needs.parts[SRC_B];
    }
    Node *input = first ? first->args[0] : output;
    if (unit == UNIT_MATMUL)
        ADD_CALL(cx, out, release->start_matmul, first->args[0], first->args[1], output);
    else if (unit == UNIT_BINARY)
        ADD_CALL(cx, out, release->start_binary, first->args[0], first->args[1], output);
    else if (release->direct_copy_init && is_direct(configurer, input))
        /* The unary start includes the init that this release avoids. */
        ADD_CALL(cx, out, release->start_binary, input, input, output);
    else
        ADD_CALL(cx, out, release->start_unary, input, output);
    if (release->start_math) add_call(cx, out, release->start_math, NULL, 0);
    return state;
}

static Node *configure_thread(const Configurer *configurer, Node *thread) {
    Context *cx = configurer->cx;
    const Node *block = thread->args[0];
    size_t opening = 0;
    while (opening < block->count &&
           (block->args[opening]->op == OP_DST || is_runtime_argument(block->args[opening])))
        opening++;
    Nodes statements = {0};
    nodes_append(cx, &statements, block->args, opening);
    cx->here = thread->loc;
    State state = start_engines(configurer, thread, &statements);
    Node *rest = ir_make(cx, (Head){.op = OP_BLOCK}, block->args + opening, block->count - opening);
    configure_block(configurer, rest, &state, &statements);
    return with_statements(cx, thread, statements);
}

static Nodes configure_launch(Context *cx, Node *launch, const TensixMachine *machine) {
    Configurer configurer = {.cx = cx, .release = machine->release};
    Nodes statements = operands_of(cx, launch->args[0]);
    for (size_t i = 0; i < statements.count; i++) {
        Node *statement = statements.items[i];
        if (let_of(statement, OP_CIRCULAR))
            map_put(cx, &configurer.buffers, statement->args[0], statement->args[1]);
        if (is_thread(statement, "compute"))
            statements.items[i] = configure_thread(&configurer, statement);
    }
    return statements;
}

Node *tensix_configure(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, configure_launch);
}
