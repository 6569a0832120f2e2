/* handle.c: the class Handle, whose methods are the calls of cql.h. */
#include "python/native/native.h"

/* The outcome of one call to the library, as None or an exception. */
#define CALL(h, call) (call_begin(h) && call_end(h, call) ? Py_NewRef(Py_None) : NULL)

/* ---- Opening and closing ---- */

static void on_notice(void *context, const char *text) {
    handle *h = context;
    call_pause(h);
    if (!h->raised)
        Py_XDECREF(PyObject_CallFunction(h->warn, "N", text_new(text)));
    call_resume(h);
}

static void on_progress(void *context) {
    if (!call_is_on_main_thread())
        return;
    call_pause(context);
    PyErr_CheckSignals();
    call_resume(context);
}

static PyObject *handle_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *warn;
    handle *h =
        PyArg_ParseTuple(arguments, "O", &warn) ? (handle *)PyType_GenericAlloc(type, 0) : NULL;
    if (!h)
        return NULL;
    h->warn = Py_NewRef(warn);
    if ((h->listeners = PyList_New(0)) && !(h->db = cql_open()))
        PyErr_SetString(error_class, "out of memory or of file descriptors");
    if (!h->db) {
        Py_DECREF(h);
        return NULL;
    }
    cql_on_notice(h->db, on_notice, h);
    cql_on_progress(h->db, on_progress, h);
    return (PyObject *)h;
}

/* No callback comes of this, so it need not be a call. */
static void shut(handle *h) {
    cql *db = h->db;
    if (!db || call_is_too_late())
        return;
    call_count++;
    h->db = NULL;
    cql_on_notice(db, NULL, NULL);
    cql_on_progress(db, NULL, NULL);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyThreadState *thread = PyEval_SaveThread();
    ARROW_RELEASE(&h->result);
    cql_close(db);
    PyEval_RestoreThread(thread);
    call_count--;
    PyErr_Restore(type, value, traceback);
}

static PyObject *handle_close(handle *h, PyObject *unused) {
    (void)unused;
    if (h->is_busy)
        return PyErr_Format(error_class, "a connection cannot be closed inside one of its calls");
    shut(h);
    Py_RETURN_NONE;
}

static void handle_free(handle *h) {
    shut(h);
    Py_XDECREF(h->warn);
    Py_XDECREF(h->listeners);
    object_free(h);
}

static PyObject *handle_interrupt(handle *h, PyObject *unused) {
    (void)unused;
    if (h->db && h->is_busy)
        cql_interrupt(h->db, CQL_ABANDON);
    Py_RETURN_NONE;
}

/* ---- Options and inputs ---- */

static PyObject *handle_set(handle *h, PyObject *arguments) {
    const char *name, *text;
    return PyArg_ParseTuple(arguments, "sy", &name, &text) ? CALL(h, cql_set(h->db, name, text))
                                                           : NULL;
}

static PyObject *handle_bind(handle *h, PyObject *arguments) {
    const char *name, *path;
    return PyArg_ParseTuple(arguments, "sy", &name, &path) ? CALL(h, cql_bind(h->db, name, path))
                                                           : NULL;
}

static PyObject *give_stream(handle *h, PyObject *arguments,
                             cql_status take(cql *, const char *, struct ArrowArrayStream *)) {
    const char *name;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &capsule))
        return NULL;
    struct ArrowArrayStream *rows = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    return rows ? CALL(h, take(h->db, name, rows)) : NULL;
}

static PyObject *handle_bind_arrow(handle *h, PyObject *arguments) {
    return give_stream(h, arguments, cql_bind_arrow);
}

static PyObject *handle_push_arrow(handle *h, PyObject *arguments) {
    return give_stream(h, arguments, cql_push_arrow);
}

/* ---- A query that runs as it is read ---- */

static cql_status start_query(handle *h, const char *text) {
    ARROW_RELEASE(&h->result);
    return cql_query_arrow(h->db, text, NULL, &h->result);
}

static PyObject *handle_query(handle *h, PyObject *arguments) {
    const char *text;
    struct ArrowSchema schema;
    if (!PyArg_ParseTuple(arguments, "s", &text) || !call_begin(h) ||
        !call_end(h, start_query(h, text)))
        return NULL;
    if (h->result.get_schema(&h->result, &schema))
        return PyErr_NoMemory();
    return Py_BuildValue("NO", fields_new(&schema),
                         cql_arrow_is_live(&h->result) ? Py_True : Py_False);
}

