/* commands.h: every command, for the parser and for --help. Each has a file of its own. */
#ifndef TLC_COMMANDS_H
#define TLC_COMMANDS_H

#include "compiler/driver/driver.h"

typedef enum {
    FILES_ONE,
    FILES_SOME, /* one or more */
    FILES_ANY,  /* paths of any kind, or none; the command judges them */
} Operands;

typedef struct {
    const char *name; /* empty for compiling; null ends the table */
    Command command;
    bool (*run)(Driver *d);
    Operands operands;
    unsigned targets;
    const char *summary;
    const char *usage;   /* what follows the name, one form on each line */
    const char *details; /* for its own --help; may be null */
} CommandRow;

extern const CommandRow command_table[];

const CommandRow *command_row(Command command);
/* "tlc run", or "tlc FILE". */
const char *command_title(Arena *arena, Command command);
/* The command's usage and options. That of compiling lists the other commands too. */
void command_help(Command command, Text *out);

bool command_compile(Driver *d);
bool command_run(Driver *d);
bool command_check(Driver *d);
bool command_profile(Driver *d);
bool profile_native(Driver *d); /* its work for -t cpu and -t c */
bool command_bench(Driver *d);
bool command_tune(Driver *d);
bool command_test(Driver *d);
bool command_reduce(Driver *d);
bool command_fmt(Driver *d);
bool command_lsp(Driver *d);

#endif
