/* tuning_file.c: reads and writes tlc-tuning(5). */
#include "compiler/driver/tune/tuning.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "tlc-tuning"
#define BLANKS " \t"
#define NO_BREAK_SPACE "\u00a0"

enum { VERSION = 1, MAX_TUNING_BYTES = 1 << 20 };

typedef struct {
    Driver *d;
    Loc loc;    /* of the last word taken */
    char *line; /* without blanks at its end */
    char *rest;
} Reader;

#define REFUSE(r, ...) FAIL((r)->d, (r)->loc, __VA_ARGS__)

static const char *take(Reader *r, const char *ends) {
    r->rest += strspn(r->rest, BLANKS);
    size_t length = strcspn(r->rest, ends);
    r->loc.column = (uint32_t)(r->rest - r->line) + 1;
    r->loc.length = (uint32_t)length;
    r->rest += length;
    return arena_copy(r->d->arena, r->rest - length, length);
}

static bool take_name(Reader *r, const char *what, const char **name) {
    *name = take(r, BLANKS);
    return **name || REFUSE(r, "%s is missing here", what);
}

static bool take_number(Reader *r, const char *what, int base, uint64_t most, uint64_t *number) {
    const char *word = take(r, BLANKS);
    char *end;
    errno = 0;
    *number = strtoull(word, &end, base);
    return (isalnum((unsigned char)*word) && !*end && !errno && *number <= most) ||
           REFUSE(r, "expected %s, not '%s'", what, word);
}

static bool ends_here(Reader *r) {
    const char *rest = take(r, "");
    return !*rest || REFUSE(r, "unexpected '%s'; a comment takes a line of its own", rest);
}

static bool read_header(Reader *r, const char *word) {
    uint64_t version;
    if (strcmp(word, MAGIC) != 0)
        return REFUSE(r, "this is not a tuning file, which starts with '" MAGIC " %d'", VERSION);
    if (!take_number(r, "a version", 10, UINT64_MAX, &version)) return false;
    if (version > VERSION)
        return REFUSE(r,
                      "this tuning file has version %" PRIu64
                      ", which is newer than tlc " TLC_VERSION
                      " knows; it reads version %d. Update tlc, or remove the file and tune again",
                      version, VERSION);
    return (version || REFUSE(r, "there is no version 0")) && ends_here(r);
}

static bool is_place(const char *place) {
    const char *c = place + strlen(place);
    for (int part = 0; part < 2; part++) {
        const char *end = c;
        while (c > place && isdigit((unsigned char)c[-1])) c--;
        if (c == end || end - c > 9) return false;
        if (part == 1 && c == place) return true;
        if (c == place || c[-1] != ':') return false;
        c--;
    }
    return c > place;
}

static bool read_choice(Reader *r, Tuning *tuning) {
    Answer answer = {.key.entry = tuning->entry, .origin = r->loc};
    uint64_t value;
    if (!take_name(r, "the name of a choice", &answer.key.name) ||
        !take_number(r, "a whole number", 10, INT32_MAX, &value))
        return false;
    answer.value = (int64_t)value;
    if (strcmp(take(r, BLANKS), "at") != 0 || !is_place(answer.key.place = take(r, "")))
        return REFUSE(r, "expected a place here, as in 'choose depth 128 at 4:17'");
    for (size_t i = 0; i < tuning->answers.count; i++)
        if (same_choice(tuning->answers.items[i].key, answer.key))
            return REFUSE(r, "line %u has already chosen '%s' for this place",
                          tuning->answers.items[i].origin.line, answer.key.name);
    LIST_PUSH(r->d->arena, &tuning->answers, answer);
    return true;
}

