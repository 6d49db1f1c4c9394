#include "compiler/driver/pipeline/pipeline.h"

#include "backends/cpu/cpu.h"
#include "backends/tensix/tensix.h"
#include "compiler/driver/activity.h"
#include "compiler/driver/dump/dump.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/cpus.h"
#include "compiler/driver/pipeline/imports.h"
#include "compiler/driver/pipeline/kernels.h"
#include "compiler/driver/pipeline/select.h"
#include "compiler/driver/pipeline/settings.h"
#include "compiler/driver/tune/tuning.h"
#include "compiler/ir/verify.h"

#include <string.h>

enum { STAGE_PARSE, STAGE_CHECK };

/* A pass in its place in the pipeline. */
typedef struct {
    Pass pass;
    const char *back_end; /* as Program.target */
} Stage;
typedef LIST(Stage) Stages;

static const char *back_end_of(Target target) { return target == TARGET_TENSIX ? "tensix" : "cpu"; }

static void add_stages(Driver *d, Stages *stages, const Pass *passes, const char *back_end) {
    for (; passes->name; passes++) LIST_PUSH(d->arena, stages, (Stage){*passes, back_end});
}

static Stages stages_of(Driver *d) {
    static const Pass front_end[] = {
        {"parse", NULL, LEVEL_PARSED, false}, {"check", NULL, LEVEL_CHECKED, false}, {0}};
    Target target = d->options.target;
    Stages stages = {0};
    add_stages(d, &stages, front_end, "any");
    if (target == TARGET_REF) return stages;
    add_stages(d, &stages, shared_passes, "any");
    add_stages(d, &stages, target == TARGET_TENSIX ? tensix_passes : cpu_passes,
               back_end_of(target));
    return stages;
}

void pipeline_list_passes(Driver *d, Text *out) {
    Stages stages = stages_of(d);
    for (size_t i = 0; i < stages.count; i++) text_format(out, "%s\n", stages.items[i].pass.name);
}

static bool can_show(const Driver *d, const Stage *stage) {
    return !emits_source(&d->options) || (stage->pass.level & (LEVEL_CHECKED | LEVEL_NORMAL));
}

/* The index of the stage to stop after. */
static bool find_last_stage(Driver *d, Stages stages, size_t *last) {
    *last = emits_json(&d->options) ? STAGE_CHECK : stages.count - 1;
    while (!can_show(d, &stages.items[*last])) --*last;
    const char *latest = stages.items[*last].pass.name;
    if (!d->options.after) return true;
    Suggestion suggestion = {.word = d->options.after};
    for (*last = 0; *last < stages.count; ++*last) {
        if (!strcmp(stages.items[*last].pass.name, d->options.after))
            return can_show(d, &stages.items[*last]) ||
                   FAIL_USAGE(d, "--emit tl can show the passes from 'check' to '%s', but not '%s'",
                              latest, d->options.after);
        suggestion_consider(&suggestion, stages.items[*last].pass.name);
    }
    return FAIL_USAGE(d, "-t %s has no pass '%s'%s", target_name(d->options.target),
                      d->options.after,
                      suggestion.best ? did_you_mean(d->cx, &suggestion, "")
                                      : "; --list-passes prints those that it has");
}

static bool is_skipped(const Driver *d, const Pass *pass) {
    for (size_t i = 0; i < d->options.skipped.count; i++)
        if (!strcmp(d->options.skipped.items[i], pass->name)) return true;
    return false;
}

static bool can_skip(Driver *d, Stages stages, const char *name) {
    Text optional = {.arena = d->arena};
    bool exists = false;
    for (size_t i = 0; i < stages.count; i++) {
        const Pass *pass = &stages.items[i].pass;
        exists |= !strcmp(pass->name, name);
        if (!pass->is_optional) continue;
        if (!strcmp(pass->name, name)) return true;
        text_format(&optional, "%s%s", optional.length ? ", " : "", pass->name);
    }
    return FAIL_USAGE(d, "--skip: -t %s %s pass '%s'; %s%s", target_name(d->options.target),
                      exists ? "needs the" : "has no", name,
                      optional.length ? "its optional passes are " : "it has no optional pass",
                      text_string(&optional));
}

/* The index of the stage that left the program as it is; stages.count if there is none. */
static size_t find_stage(Stages stages, const Program *program) {
    for (size_t i = 0; i < stages.count; i++) {
        const Stage *stage = &stages.items[i];
        if (!strcmp(stage->pass.name, program->after) && stage->pass.level == program->level &&
            !strcmp(stage->back_end, program->target))
            return i;
    }
    return stages.count;
}

static bool describe_machine(Driver *d) {
    const Options *options = &d->options;
    d->machine = &d->cpu_machine;
    switch (options->target) {
    case TARGET_CPU:
    case TARGET_C:
        if (!cpus_describe(d)) d->machine = NULL;
        break;
    case TARGET_TENSIX:
        d->machine = tensix_machine(d->cx, options->chip, options->cores, options->metalium);
        break;
    case TARGET_REF: break;
    }
    d->misused = !d->machine;
    return !d->misused;
}

