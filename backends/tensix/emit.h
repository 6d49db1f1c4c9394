/* emit.h: the files of a compiled program. */
#ifndef TLC_TENSIX_EMIT_H
#define TLC_TENSIX_EMIT_H

#include "backends/tensix/launch.h"
#include "backends/tensix/tensix.h"

/* Which of the headers of runtime/metalium the kernels include. */
typedef struct {
    bool integers, tiles;
} Support;

void emit_kernel(Context *cx, const HostProgram *program, const Launch *launch,
                 const Kernel *kernel, Text *out, Support *support);
void emit_host(Context *cx, const HostProgram *program, OutputFiles *files);
void emit_manifest(Context *cx, const HostProgram *program, Text *out);

/* "256, 100" */
const char *spell_shape(Context *cx, const Node *tensor);

#endif
