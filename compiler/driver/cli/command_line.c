#include "compiler/driver/cli/command_line.h"

#include "compiler/driver/cli/commands.h"
#include "compiler/driver/cli/option_table.h"
#include "compiler/driver/files/paths.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

void command_line_add(Text *line, const char *word) {
    bool is_plain = *word;
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || strchr("-_=+.,/:@%", *c);
    text_format(line, "%s%s", line->length ? " " : "", is_plain ? "" : "'");
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            text_add(line, "'\\''");
        else
            text_append(line, c, 1);
    }
    text_add(line, is_plain ? "" : "'");
}

static void add_option(Text *line, const char *name, const char *value) {
    command_line_add(line, name);
    if (value) command_line_add(line, value);
}

/* These say what to write, or are spelled from their own fields, which a command may change. */
static bool is_passed_on(const Option *option) {
    return option->kind != OPTION_TARGET && option->kind != OPTION_DEFINE &&
           option->kind != OPTION_SIZES && option->field != offsetof(Options, output) &&
           option->field != offsetof(Options, entry) && option->field != offsetof(Options, budget);
}

const char *command_line_for(Driver *d, const Options *options, Command command) {
    Text line = {.arena = d->arena}, sizes = {.arena = d->arena};
    const char *file = options->files.items[0];
    text_format(&line, "tlc%s%s", command == COMMAND_COMPILE ? "" : " ",
                command_row(command)->name);
    command_line_add(&line, *file == '-' ? path_join(d, ".", file) : file);
    add_option(&line, "-t", target_name(options->target));
    if (options->entry) add_option(&line, "-e", options->entry);
    for (size_t i = 0; i < options->defines.count; i++)
        add_option(&line, "-D",
                   arena_format(d->arena, "%s=%s", options->defines.items[i].name,
                                options->defines.items[i].value));
    for (size_t i = 0; i < options->sizes.count; i++)
        text_format(&sizes, "%s%s=%" PRId64, i ? "," : "", options->sizes.items[i].name,
                    options->sizes.items[i].value);
    if (sizes.length && command != COMMAND_COMPILE)
        add_option(&line, "--sizes", text_string(&sizes));
    for (size_t i = 0; i < options->given.count; i++) {
        const Option *option = options->given.items[i].option;
        if (is_passed_on(option) && (option->commands & command) &&
            (option->targets & options->target))
            add_option(&line, option->full ? option->full : option->brief,
                       option->value ? options->given.items[i].value : NULL);
    }
    for (size_t i = 0; i < options->arguments.count; i++) {
        const Argument *argument = &options->arguments.items[i];
        if (!argument->value) continue;
        char *word = arena_format(d->arena, "%s=%s", argument->name, argument->value);
        for (char *c = word; *c != '='; c++)
            if (*c == '-') *c = '_';
        command_line_add(&line, word);
    }
    return text_string(&line);
}

bool command_line_split(Driver *d, const char *line, Strings *words) {
    for (const char *c = line; *(c += strspn(c, " \t"));) {
        Text word = {.arena = d->arena};
        char quote = '\0';
        for (; *c && (quote || !strchr(" \t", *c)); c++) {
            bool escapes = *c == '\\' && c[1] && (!quote || (quote == '"' && strchr("\"\\", c[1])));
            if (!quote && strchr("|&;<>$`\n", *c))
                return FAIL_USAGE(d,
                                  "no shell runs the command, so '%c' has no meaning in it; "
                                  "quote it, or write a script",
                                  *c);
            if (*c == quote || (!quote && strchr("'\"", *c)))
                quote = (char)(quote ? '\0' : *c);
            else
                text_append(&word, c += escapes, 1);
        }
        if (quote) return FAIL_USAGE(d, "the command has no closing %c", quote);
        LIST_PUSH(d->arena, words, text_string(&word));
    }
    return words->count || FAIL_USAGE(d, "the command is empty");
}

Options options_without(Arena *arena, const Options *options, const char *spelling) {
    Options fewer = *options;
    fewer.given.items = NULL;
    fewer.given.count = fewer.given.capacity = 0;
    for (size_t i = 0; i < options->given.count; i++) {
        const char *name = options->given.items[i].option->full;
        if (!name || strcmp(name, spelling) != 0)
            LIST_PUSH(arena, &fewer.given, options->given.items[i]);
    }
    return fewer;
}

Options options_with_imports_from(Arena *arena, const Options *options, const char *folder) {
    Options more = *options;
    const Option *option = option_table;
    while (option->field != offsetof(Options, import_folders)) option++;
    LIST_PUSH(arena, &more.given, (GivenOption){option, folder});
    LIST_PUSH(arena, &more.import_folders, folder);
    return more;
}
