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

const char *json_string(Context *cx, const char *text) { return json_quote(&cx->arena, text); }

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
        "InterleavedAddrGenFast sfpi_inline v_block v_else v_endblock v_endif math_errhandling ";
    size_t length = strlen(name);
    /* Some macros start in capitals and go on in lower case, as ALU_ACC_CTRL_Fp32_enabled_RMW. */
    bool is_macro = strcspn(name, "abcdefghijklmnopqrstuvwxyz") > 1;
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
