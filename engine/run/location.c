#include "engine/run/location.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/paths.h"
#include "engine/catalog/references.h"

location location_of(const cql *db, const char *name, bool is_path) {
    if (is_path)
        return (location){.path = name};
    object *declared = catalog_declared(&db->catalog, name);
    if (declared && (declared->path || object_query(declared)))
        return (location){declared, .path = declared->path};
    object *bound = catalog_bound(&db->catalog, name);
    if (bound && !(declared && declared->version))
        return (location){declared, bound->path, .arrow = bound->arrow ? bound : NULL};
    if (db->settings.use_stdin && strcasecmp(name, "stdin") == 0)
        return (location){declared, .path = "-"};
    return (location){declared, .pushed = declared && declared->column_count};
}

status location_options(cql *db, const location *o, source_options *out) {
    bool is_table = object_is(o->declared, OBJECT_TABLE);
    input_class class = is_table ? INPUT_TABLE : o->pushed ? INPUT_PUSHED : INPUT_STREAM;
    *out = settings_for_input(&db->settings, class);
    return o->declared ? object_configure(o->declared, out, &db->err) : OK;
}

/* Finds the stem of ./NAME.csv in any case; or else the nearest stem, in `search`. */
static status scan_folder(DIR *folder, nearest_name *search, arena *a, const char **path) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *dot = strrchr(entry->d_name, '.');
        if (!dot || strcasecmp(dot, ".csv") != 0)
            continue;
        const char *stem = arena_strndup(a, entry->d_name, dot - entry->d_name);
        if (!stem)
            return ERR_MEMORY;
        nearest_name_offer(search, stem);
        if (strcasecmp(stem, search->word) == 0) {
            *path = arena_printf(a, "%s", entry->d_name);
            return *path ? OK : ERR_MEMORY;
        }
    }
    return OK;
}

status location_start_in_folder(const cql *db, arena *a, location *o) {
    const char *folder = db->settings.folder, *path = o->path;
    if (!folder || !path || *path == '/' || path_is_stdin(path) || path_is_topic(path))
        return OK;
    o->folder_length = strlen(folder) + 1;
    return (o->path = arena_printf(a, "%s/%s", folder, path)) ? OK : ERR_MEMORY;
}

/* Sets `*path` to the file for search->word in the current folder, or to NULL. */
static status find_file(const cql *db, nearest_name *search, arena *a, const char **path) {
    location file = {.path = *path = arena_printf(a, "%s.csv", search->word)};
    TRY(*path ? location_start_in_folder(db, a, &file) : ERR_MEMORY);
    if (access(file.path, F_OK) == 0)
        return OK;
    *path = NULL;
    DIR *folder = opendir(db->settings.folder ? db->settings.folder : ".");
    if (!folder)
        return OK;
    status outcome = scan_folder(folder, search, a, path);
    closedir(folder);
    return outcome;
}

static bool stdin_is_offered(const cql *db, const char *name) {
    if (!db->settings.use_stdin)
        return false;
    if (db->stdin_name)
        return strcasecmp(db->stdin_name, name) == 0;
    for (size_t i = 0; i < db->catalog.count; i++)
        if (path_is_stdin(db->catalog.objects[i]->path))
            return false;
    struct stat info;
    return fstat(STDIN_FILENO, &info) == 0 &&
           (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) || S_ISREG(info.st_mode));
}

static bool script_gives_source(const script *in, const char *name) {
    for (int i = 0; i < in->count; i++) {
        const ast_statement *s = in->statements[i];
        bool declares = s->kind == STATEMENT_CREATE && (s->path || s->query || s->column_count);
        if (declares && strcasecmp(s->name, name) == 0)
            return true;
        if (s->kind == STATEMENT_COPY && paths_collide(s->path, path_base(s->path)) &&
            strncasecmp(path_base(s->path), name, strlen(name)) == 0 &&
            strcasecmp(path_base(s->path) + strlen(name), ".csv") == 0)
            return true;
    }
    return false;
}