static PyObject *handle_fetch(handle *h, PyObject *arguments) {
    int milliseconds;
    struct ArrowArray table = {0};
    if (!PyArg_ParseTuple(arguments, "i", &milliseconds) || !call_begin(h))
        return NULL;
    bool is_ready = !h->result.release || cql_arrow_poll(&h->result, milliseconds);
    bool failed = is_ready && h->result.release && h->result.get_next(&h->result, &table);
    if (!call_end(h, CQL_OK)) {
        ARROW_RELEASE(&table);
        return NULL;
    }
    if (failed) {
        const char *message = h->result.get_last_error(&h->result);
        return message ? PyErr_Format(error_class, "%s", message) : PyErr_NoMemory();
    }
    return table.release ? table_new(&table) : PyBool_FromLong(!is_ready);
}

static PyObject *handle_drop_result(handle *h, PyObject *unused) {
    (void)unused;
    return CALL(h, (ARROW_RELEASE(&h->result), CQL_OK));
}

/* ---- Standing queries ---- */

static PyObject *payload_of(cql_event event, const cql_result *result) {
    struct ArrowSchema schema;
    struct ArrowArray table;
    if (event == CQL_END)
        return Py_NewRef(Py_None);
    if (event == CQL_BYTES || cql_result_shape(result)->kind >= CQL_PLAN)
        return PyErr_Format(error_class, "only a query's rows can be registered; use execute");
    if (cql_result_arrow(result, event == CQL_BEGIN ? &schema : NULL,
                         event == CQL_BATCH ? &table : NULL) != CQL_OK)
        return PyErr_NoMemory();
    return event == CQL_BEGIN ? fields_new(&schema) : table_new(&table);
}

/* No Python code runs, so Ctrl-C cannot come between a table and the list of `events`. Closing a
 * handle gives no event. */
static int on_result(void *events, cql_event event, const cql_result *result) {
    if (event == CQL_IDLE)
        return 0;
    handle *h = call_innermost();
    call_pause(h);
    PyObject *payload = payload_of(event, result);
    if (payload)
        PyList_Append(events, payload);
    Py_XDECREF(payload);
    return call_resume(h);
}

static PyObject *handle_register(handle *h, PyObject *arguments) {
    const char *text;
    PyObject *events;
    if (!PyArg_ParseTuple(arguments, "sO!", &text, &PyList_Type, &events) ||
        PyList_Append(h->listeners, events))
        return NULL;
    return CALL(h, cql_register(h->db, text, NULL, on_result, events));
}

static PyObject *handle_standing(handle *h, PyObject *unused) {
    (void)unused;
    PyObject *numbers = PyFrozenSet_New(NULL);
    for (int i = 0, number; numbers && h->db && cql_query(h->db, i, &number); i++) {
        PyObject *item = PyLong_FromLong(number);
        if (!item || PySet_Add(numbers, item))
            Py_CLEAR(numbers);
        Py_XDECREF(item);
    }
    return numbers;
}

static PyObject *handle_stop(handle *h, PyObject *arguments) {
    int number;
    return PyArg_ParseTuple(arguments, "i", &number) ? CALL(h, cql_stop(h->db, number)) : NULL;
}

static PyObject *handle_pump(handle *h, PyObject *arguments) {
    int wait;
    return PyArg_ParseTuple(arguments, "i", &wait) ? CALL(h, cql_pump(h->db, -1, wait)) : NULL;
}

static PyObject *handle_end(handle *h, PyObject *arguments) {
    const char *name;
    return PyArg_ParseTuple(arguments, "s", &name) ? CALL(h, cql_end(h->db, name)) : NULL;
}

static PyObject *handle_save(handle *h, PyObject *unused) {
    (void)unused;
    const void *bytes;
    size_t size;
    return call_begin(h) && call_end(h, cql_save(h->db, &bytes, &size))
               ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size)
               : NULL;
}

static PyObject *handle_restore(handle *h, PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    return PyArg_ParseTuple(arguments, "y#", &bytes, &size)
               ? CALL(h, cql_restore(h->db, bytes, (size_t)size))
               : NULL;
}

