/* wiring.c: edges between the children of a composite, and the checks on their types.
 *
 * A stream that is written in place need not declare its types, so they are found from the inside
 * out. A feedback loop alone cannot tell whether its outside is void: its ports are optional, and
 * what turns out to be unconnected is dropped at the end. */
#include "functions/machine/objects.h"
#include "planner/streamit/graph.h"

#define VOID_TYPE (&si_basic_types[SI_VOID])

enum { LARGEST_SIZE = 1 << 30 };

status si_add_actor(si_graph *g, si_actor made, si_actor **out) {
    made.inputs = arena_zalloc(g->arena, (size_t)made.input_count * sizeof *made.inputs);
    made.outputs = arena_zalloc(g->arena, (size_t)made.output_count * sizeof *made.outputs);
    made.graph = g;
    made.number = g->actor_count;
    *out = arena_copy(g->arena, &made, sizeof made);
    return made.inputs && made.outputs && *out ? APPEND(g->arena, g->actors, g->actor_count, *out)
                                               : ERR_MEMORY;
}

status si_add_identity(si_graph *g, const char *name, span at, const si_type *type,
                       const word *sample, si_ends *out) {
    si_port port = {type, sample, name, at, .rate = 1};
    if (type->kind != SI_VOID)
        TRY(si_add_actor(g, (si_actor){ACTOR_DEALER, name, .at = at, .input_count = 1, 1},
                         &port.actor));
    *out = (si_ends){port, port};
    return OK;
}

/* ---- Edges ---- */

/* In a sample, an array's elements are all alike. */
static bool same_sizes(const si_type *type, const word *a, const word *b) {
    if (type->element)
        return object_count(a->o) == object_count(b->o) &&
               (!object_count(a->o) || same_sizes(type->element, a->o->items, b->o->items));
    for (int i = 0; type->ir->contains && i < type->ir->part_count; i++) {
        int offset = type->ir->parts[i].offset;
        if (!same_sizes(type->members[i].type, a + offset, b + offset))
            return false;
    }
    return true;
}

static int64_t size_of(const si_type *type, const word *sample) {
    if (!sample || !type->ir->contains)
        return type->ir->words;
    int64_t size = 1;
    if (type->element && object_count(sample->o))
        size += sample->o->count * size_of(type->element, sample->o->items);
    for (int i = 0; i < type->ir->part_count; i++)
        size += size_of(type->members[i].type, sample + type->ir->parts[i].offset);
    return MIN(size, LARGEST_SIZE);
}

static status add_edge(si_graph *g, si_port from, si_port to, si_edge **out) {
    si_edge made = {from.actor,        to.actor,
                    .type = from.type, size_of(from.type, from.sample ? from.sample : to.sample),
                    from.rate,         to.rate};
    if (!(*out = arena_copy(g->arena, &made, sizeof made)))
        return ERR_MEMORY;
    if (from.actor)
        from.actor->outputs[from.index] = *out;
    if (to.actor)
        to.actor->inputs[to.index] = *out;
    return OK;
}

static status connect(si_graph *g, si_port from, si_port to) {
    si_edge *unused;
    if ((!from.actor && (!to.actor || to.is_optional)) || (!to.actor && from.is_optional))
        return OK;
    if (!si_same_type(from.type, to.type))
        return fail_at(g->err, ERR_QUERY, to.at,
                       "the item types differ: %s gives %s, but %s takes %s", from.name,
                       from.type->name, to.name, to.type->name);
    if (from.sample && to.sample && !same_sizes(from.type, from.sample, to.sample))
        return fail_at(g->err, ERR_QUERY, to.at,
                       "the item types differ: %s and %s have arrays of different sizes", from.name,
                       to.name);
    return add_edge(g, from, to, &unused);
}

/* A port of a splitter or a joiner, for the same items as `like`. */
static si_port junction_port(si_actor *a, int index, int64_t rate, si_port like) {
    return (si_port){like.type, like.sample,         a->name, a->at, like.actor ? a : NULL, index,
                     rate,      .is_optional = !rate};
}

/* ---- Weights ---- */

static status check_weights(si_graph *g, const si_composite *c, bool splits) {
    const si_clause *clause = splits ? c->split : c->join;
    if (!clause)
        return fail_at(g->err, ERR_QUERY, c->stream->at, "%s has no %s", c->stream->name,
                       splits ? "split" : "join");
    const si_syntax *x = clause->statement->left;
    if (x->items.count > 1 && x->items.count != c->child_count)
        return fail_at(g->err, ERR_QUERY, x->at, "this has %d weights, but %s needs %d",
                       x->items.count, c->stream->name, c->child_count);
    for (int i = 0; i < x->items.count; i++)
        if (clause->words[i].i < 0)
            return fail_at(g->err, ERR_QUERY, x->items.at[i]->at, "in %s: a weight cannot be %d",
                           c->stream->name, (int)clause->words[i].i);
    return OK;
}

