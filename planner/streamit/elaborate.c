/* elaborate.c: runs the code that comes before any item flows, and so finds the actors.
 *
 * A composite's body runs to its end, and its children are then made in turn, depth first. The
 * composites that are open lie in a list, so a stream that adds itself uses no C stack. */
#include "functions/machine/objects.h"
#include "planner/streamit/graph.h"

enum { MAX_STREAMS = 100000, MAX_OPEN = 10000 };

typedef struct {
    si_composite composite;
    int next; /* The child to be made. */
} open_composite;

typedef struct {
    si_graph *g;
    machine machine;
    console console;
    open_composite *open;
    size_t capacity;
    int depth, stream_count;
} elaboration;

/* ---- Running ---- */

static status run(elaboration *e, ir_function *f, si_composition *body) {
    *body = (si_composition){{&e->console, INT64_MAX}, .arena = e->g->arena};
    e->machine.context = body;
    TRY(machine_call(&e->machine, ir_routine(f), NULL, NULL));
    if (machine_has_yielded(&e->machine))
        return fail_at(e->g->err, ERR_QUERY, e->machine.frame->routine->code->site->at,
                       "%sno item can be popped or pushed before the first firing",
                       e->machine.prefix);
    return OK;
}

static status run_statics(elaboration *e) {
    e->machine.sets_statics = true;
    e->machine.prefix = "in a static block: ";
    TRY(run(e, e->g->checked.statics, &(si_composition){0}));
    TRY(machine_freeze(&e->machine, e->g->arena));
    e->machine.sets_statics = false;
    return OK;
}

/* Gives the machine the fields of a new instance, and runs its setup. */
static status set_up(elaboration *e, const si_stream *s, const word *given, si_composition *body) {
    machine *m = &e->machine;
    m->fields_type = s->fields;
    m->fields = arena_zalloc(e->g->arena, (size_t)s->fields->words * sizeof(word));
    m->prefix = arena_printf(e->g->arena, "in %s: ", s->name);
    if (!m->fields || !m->prefix)
        return ERR_MEMORY;
    for (int i = 0; i < s->given_count; i++) {
        ir_member part = s->fields->parts[s->given[i]];
        move_words(m->fields + part.offset, given, (size_t)part.type->words);
        given += part.type->words;
    }
    return run(e, s->setup, body);
}

/* ---- Filters and built-in streams ---- */

static si_rates rates_at(const word *declared) {
    int64_t pop = declared[REGISTER_POP].i;
    return (si_rates){MAX(MAX(declared[REGISTER_PEEK].i, pop), 0), pop, declared[REGISTER_PUSH].i};
}

/* An error in init is kept like one in a firing, so that what was printed before it is seen. */
static status run_init(elaboration *e, si_actor *a) {
    failure *err = e->g->err;
    if (!a->stream->init || e->g->settings->is_explained)
        return OK;
    status outcome = run(e, a->stream->init, &(si_composition){0});
    if (outcome != ERR_DATA)
        return outcome;
    a->failure = arena_copy(e->g->arena, err, sizeof *err);
    *err = (failure){0};
    return a->failure ? OK : ERR_MEMORY;
}

static status prepare_filter(elaboration *e, si_actor *a) {
    a->rates = rates_at(a->fields + REGISTER_WORK_RATES);
    a->first_rates = a->stream->prework ? rates_at(a->fields + REGISTER_PREWORK_RATES) : a->rates;
    return run_init(e, a);
}

static status prepare_file(elaboration *e, si_actor *a) {
    const text_ref *path = text_at(a->fields);
    bool reads = a->stream->kind == STREAM_READER;
    a->kind = reads ? ACTOR_READER : ACTOR_WRITER;
    a->rates.push = !reads ? 0 : a->stream->output->kind == SI_BIT ? 8 : 1;
    a->rates.peek = a->rates.pop = !reads;
    a->first_rates = a->rates;
    a->path = arena_strndup(e->g->arena, text_data(path), path->length);
    return a->path ? OK : ERR_MEMORY;
}

static const word *sample_of(const si_stream *s, const word *fields, int side) {
    return s->samples[side] < 0 ? NULL : fields + s->fields->parts[s->samples[side]].offset;
}

static si_port port_of(si_actor *a, int side, span at) {
    const si_type *type = side ? a->stream->output : a->stream->input;
    int64_t rate = side ? a->rates.push : a->rates.pop;
    bool is_unused = side ? !rate && !a->first_rates.push
                          : !rate && !a->rates.peek && !a->first_rates.pop && !a->first_rates.peek;
    return (si_port){type,
                     sample_of(a->stream, a->fields, side),
                     a->name,
                     at,
                     type->kind == SI_VOID ? NULL : a,
                     .rate = rate,
                     .is_optional = is_unused};
}

static status make_leaf(elaboration *e, const si_stream *s, span at, si_ends *out) {
    machine *m = &e->machine;
    si_actor *a = NULL;
    if (s->kind == STREAM_IDENTITY) {
        TRY(machine_freeze(m, e->g->arena));
        return si_add_identity(e->g, s->name, at, s->input, sample_of(s, m->fields, 0), out);
    }
    TRY(si_add_actor(e->g,
                     (si_actor){ACTOR_FILTER, s->name, m->prefix, s->at, .input_count = 1,
                                .output_count = 1, .stream = s, .fields = m->fields},
                     &a));
    TRY(s->kind == STREAM_FILTER ? prepare_filter(e, a) : prepare_file(e, a));
    *out = (si_ends){port_of(a, 0, at), port_of(a, 1, at)};
    return machine_freeze(m, e->g->arena);
}

