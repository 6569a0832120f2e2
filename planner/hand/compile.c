/* compile.c: the routines of a program written by hand, once the rewrites have welded it.
 *
 * First the typings flow through the whole program, until no queue or variable gets a wider one.
 * Then each part of a chain becomes a function of one item, which calls the next. A row stays a
 * number until it leaves its chain, so a column is read only if it is wanted. */
#include "functions/machine/store.h"
#include "functions/typed/columns.h"
#include "functions/typed/deliver.h"
#include "planner/hand/hand.h"

typedef struct {
    const by_hand *h;
    def_compiler *compiler;
    ir_module *ir;
    const typing **queues, **variables;
    bool widened;
} program_typings;

typedef struct link link;

/* An operator, as it is compiled for one of its input queues. */
typedef struct {
    program_typings *p;
    const operator_decl *op;
    hand_chain *chain;
    int port;
    link *links; /* One for each part. */
} chain_port;

struct link {
    chain_port *in;
    const hand_part *part;
    link *next;
    const typing *item;     /* That it is given. */
    const typing **leaving; /* For each of its outputs, and then each variable that it writes. */
    receiver *result;
    ir_function *function;
    int calls;
};

static int position_in(index_list list, int wanted) {
    int at = 0;
    while (list.at[at] != wanted)
        at++;
    return at;
}

static ir_node *store_of(const link *l, const generator *g, int variable, bool writes) {
    const operator_decl *op = l->in->op;
    int at = writes ? op->reads.count + position_in(op->writes, variable)
                    : position_in(op->reads, variable);
    return generator_field(g, FIRST_VARIABLE_FIELD + at);
}

/* Such a variable starts as zeros, which is null, and needs no box. */
static bool is_plain_record(const typing *t) {
    return t->has_parts && !t->type->refers && t->type->words <= PLAIN_WORDS;
}

static typed load_variable(const link *l, const generator *g, int variable) {
    const typing *t = l->in->p->variables[variable];
    ir_node *value = ir_at(g->ir, is_plain_record(t) ? t->type : &ir_any,
                           store_of(l, g, variable, false), ir_int(g->ir, 0));
    return is_plain_record(t) ? (typed){value, t} : typed_unbox(g, value, t);
}

/* ---- Where a function's results go ---- */

/* Makes room for one more item in an output, and gives its place. */
static ir_node *claim_row(const generator *g, const hand_chain *chain, int port, ir_node *block) {
    ir_module *m = g->ir;
    int first = chain->outputs[port].first_field;
    ir_node *count = generator_field(g, first + COUNT_FIELD);
    ir_node *row = ir_hold(m, g->function, block, count);
    ir_node *grow =
        ir_builtin(m, hand_grow_output, NULL, &ir_void, IR_NODES(ir_int(m, port)), 1, (span){0});
    ir_add(m, block,
           ir_if(m, ir_binary(m, IR_EQUAL, row, generator_field(g, first + CAPACITY_FIELD)), grow,
                 NULL));
    ir_add(m, block, ir_assign(m, count, ir_binary(m, IR_ADD, row, ir_int(m, 1))));
    return row;
}

static ir_node *take_item(receiver *r, const generator *g, typed x) {
    ir_module *m = g->ir;
    const link *l = r->context;
    if (l->next) {
        l->next->calls++;
        return ir_call(m, l->next->function, IR_NODES(typed_convert(g, x, l->next->item).node),
                       (span){0});
    }
    const typing *kept = l->in->p->queues[l->in->op->outputs.at[r->number]];
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, typed_convert(g, x, kept));
    ir_node *row = claim_row(g, l->in->chain, r->number, block);
    ir_node *items =
        generator_field(g, l->in->chain->outputs[r->number].first_field + FIRST_COLUMN_FIELD);
    ir_add(m, block, ir_assign(m, ir_at(m, kept->type, items, row), x.node));
    return block;
}

static status run_set(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)result;
    return store_set(args[0].p, (int)args[1].i, *(const datum *)(args + 2), m);
}

