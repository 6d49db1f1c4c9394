#include "compiler/driver/reduce/report.h"

#include "backends/llvm/llvm.h"
#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/toolchain.h"
#include "compiler/driver/test/blame.h"
#include "runtime/cores.h"
#include "runtime/cpu.h"

#include <string.h>
#include <sys/utsname.h>

enum { MOST_LINES = 60 };

typedef struct {
    Driver *d;
    const char *folder; /* the temporary one, which is left out of paths */
    Text *out;
} Report;

static void add_section(const Report *r, const char *title, const char *lines) {
    if (!*lines) return;
    text_format(r->out, "#\n# %s:\n", title);
    for (int count = 0; *lines && count < MOST_LINES; count++) {
        text_add(r->out, strchr("\r\n", *lines) ? "#" : "#   ");
        while (*lines && !strchr("\r\n", *lines)) {
            bool is_folder = starts_with(lines, r->folder);
            if (!is_folder) text_append(r->out, lines, 1);
            lines += is_folder ? strlen(r->folder) : 1;
        }
        lines += *lines != '\0';
        text_add(r->out, "\n");
    }
}

static void add_tool_version(Driver *d, const char *variable, const char *fallback, Text *out) {
    const char *tool = tool_name(variable, fallback), *version = tool_version(d, tool);
    text_format(out, "%s: %s\n", tool, version ? version : "does not run");
}

static const char *versions(Driver *d, Target target) {
    Text text = {.arena = d->arena};
    struct utsname system = {0};
    char features[TL_CPU_NAMES_BYTES];
    uname(&system);
    tl_cpu_feature_names(cpu_host_machine().features, " ", features);
    text_format(&text, "tlc " TLC_VERSION ", %s\n", llvm_version(d->cx));
    if (target == TARGET_C) add_tool_version(d, "CC", "cc", &text);
    if (target == TARGET_TENSIX) add_tool_version(d, "CXX", "c++", &text);
    text_format(&text, "%s %s on %s, %d cores: %s\n", system.sysname, system.release,
                system.machine, tl_usable_cores(), features);
    return text_string(&text);
}

static const char *command_for(Driver *d, const Symptom *symptom, const Specimen *specimen,
                               const char *name) {
    if (symptom->command.count) {
        Text line = {.arena = d->arena};
        Strings words = symptom_command(d->arena, symptom, name);
        for (size_t i = 0; i < words.count; i++) command_line_add(&line, words.items[i]);
        return text_string(&line);
    }
    Options options = options_to_repeat(&specimen->options, &symptom->finding);
    options.files = (Strings){&name, 1, 1};
    if (!options.emit && !options.triple) return command_line_for(d, &options, COMMAND_TEST);
    return arena_format(d->arena, "%s%s", command_line_for(d, &options, COMMAND_COMPILE),
                        options.emit ? "" : " -o reduced.s");
}

bool write_report(Driver *d, const Symptom *symptom, const Specimen *specimen, const char *path,
                  Text *out) {
    Report r = {d, path_folder(d, symptom->path), out};
    const Finding *finding = &symptom->finding;
    Examination x = symptom->examination;
    bool is_own = !symptom->command.count && is_fault(finding);
    text_format(out, "%s\n# A report by 'tlc reduce'.\n", specimen->text);
    add_section(&r, "Command", command_for(d, symptom, specimen, path_name(path)));
    add_section(&r, "What happens", is_own ? fault_in_words(d, &x, finding) : finding->message);
    if (is_own && finding->kind == FINDING_MISMATCH) {
        const char *lines =
            specimen_place(d, symptom, specimen, &x.options) ? blame(d, &x, finding) : NULL;
        if (!lines) return false;
        add_section(&r, "Where", lines);
    }
    add_section(&r, "Versions", versions(d, specimen->options.target));
    return true;
}
