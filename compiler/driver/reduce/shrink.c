/* Greedy: an edit that keeps the symptom stays, and the rounds go on until one keeps none. No text
 * is tried twice, so it ends. */
#include "compiler/driver/reduce/shrink.h"

#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/imports.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/reduce/edits.h"
#include "compiler/driver/reduce/unparse.h"
#include "runtime/host.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += *text == '\n';
    return count;
}

static bool is_new(Shrinker *s, const Specimen *specimen) {
    Options options = specimen->options;
    options.sizes = specimen->at.sizes;
    uint64_t hash = name_hash(command_line_for(s->d, &options, COMMAND_TEST));
    const char *key =
        arena_format(s->d->arena, "%" PRIx64 " %" PRIx64, name_hash(specimen->text), hash);
    if (names_get(&s->seen, key)) return false;
    names_put(s->d->arena, &s->seen, key, s);
    return true;
}

/* Makes it the best, if it shows the symptom. */
static bool attempt(Shrinker *s, Specimen specimen) {
    s->is_stopped |= s->kept && tl_clock() > s->deadline;
    if (s->is_stopped || !is_new(s, &specimen)) return false;
    Showing showing = symptom_try(s->d, &s->symptom, &specimen);
    s->tried++;
    s->has_failed = showing == SYMPTOM_UNTRIED;
    s->is_stopped = s->has_failed || showing == SYMPTOM_INTERRUPTED;
    if (showing != SYMPTOM_SHOWS) return false;
    s->kept++;
    s->best = specimen;
    s->best.text = arena_format(s->d->arena, "%s", specimen.text);
    if (s->symptom.finding.has_case) s->best.at.sizes = s->symptom.finding.at.sizes;
    if (s->progress.columns)
        progress_show(&s->progress, false, "%zu lines, after %zu attempts",
                      count_lines(s->best.text) - 1, s->tried);
    return true;
}

static bool attempt_syntax(Shrinker *s, Specimen specimen, Node *syntax) {
    Arena scratch = {0};
    Text text = {.arena = &scratch};
    text_add(&text, SPECIMEN_HEADING);
    unparse(syntax, &text);
    specimen.text = text_string(&text);
    bool is_kept = attempt(s, specimen);
    if (is_kept) s->syntax = syntax;
    arena_free(&scratch);
    return is_kept;
}

static bool attempt_size(Shrinker *s, size_t index, int64_t value) {
    Specimen specimen = s->best;
    specimen.at.sizes = (GivenSizes){0};
    for (size_t i = 0; i < s->best.at.sizes.count; i++) {
        GivenSize size = s->best.at.sizes.items[i];
        LIST_PUSH(s->d->arena, &specimen.at.sizes,
                  (GivenSize){size.name, i == index ? value : size.value});
    }
    return attempt(s, specimen);
}

static int64_t size_at(const Shrinker *s, size_t index) {
    return index < s->best.at.sizes.count ? s->best.at.sizes.items[index].value : 0;
}

static void shrink_sizes(Shrinker *s) {
    for (size_t i = 0; i < s->best.at.sizes.count; i++) {
        if (size_at(s, i) <= 1 || attempt_size(s, i, 1)) continue;
        for (int64_t step = size_at(s, i) / 2; step && !s->is_stopped;)
            if (step >= size_at(s, i) || !attempt_size(s, i, size_at(s, i) - step)) step /= 2;
    }
}

/* A list without one of its items, in new memory. */
#define LIST_DROP(arena, list, index)                                    \
    do {                                                                 \
        __typeof__(*(list)) whole_ = *(list);                            \
        (list)->items = NULL;                                            \
        (list)->count = (list)->capacity = 0;                            \
        for (size_t i_ = 0; i_ < whole_.count; i_++)                     \
            if (i_ != (index)) LIST_PUSH(arena, list, whole_.items[i_]); \
    } while (0)

/* Made-up values leave the report with no need of other files. */
static void drop_options(Shrinker *s) {
    Arena *arena = s->d->arena;
    Specimen specimen = s->best;
    specimen.options = options_without(arena, &specimen.options, "--in");
    specimen.options.in = NULL;
    attempt(s, specimen);
    for (size_t i = s->best.options.arguments.count; i-- > 0;) {
        specimen = s->best;
        LIST_DROP(arena, &specimen.options.arguments, i);
        attempt(s, specimen);
    }
    for (size_t i = s->best.options.defines.count; i-- > 0;) {
        specimen = s->best;
        LIST_DROP(arena, &specimen.options.defines, i);
        attempt(s, specimen);
    }
}

