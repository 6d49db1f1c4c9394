/* emit.h: the files of a compiled program. */
#ifndef TLC_TENSIX_EMIT_H
#define TLC_TENSIX_EMIT_H

#include "backends/tensix/emit/launch.h"
#include "backends/tensix/tensix.h"

/* A set of the headers of runtime/metalium that kernels include. */
typedef unsigned Support;
enum {
    SUPPORT_BLOCKS = 1,
    SUPPORT_CHECKS = 2,
    SUPPORT_COMPUTE = 4,
    SUPPORT_COPIES = 8,
    SUPPORT_CORES = 16,
    SUPPORT_SCALARS = 32,
    SUPPORT_SHARED = 64,
};

typedef struct {
    Support id;
    Support includers; /* the others that need it */
    const char *file, *text;
} SupportHeader;
extern const SupportHeader support_headers[]; /* a null file ends them */

/* It adds the messages of its checks to the program. */
void emit_kernel(Context *cx, HostProgram *program, const Launch *launch, const Kernel *kernel,
                 Text *out, Support *support);
void emit_host(Context *cx, const HostProgram *program, OutputFiles *files);
void emit_manifest(Context *cx, const HostProgram *program, Text *out);

/* "256, 100" */
const char *spell_shape(Context *cx, const Node *tensor);

#endif
