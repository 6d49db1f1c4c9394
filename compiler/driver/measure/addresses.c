/* addr2line reads the line tables. It prints each address, then a place for the instruction and
 * one for each call through which it was inlined. */
#include "compiler/driver/measure/addresses.h"

#include "compiler/driver/files/toolchain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* "PATH:LINE", perhaps with a remark in brackets. The path has gained the working folder. */
static Loc read_place(const Driver *d, char *text) {
    char *colon = strrchr(text, ':');
    Loc loc = {.line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0};
    if (!loc.line) return loc;
    size_t length = (size_t)(colon - text), longest = 0;
    for (size_t i = 0; i < d->sources.count; i++) {
        const char *path = d->sources.items[i]->path;
        while (!strncmp(path, "./", 2)) path += 2;
        size_t wanted = strlen(path);
        if (wanted <= longest || wanted > length || memcmp(colon - wanted, path, wanted) != 0)
            continue;
        longest = wanted;
        loc.source = d->sources.items[i];
    }
    return loc.source ? loc : (Loc){0};
}

bool addresses_locate(Driver *d, const char *library, const uintptr_t *addresses, size_t count,
                      Loc *places) {
    Text text = {.arena = d->arena};
    for (size_t i = 0; i < count; i++) text_format(&text, "%" PRIxPTR "\n", addresses[i]);
    if (!count) return true;
    if (!filter_through(d, tool_name("ADDR2LINE", "addr2line"),
                        (const char *[]){"-a", "-i", "-e", library, NULL}, &text))
        return false;
    size_t seen = 0;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        if (!strncmp(line, "0x", 2) && !strchr(line, ':'))
            seen++;
        else if (seen && seen <= count && !places[seen - 1].source)
            places[seen - 1] = read_place(d, line);
    }
    return seen == count ||
           FAIL(d, (Loc){0}, "addr2line answered for %zu of %zu addresses", seen, count);
}
