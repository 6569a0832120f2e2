#include "relops/group/shown.h"

status shown_open(shown_groups *sg, step *s, size_t own_size) {
    const group_params *params = s->params;
    schema results = {params->call_count, s->output.types + params->keys.count};
    TRY(layout_make(&sg->results, results, s->lasting));
    own_size += sizeof(group_header) + (size_t)sg->results.words * sizeof(uint64_t);
    TRY(grouping_open(&sg->grouping, params, s->input, own_size, s->mem, s->lasting));
    TRY(layout_concat(&sg->output, &sg->grouping.groups.pool.layout, &sg->results, s->lasting));
    return params->keys.count ? OK : shown_touch(sg, 0, s->mem);
}

void shown_release(shown_groups *sg) {
    const row_pool *pool = &sg->grouping.groups.pool;
    for (uint32_t id = 0; sg->results.text_count && id < pool->used; id++)
        if (pool->live[id] && shown_header(sg, id)->shown)
            row_disown(&sg->results, shown_header(sg, id)->results);
    grouping_release(&sg->grouping);
    ring_free(&sg->dirty);
}

typedef struct {
    shown_groups *sg;
    payload_persist *own;
    void *context;
} shown_persister;

static void persist_header(void *context, uint32_t id, archive *a) {
    const shown_persister *p = context;
    group_header *header = shown_header(p->sg, id);
    archive_i64(a, &header->members);
    archive_bool(a, &header->dirty);
    archive_bool(a, &header->in_pane);
    archive_bool(a, &header->shown);
    if (header->shown)
        row_persist(&p->sg->results, header->results, a);
    if (header->shown && a->loading)
        archive_check(a,
                      row_own(&p->sg->results, header->results, p->sg->grouping.groups.pool.mem));
    if (p->own)
        p->own(p->context, id, a);
}

void shown_persist_ids(shown_groups *sg, ring *ids, archive *a) {
    keytable *groups = &sg->grouping.groups;
    int64_t count = ids->count;
    archive_i64(a, &count);
    if (a->loading)
        ids->count = 0;
    for (int64_t i = 0; i < count && a->status == OK; i++) {
        uint32_t id = a->loading ? 0 : (uint32_t)ring_word(ids, (size_t)i);
        if (keytable_persist_key(groups, &id, a) && a->loading)
            archive_check(a, ring_push_word(ids, id, groups->pool.mem));
    }
}

static bool retire_if_idle(void *context, uint32_t id) {
    shown_groups *sg = context;
    const group_header *header = shown_header(sg, id);
    return !(header->shown | header->dirty | header->in_pane) && grouping_retire(&sg->grouping, id);
}

void shown_persist(shown_groups *sg, archive *a, payload_persist *own, void *context) {
    keytable_sweep(&sg->grouping.groups, retire_if_idle, sg);
    grouping_persist(&sg->grouping, a, persist_header, &(shown_persister){sg, own, context});
    shown_persist_ids(sg, &sg->dirty, a);
}

/* The new row goes first, so that no operator downstream sees the group vanish and come back. */
ALWAYS_INLINE status publish(shown_groups *sg, writer *w, group_report report,
                             const uint64_t *results) {
    const keytable *groups = &sg->grouping.groups;
    const uint64_t *key = keytable_key(groups, report.id);
    int key_words = groups->pool.layout.words;
    group_header *header = shown_header(sg, report.id);
    if (report.exists && header->shown && row_equal(&sg->results, results, header->results))
        return OK;
    if (report.exists)
        TRY(writer_put_pair(w, key, key_words, results, report.time, 1));
    if (header->shown) {
        TRY(writer_put_pair(w, key, key_words, header->results, report.time, -1));
        row_disown(&sg->results, header->results);
    }
    header->shown = report.exists;
    if (!report.exists)
        return OK;
    words_copy(header->results, results, sg->results.words);
    return row_own(&sg->results, header->results, groups->pool.mem);
}

status shown_publish(shown_groups *sg, writer *w, const group_report *reports, uint32_t count,
                     const vector *results, arena *scratch) {
    const uint64_t *row = rows_pack(&sg->results, results, NULL, 0, count, scratch);
    if (!row)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++, row += sg->results.words)
        TRY(publish(sg, w, reports[i], row));
    return OK;
}

void shown_sweep(shown_groups *sg) {
    if (keytable_sweep_is_due(&sg->grouping.groups))
        keytable_sweep(&sg->grouping.groups, retire_if_idle, sg);
}