static int64_t weight_of(const si_clause *clause, int child) {
    int count = clause->statement->left->items.count;
    return count ? clause->words[count > 1 ? child : 0].i : 1;
}

/* ---- The three composites ---- */

static status wire_pipeline(si_graph *g, const si_composite *c, si_ends *out) {
    for (int i = 1; i < c->child_count; i++)
        TRY(connect(g, c->ends[i - 1].out, c->ends[i].in));
    *out = (si_ends){c->ends->in, c->ends[c->child_count - 1].out};
    return OK;
}

static si_port child_port(const si_composite *c, int child, bool splits) {
    return splits ? c->ends[child].in : c->ends[child].out;
}

/* The child's port whose type the others must have; void if all are. */
static si_port leading_port(const si_composite *c, bool splits) {
    si_port best = child_port(c, 0, splits);
    for (int i = 1; i < c->child_count && (!best.actor || best.is_optional); i++) {
        si_port other = child_port(c, i, splits);
        if (other.actor && (!best.actor || !other.is_optional))
            best = other;
    }
    return best;
}

static status wire_side(si_graph *g, const si_composite *c, bool splits, si_port *out) {
    si_actor *junction = splits ? c->splitter : c->joiner;
    si_port leader = leading_port(c, splits);
    int64_t total = 0;
    TRY(leader.actor ? check_weights(g, c, splits) : OK);
    for (int i = 0; leader.actor && i < c->child_count; i++) {
        si_port child = child_port(c, i, splits);
        si_port own = junction_port(junction, i, weight_of(splits ? c->split : c->join, i), leader);
        own.is_optional |= leader.is_optional || junction->kind == ACTOR_DUPLICATOR;
        if (own.rate || !child.is_optional)
            TRY(splits ? connect(g, own, child) : connect(g, child, own));
        total += own.rate;
    }
    *out = junction_port(junction, 0, total, leader);
    out->is_optional |= leader.is_optional;
    return OK;
}

static status enqueue(si_graph *g, const si_composite *c, si_edge *e) {
    size_t words = si_item_words(e);
    if (!(e->enqueued = ARENA_ARRAY(g->arena, word, words * (size_t)c->body.clause_count)))
        return ERR_MEMORY;
    for (const si_clause *x = c->body.clauses; x < c->body.clauses + c->body.clause_count; x++) {
        if (x->statement->kind != SI_ENQUEUE)
            continue;
        word *item = e->enqueued + words * (size_t)e->enqueued_count++;
        if (!si_converts(x->type, e->type) || (e->type->element && !si_same_type(x->type, e->type)))
            return fail_at(g->err, ERR_QUERY, x->statement->left->at,
                           "cannot convert %s to %s, the items of %s", x->type->name, e->type->name,
                           c->stream->name);
        if (x->type == e->type || !si_is_scalar(e->type))
            move_words(item, x->words, words);
        else
            si_convert_scalar(x->type, x->words, e->type, item);
    }
    return OK;
}

/* The items of a loop that has neither child. */
static si_port bare_loop_items(const si_composite *c) {
    const si_type *type = c->incoming ? c->incoming : VOID_TYPE;
    if (type == VOID_TYPE && c->stream->output)
        type = c->stream->output;
    for (int i = 0; type == VOID_TYPE && i < c->body.clause_count; i++)
        if (c->body.clauses[i].type)
            type = c->body.clauses[i].type;
    return (si_port){type, .actor = type == VOID_TYPE ? NULL : c->joiner};
}

/* A child that is left out is a plain edge. */
static status connect_through(si_graph *g, si_port from, const si_ends *child, si_port to) {
    TRY(child ? connect(g, from, child->in) : OK);
    return connect(g, child ? child->out : from, to);
}

static status wire_feedback(si_graph *g, const si_composite *c, si_ends *out) {
    const si_ends *body = c->children[0] ? &c->ends[0] : NULL;
    const si_ends *loop = c->children[1] ? &c->ends[1] : NULL;
    si_port joined = body ? body->in : loop ? loop->out : bare_loop_items(c);
    si_port split = body ? body->out : loop ? loop->in : joined;
    TRY(check_weights(g, c, false));
    TRY(check_weights(g, c, true));
    TRY(connect_through(g, junction_port(c->joiner, 0, 1, joined), body,
                        junction_port(c->splitter, 0, 1, split)));
    TRY(connect_through(g, junction_port(c->splitter, 1, weight_of(c->split, 1), split), loop,
                        junction_port(c->joiner, 1, weight_of(c->join, 1), joined)));
    *out = (si_ends){junction_port(c->joiner, 0, weight_of(c->join, 0), joined),
                     junction_port(c->splitter, 0, weight_of(c->split, 0), split)};
    out->in.is_optional = out->out.is_optional = true;
    c->joiner->loop_end = g->actors[g->actor_count - 1];
    return c->joiner->inputs[1] ? enqueue(g, c, c->joiner->inputs[1]) : OK;
}

