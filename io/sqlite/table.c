#include "io/sqlite/table.h"

#include "core/buffer.h"

typedef struct {
    arena *arena;
    const char *chosen;
    bool is_view;
    int count;
    buffer names; /* All of them, for a message. */
} table_search;

static status list_tables(table_cursor *t, const char *wanted, table_search *search, failure *err) {
    sqlite3_stmt *list = NULL;
    TRY(database_prepare(&t->db, &list, err,
                         "select name, type = 'view' from sqlite_master "
                         "where type in ('table', 'view') and name not glob 'sqlite_*' "
                         "and name <> '_cql_appended' order by 1"));
    bool kept = true;
    while (kept && sqlite3_step(list) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(list, 0);
        if (!(kept = name))
            break;
        buffer_printf(&search->names, "%s%s", search->count++ ? ", " : "", name);
        if (!wanted || !sqlite3_stricmp(name, wanted)) {
            kept = (search->chosen = arena_strndup(search->arena, name, strlen(name)));
            search->is_view = sqlite3_column_int(list, 1);
        }
    }
    TRY(database_check(&t->db, sqlite3_finalize(list), err));
    return kept ? buffer_status(&search->names) : ERR_MEMORY;
}

static status choose_table(table_cursor *t, const char *wanted, table_search *search,
                           failure *err) {
    TRY(list_tables(t, wanted, search, err));
    if (search->chosen && (wanted || search->count == 1))
        return OK;
    if (!search->count)
        return fail(err, ERR_IO, "%s has no tables", t->db.path);
    if (wanted)
        fail(err, ERR_IO, "%s has no table \"%s\"", t->db.path, wanted);
    else
        fail(err, ERR_IO, "%s has several tables", t->db.path);
    return with_hint(err, ERR_IO, "Choose one, using with (table = 'NAME'): %s.",
                     search->names.data);
}

/* Only what SQLite's own rules make a number has a type here; text may hold anything. */
static value_type type_of(const char *declared) {
    static const struct {
        const char *pattern;
        value_type type;
    } rules[] = {{"%int%", TYPE_INT},
                 {"bool%", TYPE_BOOL},
                 {"%real%", TYPE_REAL},
                 {"%floa%", TYPE_REAL},
                 {"%doub%", TYPE_REAL}};
    for (size_t i = 0; declared && i < COUNT_OF(rules); i++)
        if (!sqlite3_strlike(rules[i].pattern, declared, 0))
            return rules[i].type;
    return TYPE_NULL;
}

static status describe(table_cursor *t, arena *a) {
    record_columns *out = &t->columns;
    int count = sqlite3_column_count(t->rows);
    *out = (record_columns){ARENA_ARRAY(a, const char *, count), ARENA_ARRAY(a, value_type, count),
                            .count = count};
    if (!out->names || !out->types)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(t->rows, i);
        if (!name || !(out->names[i] = arena_strndup(a, name, strlen(name))))
            return ERR_MEMORY;
        out->types[i] = type_of(sqlite3_column_decltype(t->rows, i));
    }
    return OK;
}

static status prepare_rows(table_cursor *t, const char *schema, const char *table, failure *err) {
    return database_prepare(&t->db, &t->rows, err,
                            "select *, _rowid_ from %s.\"%w\" where _rowid_ >= ? order by _rowid_",
                            schema, table);
}

status cursor_open(table_cursor *t, const char *path, const char *table, arena *a, failure *err) {
    t->next_rowid = INT64_MIN;
    TRY(database_open(&t->db, path, false, err));
    table_search search = {a, .names = {.mem = a->mem}};
    status result = choose_table(t, table, &search, err);
    buffer_free(&search.names);
    TRY(result);
    TRY(database_prepare(&t->db, &t->rows, err, "select * from \"%w\"", search.chosen));
    TRY(describe(t, a));
    sqlite3_finalize(t->rows);
    t->rows = NULL;
    if (!search.is_view && prepare_rows(t, "main", search.chosen, err) == OK)
        return OK;
    TRY(database_run(&t->db, err, "create temp table copied as select * from main.\"%w\"",
                     search.chosen));
    return prepare_rows(t, "temp", "copied", err);
}

void cursor_close(table_cursor *t) {
    sqlite3_finalize(t->rows);
    database_close(&t->db);
}

static status take_cell(sqlite3_value *x, arena *a, value *out, size_t *bytes) {
    int type = sqlite3_value_type(x);
    *bytes += sizeof(int64_t);
    if (type == SQLITE_INTEGER)
        *out = (value){TYPE_INT, .i64 = sqlite3_value_int64(x)};
    else if (type == SQLITE_FLOAT)
        *out = (value){TYPE_REAL, .f64 = sqlite3_value_double(x)};
    else
        *out = (value){TYPE_NULL, .null = true};
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return OK;
    const unsigned char *data = type == SQLITE_TEXT ? sqlite3_value_text(x) : sqlite3_value_blob(x);
    size_t size = (size_t)sqlite3_value_bytes(x);
    *bytes += size;
    if (size && !data)
        return ERR_MEMORY;
    if (type == SQLITE_TEXT) {
        *out = (value){TYPE_TEXT, .text = text_borrow((const char *)data, size)};
        return text_keep(&out->text, a);
    }
    char *digits = arena_alloc(a, 2 * size);
    if (!digits)
        return ERR_MEMORY;
    for (size_t i = 0; i < 2 * size; i++)
        digits[i] = "0123456789ABCDEF"[i % 2 ? data[i / 2] % 16 : data[i / 2] / 16];
    *out = (value){TYPE_TEXT, .text = text_borrow(digits, 2 * size)};
    return OK;
}

static status take_rows(table_cursor *t, uint32_t most, size_t bytes, arena *a, table_rows *out,
                        failure *err) {
    int width = t->columns.count;
    for (value *cell = out->cells; !t->ended && out->count < most && out->bytes < bytes;
         out->count++) {
        int code = sqlite3_step(t->rows);
        if ((t->ended = code != SQLITE_ROW))
            return database_check(&t->db, code, err);
        if (sqlite3_column_count(t->rows) != width + 1)
            return fail(err, ERR_IO, "a table of %s was altered while it was read", t->db.path);
        for (int i = 0; i < width; i++)
            TRY(take_cell(sqlite3_column_value(t->rows, i), a, cell++, &out->bytes));
        t->ended = __builtin_add_overflow(sqlite3_column_int64(t->rows, width), 1, &t->next_rowid);
    }
    return OK;
}

status cursor_read(table_cursor *t, uint32_t most, size_t bytes, arena *a, table_rows *out,
                   failure *err) {
    size_t width = (size_t)t->columns.count;
    most = (uint32_t)MIN(most, bytes / (width * sizeof(value)) + 1);
    *out = (table_rows){.cells = ARENA_ARRAY(a, value, most * width)};
    sqlite3_bind_int64(t->rows, 1, t->next_rowid);
    status outcome = out->cells ? take_rows(t, most, bytes, a, out, err) : ERR_MEMORY;
    sqlite3_reset(t->rows);
    return outcome;
}
