/* worker.h: the parquet module's worker, as sources and sinks use it. */
#pragma once

#include "io/arrow/feed.h"
#include "io/arrow/module.h"
#include "io/feed.h"

typedef struct worker_link {
    const parquet_module *module;
    arrow_worker *worker; /* NULL unless it has started. */
    memory *mem;
    int users; /* Of one that sources share. */
} worker_link;

/* Loads the module. `verb` and `label` say what for, in an error. */
status worker_prepare(worker_link *w, const char *verb, const char *label, memory *mem,
                      failure *err);
status worker_start(worker_link *w, const char *verb, const char *label, failure *err);
void worker_stop(worker_link *w);

/* Opens a feed of the tables that `request` asks of a source's file. A run's sources share one
 * worker, because it takes 40 ms to start. Close the feed in any case, before the source. */
status worker_read(source *s, arrow_request request, arrow_feed *out, failure *err);
/* What to poll for such a feed's next table. */
int worker_descriptor(const source *s, const arrow_feed *f);