static ir_node *take_variable(receiver *r, const generator *g, typed x) {
    ir_module *m = g->ir;
    const link *l = r->context;
    const typing *t = l->in->p->variables[r->number];
    ir_node *store = store_of(l, g, r->number, true);
    if (is_plain_record(t))
        return ir_assign(m, ir_at(m, t->type, store, ir_int(m, 0)), typed_convert(g, x, t).node);
    ir_node *boxed = typed_box(g, x);
    if (x.typing->kinds < KIND_BIT(KIND_TEXT))
        return ir_assign(m, ir_at(m, &ir_any, store, ir_int(m, 0)), boxed);
    return generate_builtin(g, run_set, NULL, &ir_void,
                            IR_NODES(store, ir_int(m, r->number), boxed), 3);
}

static ir_node *take_nothing(receiver *r, const generator *g, typed x) {
    (void)r, (void)g;
    return x.node;
}

static status refuse_result(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const receiver *r = data;
    const ast_operator *text = ((const link *)r->context)->part->call->text;
    if (r->kind == TAKES_PARTS)
        return fail_at(m->err, ERR_DATA, text->function.at, "\"%s\" did not give a tuple of %d",
                       text->function.name, r->count);
    return fail_at(m->err, ERR_DATA, text->out.queues[r->number].at,
                   "\"%s\" gave %s for this queue, which takes a list", text->function.name,
                   datum_kind_name(((const datum *)args)->kind));
}

static int count_outputs(const hand_part *part) {
    return part->call ? part->call->wiring.outputs.count : part->input != NULL;
}

static status make_receivers(link *l) {
    ir_module *m = l->in->p->ir;
    index_list writes = l->part->call ? l->part->call->wiring.writes : (index_list){0};
    int outputs = count_outputs(l->part), count = outputs + writes.count;
    receiver *all = IR_ARRAY_OF(m, receiver, count + 1);
    l->leaving = IR_ARRAY_OF(m, const typing *, count + 1);
    TRY(m->status);
    for (int i = 0; i <= count; i++) {
        l->leaving[i] = &typing_nothing;
        all[i] = (receiver){TAKES_VALUE, &l->leaving[i], take_nothing, refuse_result, .context = l};
        if (i == count)
            break;
        all[i].kind = i < outputs ? TAKES_ITEMS : TAKES_VALUE;
        all[i].take = i < outputs ? take_item : take_variable;
        all[i].number = i < outputs ? i : writes.at[i - outputs];
    }
    if (count > 1)
        all[count] = (receiver){TAKES_PARTS, .refuse = refuse_result, all, count, l};
    l->result = count > 1 ? &all[count] : all;
    return OK;
}

/* ---- Typings ---- */

/* The item, the queue's position if there are several, and the variables. NULL for no memory. */
static const instance *instance_for(const link *l) {
    const program_typings *p = l->in->p;
    const operator_decl *wiring = &l->part->call->wiring;
    const typing **arguments = IR_ARRAY_OF(p->ir, const typing *, 2 + wiring->reads.count);
    if (!arguments)
        return NULL;
    int count = 0;
    arguments[count++] = l->item;
    if (wiring->inputs.count > 1)
        arguments[count++] = typing_of_kinds(p->ir, KIND_BIT(KIND_INT));
    for (int i = 0; i < wiring->reads.count; i++)
        arguments[count++] = p->variables[wiring->reads.at[i]];
    return instance_of(p->compiler, l->part->call->function, arguments);
}

static void widen(program_typings *p, const typing **known, const typing *more) {
    const typing *before = *known;
    *known = typing_join(p->ir, before, typing_detached(p->ir, more));
    p->widened |= *known != before;
}

static void flow_through(const chain_port *in) {
    program_typings *p = in->p;
    if (!in->chain->reads_rows)
        in->links->item = p->queues[in->op->inputs.at[in->port]];
    for (link *l = in->links; l && !l->part->output && l->item->kinds; l = l->next) {
        const hand_operator *call = l->part->call;
        int outputs = count_outputs(l->part);
        if (call)
            def_foresee(p->compiler, instance_for(l), l->result);
        else
            *l->leaving = l->item;
        for (int i = 0; call && i < call->wiring.writes.count; i++)
            widen(p, &p->variables[call->wiring.writes.at[i]], l->leaving[outputs + i]);
        for (int i = 0; !l->next && i < outputs; i++)
            widen(p, &p->queues[in->op->outputs.at[i]], l->leaving[i]);
        if (l->next)
            l->next->item = *l->leaving;
    }
}

