/* sx.h: the IR as text. tl-ir(5) describes the format. */
#ifndef TLC_SX_H
#define TLC_SX_H

#include "compiler/ir/ir.h"

enum { SX_VERSION = 1 };

/* An option of the command line that the program was compiled with. */
typedef struct {
    const char *option, *value;
} Setting;

typedef struct {
    Node *root; /* a module, once it is typed */
    Level level;
    const char *after;  /* the last pass that ran */
    const char *target; /* whose passes have run, or "any" while only shared ones have */
    LIST(Setting) settings;
    Node *syntax; /* as it was parsed; null unless it came from source */
} Program;

void sx_print(Context *cx, const Program *program, Text *out);
/* Reports what is wrong with the text as errors at its own lines. What it accepts is verified. */
bool sx_read(Context *cx, const Source *source, Program *program);

/* One node on one line, for debugging and internal errors. */
const char *sx_string(Context *cx, Node *node);
/* A size, an index or a type as a user would write it: "2 * N + 1", "Tensor<f32, [M, 64]>". */
const char *ir_describe(Context *cx, const Node *node);

#endif
