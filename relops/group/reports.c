#include "relops/group/reports.h"

#include "core/rows/key_groups.h"

status reporting_open(reporting *r, step *s, size_t own_size) {
    const group_params *params = s->params;
    r->texts.arena.mem = s->mem;
    schema results = {params->snapshots ? 0 : params->call_count,
                      s->output.types + params->keys.count};
    TRY(layout_make(&r->results, results, s->lasting));
    own_size += sizeof(group_header) + (size_t)r->results.words * sizeof(uint64_t);
    TRY(grouping_open(&r->grouping, params, s->input, own_size, s->mem, s->lasting));
    TRY(layout_concat(&r->output, &r->grouping.groups.pool.layout, &r->results, s->lasting));
    return params->keys.count ? OK : reporting_touch(r, (mention){0}, s->mem);
}

void reporting_release(reporting *r) {
    const row_pool *pool = &r->grouping.groups.pool;
    for (uint32_t id = 0; r->texts.large && id < pool->used; id++)
        if (pool->live[id] && reporting_header(r, id)->is_reported)
            row_disown(&r->results, reporting_header(r, id)->results, &r->texts);
    grouping_release(&r->grouping);
    ring_free(&r->dirty);
    slabs_free(&r->texts);
}

typedef struct {
    reporting *r;
    payload_persist *own;
    void *context;
} reporting_persister;

static void persist_header(void *context, uint32_t id, archive *a) {
    const reporting_persister *p = context;
    group_header *header = reporting_header(p->r, id);
    archive_i64(a, &header->members);
    archive_bool(a, &header->dirty);
    archive_bool(a, &header->in_pane);
    archive_bool(a, &header->is_reported);
    if (header->is_reported)
        row_persist(&p->r->results, header->results, a);
    if (header->is_reported && a->loading)
        archive_check(a, row_own(&p->r->results, header->results, &p->r->texts));
    if (p->own)
        p->own(p->context, id, a);
}

void reporting_persist_list(reporting *r, ring *list, archive *a) {
    keytable *groups = &r->grouping.groups;
    size_t count = key_list_begin(a, list->count, COUNT_SIGNED);
    if (a->loading)
        list->count = 0;
    for (size_t i = 0; i < count && a->status == OK; i++) {
        mention next = a->loading ? (mention){0} : *mention_at(list, i);
        uint32_t id = (uint32_t)next.id;
        keytable_persist_record(groups, &id, a);
        key_list_order(a, &next.ordinal);
        if (a->loading && a->status == OK)
            archive_check(a, mention_push(list, (mention){id, next.ordinal}, groups->pool.mem));
    }
    key_list_end(a);
}

static bool retire_if_idle(void *context, uint32_t id) {
    reporting *r = context;
    const group_header *header = reporting_header(r, id);
    return !(header->members | header->is_reported | header->dirty | header->in_pane) &&
           grouping_retire(&r->grouping, id);
}

void reporting_persist(reporting *r, archive *a, payload_persist *own, void *context) {
    keytable_sweep(&r->grouping.groups, retire_if_idle, r);
    grouping_persist(&r->grouping, a, persist_header, &(reporting_persister){r, own, context});
    reporting_persist_list(r, &r->dirty, a);
}

/* The new row goes first, so that no operator downstream sees the group vanish and come back. */
ALWAYS_INLINE status publish(reporting *r, writer *w, group_report report,
                             const uint64_t *results) {
    const keytable *groups = &r->grouping.groups;
    const uint64_t *key = keytable_key(groups, report.id);
    int key_words = groups->pool.layout.words;
    group_header *header = reporting_header(r, report.id);
    if (report.exists && header->is_reported && row_equal(&r->results, results, header->results))
        return OK;
    w->ordinal = report.ordinal;
    if (report.exists)
        TRY(writer_put_pair(w, key, key_words, results, report.time, 1));
    if (header->is_reported) {
        TRY(writer_put_pair(w, key, key_words, header->results, report.time, -1));
        row_disown(&r->results, header->results, &r->texts);
    }
    header->is_reported = report.exists;
    if (!report.exists)
        return OK;
    words_copy(header->results, results, r->results.words);
    return row_own(&r->results, header->results, &r->texts);
}

status reporting_publish(reporting *r, writer *w, const group_report *reports, uint32_t count,
                         const vector *results, arena *scratch) {
    const uint64_t *row = rows_pack(&r->results, results, NULL, 0, count, scratch);
    if (!row)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++, row += r->results.words)
        TRY(publish(r, w, reports[i], row));
    return OK;
}

status reporting_restate(reporting *r, memory *mem) {
    const row_pool *pool = &r->grouping.groups.pool;
    for (uint32_t id = 0; id < pool->used; id++) {
        if (!pool->live[id] || !reporting_header(r, id)->is_reported)
            continue;
        row_disown(&r->results, reporting_header(r, id)->results, &r->texts);
        reporting_header(r, id)->is_reported = false;
        TRY(reporting_touch(r, (mention){id, 0}, mem));
    }
    return OK;
}

void reporting_sweep(reporting *r) {
    if (keytable_sweep_is_due(&r->grouping.groups))
        keytable_sweep(&r->grouping.groups, retire_if_idle, r);
}