/* ---- Functions ---- */

static status refuse_cell(const written_column *column, const datum *x, failure *err) {
    const hand_output *output = column->context;
    return fail_at(err, ERR_DATA, output->at, "this output cannot print %s in its column \"%s\"",
                   datum_kind_name(x->kind), output->shape.names[column->number]);
}

/* An output has keys only if each of its items is a record or null. */
static ir_node *generate_row(const link *l, const generator *g, typed item) {
    const hand_output *output = l->part->output;
    ir_node *block = ir_block(g->ir), *row = claim_row(g, l->in->chain, 0, block);
    int field = l->in->chain->outputs->first_field + FIRST_COLUMN_FIELD;
    for (int c = 0; c < output->shape.types.count; c++, field += FIELDS_OF_COLUMN) {
        written_column column = {output->shape.types.types[c], field, refuse_cell, output, c};
        typed cell = output->keys ? generate_field(g, item, &output->keys[c], NULL) : item;
        ir_add(g->ir, block, column_store(g, &column, row, cell));
    }
    return block;
}

static ir_node *generate_step(const link *l, generator *g, typed item) {
    ir_module *m = g->ir;
    const operator_decl *wiring = &l->part->call->wiring;
    typed *arguments = IR_ARRAY_OF(m, typed, 2 + wiring->reads.count);
    if (!arguments)
        return item.node;
    int count = 0;
    arguments[count++] = item;
    if (wiring->inputs.count > 1)
        arguments[count++] =
            (typed){ir_int(m, l->in->port + 1), typing_of_kinds(m, KIND_BIT(KIND_INT))};
    for (int i = 0; i < wiring->reads.count; i++)
        arguments[count++] = load_variable(l, g, wiring->reads.at[i]);
    return def_deliver(g, instance_for(l), arguments, l->result);
}

/* Later links come first, since each calls the next. */
static void generate_link(link *l) {
    ir_module *m = l->in->p->ir;
    if (l->next)
        generate_link(l->next);
    generator g = generator_new(l->in->p->compiler, l->in->op->stages->name, &ir_void, (span){0});
    typed item = {ir_parameter(m, g.function, l->item->type), l->item};
    l->function = g.function;
    ir_define(m, g.function,
              !l->item->kinds   ? item.node
              : l->part->output ? generate_row(l, &g, item)
              : l->part->call   ? generate_step(l, &g, item)
                                : take_item(l->result, &g, item));
    if (l->next && l->next->calls <= 1)
        ir_always_inline(l->next->function);
}

static void generate_port(const chain_port *in) {
    ir_module *m = in->p->ir;
    const typing *t = in->links->item;
    in->p->compiler->allocates = false;
    generate_link(in->links);
    ir_always_inline(in->links->function);
    generator g = generator_new(in->p->compiler, in->op->stages->name, &ir_i64, (span){0});
    item_loop loop = item_loop_begin(&g);
    ir_node *items = generator_field(&g, ITEMS_FIELD);
    bool is_dealt =
        hand_is_merged(in->p->h) && in->op->inputs.at[in->port] < in->p->h->text->input_count;
    ir_node *item = in->chain->reads_rows ? loop.item
                    : is_dealt ? typed_unbox(&g, ir_at(m, &ir_any, items, loop.item), t).node
                               : ir_at(m, t->type, items, loop.item);
    item_loop_end(&g, loop, ir_call(m, in->links->function, &item, (span){0}), HEAP_FIELD);
    in->chain->routines[in->port] = ir_routine(g.function);
}

/* ---- The program ---- */

