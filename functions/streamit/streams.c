/* streams.c: the routines of a filter, of a composite, and of a built-in stream. */
#include "functions/streamit/checker.h"

/* ---- Declaring ---- */

static const si_type **types_of(si_checker *c, si_list parameters) {
    const si_type **types = si_allocate(c, parameters.count, sizeof *types);
    for (int i = 0; types && i < parameters.count; i++) {
        const si_syntax *p = parameters.at[i];
        types[i] = si_value_type(c, p->type);
        for (int before = 0; before < i; before++)
            if (!strcmp(parameters.at[before]->name, p->name))
                si_refuse(c, p->at, "there are two parameters called \"%s\"", p->name);
    }
    return types;
}

static si_stream stream_new(si_checker *c, const char *name, span at, si_stream_kind kind) {
    si_stream s = {name, at, kind, .fields = ir_record_type(c->m), .samples = {-1, -1}};
    for (int r = 0; kind == STREAM_FILTER && r < REGISTERS; r++)
        ir_add_part(c->m, s.fields,
                    r >= REGISTER_IN && r <= REGISTER_OUT_END ? &ir_pointer : &ir_i64);
    return s;
}

void si_declare_stream(si_checker *c, si_declaration *d, const si_syntax *x, const char *name) {
    d->syntax = x;
    d->stream = stream_new(c, name, x->at, STREAM_FILTER + (x->kind - SI_FILTER));
    if (x->left) {
        d->stream.input = si_resolve_type(c, x->left);
        d->stream.output = si_resolve_type(c, x->right);
    } else if (x->kind == SI_FILTER) {
        si_refuse(c, x->at, "a filter needs its types, as in: int->int filter");
    }
    d->parameter_types = types_of(c, x->items);
    for (int i = 0; d->parameter_types && i < x->items.count; i++)
        si_add_given(c, &d->stream, d->parameter_types[i]);
}

/* ---- A filter's members ---- */

static const si_syntax *only_member(si_checker *c, si_kind kind) {
    si_list members = c->current->syntax->body->items;
    const si_syntax *found = NULL;
    for (int i = 0; i < members.count; i++) {
        if (members.at[i]->kind == kind && found)
            si_refuse(c, members.at[i]->at, "%s has a second %s", c->current->stream.name,
                      found->name);
        found = members.at[i]->kind == kind ? members.at[i] : found;
    }
    return found;
}

static void declare_helper(si_checker *c, const si_syntax *x) {
    si_declaration *d = c->current;
    for (int i = 0; i < d->helper_count; i++)
        if (!strcmp(d->helpers[i].syntax->name, x->name))
            si_refuse(c, x->at, "%s has two helpers called \"%s\"", d->stream.name, x->name);
    si_helper h = {x, .result = si_resolve_type(c, x->type), types_of(c, x->items)};
    h.function = ir_function_new(c->m, x->name, h.result->ir, x->at);
    h.parameters = si_allocate(c, x->items.count, sizeof *h.parameters);
    for (int i = 0; h.parameters && i < x->items.count; i++)
        h.parameters[i] = ir_parameter(c->m, h.function, h.parameter_types[i]->ir);
    if (!si_failed(c))
        si_goes_on(c, APPEND(c->m->arena, d->helpers, d->helper_count, h));
}

/* An array that is passed has its own length, and a helper's rates are part of its caller's. So
 * their expressions are checked, and never evaluated. */
static void check_sizes(si_checker *c, si_list parameters) {
    for (int i = 0; i < parameters.count; i++)
        si_first_value(c, parameters.at[i]->type, NULL);
}

static void define_helper(si_checker *c, const si_helper *h) {
    const si_syntax *x = h->syntax;
    si_variable *outer = c->scope;
    c->frame = (si_frame){PHASE_FIRING, h->function, .result = h->result};
    si_share_registers(c);
    for (int i = 0; i < x->items.count; i++)
        si_declare_local(c, x->items.at[i]->name, h->parameter_types[i], h->parameters[i]);
    check_sizes(c, x->items);
    for (int i = 0; i < x->left->items.count; i++)
        if (x->left->items.at[i]->left)
            si_value_as(c, x->left->items.at[i]->left, BASIC(SI_INT));
    ir_define(c->m, h->function, ir_then(c->m, si_statement(c, x->body), ir_block(c->m)));
    c->scope = outer;
}

static void add_fields(si_checker *c, const si_syntax *x, ir_node *setup) {
    const si_type *type = si_value_type(c, x->type);
    for (int i = 0; i < x->items.count; i++) {
        ir_node *first = si_first_value(c, x->type, x->items.at[i]->right);
        ir_add(c->m, setup,
               ir_assign(c->m, si_declare_field(c, x->items.at[i]->name, type), first));
    }
}

static ir_node *rate_value(si_checker *c, const si_syntax *rate, ir_node *setup) {
    ir_module *m = c->m;
    if (!rate->left) {
        c->current->stream.is_dynamic = true;
        c->current->waits_for_input |= rate->kind != SI_PUSH;
        return ir_int(m, DYNAMIC_RATE);
    }
    ir_node *x = ir_hold(m, c->frame.function, setup, si_value_as(c, rate->left, BASIC(SI_INT)));
    ir_add(m, setup,
           ir_if(m, ir_binary(m, IR_LESS, x, ir_int(m, 0)),
                 ir_raise(m, "a rate cannot be %1", x, NULL, rate->at), NULL));
    return x;
}

