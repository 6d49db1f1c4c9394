/* tuning.c: which tuning belongs to a program, and whether it still does. */
#include "compiler/driver/tune/tuning.h"

#include "compiler/ir/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The syntax of an entry point and of all that it names, without comments, layout or places. */
typedef struct {
    NameMap unseen; /* declarations, by name */
    Nodes reached;
    Context *cx;
    Text spelled;
} Outline;

static void note_declarations(Outline *o, const Node *file) {
    for (size_t i = 0; i < file->count; i++) {
        Node *declaration = file->args[i];
        if (declaration->op != OP_IMPORT)
            names_put(&o->cx->arena, &o->unseen, declaration->text, declaration);
        else if (declaration->count == 2)
            note_declarations(o, declaration->args[1]);
    }
}

static void reach(Outline *o, const char *name) {
    Node *declaration = names_get(&o->unseen, name);
    if (!declaration) return;
    names_put(&o->cx->arena, &o->unseen, name, NULL);
    nodes_push(o->cx, &o->reached, declaration);
}

static void spell(Outline *o, const Node *syntax) {
    text_format(&o->spelled, "(%s %" PRId64 " %s", op_info(syntax->op)->spelling, syntax->value.i,
                syntax->text ? syntax->text : "");
    if (syntax->op == OP_NAME || syntax->op == OP_CALL) reach(o, syntax->text);
    for (size_t i = 0; i < syntax->count; i++) spell(o, syntax->args[i]);
    text_add(&o->spelled, ")");
}

static uint64_t fingerprint(Context *cx, const Node *file, const char *entry) {
    Outline o = {.cx = cx, .spelled.arena = &cx->arena};
    note_declarations(&o, file);
    reach(&o, entry);
    for (size_t i = 0; i < o.reached.count; i++) spell(&o, o.reached.items[i]);
    return name_hash(text_string(&o.spelled));
}

/* A line of the file can hold no control character, and keeps no blank around a value. */
static void add_given(Driver *d, Tuning *tuning, const char *name, const char *value) {
    if (!value) return;
    char *setting = arena_format(d->arena, "%s=%s", name, value + strspn(value, " "));
    for (char *c = setting; *c; c++)
        if ((unsigned char)*c < ' ' || (*c == ' ' && !c[1])) *c = '?';
    LIST_PUSH(d->arena, &tuning->given, setting);
}

Tuning tuning_describe(Driver *d, const Program *program, const Node *function) {
    const Options *o = &d->options;
    Tuning tuning = {.entry = function->text,
                     .target = target_name(o->target),
                     .line = function->loc.line,
                     .fingerprint = fingerprint(d->cx, program->syntax, function->text)};
    for (size_t i = 0; i < o->defines.count; i++)
        add_given(d, &tuning, o->defines.items[i].name, o->defines.items[i].value);
    for (size_t i = 0; i < o->sizes.count; i++)
        add_given(d, &tuning, o->sizes.items[i].name,
                  arena_format(d->arena, "%" PRId64, o->sizes.items[i].value));
    add_given(d, &tuning, "--cpu", o->cpu);
    if (o->target == TARGET_TENSIX) add_given(d, &tuning, "--chip", o->chip ? o->chip : "wormhole");
    add_given(d, &tuning, "--cores", o->cores);
    return tuning;
}

/* The setting of the same name, or null. */
static const char *counterpart(const Tuning *tuning, const char *setting) {
    for (size_t i = 0; i < tuning->given.count; i++)
        if (!strncmp(tuning->given.items[i], setting, strcspn(setting, "=") + 1))
            return tuning->given.items[i];
    return NULL;
}

int tunings_agreement(const Tuning *a, const Tuning *b) {
    int count = 0;
    for (size_t i = 0; i < a->given.count; i++) {
        const char *other = counterpart(b, a->given.items[i]);
        if (other && strcmp(other, a->given.items[i]) != 0) return -1;
        count += other != NULL;
    }
    return count;
}

