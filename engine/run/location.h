/* location.h: what a name in FROM stands for. It is, in this order: a declared name; a bound input;
 * `stdin`; standard input, if no other name needs it; ./NAME.csv. */
#pragma once

#include "engine/handle.h"

typedef struct {
    object *declared;     /* May be NULL. */
    const char *path;     /* "-" for standard input. */
    bool pushed;          /* Its rows are inserted or pushed. */
    object *arrow;        /* The bound input, if it is an Arrow stream. */
    size_t folder_length; /* As in source_options. */
} location;

/* What the catalog alone says. With no path, no query and not `pushed`, the name is *free*. A
 * name that was declared with no source takes the path of an input that is bound to it. */
location location_of(const cql *db, const char *name, bool is_path);

static inline bool location_is_free(const location *o) {
    return !o->path && !o->pushed && !o->arrow && !object_query(o->declared);
}

/* Finds the path for a free name that `in` uses, or fails. The path may live in `a`. */
status location_resolve(cql *db, script *in, const char *name, span at, arena *a,
                        const char **path);

/* Puts the "folder" option before a relative path, in `a`. */
status location_start_in_folder(const cql *db, arena *a, location *o);

/* For a stream that is read to its end and never had a row: a notice, if it seems that the user
 * meant it to read a file or standard input. */
status location_explain_no_rows(cql *db, const char *name, arena *a);

/* The options with which the location is read, but for its name and place. */
status location_options(cql *db, const location *o, source_options *out);

/* Gives standard input to `name` for one run, rewinding it if it has been read before. */
status location_claim_stdin(cql *db, const char *name, span at);