/* A rate on a void side means nothing. */
static void add_rates(si_checker *c, const si_syntax *work, si_register first, ir_node *setup) {
    const si_stream *s = &c->current->stream;
    unsigned seen = 0;
    for (int i = 0; work && i < work->left->items.count; i++) {
        const si_syntax *rate = work->left->items.at[i];
        int which = (int)(rate->kind - SI_PEEK);
        if (seen & 1U << which)
            si_refuse(c, rate->at, "the %s rate is given twice", rate->name);
        seen |= 1U << which;
        if ((rate->kind == SI_PUSH ? s->output : s->input)->kind == SI_VOID)
            continue;
        ir_node *x = rate_value(c, rate, setup);
        ir_add(c->m, setup, ir_assign(c->m, ir_field(c->m, s->fields, (int)first + which), x));
    }
}

static void add_sample(si_checker *c, int side, const si_syntax *written, ir_node *setup) {
    si_stream *s = &c->current->stream;
    const ir_type *type = (side ? s->output : s->input)->ir;
    if (!type->contains)
        return;
    s->samples[side] = ir_add_part(c->m, s->fields, type);
    ir_node *place = ir_field(c->m, s->fields, s->samples[side]);
    ir_add(c->m, setup, ir_assign(c->m, place, si_first_value(c, written, NULL)));
}

/* ---- Defining ---- */

static void define_filter(si_checker *c, si_declaration *d) {
    si_stream *s = &d->stream;
    si_list members = d->syntax->body->items;
    const si_syntax *init = only_member(c, SI_INIT), *work = only_member(c, SI_WORK),
                    *prework = only_member(c, SI_PREWORK);
    if (!work) {
        si_refuse(c, s->at, "the filter %s has no work", s->name);
        return;
    }
    ir_node *setup = ir_block(c->m);
    for (int i = 0; i < members.count; i++)
        if (members.at[i]->kind == SI_HELPER)
            declare_helper(c, members.at[i]);
    for (int i = 0; i < members.count; i++)
        if (members.at[i]->kind == SI_VARIABLES)
            add_fields(c, members.at[i], setup);
    add_rates(c, work, REGISTER_WORK_RATES, setup);
    add_rates(c, prework, REGISTER_PREWORK_RATES, setup);
    add_sample(c, 0, d->syntax->left, setup);
    add_sample(c, 1, d->syntax->right, setup);
    ir_define(c->m, s->setup, setup);
    if (init) {
        si_open_frame(c, PHASE_INIT, init->at);
        ir_define(c->m, s->init = c->frame.function, si_statement(c, init->body));
    }
    for (int i = 0; i < d->helper_count; i++)
        define_helper(c, &d->helpers[i]);
    s->prework = prework ? si_firing(c, prework) : NULL;
    s->work = si_firing(c, work);
}

/* What a stream that is written in place interrupts. */
typedef struct {
    si_declaration *current;
    si_variable *scope;
    si_frame frame;
} surroundings;

static surroundings enter(si_checker *c, si_declaration *d, si_phase phase) {
    surroundings outer = {c->current, c->scope, c->frame};
    c->current = d;
    si_open_frame(c, phase, d->stream.at);
    d->stream.setup = c->frame.function;
    return outer;
}

static void go_back(si_checker *c, const surroundings *outer) {
    c->current = outer->current;
    c->scope = outer->scope;
    c->frame = outer->frame;
}

void si_define_stream(si_checker *c, si_declaration *d) {
    const si_syntax *x = d->syntax;
    if (si_failed(c))
        return;
    surroundings outer = enter(c, d, x->kind == SI_FILTER ? PHASE_INIT : PHASE_COMPOSING);
    for (int i = 0; i < x->items.count; i++)
        si_declare_parameter(c, x->items.at[i]->name, d->parameter_types[i], d->stream.given[i]);
    check_sizes(c, x->items);
    if (x->kind == SI_FILTER)
        define_filter(c, d);
    else
        ir_define(c->m, d->stream.setup, si_statement(c, x->body));
    go_back(c, &outer);
}

void si_define_built_in(si_checker *c, si_declaration *d, const si_syntax *x, si_stream_kind kind) {
    static const si_type *const path[] = {BASIC(SI_STRING)};
    if (!x->type) {
        si_refuse(c, x->at, "%s needs a type, as in %s<float>", x->name, x->name);
        return;
    }
    const si_type *item = si_resolve_type(c, x->type);
    si_stream *s = &d->stream;
    *d = (si_declaration){stream_new(c, x->name, x->at, kind), x, .parameter_types = path};
    s->input = kind == STREAM_READER ? BASIC(SI_VOID) : item;
    s->output = kind == STREAM_WRITER ? BASIC(SI_VOID) : item;
    if (kind != STREAM_IDENTITY) {
        si_add_given(c, s, *path);
        if (item->kind < SI_BIT || item->kind > SI_FLOAT)
            si_refuse(c, x->type->at, "a file holds int, float or bit, not %s", item->name);
    }
    surroundings outer = enter(c, d, PHASE_INIT);
    ir_node *setup = ir_block(c->m);
    add_sample(c, 0, x->type, setup);
    s->samples[1] = s->samples[0];
    ir_define(c->m, s->setup, setup);
    go_back(c, &outer);
}
