#include "engine/run/inputs.h"

#include <fcntl.h>
#include <poll.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/paths.h"
#include "core/secrets.h"
#include "engine/catalog/references.h"

/* A writer gets this long to send its first rows to a pipe that is only looked into. */
enum { PEEK_MILLIS = 100, PEEK_BYTES = 1 << 20 };

static bool is_same_input(const run_input *in, const char *name, bool is_path, const location *o) {
    if (in->location.declared != o->declared || in->location.arrow != o->arrow)
        return false;
    if (o->pushed)
        return in->open_ended || in->version == o->declared->version;
    if (path_is_stdin(o->path) && path_is_stdin(in->location.path))
        return true;
    if (o->path && strcmp(o->path, in->location.path) != 0)
        return false;
    return is_path || strcasecmp(in->name, name) == 0;
}

static run_input *known_input(const run *r, const char *name, bool is_path, const location *o) {
    for (int i = 0; i < r->plan.input_count; i++)
        if (r->plan.inputs[i]->location.pushed == o->pushed &&
            is_same_input(r->plan.inputs[i], name, is_path, o))
            return r->plan.inputs[i];
    return NULL;
}

static status place_on_stdin(run *r, run_input *in, span at, source_options *options) {
    for (int i = 0; i < r->plan.input_count; i++) {
        if (path_is_stdin(r->plan.inputs[i]->location.path))
            return fail_at(r->plan.err, ERR_QUERY, at,
                           "\"%s\" and \"%s\" cannot both read standard input",
                           r->plan.inputs[i]->name, in->name);
    }
    options->fd = STDIN_FILENO;
    return location_claim_stdin(r->plan.db, in->name, at);
}

static bool would_wait(const char *path, const source_options *options) {
    struct stat info;
    if (path_is_stdin(path))
        return fstat(STDIN_FILENO, &info) != 0 || !S_ISREG(info.st_mode);
    if (path_names_many(path))
        return options->follow;
    return stat(path, &info) == 0 ? !S_ISREG(info.st_mode) || (options->follow && !info.st_size)
                                  : options->follow;
}

static void close_descriptor(void *fd) {
    close(*(int *)fd);
}

/* Gives the input a pipe of its own, with a copy of what standard input's has now. */
static status peek_into_stdin(run *r, source_options *options) {
    int *ends = ARENA_ARRAY(&r->plan.arena, int, 2);
    struct pollfd fds[] = {{.fd = r->plan.db->wake_fd, .events = POLLIN},
                           {.fd = STDIN_FILENO, .events = POLLIN}};
    poll(fds, 2, options->declared_count ? PEEK_MILLIS : -1);
    if (r->plan.db->interrupted || !ends)
        return ends ? ERR_STOPPED : ERR_MEMORY;
    poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, PEEK_MILLIS);
    if (pipe2(ends, O_CLOEXEC))
        return fail(r->plan.err, ERR_IO, "cannot look into standard input: %m");
    (void)fcntl(ends[1], F_SETPIPE_SZ, PEEK_BYTES);
    (void)tee(STDIN_FILENO, ends[1], PEEK_BYTES, SPLICE_F_NONBLOCK);
    close(ends[1]);
    options->fd = ends[0];
    return arena_defer(&r->plan.arena, close_descriptor, ends);
}

/* Says where the input's bytes or rows are. */
static status place(run *r, run_input *in, span at, source_options *options) {
    const char *path = in->location.path;
    if (in->location.arrow) {
        options->arrow = in->location.arrow->arrow;
        options->resumable = run_plan_rewinds(&r->plan);
        return object_keep(in->location.arrow, &r->plan.arena);
    }
    if (in->location.pushed) {
        in->open_ended = r->plan.takes_pushes && object_is(in->location.declared, OBJECT_STREAM);
        in->version = in->location.declared->version;
        /* Every part has run the same inserts, so their rows are the reader's to deal out. */
        in->open_ended &= !r->plan.role || !in->version;
        options->finished = !in->open_ended;
        options->is_unordered = r->plan.role == CQL_SENDER;
        return OK;
    }
    options->folder_length = in->location.folder_length;
    if ((options->is_remote = run_plan_is_remote(&r->plan))) {
        options->path = path;
        return OK;
    }
    if (r->plan.kind == RUN_DESCRIBED && would_wait(path, options))
        return fail(r->plan.err, ERR_QUERY, "the columns of \"%s\" are not known until it is read",
                    in->name);
    TRY(run_plan_check_input(&r->plan, path, options->table, at));
    options->resumable = run_plan_rewinds(&r->plan);
    if (r->plan.is_explained && path_is_fifo(path) && path_is_stdin(path))
        return peek_into_stdin(r, options);
    if (r->plan.is_explained && path_is_fifo(path) && options->declared_count)
        return OK; /* It is planned as a stream that is pushed to. */
    if (path_is_stdin(path))
        return place_on_stdin(r, in, at, options);
    options->path = path;
    return OK;
}

