/* machine.h: what the CPU passes know of the machine that they compile for. */
#ifndef TLC_CPU_MACHINE_H
#define TLC_CPU_MACHINE_H

#include "compiler/ir/ir.h"

enum { CACHE_LINE_BYTES = 64 };
static inline int64_t line_length(Element element) {
    return CACHE_LINE_BYTES / element_bytes(element);
}

typedef enum { CPU_X86_64, CPU_AARCH64, CPU_OTHER } CpuFamily;

typedef struct {
    CpuFamily family;
    uint64_t features; /* the extensions that code may use, as in runtime/cpu.h */
    int64_t vector_bytes;
    int64_t vector_registers;
    int64_t l1_bytes, l2_bytes; /* data cache for one core */
    int64_t l3_bytes;           /* the last, which cores share */
    bool converts_f16;          /* the emitter can cast between f16 and f32 */
    bool splits_wide_vectors;   /* and makes good code of a vector that takes two registers */
    /* A checked function of the library by name, or null: the math that is written in .tl. */
    Node *(*library_function)(Context *cx, const char *name);
} CpuMachine;

/* A module as it was lowered for one CPU. */
typedef struct {
    const char *name; /* null where the user named none */
    CpuMachine machine;
    Node *module;
} CpuVariant;

/* The machine that tlc runs on, without what depends on the emitter or the driver. */
CpuMachine cpu_host_machine(void);
/* The same for a CPU of this name, with caches of the usual size. Null is this machine if it is of
 * the family, and else the least CPU that is. Reports a name that is not known. */
bool cpu_describe(Context *cx, CpuFamily family, const char *name, CpuMachine *machine);
bool cpu_is_host(CpuFamily family, const char *name);
/* By the triple's first word; null is this machine's. CPU_OTHER if tlc knows no CPU of it. */
CpuFamily cpu_family_of(const char *triple);
/* Reports that, and is false. */
bool cpu_refuse_triple(Context *cx, const char *triple);
/* What to assume of a machine until more is known. */
CpuMachine cpu_baseline_machine(void);
CpuMachine cpu_machine_with(CpuFamily family, uint64_t features);

/* Whether a dot product of vectors of this many bytes is one instruction, or on Arm a few. The
 * emitters spell the others too, exactly: on x86 `dot_i8` takes three instructions with VNNI and
 * five without, and less if its first operand is shared with other dot products. */
bool cpu_has_dot(const CpuMachine *machine, Op dot, int64_t bytes);

#endif
