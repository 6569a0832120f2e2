/* catalog.h: the names of a handle: declared streams, tables and views, bound inputs, and `def`s.
 *
 * Objects count their references, so that a query that was planned runs on after a `drop`. */
#pragma once

#include "engine/catalog/script.h"
#include "engine/catalog/store.h"
#include "functions/def/functions.h"

typedef struct {
    arena arena;
    int references;
    const char *name;
    const ast_statement *created; /* NULL for a bound input. */
    const char *path;             /* "-" for standard input; NULL if there is no source. */
    struct arrow_feed *arrow;     /* Instead, for an input that is the host's Arrow stream. */
    declared_column *columns;
    int column_count;
    /* With no source: the rows, a count of additions to them, and a half-written CSV line. */
    row_store rows;
    int64_t version;
    buffer half_line;
} object;

/* Start from {.mem = account}. */
typedef struct {
    memory *mem;
    object **objects;
    size_t count, capacity;
    arena arena;          /* Holds the list of defs, and keeps their scripts. */
    const ast_def **defs; /* Oldest first. The list only grows. */
    int def_count;
} catalog;

void catalog_free(catalog *c);

status catalog_bind(catalog *c, const char *name, const char *path, failure *err);
struct ArrowArrayStream;
status catalog_bind_arrow(catalog *c, const char *name, struct ArrowArrayStream *rows,
                          failure *err);
status catalog_create(catalog *c, script *from, const ast_statement *create, failure *err);
status catalog_drop(catalog *c, const ast_statement *drop, failure *err);
status catalog_define(catalog *c, script *from, const ast_def *def, failure *err);

/* A name may be both declared and bound. These give NULL if it is not. */
object *catalog_declared(const catalog *c, const char *name);
object *catalog_bound(const catalog *c, const char *name);
/* Offers every name to `search`. */
void catalog_offer_names(const catalog *c, nearest_name *search);
/* Fails with "there is no `what`", and the nearest name. */
status catalog_fail_missing(const catalog *c, const char *what, const char *name, span at,
                            failure *err);

/* "stream", "table", "view" or "input". */
const char *object_kind(const object *o);
/* Keeps `o` until `a` is freed. */
status object_keep(object *o, arena *a);
/* Applies the object's columns and `with` options. */
status object_configure(const object *o, source_options *options, failure *err);

static inline bool object_is(const object *o, ast_object kind) {
    return o && o->created && o->created->object == kind;
}

/* The query of a view or of `create stream ... as`; else NULL. */
static inline const ast_query *object_query(const object *o) {
    return o && o->created ? o->created->query : NULL;
}
