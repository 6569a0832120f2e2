/* call.c: entering and leaving the library, and Ctrl-C meanwhile.
 *
 * Python only notes a signal, and cannot act on it while the library sleeps. So during the main
 * thread's outermost call, if Ctrl-C has its usual meaning, a handler of ours also wakes that. */
#include "python/native/native.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static _Thread_local handle *innermost;
static PyObject *get_signal, *usual_handler;

static _Atomic(cql *) watched;
static atomic_int handlers_running;
static atomic_bool was_signalled;
static struct sigaction replaced;

bool call_init(void) {
    PyObject *signals = PyImport_ImportModule("signal");
    bool found = signals && (get_signal = PyObject_GetAttrString(signals, "getsignal")) &&
                 (usual_handler = PyObject_GetAttrString(signals, "default_int_handler"));
    Py_XDECREF(signals);
    return found;
}

bool call_is_on_main_thread(void) {
    return gettid() == getpid();
}

static void on_interrupt(int number) {
    (void)number;
    handlers_running++;
    cql *db = watched;
    PyErr_SetInterrupt(); /* It is made for signal handlers. */
    if (db) {
        was_signalled = true;
        cql_interrupt(db, CQL_ABANDON);
    }
    handlers_running--;
}

static bool watch(handle *h) {
    if (innermost || !call_is_on_main_thread())
        return true;
    PyObject *handler = PyObject_CallFunction(get_signal, "i", SIGINT);
    if (!handler)
        return false;
    if ((h->is_watched = handler == usual_handler)) {
        watched = h->db;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &replaced);
    }
    Py_DECREF(handler);
    return true;
}

/* Gives whether Ctrl-C came. A handler that Python code has set meanwhile stays. */
static bool stop_watching(handle *h) {
    if (!h->is_watched)
        return false;
    struct sigaction current;
    if (!sigaction(SIGINT, NULL, &current) && current.sa_handler == on_interrupt)
        sigaction(SIGINT, &replaced, NULL);
    h->is_watched = false;
    watched = NULL;
    while (handlers_running)
        sched_yield();
    return atomic_exchange(&was_signalled, false);
}

/* ---- Exiting ----
 *
 * Python ends a daemon thread when it next asks for the GIL. Within an input's C++ code, that
 * aborts the process. So such threads leave the library before, and do not enter it again. */

static handle *busy; /* A list, which the GIL guards. */
static bool is_exiting;
atomic_int call_count;

void call_stop_all(void) {
    is_exiting = true;
    for (handle *h = busy; h; h = h->next_busy)
        cql_interrupt(h->db, CQL_ABANDON);
}

bool call_is_too_late(void) {
    return is_exiting && !call_is_on_main_thread();
}

static void mark_busy(handle *h, bool is_busy) {
    handle **link = &busy;
    while (!is_busy && *link != h)
        link = &(*link)->next_busy;
    if (is_busy)
        h->next_busy = busy;
    *link = is_busy ? h : h->next_busy;
    call_count += is_busy ? 1 : -1;
    h->is_busy = is_busy;
}

/* ---- Calls ---- */

bool call_begin(handle *h) {
    if (call_is_too_late()) {
        PyErr_SetNone(PyExc_SystemExit); /* The thread ends quietly, as it would have. */
        return false;
    }
    if (!h->db || h->is_busy) {
        PyErr_SetString(error_class, h->db ? "a connection cannot be used inside one of its calls"
                                           : "the connection is closed");
        return false;
    }
    if (!watch(h))
        return false;
    mark_busy(h, true);
    h->outer = innermost;
    innermost = h;
    h->thread = PyEval_SaveThread();
    return true;
}

static void raise_error(const char *message) {
    bool lacks_module = strstr(message, "module is not installed");
    PyErr_Format(error_class, "%s%s", *message ? message : "interrupted",
                 lacks_module ? " For Python, install the package again after that `make`." : "");
}

bool call_end(handle *h, cql_status outcome) {
    bool signalled = stop_watching(h);
    PyEval_RestoreThread(h->thread);
    PyObject *raised = h->raised;
    innermost = h->outer;
    h->raised = NULL;
    mark_busy(h, false);
    if (signalled || raised)
        cql_interrupt(h->db, CQL_CARRY_ON);
    if (signalled && raised && PyErr_GivenExceptionMatches(raised, error_class))
        Py_CLEAR(raised); /* It is what Ctrl-C made of an inner query. */
    if (raised)
        exception_raise(raised);
    else if (signalled && !PyErr_CheckSignals()) /* An input's Python code has had it. */
        PyErr_SetNone(PyExc_KeyboardInterrupt);
    else if (outcome != CQL_OK && call_is_too_late())
        PyErr_SetNone(PyExc_SystemExit);
    else if (!signalled && outcome != CQL_OK)
        raise_error(cql_error(h->db));
    return !raised && !signalled && outcome == CQL_OK;
}

static void keep_first(handle *h, PyObject *exception) {
    if (!h->raised)
        h->raised = Py_NewRef(exception);
    cql_interrupt(h->db, CQL_ABANDON);
}

void call_pause(handle *h) {
    PyEval_RestoreThread(h->thread);
}

bool call_resume(handle *h) {
    PyObject *exception = PyErr_Occurred() ? exception_take() : NULL;
    bool failed = exception;
    if (failed)
        keep_first(h, exception);
    Py_XDECREF(exception);
    h->thread = PyEval_SaveThread();
    return failed;
}

handle *call_innermost(void) {
    return innermost;
}

bool call_fail(PyObject *exception) {
    if (innermost)
        keep_first(innermost, exception);
    return innermost;
}
