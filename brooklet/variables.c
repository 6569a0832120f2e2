/* variables.c: a running program's variables, as saved state sees them. Fission changes none. */
#include "brooklet/running.h"

static void persist_stage(variable_ref *v, archive *a) {
    const copies_run *copies = v->op->copies;
    const operator_run *front = copies ? copies->first - 1 : v->op;
    const stage_run *waits = copies ? front->stages : v->run;
    if (waits->wrapper) {
        /* Only an operator's first stage can have a second input. */
        schema types[2] = {waits->decl->input};
        if (waits->decl->input_count > 1)
            types[1] = v->x->program->queues[front->decl->inputs.at[1]].types;
        wrapper_persist(waits->wrapper, waits->decl, types, v->x->mem, a);
    }
    if (copies)
        spread_persist(v->x, copies, a);
    else
        running_persist(v->x, v->run, a);
}

void variable_persist(variable_ref *v, archive *a) {
    if (v->run)
        persist_stage(v, a);
    else if (v->x->program->variables[v->shared].class->persist)
        v->x->program->variables[v->shared].class->persist(NULL, v->x->shared[v->shared], a);
}

void variable_load_format1(variable_ref *v, archive *a) {
    if (!v->run || !v->run->decl->from_format1) {
        variable_persist(v, a);
        return;
    }
    arena scratch = {.mem = v->x->mem};
    buffer bytes = {.mem = v->x->mem};
    step s = running_step(v->x, v->run, &scratch, v->x->err);
    archive converted = archive_for_saving(&bytes);
    archive_check(a, v->run->decl->from_format1(v->run->decl->format1_context, &s, a, &converted));
    if (archive_check(a, converted.status) && archive_check(a, buffer_status(&bytes))) {
        converted = archive_for_loading(bytes.data, bytes.length);
        converted.version = v->version;
        variable_persist(v, &converted);
        archive_check(a, converted.status == OK && converted.next != converted.end
                             ? ERR_DATA
                             : converted.status);
        a->next = a->end;
    }
    buffer_free(&bytes);
    arena_free(&scratch);
}

int64_t variable_reached(const variable_ref *v) {
    const operator_class *class = v->run->decl->class;
    return class->reached ? class->reached(v->run->state) : TIME_NEVER;
}

status variable_restate(variable_ref *v, int64_t frontier) {
    step s = running_step(v->x, v->run, NULL, v->x->err);
    return v->run->decl->class->restate(&s, frontier);
}

status executor_visit_variables(executor *x, status (*visit)(void *context, variable_ref *v),
                                void *context) {
    const program *p = x->program;
    for (int v = 0; v < p->variable_count; v++) {
        const variable_decl *decl = &p->variables[v];
        TRY(visit(context, &(variable_ref){decl->key, decl->key, "Variable", decl->class->version,
                                           x, .shared = v}));
    }
    for (operator_run *op = x->operators; op < x->operators + p->operator_count; op++) {
        if (op->copies && op != op->copies->first)
            continue;
        for (int i = 0; i < op->decl->stage_count; i++) {
            const stage *s = op->stages[i].decl;
            if (stage_has_state(s) && s->state_key)
                TRY(visit(context,
                          &(variable_ref){s->state_key, s->format1_key, s->class->name,
                                          s->class->state.version, x, op, &op->stages[i], 0}));
        }
    }
    return OK;
}
