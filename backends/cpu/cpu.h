/* cpu.h: from tiles to vector loops, for the LLVM and C emitters alike.
 *
 * What the passes leave, at the machine level, keeps these promises, so that an emitter spells each
 * operator with one instruction:
 *   - integer div and mod have a dividend that is not negative and a positive divisor;
 *   - a shift's count is below the width; a float cast to an integer fits it;
 *   - a loop's index overflows only in an iteration that a `stop` makes the last;
 *   - min, max and abs of floats: only abs is left. Float mod is gone;
 *   - narrow floats are only loaded, stored, moved, selected and bitcast, so they are plain bits,
 *     except for casts between f16 and f32 where the machine converts_f16;
 *   - a float function that is left, such as an f64 sin, is a call of libm for each lane;
 *   - there is at most one `reserve`, at the top level of the body and before any `scratch`;
 *   - `scratch` and `result` are the whole value of a `let`;
 *   - tasks do not nest, and hold no `result`;
 *   - vectors have 2 to 64 lanes, a power of two, and may be wider or narrower than a register;
 *   - a bool is one byte of 0 or 1 in memory. */
#ifndef TLC_CPU_H
#define TLC_CPU_H

#include "backends/cpu/machine.h"
#include "compiler/passes/passes.h"

/* Their machine is a CpuMachine. */
extern const Pass cpu_passes[];

#endif
