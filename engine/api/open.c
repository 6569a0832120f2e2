/* open.c: opening and closing a handle, and its options and names. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/secrets.h"
#include "engine/api/arrow_out.h"
#include "engine/api/standing.h"

const char *cql_version(void) {
    return CQL_VERSION;
}

/* The handle holds the account of all other memory, so it alone comes straight from calloc. */
cql *cql_open(void) {
    cql *db = calloc(1, sizeof *db);
    if (!db)
        return NULL;
    db->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (db->wake_fd < 0) {
        free(db);
        return NULL;
    }
    memory_init(&db->mem, SIZE_MAX);
    settings_init(&db->settings, &db->mem);
    db->catalog.mem = db->saved.mem = db->restore_arena.mem = &db->mem;
    return db;
}

size_t handle_close(cql *db) {
    db->notice = NULL;
    arrow_streams_abandon_all(db);
    standing_abandon_all(db);
    catalog_free(&db->catalog);
    settings_free(&db->settings);
    buffer_free(&db->saved);
    arena_free(&db->restore_arena);
    mem_free(db->stdin_name);
    close(db->wake_fd);
    size_t leaked = db->mem.used;
    memory_destroy(&db->mem);
    free(db);
    return leaked;
}

void cql_close(cql *db) {
    if (db)
        handle_close(db);
}

cql_status cql_set(cql *db, const char *option, const char *text) {
    status outcome = settings_set(&db->settings, option, text, &db->err);
    if (outcome == OK && strcmp(option, "rejects") == 0)
        db->rejects_begun = false;
    return handle_result(db, outcome, NULL);
}

cql_status cql_bind(cql *db, const char *name, const char *path) {
    return handle_result(db, catalog_bind(&db->catalog, name, path, &db->err), NULL);
}

const char *cql_name(const cql *db, int index, const char **kind) {
    const catalog *c = &db->catalog;
    for (size_t i = 0; i < c->count; i++) {
        const object *o = c->objects[i];
        bool hidden = !o->created && catalog_declared(c, o->name);
        if (hidden || index-- != 0)
            continue;
        if (kind)
            *kind = object_kind(o);
        return o->name;
    }
    return NULL;
}

void cql_hide_secrets(const char *text, char *copy) {
    size_t length = MIN(strlen(copy), strlen(text));
    secrets_cover(text, strlen(text) - length, copy, length);
}

int cql_complete(const char *text) {
    return text_is_blank(text) || statement_is_complete(text);
}
