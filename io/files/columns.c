#include "io/files/columns.h"

#include "io/schema/options.h"
#include "io/text/format.h"

/* A file has a say in a column's type by its size, up to about that of the first rows. */
enum { FULL_SAY = 64 << 10 };

typedef struct {
    int64_t all, as_text;
} type_votes;

typedef struct {
    input_schema *schema;
    type_votes *votes;
    bool orders_differ;
    const char *first; /* The file that was described first. */
} column_union;

static void merge_field(input_field *to, const input_field *f, type_votes *votes, int64_t say) {
    to->carries |= f->carries ? f->carries : CARRIES_UNTYPED;
    if (f->type == TYPE_NULL)
        return;
    bool fits = to->type == f->type || (to->type == TYPE_INT && f->type == TYPE_REAL) ||
                (to->type == TYPE_TIME_NS && f->type == TYPE_TIME);
    bool takes_over = to->type == TYPE_NULL || (type_is_text(to->type) && !fits) ||
                      (to->type == TYPE_REAL && f->type == TYPE_INT) ||
                      (type_is_timestamp(f->type) && !fits);
    input_field known = *to;
    if (takes_over)
        *to = *f;
    to->name = known.name;
    to->carries = known.carries;
    to->typed &= known.type == TYPE_NULL || (known.typed && f->typed && known.type == f->type);
    votes->all += say;
    votes->as_text += type_is_text(f->type) * say;
    if (type_is_timestamp(to->time_type) || !known.nanos_per_number || !f->nanos_per_number)
        return;
    to->nanos_per_number = MIN(known.nanos_per_number, f->nanos_per_number);
    to->time_type = known.time_type == TYPE_REAL ? TYPE_REAL : f->time_type;
}

static status merge_schema(column_union *u, source *parent, const member *m, failure *err) {
    const input_schema *own = &m->open->schema;
    input_schema *l = u->schema;
    int known = l->field_count, shared = 0;
    if (!known) {
        schema_reset(l, own->format, &parent->options);
        u->first = m->path;
    }
    for (int i = 0; i < own->field_count; i++) {
        const input_field *f = &own->fields[i];
        int at = i < known && !strcmp(l->fields[i].name, f->name) ? i : schema_field(l, f->name);
        shared += at >= 0;
        if (at < 0 && l->field_count == MAX_COLUMNS)
            return fail(err, ERR_DATA, "the files have more than the limit of 4,096 columns");
        if (at < 0)
            TRY(schema_add_field(l, field_of_text(f->name), false));
        at = at < 0 ? l->field_count - 1 : at;
        merge_field(&l->fields[at], f, &u->votes[at], MIN(m->id.facts.size, FULL_SAY));
    }
    if (known && own->field_count && !shared)
        report_say(&m->open->report, REPORT_NOTICE,
                   "%s has none of the columns of %s; if it does not belong, leave it out with a "
                   "pattern such as '*.csv'",
                   m->path, u->first);
    if (own->time_remark && !l->time_remark &&
        !(l->time_remark = arena_printf(&l->arena, "%s", own->time_remark)))
        return ERR_MEMORY;
    u->orders_differ |= l->order && own->order && l->order != own->order;
    l->order = u->orders_differ ? ORDER_UNKNOWN : l->order ? l->order : own->order;
    return OK;
}

/* A file that is being written may not make sense yet. It is looked at again when it has changed.
 */
static status describe(member_list *all, member *m, bool from_end, failure *err) {
    const source_options *o = &all->parent->options;
    status outcome = member_describe(all, m, from_end, err);
    bool is_young = file_age(&m->id.facts) < SETTLING_MICROS;
    bool is_unfinished =
        (o->follow || o->kept_open) && (is_young || (m->open && m->open->lacks_end));
    if (!is_unfinished || (outcome != ERR_DATA && outcome != ERR_IO))
        return outcome;
    if (!is_young && !m->is_awaited)
        report_say(&all->parent->report, REPORT_WARNING,
                   "%s has no end, and is left out until it has one", m->path);
    m->is_awaited = !is_young;
    *err = (failure){0};
    m->due = false;
    buffer_free(&m->parked);
    return member_close(all, m);
}

