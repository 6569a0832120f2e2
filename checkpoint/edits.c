#include "checkpoint/edits.h"

#include "checkpoint/variables.h"

/* ---- Forms ---- */

#define FORM_PREFIX "form of "

/* An output that only grows is kept whatever feeds it. One that holds its input's relation is a
 * variable like any other, and says so by `starts_empty`. */
static bool is_record(const stage *s) {
    return s->is_sink && !s->starts_empty;
}

/* An output's first line is its path. */
static void print_form(const stage *s, buffer *out) {
    buffer_printf(out, "%s\n%s %d", is_record(s) && s->detail ? s->detail : "",
                  s->form        ? s->form
                  : s->share_key ? s->share_key
                                 : "",
                  s->only_adds);
    for (int c = 0; !is_record(s) && c < s->input.count; c++)
        buffer_printf(out, " %d", s->input.types[c]);
}

static bool has_variable(const stage *s) {
    return s->state_key && stage_has_state(s);
}

status edits_save_forms(const program *p, buffer *out) {
    for (const operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        bool is_twin = op->role == ROLE_COPY && op[-1].role == ROLE_COPY;
        for (const stage *s = op->stages; !is_twin && s < op->stages + op->stage_count; s++) {
            if (!has_variable(s))
                continue;
            buffer_puts(out, FORM_PREFIX);
            size_t start = snapshot_begin_part(out, (snapshot_part){.key = s->state_key});
            print_form(s, out);
            snapshot_end_part(out, start);
        }
    }
    return buffer_status(out);
}

/* ---- Verdicts ---- */

typedef struct {
    const stage *stage;
    const snapshot_part *part; /* NULL if it starts empty. */
    bool restates;
    int64_t reached; /* How far its input has come. */
} verdict;

/* What is known of a queue, or of the place between two stages. */
typedef struct {
    /* From above. */
    bool is_new;  /* Some variable there starts empty. */
    bool is_open; /* Some input there has not ended. */
    int64_t reached;
    /* From below. */
    bool feeds_new;   /* One of the nearest variables starts empty. */
    bool needs_all;   /* One that starts empty must get the insertion of each deletion. */
    bool needs_start; /* One has a row from the start, which a kept window would date from its own.
                       */
} edge;

typedef struct {
    const program_edit *edit;
    verdict *verdicts;
    int count;
    edge *queues;
    bool has_changed;
    failure *err;
} judging;

static verdict *verdict_for(const judging *j, const char *key) {
    for (int i = 0; key && i < j->count; i++)
        if (!strcmp(j->verdicts[i].stage->state_key, key))
            return &j->verdicts[i];
    return NULL;
}

static verdict *verdict_of(const judging *j, const stage *s) {
    return has_variable(s) ? verdict_for(j, s->state_key) : NULL;
}

/* An output that is a file is known by its path, wherever its query now is. */
static status find_part(const judging *j, verdict *v, const buffer *form) {
    const snapshot *saved = j->edit->saved;
    const char *path = is_record(v->stage) ? v->stage->detail : NULL;
    for (const snapshot_part *p = saved->parts; p < saved->parts + saved->count; p++) {
        const char *key = p->key + strlen(FORM_PREFIX);
        if (strncmp(p->key, FORM_PREFIX, strlen(FORM_PREFIX)) != 0)
            continue;
        if (path ? p->size <= strlen(path) || memcmp(p->bytes, form->data, strlen(path) + 1) != 0
                 : strcmp(key, v->stage->state_key) != 0)
            continue;
        if (p->size == form->length && !memcmp(p->bytes, form->data, p->size))
            v->part = snapshot_find(saved, key);
        else if (path)
            return with_hint(
                j->err, fail(j->err, ERR_DATA, "%s has the rows so far, in other columns", path),
                "Copy the edited query to another file.");
    }
    if (j->edit->functions_differ && !is_record(v->stage) && !v->stage->class->reached)
        v->part = NULL;
    return OK;
}

static status add_verdict(judging *j, const stage *s) {
    if (!has_variable(s) || verdict_of(j, s))
        return OK;
    verdict v = {s, .reached = TIME_NEVER};
    buffer form = {.mem = j->edit->arena->mem};
    print_form(s, &form);
    status outcome = form.failed ? ERR_MEMORY : find_part(j, &v, &form);
    buffer_free(&form);
    return outcome == OK ? APPEND(j->edit->arena, j->verdicts, j->count, v) : outcome;
}

static void empty(judging *j, verdict *v) {
    j->has_changed |= v->part != NULL;
    v->part = NULL;
}

static void raise_flag(judging *j, bool *flag, bool value) {
    j->has_changed |= value && !*flag;
    *flag |= value;
}

static void pass_down(judging *j, const operator_decl *op) {
    edge e = {.reached = TIME_NEVER};
    for (int i = 0; i < op->inputs.count; i++) {
        const edge *in = &j->queues[op->inputs.at[i]];
        e.is_new |= in->is_new;
        e.is_open |= in->is_open;
        e.reached = MIN(e.reached, in->reached);
    }
    for (const stage *s = op->stages; s < op->stages + op->stage_count; s++) {
        verdict *v = is_record(s) ? NULL : verdict_of(j, s);
        if (!v)
            continue;
        if (e.is_new)
            empty(j, v);
        e.is_new = !v->part || v->restates;
        e.reached = v->reached = MIN(v->reached, e.reached);
    }
    for (int i = 0; i < op->outputs.count; i++) {
        edge *out = &j->queues[op->outputs.at[i]];
        raise_flag(j, &out->is_new, e.is_new);
        raise_flag(j, &out->is_open, e.is_open);
        j->has_changed |= e.reached < out->reached;
        out->reached = MIN(out->reached, e.reached);
    }
}

