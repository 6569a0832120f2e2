/* module.c: the module's own names. _native.pyi says what each does. */
#include "python/native/native.h"

PyObject *error_class, *handle_class, *table_class;

void object_free(void *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

PyObject *text_new(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *exception_take(void) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

void exception_raise(PyObject *exception) {
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
}

static PyMethodDef functions[] = {{"export_stream", export_stream, METH_VARARGS, NULL},
                                  {"export_stop", export_stop, METH_NOARGS, NULL},
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cql._native", .m_size = -1,
                                 .m_methods = functions};

static bool add_class(PyObject *module, const char *name, PyObject *made, PyObject **kept) {
    return (*kept = made) && !PyModule_AddObjectRef(module, name, made);
}

PyMODINIT_FUNC PyInit__native(void) {
    static const char about[] = "A statement, an option, an input or an output is at fault.";
    PyObject *module = PyModule_Create(&definition);
    if (module && call_init() && !PyModule_AddStringConstant(module, "VERSION", cql_version()) &&
        !PyModule_AddIntConstant(module, "UNTIL_IDLE", CQL_UNTIL_IDLE) &&
        add_class(module, "Error", PyErr_NewExceptionWithDoc("cql.Error", about, NULL, NULL),
                  &error_class) &&
        add_class(module, "Handle", PyType_FromSpec(&handle_spec), &handle_class) &&
        add_class(module, "Table", PyType_FromSpec(&table_spec), &table_class))
        return module;
    Py_XDECREF(module);
    return NULL;
}
