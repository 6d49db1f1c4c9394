#include "compiler/driver/test/findings.h"

#include "compiler/driver/call/sizes.h"
#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/pipeline/pipeline.h"

#include <string.h>

bool list_entries(Driver *d, Strings *entries) {
    Options given = d->options;
    d->options.target = TARGET_REF;
    d->options.skipped.count = d->options.tunings.count = 0;
    Program *program = pipeline_load(d);
    bool fits = program && sizes_given_are_open(d, program->root->args, program->root->count);
    d->options = given;
    for (size_t i = 0; fits && i < program->root->count; i++)
        LIST_PUSH(d->arena, entries, program->root->args[i]->text);
    return fits;
}

Examinations examinations_for(Driver *d, Strings entries) {
    static const Target all[] = {TARGET_REF, TARGET_CPU, TARGET_C, TARGET_TENSIX};
    const Options *options = &d->options;
    bool has_file = option_value(options, "--expect");
    bool has_one_target = options->names_target || options->emit || options->triple;
    Examinations examinations = {0};
    /* A -D may be meant for another entry point, or for a part that a reduction has dropped. */
    for (size_t i = 0; i < options->defines.count; i++) options->defines.items[i].used = true;
    for (size_t i = 0; i < entries.count; i++) {
        for (size_t j = 0; j < COUNT_OF(all); j++) {
            if (has_one_target ? all[j] != options->target : all[j] == TARGET_REF && !has_file)
                continue;
            Examination x = {.options = options_without(d->arena, options, "--diagnostics"),
                             .last_step = STEP_CALL,
                             .timeout = options->timeout > 0 ? options->timeout : USUAL_TIMEOUT};
            x.options.target = all[j];
            x.options.entry = entries.items[i];
            if (all[j] == TARGET_REF) x.options.tunings.count = 0;
            LIST_PUSH(d->arena, &examinations, x);
        }
    }
    return examinations;
}

const char *finding_subject(Driver *d, const Examination *examination, const Finding *finding) {
    const Options *options = &examination->options;
    const char *entry = finding->entry ? finding->entry : options->entry;
    return arena_format(d->arena, "%s on %s", entry ? entry : options->files.items[0],
                        target_name(options->target));
}

const char *fault_in_words(Driver *d, const Examination *examination, const Finding *finding) {
    static const char *const steps[] = {[STEP_LOAD] = "reading the program",
                                        [STEP_COMPILE] = "compiling",
                                        [STEP_INTERPRET] = "the interpreter",
                                        [STEP_CALL] = "the call"};
    Text text = {.arena = d->arena};
    if (finding->kind == FINDING_MISMATCH)
        text_add(&text, "a mismatch");
    else if (finding->kind == FINDING_CRASH)
        text_format(&text, "a crash in %s", steps[finding->step]);
    else if (finding->kind == FINDING_SLOW_JUDGE)
        text_add(&text, "the interpreter ran out of time");
    else
        text_format(&text, "%s took more than %g s", steps[finding->step], examination->timeout);
    if (finding->has_case && !option_value(&examination->options, "--expect"))
        text_format(&text, "%s%s", finding->at.sizes.count ? " at " : ", ",
                    case_in_words(d->arena, &finding->at));
    text_format(&text, "\n%s", finding->message);
    if (text.data[text.length - 1] != '\n') text_add(&text, "\n");
    return text_string(&text);
}
