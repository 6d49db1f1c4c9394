/* source_lines.c: finds the .tl line that a line of C++ cites in a comment. */
#include <ctype.h>
#include <stdlib.h>

#include "runtime/os/os.h"
#include "runtime/tensix/machine.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

struct Citations {
    Citations *next;
    const char *file;
    const char **lines; /* by the C++ line's number; null where none applies */
    size_t count;
};

/* The first FILE.tl:LINE of a comment. A name may hold spaces, so it starts after punctuation or
 * "from". */
static const char *citation_in(Machine *machine, const char *comment) {
    const char *mark = strstr(comment, ".tl:");
    if (!mark || !isdigit((unsigned char)mark[4])) return NULL;
    const char *start = mark;
    while (start > comment && !strchr("(:,\t", start[-1])) start--;
    start += strspn(start, " ");
    const char *from = strstr(start, "from ");
    if (from && from < mark && from[-1] == ' ') start = from + strlen("from ");
    const char *end = mark + 4 + strspn(mark + 4, "0123456789");
    return sim_text(machine, "%.*s", (int)(end - start), start);
}

static void read_citations(Machine *machine, Citations *citations) {
    char *text = NULL;
    size_t size = 0;
    if (tl_os_read(citations->file, MAX_SOURCE_BYTES, &text, &size) != TL_OK) return;
    size_t lines = 2;
    for (size_t i = 0; i < size; i++) lines += text[i] == '\n';
    citations->lines = (const char **)sim_alloc(machine, lines, sizeof *citations->lines);

    const char *standing = NULL;
    size_t number = 1;
    citations->count = lines;
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *comment = strstr(line, "//");
        const char *cited = comment ? citation_in(machine, comment + 2) : NULL;
        if (cited && comment == line + strspn(line, " \t")) standing = cited;
        if (number < lines) citations->lines[number++] = cited ? cited : standing;
        if (strncmp(line, "#line ", strlen("#line ")) == 0)
            number = strtoul(line + strlen("#line "), NULL, 10);
    }
    free(text);
}

const char *sim_source_line(Machine *machine, Site site) {
    if (!site.file) return NULL;
    Citations *citations = machine->citations;
    while (citations && strcmp(citations->file, site.file) != 0) citations = citations->next;
    if (!citations) {
        citations = sim_alloc(machine, 1, sizeof *citations);
        *citations = (Citations){.next = machine->citations, .file = site.file};
        machine->citations = citations;
        read_citations(machine, citations);
    }
    return citations->lines && (size_t)site.line < citations->count ? citations->lines[site.line]
                                                                    : NULL;
}

const char *sim_place(Machine *machine, Site site) {
    const char *source = sim_source_line(machine, site);
    return source ? sim_text(machine, "%s:%d (%s)", site.file, site.line, source)
                  : sim_text(machine, "%s:%d", site.file, site.line);
}
