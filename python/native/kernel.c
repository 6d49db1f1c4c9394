/* kernel.c: one entry point, and a call of it from Python's values to Python's values. */
#include "python/native/native.h"

typedef int PackedEntry(void *const *arguments);

typedef struct {
    PyObject_HEAD tl_signature signature;
    int inputs;          /* how many parameters come before the results */
    PackedEntry *entry;  /* null if calls go through files */
    PyObject *arguments; /* of the constructor, which hold the signature's strings */
} Kernel;

/* One parameter during a call. */
typedef struct {
    Loan loan; /* for a new result, only its tensor is used */
    Scalar scalar;
    PyObject *array; /* the caller's, if it gave one */
} Slot;

enum { SLOTS_ON_STACK = 12 };

static bool read_parameter(PyObject *row, tl_parameter *parameter) {
    const char *role, *type;
    if (!PyArg_ParseTuple(row, "sssh", &parameter->name, &role, &type, &parameter->rank))
        return false;
    parameter->role = TL_INPUT;
    if (!strcmp(role, "ref")) parameter->role = TL_REF;
    if (!strcmp(role, "result")) parameter->role = TL_RESULT;
    if (tl_dtype_from_name(type, &parameter->dtype)) return true;
    PyErr_Format(PyExc_ValueError, "unknown type '%s'", type);
    return false;
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(named)) {
    tl_signature signature = {0};
    PyObject *rows;
    unsigned long long address;
    if (!PyArg_ParseTuple(arguments, "ssO!K", &signature.name, &signature.location, &PyTuple_Type,
                          &rows, &address))
        return NULL;
    Kernel *kernel = (Kernel *)PyType_GenericAlloc(type, 0);
    if (!kernel) return NULL;
    signature.count = (int32_t)PyTuple_Size(rows);
    tl_parameter *parameters = calloc((size_t)signature.count + 1, sizeof *parameters);
    signature.parameters = parameters;
    kernel->signature = signature;
    kernel->arguments = Py_NewRef(arguments);
    memcpy((void *)&kernel->entry, &address, sizeof kernel->entry);
    bool read = parameters || PyErr_NoMemory();
    for (int i = 0; parameters && read && i < signature.count; i++) {
        read = read_parameter(PyTuple_GetItem(rows, i), &parameters[i]);
        kernel->inputs += parameters[i].role != TL_RESULT;
    }
    if (!read) Py_CLEAR(kernel);
    return (PyObject *)kernel;
}

static void kernel_release(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Kernel *kernel = (Kernel *)self;
    free((void *)kernel->signature.parameters);
    Py_XDECREF(kernel->arguments);
    PyObject_Free(self);
    Py_DECREF(type);
}

static bool fill_slots(const Kernel *kernel, PyObject *inputs, PyObject *outputs, Slot *slots,
                       void **arguments) {
    const tl_signature *signature = &kernel->signature;
    for (int i = 0; i < signature->count; i++) {
        Slot *slot = &slots[i];
        bool is_tensor = signature->parameters[i].rank > 0, is_input = i < kernel->inputs;
        arguments[i] = is_tensor ? (void *)&slot->loan.tensor : &slot->scalar;
        PyObject *value = is_input             ? PyTuple_GetItem(inputs, i)
                          : outputs == Py_None ? Py_None
                                               : PyTuple_GetItem(outputs, i - kernel->inputs);
        if (!value) return false;
        if (!is_input && value == Py_None) continue;
        if (is_tensor) {
            if (!loan_begin(&slot->loan, slot->array = value, signature, i)) return false;
        } else if (!is_input) {
            return refuse(signature, i, "is a scalar, so its place in 'out' must be None");
        } else if (!scalar_from_python(&slot->scalar, value, signature, i)) {
            return false;
        }
    }
    return true;
}

static bool run(const Kernel *kernel, void *const *arguments, PyObject *route) {
    int status;
    if (kernel->entry) {
        PyThreadState *state = PyEval_SaveThread();
        status = kernel->entry(arguments);
        fflush(stdout);
        PyEval_RestoreThread(state);
    } else {
        status = call_through_files(&kernel->signature, arguments, route);
    }
    if (status == TL_OK || PyErr_Occurred()) return status == TL_OK;
    PyErr_Format(status == TL_ERROR_ARGUMENT ? shared.argument_error
                 : status == TL_ERROR_MEMORY ? PyExc_MemoryError
                                             : shared.kernel_error,
                 "%s", tl_last_error());
    return false;
}

