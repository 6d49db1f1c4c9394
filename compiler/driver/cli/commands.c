#include "compiler/driver/cli/commands.h"

#include "compiler/driver/cli/option_table.h"

#include <string.h>

#define ARGUMENTS                                                                    \
    "Arguments go by parameter name: eps=1e-6, --eps 1e-6, x=x.npy. A tensor that\n" \
    "is left out is filled with random numbers.\n"

const CommandRow command_table[] = {
    {"", COMMAND_COMPILE, command_compile, FILES_SOME, TARGETS_ALL, "compile .tl, or .sx (IR)",
     "FILE... -o PATH", NULL},
    {"run", COMMAND_RUN, command_run, FILES_ONE, TARGETS_ALL,
     "compile and call an entry point, or simulate emitted Tensix kernels",
     "FILE [NAME=VALUE]...\nDIR/program.json [NAME=VALUE]...", ARGUMENTS},
    {"check", COMMAND_CHECK, command_check, FILES_SOME, TARGETS_ALL, "compile, but write nothing",
     "FILE...\nDIR/program.json", NULL},
    {"profile", COMMAND_PROFILE, command_profile, FILES_ONE, TARGETS_ALL & ~TARGET_REF,
     "show where the time goes, by line of source",
     "FILE [NAME=VALUE]...\nDIR/program.json [NAME=VALUE]...", ARGUMENTS},
    {"bench", COMMAND_BENCH, command_bench, FILES_ONE, TARGET_CPU | TARGET_C,
     "time an entry point, and compare it with this machine's roofline", "FILE [NAME=VALUE]...",
     ARGUMENTS},
    {"tune", COMMAND_TUNE, command_tune, FILES_ONE, TARGETS_ALL & ~TARGET_REF,
     "search for quicker tiles, blocks, stages and grids", "FILE [NAME=VALUE]...",
     ARGUMENTS "Ctrl-C ends the search, and keeps the best so far.\n"},
    {"test", COMMAND_TEST, command_test, FILES_ONE, TARGETS_ALL,
     "compare each target with the interpreter, or with --expect", "FILE [NAME=VALUE]...",
     "Without -t and -e, it tries every target and entry point. Sizes and arguments\n"
     "that are left out are made up. tlc-debug(7) has more.\n"},
    {"reduce", COMMAND_REDUCE, command_reduce, FILES_ONE, TARGETS_ALL,
     "shrink a program that shows a fault, and write a bug report", "FILE [NAME=VALUE]...",
     "It keeps the first crash, mismatch or hang that 'tlc test' finds, unless told\n"
     "otherwise. Ctrl-C keeps the smallest so far. tlc-debug(7) has more.\n"},
    {"fmt", COMMAND_FMT, command_fmt, FILES_ANY, TARGETS_ALL, "put source in the standard layout",
     "[FILE or DIR]...", "Files are changed in place. With none, it filters standard input.\n"},
    {"lsp", COMMAND_LSP, command_lsp, FILES_ANY, TARGETS_ALL,
     "serve an editor, on standard input and output", "", "tlc-editor(7) sets up editors.\n"},
    {0},
};

const CommandRow *command_row(Command command) {
    const CommandRow *row = command_table;
    while (row->command != command) row++;
    return row;
}

const char *command_title(Arena *arena, Command command) {
    return arena_format(arena, "tlc %s",
                        command == COMMAND_COMPILE ? "FILE" : command_row(command)->name);
}

static void add_usage(const CommandRow *row, Text *out) {
    const char *form = row->usage;
    do {
        int length = (int)strcspn(form, "\n");
        text_format(out, "%s tlc %s%s%.*s%s[options]\n", form == row->usage ? "usage:" : "      ",
                    row->name, *row->name ? " " : "", length, form, length ? " " : "");
        form += length;
    } while (*form++);
}

static void add_other_commands(Text *out) {
    text_add(out, "       tlc COMMAND ...\n\nCommands, each with a --help of its own:\n");
    for (const CommandRow *row = command_table; row->name; row++)
        if (*row->name) text_format(out, "  %-9s %s\n", row->name, row->summary);
}

static void add_options(const CommandRow *row, Text *out) {
    for (const Option *option = option_table; option->brief || option->full; option++) {
        if (!(option->commands & row->command) || !(option->targets & row->targets)) continue;
        const char *form =
            arena_format(out->arena, "%s%s%s %s", option->brief ? option->brief : "",
                         option->brief && option->full ? ", " : "",
                         option->full ? option->full : "", option->value ? option->value : "");
        text_format(out, "  %-20s %s\n", form, option->help);
    }
}

void command_help(Command command, Text *out) {
    const CommandRow *row = command_row(command);
    add_usage(row, out);
    if (command == COMMAND_COMPILE) add_other_commands(out);
    text_format(out, "\nOptions to %s:\n", row->summary);
    add_options(row, out);
    text_format(out, "\n%sThe manual is tlc(1).\n", row->details ? row->details : "");
}
