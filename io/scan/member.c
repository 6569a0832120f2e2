#include "io/scan/member.h"

#include "io/text/format.h"

status plan_add_conversion(scan_plan *plan, int field, conversion t, arena *a) {
    const input_schema *l = t.schema = plan->schema;
    t.field = &l->fields[field];
    t.unit = t.unit ? t.unit : &l->fields[field].unit;
    t.slot = field;
    if (text_format_of(l) && text_format_of(l)->lines) {
        for (t.slot = 0; t.slot < plan->name_count && plan->names[t.slot] != t.field->name;)
            t.slot++;
        if (t.slot == plan->name_count)
            TRY(APPEND(a, plan->names, plan->name_count, t.field->name));
    }
    return APPEND(a, plan->conversions, plan->conversion_count, t);
}

status member_match_fields(const source *whole, source *member, const int **fields) {
    const input_schema *all = &whole->schema;
    input_schema *own = &member->schema;
    const text_format *format = text_format_of(own);
    int *found = ARENA_ARRAY(&member->arena, int, all->field_count);
    if (!(*fields = found))
        return ERR_MEMORY;
    for (int f = 0; f < all->field_count; f++) {
        bool in_place = f < own->field_count && !strcmp(own->fields[f].name, all->fields[f].name);
        found[f] = in_place ? f : schema_field(own, all->fields[f].name);
        if (found[f] >= 0)
            continue;
        if (f == all->width && !strcmp(all->fields[f].name, FILE_COLUMN)) {
            found[f] = FIELD_FILE_NAME;
        } else if (all->time_column >= 0 && all->field_of[all->time_column] == f &&
                   own->time_column >= 0) {
            found[f] = own->field_of[own->time_column];
        } else if (format && format->has_keys) {
            found[f] = own->field_count;
            TRY(APPEND(&own->arena, own->fields, own->field_count, all->fields[f]));
        }
    }
    own->order = own->order ? own->order : all->order;
    return OK;
}

/* Adds one of another plan's conversions, unless the plan's source lacks its field. */
static status adopt(scan_plan *to, conversion t, const int *fields, arena *a, failure *err) {
    const input_field *model = t.field;
    int field = (int)(model - t.schema->fields);
    field = fields ? fields[field] : field;
    if (field < 0 && t.role != AS_VALUE)
        return fail(err, ERR_DATA, "%s has no column \"%s\", which gives the other files their %s",
                    to->source->report.label, model->name,
                    t.role == AS_CLOCK ? "times" : "changes");
    if (field < 0)
        return OK;
    if (t.is_marked && to->schema->format != t.schema->format)
        return fail(err, ERR_DATA, "%s is not JSON, as the other files are",
                    to->source->report.label);
    int64_t unit = to->schema->fields[field].nanos_per_number;
    if (t.role == AS_CLOCK && !type_is_timestamp(t.scale.type) && model->nanos_per_number)
        t.scale.per_number *= MAX(unit / model->nanos_per_number, 1);
    return plan_add_conversion(to, field, t, a);
}

static scan_plan plan_without_conversions(const scan_plan *model, source *s) {
    scan_plan plan = *model;
    plan.source = s;
    plan.schema = &s->schema;
    plan.conversions = NULL;
    plan.names = NULL;
    plan.conversion_count = plan.name_count = plan.types.count = 0;
    plan.clock = plan.date = plan.weight = -1;
    return plan;
}

status builder_enter_member(scan_builder *b, failure *err) {
    const lane_tag *tag = b->scanned->chunk->lane;
    const scan_plan *whole = b->plan;
    arena *a = &b->batch->arena;
    if (!tag || !tag->member)
        return OK;
    scan_plan *plan = ARENA_NEW(a, scan_plan);
    if (!plan || !(b->vectors = arena_zalloc(a, (size_t)whole->conversion_count * sizeof(vector))))
        return ERR_MEMORY;
    *plan = plan_without_conversions(whole, tag->member);
    b->plan = b->scanned->plan = plan;
    for (int i = 0; i < whole->conversion_count; i++)
        TRY(adopt(plan, whole->conversions[i], tag->fields, a, err));
    return OK;
}

static status fill_column(scan_builder *b, int t, const char *text) {
    const conversion *c = &b->plan->conversions[t];
    value x = {c->type, .null = true};
    TRY(vector_alloc(&b->vectors[t], c->type, b->capacity, &b->batch->arena));
    if (text && convert_text(c, field_of_text(text), &x) != FAULT_NONE)
        x = (value){c->type, .null = true};
    TRY(builder_set(b, t, 0, &x));
    for (uint32_t row = 1; row < b->rows; row++)
        vector_set(&b->vectors[t], row, &x);
    return OK;
}

status builder_leave_member(scan_builder *b, const scan_plan *whole) {
    const lane_tag *tag = b->scanned->chunk->lane;
    if (!tag || !tag->member)
        return OK;
    TRY(builder_reserve(b, b->rows));
    const vector *found = b->vectors;
    const char *name = arena_printf(&b->batch->arena, "%s", tag->name);
    b->vectors = b->batch->columns;
    b->plan = whole;
    for (int t = 0; name && t < whole->conversion_count; t++) {
        int field = tag->fields[whole->conversions[t].field - whole->schema->fields];
        if (field >= 0)
            b->vectors[t] = *found++;
        else
            TRY(fill_column(b, t, field == FIELD_FILE_NAME ? name : NULL));
    }
    return name ? OK : ERR_MEMORY;
}

status plan_clock_alone(const scan_plan *plan, source *member, const int *fields, arena *a,
                        scan_plan *out, failure *err) {
    *out = plan_without_conversions(plan, member ? member : plan->source);
    out->timing = TIMING_COLUMN;
    out->scale = plan->conversions[plan->clock].scale;
    out->clock = 0;
    out->date = plan->date < 0 ? -1 : 1;
    TRY(adopt(out, plan->conversions[plan->clock], fields, a, err));
    return plan->date < 0 ? OK : adopt(out, plan->conversions[plan->date], fields, a, err);
}

status plan_scan_now(const scan_plan *plan, const chunk *c, batch **rows, failure *err) {
    scan_builder b;
    arena scratch = {.mem = plan->source->mem};
    status outcome = builder_open(&b, plan, c, scratch.mem);
    *rows = b.batch;
    if (outcome == OK && c->length)
        outcome = plan->source->class->scan(&b, c, &scratch, err);
    arena_free(&scratch);
    return outcome == OK ? builder_finish(&b, 0) : outcome;
}
