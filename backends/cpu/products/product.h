/* product.h: the matrix products of a write, and the forms that their loops can take. */
#ifndef TLC_CPU_PRODUCT_H
#define TLC_CPU_PRODUCT_H

#include "backends/cpu/products/operands.h"
#include "backends/cpu/region.h"
#include "compiler/passes/contraction.h"

/* What a map's indices are to its first matrix product. The others are batch axes. */
typedef struct {
    Nodes rows; /* all that only the left operand uses, outermost first; they count as one */
    Node *column;
    Node *first;     /* that product */
    bool is_swapped; /* the column comes before the rows, as a convolution's filters may */
} ProductAxes;

/* A contraction with both rows and columns, of which there may be several. */
bool match_matrix_product(Context *cx, Node *reduction, Nodes indices, Contraction *contraction);
bool find_product_axes(Context *cx, Node *element, Nodes indices, ProductAxes *axes);
bool is_product_axis(ProductAxes axes, const Node *index);
/* The rows of the whole matrix that these are a tile of, or null if that is lost. */
Node *whole_rows(Context *cx, ProductAxes axes);
static inline Node *last_row(ProductAxes axes) { return axes.rows.items[axes.rows.count - 1]; }

/* Products with one left operand, which are siblings, are one wider product. */
typedef struct {
    Context *cx;
    const CpuMachine *machine;
    ProductAxes axes;
    Element element;
    Node *left;
    Nodes rights, reductions; /* of each sibling */
    Nodes depths;             /* the indices that are summed over */
    size_t others;            /* how many more products the write has on these axes */
    /* Once joined, the operands use only these two and the column. */
    Node *row, *depth;
    Nodes row_positions; /* each of `axes.rows`, given `row` */
} Product;

/* The first product of the region that is on these axes, with its siblings. */
bool find_product(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Product *product);
/* Several indices count as one, in row-major order. */
void join_row_axes(Product *p);
void join_depths(Product *p);
Operand left_of(const Product *p);
Operand right_of(const Product *p, size_t sibling);
/* The joined row, given the region's indices. */
Node *joined_row(const Product *p);
/* The most joined rows that any tile has, in whole kernels. */
Node *most_rows(const Product *p, KernelShape kernel);
/* The part of a region that is one joined row. */
Region region_of_row(const Product *p, Region region, Node *row);

/* packed.c: appends the loops that write a region in which only `axes` take several values. */
void write_packed(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Nodes *out);

/* direct.c: the same without a copy of the right operand; and whether that is better, given the
 * whole matrix's rows and columns. Either is null if it is not known. */
void write_direct(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Node *columns, Nodes *out);
Node *is_better_direct(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                       Node *rows, Node *columns);

/* windows.c: whether an operand reads overlapping windows, sliding along `axes`. */
bool reads_windows(Context *cx, Node *operand, Nodes axes, Nodes depths);
/* Makes the left operand a load, from a copy that holds each of its elements once, and puts first
 * the index of depth that is not a window's. False if it cannot, or a strip is as good. */
bool stage_windows(Product *p, Nodes *out);

#endif
