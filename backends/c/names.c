#include "backends/c/names.h"

#include "compiler/base/text.h"
#include "compiler/ir/scalar.h"

#include <ctype.h>
#include <string.h>

/* Each list is of words between spaces. A last * stands for any ending. */
static const struct {
    const char *owner, *words;
} reserved[] = {
    {"C", "_* alignas alignof asm auto bool break case char const constexpr continue default "
          "defined do double else enum extern false float for goto if inline int long main "
          "nullptr register restrict return short signed sizeof static static_assert struct switch "
          "thread_local true typedef typeof typeof_unqual union unsigned void volatile while"},
    {"C++",
     "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return "
     "co_yield compl concept const_cast consteval constinit decltype delete dynamic_cast "
     "explicit export friend mutable namespace new noexcept not not_eq nullptr_t operator or "
     "or_eq private protected public reinterpret_cast requires static_cast std template "
     "this throw try typeid typename using virtual xor xor_eq"},
    {"the C library",
     "BUFSIZ CHAR_BIT EOF FILE FP_* HUGE_VAL* INFINITY INT8_* INT16_* INT32_* INT64_* INTMAX_* "
     "INTPTR_* INT_* MATH_ERR* MAXFLOAT M_1_PI* M_2_PI* M_2_SQRTPI* M_E M_Ef* M_El M_LN* M_LOG* "
     "M_PI* M_SQRT* NAN NULL PTRDIFF_* SIG_ATOMIC_* SIZE_MAX SIZE_WIDTH SNAN* UINT8_* UINT16_* "
     "UINT32_* UINT64_* UINTMAX_* UINTPTR_* UINT_* WCHAR_* WINT_* assert complex double_t errno "
     "float_t fpclassify i386 imaginary int8_t int16_t int32_t int64_t int_fast* int_least* "
     "intmax_t intptr_t iscanonical iseqsig isfinite isgreater isgreaterequal isinf isless "
     "islessequal islessgreater isnan isnormal issignaling issubnormal isunordered iszero linux "
     "locale_t math_errhandling max_align_t noreturn offsetof ptrdiff_t signbit size_t stderr "
     "stdin stdout strdupa strndupa uint8_t uint16_t uint32_t uint64_t uint_fast* uint_least* "
     "uintmax_t uintptr_t unix unreachable wchar_t"},
    {"the C library", "fabs fabsf memcpy rint rintf"}, /* called, beside the operators' own */
    {"libtl", "TL_* tl_*"},
};

static bool is_listed(const char *name, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        bool any_ending = words[length - 1] == '*';
        if (!strncmp(name, words, length - any_ending) && (any_ending || !name[length]))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

/* Such as f32x8 or f32x8_add. */
static bool is_vector_name(const char *name) {
    for (Element element = 0; element < TYPE_STRING; element++) {
        size_t length = strlen(element_name(element));
        if (!strncmp(name, element_name(element), length) && name[length] == 'x' &&
            isdigit((unsigned char)name[length + 1]))
            return true;
    }
    return false;
}

/* Such as sin or sinf. */
static bool is_float_function(const char *name) {
    for (Op op = 0; op < OP_COUNT; op++) {
        if (op != OP_POW && (op < OP_FMOD || op > OP_ERF)) continue;
        size_t length = strlen(op_info(op)->spelling);
        if (!strncmp(name, op_info(op)->spelling, length) &&
            (!name[length] || !strcmp(name + length, "f")))
            return true;
    }
    return false;
}

const char *c_name_owner(const char *name) {
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (is_listed(name, reserved[i].words)) return reserved[i].owner;
    if (is_float_function(name)) return "the C library";
    return is_vector_name(name) ? "generated C" : NULL;
}

static bool continues_identifier(char c) { return isalnum((unsigned char)c) || c == '_'; }

bool c_is_identifier(const char *name) {
    for (const char *c = name; *c; c++)
        if (!continues_identifier(*c)) return false;
    return *name && !isdigit((unsigned char)*name);
}

typedef struct Name {
    const char *text;
    struct Name *legal; /* the nearest that C allows, once that has been asked */
    bool taken;
    int variants;      /* how many of text2, text3... are known to be taken */
    struct Name *stem; /* of which this is a variant */
} Name;

static Name *intern(Names *names, const char *text) {
    Name *name = names_get(&names->known, text);
    if (name) return name;
    name = arena_alloc(names->arena, sizeof *name);
    name->text = text;
    names_put(names->arena, &names->known, text, name);
    return name;
}

static const char *made_legal(Arena *arena, const char *wish) {
    char *name = arena_copy(arena, wish, strlen(wish));
    for (char *c = name; *c; c++)
        if (!continues_identifier(*c)) *c = '_';
    if (!c_is_identifier(name)) name = arena_format(arena, "v%s", name);
    /* The I of <complex.h> would spoil a header for those who include both. */
    if (!c_name_owner(name) && strcmp(name, "I") != 0) return name;
    const char *suffixed = arena_format(arena, "%s_", name);
    return c_name_owner(suffixed) ? arena_format(arena, "v%s", name) : suffixed;
}

static Name *legal_name(Names *names, const char *wish) {
    Name *name = intern(names, wish);
    if (!name->legal) name->legal = intern(names, made_legal(names->arena, wish));
    return name->legal;
}

static Name *take(Names *names, const char *wish) {
    Name *stem = legal_name(names, wish);
    Name *name = stem;
    while (name->taken) {
        bool ends_in_digit = isdigit((unsigned char)stem->text[strlen(stem->text) - 1]);
        const char *variant = arena_format(names->arena, "%s%s%d", stem->text,
                                           ends_in_digit ? "_" : "", stem->variants++ + 2);
        name = legal_name(names, variant);
    }
    name->taken = true;
    name->stem = name == stem ? NULL : stem;
    return name;
}

const char *names_declare_global(Names *names, const char *wish) { return take(names, wish)->text; }

const char *names_declare(Names *names, const char *wish) {
    Name *name = take(names, wish);
    LIST_PUSH(names->arena, &names->declared, name);
    return name->text;
}

size_t names_open_scope(const Names *names) { return names->declared.count; }

void names_close_scope(Names *names, size_t scope) {
    while (names->declared.count > scope) {
        Name *name = names->declared.items[--names->declared.count];
        name->taken = false;
        if (name->stem) name->stem->variants--;
    }
}
