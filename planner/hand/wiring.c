/* wiring.c: every queue has one writer and one reader, and every function fits its operator. */
#include <strings.h>

#include "planner/hand/hand.h"

typedef struct {
    by_hand *h;
    arena *arena;
    failure *err;
} wiring_check;

static int find_queue(const by_hand *h, const char *name) {
    for (int q = 0; q < h->queue_count; q++)
        if (!strcasecmp(h->queues[q].name.name, name))
            return q;
    return -1;
}

static status write_queue(const wiring_check *c, const def_name *name, int *queue) {
    by_hand *h = c->h;
    *queue = find_queue(h, name->name);
    if (*queue < 0) {
        hand_queue added = {*name, .shape = &shape_nothing};
        *queue = h->queue_count;
        return APPEND(c->arena, h->queues, h->queue_count, added);
    }
    bool is_input = *queue < h->text->input_count;
    fail_at(c->err, ERR_QUERY, name->at, "the queue \"%s\" %s", name->name,
            is_input ? "is already an input" : "already has a writer");
    failure_hint(c->err, "A queue has one writer. To merge two, let one operator read both.");
    return ERR_QUERY;
}

static status fail_unwritten(const wiring_check *c, const def_name *name) {
    nearest_name nearest = {.word = name->name};
    for (int q = 0; q < c->h->queue_count; q++)
        nearest_name_offer(&nearest, c->h->queues[q].name.name);
    fail_at(c->err, ERR_QUERY, name->at, "nothing writes the queue \"%s\"", name->name);
    if (nearest.best)
        failure_hint(c->err, "Did you mean \"%s\"?", nearest.best);
    else
        failure_hint(c->err, "List it after input, or on the left of an operator.");
    return ERR_QUERY;
}

static status read_queue(const wiring_check *c, const def_name *name, int *queue) {
    *queue = find_queue(c->h, name->name);
    if (*queue < 0)
        return fail_unwritten(c, name);
    hand_queue *q = &c->h->queues[*queue];
    if (!q->has_reader) {
        q->has_reader = true;
        return OK;
    }
    fail_at(c->err, ERR_QUERY, name->at, "the queue \"%s\" already has a reader", name->name);
    failure_hint(c->err,
                 "A queue has one reader, and being an output counts. To copy one, add "
                 "(a, b) <- Dup(%s); and def Dup(x) = { ([x], [x]) }",
                 name->name);
    return ERR_QUERY;
}

static status use_variable(const wiring_check *c, const def_name *name, int op, int *variable) {
    by_hand *h = c->h;
    for (*variable = 0; *variable < h->variable_count; ++*variable) {
        if (!strcasecmp(h->variables[*variable].name, name->name)) {
            h->ordered |= h->variables[*variable].first_user != op;
            return OK;
        }
    }
    hand_variable added = {name->name, op, &shape_nothing};
    return APPEND(c->arena, h->variables, h->variable_count, added);
}

static status new_list(const wiring_check *c, int count, index_list *list) {
    *list = (index_list){count, ARENA_ARRAY(c->arena, int, count)};
    return list->at ? OK : ERR_MEMORY;
}

static status wire_outputs(const wiring_check *c, int o) {
    const ast_ports *out = &c->h->text->operators[o].out;
    operator_decl *wiring = &c->h->operators[o].wiring;
    TRY(new_list(c, out->queue_count, &wiring->outputs));
    TRY(new_list(c, out->variable_count, &wiring->writes));
    for (int i = 0; i < out->queue_count; i++)
        TRY(write_queue(c, &out->queues[i], &wiring->outputs.at[i]));
    for (int i = 0; i < out->variable_count; i++) {
        TRY(use_variable(c, &out->variables[i], o, &wiring->writes.at[i]));
        for (int earlier = 0; earlier < i; earlier++)
            if (wiring->writes.at[earlier] == wiring->writes.at[i])
                return fail_at(c->err, ERR_QUERY, out->variables[i].at,
                               "this operator writes $%s twice", out->variables[i].name);
    }
    return OK;
}

static status wire_inputs(const wiring_check *c, int o) {
    const ast_operator *text = &c->h->text->operators[o];
    const ast_ports *in = &text->in;
    operator_decl *wiring = &c->h->operators[o].wiring;
    if (!in->queue_count)
        return fail_at(c->err, ERR_QUERY, text->function.at,
                       "\"%s\" reads no queue, so it would never fire", text->function.name);
    c->h->ordered |= in->queue_count > 1;
    TRY(new_list(c, in->queue_count, &wiring->inputs));
    TRY(new_list(c, in->variable_count, &wiring->reads));
    for (int i = 0; i < in->queue_count; i++)
        TRY(read_queue(c, &in->queues[i], &wiring->inputs.at[i]));
    for (int i = 0; i < in->variable_count; i++)
        TRY(use_variable(c, &in->variables[i], o, &wiring->reads.at[i]));
    return OK;
}

static status find_function(const wiring_check *c, hand_operator *op) {
    const ast_ports *in = &op->text->in;
    def_name name = op->text->function;
    TRY(module_resolve(&c->h->module, name, -1, &op->function, c->err));
    int given = 1 + (in->queue_count > 1) + in->variable_count;
    int taken = op->function->def->parameter_count;
    if (given == taken)
        return OK;
    fail_at(c->err, ERR_QUERY, name.at, "\"%s\" takes %d argument%s, and this operator gives it %d",
            name.name, taken, taken == 1 ? "" : "s", given);
    failure_hint(c->err, "It gets the item, then the queue's position if the operator reads "
                         "several queues, then each variable.");
    return ERR_QUERY;
}

static status check_all_read(const wiring_check *c) {
    for (const hand_queue *q = c->h->queues; q < c->h->queues + c->h->queue_count; q++) {
        if (!q->has_reader) {
            fail_at(c->err, ERR_QUERY, q->name.at, "nothing reads the queue \"%s\"", q->name.name);
            failure_hint(c->err, "List it after output, or on the right of an operator.");
            return ERR_QUERY;
        }
    }
    return OK;
}

status hand_check_wiring(by_hand *h, arena *a, failure *err) {
    const ast_brooklet *text = h->text;
    wiring_check c = {h, a, err};
    if (!text->output_count || !text->input_count) {
        fail_at(err, ERR_QUERY, text->at, "this program has no %s queue",
                text->output_count ? "input" : "output");
        failure_hint(err, "A program starts like this: output result; input trades;");
        return ERR_QUERY;
    }
    for (int i = 0, unused; i < text->input_count; i++)
        TRY(write_queue(&c, &text->inputs[i], &unused));
    for (int o = 0; o < text->operator_count; o++)
        TRY(wire_outputs(&c, o));
    for (int i = 0; i < text->output_count; i++) {
        h->outputs[i].at = text->outputs[i].at;
        TRY(read_queue(&c, &text->outputs[i], &h->outputs[i].queue));
    }
    for (int o = 0; o < text->operator_count; o++)
        TRY(wire_inputs(&c, o));
    TRY(check_all_read(&c));
    for (int o = 0; o < text->operator_count; o++) {
        h->operators[o].text = &text->operators[o];
        TRY(find_function(&c, &h->operators[o]));
    }
    return OK;
}
