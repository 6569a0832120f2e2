/* export.c: a Python iterator of Tables as an Arrow stream, which any thread may read.
 *
 * A stream can only fail with a message, which its reader turns into an exception of its own. That
 * would hide Ctrl-C from `except KeyboardInterrupt`. So on the main thread the stream ends instead,
 * and Python raises the interrupt as the reader returns, as it does after any function in C. */
#include "python/native/native.h"

#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    PyObject *fields, *tables;
    int error; /* Every later read gives it too. */
    char *message;
} export;

/* ---- The GIL, which another thread must not ask for once Python is exiting ---- */

static atomic_bool is_exiting;
static atomic_int visitors;

static bool enter(PyGILState_STATE *state) {
    visitors++;
    if (is_exiting && !(call_is_on_main_thread() && Py_IsInitialized())) {
        visitors--;
        return false;
    }
    *state = PyGILState_Ensure();
    return true;
}

static void leave(PyGILState_STATE state) {
    PyGILState_Release(state);
    visitors--;
}

PyObject *export_stop(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    enum { MOST_MILLISECONDS = 2000 };
    is_exiting = true;
    call_stop_all();
    PyThreadState *thread = PyEval_SaveThread();
    for (int waited = 0; (visitors || call_count) && waited < MOST_MILLISECONDS; waited++)
        usleep(1000);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

/* ---- The schema ---- */

/* A column's texts, and a table's children, are in its `private_data`. */
static void release_schema(struct ArrowSchema *schema) {
    for (int i = 0; i < schema->n_children; i++)
        ARROW_RELEASE(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static bool describe_column(PyObject *field, struct ArrowSchema *out) {
    const char *name, *format;
    char *text;
    if (!PyArg_ParseTuple(field, "ss", &name, &format) ||
        asprintf(&text, "%s%c%s", format, 0, name) < 0)
        return false;
    *out = (struct ArrowSchema){text, text + strlen(text) + 1, .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema, text};
    return true;
}

static bool describe(PyObject *fields, struct ArrowSchema *out) {
    Py_ssize_t count = PyTuple_Size(fields);
    struct ArrowSchema **children = calloc((size_t)count + 1, sizeof *children + sizeof **children);
    *out =
        (struct ArrowSchema){"+s", "", .children = children, .release = release_schema, children};
    bool is_whole = children;
    for (Py_ssize_t i = 0; i < count && is_whole; i++, out->n_children++) {
        children[i] = (struct ArrowSchema *)(children + count) + i;
        is_whole = describe_column(PyTuple_GetItem(fields, i), children[i]);
    }
    if (!is_whole) {
        PyErr_Clear();
        release_schema(out);
    }
    return is_whole;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    const export *e = stream->private_data;
    PyGILState_STATE state;
    if (!enter(&state))
        return ECANCELED;
    bool is_described = describe(e->fields, out);
    leave(state);
    return is_described ? 0 : ENOMEM;
}

/* ---- The tables ---- */

static int raise_later(void *exception) {
    exception_raise(exception);
    return -1;
}

static char *message_of(PyObject *exception) {
    PyObject *text = PyObject_Str(exception);
    const char *bytes = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    char *message = strdup(bytes && *bytes ? bytes : "interrupted");
    PyErr_Clear();
    Py_XDECREF(text);
    return message;
}

/* Gives what get_next does. If cql itself is reading, its call raises the same exception. */
static int fail(export *e) {
    PyObject *exception = exception_take();
    bool is_ours = PyErr_GivenExceptionMatches(exception, error_class) ||
                   PyErr_GivenExceptionMatches(exception, PyExc_Warning) ||
                   PyErr_GivenExceptionMatches(exception, PyExc_MemoryError);
    e->error = EIO;
    e->message = message_of(exception);
    if (!call_fail(exception) && !is_ours && call_is_on_main_thread() &&
        !Py_AddPendingCall(raise_later, exception))
        return 0;
    Py_DECREF(exception);
    return e->error;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    export *e = stream->private_data;
    PyGILState_STATE state;
    out->release = NULL;
    if (e->error || !enter(&state))
        return e->error ? e->error : ECANCELED;
    PyObject *table = PyIter_Next(e->tables);
    if (table && Py_TYPE(table) != (PyTypeObject *)table_class)
        PyErr_SetString(PyExc_TypeError, "only Tables can be exported");
    else if (table)
        table_share(table, out);
    Py_XDECREF(table);
    int error = PyErr_Occurred() ? fail(e) : 0;
    leave(state);
    return error;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const export *e = stream->private_data;
    return e->message ? e->message : "cql has stopped";
}

static void release(struct ArrowArrayStream *stream) {
    export *e = stream->private_data;
    PyGILState_STATE state;
    if (enter(&state)) {
        Py_DECREF(e->fields);
        Py_DECREF(e->tables);
        leave(state);
    }
    free(e->message);
    free(e);
    stream->release = NULL;
}

static void free_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    ARROW_RELEASE(stream);
    free(stream);
}

PyObject *export_stream(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *fields, *tables;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &fields, &tables) ||
        !(tables = PyObject_GetIter(tables)))
        return NULL;
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    export *e = malloc(sizeof *e);
    PyObject *capsule = stream && e ? PyCapsule_New(stream, STREAM_CAPSULE, free_capsule) : NULL;
    if (!capsule) {
        free(stream);
        free(e);
        Py_DECREF(tables);
        return PyErr_NoMemory();
    }
    *e = (export){Py_NewRef(fields), .tables = tables};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, e};
    return capsule;
}
