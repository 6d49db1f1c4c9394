/* options.c: reads the command line, and refuses what makes no sense before any file is opened. */
#include "compiler/driver/option_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_THREADS = 1024 };

/* In the order of their bits. */
static const char *const target_names[] = {"cpu", "c", "tensix", "ref"};
static const char *const command_names[] = {"tlc FILE", "tlc run", "tlc check", "tlc profile"};
static const char *const planned_commands[] = {"test", "bench", "tune", "reduce", "fmt", "lsp"};

typedef struct {
    Context *cx;
    Options *options;
    char *const *next, *const *end;
    LIST(const Option *) given;
} Parser;

#define REFUSE(p, ...) (diag_error(&(p)->cx->diagnostics, (Loc){0}, __VA_ARGS__), false)

const char *target_name(Target target) { return target_names[__builtin_ctz(target)]; }

bool emits_source(const Options *options) { return options->emit && !strcmp(options->emit, "tl"); }

bool has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && !strcasecmp(path + length - wanted, suffix);
}

const char *did_you_mean(Context *cx, const Suggestion *suggestion, const char *prefix) {
    if (!suggestion->best) return "";
    return arena_format(&cx->arena, "; did you mean '%s%s'?", prefix, suggestion->best);
}

/* The length of the identifier that `text` starts with. */
static size_t name_length(const char *text) {
    size_t length = 0;
    if (isdigit((unsigned char)*text)) return 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
    return length;
}

/* The length of the NAME in NAME=VALUE, which may be a struct's field; 0 for any other word. */
static size_t assigned_length(const char *word) {
    size_t length = name_length(word);
    while (length && word[length] == '.' && name_length(word + length + 1))
        length += 1 + name_length(word + length + 1);
    return word[length] == '=' ? length : 0;
}

static const char *spelling(const Option *option) {
    return option->full ? option->full : option->brief;
}

