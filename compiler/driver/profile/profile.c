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

static bool add_file(Report *report, const char *path, FileKind kind,
                     void (*write)(Report *, Text *)) {
    if (!path) return true;
    Text text = {.arena = report->d->arena};
    write(report, &text);
    return outputs_add(report->d, path, kind, text);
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
        ran = add_file(&report, d->options.trace, FILE_TRACE, write_perfetto) &&
              add_file(&report, d->options.html, FILE_PROFILE_PAGE, write_page) &&
              (!d->options.stats || call_write_stats(d, &call));
    }
    call_release(&call);
    return ran;
}
