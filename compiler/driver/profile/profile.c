/* profile.c: tlc profile FILE -t tensix [NAME=VALUE]... */
#include "compiler/driver/call/execute.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/profile/figures.h"

static bool profile_source(Driver *d, Call *call) {
    Program *program = pipeline_load(d);
    return program && call_prepare(d, call, program->root->args[0]) && execute(d, program, call);
}

static void add_file(Report *report, const char *path, void (*write)(Report *, Text *)) {
    if (!path) return;
    Text text = {.arena = report->d->arena};
    write(report, &text);
    outputs_add(report->d, path, text);
}

bool command_profile(Driver *d) {
    const char *path = d->options.files.items[0];
    if (d->options.target != TARGET_TENSIX && !has_suffix(path, ".json")) return profile_native(d);
    Call call = {0};
    bool ran = has_suffix(path, ".json") ? open_emitted(d, path, &call) && simulate(d, &call)
                                         : profile_source(d, &call);
    if (ran) {
        Report report = {.d = d, .call = &call, .profile = call.profile};
        write_summary(&report, &d->outputs.printed);
        add_file(&report, d->options.trace, write_perfetto);
        add_file(&report, d->options.html, write_page);
        if (d->options.stats) call_write_stats(d, &call);
    }
    call_release(&call);
    return ran;
}
