/* table.c: a SQLite table as comma-separated text.
 *
 * Each read starts at the rowid after the last one, and no lock is held between reads, so the same
 * run can write another table of the database. What has no rowid is first copied to a table that
 * does. */
#include "core/number/number.h"
#include "io/database.h"
#include "io/text/line_format.h"

struct table_reader {
    arena arena;
    database db;
    sqlite3_stmt *rows; /* The table's columns, then the rowid. */
    int column_count;
    int64_t next_rowid;
    bool ended;
};

typedef struct {
    const char *chosen;
    bool is_view;
    int count;
    buffer names; /* All of them, for a message. */
} table_search;

static status list_tables(table_reader *t, const char *wanted, table_search *search, failure *err) {
    sqlite3_stmt *list = NULL;
    TRY(database_prepare(
        &t->db, &list, err,
        "select name, type = 'view' from sqlite_master "
        "where type in ('table', 'view') and name not glob 'sqlite_*' order by 1"));
    bool kept = true;
    while (kept && sqlite3_step(list) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(list, 0);
        if (!(kept = name))
            break;
        buffer_printf(&search->names, "%s%s", search->count++ ? ", " : "", name);
        if (!wanted || !sqlite3_stricmp(name, wanted)) {
            kept = (search->chosen = arena_strndup(&t->arena, name, strlen(name)));
            search->is_view = sqlite3_column_int(list, 1);
        }
    }
    TRY(database_check(&t->db, sqlite3_finalize(list), err));
    return kept ? buffer_status(&search->names) : ERR_MEMORY;
}

static status choose_table(table_reader *t, const char *wanted, table_search *search,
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
    failure_hint(err, "Choose one, using with (table = 'NAME'): %s.", search->names.data);
    return ERR_IO;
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

static status describe(table_reader *t, record_columns *out) {
    int count = t->column_count = sqlite3_column_count(t->rows);
    *out = (record_columns){ARENA_ARRAY(&t->arena, const char *, count),
                            ARENA_ARRAY(&t->arena, value_type, count), count};
    if (!out->names || !out->types)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(t->rows, i);
        if (!name || !(out->names[i] = arena_strndup(&t->arena, name, strlen(name))))
            return ERR_MEMORY;
        out->types[i] = type_of(sqlite3_column_decltype(t->rows, i));
    }
    return OK;
}

static status prepare_rows(table_reader *t, const char *schema, const char *table, failure *err) {
    return database_prepare(&t->db, &t->rows, err,
                            "select *, _rowid_ from %s.\"%w\" where _rowid_ >= ? order by _rowid_",
                            schema, table);
}

static status set_up(table_reader *t, const char *path, const char *wanted, record_columns *columns,
                     failure *err) {
    if (!(path = arena_strndup(&t->arena, path, strlen(path))))
        return ERR_MEMORY;
    TRY(database_open(&t->db, path, false, err));
    table_search search = {.names = {.mem = t->arena.mem}};
    status result = choose_table(t, wanted, &search, err);
    buffer_free(&search.names);
    TRY(result);
    TRY(database_prepare(&t->db, &t->rows, err, "select * from \"%w\"", search.chosen));
    TRY(describe(t, columns));
    sqlite3_finalize(t->rows);
    t->rows = NULL;
    if (!search.is_view && prepare_rows(t, "main", search.chosen, err) == OK)
        return OK;
    TRY(database_run(&t->db, err, "create temp table copied as select * from main.\"%w\"",
                     search.chosen));
    return prepare_rows(t, "temp", "copied", err);
}

status table_reader_open(const char *path, const char *table, memory *mem, table_reader **out,
                         record_columns *columns, failure *err) {
    table_reader *t = mem_alloc(mem, sizeof *t);
    if (!t)
        return ERR_MEMORY;
    *t = (table_reader){.arena = {.mem = mem}, .next_rowid = INT64_MIN};
    status result = set_up(t, path, table, columns, err);
    if (result != OK)
        table_reader_close(t);
    *out = result == OK ? t : NULL;
    return result;
}

/* Text with its quotes doubled, or a blob in hexadecimal. */
static char *put_quoted(char *out, const unsigned char *bytes, size_t size, bool blob) {
    *out++ = '"';
    for (size_t i = 0; i < size; i++) {
        out[0] = blob ? "0123456789ABCDEF"[bytes[i] / 16] : (char)bytes[i];
        out[1] = blob ? "0123456789ABCDEF"[bytes[i] % 16] : '"';
        out += 1 + (blob || bytes[i] == '"');
    }
    *out = '"';
    return out + 1;
}

static status append_field(sqlite3_value *x, char after, buffer *out) {
    int type = sqlite3_value_type(x);
    bool quoted = type == SQLITE_TEXT || type == SQLITE_BLOB;
    const void *bytes = type == SQLITE_TEXT   ? sqlite3_value_text(x)
                        : type == SQLITE_BLOB ? sqlite3_value_blob(x)
                                              : NULL;
    size_t size = quoted ? (size_t)sqlite3_value_bytes(x) : 0;
    char *p = buffer_reserve(out, 2 * size + NUMBER_TEXT_MAX);
    if (!p || (size && !bytes))
        return ERR_MEMORY;
    if (quoted)
        p = put_quoted(p, bytes, size, type == SQLITE_BLOB);
    else if (type == SQLITE_INTEGER)
        p = format_integer(p, sqlite3_value_int64(x));
    else if (type == SQLITE_FLOAT)
        p = format_real(p, sqlite3_value_double(x));
    *p++ = after;
    *p = '\0';
    out->length = (size_t)(p - out->data);
    return OK;
}

static status append_rows(table_reader *t, size_t wanted, buffer *out, failure *err) {
    for (size_t start = out->length; !t->ended && out->length - start < wanted;) {
        int code = sqlite3_step(t->rows);
        if ((t->ended = code != SQLITE_ROW))
            return database_check(&t->db, code, err);
        if (sqlite3_column_count(t->rows) != t->column_count + 1)
            return fail(err, ERR_IO, "a table of %s was altered while it was read", t->db.path);
        for (int i = 0; i < t->column_count; i++)
            TRY(append_field(sqlite3_column_value(t->rows, i), i + 1 < t->column_count ? ',' : '\n',
                             out));
        t->ended = __builtin_add_overflow(sqlite3_column_int64(t->rows, t->column_count), 1,
                                          &t->next_rowid);
    }
    return OK;
}

status table_reader_read(table_reader *t, size_t wanted, buffer *out, failure *err) {
    sqlite3_bind_int64(t->rows, 1, t->next_rowid);
    status result = append_rows(t, wanted, out, err);
    sqlite3_reset(t->rows);
    return result;
}

void table_reader_close(table_reader *t) {
    if (!t)
        return;
    sqlite3_finalize(t->rows);
    database_close(&t->db);
    arena_free(&t->arena);
    mem_free(t);
}
