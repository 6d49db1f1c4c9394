/* result.c: hands a tensor that libtl allocated to an array library, which releases it in time. */
#include "python/native/native.h"
#include "runtime/tensor.h"

#include <stdatomic.h>

/* Counted apart from Python's objects, since DLPack may release it on a thread without the GIL. */
typedef struct {
    atomic_int users;
    tl_tensor owned;
    int64_t strides[TL_MAX_RANK];
    Py_ssize_t buffer_shape[TL_MAX_RANK], buffer_strides[TL_MAX_RANK];
    LegacyTensor legacy;
    VersionedTensor versioned;
} Storage;

typedef struct {
    PyObject_HEAD Storage *storage;
} Result;

static void release(Storage *storage) {
    if (atomic_fetch_sub(&storage->users, 1) > 1) return;
    tl_free(&storage->owned);
    free(storage);
}

static void release_legacy(LegacyTensor *legacy) { release(legacy->context); }
static void release_versioned(VersionedTensor *versioned) { release(versioned->context); }

static Storage *take_over(tl_tensor *tensor) {
    Storage *storage = malloc(sizeof *storage);
    if (!storage) return NULL;
    atomic_init(&storage->users, 1);
    int64_t stride = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        storage->strides[axis] = stride;
        storage->buffer_strides[axis] = stride * (tensor->dtype.bits / 8);
        storage->buffer_shape[axis] = tensor->shape[axis];
        stride *= tensor->shape[axis] ? tensor->shape[axis] : 1;
    }
    tl_tensor view = storage->owned = *tensor;
    view.strides = storage->strides;
    storage->legacy = (LegacyTensor){view, storage, release_legacy};
    storage->versioned = (VersionedTensor){.major = DLPACK_MAJOR,
                                           .minor = DLPACK_MINOR,
                                           .context = storage,
                                           .release = release_versioned,
                                           .tensor = view};
    *tensor = (tl_tensor){0};
    return storage;
}

PyObject *result_to_python(tl_tensor *tensor, PyObject *example) {
    Storage *storage = take_over(tensor);
    if (!storage) return PyErr_NoMemory();
    const Exchange *exchange = PyObject_CheckBuffer(example) ? NULL : exchange_of(example);
    if (exchange) {
        void *array;
        return exchange->to_object(&storage->versioned, &array) == 0 ? array : NULL;
    }
    Result *result = PyObject_New(Result, shared.result_type);
    if (!result) {
        release(storage);
        return NULL;
    }
    result->storage = storage;
    return PyObject_CallFunction(shared.import_array, "NsO", result,
                                 tl_dtype_name(storage->owned.dtype), example);
}

static void result_release(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    release(((Result *)self)->storage);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* A float that has no format shows as its bits. */
static const char *buffer_format(tl_dtype dtype) {
    static const char *const formats[][4] = {
        {"b", "h", "i", "l"}, {"B", "H", "I", "L"}, {NULL, "e", "f", "d"}};
    if (dtype.code == TL_BOOL) return "?";
    return formats[dtype.code <= TL_FLOAT ? dtype.code : TL_UINT][__builtin_ctz(dtype.bits / 8U)];
}

static int result_buffer(PyObject *self, Py_buffer *buffer, int flags) {
    Storage *storage = ((Result *)self)->storage;
    const tl_tensor *tensor = &storage->owned;
    if (PyBuffer_FillInfo(buffer, self, tensor->data, tl_tensor_bytes(tensor), 0, flags) < 0)
        return -1;
    if ((flags & PyBUF_RECORDS_RO) != PyBUF_RECORDS_RO) return 0; /* plain bytes */
    buffer->format = (char *)buffer_format(tensor->dtype);
    buffer->itemsize = tensor->dtype.bits / 8;
    buffer->ndim = tensor->ndim;
    buffer->shape = storage->buffer_shape;
    buffer->strides = storage->buffer_strides;
    return 0;
}

static void release_unless_taken(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, LEGACY_CAPSULE))
        release_legacy(PyCapsule_GetPointer(capsule, LEGACY_CAPSULE));
    else if (PyCapsule_IsValid(capsule, VERSIONED_CAPSULE))
        release_versioned(PyCapsule_GetPointer(capsule, VERSIONED_CAPSULE));
}

static Storage *copy_of(const tl_tensor *tensor) {
    tl_tensor copy;
    if (tl_alloc(&copy, tensor->dtype, tensor->ndim, tensor->shape) != TL_OK) return NULL;
    tl_tensor_gather(tensor, copy.data);
    Storage *storage = take_over(&copy);
    if (storage) storage->versioned.flags = DLPACK_IS_COPY;
    tl_free(&copy);
    return storage;
}

/* As the array API specifies it. */
static PyObject *result_dlpack(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"stream", "max_version", "dl_device", "copy", NULL};
    PyObject *stream = Py_None, *version = Py_None, *device = Py_None;
    int copies = false, major = 0, minor, type = TL_CPU, id = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$OOOp:__dlpack__", names, &stream,
                                     &version, &device, &copies) ||
        (version != Py_None && !PyArg_Parse(version, "(ii)", &major, &minor)) ||
        (device != Py_None && !PyArg_Parse(device, "(ii)", &type, &id)))
        return NULL;
    if (stream != Py_None || type != TL_CPU || id != 0)
        return PyErr_Format(PyExc_BufferError, "a result stays on the CPU, which has no streams");

    Storage *storage = ((Result *)self)->storage;
    if (!copies)
        atomic_fetch_add(&storage->users, 1);
    else if (!(storage = copy_of(&storage->owned)))
        return PyErr_NoMemory();
    PyObject *capsule =
        major >= DLPACK_MAJOR
            ? PyCapsule_New(&storage->versioned, VERSIONED_CAPSULE, release_unless_taken)
            : PyCapsule_New(&storage->legacy, LEGACY_CAPSULE, release_unless_taken);
    if (!capsule) release(storage);
    return capsule;
}

static PyObject *result_device(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(nothing)) {
    return Py_BuildValue("ii", TL_CPU, 0);
}

static PyMethodDef methods[] = {
    {"__dlpack__", (PyCFunction)(void (*)(void))result_dlpack, METH_VARARGS | METH_KEYWORDS, NULL},
    {"__dlpack_device__", result_device, METH_NOARGS, NULL},
    {0}};

static PyType_Slot slots[] = {SLOT(Py_tp_dealloc, result_release),
                              SLOT(Py_bf_getbuffer, result_buffer),
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec result_spec = {"tlc._native.Result", sizeof(Result), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