static hand_chain *new_chain(const program_typings *p, const operator_decl *op) {
    const hand_input *input = ((const hand_part *)op->stages->parts->params)->input;
    hand_chain chain = {&p->ir->unit,
                        IR_ARRAY_OF(p->ir, routine *, op->inputs.count),
                        .reads_rows = input != NULL,
                        .emits_singly = p->h->ordered,
                        .first_row_field =
                            FIRST_VARIABLE_FIELD + op->reads.count + op->writes.count,
                        .read_count = op->reads.count,
                        .write_count = op->writes.count,
                        .outputs = IR_ARRAY_OF(p->ir, chain_output, op->outputs.count),
                        .output_count = op->outputs.count};
    chain.field_count = chain.first_row_field + (input ? input->spec.count : 0) * FIELDS_OF_COLUMN;
    for (int o = 0; chain.outputs && o < op->outputs.count; o++) {
        chain.outputs[o].first_field = chain.field_count;
        chain.field_count +=
            FIRST_COLUMN_FIELD + MAX(op->stages->output.count, 1) * FIELDS_OF_COLUMN;
    }
    return ir_keep(p->ir, &chain, sizeof chain);
}

static status open_port(chain_port *in) {
    ir_module *m = in->p->ir;
    const stage *whole = in->op->stages;
    in->links = IR_ARRAY_OF(m, link, whole->part_count);
    TRY(m->status);
    for (int i = 0; i < whole->part_count; i++) {
        link *l = &in->links[i];
        *l = (link){in, whole->parts[i].params, i + 1 < whole->part_count ? l + 1 : NULL,
                    .item = &typing_nothing};
        TRY(make_receivers(l));
    }
    const hand_input *input = in->links->part->input;
    if (input)
        in->links->item =
            typing_of_row(m, input->spec.types, input->keys, in->chain->first_row_field);
    return m->status;
}

static status open_ports(program_typings *t, program *p, chain_port ***ports, int *count) {
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        if (!op->stage_count || !op->stages->parts)
            continue;
        hand_chain *chain = new_chain(t, op);
        op->stages->params = chain;
        for (int port = 0; port < op->inputs.count; port++) {
            chain_port *in = ir_keep(t->ir, &(chain_port){t, op, chain, .port = port}, sizeof *in);
            TRY(in ? open_port(in) : ERR_MEMORY);
            TRY(APPEND(p->arena, *ports, *count, in));
        }
    }
    return t->ir->status;
}

static status start_typings(program_typings *t, const program *p) {
    const by_hand *h = t->h;
    t->queues = IR_ARRAY_OF(t->ir, const typing *, p->queue_count);
    t->variables = IR_ARRAY_OF(t->ir, const typing *, h->variable_count);
    TRY(t->ir->status);
    for (int q = 0; q < p->queue_count; q++)
        t->queues[q] = &typing_nothing;
    for (int i = 0; hand_is_merged(h) && i < h->text->input_count; i++)
        widen(t, &t->queues[i],
              typing_of_row(t->ir, h->inputs[i].spec.types, h->inputs[i].keys, 0));
    for (int v = 0; v < h->variable_count; v++)
        t->variables[v] = h->may_resume ? &typing_anything : &typing_null;
    return t->ir->status;
}

static void describe_outputs(const chain_port *in) {
    bool gives_rows = in->links[in->op->stages->part_count - 1].part->output;
    for (int o = 0; !gives_rows && o < in->op->outputs.count; o++)
        in->chain->outputs[o].item = in->p->queues[in->op->outputs.at[o]]->type;
}

status hand_compile(void *context, program *p) {
    const by_hand *h = context;
    def_compiler *c =
        def_compiler_new(&h->module.defs.machine, h->module.defs.boxes_all, p->arena, h->err);
    program_typings *t =
        c ? ir_keep(c->ir, &(program_typings){h, c, .ir = c->ir}, sizeof *t) : NULL;
    chain_port **ports = NULL;
    int count = 0;
    TRY(t ? start_typings(t, p) : ERR_MEMORY);
    TRY(open_ports(t, p, &ports, &count));
    do {
        t->widened = false;
        for (int i = 0; i < count; i++)
            flow_through(ports[i]);
        TRY(c->ir->status);
    } while (t->widened);
    for (int i = 0; i < count && c->ir->status == OK; i++) {
        describe_outputs(ports[i]);
        generate_port(ports[i]);
    }
    return ir_finish(c->ir);
}
