/* statements.c: running a script.
 *
 * Queries are planned one by one into a pending run, which starts when the script ends, so that
 * they share one pass. It starts earlier only if a statement needs what it writes or prints. A
 * query that reads no file has nothing to share, and runs at once unless others are pending. */
#include "engine/api/statements.h"

#include <strings.h>

#include "core/paths.h"
#include "core/secrets.h"
#include "engine/api/insert.h"
#include "engine/api/programs.h"
#include "engine/api/standing.h"
#include "engine/catalog/references.h"
#include "engine/cluster/part.h"
#include "engine/run/queries.h"

/* Less state than this takes no time to free. */
enum { WORTH_KEEPING = 16 << 20 };

typedef struct {
    cql *db;
    script *script;
    listener to;
    bool registers; /* Called as cql_register. */
    cql_role role;  /* And as cql_divide. */
    int position;   /* Of the statement at hand. */
    arena scratch;  /* For that statement. */
    run *pending;
    run **last;   /* If it is set, the last run is left there once it has started. */
    bool ending;  /* The pending run is the last. */
    bool printed; /* A result has been begun, so the next is set off from it. */
    bool holds;   /* Under cql_execute, a result waits for inserts, and later ones for it. */
} session;

static status run_pending(session *s) {
    run *r = s->pending;
    s->pending = NULL;
    status outcome = OK;
    if (r && r->plan.query_count && (outcome = run_start(r)) == OK) {
        if (s->ending && s->last) {
            *s->last = r;
            return OK;
        }
        outcome = run_to_end(r);
        r->keeps_memory = outcome == OK && s->ending && s->db->settings.last_script &&
                          !s->db->standing_count && s->db->mem.used > WORTH_KEEPING;
    }
    run_close(r);
    return outcome;
}

static void abandon_pending(session *s) {
    run_close(s->pending);
    s->pending = NULL;
}

/* Whether starting the pending run now would neither wait for ever nor split a checkpoint. */
static bool can_run_early(const session *s) {
    return s->pending && !s->pending->plan.live && !s->pending->checkpointer.file;
}

static void print_statement(buffer *out, span text) {
    secrets_append_without(out, text.source + text.offset, text.length);
    buffer_puts(out, ";\n");
}

/* A state file belongs to a whole script; a standing query's state to its statement. */
static void print_statements(const session *s, const run *r, buffer *out) {
    const catalog *c = &s->db->catalog;
    if (r->plan.kind == RUN_CHECKPOINTED) {
        for (int i = 0; i < s->script->count; i++)
            print_statement(out, s->script->statements[i]->at);
        return;
    }
    for (int i = 0; i < c->def_count; i++)
        print_statement(out, c->defs[i]->at);
    buffer_puts(out, r->text);
}

static status note_facts(const session *s, run *r) {
    buffer text = {.mem = &s->db->mem};
    for (int i = 0; r->plan.kind == RUN_CHECKPOINTED && i < s->script->count; i++)
        if (s->script->statements[i]->kind == STATEMENT_DEF)
            print_statement(&text, s->script->statements[i]->at);
    TRY(checkpointer_note_functions(&r->checkpointer, &text));
    print_statements(s, r, &text);
    return checkpointer_note_statements(&r->checkpointer, &text);
}

static status open_pending(session *s) {
    if (s->pending)
        return OK;
    run_kind kind = s->db->settings.state ? RUN_CHECKPOINTED : RUN_PLAIN;
    TRY(run_open(s->db, s->script, kind, &s->pending));
    return kind == RUN_CHECKPOINTED ? note_facts(s, s->pending) : OK;
}

static bool is_inserted_into_later(const session *s, const char *name) {
    for (int i = s->position + 1; i < s->script->count; i++) {
        const ast_statement *later = s->script->statements[i];
        if (later->kind == STATEMENT_INSERT && strcasecmp(later->name, name) == 0)
            return true;
    }
    return false;
}