static status open_source(run *r, run_input *in, source_options options) {
    cql *db = r->plan.db;
    in->table = options.table;
    in->followed = options.follow;
    options.name = in->name;
    options.interrupt = &db->interrupted;
    options.interrupt_fd = db->wake_fd;
    TRY(source_open(&options, &r->plan.reporter, &db->mem, &in->source, &db->err));
    status added = APPEND(&r->plan.arena, r->plan.inputs, r->plan.input_count, in);
    if (added != OK)
        source_close(in->source);
    return added;
}

/* `written` is the name or path as FROM has it. */
static status open_input(run *r, const char *written, bool is_path, const location *o, span at,
                         run_input **out) {
    cql *db = r->plan.db;
    run_input *in = *out = ARENA_NEW(&r->plan.arena, run_input);
    const char *name =
        is_path ? path_stem(written, &r->plan.arena) : arena_printf(&r->plan.arena, "%s", written);
    if (!in || !name)
        return ERR_MEMORY;
    *in = (run_input){.name = name, .location = *o, .queue = -1};
    if (o->declared)
        TRY(object_keep(o->declared, &r->plan.arena));
    if (o->path && !(in->location.path = arena_strndup(&r->plan.arena, o->path, strlen(o->path))))
        return ERR_MEMORY;
    source_options options;
    TRY(location_options(db, o, &options));
    TRY(place(r, in, at, &options));
    ast_names asked = {0};
    if (o->path)
        TRY(columns_asked_of(written, r->plan.script, &db->catalog, &r->plan.arena, &asked));
    options.mentioned = asked.items;
    options.mentioned_count = asked.count;
    return open_source(r, in, options);
}

static bool names_fifo(const char *path) {
    return path && !path_is_stdin(path) && path_is_fifo(path);
}

/* One process may write to several FIFOs, and open them all before it writes to any. */
static status open_other_fifos(run *r, span at) {
    ast_names words;
    TRY(script_words(r->plan.script, &r->plan.arena, &words));
    for (int i = 0; i < words.count; i++) {
        const char *name = words.items[i];
        location o = location_of(r->plan.db, name, false);
        run_input *unused;
        if (o.path && names_fifo(o.path) && !known_input(r, name, false, &o))
            TRY(open_input(r, name, false, &o, at, &unused));
    }
    return OK;
}

static status start_input(run *r, run_input *in, span at) {
    failure *err = r->plan.err;
    if (in->location.path && !run_plan_is_remote(&r->plan)) {
        const char *key = arena_printf(&r->plan.arena, "file of %s", in->name);
        const char *file = path_base(in->location.path);
        TRY(key ? checkpointer_note(&r->checkpointer, key, file, strlen(file)) : ERR_MEMORY);
    }
    bool loaded = false;
    TRY(checkpointer_load_input(&r->checkpointer, in, &loaded));
    if (loaded)
        return OK;
    if (in->location.pushed) {
        TRY(store_push(&in->location.declared->rows, in->source, err));
        if (!in->open_ended)
            source_stop(in->source);
        const object *declared = in->location.declared;
        if (r->plan.kind == RUN_PLAIN && object_is(declared, OBJECT_STREAM) && !declared->version)
            TRY(location_explain_no_rows(r->plan.db, in->name, &r->plan.arena));
    } else if (r->plan.kind != RUN_STANDING && !r->plan.is_explained && !in->is_raw_lines &&
               names_fifo(in->location.path)) {
        TRY(open_other_fifos(r, at));
    }
    return source_start(in->source, err);
}

