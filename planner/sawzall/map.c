/* map.c: runs the script for each line of a chunk, on any thread.
 *
 * A line's random numbers follow from its place in the input, and from nothing else. */
#include "io/text/raw_lines.h"
#include "planner/sawzall/operators.h"

enum { QUOTED_BYTES = 100 };

typedef struct {
    szl_context context;
    step *step;
    bool cannot_emit; /* The error is not the script's. */
} mapper;

static status flush(szl_context *c) {
    mapper *p = (mapper *)c;
    batch *item;
    TRY(szl_context_take(c, &item));
    status outcome = step_emit(p->step, 0, item);
    p->cannot_emit = outcome != OK;
    return outcome;
}

static status run_line(szl_context *c, routine *script, text_ref line, uint64_t seed) {
    if (machine_is_untidy(&c->machine))
        szl_context_clear(c);
    c->random = seed;
    return szl_context_run(c, script, line);
}

static void quote_line(const raw_lines *lines, const char *line, size_t length, failure *err) {
    char quoted[QUOTED_BYTES + 1] = "";
    size_t shown = MIN(length, QUOTED_BYTES);
    while (shown && shown < length && szl_continues_character(line[shown]))
        shown--;
    for (size_t i = 0; i < shown; i++)
        quoted[i] = (char)((uint8_t)line[i] < ' ' || line[i] == 0x7F ? ' ' : line[i]);
    failure_hint(err, "It was running on this line of %s: %s%s", lines->label, quoted,
                 shown < length ? "..." : "");
}

static status run_lines(mapper *p, const szl_plan *plan, const batch *item) {
    raw_lines lines;
    TRY(raw_lines_read(item, p->step->scratch, &lines, p->step->err));
    uint64_t start = ((uint64_t)lines.input << 48) + (uint64_t)lines.position;
    uint32_t count = 0;
    for (size_t at = 0, length; at < lines.length; at += length + 1) {
        const char *line = lines.text + at;
        length = (size_t)((const char *)memchr(line, '\n', lines.length - at) - line);
        status outcome = run_line(&p->context, plan->program.run_line, text_borrow(line, length),
                                  hash_mix(start + at, 0));
        if (outcome == ERR_DATA && !p->cannot_emit)
            quote_line(&lines, line, length, p->step->err);
        TRY(outcome);
        p->context.output->lines++;
        if (plan->batch_rows && ++count % plan->batch_rows == 0)
            TRY(flush(&p->context));
    }
    return OK;
}

/* The script's error travels behind what it printed. */
static status emit_last(mapper *p, status outcome, progress reached) {
    szl_context *c = &p->context;
    const failure *err = p->step->err;
    bool is_worded =
        outcome == ERR_MEMORY ? err->explains_memory && *err->message : outcome != ERR_STOPPED;
    if (p->cannot_emit || !is_worded)
        return outcome;
    szl_context_clear(c);
    TRY(outcome == OK ? OK : szl_output_fail(c->item, outcome, err));
    c->item->progress = reached;
    return step_emit(p->step, 0, batch_retain(c->item));
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    const szl_plan *plan = s->params;
    mapper p = {.step = s};
    status outcome = szl_context_open(&p.context, &plan->program.world, s->batch_mem, s->err);
    p.context.flush = flush;
    p.context.is_eager = !plan->input;
    p.cannot_emit = outcome != OK;
    if (outcome == OK && plan->input)
        outcome = run_lines(&p, plan, item);
    else if (outcome == OK && plan->status == OK)
        outcome = run_line(&p.context, plan->program.run_line, (text_ref){0}, 1);
    outcome = emit_last(&p, outcome, item->progress);
    szl_context_close(&p.context);
    return outcome;
}

const operator_class szl_map_class = {.name = "Map", .fire = fire};
