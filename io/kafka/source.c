/* source.c: the class of sources that are Kafka topics.
 *
 * Its position is an offset for each partition, and is saved with the rest of a run's state. No
 * broker is told of it, so each message counts once whenever the run is killed. */
#include "io/kafka/describe.h"
#include "io/kafka/merge.h"
#include "io/text/format.h"

enum { SEEKING_MILLIS = 2000 };

static status open_topic(source *s, failure *err) {
    const source_options *o = &s->options;
    topic *t = s->state;
    int format = format_given(o);
    t->source = s;
    partitions_init(t);
    s->info.live = o->follow;
    s->report.counts_offsets = true;
    TRY(kafka_link_open(&t->link, o->path, &o->kafka, (kafka_request){.is_live = o->follow}, s->mem,
                        err));
    if (o->encoding || (format != FORMAT_NONE && !input_formats[format].text))
        return fail(err, ERR_USAGE, "the messages of %s can be read only as text in UTF-8",
                    s->report.label);
    return OK;
}

static void close_topic(source *s) {
    topic *t = s->state;
    for (int i = 0; i < t->count; i++)
        partition_drop_held(t->partitions[i]);
    kafka_link_close(&t->link);
}

static status skip_to_end(source *s, failure *err) {
    topic *t = s->state;
    for (int i = 0; i < t->count; i++)
        TRY(partition_start(t, t->partitions[i], t->partitions[i]->end, err));
    return OK;
}

/* A broker can search only by the messages' own timestamps. Where it finds nothing, or takes long,
 * the partition is read from where it is, and the rows are filtered. */
static status narrow(source *s, const scan_plan *clock, failure *err) {
    topic *t = s->state;
    const input_field *field = clock->conversions[clock->clock].field;
    if (clock->since <= 0 || field - s->schema.fields != s->schema.width + PART_TIMESTAMP ||
        s->resumed)
        return OK;
    int64_t millis = clock->since / (clock->scale.per_second / 1000);
    int64_t *offsets = ARENA_ARRAY(&s->arena, int64_t, t->count);
    if (!offsets)
        return ERR_MEMORY;
    if (t->link.module->find_offsets(t->link.client, millis, SEEKING_MILLIS, t->count, offsets))
        return OK;
    for (int i = 0; i < t->count; i++)
        if (offsets[i] > t->partitions[i]->next)
            TRY(partition_start(t, t->partitions[i], offsets[i], err));
    return OK;
}

static bool at_end(const source *s) {
    const topic *t = s->state;
    bool ends = !topic_is_followed(t);
    for (int i = 0; ends && i < t->count; i++)
        ends = partition_is_idle(t->partitions[i]);
    return ends || s->stopped;
}

static status cut(source *s, batch **item, failure *err) {
    chunk *c;
    if (!at_end(s))
        return partitions_cut(s->state, item, err);
    TRY(source_new_chunk(s, 0, item, &c));
    c->ends_file = c->ends_input = true;
    return OK;
}

static source_wakeup wakeup(const source *s) {
    const topic *t = s->state;
    return (source_wakeup){t->link.module->wake_fd(t->link.client), partitions_interval(t)};
}

/* ---- Saving and loading ---- */

static void persist_partition(partition *p, archive *a) {
    int64_t *numbers[] = {&p->next, &p->last, &p->mark, &p->reached};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_i64(a, numbers[i]);
    archive_check(a, p->next >= 0 && p->last < p->next ? OK : ERR_DATA);
}

/* A partition that the state does not know is new, so all of it is to be read. */
static status resume(topic *t, int known, failure *err) {
    for (int i = 0; i < t->count; i++) {
        partition *p = t->partitions[i];
        int64_t next = i < known ? p->next : 0;
        if (next > p->end)
            return topic_fail_anew(t, "a partition ends before the offset that was saved", err);
        p->doubt = p->last >= p->first ? DOUBT_MARK : DOUBT_NONE;
        TRY(partition_start(t, p, next, err));
    }
    return OK;
}

static status persist(source *s, archive *a, failure *err) {
    topic *t = s->state;
    size_t count = (size_t)t->count;
    archive_count(a, &count);
    if (!archive_check(a, text_format_of(&s->schema) ? OK : ERR_DATA))
        return OK;
    TRY(a->loading ? topic_connect(t, err) : OK);
    if (count > (size_t)t->count)
        return topic_fail_anew(t, "it has fewer partitions than it had", err);
    for (size_t i = 0; i < count; i++)
        persist_partition(t->partitions[i], a);
    return a->loading && a->status == OK ? resume(t, (int)count, err) : OK;
}

const source_class kafka_source = {.size = sizeof(topic),
                                   .open = open_topic,
                                   .close = close_topic,
                                   .describe = topic_describe,
                                   .search = topic_search,
                                   .skip_to_end = skip_to_end,
                                   .narrow = narrow,
                                   .cut = cut,
                                   .at_end = at_end,
                                   .wakeup = wakeup,
                                   .scan = messages_scan,
                                   .list_records = messages_list_records,
                                   .persist = persist};
