#include "io/kafka/describe.h"

#include "io/kafka/topic.h"
#include "io/text/input.h"
#include "io/text/scanner.h"

enum { FEWEST_SAMPLED = 16, SEARCHED_BYTES = 8 << 20 };

static const input_field part_fields[PART_COUNT] = {
    [PART_KEY] = {"_key", TYPE_TEXT, .typed = true},
    [PART_PARTITION] = {"_partition", TYPE_INT, .typed = true},
    [PART_OFFSET] = {"_offset", TYPE_INT, .typed = true, .time_type = TYPE_INT},
    [PART_TIMESTAMP] = {TIMESTAMP_COLUMN, TYPE_TIME, .typed = true, .time_type = TYPE_TIME}};

/* ---- Samples ---- */

/* How much of each partition is looked at. */
typedef struct {
    size_t messages, bytes;
} sample_size;

/* Appends the held values, a line each, unless `text` is NULL. Gives whether
 * there were enough. */
static bool walk_held(const partition *p, sample_size left, buffer *text) {
    for (size_t r = 0; r < p->held.count; r++) {
        const message_run *run = partition_run(p, r);
        for (const message *m = run->items; m < run->items + run->count; m++) {
            char *room = text ? buffer_reserve(text, m->length) : NULL;
            if (room) {
                message_flatten(memcpy(room, run->text.data + m->start, m->length), m->length - 1);
                text->length += m->length;
            }
            left.messages--;
            left.bytes -= MIN(left.bytes, m->length + sizeof *m);
            if (!left.messages || !left.bytes)
                return true;
        }
    }
    return false;
}

static bool lacks_sample(const partition *p, sample_size size) {
    return !p->is_caught_up && p->fetched < p->end && !walk_held(p, size, NULL);
}

/* Waits for that much of what each partition had at the start. */
static status fetch_sample(topic *t, sample_size size, failure *err) {
    for (;;) {
        bool lacks = false, has_gained = false;
        TRY(topic_check(t, err));
        for (int i = 0; i < t->count; i++) {
            partition *p = t->partitions[i];
            int64_t before = p->fetched;
            if (!walk_held(p, size, NULL))
                TRY(partition_fetch(t, p, err));
            has_gained |= p->fetched > before;
            lacks |= lacks_sample(p, size);
        }
        TRY(topic_note_waiting(t, lacks && !has_gained, err));
        if (!lacks)
            return OK;
        TRY(has_gained ? OK : topic_sleep(t, err));
    }
}

static status take_sample(topic *t, size_t messages, buffer *text, failure *err) {
    size_t filled = 0;
    for (int i = 0; i < t->count; i++)
        filled += t->partitions[i]->end > t->partitions[i]->first;
    filled = MAX(filled, 1);
    sample_size size = {MAX(messages / filled, FEWEST_SAMPLED), SEARCHED_BYTES / filled};
    TRY(fetch_sample(t, size, err));
    for (int i = 0; i < t->count; i++)
        walk_held(t->partitions[i], size, text);
    char *end = buffer_reserve(text, ARENA_PADDING);
    if (end)
        memset(end, 0, ARENA_PADDING);
    return buffer_status(text);
}

/* ---- Fields ---- */

static bool is_part_name(const char *name) {
    for (int i = 0; i < PART_COUNT; i++)
        if (!strcasecmp(name, part_fields[i].name))
            return true;
    return false;
}

/* The options as the values' format must see them: it is chosen, and no hidden column is declared.
 * A topic has no header, so delimited text is not guessed at. */
static status choose_format(source *s, const sample *first, source_options *o, failure *err) {
    declared_column *kept = ARENA_ARRAY(&s->arena, declared_column, o->declared_count);
    if (!(o->declared = kept))
        return ERR_MEMORY;
    o->declared_count = 0;
    for (int i = 0; i < s->options.declared_count; i++)
        if (!is_part_name(s->options.declared[i].name))
            kept[o->declared_count++] = s->options.declared[i];
    bool is_json = !first->length;
    if (format_given(o) == FORMAT_NONE) {
        TRY(is_json ? OK
                    : input_formats[format_named("json")].text->recognise(first, &is_json, err));
        o->input_format = is_json ? "json" : "csv";
    }
    if (format_given(o) != FORMAT_DEFAULT || o->columns || o->declared_count)
        return OK;
    fail(err, ERR_DATA, "the messages of %s are not JSON objects, and their columns have no names",
         first->label);
    return with_hint(err, ERR_DATA,
                     "For delimited text, give --columns a,b,c or declare the stream. For any "
                     "other text, give --input-format lines.");
}

