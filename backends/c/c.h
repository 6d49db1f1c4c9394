/* c.h: machine-level IR as C11, and the header that declares a module's functions. */
#ifndef TLC_BACKEND_C_H
#define TLC_BACKEND_C_H

#include "backends/cpu/machine.h"

/* How a module's functions appear to the outside, from C or from LLVM. */
typedef struct {
    const char *prefix; /* of each exported name; may be empty */
    int max_threads;    /* 0 for no limit */
    /* Each is a PackedEntry. Without a prefix there is one, and it is called PACKED_ENTRY. */
    bool packed;
    bool has_lines; /* ties the code to the lines of its source, for debuggers and profilers */
} Exports;

#define PACKED_ENTRY "tl_packed_entry"
/* Takes its arguments as tl_call does. */
typedef int PackedEntry(void *const *arguments);

/* Reports each exported name that C, C++, libc, libm or libtl already uses. */
bool c_check_exports(Context *cx, Node *module, const Exports *exports);
void c_emit_header(Context *cx, Node *module, const Exports *exports, Text *out);
/* The source stands alone: it includes tl_kernel.h, and not the header above. A call runs the first
 * variant that its CPU can. One without a name uses what the C compiler's options allow. */
void c_emit_variants(Context *cx, const CpuVariant *variants, size_t count, const Exports *exports,
                     Text *out);

static inline void c_emit_source(Context *cx, Node *module, const Exports *exports, Text *out) {
    c_emit_variants(cx, &(CpuVariant){.module = module}, 1, exports, out);
}

/* The `main` of an executable, which calls the packed entry of a function without tensor
 * parameters. */
void c_emit_main(Context *cx, Node *function, Text *out);

#endif
