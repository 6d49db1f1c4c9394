/* machine.h: what the CPU passes know of the machine that they compile for. */
#ifndef TLC_CPU_MACHINE_H
#define TLC_CPU_MACHINE_H

#include "compiler/ir/ir.h"

typedef struct {
    int64_t vector_bytes;
    int64_t vector_registers;
    int64_t l1_bytes, l2_bytes; /* data cache for one core */
    bool converts_f16;          /* the emitter can cast between f16 and f32 */
    bool splits_wide_vectors;   /* and makes good code of a vector that takes two registers */
    /* A checked function of the library by name, or null: the math that is written in .tl. */
    Node *(*library_function)(Context *cx, const char *name);
} CpuMachine;

/* The machine that tlc runs on, without what depends on the emitter or the driver. */
CpuMachine cpu_host_machine(void);
/* What to assume of a machine until more is known. */
CpuMachine cpu_baseline_machine(void);

#endif