/* The other names of a script that could mean standard input. */
typedef struct {
    bool needed;       /* One of them can mean nothing else. */
    bool has_own_file; /* One of them could also mean a file. */
    bool windowed;     /* One that could has a window, */
    bool own_window;   /* or the name itself has. */
} rivals;

static status weigh_rival(const cql *db, const script *in, const ast_from *from, arena *a,
                          rivals *found) {
    location o = location_of(db, from->name, from->kind == FROM_PATH);
    found->needed |= path_is_stdin(o.path);
    if (!location_is_free(&o) || script_gives_source(in, from->name))
        return OK;
    nearest_name search = {.word = from->name};
    const char *path = NULL;
    TRY(find_file(db, &search, a, &path));
    found->needed |= !path;
    found->has_own_file |= path != NULL;
    found->windowed |= from->window != NULL;
    return OK;
}

static status find_rivals(const cql *db, const script *in, const char *name, arena *a,
                          rivals *found) {
    for (int i = 0; i < in->count; i++) {
        const ast_statement *s = in->statements[i];
        found->needed |= s->kind == STATEMENT_CREATE && path_is_stdin(s->path);
        references read;
        TRY(references_of(s->query, &db->catalog, a, &read));
        for (int n = 0; n < read.name_count; n++) {
            if (strcasecmp(read.names[n]->name, name) != 0)
                TRY(weigh_rival(db, in, read.names[n], a, found));
            else
                found->own_window |= read.names[n]->window != NULL;
        }
    }
    return OK;
}

static status fail_unknown(cql *db, nearest_name *search, span at) {
    const char *name = search->word;
    catalog_offer_names(&db->catalog, search);
    fail_at(&db->err, ERR_QUERY, at, "there is no stream, table or input \"%s\"", name);
    if (search->distance)
        return with_nearest(&db->err, ERR_QUERY, search);
    if (!db->stdin_name)
        return with_hint(&db->err, ERR_QUERY, "Give it a file, as %s=PATH, or write from 'PATH'.",
                         name);
    return with_hint(&db->err, ERR_QUERY,
                     "Standard input is \"%s\". Give this one a file, as %s=PATH.", db->stdin_name,
                     name);
}

status location_resolve(cql *db, script *in, const char *name, span at, arena *a,
                        const char **path) {
    nearest_name search = {.word = name};
    TRY(find_file(db, &search, a, path));
    if (!stdin_is_offered(db, name))
        return *path ? OK : fail_unknown(db, &search, at);
    rivals others = {0};
    if (*path && !db->stdin_name)
        TRY(find_rivals(db, in, name, a, &others));
    /* A name with no window, beside one that has, is more likely a table to look things up in. */
    if (others.needed || (others.windowed && !others.own_window) ||
        (*path && script_gives_source(in, name)))
        return OK;
    if (others.has_own_file)
        handle_notice(db, "reading \"%s\" from standard input; NAME=- chooses another", name);
    *path = "-";
    return OK;
}

status location_explain_no_rows(cql *db, const char *name, arena *a) {
    nearest_name search = {.word = name};
    const char *path = NULL;
    if (!db->settings.use_stdin)
        return OK;
    TRY(find_file(db, &search, a, &path));
    if (path)
        handle_notice(db, "\"%s\" is declared with no source, so it is empty; add from '%s'", name,
                      path);
    else if (stdin_is_offered(db, name))
        handle_notice(db, "\"%s\" is declared with no source, so it is empty; add from stdin",
                      name);
    return OK;
}

status location_claim_stdin(cql *db, const char *name, span at) {
    if (!db->stdin_name) {
        db->stdin_name = mem_strdup(&db->mem, name);
        db->stdin_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        return db->stdin_name ? OK : ERR_MEMORY;
    }
    if (db->stdin_start >= 0 && lseek(STDIN_FILENO, db->stdin_start, SEEK_SET) >= 0)
        return OK;
    return with_hint(&db->err,
                     fail_at(&db->err, ERR_QUERY, at,
                             "standard input has already been read, as \"%s\"", db->stdin_name),
                     "A pipe is read once, by queries that follow one another in one script.");
}
