#include "backends/tensix/spell.h"

#include <ctype.h>
#include <string.h>

const char *cpp_identifier(Context *cx, const char *text) {
    Text name = {.arena = &cx->arena};
    if (!isalpha((unsigned char)*text)) text_add(&name, "v");
    for (; *text; text++) {
        if (isalnum((unsigned char)*text))
            text_append(&name, text, 1);
        else if (text[1] && text_string(&name)[name.length - 1] != '_')
            text_add(&name, "_");
    }
    return text_string(&name);
}

const char *cpp_string(Context *cx, const char *text) {
    Text out = {.arena = &cx->arena};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_format(&out,
                    *c == '\n'                                    ? "\\n"
                    : *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o"
                                                                  : "%c",
                    *c);
    return arena_format(&cx->arena, "\"%s\"", text_string(&out));
}

/* Of the well-formed UTF-8 character that starts here, or 0. */
static size_t character_length(const unsigned char *c) {
    size_t length = *c < 0x80   ? 1
                    : *c < 0xc2 ? 0
                    : *c < 0xe0 ? 2
                    : *c < 0xf0 ? 3
                    : *c < 0xf5 ? 4
                                : 0;
    for (size_t i = 1; i < length; i++)
        if ((c[i] & 0xc0) != 0x80) return 0;
    return length;
}

const char *json_string(Context *cx, const char *text) {
    Text out = {.arena = &cx->arena};
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        size_t length = character_length(c);
        if (length == 0 || *c < ' ' || *c == '"' || *c == '\\')
            text_format(&out, "\\u%04x", length ? *c : 0xfffd);
        else
            text_append(&out, (const char *)c, length);
        c += length ? length : 1;
    }
    return arena_format(&cx->arena, "\"%s\"", text_string(&out));
}

const char *citation(Context *cx, Loc loc) {
    if (!loc.source) return NULL;
    const char *slash = strrchr(loc.source->path, '/');
    char *text = arena_format(&cx->arena, "%s:%u", slash ? slash + 1 : loc.source->path, loc.line);
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '\\' || *c == '?') *c = '_';
    return text;
}

void reserve_name(Speller *speller, const char *name) {
    Arena *arena = &speller->cx->arena;
    bool *is_taken = arena_alloc(arena, sizeof *is_taken);
    *is_taken = true;
    names_put(arena, &speller->taken, name, is_taken);
    LIST_PUSH(arena, &speller->declared, is_taken);
}

/* Whether C++ or Metalium may have a meaning for the name that a variable would not hide. */
static bool is_special(Context *cx, const char *name) {
    static const char words[] =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
        "concept const const_cast consteval constexpr constinit continue co_await co_return "
        "co_yield decltype default delete do double dynamic_cast else enum explicit export extern "
        "false float for friend goto if inline int long mutable namespace new noexcept not not_eq "
        "nullptr operator or or_eq private protected public register reinterpret_cast requires "
        "return short signed sizeof static static_assert static_cast struct switch template this "
        "thread_local throw true try typedef typeid typename typeof union unsigned using virtual "
        "void volatile while xor xor_eq assert errno linux unix tt_l1_ptr tt_reg_ptr get_arg_val "
        "get_semaphore TensorAccessor TensorAccessorArgs InterleavedAddrGen "
        "InterleavedAddrGenFast ";
    size_t length = strlen(name);
    bool is_macro = length > 1 && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    bool is_type = length > 3 && !strcmp(name + length - 2, "_t") && strstr(name, "int");
    return is_macro || is_type || strstr(words, arena_format(&cx->arena, " %s ", name));
}

static bool is_taken(const Speller *speller, const char *name) {
    const bool *flag = names_get(&speller->taken, name);
    return flag && *flag;
}

const char *cpp_declare(Speller *speller, const Node *variable, const char *suffix) {
    Context *cx = speller->cx;
    const char *stem = cpp_identifier(cx, variable->text);
    if (!*suffix && is_special(cx, stem)) suffix = "_value";
    char *name = arena_format(&cx->arena, "%s%s", stem, suffix);
    for (int i = 2; is_taken(speller, name); i++)
        name = arena_format(&cx->arena, "%s%d%s", stem, i, suffix);
    reserve_name(speller, name);
    map_put(cx, &speller->names, variable, name);
    return name;
}

void close_scope(Speller *speller, size_t mark) {
    while (speller->declared.count > mark)
        *speller->declared.items[--speller->declared.count] = false;
}
