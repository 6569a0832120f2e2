/* native.h: the extension module cql._native, on Python's stable ABI and cql.h alone.
 *
 * Invariant: the library is entered only without the GIL, and only between call_begin and call_end.
 * So its workers can always get the GIL that releasing an input's table may need. Keeping threads
 * apart is left to the Python code, whose locks Ctrl-C can interrupt. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#include "core/arrow.h"
#include "engine/cql.h"

#define STREAM_CAPSULE "arrow_array_stream"

/* module.c */

extern PyObject *error_class, *handle_class, *table_class;

/* Frees an instance of one of those classes. */
void object_free(void *object);
/* A str, in which bytes that are not UTF-8 are replaced. */
PyObject *text_new(const char *text);
/* Takes the exception that is being raised, and gives it back. The second steals it. */
PyObject *exception_take(void);
void exception_raise(PyObject *exception);

/* call.c */

typedef struct handle {
    PyObject_HEAD cql *db;          /* NULL once it is closed. */
    struct ArrowArrayStream result; /* Of its last query. */
    PyObject *warn;                 /* Gets the notices. */
    PyObject *listeners;            /* A list that keeps those of standing queries alive. */
    /* During a call. */
    bool is_busy, is_watched;
    PyThreadState *thread;
    PyObject *raised;     /* By Python code that ran inside it. */
    struct handle *outer; /* The one whose call this thread was in already. */
    struct handle *next_busy;
} handle;

/* Releases the GIL; or fails, with an exception. */
bool call_begin(handle *h);
/* Takes it back. Gives false, with an exception, if the call failed or was interrupted. */
bool call_end(handle *h, cql_status outcome);
/* When Python is exiting: interrupts every call, and refuses new ones but the main thread's. */
void call_stop_all(void);
bool call_is_too_late(void);
extern _Atomic int call_count; /* Of those in progress, closings among them. */
/* Around Python code inside a call. An exception that it leaves stops the call, which raises it;
 * then the second gives true. */
void call_pause(handle *h);
bool call_resume(handle *h);
/* Has this thread's innermost call raise `exception`. Gives false if the thread is in none. */
bool call_fail(PyObject *exception);
handle *call_innermost(void);
bool call_is_on_main_thread(void);
bool call_init(void);

/* handle.c */

extern PyType_Spec handle_spec;

/* table.c */

extern PyType_Spec table_spec;

/* Takes over `array`, which the library made. */
PyObject *table_new(struct ArrowArray *array);
/* Gives the same buffers to another owner, who may release them on any thread, with no GIL. */
bool table_share(PyObject *table, struct ArrowArray *out);
/* Releases `schema`, and gives its columns as a tuple of (name, format). */
PyObject *fields_new(struct ArrowSchema *schema);

/* export.c */

PyObject *export_stream(PyObject *module, PyObject *arguments);
PyObject *export_stop(PyObject *module, PyObject *unused);
