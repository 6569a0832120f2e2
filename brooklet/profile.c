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

static const stage_run *largest_stage(const executor *x) {
    const stage_run *largest = NULL;
    for (int o = 0; x->operators && o < x->program->operator_count; o++) {
        const operator_run *op = &x->operators[o];
        for (int i = 0; op->stages && i < op->decl->stage_count; i++)
            if (state_bytes(&op->stages[i]) > (largest ? state_bytes(largest) : 0))
                largest = &op->stages[i];
    }
    return largest;
}

status running_explain(const executor *x, status result) {
    if (result != ERR_MEMORY || (x->err->explains_memory && x->err->message[0]))
        return result;
    if (!x->mem->root->over_limit)
        return fail(x->err, result, "out of memory");
    size_text limit = show_size(x->mem->root->limit);
    const stage_run *largest = largest_stage(x);
    if (!largest) {
        fail(x->err, result, "the memory limit of %s is too low for this query", limit.text);
        failure_hint(x->err, "Raise --memory.");
        return result;
    }
    const char *detail = largest->decl->detail;
    fail(x->err, result, "the memory limit of %s was reached: operator %s%s%.200s%s holds %s",
         limit.text, stage_name(largest->decl), detail ? " (" : "", detail ? detail : "",
         detail ? ")" : "", show_size(state_bytes(largest)).text);
    failure_hint(x->err, "Bound its input with a window such as [range 1 hour] or [rows 100000], "
                         "or with a smaller one, or raise --memory.");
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
