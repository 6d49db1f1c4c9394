#include "compiler/driver/files/ownership.h"

#include "compiler/driver/files/paths.h"
#include "runtime/os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A rule may start with two long paths. */
enum { BANNER_BYTES = 1024, OPENING_BYTES = 1 << 14, MOST_CODE_BYTES = 1 << 30 };

/* tlc's own executable holds the two parts, but not the whole. */
#define EXECUTABLE_MARK "An executable. %s", GENERATED_MARK

static bool contains(const char *path, const char *wanted) {
    char *bytes;
    size_t size;
    if (tl_os_read(path, MOST_CODE_BYTES, &bytes, &size) != TL_OK) return false;
    bool is_found = memmem(bytes, size, wanted, strlen(wanted));
    free(bytes);
    return is_found;
}

static bool is_product(const char *path, const char *start) {
    static const char *const native_suffixes[] = {".o", ".a", ".so", ".s", ".ll"};
    if (strstr(start, GENERATED_MARK) || starts_with(start, "(tlc-ir ")) return true;
    if (starts_with(start, "{\n  \"version\": ")) return strstr(start, ",\n  \"sources\": [\"");
    /* Every entry point goes through this function of libtl, or one whose name starts so. */
    for (size_t i = 0; i < COUNT_OF(native_suffixes); i++)
        if (has_suffix(path, native_suffixes[i])) return contains(path, "tl_call");
    if (!starts_with(start, "\177ELF")) return false;
    Arena arena = {0};
    bool is_marked = contains(path, arena_format(&arena, EXECUTABLE_MARK));
    arena_free(&arena);
    return is_marked;
}

/* A .safetensors starts with its header's length in 8 bytes, and then that JSON. */
static bool holds_tensors(const char *start) {
    return starts_with(start, "\x93NUMPY") || !memcmp(start + 4, "\0\0\0\0{", 5);
}

static bool has_member(const char *start, const char *quoted_name) {
    return *start == '{' && strstr(start, quoted_name);
}

/* tlc's rules start with a source. Under the suffix .d, those of another compiler will do. */
static bool holds_rules(const char *path, const char *start) {
    const char *colon = strstr(start, ": "), *end = start + strcspn(start, "\n");
    if (!colon || colon > end || strstr(start, "\n\t")) return false;
    if (has_suffix(path, ".d") && !strchr(start, ';')) return true;
    const char *past = colon + 2;
    while (past < end && (*past != ' ' || past[-1] == '\\')) past++;
    return past - colon > 4 &&
           (!strncasecmp(past - 3, ".tl", 3) || !strncasecmp(past - 3, ".sx", 3));
}

bool file_is_of_kind(const char *path, FileKind kind) {
    char start[OPENING_BYTES] = "";
    FILE *file = holds_data(path) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    start[fread(start, 1, (kind == FILE_RULES ? OPENING_BYTES : BANNER_BYTES) - 1, file)] = '\0';
    fclose(file);
    switch (kind) {
    case FILE_PRODUCT: return is_product(path, start);
    case FILE_TENSORS: return holds_tensors(start);
    case FILE_STATS:
        return has_member(start, "\"scratch_bytes\"") || has_member(start, "\"median_seconds\"");
    case FILE_TRACE: return has_member(start, "\"traceEvents\"");
    case FILE_PROFILE_PAGE: return *start == '<' && strstr(start, "<title>tlc profile</title>");
    case FILE_RULES: return holds_rules(path, start);
    }
    return false;
}

void add_executable_mark(Text *source) {
    text_format(source, "\nconst char tl_mark[] = \"%s\";\n",
                arena_format(source->arena, EXECUTABLE_MARK));
}