/* ---- Composites ---- */

static status sort_clause(si_graph *g, si_composite *c, const si_clause *clause) {
    const si_syntax *x = clause->statement;
    if (x->kind == SI_ENQUEUE)
        return OK;
    const si_clause **place = x->kind == SI_SPLIT  ? &c->split
                              : x->kind == SI_JOIN ? &c->join
                              : x->kind == SI_ADD  ? &c->children[c->child_count++]
                                                   : &c->children[x->kind == SI_LOOP];
    if (*place)
        return fail_at(g->err, ERR_QUERY, x->at, "%s has a second %s", c->stream->name, x->name);
    *place = clause;
    return OK;
}

static status sort_clauses(si_graph *g, si_composite *c) {
    size_t room = (size_t)MAX(c->body.clause_count, 2);
    if (!(c->children = arena_zalloc(g->arena, room * sizeof *c->children)))
        return ERR_MEMORY;
    c->child_count = c->stream->kind == STREAM_FEEDBACKLOOP ? 2 : 0;
    for (int i = 0; i < c->body.clause_count; i++)
        TRY(sort_clause(g, c, &c->body.clauses[i]));
    c->ends = arena_zalloc(g->arena, (size_t)c->child_count * sizeof *c->ends);
    return c->ends ? OK : ERR_MEMORY;
}

static status add_junction(si_graph *g, si_composite *c, bool splits) {
    const si_clause *clause = splits ? c->split : c->join;
    bool copies = clause && clause->statement->left->kind == SI_DUPLICATE;
    si_actor made = {!splits  ? ACTOR_JOINER
                     : copies ? ACTOR_DUPLICATOR
                              : ACTOR_DEALER,
                     arena_printf(g->arena, "%s_%s", c->stream->name, splits ? "split" : "join"),
                     .at = clause ? clause->statement->at : c->stream->at,
                     .input_count = splits ? 1 : c->child_count,
                     .output_count = splits ? c->child_count : 1};
    return made.name ? si_add_actor(g, made, splits ? &c->splitter : &c->joiner) : ERR_MEMORY;
}

static status open_stream(elaboration *e, si_composite c) {
    machine_clear(&e->machine);
    TRY(sort_clauses(e->g, &c));
    if (c.stream->kind != STREAM_PIPELINE && c.child_count)
        TRY(add_junction(e->g, &c, c.stream->kind == STREAM_SPLITJOIN));
    TRY(RESERVE(e->g->arena->mem, e->open, e->capacity, e->depth + 1));
    e->open[e->depth++] = (open_composite){.composite = c};
    return OK;
}

static void hand_to_parent(elaboration *e, si_ends ends) {
    open_composite *parent = e->depth ? &e->open[e->depth - 1] : NULL;
    *(parent ? &parent->composite.ends[parent->next++] : &e->g->ends) = ends;
}

static status make_stream(elaboration *e, const si_clause *added, const si_type *incoming) {
    const si_stream *s = added->stream;
    span at = added->statement ? added->statement->left->at : s->at;
    if (++e->stream_count > MAX_STREAMS || e->depth == MAX_OPEN)
        return fail_at(e->g->err, ERR_QUERY, at, "adding %s passes the limit of %s", s->name,
                       e->depth == MAX_OPEN ? "10,000 streams, one within another"
                                            : "100,000 streams");
    si_composite c = {s, .incoming = s->input ? s->input : incoming};
    TRY(set_up(e, s, added->words, &c.body));
    if (s->kind >= STREAM_PIPELINE && s->kind <= STREAM_FEEDBACKLOOP)
        return open_stream(e, c);
    si_ends ends;
    TRY(make_leaf(e, s, at, &ends));
    hand_to_parent(e, ends);
    return OK;
}

static status close_stream(elaboration *e) {
    si_composite *c = &e->open[--e->depth].composite;
    si_ends ends;
    if (c->splitter && !c->joiner)
        TRY(add_junction(e->g, c, false));
    TRY(si_wire(e->g, c, &ends));
    hand_to_parent(e, ends);
    return OK;
}

static status take_step(elaboration *e) {
    open_composite *top = &e->open[e->depth - 1];
    si_composite *c = &top->composite;
    if (top->next == c->child_count)
        return close_stream(e);
    if (c->stream->kind == STREAM_FEEDBACKLOOP && top->next == 1)
        TRY(add_junction(e->g, c, true));
    if (!c->children[top->next]) {
        top->next++;
        return OK;
    }
    const si_type *before =
        top->next && c->stream->kind != STREAM_SPLITJOIN ? c->ends[top->next - 1].out.type : NULL;
    return make_stream(e, c->children[top->next], before ? before : c->incoming);
}

static status elaborate(elaboration *e) {
    si_graph *g = e->g;
    TRY(run_statics(e));
    TRY(make_stream(e, &(si_clause){.stream = g->checked.top}, NULL));
    while (e->depth)
        TRY(take_step(e));
    g->said.length = e->console.pieces.length;
    g->said.data = arena_copy(g->arena, e->console.pieces.data, g->said.length);
    return g->said.data ? si_wire_ends(g) : ERR_MEMORY;
}

status si_elaborate(si_graph *g) {
    elaboration e = {g, .console.pieces.mem = g->arena->mem};
    machine_open(&e.machine, &g->checked.module->unit, g->arena->mem, g->err);
    status outcome = elaborate(&e);
    machine_close(&e.machine);
    buffer_free(&e.console.pieces);
    mem_free(e.open);
    return outcome;
}