/* Records that a stage has run. */
static void arrive(Driver *d, Program *program, Stages stages, size_t index) {
    const Stage *stage = &stages.items[index];
    program->level = stage->pass.level;
    program->after = stage->pass.name;
    program->target = stage->back_end;
    activity_begin(d, "verify");
    const char *problem =
        index == STAGE_PARSE ? NULL : ir_verify(d->cx, program->root, program->level);
    if (problem) {
        flush_diagnostics(d);
        internal_error("the pass '%s' left invalid IR: %s", program->after, problem);
    }
    activity_end(d);
    if (d->options.dump_folder)
        dump_stage(d, program, index, index + 1 == stages.count && index > STAGE_CHECK);
}

static bool can_resume(Driver *d, const char *path, const Program *program, Stages stages,
                       size_t last) {
    Loc loc = file_loc(d, path);
    Target target = d->options.target;
    if (target == TARGET_REF) {
        if (program->level <= LEVEL_MACHINE &&
            (!d->options.after || program->level == LEVEL_PARSED))
            return true;
        if (program->level > LEVEL_MACHINE)
            return FAIL(d, loc, "the interpreter cannot run IR at the %s level; use -t tensix",
                        level_name(program->level));
    } else if (strcmp(program->target, "any") != 0 &&
               strcmp(program->target, back_end_of(target)) != 0) {
        return FAIL(d, loc, "this IR was lowered for -t %s, and cannot go on to -t %s",
                    program->target, target_name(target));
    }
    size_t reached = find_stage(stages, program);
    if (reached == stages.count && target != TARGET_REF)
        return FAIL(d, loc, "-t %s has no pass '%s' that leaves the %s level for the target '%s'",
                    target_name(target), program->after, level_name(program->level),
                    program->target);
    return reached <= last || emits_json(&d->options) ||
           FAIL(d, loc, "this IR is already past the pass '%s': it is after '%s'",
                d->options.after ? d->options.after : stages.items[last].pass.name, program->after);
}

static bool read_program(Driver *d, const char *path, Stages stages, size_t last,
                         Program *program) {
    activity_begin(d, stages.items[STAGE_PARSE].pass.name);
    const Source *source = read_source(d, path);
    if (!source) return false;
    if (has_suffix(path, ".sx"))
        return sx_read(d->cx, source, program) && can_resume(d, path, program, stages, last) &&
               settings_merge(d, path, program) &&
               (d->options.target != TARGET_TENSIX || describe_machine(d));
    *program = (Program){.root = parse_with_imports(d, source), .level = LEVEL_PARSED};
    program->syntax = program->root;
    if (!program->root || !settings_merge(d, path, program)) return false;
    arrive(d, program, stages, STAGE_PARSE);
    return true;
}

/* `names` gathers what -D could have fixed. */
static bool check_program(Driver *d, const char *path, Stages stages, Program *program,
                          Strings *names) {
    if (program->level != LEVEL_PARSED)
        return select_entries(d, path, &program->root, names) && select_sizes(d, &program->root);
    activity_begin(d, stages.items[STAGE_CHECK].pass.name);
    select_note_declarations(d, program->root, names);
    program->root = settings_check(d, program);
    if (!program->root || !select_entries(d, path, &program->root, names)) return false;
    arrive(d, program, stages, STAGE_CHECK);
    return true;
}

Program *pipeline_load(Driver *d) {
    Stages stages = stages_of(d);
    size_t last;
    for (size_t i = 0; i < d->options.skipped.count; i++)
        if (!can_skip(d, stages, d->options.skipped.items[i])) return NULL;
    if (!find_last_stage(d, stages, &last) || !describe_machine(d)) return NULL;
    Program *programs = arena_array(d->arena, d->options.files.count, sizeof *programs);
    Strings names = {0};
    bool loaded = true;
    for (size_t i = 0; i < d->options.files.count; i++) {
        const char *path = d->options.files.items[i];
        loaded &= read_program(d, path, stages, last, &programs[i]) &&
                  (last == STAGE_PARSE || check_program(d, path, stages, &programs[i], &names));
    }
    activity_end(d);
    if (loaded && last != STAGE_PARSE)
        loaded = select_used_all_defines(d, names) &&
                 (!d->options.tunings.count || tuning_replay(d, programs));
    return loaded ? programs : NULL;
}

static bool run_pass(Driver *d, const Pass *pass, Program *program) {
    Nodes functions = {0};
    size_t errors = d->cx->diagnostics.error_count;
    activity_begin(d, pass->name);
    for (size_t i = 0; i < program->root->count; i++) {
        d->cx->here = program->root->args[i]->loc;
        d->cx->choices->function = program->root->args[i];
        Node *function = pass->run(d->cx, program->root->args[i], d->machine);
        if (d->cx->diagnostics.error_count > errors) return false;
        if (!function) internal_error("the pass '%s' failed, and gave no reason", pass->name);
        nodes_push(d->cx, &functions, function);
    }
    program->root = ir_list(d->cx, OP_MODULE, functions);
    return true;
}

bool pipeline_lower(Driver *d, Program *program) {
    Stages stages = stages_of(d);
    size_t last;
    if (!find_last_stage(d, stages, &last)) return false;
    for (size_t i = find_stage(stages, program) + 1; i <= last; i++) {
        const Pass *pass = &stages.items[i].pass;
        if (pass->run == cpu_passes->run && !kernels_absent(d, program->root)) return false;
        if (!is_skipped(d, pass) && !run_pass(d, pass, program)) return false;
        arrive(d, program, stages, i);
    }
    if (last + 1 == stages.count && d->options.tunings.count)
        tuning_warn_of_unused(d, program->root);
    return true;
}