/* What decides where a query runs. */
typedef struct {
    bool stands, reads_files, needs_pending, timed_window;
    result_use use;
} query_traits;

static status weigh_name(session *s, const ast_from *from, query_traits *traits) {
    location o = location_of(s->db, from->name, from->kind == FROM_PATH);
    if (o.pushed && object_is(o.declared, OBJECT_STREAM))
        traits->stands |= s->registers || is_inserted_into_later(s, from->name);
    if (o.pushed || object_query(o.declared))
        return OK;
    source_options options;
    TRY(location_options(s->db, &o, &options));
    const char *path = o.path ? o.path : arena_printf(&s->scratch, "%s.csv", from->name);
    if (!path)
        return ERR_MEMORY;
    traits->reads_files = true;
    traits->stands |= s->registers && options.follow;
    traits->needs_pending |= s->pending && run_plan_writes(&s->pending->plan, path, options.table);
    return OK;
}

static status weigh_query(session *s, const ast_query *query, query_traits *traits) {
    references read;
    TRY(references_of(query, &s->db->catalog, &s->scratch, &read));
    *traits = (query_traits){.timed_window = read.timed_window};
    for (int i = 0; i < read.name_count; i++)
        TRY(weigh_name(s, read.names[i], traits));
    return OK;
}

static status choose_destination(const session *s, const ast_statement *statement,
                                 sink_options *options) {
    *options = (sink_options){.format = s->to.takes_batches ? NULL : s->db->settings.format};
    if (statement->kind != STATEMENT_COPY)
        return OK;
    if (statement->to_program || !path_is_stdin(statement->path))
        *options = (sink_options){.path = statement->path, .program = statement->to_program};
    else if (!options->format)
        options->format = "csv";
    for (int i = 0; i < statement->option_count; i++)
        TRY(option_for_copy(&statement->options[i], options, &s->db->err));
    return OK;
}

static status add_query(session *s, run *r, run_query *q, const ast_statement *statement,
                        sink_options *options) {
    if (!options->path) {
        TRY(run_print_to(r, q, s->to, statement->at, options));
        options->separate = s->printed;
        s->printed = true;
    }
    return run_add(r, q, options, options->path ? statement->path_at : statement->at);
}

static status plan_standing(session *s, const ast_statement *statement, const query_traits *traits,
                            sink_options *options, run **r) {
    run_query *q = NULL;
    TRY(standing_open(s->db, s->script, statement->at, r));
    (*r)->plan.takes_pushes = traits->stands;
    part_assign(&(*r)->plan, s->role);
    (*r)->plan.deferred = s->holds && !options->path;
    s->holds |= !s->registers && !options->path;
    TRY(note_facts(s, *r));
    TRY(run_plan_query(*r, statement->query, traits->use, &q));
    q->timed_window = traits->timed_window;
    TRY(s->role ? part_plan(*r, q) : OK);
    return add_query(s, *r, q, statement, options);
}

static status stand_query(session *s, const ast_statement *statement, const query_traits *traits,
                          sink_options *options) {
    if (can_run_early(s))
        TRY(run_pending(s));
    run *r = NULL;
    status outcome = plan_standing(s, statement, traits, options, &r);
    if (outcome == OK)
        return standing_add(s->db, r);
    run_close(r);
    return outcome;
}

