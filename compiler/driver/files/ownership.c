#include "compiler/driver/files/ownership.h"

#include "compiler/driver/files/paths.h"
#include "runtime/os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BANNER_BYTES = 1024, MOST_CODE_BYTES = 1 << 30 };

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

bool is_written_by_tlc(const char *path) {
    static const char *const native_suffixes[] = {".o", ".a", ".so", ".s", ".ll"};
    char start[BANNER_BYTES] = "";
    FILE *file = holds_data(path) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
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

void add_executable_mark(Text *source) {
    text_format(source, "\nconst char tl_mark[] = \"%s\";\n",
                arena_format(source->arena, EXECUTABLE_MARK));
}
