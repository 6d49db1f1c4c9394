/* c.h: machine-level IR as C11, and the header that declares a module's functions. */
#ifndef TLC_BACKEND_C_H
#define TLC_BACKEND_C_H

#include "compiler/ir/ir.h"

/* How a module's functions appear to the outside, from C or from LLVM. */
typedef struct {
    const char *prefix; /* of each exported name; may be empty */
    int max_threads;    /* 0 for no limit */
    /* For `tlc run`, which takes any name: exports only PACKED_ENTRY, for the one function. */
    bool packed;
} Exports;

#define PACKED_ENTRY "tl_packed_entry"
/* Takes its arguments as tl_call does. */
typedef int PackedEntry(void *const *arguments);

/* Reports each exported name that C, C++, libc, libm or libtl already uses. */
bool c_check_exports(Context *cx, Node *module, const Exports *exports);
void c_emit_header(Context *cx, Node *module, const Exports *exports, Text *out);
/* The source stands alone: it includes tl_kernel.h, and not the header above. */
void c_emit_source(Context *cx, Node *module, const Exports *exports, Text *out);
/* The `main` of an executable, which calls the packed entry of a function without tensor
 * parameters. */
void c_emit_main(Context *cx, Node *function, Text *out);

#endif
