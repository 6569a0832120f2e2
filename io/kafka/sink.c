/* sink.c: the sink that sends each row to a Kafka topic, as a JSON object.
 *
 * Invariant: no checkpoint is taken, and no run ends well, until every row before it has been
 * acknowledged. A topic cannot be cut back, so a restart may send again the rows since then. */
#include "io/kafka/link.h"
#include "io/sinks/class.h"
#include "io/sinks/columns.h"
#include "io/sinks/printer.h"
#include "io/source/report.h"

enum {
    NAP_MILLIS = 100,
    LOOK_MICROS = 200000,
    AWAY_MICROS = 3000000,
    /* How long the brokers may take, once the run has been interrupted. */
    GRACE_MICROS = 5000000
};

typedef struct {
    kafka_link link;
    const printer *printer;
    const output_column *key; /* NULL for none. */
    buffer lines;
    int64_t delivered;
    int64_t waiting_since; /* For the next acknowledgement; 0 if none is owed. */
    int64_t last_chance;   /* 0 until it is in a hurry. */
    bool is_away;          /* A notice has said so. */
} topic_output;

static status find_key(destination *d, const char *name, failure *err) {
    topic_output *t = d->state;
    nearest_name search = {.word = name};
    output_columns all;
    TRY(output_columns_list(d->shape, true, &d->arena, &all));
    for (t->key = all.at; t->key < all.at + all.count; t->key++) {
        if (!strcasecmp(t->key->name, name))
            return OK;
        nearest_name_offer(&search, t->key->name);
    }
    fail(err, ERR_QUERY, "the result has no column \"%s\" to be the key", name);
    return with_nearest(err, ERR_QUERY, &search);
}

static status open_output(destination *d, failure *err) {
    topic_output *t = d->state;
    const sink_options *o = &d->options;
    t->lines.mem = d->arena.mem;
    TRY(o->key ? find_key(d, o->key, err) : OK);
    TRY(printer_new(d->shape, &json_format, 0, o->portable, &d->arena, &t->printer));
    kafka_request how = {.produces = true, .is_live = d->shape->live};
    return kafka_link_open(&t->link, o->path, &o->kafka, how, d->arena.mem, err);
}

/* ---- Deliveries ---- */

static status fail_delivery(const destination *d, const char *when, failure *err) {
    const topic_output *t = d->state;
    return fail(err, ERR_IO, "cannot deliver to %.120s%s: %s", d->options.path, when,
                kafka_link_trouble(&t->link));
}

/* Serves the delivery reports, waiting up to `millis` for the last. */
static status collect(destination *d, int millis, failure *err) {
    topic_output *t = d->state;
    int64_t before = t->delivered;
    kafka_outcome outcome = t->link.module->flush(t->link.client, millis, &t->delivered);
    if (outcome == KAFKA_OK || t->delivered > before)
        t->waiting_since = t->last_chance = 0;
    if (outcome == KAFKA_AGAIN && !t->waiting_since)
        t->waiting_since = source_clock();
    return outcome == KAFKA_FAILED ? fail_delivery(d, "", err) : OK;
}

static status keep_waiting(destination *d, failure *err) {
    topic_output *t = d->state;
    if (*d->options.abandoned)
        return ERR_STOPPED;
    if (*d->options.interrupted && !t->last_chance)
        t->last_chance = source_clock() + GRACE_MICROS;
    return t->last_chance && source_clock() > t->last_chance
               ? fail_delivery(d, " before the run ends", err)
               : OK;
}

/* Only on the run's own thread, which a write may not be on. */
static void say_if_away(destination *d) {
    topic_output *t = d->state;
    bool is_away = t->waiting_since && source_clock() - t->waiting_since > AWAY_MICROS;
    report notices = {.to = d->options.reporter};
    if (is_away && !t->is_away)
        report_say(&notices, REPORT_NOTICE, "waiting for a broker of %s: %s", d->options.path,
                   kafka_link_trouble(&t->link));
    if (!is_away && t->is_away)
        report_say(&notices, REPORT_NOTICE, "%s is back", d->options.path);
    t->is_away = is_away;
}

static status flush_output(destination *d, failure *err) {
    const topic_output *t = d->state;
    TRY(collect(d, 0, err));
    say_if_away(d);
    d->due = t->waiting_since ? source_clock() + LOOK_MICROS : TIME_NEVER;
    return OK;
}

static status deliver_all(destination *d, failure *err) {
    const topic_output *t = d->state;
    for (;;) {
        TRY(collect(d, NAP_MILLIS, err));
        say_if_away(d);
        if (!t->waiting_since)
            return OK;
        TRY(keep_waiting(d, err));
    }
}

static status sync_output(destination *d, sink_position *at, failure *err) {
    (void)at;
    return deliver_all(d, err);
}

/* ---- Rows ---- */

static status send_message(destination *d, const kafka_event *message, failure *err) {
    topic_output *t = d->state;
    kafka_outcome outcome;
    while ((outcome = t->link.module->send(t->link.client, message, NAP_MILLIS)) == KAFKA_AGAIN) {
        TRY(collect(d, 0, err));
        TRY(keep_waiting(d, err));
    }
    return outcome == KAFKA_OK ? OK : fail_delivery(d, "", err);
}

/* A key is its value as CSV has it, without quotes. NULL is no key. */
static status send_row(destination *d, const batch *rows, size_t row, kafka_event message,
                       failure *err) {
    const topic_output *t = d->state;
    value x = t->key ? output_value(d->shape, rows, row, t->key) : (value){.null = true};
    if (x.null || x.type == TYPE_NULL)
        return send_message(d, &message, err);
    char room[FORMATTED_MAX];
    text_ref key = value_format_in(&x, d->shape->zone, room);
    size_t mark = (t->key->carried & CARRIES_MARKED) && key.length;
    message.key = text_data(&key) + mark;
    message.key_length = key.length - mark;
    return send_message(d, &message, err);
}

static status write_rows(destination *d, batch *rows, failure *err) {
    topic_output *t = d->state;
    arena scratch = {.mem = d->arena.mem};
    t->lines.length = 0;
    status printed = rows->rows ? print_rows(t->printer, rows, &scratch, &t->lines) : OK;
    arena_free(&scratch);
    TRY(printed);
    for (size_t row = 0, at = 0, length; row < rows->rows; row++, at += length + 1) {
        const char *line = t->lines.data + at;
        length = (size_t)((const char *)memchr(line, '\n', t->lines.length - at) - line);
        TRY(send_row(d, rows, row, (kafka_event){.value = line, .length = length}, err));
    }
    return collect(d, 0, err);
}

/* The rows of a run that has failed get a short while to go out. */
static void close_output(destination *d) {
    topic_output *t = d->state;
    failure ignored;
    int64_t last_chance = source_clock() + GRACE_MICROS;
    while (t->waiting_since && !t->last_chance && !*d->options.abandoned &&
           source_clock() < last_chance && collect(d, NAP_MILLIS, &ignored) == OK)
        continue;
    kafka_link_close(&t->link);
    buffer_free(&t->lines);
}

const sink_class kafka_sink = {.size = sizeof(topic_output),
                               .use = USE_JSON,
                               .open = open_output,
                               .write = write_rows,
                               .flush = flush_output,
                               .sync = sync_output,
                               .finish = deliver_all,
                               .close = close_output};
