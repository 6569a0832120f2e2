#include "io/sinks/write_behind.h"

enum { HANDOVER_BYTES = 512 << 10 };

static void write_list(write_behind *w, block_list *list) {
    for (buffer *block = list->blocks; block < list->blocks + list->count; block++) {
        if (w->outcome == OK)
            w->outcome = w->write(w->context, block->data, block->length, &w->err);
        buffer_free(block);
    }
    list->count = list->bytes = 0;
}

static void run_job(job *j) {
    write_behind *w = (write_behind *)j;
    write_list(w, &w->writing);
}

static status await_job(write_behind *w, failure *err) {
    if (w->pool.threads)
        pool_await(&w->pool, &w->job);
    if (w->outcome != OK && w->err.message[0])
        *err = w->err;
    return w->outcome;
}

status write_behind_drain(write_behind *w, failure *err) {
    (void)await_job(w, err);
    write_list(w, &w->gathering);
    return await_job(w, err);
}

status write_behind_add(write_behind *w, buffer *block, failure *err) {
    block_list *list = &w->gathering;
    list->bytes += block->length;
    list->blocks[list->count++] = *block;
    *block = (buffer){.mem = block->mem};
    if (list->bytes < HANDOVER_BYTES && list->count < BEHIND_BLOCKS)
        return OK;
    if (list->bytes < HANDOVER_BYTES / 8)
        return write_behind_drain(w, err);
    TRY(w->pool.threads ? await_job(w, err) : pool_open(&w->pool, 1, block->mem));
    w->writing = *list;
    list->count = list->bytes = 0;
    w->job = (job){run_job, .thread = 1};
    pool_submit(&w->pool, &w->job);
    return OK;
}

void write_behind_close(write_behind *w) {
    failure ignored;
    (void)write_behind_drain(w, &ignored);
    pool_close(&w->pool);
    w->pool.threads = NULL;
}
