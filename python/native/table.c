/* table.c: the class Table, which is some rows of a result, as the library exported them.
 *
 * Its buffers are counted apart from the Python object, so that any number of Arrow libraries can
 * hold them without a copy. They have no offsets, and no children below the columns. */
#include "python/native/native.h"

#include <stdatomic.h>

typedef struct {
    atomic_size_t owners;
    struct ArrowArray array;
} shared_array;

typedef struct {
    PyObject_HEAD shared_array *shared;
} table;

static void disown(shared_array *shared) {
    if (--shared->owners)
        return;
    ARROW_RELEASE(&shared->array);
    free(shared);
}

PyObject *table_new(struct ArrowArray *array) {
    shared_array *shared = malloc(sizeof *shared);
    table *t = shared ? (table *)PyType_GenericAlloc((PyTypeObject *)table_class, 0) : NULL;
    if (!t) {
        ARROW_RELEASE(array);
        free(shared);
        return PyErr_NoMemory();
    }
    *shared = (shared_array){1, *array};
    t->shared = shared;
    return (PyObject *)t;
}

static void table_free(table *t) {
    disown(t->shared);
    object_free(t);
}

/* A column is an owner too, since it may be moved out of its table. */
static void release_share(struct ArrowArray *array) {
    for (int i = 0; i < array->n_children; i++)
        ARROW_RELEASE(array->children[i]);
    free(array->children);
    disown(array->private_data);
    array->release = NULL;
}

static struct ArrowArray share(shared_array *shared, struct ArrowArray array) {
    shared->owners++;
    array.release = release_share;
    array.private_data = shared;
    return array;
}

bool table_share(PyObject *object, struct ArrowArray *out) {
    shared_array *shared = ((table *)object)->shared;
    size_t count = (size_t)shared->array.n_children;
    struct ArrowArray **children = calloc(count + 1, sizeof *children + sizeof **children);
    if (!children)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        children[i] = (struct ArrowArray *)(children + count) + i;
        *children[i] = share(shared, *shared->array.children[i]);
    }
    *out = share(shared, shared->array);
    out->children = children;
    return true;
}

PyObject *fields_new(struct ArrowSchema *schema) {
    PyObject *fields = PyTuple_New(schema->n_children);
    for (int i = 0; fields && i < schema->n_children; i++) {
        const struct ArrowSchema *column = schema->children[i];
        PyObject *field = Py_BuildValue("Ns", text_new(column->name), column->format);
        if (!field || PyTuple_SetItem(fields, i, field))
            Py_CLEAR(fields);
    }
    ARROW_RELEASE(schema);
    return fields;
}

/* ---- Python's values ---- */

static bool bit_at(const void *bits, Py_ssize_t place) {
    return ((const uint8_t *)bits)[place >> 3] >> (place & 7) & 1;
}

static PyObject *value_new(const struct ArrowArray *column, char kind, Py_ssize_t row) {
    if (kind == 'n' || (column->null_count && !bit_at(column->buffers[0], row)))
        return Py_NewRef(Py_None);
    const void *values = column->buffers[1];
    const int32_t *offsets = values;
    switch (kind) {
    case 'b': return PyBool_FromLong(bit_at(values, row));
    case 'g': return PyFloat_FromDouble(((const double *)values)[row]);
    case 'u':
        return PyUnicode_DecodeUTF8((const char *)column->buffers[2] + offsets[row],
                                    offsets[row + 1] - offsets[row], "replace");
    default: return PyLong_FromLongLong(((const int64_t *)values)[row]);
    }
}

static PyObject *table_values(table *t, PyObject *arguments) {
    const struct ArrowArray *array = &t->shared->array;
    Py_ssize_t column, first, count;
    const char *format;
    if (!PyArg_ParseTuple(arguments, "nsnn", &column, &format, &first, &count))
        return NULL;
    if (column < 0 || column >= array->n_children || first < 0 || first > array->length)
        return PyErr_Format(PyExc_IndexError, "the table has no such cell");
    count = Py_MIN(count, array->length - first);
    PyObject *values = PyList_New(count);
    for (Py_ssize_t i = 0; values && i < count; i++) {
        PyObject *value = value_new(array->children[column], *format, first + i);
        if (!value || PyList_SetItem(values, i, value))
            Py_CLEAR(values);
    }
    return values;
}

static PyObject *table_size(table *t, PyObject *unused) {
    (void)unused;
    enum { COLUMN_OVERHEAD = 256 };
    const struct ArrowArray *array = &t->shared->array;
    int64_t bytes = 0;
    for (int i = 0; i < array->n_children; i++) {
        const struct ArrowArray *column = array->children[i];
        bytes += COLUMN_OVERHEAD + 8 * column->length;
        if (column->n_buffers == 3)
            bytes += ((const int32_t *)column->buffers[1])[column->length];
    }
    return PyLong_FromLongLong(bytes);
}

static Py_ssize_t table_length(table *t) {
    return t->shared->array.length;
}

static PyMethodDef methods[] = {{"values", (PyCFunction)table_values, METH_VARARGS, NULL},
                                {"size", (PyCFunction)table_size, METH_NOARGS, NULL},
                                {0}};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, table_free}, {Py_sq_length, table_length}, {Py_tp_methods, methods}, {0}};

PyType_Spec table_spec = {"cql._native.Table", sizeof(table), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
