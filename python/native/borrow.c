/* borrow.c: an array as a tl_tensor, by the quickest way that it offers: the buffer protocol,
 * DLPack's table of C functions, or else what tlc._arrays can get from it. */
#include "python/native/native.h"
#include "runtime/tensor.h"

static bool fail(const char *cause) {
    PyErr_SetString(PyExc_ValueError, cause);
    return false;
}

static bool has_usable_rank(int rank) {
    return (rank >= 0 && rank <= TL_MAX_RANK) || fail("it has more than 8 axes");
}

/* The sizes are copied, since another thread may reshape the array during the call. */
static bool describe(Loan *loan, const tl_tensor *tensor) {
    if (!has_usable_rank(tensor->ndim)) return false;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        loan->shape[axis] = tensor->shape[axis];
        if (tensor->strides) loan->strides[axis] = tensor->strides[axis];
    }
    loan->tensor = *tensor;
    loan->tensor.shape = loan->shape;
    loan->tensor.strides = tensor->strides ? loan->strides : NULL;
    return true;
}

static bool describe_versioned(Loan *loan, const VersionedTensor *managed, bool is_written) {
    if (managed->major != DLPACK_MAJOR) return fail("it speaks an unknown version of DLPack");
    if (is_written && managed->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPY))
        return fail("it is read-only");
    return describe(loan, &managed->tensor);
}

static bool dtype_of_buffer(const Py_buffer *buffer, tl_dtype *dtype) {
    static const struct {
        const char *letters;
        uint8_t code;
    } kinds[] = {{"efd", TL_FLOAT}, {"bhilqn", TL_INT}, {"BHILQN", TL_UINT}, {"?", TL_BOOL}};
    const char *format = buffer->format ? buffer->format : "B";
    format += strspn(format, "@=<"); /* every target is little-endian */
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strlen(format) != 1 || !strchr(kinds[i].letters, *format)) continue;
        *dtype = (tl_dtype){kinds[i].code, (uint8_t)(8 * buffer->itemsize), 1};
        return true;
    }
    if (*format == '>' || *format == '!') return fail("it is big-endian");
    PyErr_Format(PyExc_ValueError, ".tl has no type for elements of the format '%s'", format);
    return false;
}

static bool describe_buffer(Loan *loan, bool is_written) {
    const Py_buffer *buffer = &loan->buffer;
    loan->tensor = (tl_tensor){.data = buffer->buf,
                               .device = {TL_CPU, 0},
                               .ndim = buffer->ndim,
                               .shape = loan->shape,
                               .strides = buffer->strides ? loan->strides : NULL};
    if (is_written && buffer->readonly) return fail("it is read-only");
    if (!has_usable_rank(buffer->ndim) || !dtype_of_buffer(buffer, &loan->tensor.dtype))
        return false;
    for (int axis = 0; axis < buffer->ndim; axis++) {
        loan->shape[axis] = buffer->shape[axis];
        if (!buffer->strides) continue;
        if (buffer->shape[axis] > 1 && buffer->strides[axis] % buffer->itemsize)
            return fail("its strides are not whole elements");
        loan->strides[axis] = buffer->strides[axis] / buffer->itemsize;
    }
    return true;
}

const Exchange *exchange_of(PyObject *array) {
    PyObject *capsule = PyObject_GetAttr((PyObject *)Py_TYPE(array), shared.exchange_attribute);
    const Exchange *exchange = capsule ? PyCapsule_GetPointer(capsule, EXCHANGE_CAPSULE) : NULL;
    Py_XDECREF(capsule);
    if (!exchange) PyErr_Clear();
    while (exchange && exchange->major != DLPACK_MAJOR) exchange = exchange->older;
    return exchange;
}

/* A capsule that is never renamed releases its own tensor. */
static bool borrow_exported(Loan *loan, PyObject *array, bool is_written) {
    PyObject *exported = PyObject_CallFunctionObjArgs(shared.export_array, array, NULL);
    if (!(loan->capsule = exported)) return false;
    if (PyCapsule_IsValid(exported, VERSIONED_CAPSULE))
        return describe_versioned(loan, PyCapsule_GetPointer(exported, VERSIONED_CAPSULE),
                                  is_written);
    if (PyCapsule_IsValid(exported, LEGACY_CAPSULE))
        return describe(loan, PyCapsule_GetPointer(exported, LEGACY_CAPSULE));
    PyObject *bits;
    const char *type;
    if (!PyTuple_Check(exported)) return fail("its __dlpack__ gave no capsule");
    return PyArg_ParseTuple(exported, "Os", &bits, &type) &&
           PyObject_GetBuffer(bits, &loan->buffer, PyBUF_RECORDS_RO) == 0 &&
           describe_buffer(loan, is_written) &&
           (tl_dtype_from_name(type, &loan->tensor.dtype) || fail("its type is unknown"));
}

static bool borrow(Loan *loan, PyObject *array, bool is_written) {
    if (PyObject_CheckBuffer(array)) {
        if (PyObject_GetBuffer(array, &loan->buffer, PyBUF_RECORDS_RO) == 0)
            return describe_buffer(loan, is_written);
        PyErr_Clear();
    }
    const Exchange *exchange = exchange_of(array);
    if (exchange && exchange->from_object(array, &loan->managed) == 0)
        return describe_versioned(loan, loan->managed, is_written);
    PyErr_Clear(); /* the slow way gives the better message */
    return borrow_exported(loan, array, is_written);
}

/* PyTorch may negate a view without touching its memory, which DLPack cannot say. Such a view is
 * the imaginary part of a conjugate, so has gaps between its elements, and others need not be
 * asked. */
static bool is_lazily_negated(const Loan *loan, PyObject *array) {
    if (loan->buffer.obj ||
        (tl_tensor_is_row_major(&loan->tensor) && tl_element_count(&loan->tensor) > 1))
        return false;
    PyObject *answer = PyObject_CallMethod(array, "is_neg", NULL);
    bool is_negated = answer == Py_True;
    Py_XDECREF(answer);
    PyErr_Clear();
    return is_negated;
}

bool loan_begin(Loan *loan, PyObject *array, const tl_signature *signature, int index) {
    static uint64_t nothing;
    if (!borrow(loan, array, signature->parameters[index].role != TL_INPUT))
        return refuse_because(signature, index);
    if (loan->tensor.device.type != TL_CPU) return refuse(signature, index, "is not on the CPU");
    const char *flaw = tl_tensor_flaw(&loan->tensor);
    if (flaw) return refuse(signature, index, "%s", flaw);
    if (is_lazily_negated(loan, array))
        return refuse(signature, index, "is a negated view; call its resolve_neg()");
    /* An empty output may have null data, which would ask libtl to allocate. */
    if (!loan->tensor.data) loan->tensor.data = &nothing;
    return true;
}

void loan_end(Loan *loan) {
    if (loan->buffer.obj) PyBuffer_Release(&loan->buffer);
    if (loan->managed && loan->managed->release) loan->managed->release(loan->managed);
    Py_XDECREF(loan->capsule);
}
