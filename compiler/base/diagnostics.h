/* diagnostics.h: places in source files, and what the compiler has to say about them. */
#ifndef TLC_DIAGNOSTICS_H
#define TLC_DIAGNOSTICS_H

#include "compiler/base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path;
    const char *text; /* LF line ends and no BOM; null where only the path is known */
    size_t length;
} Source;

/* Drops a BOM, and turns CRLF and CR into LF. */
const Source *source_new(Arena *arena, const char *path, const char *bytes, size_t length);

/* Lines and columns start at 1; columns and lengths count characters. */
typedef struct {
    const Source *source; /* null for no place */
    uint32_t line, column, length;
    uint32_t before; /* how much to the left belongs to it, as an operator's first operand does */
} Loc;

static inline bool loc_equal(Loc a, Loc b) {
    return a.source == b.source && a.line == b.line && a.column == b.column;
}

/* FILE:LINE:COL, or as much of that as is known. */
const char *loc_string(Arena *arena, Loc loc);
/* The line's text without its end, or null. */
const char *loc_line(Arena *arena, Loc loc);

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

typedef struct {
    Severity severity;
    Loc loc;
    const char *message;
} Diagnostic;

typedef struct {
    Arena *arena;
    LIST(Diagnostic) list;
    size_t error_count;
    bool has_colour; /* they are rendered for a terminal */
} Diagnostics;

void diag_error(Diagnostics *diagnostics, Loc loc, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void diag_warning(Diagnostics *diagnostics, Loc loc, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Belongs to the error or warning before it. */
void diag_note(Diagnostics *diagnostics, Loc loc, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void diag_add(Diagnostics *diagnostics, Severity severity, Loc loc, const char *format,
              va_list arguments) __attribute__((format(printf, 4, 0)));

enum { MAX_ERRORS = 20 };
/* Says that there is an error at `loc` too, and that the rest are not looked for. */
void diag_too_many(Diagnostics *diagnostics, Loc loc);

/* Each as "FILE:LINE:COL: error: message", then the line and a caret. */
void diag_render(const Diagnostics *diagnostics, Text *out);
/* A line of JSON for each, with its notes. tlc(1) describes it. */
void diag_render_json(const Diagnostics *diagnostics, Text *out);
/* How many, from this one on, make one report: itself and its notes. */
size_t diag_group_size(const Diagnostics *diagnostics, size_t first);

enum { EXIT_INTERNAL_ERROR = 70 };
/* A fault of the compiler's own: prints it and the note, and exits. */
_Noreturn void internal_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Whole lines, which must last until others replace them. */
void internal_error_set_note(const char *note);
const char *internal_error_note(void);

#endif
