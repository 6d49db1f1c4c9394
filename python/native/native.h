/* native.h: tlc._native, which calls compiled entry points on Python's arrays. It holds the one
 * copy of libtl that they all share. A function that fails has set a Python exception. */
#ifndef TLC_PYTHON_NATIVE_H
#define TLC_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "python/native/dlpack.h"
#include "tl_kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ISO C has no cast from a function to the pointer that a type's slot holds. */
#define SLOT(id, function) {id, __extension__(void *)(function)}

/* module.c */
typedef struct {
    PyObject *export_array, *import_array; /* of tlc._arrays */
    PyObject *argument_error, *kernel_error;
    PyObject *exchange_attribute;
    PyTypeObject *result_type;
} Shared;
extern Shared shared;

/* Raises ArgumentError, in libtl's words: "argument 'x' of 'f' WHAT". Always false. */
bool refuse(const tl_signature *signature, int index, const char *format, ...);
/* The same, with the message of the exception that is pending. */
bool refuse_because(const tl_signature *signature, int index);

/* borrow.c: an array's memory, kept alive until the loan ends. A zeroed loan may be ended. */
typedef struct {
    tl_tensor tensor;
    int64_t shape[TL_MAX_RANK], strides[TL_MAX_RANK];
    Py_buffer buffer;
    VersionedTensor *managed;
    PyObject *capsule;
} Loan;

bool loan_begin(Loan *loan, PyObject *array, const tl_signature *signature, int index);
void loan_end(Loan *loan);
/* Null, with no exception, if the array's type has none. */
const Exchange *exchange_of(PyObject *array);

/* result.c */
extern PyType_Spec result_spec;
/* Takes over a tensor that libtl allocated, as an array of the same library as `example`. */
PyObject *result_to_python(tl_tensor *tensor, PyObject *example);

/* scalar.c */
typedef union {
    uint64_t bits;
    tl_string string;
} Scalar;

bool scalar_from_python(Scalar *scalar, PyObject *value, const tl_signature *signature, int index);
PyObject *scalar_to_python(const Scalar *scalar, tl_dtype dtype);

/* files.c: a call that another process makes. `route` is (inputs, outputs, run): two safetensors
 * paths, and a function that makes the second from the first. Returns as tl_call does. */
int call_through_files(const tl_signature *signature, void *const *arguments, PyObject *route);

/* kernel.c */
extern PyType_Spec kernel_spec;

#endif