/* An empty topic with no names has no columns at all, as an empty file has none. */
static status find_fields(source *s, const buffer *text, failure *err) {
    input_schema *l = &s->schema;
    source_options options = s->options;
    sample first = {&options, s->report.label, text->data, text->length};
    inference v;
    TRY(choose_format(s, &first, &options, err));
    TRY(text_find_fields(l, &first, &(preamble){0}, err));
    if (joins_lines(l))
        return fail(err, ERR_USAGE, "each message of %s is one record, so lines cannot be joined",
                    first.label);
    l->width = l->field_count;
    TRY(inference_open(&v, l, &s->options, &l->arena));
    TRY(text_infer(&v, text->data, text->length, s->mem));
    source_conclude(s, &v);
    for (int i = 0; (text->length || l->width) && i < PART_COUNT; i++)
        TRY(APPEND(&l->arena, l->fields, l->field_count, part_fields[i]));
    return OK;
}

static status await_message(topic *t, failure *err) {
    source *s = t->source;
    if (!s->silence.noticed && source_clock() > s->silence.heard + NOTICE_MICROS) {
        s->silence.noticed = true;
        report_say(&s->report, REPORT_NOTICE, "waiting for the first message of %s",
                   s->report.label);
    }
    return topic_sleep(t, err);
}

/* Samples until there is a message, if more may come. */
static status await_sample(topic *t, size_t messages, buffer *text, failure *err) {
    TRY(take_sample(t, messages, text, err));
    while (!text->length && topic_is_followed(t)) {
        TRY(await_message(t, err));
        TRY(take_sample(t, messages, text, err));
    }
    return OK;
}

static status read_first_messages(topic *t, buffer *text, failure *err) {
    source *s = t->source;
    if (format_given(&s->options) != FORMAT_NONE) {
        TRY(take_sample(t, FIRST_ROWS, text, err));
        TRY(find_fields(s, text, err));
        if (text->length || (s->schema.width && text_needs_no_rows(s)))
            return OK;
    }
    TRY(await_sample(t, FIRST_ROWS, text, err));
    return find_fields(s, text, err);
}

/* Under --from-end, the last messages say most of those to come. */
status topic_describe(source *s, failure *err) {
    topic *t = s->state;
    int64_t messages = 0;
    TRY(topic_connect(t, err));
    for (int i = 0; i < t->count; i++) {
        partition *p = t->partitions[i];
        int64_t from = s->options.from_end ? MAX(p->first, p->end - FIRST_ROWS) : p->first;
        messages += p->end - p->first;
        TRY(partition_start(t, p, from, err));
    }
    buffer text = {.mem = s->mem};
    status outcome = read_first_messages(t, &text, err);
    s->info.is_unseen = !text.length;
    s->info.size = s->info.live ? 0 : MIN(messages, INT32_MAX) * s->schema.row_bytes;
    buffer_free(&text);
    if (outcome == OK && s->info.is_unseen && !topic_is_followed(t))
        report_say(&s->report, REPORT_NOTICE, "%s is empty%s", s->report.label,
                   s->schema.field_count ? "" : ", so it has no columns");
    return outcome;
}

status topic_search(source *s, field_search *k, failure *err) {
    input_schema *trial = k->inference.schema;
    if (k->is_new && !text_format_of(trial)->has_keys)
        return OK;
    k->may_yet_come = s->info.live;
    if (!k->is_new)
        trial->field_count = schema_of_values(trial).field_count;
    buffer text = {.mem = s->mem};
    status outcome = (k->waits ? await_sample : take_sample)(s->state, SIZE_MAX, &text, err);
    if (outcome == OK)
        outcome = text_search_lines(k, text.data, text.length, s->mem, err);
    buffer_free(&text);
    return outcome;
}
