/* divided.c: a trial's query in parts, on workers that come and go. */
#include "tests/property/attempt.h"
#include "tests/support/cluster.h"

static void rescale_now_and_then(attempt *a, cluster *c) {
    if (a->restarts < 3 && !below(a, 4)) {
        cluster_restart_reader(c);
        cluster_rescale(c, 1 + below(a, MOST_WORKERS));
        a->restarts++;
    }
}

/* Its rows go to what the attempt got, and the oracle's to what it wanted. */
static void judge_cluster(attempt *a, cluster *c) {
    cluster_finish(c);
    put_trial_times(&a->got, c->out.data);
    if (c->outcome != CQL_OK || (*c->notices.data && !a->trial->disordered))
        buffer_printf(&a->got, "%s%s\n", c->notices.data, c->error.data);
    a->is_split = c->is_split;
    want_answer(a, &c->shape);
    text_sort_lines(&a->got, 0);
    text_sort_lines(&a->wanted, 0);
    cluster_free(c);
}

void read_by_cluster(attempt *a) {
    buffer script = script_of(a->trial, false);
    cluster c;
    cluster_open(&c, a->options.data, script.data, 1 + below(a, MOST_WORKERS), 0);
    for (bool more = true; more; rescale_now_and_then(a, &c)) {
        more = cluster_read(&c);
        more |= cluster_receive(&c, below(a, 4 * CQL_KEY_GROUPS));
    }
    judge_cluster(a, &c);
    buffer_free(&script);
}

/* The last sender has the last of an instant's lines, and sends first. */
static void send_instant(attempt *a, cluster *c, int which, int time) {
    buffer lines = text_new();
    trial_print_lines(a->trial, which, time, &lines);
    for (int sender = MOST_SENDERS; sender-- && lines.length;) {
        size_t start = sender ? (size_t)below(a, (int)lines.length + 1) : 0;
        while (start && lines.data[start - 1] != '\n')
            start--;
        cluster_push(c, sender, INPUT_NAMES[which], lines.data + start);
        lines.data[lines.length = start] = '\0';
    }
    buffer_free(&lines);
}

/* Each stretch of time between two promises is sent backward. */
void send_to_cluster(attempt *a) {
    const trial *t = a->trial;
    buffer script = script_of(t, true);
    cluster c;
    cluster_open(&c, a->options.data, script.data, 1 + below(a, MOST_WORKERS), MOST_SENDERS);
    if (!c.shape.timed) { /* The order of arrival would count. */
        cluster_finish(&c);
        cluster_free(&c);
        buffer_puts(&a->options, " emit=changes");
        cluster_open(&c, a->options.data, script.data, 2, MOST_SENDERS);
    }
    for (int which = 0; which < FIXED_TABLE; which++) {
        int last = trial_reads(t, which) ? input_last_time(&t->inputs[which]) : -1;
        for (int from = 0, to; from <= last; from = to) {
            to = from + 1 + below(a, 1 + last / 2);
            for (int time = MIN(to - 1, last); time >= from; time--)
                send_instant(a, &c, which, time);
            cluster_receive(&c, below(a, 4 * CQL_KEY_GROUPS));
            rescale_now_and_then(a, &c);
            int64_t promise = MIN(to, last) + (t->timestamps ? FIRST_TIMESTAMP : 0);
            cluster_advance(
                &c, INPUT_NAMES[which],
                (cql_value){t->timestamps ? CQL_TIMESTAMP : CQL_INTEGER, .integer = promise});
        }
    }
    judge_cluster(a, &c);
    buffer_free(&script);
}

bool has_split_key(const trial *t) {
    buffer script = script_of(t, false);
    host h;
    write_inputs(t);
    host_open(&h, "");
    bool has_key = cql_divide(h.db, CQL_READER, script.data, NULL, NULL, NULL) == CQL_OK &&
                   !cql_why_unsplit(h.db);
    host_close(&h);
    buffer_free(&script);
    return has_key;
}
