#include "compiler/driver/option_table.h"

enum {
    COMPILE = COMMAND_COMPILE,
    RUN = COMMAND_RUN,
    PROFILE = COMMAND_PROFILE,
    CALLS = COMMAND_RUN | COMMAND_CHECK | COMMAND_PROFILE,
    ANY = 0xff,
};

#define TEXT(field) OPTION_TEXT, offsetof(Options, field)
#define TEXTS(field) OPTION_LIST, offsetof(Options, field)

const Option option_table[] = {
    {"-t", "--target", "T", OPTION_TARGET, 0, ANY, ANY,
     "cpu (the default), c, tensix, or ref (the interpreter)"},
    {"-o", NULL, "PATH", TEXT(output), COMPILE, ANY,
     "cpu: .o .a .so .s .ll or a program; c: .c; tensix: a folder"},
    {"-e", "--entry", "NAME", TEXT(entry), ANY, ANY, "the one entry point to compile or call"},
    {"-D", NULL, "NAME=VALUE", OPTION_DEFINE, 0, ANY, ANY, "fix a size, a constant or a type"},
    {"-I", NULL, "DIR", TEXTS(import_folders), ANY, ANY, "also look for imports in DIR"},
    {NULL, "--link", "FILE", TEXTS(links), COMPILE | RUN, ANY & ~TARGET_TENSIX,
     "C code for externs: a .c, .o, .a or .so"},
    {NULL, "--prefix", "P", TEXT(prefix), COMPILE, TARGET_CPU | TARGET_C,
     "start each exported name with P"},
    {"-MD", NULL, NULL, TEXT(dependencies), COMPILE, ANY, "also write dependencies for make"},
    {"-MF", NULL, "FILE", TEXT(dependency_file), COMPILE, ANY, "write them to FILE"},
    {"-MP", NULL, NULL, TEXT(phony_dependencies), COMPILE, ANY,
     "add an empty rule for each source but the first"},
    {NULL, "--emit", "sx|tl", TEXT(emit), COMPILE, ANY,
     "print the IR or tile-level source, or write it to -o"},
    {NULL, "--after", "PASS", TEXT(after), COMPILE, ANY, "stop --emit after this pass"},
    {NULL, "--dump-ir", "DIR", TEXT(dump_folder), ANY, ANY, "write DIR/NN-pass.sx after each pass"},
    {NULL, "--list-passes", NULL, TEXT(list_passes), ANY, ANY, "print the target's passes"},
    {NULL, "--skip", "PASS", TEXTS(skipped), ANY, ANY, "leave out an optional pass"},
    {NULL, "--explain", NULL, TEXT(explain), ANY, ANY,
     "say what was fused, tiled, copied or ignored, and why"},
    {NULL, "--cpu", "NAME", TEXT(cpu), ANY, TARGET_CPU, "LLVM's name of a CPU (default: this one)"},
    {NULL, "--triple", "T", TEXT(triple), COMPILE | COMMAND_CHECK, TARGET_CPU,
     "compile for another kind of machine"},
    {NULL, "--threads", "N", OPTION_THREADS, 0, ANY, ANY,
     "use at most N threads (default: the usable cores)"},
    {NULL, "--chip", "NAME", TEXT(chip), ANY, TARGET_TENSIX | TARGET_REF,
     "wormhole (the default) or blackhole"},
    {NULL, "--cores", "WxH", TEXT(cores), ANY, TARGET_TENSIX | TARGET_REF,
     "use only part of the chip's grid"},
    {NULL, "--metalium", "VERSION", TEXT(metalium), ANY, TARGET_TENSIX,
     "the kernel API: 0.81 (the default) or 0.59"},
    {NULL, "--in", "FILE", TEXT(in), CALLS, ANY, "take arguments by name from a .safetensors"},
    {NULL, "--out", "FILE", TEXT(out), RUN, ANY, "write the results to a .safetensors or a .npy"},
    {NULL, "--stats", "FILE", TEXT(stats), RUN | PROFILE, ANY, "write the run's figures as JSON"},
    {NULL, "--trace", "FILE", TEXT(trace), PROFILE, ANY,
     "write the timeline as JSON, for Perfetto"},
    {NULL, "--html", "FILE", TEXT(html), PROFILE, ANY, "write the profile as one web page"},
    {NULL, "--seed", "N", OPTION_SEED, 0, CALLS, ANY,
     "for tensors left out, and Tensix threads (default: 0)"},
    {"-h", "--help", NULL, TEXT(help), ANY, ANY, "print this"},
    {NULL, "--version", NULL, TEXT(version), ANY, ANY, "print the version"},
    {0},
};

void options_help(Text *out) {
    text_add(out,
             "usage: tlc FILE... -o PATH [options]           compile .tl, or .sx (IR)\n"
             "       tlc run FILE [NAME=VALUE]... [options]  compile and call an entry point\n"
             "       tlc run DIR/program.json [options]      simulate emitted Tensix kernels\n"
             "       tlc check FILE... [options]             compile, but write nothing\n"
             "       tlc profile FILE -t tensix [options]    estimate where the cycles go\n\n");
    for (const Option *option = option_table; option->brief || option->full; option++) {
        const char *form =
            arena_format(out->arena, "%s%s%s %s", option->brief ? option->brief : "",
                         option->brief && option->full ? ", " : "",
                         option->full ? option->full : "", option->value ? option->value : "");
        text_format(out, "  %-20s %s\n", form, option->help);
    }
    text_add(out, "\nArguments go by parameter name: eps=1e-6, --eps 1e-6, x=x.npy. A tensor that\n"
                  "is left out is filled with random numbers. The manual is tlc(1).\n");
}

void options_suggest(Suggestion *suggestion) {
    for (const Option *option = option_table; option->brief || option->full; option++)
        if (option->full) suggestion_consider(suggestion, option->full + 2);
}
