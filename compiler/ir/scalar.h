/* scalar.h: the scalar types, and what each operator means on one element. */
#ifndef TLC_SCALAR_H
#define TLC_SCALAR_H

#include "compiler/ir/ops.h"
#include "tl.h"

typedef enum {
    TYPE_BOOL,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F8E4M3,
    TYPE_F8E5M2,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F32,
    TYPE_F64,
    TYPE_STRING, /* a pointer, which is only moved. The elements before it are numbers */
    /* Tensix's block floats. An element is an f32, to which a cast does nothing more: it is
       quantised with its neighbours when a tensor or a block is stored. */
    TYPE_BFP8,
    TYPE_BFP4,
    TYPE_COUNT
} Element;

const char *element_name(Element element);
bool element_from_name(const char *name, Element *element);
tl_dtype element_dtype(Element element);
int element_bytes(Element element);
bool element_is_float(Element element);
bool element_is_narrow_float(Element element); /* a storage format, of 8 or 16 bits */
bool element_is_block_float(Element element);  /* a storage format too, passed as f32 */
bool element_is_signed(Element element);       /* i8 to i64 */
bool element_is_integer(Element element);      /* not bool or string */
/* Narrow types are only loaded, stored, selected and cast; arithmetic is on 32 bits or more. */
bool element_is_narrow(Element element);

/* An integer is sign- or zero-extended from its type; a float is already rounded to its type. */
typedef union {
    int64_t i;
    double f;
} Scalar;

/* Rounds once, to nearest even, whatever the two types. */
Scalar scalar_cast(Element to, Element from, Scalar x);
Scalar scalar_bitcast(Element to, Element from, Scalar x);
/* An elementwise operator other than the casts and select, on operands of this type. */
Scalar scalar_apply(Op op, Element element, const Scalar *operands);
/* What an empty reduction by add, mul, min or max gives. */
Scalar scalar_identity(Op op, Element element);

Scalar scalar_load(Element element, const void *data, int64_t index);
void scalar_store(Element element, void *data, int64_t index, Scalar x);

#endif
