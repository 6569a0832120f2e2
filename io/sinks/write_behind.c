#include "io/sinks/write_behind.h"

#include <signal.h>

enum { HANDOVER_BYTES = 512 << 10 };

static void write_list(write_behind *w, block_list *list) {
    for (buffer *block = list->blocks; block < list->blocks + list->count; block++) {
        if (w->outcome == OK)
            w->outcome = w->write(w->context, block->data, block->length, &w->err);
        buffer_free(block);
    }
    list->count = list->bytes = 0;
}

/* Only a signal can cut the wait short. */
static void await(sem_t *turn) {
    while (sem_wait(turn) != 0)
        continue;
}

static void *serve(void *context) {
    write_behind *w = context;
    for (await(&w->thread_turn); w->writing.count; await(&w->thread_turn)) {
        write_list(w, &w->writing);
        sem_post(&w->owner_turn);
    }
    return NULL;
}

/* Signals are the host's, so the thread blocks them. If it cannot start, the owner writes. */
static void start(write_behind *w) {
    sigset_t all, old;
    sem_init(&w->thread_turn, 0, 0);
    sem_init(&w->owner_turn, 0, 1);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    w->started = pthread_create(&w->thread, NULL, serve, w) == 0;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* Waits for the thread, then has it write what has gathered, or else does that itself. */
static status pass_on(write_behind *w, bool to_thread, failure *err) {
    if (w->started)
        await(&w->owner_turn);
    if (to_thread) {
        w->writing = w->gathering;
        w->gathering.count = w->gathering.bytes = 0;
    }
    write_list(w, &w->gathering);
    status outcome = w->outcome;
    if (outcome != OK && w->err.message[0])
        *err = w->err;
    if (w->started)
        sem_post(to_thread ? &w->thread_turn : &w->owner_turn);
    return outcome;
}

status write_behind_add(write_behind *w, buffer *block, failure *err) {
    w->gathering.bytes += block->length;
    w->gathering.blocks[w->gathering.count++] = *block;
    *block = (buffer){.mem = block->mem};
    if (w->gathering.bytes < HANDOVER_BYTES && w->gathering.count < BEHIND_BLOCKS)
        return OK;
    bool is_worth_it = w->gathering.bytes >= HANDOVER_BYTES / 8;
    if (is_worth_it && !w->started)
        start(w);
    return pass_on(w, is_worth_it && w->started, err);
}

status write_behind_drain(write_behind *w, failure *err) {
    return pass_on(w, false, err);
}

void write_behind_close(write_behind *w) {
    failure ignored;
    (void)pass_on(w, false, &ignored);
    if (!w->started)
        return;
    sem_post(&w->thread_turn);
    pthread_join(w->thread, NULL);
    sem_destroy(&w->thread_turn);
    sem_destroy(&w->owner_turn);
    w->started = false;
}
