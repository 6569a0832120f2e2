/* profile.c: what each function has cost, for `explain analyze` and for running out of memory. */
#include "brooklet/running.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char text[24];
} size_text;

static size_text show_size(size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    size_text out;
    (void)snprintf(out.text, sizeof out.text, "%.4g %s", size, units[unit]);
    return out;
}

static size_t state_bytes(const stage_run *run) {
    if (!run->costs)
        return 0;
    return run->costs->account.used + (run->wrapper ? run->wrapper->waiting_bytes : 0);
}

/* Where the most memory is: in a function's own state, in a shared variable or in a queue. */
typedef struct {
    size_t bytes;
    const operator_decl *op; /* That has it, or writes it. */
    const stage *function;   /* NULL for a queue. */
    const char *variable, *queue;
} holding;

static void offer(holding *largest, holding other) {
    if (other.bytes > largest->bytes)
        *largest = other;
}

/* Only in a program with cycles can a queue be long. */
static size_t queue_bytes(const executor *x, int queue) {
    const ring *items = &x->queues[queue].items;
    size_t bytes = 0;
    for (size_t i = 0; x->program->by_hand && i < items->count; i++)
        bytes += batch_queue_at(items, i)->arena.total;
    return bytes;
}

static void offer_stage(const executor *x, const operator_decl *op, const stage *s,
                        holding *largest) {
    for (int i = 0; i < s->part_count; i++)
        offer_stage(x, op, &s->parts[i], largest);
    for (int i = 0; i < s->writes.count; i++)
        offer(largest, (holding){x->shared_accounts[s->writes.at[i]].used, op, s,
                                 .variable = x->program->variables[s->writes.at[i]].name});
}

static holding largest_holding(const executor *x) {
    holding largest = {0};
    for (int o = 0; x->operators && o < x->program->operator_count; o++) {
        const operator_run *op = &x->operators[o];
        for (int i = 0; op->stages && i < op->decl->stage_count; i++) {
            const stage *s = &op->decl->stages[i];
            offer(&largest, (holding){state_bytes(&op->stages[i]), op->decl, .function = s});
            offer_stage(x, op->decl, s, &largest);
        }
        for (int i = 0; op->stages && i < op->decl->outputs.count; i++) {
            int queue = op->decl->outputs.at[i];
            offer(&largest, (holding){queue_bytes(x, queue), op->decl,
                                      .queue = x->program->queues[queue].name});
        }
    }
    return largest;
}

/* Any of the functions that were fused may be the one that gives more than it takes. */
static void blame_queue(const executor *x, const char *limit, holding h) {
    char name[200] = "";
    h.op -= h.op->role == ROLE_JOIN; /* It only passes on what its copies give. */
    for (int i = 0, at = 0; i < h.op->stage_count && at < (int)sizeof name; i++)
        at += snprintf(name + at, sizeof name - (size_t)at, "%s%s", i ? "_" : "",
                       stage_name(&h.op->stages[i]));
    fail(x->err, ERR_MEMORY,
         "the memory limit of %s was reached: operator %s has filled the queue \"%.100s\" with %s",
         limit, name, h.queue, show_size(h.bytes).text);
    failure_hint(x->err,
                 "A cycle ends only if, at last, its functions give fewer items than they take.");
}

static void blame_state(const executor *x, const char *limit, holding h) {
    const char *detail = h.function->detail;
    fail(x->err, ERR_MEMORY,
         "the memory limit of %s was reached: operator %.100s%s%.200s%s holds %s%s%.100s", limit,
         stage_name(h.function), detail ? " (" : "", detail ? detail : "", detail ? ")" : "",
         show_size(h.bytes).text, h.variable ? " in $" : "", h.variable ? h.variable : "");
    if (x->program->by_hand)
        failure_hint(x->err, "Keep less, or raise --memory.");
    else
        failure_hint(x->err, "Bound its input with a window such as [range 1 hour] or "
                             "[rows 100000], or with a smaller one, or raise --memory.");
}

status running_explain(const executor *x, status result) {
    if (result != ERR_MEMORY || (x->err->explains_memory && x->err->message[0]))
        return result;
    if (!x->mem->root->over_limit)
        return fail(x->err, result, "out of memory");
    size_text limit = show_size(x->mem->root->limit);
    holding largest = largest_holding(x);
    if (largest.bytes) {
        (largest.queue ? blame_queue : blame_state)(x, limit.text, largest);
        return result;
    }
    fail(x->err, result, "the memory limit of %s is too low for this query", limit.text);
    failure_hint(x->err, "Raise --memory.");
    return result;
}

void executor_print_profile(const executor *x, buffer *out) {
    buffer_printf(out, "%-14s %12s %12s %10s %10s\n", "operator", "rows in", "rows out", "ms",
                  "state");
    for (int o = 0; o < x->program->operator_count; o++) {
        const operator_run *op = &x->operators[o];
        bool is_listed = !op->copies || op == op->copies->first;
        for (int i = 0; is_listed && i < op->decl->stage_count; i++) {
            const stage_run *run = &op->stages[i];
            const char *detail = run->decl->detail;
            int64_t micros = run->costs->nanoseconds / 1000;
            buffer_printf(out, "%-14s %12" PRId64 " %12" PRId64 " %6" PRId64 ".%03d %10s%s%s\n",
                          stage_name(run->decl), (int64_t)run->costs->rows_in,
                          (int64_t)run->costs->rows_out, micros / 1000, (int)(micros % 1000),
                          stage_has_state(run->decl) ? show_size(run->costs->account.peak).text
                                                     : "-",
                          detail ? "  " : "", detail ? detail : "");
        }
    }
    int64_t no_work = x->cpu_before + x->pool.idle_nanoseconds;
    double cpu = (double)MAX(clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - no_work, 1);
    buffer_printf(out, "serial: %d%% of the CPU time\n",
                  (int)(100.5 - 100 * (double)x->parallel_nanoseconds / cpu));
}
