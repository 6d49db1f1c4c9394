/* options.c: reads the command line, and refuses what makes no sense before any file is opened. */
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/cli/option_table.h"
#include "compiler/driver/files/paths.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, MAX_SECONDS = 1000000 };

/* In the order of their bits. */
static const char *const target_names[] = {"cpu", "c", "tensix", "ref"};

typedef struct {
    Context *cx;
    Options *options;
    char *const *next, *const *end;
} Parser;

#define REFUSE(p, ...) (diag_error(&(p)->cx->diagnostics, (Loc){0}, __VA_ARGS__), false)

const char *target_name(Target target) { return target_names[__builtin_ctz(target)]; }

bool emits_json(const Options *options) { return options->emit && !strcmp(options->emit, "json"); }
bool emits_source(const Options *options) { return options->emit && !strcmp(options->emit, "tl"); }

const char *did_you_mean(Context *cx, const Suggestion *suggestion, const char *prefix) {
    if (!suggestion->best) return "";
    return arena_format(&cx->arena, "; did you mean '%s%s'?", prefix, suggestion->best);
}

/* The length of the identifier that `text` starts with. */
static size_t name_length(const char *text) {
    size_t length = 0;
    if (isdigit((unsigned char)*text)) return 0;
    while (is_name_character(text[length])) length++;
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

const char *option_value(const Options *options, const char *name) {
    for (size_t i = options->given.count; i--;)
        if (!strcmp(spelling(options->given.items[i].option), name))
            return options->given.items[i].value;
    return NULL;
}

static bool takes_arguments(const Options *options) {
    return makes_a_call(options) || options->command == COMMAND_TEST;
}

/* Without -t, these two try each target, which takes the options that suit it. */
static bool tries_all_targets(const Options *options) {
    return (options->command & (COMMAND_TEST | COMMAND_REDUCE)) && !options->names_target;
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

static bool add_sizes(Parser *p, const char *list) {
    GivenSizes *sizes = &p->options->sizes;
    for (char *rest = arena_copy(&p->cx->arena, list, strlen(list)); rest;) {
        char *name = strsep(&rest, ",");
        name += strspn(name, " ");
        size_t length = assigned_length(name), i = 0;
        uint64_t value;
        if (!length || !read_count(name + length + 1, &value) || value > INT64_MAX)
            return REFUSE(p, "--sizes needs names and whole numbers, as in M=4,N=8, not '%s'",
                          list);
        name[length] = '\0';
        while (i < sizes->count && strcmp(sizes->items[i].name, name) != 0) i++;
        if (i == sizes->count) LIST_PUSH(&p->cx->arena, sizes, (GivenSize){name, 0});
        sizes->items[i].value = (int64_t)value;
    }
    return true;
}

static bool set_number(Parser *p, const Option *option, const char *text) {
    char *end;
    double number = strtod(text, &end);
    *(double *)((char *)p->options + option->field) = number;
    if (option->kind == OPTION_SHARE)
        return (!*end && number >= 0 && number <= 1) ||
               REFUSE(p, "%s needs a number from 0 to 1, not '%s'", spelling(option), text);
    return ((!*end || !strcmp(end, "s")) && number > 0 && number <= MAX_SECONDS) ||
           REFUSE(p, "%s needs a number of seconds above 0, and at most %d, not '%s'",
                  spelling(option), MAX_SECONDS, text);
}

static bool set_option(Parser *p, const Option *option, const char *value) {
    uint64_t count;
    switch (option->kind) {
    case OPTION_TEXT: *(const char **)((char *)p->options + option->field) = value; break;
    case OPTION_LIST:
        LIST_PUSH(&p->cx->arena, (Strings *)((char *)p->options + option->field), value);
        break;
    case OPTION_OTHER: break;
    case OPTION_TARGET: return set_target(p, value);
    case OPTION_DEFINE: return add_define(p, value);
    case OPTION_SIZES: return add_sizes(p, value);
    case OPTION_SECONDS:
    case OPTION_SHARE: return set_number(p, option, value);
    case OPTION_THREADS:
        if (!read_count(value, &count) || count < 1 || count > MAX_THREADS)
            return REFUSE(p, "%s needs a number from 1 to %d, not '%s'", option->full, MAX_THREADS,
                          value);
        p->options->threads = (int)count;
        break;
    case OPTION_SEED:
        if (read_count(value, &p->options->seed)) break;
        return REFUSE(p, "--seed needs a whole number from 0 to 2^64 - 1, not '%s'", value);
    }
    return true;
}

/* *attached is the value of -oVALUE or --option=VALUE, else null. Of several rows with one
 * spelling, it gives the command's own. */
static const Option *find_option(Command command, const char *word, const char **attached) {
    const Option *found = NULL;
    for (const Option *option = option_table; option->brief || option->full; option++) {
        const char *name = word[1] == '-' ? option->full : option->brief;
        if (!name || !starts_with(word, name)) continue;
        const char *rest = word + strlen(name);
        if (*rest && (word[1] == '-' ? *rest != '=' : !option->value)) continue;
        *attached = !*rest ? NULL : word[1] == '-' ? rest + 1 : rest;
        if (!found || option->commands & command) found = option;
    }
    return found;
}

static void add_dashed_argument(Parser *p, const char *word) {
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : p->next < p->end ? *p->next++ : NULL;
    Argument argument = {arena_copy(&p->cx->arena, word, length), value, true};
    LIST_PUSH(&p->cx->arena, &p->options->arguments, argument);
}

static bool parse_option(Parser *p, const char *word) {
    const char *value = NULL;
    const Option *option = find_option(p->options->command, word, &value);
    bool is_own = option && option->commands & p->options->command;
    if (!is_own && word[1] == '-' && takes_arguments(p->options) && p->options->files.count) {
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
    if (value && has_suffix(value, "\r"))
        return REFUSE(p, "the value of %s ends in a control character", spelling(option));
    LIST_PUSH(&p->cx->arena, &p->options->given, (GivenOption){option, value ? value : word});
    return set_option(p, option, value ? value : word);
}

static bool parse_operand(Parser *p, const char *word) {
    Options *options = p->options;
    bool is_source = command_row(options->command)->operands == FILES_ANY ||
                     has_suffix(word, ".tl") || has_suffix(word, ".sx");
    size_t length = assigned_length(word);
    /* Once there is a program to run, config=a.json is a string for it. */
    bool is_argument = length && takes_arguments(options) && options->files.count;
    bool may_simulate = options->command & (COMMAND_RUN | COMMAND_PROFILE) ||
                        (options->command == COMMAND_CHECK && !options->files.count);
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
    if (options->command & (COMMAND_RUN | COMMAND_PROFILE))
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
    for (const CommandRow *row = command_table; row->name; row++) {
        p->options->command = row->command;
        if (!strcmp(word, row->name)) return true;
        if (*row->name) suggestion_consider(&suggestion, row->name);
    }
    const char *advice = did_you_mean(p->cx, &suggestion, "");
    return REFUSE(p, "'%s' is not a command, nor a .tl or .sx file%s", word,
                  *advice ? advice : "; see 'tlc --help'");
}

static const char *title_of(Parser *p) { return command_title(&p->cx->arena, p->options->command); }

static const char *targets_in_words(Parser *p, unsigned targets) {
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(target_names); i++)
        if (targets & 1U << i) LIST_PUSH(&p->cx->arena, &names, target_names[i]);
    return list_in_words(&p->cx->arena, names);
}

static bool target_suits_command(Parser *p) {
    unsigned targets = command_row(p->options->command)->targets;
    return targets & p->options->target ||
           REFUSE(p, "'%s' does not apply to -t %s; it is for -t %s", title_of(p),
                  target_name(p->options->target), targets_in_words(p, targets));
}

static bool options_apply(Parser *p) {
    const Options *options = p->options;
    for (size_t i = 0; i < options->given.count; i++) {
        const Option *option = options->given.items[i].option;
        if (!(option->commands & options->command))
            return REFUSE(p, "%s does not apply to '%s'%s", spelling(option), title_of(p),
                          option->field == offsetof(Options, output) &&
                                  options->command == COMMAND_RUN
                              ? "; 'tlc run' has --out"
                              : "");
        if (!(option->targets & options->target) && !tries_all_targets(options))
            return REFUSE(p, "%s does not apply to -t %s; it is for -t %s", spelling(option),
                          target_name(options->target), targets_in_words(p, option->targets));
    }
    return true;
}

static bool options_agree(Parser *p) {
    const Options *o = p->options;
    const char *style = option_value(o, "--diagnostics");
    if (style && strcmp(style, "plain") != 0 && strcmp(style, "color") != 0 &&
        strcmp(style, "json") != 0)
        return REFUSE(p, "--diagnostics takes 'plain', 'color' or 'json', not '%s'", style);
    if (o->emit && !emits_source(o) && !emits_json(o) && strcmp(o->emit, "sx") != 0)
        return REFUSE(p, "--emit takes 'sx', 'tl' or 'json', not '%s'", o->emit);
    if (o->after && emits_json(o)) return REFUSE(p, "--after does not apply to --emit json");
    if (o->after && !o->emit) return REFUSE(p, "--after needs --emit");
    if (o->prefix && o->prefix[name_length(o->prefix)])
        return REFUSE(p, "--prefix '%s' cannot start a name in C", o->prefix);
    const char *detail = o->dependency_file      ? "-MF"
                         : o->phony_dependencies ? "-MP"
                                                 : o->plain_dependencies;
    if (detail && !o->dependencies) return REFUSE(p, "%s needs -MD", detail);
    if (o->dependencies && (!o->output || !strcmp(o->output, "-")))
        return REFUSE(p, "-MD needs -o, with a file");
    if (o->out && !has_suffix(o->out, ".safetensors") && !has_suffix(o->out, ".npy"))
        return REFUSE(p, "--out needs a .safetensors or .npy file, not '%s'", o->out);
    if (o->skipped.count && tries_all_targets(o))
        return REFUSE(p, "--skip needs -t here, since each target has passes of its own");
    Operands operands = command_row(o->command)->operands;
    if (operands == FILES_ANY) return true;
    if (!o->files.count && !o->list_passes) return REFUSE(p, "no input file; see 'tlc --help'");
    const char *title = arena_format(&p->cx->arena, "'%s'", title_of(p));
    const char *single = operands == FILES_ONE        ? title
                         : o->target == TARGET_TENSIX ? "-t tensix"
                         : o->emit                    ? "--emit"
                         : o->dump_folder             ? "--dump-ir"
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
    return target_suits_command(&p) && options_apply(&p) && options_agree(&p);
}

void options_note_pasted(Context *cx, int count, char *const *words, bool is_misused) {
    static const struct {
        const char *text, *remedy;
        bool is_unseen; /* the others are common in strings, and show in any message */
    } marks[] = {
        {"\r", "a carriage return; save the script with LF line ends", true},
        {"\u00a0", "a no-break space; type a plain one", true},
        {"\u2013", "an en dash; type - or --", false},
        {"\u2014", "an em dash; type --", false},
        {"\u2212", "a minus sign; type -", false},
        {"\u201c", "curly quotes; type straight ones", false},
        {"\u2018", "curly quotes; type straight ones", false},
    };
    for (int i = 0; i < count; i++) {
        for (size_t j = 0; j < COUNT_OF(marks); j++) {
            if (!strstr(words[i], marks[j].text) || !(marks[j].is_unseen || is_misused)) continue;
            diag_note(&cx->diagnostics, (Loc){0}, "word %d of the command has %s", i + 2,
                      marks[j].remedy);
            return;
        }
    }
}
