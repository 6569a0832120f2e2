#include "io/arrow/worker.h"

#include <errno.h>
#include <stdio.h>

#include "core/module.h"
#include "io/source/class.h"

status worker_prepare(worker_link *w, const char *verb, const char *label, memory *mem,
                      failure *err) {
    char purpose[300];
    const void *table;
    snprintf(purpose, sizeof purpose, "%s %s", verb, label);
    TRY(module_load("parquet", PARQUET_MODULE_VERSION, purpose, &table, err));
    *w = (worker_link){table, .mem = mem};
    return OK;
}

status worker_start(worker_link *w, const char *verb, const char *label, failure *err) {
    int code = w->module->start(w->mem->root->limit, &w->worker);
    if (!code)
        return OK;
    fail(err, ERR_IO, "cannot %s %s: cql-parquet-worker does not start: %s", verb, label,
         strerror(code));
    if (code == ENOENT)
        failure_hint(err, "It belongs beside cql-parquet.so. `make parquet` builds both.");
    return ERR_IO;
}

void worker_stop(worker_link *w) {
    if (w->worker)
        w->module->stop(w->worker);
    w->worker = NULL;
}

static void let_go(void *link) {
    worker_link *w = link;
    if (--w->users)
        return;
    worker_stop(w);
    mem_free(w);
}

/* Gives `s`, which is no member, a share in a worker for as long as it is open. */
static status share(source *s, const char *label, failure *err) {
    for (const source *other = s->report.to->sources; other && !s->worker; other = other->next)
        s->worker = other->worker;
    if (!s->worker) {
        worker_link made;
        TRY(worker_prepare(&made, "read", label, s->mem, err));
        if (!(s->worker = mem_alloc(s->mem, sizeof made)))
            return ERR_MEMORY;
        *s->worker = made;
    }
    s->worker->users++;
    status kept = arena_defer(&s->arena, let_go, s->worker);
    s->worker = kept == OK ? s->worker : NULL;
    return kept;
}

status worker_read(source *s, arrow_request request, arrow_feed *out, failure *err) {
    source *owner = s->whole ? s->whole : s;
    const char *label = s->report.label;
    *out = (arrow_feed){0};
    TRY(owner->worker ? OK : share(owner, label, err));
    worker_link *w = owner->worker;
    TRY(w->worker ? OK : worker_start(w, "read", label, err));
    struct ArrowArrayStream stream;
    int code = w->module->read(w->worker, &request, &stream);
    if (code)
        return fail(err, ERR_IO, "cannot read %s: %s", label, strerror(code));
    return arrow_feed_open_counted(out, &stream, w->module->size, label, s->mem, err);
}

int worker_descriptor(const source *s, const arrow_feed *f) {
    return (s->whole ? s->whole : s)->worker->module->descriptor(&f->stream);
}