static status execute_query(session *s, const ast_statement *statement) {
    query_traits traits;
    sink_options options;
    TRY(weigh_query(s, statement->query, &traits));
    TRY(choose_destination(s, statement, &options));
    TRY(sink_choose_use(&options, &traits.use, &s->db->err));
    if (statement->kind == STATEMENT_QUERY && s->db->settings.charts && !s->db->settings.state)
        traits.use = USE_CHART; /* Not with state, which must load under any format. */
    if (statement->kind == STATEMENT_QUERY && s->to.takes_batches)
        traits.use = USE_TABLE;
    traits.stands |= s->role != 0;
    if ((traits.stands || (s->holds && !options.path)) && !s->db->settings.state)
        return stand_query(s, statement, &traits, &options);
    bool rewrites = s->pending && options.path &&
                    run_plan_writes(&s->pending->plan, options.path, options.table);
    if ((traits.needs_pending || rewrites) && can_run_early(s))
        TRY(run_pending(s));
    bool runs_alone = !s->pending && !traits.reads_files && !s->db->settings.state;
    TRY(open_pending(s));
    if (runs_alone)
        s->pending->plan.settings.threads = 1;
    run_query *q = NULL;
    TRY(run_plan_query(s->pending, statement->query, traits.use, &q));
    q->timed_window = traits.timed_window;
    status added = add_query(s, s->pending, q, statement, &options);
    if (added != OK)
        abandon_pending(s);
    return added == OK && runs_alone ? run_pending(s) : added;
}

static status print_explanation(run *r, const ast_statement *statement, buffer *text) {
    run_query *q = NULL;
    r->plan.is_explained = statement->explain != EXPLAIN_ANALYZE;
    TRY(run_plan_query(r, statement->query, USE_ROWS, &q));
    if (statement->explain == EXPLAIN_PLAN)
        return plan_print(q->plan, text, r->plan.err);
    TRY(run_add_unseen(r, q));
    return run_explain(r, statement->explain, text);
}

static status execute_explain(session *s, const ast_statement *statement) {
    if (can_run_early(s))
        TRY(run_pending(s));
    run *r = NULL;
    buffer text = {.mem = &s->db->mem};
    if (s->printed && s->db->settings.format && !s->to.takes_batches)
        buffer_puts(&text, "\n");
    s->printed = true;
    status outcome = run_open(s->db, s->script, RUN_PLAIN, &r);
    if (outcome == OK)
        outcome = print_explanation(r, statement, &text);
    outcome = result_give_text(s->to, &text, outcome);
    run_close(r);
    return outcome;
}

static status execute_insert(session *s, const ast_statement *insert) {
    if (insert->query && can_run_early(s))
        TRY(run_pending(s));
    return insert_statement(s->db, s->script, insert);
}

static status execute_create(session *s, const ast_statement *create) {
    catalog *c = &s->db->catalog;
    if (create->query && create->object == OBJECT_TABLE &&
        (create->or_replace || !catalog_declared(c, create->name)))
        return execute_insert(s, create);
    references read;
    TRY(references_of(create->query, c, &s->scratch, &read));
    bool changes_nothing = create->if_exists && catalog_declared(c, create->name);
    for (int i = 0; i < read.name_count && !changes_nothing; i++) {
        const ast_from *from = read.names[i];
        if (from->kind == FROM_NAME && strcasecmp(from->name, create->name) == 0)
            return with_hint(&s->db->err,
                             fail_at(&s->db->err, ERR_QUERY, create->name_at,
                                     "\"%s\" is defined in terms of itself", create->name),
                             "Give it a name that its query does not read.");
    }
    return catalog_create(c, s->script, create, &s->db->err);
}

static status explain_instead(session *s, ast_statement query) {
    query.explain = EXPLAIN_BROOKLET;
    return execute_explain(s, &query);
}

static status execute_statement(session *s, const ast_statement *statement) {
    switch (statement->kind) {
    case STATEMENT_QUERY:
    case STATEMENT_COPY:
        return s->db->settings.explain ? explain_instead(s, *statement)
                                       : execute_query(s, statement);
    case STATEMENT_EXPLAIN: return execute_explain(s, statement);
    case STATEMENT_CREATE: return execute_create(s, statement);
    case STATEMENT_INSERT: return execute_insert(s, statement);
    case STATEMENT_DROP: return catalog_drop(&s->db->catalog, statement, &s->db->err);
    case STATEMENT_DEF:
        return catalog_define(&s->db->catalog, s->script, statement->def, &s->db->err);
    case STATEMENT_NOTHING: break;
    }
    return OK;
}