/* A remote input's file need not be on this machine. */
static status resolve(run *r, const char *name, span at, location *o) {
    if (run_plan_is_remote(&r->plan))
        return (o->path = arena_printf(&r->plan.arena, "%s.csv", name)) ? OK : ERR_MEMORY;
    TRY(location_resolve(r->plan.db, r->plan.script, name, at, &r->plan.arena, &o->path));
    return location_start_in_folder(r->plan.db, &r->plan.arena, o);
}

static status find_input(run *r, const char *name, bool is_path, span at, location o,
                         run_input **out) {
    TRY(location_start_in_folder(r->plan.db, &r->plan.arena, &o));
    run_input *in = known_input(r, name, is_path, &o);
    if (!in) {
        TRY(location_is_free(&o) ? resolve(r, name, at, &o) : OK);
        TRY(open_input(r, name, is_path, &o, at, &in));
    }
    if (!in->started)
        TRY(start_input(r, in, at));
    in->started = true;
    *out = in;
    return OK;
}

static status describe_query(run *r, object *o, catalog_entry *entry) {
    const char **names = ARENA_ARRAY(&r->plan.arena, const char *, o->column_count);
    value_type *types = ARENA_ARRAY(&r->plan.arena, value_type, o->column_count);
    if (!names || !types)
        return ERR_MEMORY;
    for (int c = 0; c < o->column_count; c++) {
        names[c] = o->columns[c].name;
        types[c] = o->columns[c].type;
    }
    *entry = (catalog_entry){.query = object_query(o),
                             .is_stream = object_is(o, OBJECT_STREAM),
                             .columns = o->column_count ? names : NULL,
                             .types = types,
                             .column_count = o->column_count};
    return object_keep(o, &r->plan.arena);
}

status run_find(run *r, run_query *q, const char *name, bool is_path, span at,
                catalog_entry *entry) {
    location o = location_of(r->plan.db, name, is_path);
    run_input *input = NULL;
    /* A state file's first fact is the whole script, in which a name may be declared twice. */
    if (o.declared && r->plan.kind == RUN_STANDING) {
        span written = o.declared->created->at;
        const char *key = arena_printf(&r->plan.arena, "declaration of %s", o.declared->name);
        const char *text =
            secrets_left_out(written.source + written.offset, written.length, &r->plan.arena);
        TRY(key && text ? checkpointer_note(&r->checkpointer, key, text, strlen(text))
                        : ERR_MEMORY);
    }
    if (object_query(o.declared))
        return describe_query(r, o.declared, entry);
    TRY(find_input(r, name, is_path, at, o, &input));
    *entry =
        (catalog_entry){.source = input->source, .is_table = object_is(o.declared, OBJECT_TABLE)};
    for (int i = 0; i < q->input_count; i++)
        if (q->inputs[i] == input)
            return OK;
    return APPEND(&r->plan.arena, q->inputs, q->input_count, input);
}

/* Of the options for inputs, only these say where the bytes are and not what they mean. */
static source_options options_for_lines(const run *r) {
    source_options given = settings_for_input(&r->plan.settings, INPUT_STREAM),
                   o = source_defaults();
    o.raw_lines = true;
    o.follow = given.follow;
    o.from_end = given.from_end;
    o.encoding = given.encoding;
    o.parallel = given.parallel;
    o.kept_open = given.kept_open;
    return o;
}

status run_add_lines(run *r, run_query *q, const char *path, source **out) {
    arena *a = &r->plan.arena;
    run_input *in = ARENA_NEW(a, run_input),
              *last = q->input_count ? q->inputs[q->input_count - 1] : NULL;
    const char *kept = arena_printf(a, "%s", path);
    const char *name = last ? arena_printf(a, "input%d", q->input_count + 1) : "input";
    if (!in || !kept || !name)
        return ERR_MEMORY;
    *in = (run_input){name,
                      {.path = kept},
                      .is_raw_lines = true,
                      .queue = -1,
                      .after = last && !last->followed ? last : NULL};
    source_options options = options_for_lines(r);
    TRY(place(r, in, (span){0}, &options));
    TRY(open_source(r, in, options));
    TRY(start_input(r, in, (span){0}));
    in->started = true;
    *out = in->source;
    return APPEND(a, q->inputs, q->input_count, in);
}