static status merge_members(member_list *all, column_union *u, failure *err) {
    source *s = all->parent;
    schema_reset(&s->schema, FORMAT_DEFAULT, &s->options);
    for (int i = 0; i < all->count; i++) {
        member *m = all->items[i];
        if (m->path && m->id.facts.size)
            TRY(describe(all, m, s->options.from_end && !all->has_waited, err));
        if (m->open)
            TRY(merge_schema(u, s, m, err));
        TRY(member_close(all, m));
    }
    record_field *given = NULL; /* If no file has a line, as for one empty file. */
    int count = 0;
    if (!s->schema.field_count)
        TRY(options_names(&s->options, &s->schema.arena, &given, &count));
    for (int i = 0; i < count; i++)
        TRY(schema_add_field(&s->schema, given[i], true));
    return OK;
}

status columns_find(member_list *all, failure *err) {
    input_schema *l = &all->parent->schema;
    column_union u = {l, .votes = mem_zalloc(all->parent->mem, MAX_COLUMNS * sizeof *u.votes)};
    status outcome = u.votes ? merge_members(all, &u, err) : ERR_MEMORY;
    /* As in one file, a column is of numbers or times if nine in ten of its values are. */
    for (int f = 0; outcome == OK && f < l->field_count; f++)
        if (10 * u.votes[f].as_text > u.votes[f].all)
            l->fields[f].type = TYPE_TEXT;
    mem_free(u.votes);
    if (outcome != OK || schema_field(l, FILE_COLUMN) >= 0)
        return outcome;
    return APPEND(&l->arena, l->fields, l->field_count,
                  ((input_field){FILE_COLUMN, .type = TYPE_TEXT}));
}

status columns_admit(member_list *all, member *m, failure *err) {
    TRY(describe(all, m, false, err));
    const input_schema *own = m->open ? &m->open->schema : NULL;
    for (int f = 0; own && f < own->field_count; f++) {
        if (own->fields[f].type == TYPE_NULL || all->parent->options.declared_count ||
            schema_field(&all->parent->schema, own->fields[f].name) >= 0)
            continue;
        report_say(
            &m->open->report, REPORT_NOTICE,
            "%s has a column \"%s\" that the files did not have at the start; it is left out",
            m->path, own->fields[f].name);
        break;
    }
    return member_close(all, m);
}

static status search_member(source *s, field_search *k, input_field *wanted, failure *err) {
    bool added = false;
    s->resumed = false;
    if (schema_field(&s->schema, wanted->name) < 0)
        TRY(source_seek_column(s, wanted->name, &added, err));
    for (int c = 0; c < s->schema.column_count && !k->found; c++) {
        const input_field *f = field_of_column(&s->schema, c);
        if (strcasecmp(f->name, wanted->name) != 0)
            continue;
        TRY(source_type_column(s, c, false, err));
        k->found = added || f->type != TYPE_NULL;
        merge_field(wanted, f, &(type_votes){0}, 0);
    }
    return OK;
}

status columns_search(member_list *all, field_search *k, failure *err) {
    const text_format *format = text_format_of(&all->parent->schema);
    if (k->is_new && !(format && format->has_keys))
        return OK;
    k->may_yet_come = all->parent->info.live;
    int64_t searched = 0;
    for (int i = 0; i < all->count && !k->found && searched <= k->reach; i++) {
        member *m = all->items[i];
        if (!m->parked.length)
            continue;
        TRY(member_open(all, m, false, err));
        TRY(search_member(m->open, k, &k->inference.schema->fields[k->inference.only_field], err));
        TRY(member_close(all, m));
        searched += m->id.facts.size;
    }
    return OK;
}