/* The queries before a faulty statement still give their results, if they can end. */
static status wind_up(session *s, status outcome) {
    cql *db = s->db;
    s->ending = true;
    if (outcome == OK)
        return run_pending(s);
    if (outcome == ERR_STOPPED || outcome == ERR_MEMORY || !can_run_early(s)) {
        abandon_pending(s);
        return outcome;
    }
    failure fault = db->err;
    s->last = NULL;
    db->err.message[0] = '\0';
    TRY(run_pending(s));
    db->err = fault;
    return outcome;
}

/* -1 if none does. */
static int last_that_prints(const script *in) {
    int i = in->count - 1;
    while (i >= 0 && in->statements[i]->kind != STATEMENT_QUERY &&
           in->statements[i]->kind != STATEMENT_EXPLAIN)
        i--;
    return i;
}

static status execute_statements(session *s) {
    cql *db = s->db;
    failure syntax = {0};
    status parsed = script_parse(s->script, &syntax);
    status outcome = OK;
    if (parsed == ERR_MEMORY)
        return parsed;
    if (s->role && parsed == OK)
        TRY(part_check_script(db, s->script));
    /* State belongs to a whole script, so it must not meet part of one. */
    int count = parsed != OK && (db->settings.state || s->role) ? 0 : s->script->count;
    cql_callback *callback = s->to.callback;
    int heard = s->last ? last_that_prints(s->script) : -1;
    for (; s->position < count && outcome == OK && !db->interrupted; s->position++) {
        s->to.callback = !s->last || s->position == heard ? callback : NULL;
        outcome = execute_statement(s, s->script->statements[s->position]);
        arena_free(&s->scratch);
    }
    if (outcome == OK && parsed != OK && !db->interrupted) {
        db->err = syntax;
        outcome = parsed;
    }
    return wind_up(s, outcome);
}

static status execute(session *s, const char *text, const char *file) {
    cql *db = s->db;
    s->scratch.mem = &db->mem;
    s->to.takes_batches |= db->settings.batches;
    int last_number = db->last_number;
    status outcome = ERR_MEMORY;
    const language *l = program_language(text, file);
    if (l && s->role)
        return fail(&db->err, ERR_QUERY, "only a CQL query can run on a cluster");
    if ((s->script = script_new(text, &db->mem)))
        outcome = l ? program_execute(db, s->script, file, l, s->to) : execute_statements(s);
    if (!s->registers)
        outcome = standing_conclude(db, last_number, outcome);
    script_release(s->script);
    /* Input that ends before its first line leaves nothing to plan. */
    return outcome == ERR_STOPPED && db->interrupted && !db->abandoned ? OK : outcome;
}

status statements_begin(cql *db, const char *text, const char *file, listener to, run **last) {
    return execute(&(session){db, .to = to, .last = last}, text, file);
}

cql_status cql_execute(cql *db, const char *text, const char *file, cql_callback *callback,
                       void *context) {
    session s = {db, .to = {callback, .context = context}};
    return handle_run_result(db, execute(&s, text, file), file);
}

cql_status cql_register(cql *db, const char *text, const char *file, cql_callback *callback,
                        void *context) {
    session s = {db, .to = {callback, .context = context}, .registers = true};
    return handle_run_result(db, execute(&s, text, file), file);
}

cql_status cql_divide(cql *db, cql_role role, const char *text, const char *file,
                      cql_callback *callback, void *context) {
    session s = {db, .to = {callback, .context = context}, .registers = true, .role = role};
    bool is_role = role == CQL_READER || role == CQL_SENDER || role == CQL_WORKER;
    return handle_run_result(db,
                             is_role ? execute(&s, text, file)
                                     : fail(&db->err, ERR_USAGE, "%d is not a cql_role", (int)role),
                             file);
}
