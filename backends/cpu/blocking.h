/* blocking.h: how work is fitted to a machine's registers and caches. */
#ifndef TLC_CPU_BLOCKING_H
#define TLC_CPU_BLOCKING_H

#include "backends/cpu/machine.h"

/* The most arithmetic_cost that hides behind the loads and stores of an element. */
enum { LIGHT_WORK = 6 };
/* The longest reduction that is not worth a vector of its own. */
enum { FEW_TERMS = 4 };
/* Rows of a matrix that one pass adds in: few enough for the hardware to prefetch them all, and to
 * fit L1 even if they fall in the same sets. */
enum { ROWS_PER_PASS = 8 };
/* Rows of a result that are sooner done than the matrix is packed. */
enum { FEW_ROWS = 16 };
/* The most rows or columns of a tile that is taken to be in cache already. */
enum { SMALL_TILE = 256 };

/* A block of a transposed operand: long runs both ways, and room to spare in L2. */
enum { TURNED_ROWS = 128, TURNED_COLUMNS = 256 };

/* The sums that stay in registers. */
typedef struct {
    int64_t rows, columns;
} KernelShape;

/* All in elements. */
typedef struct {
    int64_t lanes;
    KernelShape kernel;
    int64_t depth;                   /* so that a strip of the kernel's rows stays in L1 */
    int64_t tile_rows, tile_columns; /* so that depth x tile_columns stays in L2 */
} Blocking;

Blocking blocking_for(const CpuMachine *machine, Element element);
/* The same with a kernel that wastes less on these sizes, where they are constant. Its width does
 * not depend on the rows, which may be null. */
Blocking blocking_of(const CpuMachine *machine, Element element, const Node *rows,
                     const Node *columns);
/* A kernel of one vector is slower for each, so it pays only where it spares a few. */
static inline bool gains_by_narrow_edge(Blocking b) { return b.kernel.columns > 2 * b.lanes; }
/* The kernel for a product of few rows that packs nothing. A dot product takes a whole register. */
KernelShape kernel_for(const CpuMachine *machine, Element element, bool takes_dots,
                       const Node *rows, const Node *columns);
/* One vector wide, for columns that may be far fewer than a kernel's. Its rows are a multiple of
 * the kernel's. */
KernelShape edge_kernel(const CpuMachine *machine, Element element, KernelShape kernel);

#endif
