/* sparse.c: columns of which the first rows say nothing: a key of JSON Lines that they lack, or a
 * field that is empty in all of them.
 *
 * If the query depends on one, later rows are searched for its first values, which give its type.
 * A run that is resumed goes by what the first run found. */
#include "io/registry.h"
#include "io/source/class.h"

static bool can_search(const source *s) {
    for (const scan_plan *plan = s->plans; plan; plan = plan->next)
        if (plan->progress->running)
            return false;
    return s->class->search && !s->resumed;
}

/* The search goes by a copy of the schema. What the first rows or the options settled stands. */
static status search_in(source *s, field_search *k, input_field *field, arena *a, failure *err) {
    input_schema *l = &s->schema, trial = *l;
    trial.field_count = k->is_new ? 1 : l->field_count;
    trial.fields = arena_copy(a, k->is_new ? field : l->fields, trial.field_count * sizeof *field);
    TRY(trial.fields ? inference_open(&k->inference, &trial, &s->options, a) : ERR_MEMORY);
    k->inference.only_field = k->is_new ? 0 : (int)(field - l->fields);
    TRY(s->class->search(s, k, err));
    if (!k->found)
        return OK;
    inference_conclude(&k->inference);
    input_field known = *field;
    *field = trial.fields[k->inference.only_field];
    field->style = known.style ? known.style : field->style;
    if (known.nanos_per_number)
        field->nanos_per_number = known.nanos_per_number;
    l->order = l->order ? l->order : trial.order;
    return OK;
}

static status search(source *s, field_search *k, input_field *field, failure *err) {
    arena scratch = {.mem = s->mem};
    status outcome = search_in(s, k, field, &scratch, err);
    arena_free(&scratch);
    return outcome;
}

status source_seek_column(source *s, const char *name, bool *added, failure *err) {
    input_schema *l = &s->schema;
    *added = false;
    if (!can_search(s) || s->options.declared_count || l->field_count >= MAX_COLUMNS ||
        schema_field(l, name) >= 0)
        return OK;
    bool misspelt = schema_nearest(l, name);
    input_field field = {name, .style = NUMBER_POINT};
    field.carries = l->format == format_named("json") ? CARRIES_BARE : 0;
    field_search k = {.is_new = true, .reach = misspelt ? MAX_RECORD : INT64_MAX};
    TRY(search(s, &k, &field, err));
    if (!k.found && (misspelt || !k.may_yet_come))
        return OK;
    if (!k.found)
        report_say(&s->report, REPORT_NOTICE,
                   "%s has had no key \"%s\" so far; it is NULL in the rows that lack it",
                   s->report.label, name);
    field.name = arena_strndup(&l->arena, name, strlen(name));
    TRY(field.name ? APPEND(&l->arena, l->fields, l->field_count, field) : ERR_MEMORY);
    *added = true;
    return source_name_columns(s, err);
}

static status type_column(source *s, int column, field_search *k, failure *err) {
    input_field *field = field_of_column(&s->schema, column);
    if (s->schema.columns[column].type != TYPE_NULL || field->searched || !can_search(s))
        return OK;
    k->reach = INT64_MAX;
    TRY(search(s, k, field, err));
    field->searched = true;
    s->schema.columns[column].type = field->type;
    return OK;
}

status source_type_column(source *s, int column, bool is_sorted, failure *err) {
    field_search k = {0};
    TRY(type_column(s, column, &k, err));
    input_field *field = field_of_column(&s->schema, column);
    if (is_sorted && field->others && !s->schema.columns[column].declared)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: column \"%s\" is compared as text, since %d of its first %d values are no "
                   "numbers; to compare numbers, add + 0 to it, or give those others to --null",
                   s->report.label, field->name, field->others, field->others + field->numbers);
    field->others *= !is_sorted;
    if (!k.found && is_sorted && k.may_yet_come)
        report_say(
            &s->report, REPORT_NOTICE,
            "%s: column \"%s\" has had no value so far, and is compared as text; if it holds "
            "numbers or times, declare its type or cast it",
            s->report.label, field->name);
    return OK;
}

/* NULL unless another input of the run has shown how its times are written. */
static const input_field *neighbours_time(const source *s) {
    for (const source *other = s->report.to->sources; other; other = other->next) {
        const input_schema *l = &other->schema;
        if (other->started && l->time_column >= 0 && field_of_column(l, l->time_column)->time_type)
            return field_of_column(l, l->time_column);
    }
    return NULL;
}

status source_type_time(source *s, failure *err) {
    int column = s->schema.time_column;
    if (column < 0 || s->schema.columns[column].type != TYPE_NULL || !s->info.live ||
        !can_search(s) || s->class->at_end(s))
        return OK;
    input_field *field = field_of_column(&s->schema, column);
    const input_field *model = neighbours_time(s);
    if (model) {
        field->time_type = model->time_type;
        field->nanos_per_number = model->nanos_per_number;
        return OK;
    }
    /* A heartbeat let a pipe start with no row, but has no time to count from until one comes. */
    bool alone = s->report.to->sources == s && !s->next;
    if (!alone || source_wakeup_of(s).interval || s->options.heartbeat < 0)
        return OK;
    return type_column(s, column, &(field_search){.waits = true}, err);
}