static status check_declared(si_graph *g, const si_stream *s, const si_type *declared,
                             const char *verb, si_port *p) {
    if (declared == VOID_TYPE && p->is_optional)
        *p = (si_port){.type = VOID_TYPE};
    if (declared && p->actor && !si_same_type(declared, p->type))
        return fail_at(g->err, ERR_QUERY, p->at, "the item types differ: %s %s %s, but %s %s %s",
                       s->name, verb, declared->name, p->name, verb, p->type->name);
    p->is_optional &= !declared || !p->rate;
    if (declared || !p->name) {
        p->name = s->name;
        p->at = p->at.source ? p->at : s->at;
    }
    return OK;
}

status si_wire(si_graph *g, const si_composite *c, si_ends *out) {
    const si_stream *s = c->stream;
    if (!c->child_count) {
        TRY(si_add_identity(g, s->name, s->at, c->incoming ? c->incoming : VOID_TYPE, NULL, out));
    } else if (s->kind == STREAM_SPLITJOIN) {
        TRY(wire_side(g, c, true, &out->in));
        TRY(wire_side(g, c, false, &out->out));
    } else {
        TRY((s->kind == STREAM_PIPELINE ? wire_pipeline : wire_feedback)(g, c, out));
    }
    TRY(check_declared(g, s, s->input, "takes", &out->in));
    return check_declared(g, s, s->output, "gives", &out->out);
}

/* ---- The whole graph ---- */

static bool is_junction(const si_actor *a) {
    return a->kind >= ACTOR_DEALER && a->kind <= ACTOR_JOINER;
}

static void forget(si_edge **edges, int count, const si_edge *e) {
    for (int i = 0; i < count; i++)
        edges[i] = edges[i] == e ? NULL : edges[i];
}

/* A junction with no outside serves no child. Edges of weight 0 stay, to hold their child still. */
static void cut_loose(si_actor *a) {
    bool splits = a->kind != ACTOR_JOINER;
    if (!is_junction(a) || *(splits ? a->inputs : a->outputs))
        return;
    for (int i = 0; i < (splits ? a->output_count : a->input_count); i++) {
        si_edge *e = (splits ? a->outputs : a->inputs)[i];
        if (e && (splits ? e->pushes : e->pops)) {
            forget(e->from->outputs, e->from->output_count, e);
            forget(e->to->inputs, e->to->input_count, e);
        }
    }
}

static int close_gaps(si_edge **edges, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (edges[i])
            edges[kept++] = edges[i];
    return kept;
}

/* A junction's round is as long as the weights that are left. */
static void settle(si_actor *a) {
    int64_t popped = 0, pushed = 0;
    a->input_count = close_gaps(a->inputs, a->input_count);
    a->output_count = close_gaps(a->outputs, a->output_count);
    for (int i = 0; i < a->input_count; i++) {
        a->inputs[i]->port = i;
        popped += a->inputs[i]->pops;
    }
    for (int i = 0; i < a->output_count; i++)
        pushed += a->outputs[i]->pushes;
    if (a->kind == ACTOR_JOINER && a->output_count)
        a->outputs[0]->pushes = popped;
    else if (is_junction(a) && a->kind != ACTOR_JOINER && a->input_count)
        a->inputs[0]->pops = a->kind == ACTOR_DEALER ? pushed : 1;
}

static void drop_unconnected(si_graph *g) {
    int kept = 0;
    for (int i = 0; i < g->actor_count; i++)
        if (g->actors[i]->kind != ACTOR_JOINER)
            cut_loose(g->actors[i]);
    for (int i = g->actor_count - 1; i >= 0; i--)
        if (g->actors[i]->kind == ACTOR_JOINER)
            cut_loose(g->actors[i]);
    for (int i = 0; i < g->actor_count; i++) {
        si_actor *a = g->actors[i];
        settle(a);
        if (!is_junction(a) || a->input_count || a->output_count)
            g->actors[kept++] = a;
        a->number = kept - 1;
    }
    g->actor_count = kept;
}

/* The output has an actor of its own, so that every other edge ends in a variable. */
status si_wire_ends(si_graph *g) {
    si_port in = g->ends.in, out = g->ends.out;
    if (in.actor && !(in.is_optional && !in.rate))
        TRY(add_edge(g, (si_port){in.type, .rate = DYNAMIC_RATE}, in, &g->input));
    if (out.actor) {
        si_ends last;
        TRY(si_add_identity(g, "Collect", out.at, out.type, out.sample, &last));
        TRY(connect(g, out, last.in));
        TRY(add_edge(g, last.out, (si_port){.rate = DYNAMIC_RATE}, &g->output));
    }
    drop_unconnected(g);
    return OK;
}