/* Python cannot pass a number by reference, so a scalar `ref` comes back after the results. */
static bool is_returned(const tl_parameter *parameter) {
    return parameter->role == TL_RESULT || (parameter->role == TL_REF && !parameter->rank);
}

static PyObject *value_of(Slot *slot, const tl_parameter *parameter, PyObject *example) {
    if (!parameter->rank) return scalar_to_python(&slot->scalar, parameter->dtype);
    return slot->array ? Py_NewRef(slot->array) : result_to_python(&slot->loan.tensor, example);
}

static PyObject *gather_values(const Kernel *kernel, Slot *slots) {
    const tl_signature *signature = &kernel->signature;
    PyObject *example = Py_None;
    Py_ssize_t count = 0;
    for (int i = signature->count - 1; i >= 0; i--) {
        if (slots[i].array) example = slots[i].array;
        count += is_returned(&signature->parameters[i]);
    }
    if (!count) Py_RETURN_NONE;
    PyObject *values = count > 1 ? PyTuple_New(count) : NULL;
    if (count > 1 && !values) return NULL;
    for (int step = 0, next = 0; step < signature->count; step++) {
        int i = (kernel->inputs + step) % signature->count;
        if (!is_returned(&signature->parameters[i])) continue;
        PyObject *value = value_of(&slots[i], &signature->parameters[i], example);
        if (!values) return value;
        if (!value || PyTuple_SetItem(values, next++, value) < 0) {
            Py_DECREF(values);
            return NULL;
        }
    }
    return values;
}

static void empty_slots(const Kernel *kernel, Slot *slots, bool succeeded) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback); /* ending a loan may run Python */
    for (int i = 0; i < kernel->signature.count; i++) {
        const tl_parameter *parameter = &kernel->signature.parameters[i];
        if (slots[i].array)
            loan_end(&slots[i].loan);
        else if (parameter->rank)
            tl_free(&slots[i].loan.tensor);
        else if (succeeded && parameter->dtype.code == TL_STRING && parameter->role != TL_INPUT)
            tl_string_free(slots[i].scalar.string);
    }
    PyErr_Restore(type, error, traceback);
}

/* call(inputs, outputs, route) */
static PyObject *kernel_call(PyObject *self, PyObject *const *given, Py_ssize_t given_count) {
    if (given_count != 3) return PyErr_Format(PyExc_TypeError, "call() takes 3 arguments");
    const Kernel *kernel = (Kernel *)self;
    size_t count = (size_t)kernel->signature.count;
    Slot few_slots[SLOTS_ON_STACK];
    void *few_arguments[SLOTS_ON_STACK];
    bool is_few = count <= SLOTS_ON_STACK;
    Slot *slots = is_few ? few_slots : malloc(count * (sizeof(Slot) + sizeof(void *)));
    if (!slots) return PyErr_NoMemory();
    void **arguments = is_few ? few_arguments : (void **)(slots + count);
    memset(slots, 0, count * sizeof *slots);

    bool succeeded = fill_slots(kernel, given[0], given[1], slots, arguments) &&
                     run(kernel, arguments, given[2]);
    PyObject *values = succeeded ? gather_values(kernel, slots) : NULL;
    empty_slots(kernel, slots, succeeded);
    if (!is_few) free(slots);
    return values;
}

static PyMethodDef methods[] = {
    {"call", (PyCFunction)(void (*)(void))kernel_call, METH_FASTCALL, NULL}, {0}};

static PyType_Slot type_slots[] = {SLOT(Py_tp_new, kernel_new),
                                   SLOT(Py_tp_dealloc, kernel_release),
                                   {Py_tp_methods, methods},
                                   {0}};

PyType_Spec kernel_spec = {"tlc._native.Kernel", sizeof(Kernel), 0, Py_TPFLAGS_DEFAULT, type_slots};
