#include "engine/catalog/catalog.h"

#include <strings.h>

#include "core/paths.h"
#include "engine/options.h"
#include "io/arrow/feed.h"

enum { MAX_DECLARED_COLUMNS = 4096 };

static const char *const kind_names[] = {"stream", "table", "view"};

const char *object_kind(const object *o) {
    return o->created ? kind_names[o->created->object] : "input";
}

static object *object_new(memory *mem) {
    arena a = {.mem = mem};
    object *o = ARENA_NEW(&a, object);
    if (o)
        *o = (object){.arena = a, .references = 1, .rows.mem = mem, .half_line.mem = mem};
    return o;
}

static void object_release(void *released) {
    object *o = released;
    if (--o->references)
        return;
    if (o->arrow)
        arrow_feed_close(o->arrow);
    store_free(&o->rows);
    buffer_free(&o->half_line);
    arena_free(&o->arena);
}

status object_keep(object *o, arena *a) {
    o->references++;
    return arena_defer(a, object_release, o);
}

void catalog_free(catalog *c) {
    for (size_t i = 0; i < c->count; i++)
        object_release(c->objects[i]);
    mem_free(c->objects);
    arena_free(&c->arena);
}

/* The position of the object, or c->count. */
static size_t position_of(const catalog *c, const char *name, bool declared) {
    size_t i = 0;
    while (i < c->count && ((c->objects[i]->created != NULL) != declared ||
                            strcasecmp(c->objects[i]->name, name) != 0))
        i++;
    return i;
}

object *catalog_declared(const catalog *c, const char *name) {
    size_t i = position_of(c, name, true);
    return i < c->count ? c->objects[i] : NULL;
}

object *catalog_bound(const catalog *c, const char *name) {
    size_t i = position_of(c, name, false);
    return i < c->count ? c->objects[i] : NULL;
}

void catalog_offer_names(const catalog *c, nearest_name *search) {
    for (size_t i = 0; i < c->count; i++)
        nearest_name_offer(search, c->objects[i]->name);
}

status catalog_fail_missing(const catalog *c, const char *what, const char *name, span at,
                            failure *err) {
    nearest_name search = {.word = name};
    catalog_offer_names(c, &search);
    fail_at(err, ERR_QUERY, at, "there is no %s \"%s\"", what, name);
    return search.distance ? with_nearest(err, ERR_QUERY, &search) : ERR_QUERY;
}

/* Takes over `o`: it replaces its namesake if it was `filled` in, and is freed if not. */
static status enter(catalog *c, object *o, status filled) {
    if (filled == OK)
        filled = RESERVE(c->mem, c->objects, c->capacity, c->count + 1);
    if (filled != OK) {
        object_release(o);
        return filled;
    }
    size_t i = position_of(c, o->name, o->created != NULL);
    if (i < c->count)
        object_release(c->objects[i]);
    else
        c->count++;
    c->objects[i] = o;
    return OK;
}

status catalog_bind(catalog *c, const char *name, const char *path, failure *err) {
    if (!path || !*path || (name && !*name))
        return fail(err, ERR_USAGE, "an input needs a name and a path");
    object *o = object_new(c->mem);
    if (!o)
        return ERR_MEMORY;
    o->path = arena_strndup(&o->arena, path, strlen(path));
    o->name = name ? arena_strndup(&o->arena, name, strlen(name)) : path_stem(path, &o->arena);
    return enter(c, o, o->path && o->name ? OK : ERR_MEMORY);
}

status catalog_bind_arrow(catalog *c, const char *name, struct ArrowArrayStream *rows,
                          failure *err) {
    object *o = name && *name ? object_new(c->mem) : NULL;
    status filled = ERR_MEMORY;
    if (o && (o->name = arena_strndup(&o->arena, name, strlen(name))) &&
        (o->arrow = ARENA_NEW(&o->arena, arrow_feed)))
        filled = arrow_feed_open(o->arrow, rows, name, c->mem, err);
    ARROW_RELEASE(rows);
    if (!name || !*name)
        return fail(err, ERR_USAGE, "an input needs a name");
    return o ? enter(c, o, filled) : ERR_MEMORY;
}

status object_configure(const object *o, source_options *options, failure *err) {
    options->declared = o->columns;
    options->declared_count = o->column_count;
    if (o->column_count)
        options->columns = NULL;
    for (int i = 0; i < o->created->option_count; i++)
        TRY(option_for_input(&o->created->options[i], options, err));
    return OK;
}

static status declare_columns(object *o, const ast_statement *create, failure *err) {
    if (create->column_count > MAX_DECLARED_COLUMNS)
        return fail_at(err, ERR_QUERY, create->name_at, "\"%s\" has more than 4,096 columns",
                       o->name);
    o->column_count = create->column_count;
    o->columns = ARENA_ARRAY(&o->arena, declared_column, o->column_count);
    if (!o->columns)
        return ERR_MEMORY;
    for (int i = 0; i < o->column_count; i++) {
        const ast_column *column = &create->columns[i];
        for (int j = 0; j < i; j++)
            if (strcasecmp(o->columns[j].name, column->name) == 0)
                return fail_at(err, ERR_QUERY, column->at, "column \"%s\" is declared twice",
                               column->name);
        if (column->type == TYPE_NULL && !create->query && !create->path)
            return with_hint(
                err,
                fail_at(err, ERR_QUERY, column->at, "column \"%s\" needs a type", column->name),
                "The types are integer, real, text, timestamp and boolean.");
        o->columns[i] = (declared_column){column->name, column->type};
    }
    return OK;
}

static status declare(object *o, script *from, const ast_statement *create, failure *err) {
    TRY(script_keep(from, &o->arena));
    o->created = create;
    o->name = create->name;
    o->path = create->path;
    TRY(declare_columns(o, create, err));
    source_options trial = source_defaults();
    return object_configure(o, &trial, err);
}

status catalog_create(catalog *c, script *from, const ast_statement *create, failure *err) {
    const object *old = catalog_declared(c, create->name);
    if (old && create->if_exists)
        return OK;
    if (old && !create->or_replace)
        return with_hint(err,
                         fail_at(err, ERR_QUERY, create->name_at, "there is already a %s \"%s\"",
                                 object_kind(old), old->name),
                         "Drop it first, or write create or replace.");
    object *o = object_new(c->mem);
    return o ? enter(c, o, declare(o, from, create, err)) : ERR_MEMORY;
}

status catalog_drop(catalog *c, const ast_statement *drop, failure *err) {
    size_t i = position_of(c, drop->name, true);
    if (i == c->count && drop->object != OBJECT_VIEW)
        i = position_of(c, drop->name, false);
    if (i == c->count)
        return drop->if_exists ? OK
                               : catalog_fail_missing(c, kind_names[drop->object], drop->name,
                                                      drop->name_at, err);
    object *o = c->objects[i];
    if (o->created && !object_is(o, drop->object))
        return with_hint(
            err, fail_at(err, ERR_QUERY, drop->name_at, "\"%s\" is a %s", o->name, object_kind(o)),
            "Write drop %s.", object_kind(o));
    object_release(o);
    c->count--;
    memmove(c->objects + i, c->objects + i + 1, (c->count - i) * sizeof *c->objects);
    return OK;
}

status catalog_define(catalog *c, script *from, const ast_def *def, failure *err) {
    TRY(def_check_alone(def, c->mem, err));
    c->arena.mem = c->mem;
    TRY(script_keep(from, &c->arena));
    return APPEND(&c->arena, c->defs, c->def_count, def);
}