static bool read_field(Reader *r, const char *word, Tuning *tuning) {
    if (!strcmp(word, "choose")) return read_choice(r, tuning);
    if (!strcmp(word, "target")) {
        tuning->target = take(r, BLANKS);
        for (unsigned target = TARGET_CPU; target <= TARGET_TENSIX; target *= 2)
            if (!strcmp(tuning->target, target_name((Target)target))) return ends_here(r);
        return REFUSE(r, "expected cpu, c or tensix, not '%s'", tuning->target);
    }
    if (!strcmp(word, "source")) {
        uint64_t line;
        if (!take_number(r, "the number of a line", 10, INT32_MAX, &line)) return false;
        tuning->line = (uint32_t)line;
        return take_number(r, "a fingerprint in hexadecimal", 16, UINT64_MAX,
                           &tuning->fingerprint) &&
               ends_here(r);
    }
    if (strcmp(word, "given") != 0)
        return REFUSE(r, "expected entry, target, source, given or choose, not '%s'", word);
    const char *setting = take(r, ""), *equals = strchr(setting, '=');
    if (!equals) return REFUSE(r, "expected NAME=VALUE, not '%s'", setting);
    LIST_PUSH(r->d->arena, &tuning->given,
              arena_format(r->d->arena, "%.*s=%s", (int)strcspn(setting, BLANKS "="), setting,
                           equals + 1 + strspn(equals + 1, BLANKS)));
    return true;
}

static bool is_complete(Driver *d, const Tuning *tuning) {
    return (tuning->target && tuning->line) || FAIL(d, tuning->loc, "this entry has no line '%s'",
                                                    tuning->target ? "source" : "target");
}

static bool read_lines(Driver *d, const Source *source, Tunings *tunings) {
    Reader r = {.d = d, .loc.source = source};
    Tuning *tuning = NULL;
    Text text = {.arena = d->arena};
    bool has_header = false;
    for (char *lines = arena_copy(d->arena, source->text, source->length); lines;) {
        r.line = r.rest = strsep(&lines, "\n");
        r.loc.line++;
        for (char *c = r.line; (c = strstr(c, NO_BREAK_SPACE));) c[0] = c[1] = ' ';
        for (size_t end = strlen(r.line); end && strchr(BLANKS, r.line[end - 1]);)
            r.line[--end] = '\0';
        const char *word = take(&r, BLANKS);
        if (!*word || (*word == '#' && !tuning)) continue;
        if (!has_header) {
            if (!(has_header = read_header(&r, word))) return false;
            continue;
        }
        if (!strcmp(word, "entry")) {
            if (tuning && !is_complete(d, tuning)) return false;
            LIST_PUSH(d->arena, tunings, (Tuning){.loc = r.loc});
            tuning = &tunings->items[tunings->count - 1];
            text = (Text){.arena = d->arena};
            if (!take_name(&r, "the name of an entry point", &tuning->entry) || !ends_here(&r))
                return false;
        } else if (!tuning) {
            return REFUSE(&r, "expected 'entry NAME' before '%s'", word);
        } else if (*word != '#' && !read_field(&r, word, tuning)) {
            return false;
        }
        text_format(&text, "%s\n", r.line);
        tuning->text = text_string(&text);
    }
    if (!has_header) return FAIL(d, (Loc){.source = source}, "this tuning file is empty");
    return !tuning || is_complete(d, tuning);
}

bool tunings_read(Driver *d, const char *path, Tunings *tunings) {
    char *bytes;
    size_t size;
    if (!runtime_ok(d, tl_os_read(path, MAX_TUNING_BYTES, &bytes, &size))) return false;
    const Source *source = source_new(d->arena, path, bytes, size);
    free(bytes);
    if (strlen(source->text) < source->length)
        return FAIL(d, file_loc(d, path),
                    "a tuning file is text in UTF-8; if this is one, save it again as that");
    return read_lines(d, source, tunings);
}

void tuning_spell(Driver *d, Tuning *tuning, const char *comment) {
    Text text = {.arena = d->arena};
    text_format(&text, "entry %s\ntarget %s\nsource %u %016" PRIx64 "\n", tuning->entry,
                tuning->target, tuning->line, tuning->fingerprint);
    for (size_t i = 0; i < tuning->given.count; i++)
        text_format(&text, "given %s\n", tuning->given.items[i]);
    text_format(&text, "# %s\n", comment);
    for (size_t i = 0; i < tuning->answers.count; i++) {
        const Answer *answer = &tuning->answers.items[i];
        text_format(&text, "choose %s %" PRId64 " at %s\n", answer->key.name, answer->value,
                    answer->key.place);
    }
    tuning->text = text_string(&text);
}

Text tunings_text(Driver *d, Tunings tunings) {
    Text text = {.arena = d->arena};
    text_format(&text, MAGIC " %d\n# " GENERATED_MARK " See tlc-tuning(5).\n", VERSION);
    for (size_t i = 0; i < tunings.count; i++) text_format(&text, "\n%s", tunings.items[i].text);
    return text;
}