/* A fresh one before a stale one, then the one that agrees most, then the first. */
static const Tuning *closest(Tunings all, const Tuning *wanted) {
    const Tuning *best = NULL;
    int64_t best_score = INT64_MIN;
    for (const Tuning *t = all.items; t && t < all.items + all.count; t++) {
        if (strcmp(t->entry, wanted->entry) != 0 || strcmp(t->target, wanted->target) != 0)
            continue;
        int64_t score = (int64_t)(t->fingerprint == wanted->fingerprint) * INT32_MAX +
                        tunings_agreement(t, wanted);
        if (score <= best_score) continue;
        best = t;
        best_score = score;
    }
    return best;
}

static void warn_of_other_settings(Driver *d, const Tuning *tuning, const Tuning *wanted) {
    Strings then = {0}, now = {0};
    for (size_t i = 0; i < tuning->given.count; i++) {
        const char *other = counterpart(wanted, tuning->given.items[i]);
        if (!other || !strcmp(other, tuning->given.items[i])) continue;
        LIST_PUSH(d->arena, &then, tuning->given.items[i]);
        LIST_PUSH(d->arena, &now, other);
    }
    diag_warning(
        &d->cx->diagnostics, tuning->loc,
        "'%s' was tuned for %s, not %s, so it is compiled untuned; run 'tlc tune' for these",
        tuning->entry, list_in_words(d->arena, then), list_in_words(d->arena, now));
}

/* What is written above an entry point moves it, and the places in it. */
static Answer moved(Driver *d, Answer answer, uint32_t from, uint32_t to) {
    const char *place = answer.key.place, *colon = strchr(place, ':');
    int64_t line = strtol(place, NULL, 10);
    if (colon == strrchr(place, ':') && line >= from)
        answer.key.place = arena_format(d->arena, "%" PRId64 "%s", line - from + to, colon);
    return answer;
}

/* False if no tuning is for this function. */
static bool replay(Driver *d, Tunings all, const Program *program, const Node *function) {
    Tuning wanted = tuning_describe(d, program, function);
    const Tuning *tuning = closest(all, &wanted);
    if (!tuning) return false;
    if (tuning->fingerprint != wanted.fingerprint)
        diag_warning(&d->cx->diagnostics, tuning->loc,
                     "this tuning is stale: '%s' has changed since, so it is compiled untuned; run "
                     "'tlc tune' again",
                     tuning->entry);
    else if (tunings_agreement(tuning, &wanted) < 0)
        warn_of_other_settings(d, tuning, &wanted);
    else
        for (size_t i = 0; i < tuning->answers.count; i++)
            LIST_PUSH(d->arena, &d->cx->choices->answers,
                      moved(d, tuning->answers.items[i], tuning->line, wanted.line));
    return true;
}

bool tuning_replay(Driver *d, const Program *programs) {
    const Options *o = &d->options;
    Tunings all = {0};
    Strings entries = {0};
    bool applies = false;
    for (size_t i = 0; i < o->tunings.count; i++)
        if (!tunings_read(d, o->tunings.items[i], &all)) return false;
    for (size_t i = 0; i < o->files.count; i++) {
        const Node *module = programs[i].root;
        if (!programs[i].syntax)
            return FAIL_USAGE(d, "--tuning applies to source, and '%s' is IR", o->files.items[i]);
        for (size_t j = 0; j < module->count; j++) {
            applies |= replay(d, all, &programs[i], module->args[j]);
            LIST_PUSH(d->arena, &entries, arena_format(d->arena, "'%s'", module->args[j]->text));
        }
    }
    if (!applies && entries.count)
        diag_warning(&d->cx->diagnostics, file_loc(d, o->tunings.items[0]),
                     "nothing here is for %s on -t %s", list_in_words(d->arena, entries),
                     target_name(o->target));
    return true;
}

void tuning_warn_of_unused(Driver *d, const Node *module) {
    Answers answers = d->cx->choices->answers;
    for (size_t i = 0; i < module->count; i++) {
        for (size_t j = 0; j < answers.count; j++) {
            const Answer *answer = &answers.items[j];
            if (answer->is_used || strcmp(answer->key.entry, module->args[i]->text) != 0) continue;
            const char *reason =
                answer->is_asked
                    ? arena_format(d->arena, "does not offer %" PRId64 " for", answer->value)
                    : "has no choice";
            diag_warning(&d->cx->diagnostics, answer->origin,
                         "this line is stale, and is ignored: this build %s '%s' at %s; run 'tlc "
                         "tune' again",
                         reason, answer->key.name, answer->key.place);
        }
    }
}
