/* check.c: tlc check FILE... */
#include "compiler/driver/call/execute.h"
#include "compiler/driver/call/sizes.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/kernels.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/ir/rewrite.h"

#include <string.h>

static bool has_arguments(const Driver *d) { return d->options.arguments.count || d->options.in; }

static bool rehearse_entry(Driver *d, Level level, Node *function) {
    Call call = {0};
    bool is_sound = call_prepare_given(d, &call, function);
    if (is_sound) function = sizes_fix(d, function, &call);
    is_sound = is_sound && function && kernels_rehearse(d, level, function, &call);
    call_release(&call);
    return is_sound;
}

/* A kernel with open sizes gets its verdict where another entry point calls it. */
static bool is_left_to_caller(Driver *d, const Node *module, const Node *function) {
    for (size_t i = 0; function->args[0]->op == OP_SIZE && i < module->count; i++) {
        Nodes kernels = ir_collect(d->cx, module->args[i], OP_KERNEL_CALL);
        for (size_t k = 0; k < kernels.count && module->args[i] != function; k++)
            if (!strcmp(kernels.items[k]->text, function->text)) return true;
    }
    return false;
}

/* Unless -t names a CPU, what needs Tensix gets the language's verdict, and the rest is lowered. */
static bool check_entries(Driver *d, Program *program) {
    bool allows_tensix = d->options.target == TARGET_REF || !d->options.names_target;
    bool is_sound = true;
    Nodes others = {0};
    for (size_t i = 0; i < program->root->count; i++) {
        Node *function = program->root->args[i];
        if (allows_tensix && needs_tensix(d, function))
            is_sound &= is_left_to_caller(d, program->root, function) ||
                        rehearse_entry(d, program->level, function);
        else
            nodes_push(d->cx, &others, function);
    }
    program->root = ir_list(d->cx, OP_MODULE, others);
    return pipeline_lower(d, program) && is_sound;
}

static bool check_emitted(Driver *d, const char *path) {
    Call call = {0};
    bool is_sound = open_emitted(d, path, &call) && simulate(d, &call);
    call_release(&call);
    return is_sound;
}

bool command_check(Driver *d) {
    if (has_suffix(d->options.files.items[0], ".json"))
        return check_emitted(d, d->options.files.items[0]);
    Program *programs = pipeline_load(d);
    if (!programs) return false;
    if (d->options.target == TARGET_TENSIX) {
        Call call = {0};
        bool ran = call_prepare(d, &call, programs->root->args[0]) && execute(d, programs, &call);
        call_release(&call);
        return ran;
    }
    if (has_arguments(d) &&
        (d->options.files.count > 1 || !ir_contains(d->cx, programs->root, OP_KERNEL_CALL)))
        return FAIL_USAGE(d, "'tlc check' takes arguments only with -t tensix, which it "
                             "simulates, or for a kernel; to fix a size, use -D");
    bool is_sound = true;
    for (size_t i = 0; i < d->options.files.count; i++) is_sound &= check_entries(d, &programs[i]);
    return is_sound;
}
