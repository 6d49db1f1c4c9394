/* registers.h: puts a compute thread's tiles in slots of DST, and its calls in sections. */
#ifndef TLC_TENSIX_REGISTERS_H
#define TLC_TENSIX_REGISTERS_H

#include "backends/tensix/machine.h"

typedef struct {
    Nodes statements;
    Nodes buffers; /* lets, of those that hold spilled tiles */
    int overflows; /* sections that ended only because DST was full */
} Registers;

/* Check has_failed() afterwards. */
Registers allocate_registers(Context *cx, const Node *block, const Release *release, int capacity);

#endif
