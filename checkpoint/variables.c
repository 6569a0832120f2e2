#include "checkpoint/variables.h"

static status save_variable(void *out, variable_ref *v) {
    size_t start = snapshot_begin_part(
        out, (snapshot_part){.key = v->key, .class = v->class, .version = v->version});
    archive a = archive_for_saving(out);
    variable_persist(v, &a);
    snapshot_end_part(out, start);
    return a.status;
}

status variables_save(executor *x, buffer *out) {
    return executor_visit_variables(x, save_variable, out);
}

typedef struct {
    const snapshot *saved;
    int parts; /* How many have been loaded. */
    failure *err;
} loading;

status variable_load(variable_ref *v, const snapshot *saved, const snapshot_part *part,
                     failure *err) {
    archive a;
    TRY(snapshot_open_part(saved, part, v->version, &a, err));
    if (saved->version > 1)
        variable_persist(v, &a);
    else
        variable_load_format1(v, &a);
    return snapshot_close_part(saved, &a, err);
}

static status load_variable(void *context, variable_ref *v) {
    loading *l = context;
    const char *key = l->saved->version > 1 ? v->key : v->format1_key;
    const snapshot_part *part = key ? snapshot_find(l->saved, key) : NULL;
    if (!part)
        return snapshot_fail_different(l->saved, "statements", l->err);
    l->parts += *part->class != 0;
    return variable_load(v, l->saved, part, l->err);
}

status variables_load(executor *x, const snapshot *saved, failure *err) {
    loading l = {saved, .err = err};
    TRY(executor_visit_variables(x, load_variable, &l));
    for (int i = 0; i < saved->count; i++)
        l.parts -= *saved->parts[i].class != 0;
    return l.parts ? snapshot_fail_different(saved, "statements", err) : OK;
}
