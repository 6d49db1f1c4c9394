/* scalar.c: numbers and strings, to and from the way in which libtl stores them. */
#include "python/native/native.h"

static bool is_integer(tl_dtype dtype) { return dtype.code == TL_INT || dtype.code == TL_UINT; }

/* Every target is little-endian, so a narrow integer is the start of a wide one. */
static bool take_integer(Scalar *scalar, PyObject *value, const tl_signature *signature,
                         int index) {
    tl_dtype dtype = signature->parameters[index].dtype;
    PyObject *whole = PyNumber_Index(value);
    if (!whole) return refuse_because(signature, index);
    bool is_signed = dtype.code == TL_INT;
    scalar->bits =
        is_signed ? (uint64_t)PyLong_AsLongLong(whole) : PyLong_AsUnsignedLongLong(whole);
    uint64_t lowest = is_signed ? UINT64_MAX << (dtype.bits - 1) : 0;
    bool fits = !PyErr_Occurred() && scalar->bits - lowest <= UINT64_MAX >> (64 - dtype.bits);
    PyErr_Clear();
    Py_DECREF(whole);
    return fits || refuse(signature, index, "does not fit in %s", tl_dtype_name(dtype));
}

static bool take_string(Scalar *scalar, PyObject *value, const tl_signature *signature, int index) {
    if (!PyUnicode_Check(value)) return refuse(signature, index, "must be a str");
    Py_ssize_t length;
    scalar->string = PyUnicode_AsUTF8AndSize(value, &length);
    if (!scalar->string) return refuse_because(signature, index);
    return strlen(scalar->string) == (size_t)length || refuse(signature, index, "holds a NUL");
}

bool scalar_from_python(Scalar *scalar, PyObject *value, const tl_signature *signature, int index) {
    tl_dtype dtype = signature->parameters[index].dtype;
    if (dtype.code == TL_STRING) return take_string(scalar, value, signature, index);
    if (is_integer(dtype)) return take_integer(scalar, value, signature, index);
    double number = PyFloat_AsDouble(value);
    if (PyErr_Occurred()) return refuse_because(signature, index);
    if (dtype.code == TL_BOOL && number != 0 && number != 1)
        return refuse(signature, index, "must be True or False");
    tl_element_set(dtype, scalar, 0, number);
    return true;
}

PyObject *scalar_to_python(const Scalar *scalar, tl_dtype dtype) {
    if (dtype.code == TL_STRING)
        return PyUnicode_DecodeUTF8(scalar->string, (Py_ssize_t)strlen(scalar->string), "replace");
    if (is_integer(dtype) && dtype.bits == 64)
        return dtype.code == TL_INT ? PyLong_FromLongLong((int64_t)scalar->bits)
                                    : PyLong_FromUnsignedLongLong(scalar->bits);
    double number = tl_element_get(dtype, scalar, 0);
    if (dtype.code == TL_BOOL) return PyBool_FromLong(number != 0);
    return is_integer(dtype) ? PyLong_FromDouble(number) : PyFloat_FromDouble(number);
}