static bool read_count(const char *text, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool set_target(Parser *p, const char *name) {
    for (size_t i = 0; i < COUNT_OF(target_names); i++) {
        if (strcmp(name, target_names[i]) != 0) continue;
        p->options->target = (Target)(1 << i);
        return true;
    }
    return REFUSE(p, "unknown target '%s'; the targets are cpu, c, tensix and ref", name);
}

/* As with cc, a later -D of one name replaces an earlier one. */
static bool add_define(Parser *p, const char *text) {
    size_t length = assigned_length(text);
    if (!length || !text[length + 1]) return REFUSE(p, "-D needs NAME=VALUE, not '%s'", text);
    Define define = {arena_copy(&p->cx->arena, text, length), text + length + 1, false};
    for (size_t i = 0; i < p->options->defines.count; i++) {
        if (strcmp(p->options->defines.items[i].name, define.name) != 0) continue;
        p->options->defines.items[i] = define;
        return true;
    }
    LIST_PUSH(&p->cx->arena, &p->options->defines, define);
    return true;
}

static bool set_option(Parser *p, const Option *option, const char *value) {
    uint64_t count;
    switch (option->kind) {
    case OPTION_TEXT: *(const char **)((char *)p->options + option->field) = value; break;
    case OPTION_LIST:
        LIST_PUSH(&p->cx->arena, (Strings *)((char *)p->options + option->field), value);
        break;
    case OPTION_TARGET: return set_target(p, value);
    case OPTION_DEFINE: return add_define(p, value);
    case OPTION_THREADS:
        if (!read_count(value, &count) || count < 1 || count > MAX_THREADS)
            return REFUSE(p, "--threads needs a number from 1 to %d, not '%s'", MAX_THREADS, value);
        p->options->threads = (int)count;
        break;
    case OPTION_SEED:
        if (read_count(value, &p->options->seed)) break;
        return REFUSE(p, "--seed needs a whole number from 0 to 2^64 - 1, not '%s'", value);
    }
    return true;
}

/* *attached is the value of -oVALUE or --option=VALUE, else null. */
static const Option *find_option(const char *word, const char **attached) {
    for (const Option *option = option_table; option->brief || option->full; option++) {
        const char *name = word[1] == '-' ? option->full : option->brief;
        if (!name || strncmp(word, name, strlen(name)) != 0) continue;
        const char *rest = word + strlen(name);
        if (*rest && (word[1] == '-' ? *rest != '=' : !option->value)) continue;
        *attached = !*rest ? NULL : word[1] == '-' ? rest + 1 : rest;
        return option;
    }
    return NULL;
}

static void add_dashed_argument(Parser *p, const char *word) {
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : p->next < p->end ? *p->next++ : NULL;
    Argument argument = {arena_copy(&p->cx->arena, word, length), value, true};
    LIST_PUSH(&p->cx->arena, &p->options->arguments, argument);
}

static bool parse_option(Parser *p, const char *word) {
    const char *value = NULL;
    const Option *option = find_option(word, &value);
    if (!option && word[1] == '-' && makes_a_call(p->options) && p->options->files.count) {
        add_dashed_argument(p, word + 2);
        return true;
    }
    if (!option) {
        const char *name = word + strspn(word, "-");
        Suggestion suggestion = {.word = arena_copy(&p->cx->arena, name, strcspn(name, "="))};
        options_suggest(&suggestion);
        return REFUSE(p, "unknown option '%s'%s", word, did_you_mean(p->cx, &suggestion, "--"));
    }
    if (!option->value && value) return REFUSE(p, "%s takes no value", spelling(option));
    if (option->value && !value && p->next < p->end) value = *p->next++;
    if (option->value && (!value || (!*value && option->field != offsetof(Options, prefix))))
        return REFUSE(p, "%s needs a value: %s %s", spelling(option), spelling(option),
                      option->value);
    LIST_PUSH(&p->cx->arena, &p->given, option);
    return set_option(p, option, value ? value : word);
}

static bool parse_operand(Parser *p, const char *word) {
    Options *options = p->options;
    bool is_source = has_suffix(word, ".tl") || has_suffix(word, ".sx");
    size_t length = assigned_length(word);
    /* Once there is a program to run, config=a.json is a string for it. */
    bool is_argument = length && makes_a_call(options) && options->files.count;
    bool may_simulate =
        makes_a_call(options) || (options->command == COMMAND_CHECK && !options->files.count);
    if (!is_argument && (is_source || (may_simulate && has_suffix(word, ".json")))) {
        LIST_PUSH(&p->cx->arena, &options->files, word);
        return true;
    }
    if (length && options->command == COMMAND_COMPILE)
        return REFUSE(p, "'%s' is an argument for 'tlc run'; to fix a size, write -D %s", word,
                      word);
    if (length) {
        Argument argument = {arena_copy(&p->cx->arena, word, length), word + length + 1, false};
        LIST_PUSH(&p->cx->arena, &options->arguments, argument);
        return true;
    }
    if (makes_a_call(options))
        return REFUSE(p, "'%s' is not a .tl, .sx or program.json file, nor NAME=VALUE", word);
    if (has_suffix(word, ".json"))
        return REFUSE(
            p, "'%s' can only be given to 'tlc run' or 'tlc profile', or alone to 'tlc check'",
            word);
    return REFUSE(p, "'%s' is not a .tl or .sx file", word);
}

static bool parse_command(Parser *p) {
    p->options->command = COMMAND_COMPILE;
    if (p->next == p->end || !**p->next || (*p->next)[name_length(*p->next)]) return true;
    const char *word = *p->next++;
    Suggestion suggestion = {.word = word};
    for (size_t i = 1; i < COUNT_OF(command_names); i++) {
        const char *name = command_names[i] + strlen("tlc ");
        p->options->command = (Command)(1 << i);
        if (!strcmp(word, name)) return true;
        suggestion_consider(&suggestion, name);
    }
    for (size_t i = 0; i < COUNT_OF(planned_commands); i++)
        if (!strcmp(word, planned_commands[i]))
            return REFUSE(p, "'tlc %s' is not supported yet", word);
    return REFUSE(p, "'%s' is not a command, nor a .tl or .sx file%s", word,
                  did_you_mean(p->cx, &suggestion, ""));
}

static bool options_apply(Parser *p) {
    const Options *options = p->options;
    for (size_t i = 0; i < p->given.count; i++) {
        const Option *option = p->given.items[i];
        if (!(option->commands & options->command))
            return REFUSE(p, "%s does not apply to '%s'%s", spelling(option),
                          command_names[__builtin_ctz(options->command)],
                          option->field == offsetof(Options, output) ? "; 'tlc run' has --out"
                                                                     : "");
        if (!(option->targets & options->target))
            return REFUSE(p, "%s does not apply to -t %s; it is for -t %s", spelling(option),
                          target_name(options->target), target_name((Target)option->targets));
    }
    return true;
}

static bool options_agree(Parser *p) {
    const Options *o = p->options;
    if (o->emit && !emits_source(o) && strcmp(o->emit, "sx") != 0)
        return REFUSE(p, "--emit takes 'sx' or 'tl', not '%s'", o->emit);
    if (o->after && !o->emit) return REFUSE(p, "--after needs --emit");
    if (o->prefix && o->prefix[name_length(o->prefix)])
        return REFUSE(p, "--prefix '%s' cannot start a name in C", o->prefix);
    if ((o->dependency_file || o->phony_dependencies) && !o->dependencies)
        return REFUSE(p, "%s needs -MD", o->dependency_file ? "-MF" : "-MP");
    if (o->dependencies && !o->output) return REFUSE(p, "-MD needs -o");
    if (o->out && !has_suffix(o->out, ".safetensors") && !has_suffix(o->out, ".npy"))
        return REFUSE(p, "--out needs a .safetensors or .npy file, not '%s'", o->out);
    if (!o->files.count && !o->list_passes) return REFUSE(p, "no input file; see 'tlc --help'");
    const char *single = o->command == COMMAND_RUN       ? "'tlc run'"
                         : o->command == COMMAND_PROFILE ? "'tlc profile'"
                         : o->target == TARGET_TENSIX    ? "-t tensix"
                         : o->emit                       ? "--emit"
                         : o->dump_folder                ? "--dump-ir"
                                                         : NULL;
    if (single && o->files.count > 1)
        return REFUSE(p, "%s takes one file, but '%s' is a second", single, o->files.items[1]);
    return true;
}

bool options_parse(Context *cx, int count, char *const *words, Options *options) {
    Parser p = {.cx = cx, .options = options, .next = words, .end = words + count};
    if (!parse_command(&p)) return false;
    for (bool only_operands = false; p.next < p.end;) {
        const char *word = *p.next++;
        if (!only_operands && !strcmp(word, "--"))
            only_operands = true;
        else if (only_operands || *word != '-' ? !parse_operand(&p, word) : !parse_option(&p, word))
            return false;
    }
    if (options->help || options->version) return true;
    bool simulates = options->files.count && has_suffix(options->files.items[0], ".json");
    options->names_target = options->target != 0;
    if (!options->target && options->command == COMMAND_CHECK && (options->chip || options->cores))
        options->target = TARGET_REF;
    if (!options->target) options->target = simulates ? TARGET_TENSIX : TARGET_CPU;
    if (options->command == COMMAND_PROFILE && options->target != TARGET_TENSIX)
        return REFUSE(&p, "'tlc profile' is not supported yet on -t %s; it needs -t tensix",
                      target_name(options->target));
    return options_apply(&p) && options_agree(&p);
}
