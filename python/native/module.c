/* module.c: the module's contents, and its errors. */
#include "python/native/native.h"

Shared shared;

bool refuse(const tl_signature *signature, int index, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *what = PyUnicode_FromFormatV(format, values);
    va_end(values);
    if (!what) return false;
    const tl_parameter *parameter = &signature->parameters[index];
    PyErr_Format(shared.argument_error, "%s: error: %s '%s' of '%s' %U", signature->location,
                 parameter->role == TL_RESULT ? "output" : "argument", parameter->name,
                 signature->name, what);
    Py_DECREF(what);
    return false;
}

bool refuse_because(const tl_signature *signature, int index) {
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError))
        return false;
    PyObject *type, *cause, *traceback;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_NormalizeException(&type, &cause, &traceback);
    refuse(signature, index, "cannot be used: %S", cause);
    Py_XDECREF(type);
    Py_XDECREF(cause);
    Py_XDECREF(traceback);
    return false;
}

static PyObject *set_threads(PyObject *Py_UNUSED(module), PyObject *arguments) {
    enum { MOST = 1024 };
    int count;
    if (!PyArg_ParseTuple(arguments, "i", &count)) return NULL;
    if (count < 0 || count > MOST)
        return PyErr_Format(PyExc_ValueError, "threads run from 0 to %d, not %d", MOST, count);
    tl_set_threads(count);
    Py_RETURN_NONE;
}

static PyObject *threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromLong(tl_threads());
}

static PyObject *import_name(const char *module_name, const char *name) {
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *value = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return value;
}

__attribute__((visibility("default"))) PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {
        {"set_threads", set_threads, METH_VARARGS,
         "Limits the threads of each call; 0 restores the default, which is every usable core."},
        {"threads", threads, METH_NOARGS, "The most threads that a call may use."},
        {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tlc._native", .m_size = -1,
                                     .m_methods = functions};
    bool ready =
        (shared.export_array = import_name("tlc._arrays", "export_array")) &&
        (shared.import_array = import_name("tlc._arrays", "import_array")) &&
        (shared.argument_error = import_name("tlc._errors", "ArgumentError")) &&
        (shared.kernel_error = import_name("tlc._errors", "KernelError")) &&
        (shared.exchange_attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__")) &&
        (shared.result_type = (PyTypeObject *)PyType_FromSpec(&result_spec));
    PyObject *kernel = ready ? PyType_FromSpec(&kernel_spec) : NULL;
    PyObject *module = kernel ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "Kernel", kernel) < 0) Py_CLEAR(module);
    Py_XDECREF(kernel);
    return module;
}
