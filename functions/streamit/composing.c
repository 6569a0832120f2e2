/* composing.c: the statements that build a stream out of others. Running one only notes a clause;
 * the planner makes sense of the clauses once the body has ended. */
#include "functions/machine/objects.h"
#include "functions/streamit/checker.h"

enum { MAX_CLAUSES = 1000000 };

/* A statement, and the record of its operands. */
typedef struct {
    si_clause clause;
    ir_type *record;
    ir_node **operands;
    int count;
} clause_site;

static status run_clause(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const clause_site *s = data;
    si_composition *body = m->context;
    si_clause made = s->clause;
    if (body->clause_count == MAX_CLAUSES)
        return machine_fail(m, "this body passes the limit of 1,000,000 streams and items");
    if (!(made.words = arena_copy(body->arena, args, (size_t)s->record->words * sizeof(word))))
        return ERR_MEMORY;
    TRY(values_freeze(s->record, made.words, 1, body->arena));
    return APPEND(body->arena, body->clauses, body->clause_count, made);
}

static void add_operand(si_checker *c, clause_site *s, ir_node *x) {
    ir_add_part(c->m, s->record, ir_type_of(x));
    si_goes_on(c, APPEND(c->m->arena, s->operands, s->count, x));
}

/* ---- Children ---- */

static si_declaration *written_in_place(si_checker *c, const si_syntax *x) {
    si_declaration *d = si_allocate(c, 1, sizeof *d);
    const char *name = arena_printf(c->m->arena, "%s_%s", c->named->stream.name, x->name);
    if (!si_goes_on(c, name ? OK : ERR_MEMORY) || !d)
        return NULL;
    si_declare_stream(c, d, x, name);
    si_define_stream(c, d);
    return d;
}

static si_declaration *built_in(si_checker *c, const si_syntax *x) {
    static const char *const names[] = {"Identity", "FileReader", "FileWriter"};
    nearest_name search = {.word = x->name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        si_declaration *d = strcmp(names[i], x->name) ? NULL : si_allocate(c, 1, sizeof *d);
        if (d) {
            si_define_built_in(c, d, x, STREAM_IDENTITY + i);
            return d;
        }
        nearest_name_offer(&search, names[i]);
    }
    for (int i = 0; !x->type && i < c->stream_count; i++)
        nearest_name_offer(&search, c->streams[i].stream.name);
    if (!strncmp(x->name, "ImageDisplay", strlen("ImageDisplay")))
        si_refuse(c, x->at, "%s is not supported", x->name);
    si_refuse_unknown(c, x->at, x->type ? "built-in stream" : "stream", &search);
    return NULL;
}

static si_declaration *find_stream(si_checker *c, const si_syntax *x) {
    for (si_declaration *d = c->streams; d < c->streams + c->stream_count; d++) {
        if (!x->type && !strcmp(d->stream.name, x->name)) {
            d->is_added |= d != c->named;
            return d;
        }
    }
    return built_in(c, x);
}

static void add_child(si_checker *c, clause_site *s, const si_syntax *x) {
    si_declaration *d = x->kind == SI_USE ? find_stream(c, x) : written_in_place(c, x);
    if (!d || !si_expects_arguments(c, x, d->stream.given_count - d->capture_count))
        return;
    s->clause.stream = &d->stream;
    for (int i = 0; i < x->items.count; i++)
        add_operand(c, s, si_value_as(c, x->items.at[i], d->parameter_types[i]));
    for (int i = 0; i < d->capture_count; i++)
        add_operand(c, s, si_read_variable(c, d->captures[i].original).code);
}

/* ---- The statements ---- */

static bool belongs_in(si_kind statement, si_stream_kind stream) {
    if (statement == SI_ADD)
        return stream != STREAM_FEEDBACKLOOP;
    return stream == STREAM_FEEDBACKLOOP ||
           (stream == STREAM_SPLITJOIN && (statement == SI_SPLIT || statement == SI_JOIN));
}

static void add_weights(si_checker *c, clause_site *s, const si_syntax *x) {
    if (x->kind == SI_JOIN && x->left->kind == SI_DUPLICATE)
        si_refuse(c, x->left->at, "a joiner must be roundrobin");
    for (int i = 0; i < x->left->items.count; i++)
        add_operand(c, s, si_value_as(c, x->left->items.at[i], BASIC(SI_INT)));
}

ir_node *si_composing(si_checker *c, const si_syntax *x) {
    if (c->frame.phase != PHASE_COMPOSING || !belongs_in(x->kind, c->current->stream.kind))
        return si_refuse(c, x->at, "\"%s\" belongs in the body of %s", x->name,
                         x->kind == SI_ADD                       ? "a pipeline or a splitjoin"
                         : belongs_in(x->kind, STREAM_SPLITJOIN) ? "a splitjoin or a feedbackloop"
                                                                 : "a feedbackloop")
            .code;
    clause_site *s = si_allocate(c, 1, sizeof *s);
    if (!s)
        return c->m->harmless;
    *s = (clause_site){{.statement = x}, .record = ir_record_type(c->m)};
    if (x->kind == SI_SPLIT || x->kind == SI_JOIN) {
        add_weights(c, s, x);
    } else if (x->kind == SI_ENQUEUE) {
        si_value item = si_expression(c, x->left);
        s->clause.type = item.type;
        add_operand(c, s, si_convert(c, item, item.type, x->at));
    } else {
        add_child(c, s, x->left);
    }
    return ir_builtin(c->m, run_clause, s, &ir_void, s->operands, s->count, x->at);
}
