/* prometheus.c: the sink that keeps the current relation as a file in Prometheus's text format.
 *
 * Each measure is a gauge, with a sample for each row; the other columns are its labels. A scraper
 * rejects a whole file for one fault, so a file that would have one is never put in place. */
#include <math.h>
#include <stdlib.h>

#include "io/bytes/utf8_check.h"
#include "io/sinks/columns.h"
#include "io/sinks/current.h"
#include "io/sinks/file.h"

typedef struct {
    current_relation current;
    output_columns columns;
    /* While it is shown. */
    keytable series; /* Each row's labels, as they are written; the payload is the row's number. */
    buffer order;    /* The numbers of the series, by their labels, so that no batch size shows. */
    buffer text;
} metrics;

static bool is_gauge(const result_shape *shape, int column) {
    value_type type = shape->types.types[column];
    return (type == TYPE_INT || type == TYPE_REAL || type == TYPE_BOOL) && !shape->keys[column];
}

static void put_label(buffer *out, const char *name, text_ref text) {
    const char *bytes = text_data(&text);
    bool is_valid = utf8_is_valid(bytes, text.length);
    buffer_printf(out, "%c%s=\"", out->length ? ',' : '{', name);
    for (const char *c = bytes; c < bytes + text.length; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            buffer_append(out, (char[]){'\\', *c == '\n' ? 'n' : *c}, 2);
        else if (!*c || (!is_valid && *c & 0x80))
            buffer_puts(out, "\ufffd");
        else
            buffer_append(out, c, 1);
    }
    buffer_puts(out, "\"");
}

/* To Prometheus, an empty label and a missing one are the same. */
static status put_labels(const destination *d, uint32_t row, buffer *out) {
    const metrics *m = d->state;
    out->length = 0;
    for (int i = 0; i < m->columns.count; i++) {
        char room[FORMATTED_MAX];
        value x = current_value(&m->current, row, i);
        text_ref text = x.null || is_gauge(d->shape, i) ? (text_ref){0}
                                                        : value_format_in(&x, d->shape->zone, room);
        if (text.length)
            put_label(out, m->columns.at[i].name, text);
    }
    buffer_puts(out, out->length ? "}" : "");
    return buffer_status(out);
}

static const text_ref *labels_of(const keytable *series, uint32_t id) {
    return (const text_ref *)keytable_key(series, id);
}

static int compare_series(const void *a, const void *b, void *series) {
    return text_compare(labels_of(series, *(const uint32_t *)a),
                        labels_of(series, *(const uint32_t *)b));
}

static status list_series(destination *d, failure *err) {
    metrics *m = d->state;
    const current_relation *c = &m->current;
    keytable_clear(&m->series);
    m->order.length = 0;
    for (uint32_t row = 0, id; (row = current_from(c, row)) != NO_ROW; row++) {
        TRY(put_labels(d, row, &m->text));
        uint32_t known = m->series.pool.count;
        TRY(keytable_add(&m->series, text_borrow(m->text.data, m->text.length).words, &id));
        *(uint32_t *)keytable_payload(&m->series, id) = row;
        buffer_append(&m->order, &id, sizeof id);
        if (known == m->series.pool.count ||
            ((current_row *)keytable_payload(&c->rows, row))->copies > 1)
            return with_hint(err,
                             fail(err, ERR_DATA,
                                  "cannot write %s: two rows have the same labels, %s",
                                  d->options.path, m->text.length ? m->text.data : "{}"),
                             "A series has one value. Use group by, or [partition by ... rows 1] "
                             "for the latest. To make a number a label, cast it to text.");
    }
    if (m->order.length)
        qsort_r(m->order.data, m->order.length / sizeof(uint32_t), sizeof(uint32_t), compare_series,
                &m->series);
    return buffer_status(&m->order);
}

static void put_gauge(metrics *m, int column) {
    const char *name = m->columns.at[column].name;
    buffer_printf(&m->text, "# TYPE %s gauge\n", name);
    for (uint32_t i = 0; i < m->series.pool.count; i++) {
        uint32_t id = ((const uint32_t *)m->order.data)[i];
        value x = current_value(&m->current, *(uint32_t *)keytable_payload(&m->series, id), column);
        if (x.null)
            continue;
        char room[FORMATTED_MAX];
        x.type = x.type == TYPE_BOOL ? TYPE_INT : x.type;
        text_ref number = x.type == TYPE_REAL && isinf(x.f64)
                              ? text_borrow(x.f64 < 0 ? "-Inf" : "+Inf", 4)
                              : value_format(&x, room);
        const text_ref *labels = labels_of(&m->series, id);
        buffer_printf(&m->text, "%s%.*s %.*s\n", name, (int)labels->length, text_data(labels),
                      (int)number.length, text_data(&number));
    }
}

static status show_metrics(destination *d, bool must, failure *err) {
    (void)must;
    metrics *m = d->state;
    TRY(list_series(d, err));
    m->text.length = 0;
    for (int i = 0; i < m->columns.count; i++)
        if (is_gauge(d->shape, i))
            put_gauge(m, i);
    TRY(buffer_status(&m->text));
    return file_replace(&d->options, &m->text, err);
}

static status metrics_open(destination *d, failure *err) {
    static const value_type text = TYPE_TEXT;
    metrics *m = d->state;
    int gauges = 0;
    for (int i = 0; i < d->shape->types.count; i++)
        gauges += is_gauge(d->shape, i);
    if (!gauges)
        return with_hint(err,
                         fail(err, ERR_QUERY, "cannot write %s: no column is a number to measure",
                              d->options.path),
                         "Add one, such as count(*), or cast one to real. What the query groups "
                         "or partitions by is a label.");
    TRY(output_columns_as_identifiers(d->shape, "", &d->arena, &m->columns, err));
    row_layout labels;
    TRY(layout_make(&labels, (schema){1, &text}, &d->arena));
    keytable_init(&m->series, &labels, sizeof(uint32_t), d->arena.mem);
    m->text.mem = m->order.mem = d->arena.mem;
    return current_open(d, show_metrics);
}

static void metrics_close(destination *d) {
    metrics *m = d->state;
    keytable_free(&m->series);
    buffer_free(&m->order);
    buffer_free(&m->text);
    current_close(d);
}

const sink_class prometheus_sink = {
    .size = sizeof(metrics),
    .use = USE_MEASURES,
    .open = metrics_open,
    .write = current_write,
    .flush = current_flush,
    .sync = current_sync,
    .finish = current_finish,
    .persist = current_persist,
    .close = metrics_close,
};
