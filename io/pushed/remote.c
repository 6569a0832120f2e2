/* remote.c: the class of an input that another machine reads. It is loaded from what that one
 * saved, so that both plan alike, and is never read. */
#include "io/source/class.h"

static status open_remote(source *s, failure *err) {
    (void)s;
    (void)err;
    return OK;
}

static void close_remote(source *s) {
    (void)s;
}

static status describe(source *s, failure *err) {
    return fail(err, ERR_USAGE, "the columns of \"%s\" are not known: restore the reader's state",
                s->options.name);
}

/* Where the reader had come to is of no interest. */
static status persist(source *s, archive *a, failure *err) {
    (void)s;
    (void)err;
    a->next = a->end;
    return OK;
}

const source_class remote_source = {
    .open = open_remote, .close = close_remote, .describe = describe, .persist = persist};