static bool send_types(Driver *d, void *state) {
    const Shrinker *s = state;
    trial_allow(s->symptom.timeout);
    if (!specimen_place(d, &s->symptom, &s->best, &d->options)) return false;
    d->options = (Options){COMMAND_CHECK, TARGET_REF, .files = d->options.files,
                           .defines = d->options.defines};
    const Program *program = pipeline_load(d);
    for (size_t i = 0; program && i < program->root->count; i++) {
        const Node *function = program->root->args[i], *body = ir_last(function);
        for (size_t j = 0; j < body->count; j++) {
            const Node *variable = ir_defined(body->args[j]);
            if (!variable) continue;
            trial_send_string(arena_format(d->arena, "%s %s", function->text, variable->text));
            trial_send_string(ir_describe(d->cx, variable->type));
        }
    }
    return true;
}

static void learn_types(Shrinker *s, Reviser *reviser) {
    Trial trial;
    s->has_failed |= !trial_run(s->d, s->d->arena, send_types, s, &trial);
    s->is_stopped |= s->has_failed;
    for (const char *name, *type;
         (name = trial_take_string(&trial)) && (type = trial_take_string(&trial));)
        names_put(s->d->arena, &reviser->types, name, (void *)type);
}

/* After an edit that stays, the same place is looked at again. */
static void edit_everywhere(Shrinker *s, EditKind kind) {
    Context *cx = s->d->cx;
    Reviser reviser = {.cx = cx};
    if (kind == EDIT_PARAMETERS) learn_types(s, &reviser);
    Sites sites = sites_of(&cx->arena, s->syntax);
    for (size_t i = 0; i < sites.count && !s->is_stopped;) {
        Nodes edits = edits_at(&reviser, kind, sites.items[i]);
        bool is_kept = false;
        for (size_t j = 0; j < edits.count && !is_kept && !s->is_stopped; j++)
            is_kept = attempt_syntax(
                s, s->best, syntax_replace(cx, s->syntax, sites.items[i].node, edits.items[j]));
        if (is_kept) sites = sites_of(&cx->arena, s->syntax);
        i += !is_kept;
    }
}

static const char *past_lines(const char *text, size_t count) {
    for (; count; count--) text = strchr(text, '\n') + 1;
    return text;
}

static void drop_lines(Shrinker *s) {
    for (size_t length = count_lines(s->best.text) / 2; length; length /= 2) {
        for (size_t end = count_lines(s->best.text); end > length && !s->is_stopped;
             end -= length) {
            Arena scratch = {0};
            Specimen specimen = s->best;
            const char *cut = past_lines(specimen.text, end - length);
            specimen.text = arena_format(&scratch, "%.*s%s", (int)(cut - specimen.text),
                                         specimen.text, past_lines(cut, length));
            attempt(s, specimen);
            arena_free(&scratch);
        }
    }
}

static bool parse_in_child(Driver *d, void *source) {
    trial_allow(USUAL_TIMEOUT);
    return parse_with_imports(d, source);
}

/* As one file, with each -D written into it if that keeps the symptom. */
static void begin_with_syntax(Shrinker *s, const Source *source) {
    Driver *d = s->d;
    Trial trial;
    s->is_stopped = s->has_failed = !trial_run(d, d->arena, parse_in_child, (void *)source, &trial);
    Node *file =
        !s->has_failed && trial.ending == TRIAL_DONE ? parse_with_imports(d, source) : NULL;
    if (!file) return;
    file = syntax_flatten(d->cx, file);
    Specimen bare = s->best;
    bare.options.defines.count = 0;
    Node *whole =
        syntax_with_defines(d->cx, file, d->options.defines.items, d->options.defines.count);
    if (!whole || !attempt_syntax(s, bare, whole)) attempt_syntax(s, s->best, file);
}

static void begin_with_text(Shrinker *s, const Source *source) {
    Driver *d = s->d;
    Specimen specimen = s->best;
    bool is_ended = !source->length || source->text[source->length - 1] == '\n';
    specimen.text =
        arena_format(d->arena, SPECIMEN_HEADING "%s%s", source->text, is_ended ? "" : "\n");
    const char *folder = path_folder(d, source->path);
    if (strstr(source->text, "import"))
        specimen.options =
            options_with_imports_from(d->arena, &specimen.options, *folder ? folder : ".");
    attempt(s, specimen);
}

bool shrink(Shrinker *s, const Source *source) {
    begin_with_syntax(s, source);
    if (!s->kept) begin_with_text(s, source);
    if (!s->kept) return false;
    for (size_t before = 0; s->kept > before && !s->is_stopped;) {
        before = s->kept;
        if (!s->symptom.command.count) drop_options(s);
        shrink_sizes(s);
        if (!s->syntax) drop_lines(s);
        /* The fine edits are many, and wait until the bold ones have done what they can. */
        for (EditKind kind = 0; s->syntax && kind < EDIT_KINDS && !s->is_stopped; kind++)
            if (kind < EDIT_EXPRESSIONS || s->kept == before) edit_everywhere(s, kind);
        if (!s->progress.columns && s->kept > before)
            progress_show(&s->progress, true, "%zu lines, after %zu attempts",
                          count_lines(s->best.text) - 1, s->tried);
    }
    return true;
}
