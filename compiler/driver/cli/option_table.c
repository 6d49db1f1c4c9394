#include "compiler/driver/cli/option_table.h"

#include <string.h>

enum {
    COMPILE = COMMAND_COMPILE,
    RUN = COMMAND_RUN,
    PROFILE = COMMAND_PROFILE,
    BENCH = COMMAND_BENCH,
    TUNE = COMMAND_TUNE,
    TEST = COMMAND_TEST,
    REDUCE = COMMAND_REDUCE,
    CALLS = COMMANDS_THAT_CALL | COMMAND_CHECK | TEST,
    BUILDS = COMPILE | CALLS, /* all that run the passes */
    BUILDS_ONCE = BUILDS & ~(TUNE | TEST | REDUCE),
    EVERY = ~0,
    ANY = TARGETS_ALL,
};

#define TEXT(field) OPTION_TEXT, offsetof(Options, field)
#define TEXTS(field) OPTION_LIST, offsetof(Options, field)

const Option option_table[] = {
    {"-t", "--target", "T", OPTION_TARGET, 0, BUILDS & ~(TEST | REDUCE), ANY,
     "cpu (the default), c, tensix, or ref (the interpreter)"},
    {"-t", "--target", "T", OPTION_TARGET, 0, TEST | REDUCE, ANY,
     "cpu, c or tensix (default: each in turn)"},
    {"-o", NULL, "PATH", TEXT(output), COMPILE, ANY,
     "cpu: .o .a .so .s .ll or a program; c: .c; tensix: a folder"},
    {"-o", NULL, "FILE", TEXT(output), TUNE, ANY, "the tuning file (default: beside the source)"},
    {"-o", NULL, "FILE", TEXT(output), REDUCE, ANY, "the report (default: NAME.reduced.tl)"},
    {"-e", "--entry", "NAME", TEXT(entry), BUILDS, ANY, "the one entry point to compile or call"},
    {"-D", NULL, "NAME=VALUE", OPTION_DEFINE, 0, BUILDS | COMMAND_LSP, ANY,
     "fix a size, a constant or a type"},
    {"-I", NULL, "DIR", TEXTS(import_folders), BUILDS | COMMAND_LSP, ANY,
     "also look for imports in DIR"},
    {NULL, "--link", "FILE", TEXTS(links), BUILDS & ~COMMAND_CHECK, ANY & ~TARGET_TENSIX,
     "C code for externs: a .c, .o, .a or .so"},
    {NULL, "--prefix", "P", TEXT(prefix), COMPILE, TARGET_CPU | TARGET_C,
     "start each exported name with P"},
    {NULL, "--packed", NULL, TEXT(packed), COMPILE, TARGET_CPU | TARGET_C,
     "entry points take one array of pointers, for bindings"},
    {"-g", NULL, NULL, OPTION_OTHER, 0, COMPILE, TARGET_CPU | TARGET_C,
     "add line tables, for debuggers and profilers"},
    {"-MD", NULL, NULL, TEXT(dependencies), COMPILE, ANY, "also write dependencies for make"},
    {"-MF", NULL, "FILE", TEXT(dependency_file), COMPILE, ANY, "write them to FILE"},
    {"-MP", NULL, NULL, TEXT(phony_dependencies), COMPILE, ANY,
     "add an empty rule for each source but the first"},
    {NULL, "--emit", "sx|tl|json", TEXT(emit), COMPILE, ANY,
     "print the IR, tile-level source or the interface; also to -o"},
    {NULL, "--emit", "sx|tl|json", TEXT(emit), REDUCE, ANY, "look for a crash in printing this"},
    {NULL, "--after", "PASS", TEXT(after), COMPILE | REDUCE, ANY, "stop --emit after this pass"},
    {NULL, "--dump-ir", "DIR", TEXT(dump_folder), BUILDS_ONCE, ANY,
     "write the IR after each pass, and DIR/passes.html"},
    {NULL, "--time-passes", NULL, OPTION_OTHER, 0, BUILDS_ONCE, ANY,
     "print the time that each pass took"},
    {NULL, "--list-passes", NULL, TEXT(list_passes), BUILDS, ANY, "print the target's passes"},
    {NULL, "--skip", "PASS", TEXTS(skipped), BUILDS, ANY, "leave out an optional pass"},
    {NULL, "--explain", NULL, TEXT(explain), BUILDS_ONCE, ANY,
     "say what was fused, tiled, copied or ignored, and why"},
    {NULL, "--tuning", "FILE", TEXTS(tunings), BUILDS_ONCE | TEST | REDUCE, ANY & ~TARGET_REF,
     "make the choices that 'tlc tune' found"},
    {NULL, "--cpu", "NAME,...", TEXT(cpu), BUILDS, TARGET_CPU | TARGET_C,
     "the CPUs that the code is for (default: this one)"},
    {NULL, "--triple", "T", TEXT(triple), COMPILE | COMMAND_CHECK | REDUCE, TARGET_CPU | TARGET_C,
     "compile for another kind of machine"},
    {NULL, "--threads", "N", OPTION_THREADS, 0, BUILDS, ANY,
     "use at most N threads (default: the usable cores)"},
    {NULL, "--cpu-threads", "N", OPTION_THREADS, 0, BUILDS, ANY, "TensaLang's name for --threads"},
    {NULL, "--chip", "NAME", TEXT(chip), BUILDS, TARGET_TENSIX | TARGET_REF,
     "wormhole (the default) or blackhole"},
    {NULL, "--cores", "WxH", TEXT(cores), BUILDS, TARGET_TENSIX | TARGET_REF,
     "use only part of the chip's grid"},
    {NULL, "--metalium", "VERSION", TEXT(metalium), BUILDS, TARGET_TENSIX,
     "the kernel API: 0.81 (the default) or 0.59"},
    {NULL, "--sizes", "M=4,N=8", OPTION_SIZES, 0, COMMANDS_THAT_CALL | TEST, ANY,
     "of tensors left out; unlike -D, it fixes none in the code"},
    {NULL, "--in", "FILE", TEXT(in), CALLS, ANY, "take arguments by name from a .safetensors"},
    {NULL, "--out", "FILE", TEXT(out), RUN, ANY, "write the results to a .safetensors or a .npy"},
    {NULL, "--stats", "FILE", TEXT(stats), RUN | PROFILE | BENCH, ANY,
     "write the run's figures as JSON"},
    {NULL, "--budget", "SECONDS", OPTION_SECONDS, offsetof(Options, budget), BENCH | PROFILE,
     TARGET_CPU | TARGET_C, "how long to repeat the call (default: 1)"},
    {NULL, "--budget", "SECONDS", OPTION_SECONDS, offsetof(Options, budget), TUNE, ANY,
     "how long to search at most (default: 60)"},
    {NULL, "--budget", "SECONDS", OPTION_SECONDS, offsetof(Options, budget), REDUCE, ANY,
     "how long to shrink at most (default: 300)"},
    {NULL, "--timeout", "SECONDS", OPTION_SECONDS, offsetof(Options, timeout), TEST | REDUCE, ANY,
     "when a step counts as a hang (default: 60; reduce: 10)"},
    {NULL, "--expect", "FILE", OPTION_OTHER, 0, TEST, ANY,
     "the right results: a .safetensors or a .npy"},
    {NULL, "--command", "WORDS", OPTION_OTHER, 0, REDUCE, ANY,
     "keep this exiting with 0; {} is the file"},
    {NULL, "--message", "TEXT", OPTION_OTHER, 0, REDUCE, ANY,
     "keep an error, or --command, saying this"},
    {NULL, "--tolerance", "X", OPTION_SHARE, offsetof(Options, tolerance), TUNE | TEST | REDUCE,
     ANY, "the relative error to allow (default: by type)"},
    {NULL, "--trace", "FILE", TEXT(trace), PROFILE, TARGET_TENSIX,
     "write the timeline as JSON, for Perfetto"},
    {NULL, "--html", "FILE", TEXT(html), PROFILE, TARGET_TENSIX,
     "write the profile as one web page"},
    {NULL, "--seed", "N", OPTION_SEED, 0, CALLS, ANY,
     "for tensors left out, and Tensix threads (default: 0)"},
    {NULL, "--check", NULL, OPTION_OTHER, 0, COMMAND_FMT, ANY,
     "change nothing, and fail if a file would change"},
    {NULL, "--stdio", NULL, OPTION_OTHER, 0, COMMAND_LSP, ANY,
     "has no effect; some editors pass it"},
    {NULL, "--diagnostics", "STYLE", OPTION_OTHER, 0, EVERY, ANY,
     "plain, color (the default on a terminal) or json"},
    {"-h", "--help", NULL, TEXT(help), EVERY, ANY, "print this"},
    {NULL, "--version", NULL, TEXT(version), EVERY, ANY, "print the version"},
    {0},
};

const Option *option_named(const char *name) {
    for (const Option *option = option_table; option->brief || option->full; option++)
        if (option->full && !strcmp(option->full + 2, name)) return option;
    return NULL;
}

void options_suggest(Suggestion *suggestion) {
    for (const Option *option = option_table; option->brief || option->full; option++)
        if (option->full) suggestion_consider(suggestion, option->full + 2);
}