/* Gives what holds above the stage. One that has only its wrapper's variable holds no relation. */
static edge pass_stage_up(judging *j, const stage *s, edge below) {
    verdict *v = is_record(s) ? NULL : verdict_of(j, s);
    below.needs_all &= !s->only_adds;
    below.needs_start &= s->class->wrapper != WRAP_R2S;
    if (!v)
        return below;
    bool holds_rows = s->class->state.size && !s->class->reached;
    bool can_restate = s->class->restate && !below.needs_start;
    bool is_too_old = below.needs_start && s->class->wrapper == WRAP_S2R;
    if ((holds_rows && ((below.needs_all && !can_restate) || is_too_old)) ||
        (below.feeds_new && !below.is_open))
        empty(j, v);
    raise_flag(j, &v->restates, v->part && holds_rows && below.needs_all);
    below.feeds_new = !v->part;
    if (holds_rows) {
        below.needs_all = !v->part;
        below.needs_start |= !s->starts_empty;
        below.needs_start &= below.needs_all;
    }
    return below;
}

static void pass_up(judging *j, const operator_decl *op) {
    edge e = {0};
    for (int i = 0; i < op->outputs.count; i++) {
        const edge *out = &j->queues[op->outputs.at[i]];
        e.feeds_new |= out->feeds_new;
        e.needs_all |= out->needs_all;
        e.needs_start |= out->needs_start;
    }
    for (int i = 0; i < op->inputs.count; i++)
        e.is_open |= j->queues[op->inputs.at[i]].is_open;
    for (int i = op->stage_count; i--;)
        e = pass_stage_up(j, &op->stages[i], e);
    for (int i = 0; i < op->inputs.count; i++) {
        edge *in = &j->queues[op->inputs.at[i]];
        raise_flag(j, &in->feeds_new, e.feeds_new);
        raise_flag(j, &in->needs_all, e.needs_all);
        raise_flag(j, &in->needs_start, e.needs_start);
    }
}

/* Repeats a pass over the operators until it learns nothing; returns whether it learnt anything. */
static bool settle(judging *j, void (*pass)(judging *, const operator_decl *)) {
    const program *p = j->edit->program;
    for (bool has_learnt = false;; has_learnt = true) {
        j->has_changed = false;
        for (int i = 0; i < p->operator_count; i++)
            pass(j, &p->operators[i]);
        if (!j->has_changed)
            return has_learnt;
    }
}

static status judge(judging *j) {
    const program_edit *edit = j->edit;
    const program *p = edit->program;
    for (int q = 0; q < p->queue_count; q++)
        j->queues[q] = (edge){.reached = TIME_NEVER};
    for (int i = 0; i < edit->input_count; i++)
        j->queues[edit->inputs[i].queue].is_open = !edit->inputs[i].has_ended;
    for (bool again = true; again;) {
        settle(j, pass_down);
        again = settle(j, pass_up);
        for (edited_input *in = edit->inputs; in < edit->inputs + edit->input_count; in++) {
            edge *e = &j->queues[in->queue];
            e->is_new = in->starts_again = in->has_ended && e->feeds_new;
        }
    }
    for (int q = 0; q < p->queue_count; q++) {
        const edge *e = &j->queues[q];
        if (p->queues[q].is_start ? e->feeds_new
                                  : p->queues[q].is_input && e->needs_all && !e->is_new)
            return with_hint(
                j->err,
                fail(j->err, ERR_DATA,
                     "%s cannot serve this edit: a part that would start empty needs the earlier "
                     "rows of %s",
                     edit->saved->name,
                     p->queues[q].is_start ? "a select with no input" : "a changing table"),
                "Remove the state to start again from the beginning.");
    }
    return OK;
}

/* ---- Loading ---- */

static status load_if_kept(void *context, variable_ref *ref) {
    judging *j = context;
    verdict *v = verdict_for(j, ref->key);
    const stage *s = v->stage;
    if (!v->part && !is_record(s))
        buffer_printf(j->edit->emptied, "%s%s%s%s%s", j->edit->emptied->length ? ", " : "",
                      stage_name(s), s->detail ? " (" : "", s->detail ? s->detail : "",
                      s->detail ? ")" : "");
    if (!v->part)
        return OK;
    TRY(variable_load(ref, j->edit->saved, v->part, j->err));
    v->reached = variable_reached(ref);
    return OK;
}

static status restate_if_due(void *context, variable_ref *ref) {
    const verdict *v = verdict_for(context, ref->key);
    return v->part && v->restates ? variable_restate(ref, v->reached) : OK;
}

status edits_load(executor *x, const program_edit *edit, failure *err) {
    const program *p = edit->program;
    judging j = {edit, .queues = ARENA_ARRAY(edit->arena, edge, p->queue_count), .err = err};
    for (const operator_decl *op = p->operators; op < p->operators + p->operator_count; op++)
        for (int i = 0; i < op->stage_count; i++)
            TRY(add_verdict(&j, &op->stages[i]));
    TRY(j.queues ? judge(&j) : ERR_MEMORY);
    TRY(executor_visit_variables(x, load_if_kept, &j));
    settle(&j, pass_down);
    TRY(executor_visit_variables(x, restate_if_due, &j));
    return buffer_status(edit->emptied);
}
