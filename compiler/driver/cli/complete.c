#include "compiler/driver/cli/complete.h"

#include "compiler/driver/cli/commands.h"
#include "compiler/driver/cli/option_table.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/imports.h"
#include "compiler/driver/pipeline/pipeline.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Driver *d;
    const CommandRow *command;
    const char *file;    /* the first source */
    const char *typed;   /* the last word */
    size_t attached;     /* the length of its "--option=", if it has that */
    const char *heading; /* the first line */
    Text offers;
} Completer;

/* By an option's spelling; any other FILE or PATH is any file. */
static const struct {
    const char *option, *heading, *words;
} values[] = {
    {"--target", "none", "cpu c tensix ref"},
    {"--chip", "none", "wormhole blackhole"},
    {"--metalium", "none", "0.81 0.59"},
    {"--link", "files .c .o .a .so", ""},
    {"--tuning", "files .tuning", ""},
    {"--in", "files .safetensors", ""},
    {"--out", "files .safetensors .npy", ""},
    {"--expect", "files .safetensors .npy", ""},
    {"--diagnostics", "none", "plain color json"},
};

static void offer(Completer *c, const char *word, const char *meaning) {
    const char *typed = c->typed + c->attached;
    if (!starts_with(word, typed)) return;
    text_format(&c->offers, "%.*s%s%s%s\n", (int)c->attached, c->typed, word, meaning ? "\t" : "",
                meaning ? meaning : "");
}

static void offer_each(Completer *c, const char *words) {
    char *rest, *copy = arena_copy(c->d->arena, words, strlen(words));
    for (char *word = strtok_r(copy, " |\n", &rest); word; word = strtok_r(NULL, " |\n", &rest))
        offer(c, word, NULL);
}

static void offer_functions(Completer *c) {
    const Source *source =
        c->file && has_suffix(c->file, ".tl") ? read_source(c->d, c->file) : NULL;
    const Node *file = source ? lang_parse(c->d->cx, source) : NULL;
    c->d->cx->diagnostics.list.count = 0;
    for (size_t i = 0; file && i < file->count; i++)
        if (file->args[i]->op == OP_FN || file->args[i]->op == OP_KERNEL)
            offer(c, file->args[i]->text, NULL);
}

static void offer_values(Completer *c, const Option *option) {
    const char *name = option->full ? option->full : option->brief;
    Text passes = {.arena = c->d->arena};
    if (!strcmp(option->value, "FILE") || !strcmp(option->value, "PATH")) c->heading = "files";
    if (!strcmp(option->value, "DIR")) c->heading = "folders";
    if (!strcmp(option->value, "PASS")) pipeline_list_passes(c->d, &passes);
    offer_each(c, strchr(option->value, '|') ? option->value : text_string(&passes));
    if (!strcmp(name, "--entry")) offer_functions(c);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (strcmp(name, values[i].option) != 0) continue;
        c->heading = values[i].heading;
        offer_each(c, values[i].words);
    }
}

static bool applies(const Completer *c, const Option *option) {
    return (option->commands & c->command->command) && (option->targets & c->command->targets);
}

/* One that takes a value, by the first `length` bytes of the word. */
static const Option *find_option(const Completer *c, const char *word, size_t length) {
    for (const Option *option = option_table; option->brief || option->full; option++) {
        const char *name = word[0] && word[1] == '-' ? option->full : option->brief;
        if (name && option->value && applies(c, option) && strlen(name) == length &&
            !strncmp(word, name, length))
            return option;
    }
    return NULL;
}

static void offer_options(Completer *c) {
    for (const Option *option = option_table; option->brief || option->full; option++) {
        if (option->brief && applies(c, option)) offer(c, option->brief, option->help);
        if (option->full && applies(c, option)) offer(c, option->full, option->help);
    }
}

static void offer_operands(Completer *c, bool is_first) {
    bool simulates = c->command->command & (COMMAND_RUN | COMMAND_CHECK | COMMAND_PROFILE);
    for (const CommandRow *row = command_table; is_first && row->name; row++)
        if (*row->name) offer(c, row->name, row->summary);
    c->heading = strchr(c->typed, '=') ? "files .npy .safetensors"
                 : simulates           ? "files .tl .sx .json"
                                       : "files .tl .sx";
}

/* Notes what the words before the last say, and gives the option that awaits a value. */
static const Option *read_words(Completer *c, size_t count, char *const *words) {
    const Option *waiting = NULL;
    for (const CommandRow *row = command_table; count && row->name; row++)
        if (!strcmp(words[0], row->name)) c->command = row;
    for (size_t i = 0; i < count; i++) {
        bool is_target = waiting
                             ? waiting->kind == OPTION_TARGET
                             : starts_with(words[i], "-t") || starts_with(words[i], "--target=");
        if (is_target && has_suffix(words[i], "tensix")) c->d->options.target = TARGET_TENSIX;
        if (!waiting && !c->file && has_suffix(words[i], ".tl")) c->file = words[i];
        waiting = waiting ? NULL : find_option(c, words[i], strlen(words[i]));
    }
    return waiting;
}

void complete_words(Driver *d, size_t count, char *const *words) {
    Completer c = {d, command_table, .typed = count ? words[count - 1] : "", .heading = "none",
                   .offers.arena = d->arena};
    d->options.target = TARGET_CPU;
    const Option *option = read_words(&c, count ? count - 1 : 0, words);
    size_t name_length = strcspn(c.typed, "=");
    if (!option && *c.typed == '-' && c.typed[name_length]) {
        option = find_option(&c, c.typed, name_length);
        c.attached = option ? name_length + 1 : 0;
    }
    if (option)
        offer_values(&c, option);
    else if (*c.typed == '-')
        offer_options(&c);
    else
        offer_operands(&c, count <= 1);
    text_format(&d->outputs.printed, "%s\n%s", c.heading, text_string(&c.offers));
}