/* ---- Pushing values ---- */

static int on_column(void *names, cql_event event, const cql_result *result) {
    if (event != CQL_ROW)
        return 0;
    cql_value text = cql_row_value(result, 0);
    handle *h = call_innermost();
    call_pause(h);
    PyObject *name = PyUnicode_DecodeUTF8(text.text, (Py_ssize_t)text.length, "replace");
    if (name)
        PyList_Append(names, name);
    Py_XDECREF(name);
    return call_resume(h);
}

static PyObject *handle_describe(handle *h, PyObject *arguments) {
    const char *name;
    PyObject *names = PyArg_ParseTuple(arguments, "s", &name) ? PyList_New(0) : NULL;
    if (names && !(call_begin(h) && call_end(h, cql_describe(h->db, name, on_column, names))))
        Py_CLEAR(names);
    return names;
}

/* Text is borrowed from the object. */
static bool value_of(PyObject *object, cql_value *out) {
    Py_ssize_t length = 0;
    int overflow = 0;
    if (object == Py_None) {
        *out = (cql_value){.type = CQL_NULL};
    } else if (PyLong_Check(object)) {
        *out = (cql_value){PyBool_Check(object) ? CQL_BOOLEAN : CQL_INTEGER,
                           .integer = PyLong_AsLongLongAndOverflow(object, &overflow)};
    } else if (PyFloat_Check(object)) {
        *out = (cql_value){CQL_REAL, .real = PyFloat_AsDouble(object)};
    } else {
        *out = (cql_value){CQL_TEXT, .text = PyUnicode_AsUTF8AndSize(object, &length)};
        out->length = (size_t)length;
    }
    if (overflow)
        PyErr_Format(error_class, "%S is too large for an integer", object);
    return !PyErr_Occurred();
}

static PyObject *handle_push(handle *h, PyObject *arguments) {
    const char *name;
    PyObject *cells;
    Py_ssize_t rows, done = 0;
    if (!PyArg_ParseTuple(arguments, "sO!n", &name, &PyTuple_Type, &cells, &rows))
        return NULL;
    Py_ssize_t count = PyTuple_Size(cells);
    cql_value *values = PyMem_Calloc((size_t)count, sizeof *values);
    if (!values)
        return PyErr_NoMemory();
    while (done < count && value_of(PyTuple_GetItem(cells, done), &values[done]))
        done++;
    PyObject *outcome = done < count ? NULL : CALL(h, cql_push(h->db, name, values, (size_t)rows));
    PyMem_Free(values);
    return outcome;
}

static PyObject *handle_advance(handle *h, PyObject *arguments) {
    const char *name;
    PyObject *object;
    cql_value time;
    return PyArg_ParseTuple(arguments, "sO", &name, &object) && value_of(object, &time)
               ? CALL(h, cql_advance(h->db, name, time))
               : NULL;
}

#define METHOD(name, flags)                                                                        \
    { #name, (PyCFunction)handle_##name, flags, NULL }

static PyMethodDef methods[] = {
    METHOD(close, METH_NOARGS),       METHOD(interrupt, METH_NOARGS),
    METHOD(set, METH_VARARGS),        METHOD(bind, METH_VARARGS),
    METHOD(bind_arrow, METH_VARARGS), METHOD(push_arrow, METH_VARARGS),
    METHOD(query, METH_VARARGS),      METHOD(fetch, METH_VARARGS),
    METHOD(drop_result, METH_NOARGS), METHOD(register, METH_VARARGS),
    METHOD(standing, METH_NOARGS),    METHOD(stop, METH_VARARGS),
    METHOD(pump, METH_VARARGS),       METHOD(end, METH_VARARGS),
    METHOD(save, METH_NOARGS),        METHOD(restore, METH_VARARGS),
    METHOD(describe, METH_VARARGS),   METHOD(push, METH_VARARGS),
    METHOD(advance, METH_VARARGS),    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, handle_new}, {Py_tp_dealloc, handle_free}, {Py_tp_methods, methods}, {0}};

PyType_Spec handle_spec = {"cql._native.Handle", sizeof(handle), 0, Py_TPFLAGS_DEFAULT, slots};
