#include "backends/cpu/blocking.h"

enum { MOST_ROWS = 8 }; /* of any kernel */

static int64_t clamped(int64_t value, int64_t low, int64_t high) {
    if (value < low) return low;
    return value > high ? high : value;
}

Blocking blocking_for(const CpuMachine *machine, Element element) {
    enum { ROWS = 6, SPARE_REGISTERS = 2 };
    int64_t bytes = element_is_narrow(element) ? 4 : element_bytes(element);
    Blocking blocking = {.lanes = machine->vector_bytes / bytes, .kernel.rows = ROWS};
    /* Each column vector takes a register for every row, and one for the operand. */
    int64_t vectors = clamped((machine->vector_registers - SPARE_REGISTERS) / (ROWS + 1), 1, 4);
    blocking.kernel.columns = vectors * blocking.lanes;
    /* The strip shares L1 with the panel that streams past it. */
    blocking.depth = clamped(machine->l1_bytes / (32 * bytes) / 64 * 64, 64, 512);
    int64_t panels = machine->l2_bytes / 2 / (blocking.depth * bytes * blocking.kernel.columns);
    blocking.tile_columns =
        clamped(panels, 2, 512 / blocking.kernel.columns) * blocking.kernel.columns;
    /* Enough rows that packing the columns again for each tile is lost in the arithmetic. */
    blocking.tile_rows = (int64_t)ROWS * 192;
    return blocking;
}

/* Instructions for each step along the depth, to cover `rows` x `vectors`. Few sums wait for each
 * other, and few rows or vectors for their loads. */
static double kernel_cost(KernelShape kernel, int64_t rows, int64_t vectors) {
    enum { SUMS_IN_FLIGHT = 8 };
    int64_t sums = kernel.rows * kernel.columns;
    int64_t loads = kernel.rows + kernel.columns;
    int64_t each = clamped(sums > loads ? sums : loads, SUMS_IN_FLIGHT, INT64_MAX) + 1;
    int64_t down = (rows - 1) / kernel.rows + 1;
    int64_t across = (vectors - 1) / kernel.columns + 1;
    return (double)down * (double)across * (double)each;
}

/* Of those from `least` to `most`, which count vectors. Each vector of a row takes a register for
 * every row, and one for the operand. */
static KernelShape cheapest_kernel(const CpuMachine *machine, KernelShape least, KernelShape most,
                                   int64_t rows, int64_t vectors) {
    KernelShape best = least;
    for (KernelShape k = least; k.columns <= most.columns; k.columns++)
        for (k.rows = least.rows; k.rows <= most.rows; k.rows++)
            if ((k.rows + 1) * k.columns < machine->vector_registers &&
                kernel_cost(k, rows, vectors) < kernel_cost(best, rows, vectors))
                best = k;
    return best;
}

static int64_t constant_or(const Node *size, int64_t otherwise) {
    return size && size->op == OP_CONSTANT && size->value.i > 0 ? size->value.i : otherwise;
}

Blocking blocking_of(const CpuMachine *machine, Element element, const Node *rows,
                     const Node *columns) {
    Blocking b = blocking_for(machine, element);
    int64_t count = constant_or(columns, b.kernel.columns);
    int64_t panels = (count - 1) / b.kernel.columns + 1;
    int64_t vectors = (count - 1) / (panels * b.lanes) + 1;
    KernelShape least = {2, vectors};
    KernelShape most = {vectors == 1 ? MOST_ROWS : b.kernel.rows, vectors};
    b.kernel = cheapest_kernel(machine, least, most, constant_or(rows, b.tile_rows), vectors);
    b.kernel.columns *= b.lanes;
    /* Few columns leave room in L2 for longer runs of the left operand's rows. */
    b.depth *= clamped(b.tile_columns / 2 / constant_or(columns, b.tile_columns), 1, 4);
    return b;
}

KernelShape kernel_for(const CpuMachine *machine, Element element, bool takes_dots,
                       const Node *rows, const Node *columns) {
    enum { USUAL_ROWS = 4, MOST_VECTORS = 6, MANY_COLUMNS = 480 };
    Blocking blocking = blocking_for(machine, element);
    int64_t lanes = takes_dots ? 1 : blocking.lanes;
    /* Columns of unknown number are likeliest to be a multiple of a small power of two. */
    int64_t usual = takes_dots ? MANY_COLUMNS : blocking.kernel.columns;
    int64_t vectors = (constant_or(columns, usual) - 1) / lanes + 1;
    KernelShape kernel =
        cheapest_kernel(machine, (KernelShape){2, 1}, (KernelShape){MOST_ROWS, MOST_VECTORS},
                        constant_or(rows, USUAL_ROWS), vectors);
    return (KernelShape){kernel.rows, kernel.columns * lanes};
}

KernelShape edge_kernel(const CpuMachine *machine, Element element, KernelShape kernel) {
    return (KernelShape){MOST_ROWS / kernel.rows * kernel.rows,
                         blocking_for(machine, element).lanes};
}
