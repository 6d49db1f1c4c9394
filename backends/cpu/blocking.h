/* blocking.h: how a contraction is fitted to a machine's registers and caches. */
#ifndef TLC_CPU_BLOCKING_H
#define TLC_CPU_BLOCKING_H

#include "backends/cpu/machine.h"
#include "compiler/passes/contraction.h"

enum { CACHE_LINE_BYTES = 64 };
/* The most arithmetic_cost that hides behind the loads and stores of an element. */
enum { LIGHT_WORK = 6 };
/* The longest reduction that is not worth a vector of its own. */
enum { FEW_TERMS = 4 };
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

/* A contraction with both rows and columns, of which there may be several. */
bool match_matrix_product(Context *cx, Node *reduction, Nodes indices, Contraction *contraction);

/* The offset that an `at` reads. */
Node *offset_of(Context *cx, const Node *at);
/* Whether two reductions have the same indices and type; and expressions with those of equal
 * ranges made so. */
bool share_a_loop(const Node *a, const Node *b);
void share_loops(Context *cx, Nodes expressions);
Node *with_shared_loops(Context *cx, Node *expression);

/* How many of an expression's accesses do not move by 0 or 1 with this index. One that changes its
 * row counts as several. */
enum { ANOTHER_ROW = 4 };
size_t strided_access_count(Context *cx, Node *expression, Node *index);
/* Whether a reduction reads memory in order along its own last index rather than along `index`,
 * which may be null. */
bool runs_along_depth(Context *cx, Node *reduction, Node *index);
/* Appends prefetches for a buffer's offsets as `index` goes on from `first`, if they are in order.
 */
void prefetch_memory(Context *cx, Node *buffer, Node *offset, Node *index, Node *first,
                     int64_t length, Nodes *out);
/* The same for all that an expression reads. */
void prefetch_run(Context *cx, Node *expression, Node *index, Node *first, int64_t length,
                  Nodes *out);
/* The last of a map's indices that may take several values, or null. */
Node *innermost_index(Context *cx, Nodes indices);

#endif
