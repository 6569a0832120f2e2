/* sequence.c: all that depends on what came before: lines, row numbers, lateness and progress.
 *
 * It runs on one thread, so a piece that is clean and in order passes in O(1). A piece was
 * scanned on the guess that its chunk starts a record; if not, it is scanned again here. */
#include "io/source/sequence.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/delimited/scan.h"
#include "io/source/state.h"
#include "io/text/record.h"

enum { RELEASED_ROWS = 4096 };

static status open_sequence(step *s) {
    sequence *q = s->state;
    const scan_plan *r = s->params;
    *q = (sequence){.plan = r,
                    .next = r->source->sequences,
                    .open_record.mem = s->mem,
                    .latest = TIME_START,
                    .clock = TIME_START,
                    .frontier = TIME_START};
    r->source->sequences = q;
    return reorder_open(&q->held, r->types, s->lasting, s->mem);
}

static void release_sequence(void *variable) {
    sequence *q = variable;
    if (!q->plan)
        return;
    sequence **link = &q->plan->source->sequences;
    while (*link != q)
        link = &(*link)->next;
    *link = q->next;
    buffer_free(&q->open_record);
    reorder_release(&q->held);
}

static void persist_sequence(step *s, void *variable, archive *a) {
    sequence *q = variable;
    int64_t *numbers[] = {&q->line,  &q->serial,     &q->rows,    &q->latest,
                          &q->clock, &q->clock_line, &q->frontier};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_i64(a, numbers[i]);
    archive_bool(a, &q->paused);
    archive_buffer(a, &q->open_record);
    reorder_persist(&q->held, a, s->scratch);
}

/* ---- Emitting ---- */

/* Takes over `b`. */
static status emit(step *s, batch *b, progress reached) {
    if (!b)
        return ERR_MEMORY;
    b->progress = reached;
    if (((const scan_plan *)s->params)->timing != TIMING_FIXED)
        batch_tick_rows(b);
    return step_emit(s, 0, b);
}

/* Emits a view of `rows`, cut into batches if the options ask. */
static status emit_rows(step *s, batch *rows, progress reached) {
    uint32_t most = ((const scan_plan *)s->params)->source->options.batch_rows;
    uint32_t first = 0;
    for (; most && rows->rows - first > most; first += most)
        TRY(emit(s, batch_slice(rows, first, most), progress_at(rows->time[first + most])));
    return emit(s, batch_slice(rows, first, rows->rows - first), reached);
}

static status emit_in_order(step *s, batch *rows, progress reached) {
    sequence *q = s->state;
    TRY(reorder_add(&q->held, rows, s->scratch));
    for (bool more = true; more;) {
        batch *due = reorder_take(&q->held, reached.frontier, RELEASED_ROWS, s->batch_mem);
        if (!due)
            return ERR_MEMORY;
        more = reorder_has_through(&q->held, reached.frontier);
        status sent = emit_rows(s, due, more ? progress_at(due->time[due->rows - 1]) : reached);
        batch_release(due);
        TRY(sent);
    }
    return OK;
}

/* ---- Judging rows ---- */

/* One piece on its way through. */
typedef struct {
    step *step;
    sequence *sequence;
    const scanned_chunk *scanned;
    batch *rows; /* A view of the piece's rows that this step may change. */
    int64_t settled;
    /* The rows that count so far. `picks` is NULL while those are all the first ones. */
    uint32_t *picks;
    uint32_t kept;
    /* How far the search for a line's text has come. */
    uint32_t line;
    size_t offset;
} passage;

static place place_of(const passage *p, uint32_t line) {
    return (place){p->sequence->line + line + 1, p->sequence->serial + line, p->settled};
}

static void move_clock(sequence *q, int64_t time, int64_t line) {
    if (time <= q->clock)
        return;
    q->clock = time;
    q->clock_line = line;
    if (q->plan->lateness != LATENESS_UNBOUNDED)
        q->frontier = MAX(q->frontier, time - q->plan->lateness);
}

static bool is_beyond_gap(const sequence *q, int64_t time) {
    return q->clock != TIME_START && time - q->clock > q->plan->max_gap;
}

static int64_t nanos_of(const scan_plan *r, int64_t ticks) {
    int64_t nanos;
    return __builtin_mul_overflow(ticks, 1000000000 / r->scale.per_second, &nanos) ? INT64_MAX
                                                                                   : nanos;
}

static status reject_for_gap(passage *p, uint32_t row) {
    const scan_plan *r = p->sequence->plan;
    const char *text = r->keeps_text ? p->scanned->text : NULL;
    uint32_t line = scanned_line_of(p->scanned, row);
    for (; text && p->line < line; p->line++)
        p->offset += line_length(text + p->offset, p->scanned->length - p->offset);
    char gap[TIME_TEXT_MAX + 1];
    char why[TIME_TEXT_MAX + 80];
    *format_duration(gap, nanos_of(r, p->rows->time[row] - p->sequence->clock)) = '\0';
    snprintf(why, sizeof why, "the row would move the clock forward by %s, which is past --max-gap",
             gap);
    size_t length =
        text ? record_length(r->schema, text + p->offset, p->scanned->length - p->offset) : 0;
    return report_reject(&r->source->report, place_of(p, line), why, text ? text + p->offset : NULL,
                         length, p->step->err);
}

static status judge_row(passage *p, uint32_t row) {
    sequence *q = p->sequence;
    int64_t time = p->rows->time[row];
    if (is_beyond_gap(q, time))
        return reject_for_gap(p, row);
    if (time < q->frontier) {
        lateness late = {place_of(p, scanned_line_of(p->scanned, row)),
                         nanos_of(q->plan, q->clock - time), q->clock_line};
        TRY(report_late(&q->plan->source->report, late, p->step->err));
        p->rows->time[row] = q->frontier;
    } else if (time > q->clock) {
        move_clock(q, time, place_of(p, scanned_line_of(p->scanned, row)).line);
    }
    q->latest = MAX(q->latest, time);
    p->picks[p->kept++] = row;
    return OK;
}

/* Judges the rows from `first` to `end`: all at once, unless there are `picks` to make. */
static status judge_rows(passage *p, uint32_t first, uint32_t end) {
    sequence *q = p->sequence;
    if (p->picks) {
        for (uint32_t row = first; row < end; row++)
            TRY(judge_row(p, row));
        return OK;
    }
    p->kept = end;
    if (q->plan->timing == TIMING_COLUMN && end > first) {
        int64_t last = p->rows->time[end - 1];
        uint32_t mover = batch_rows_through(p->rows, last - 1);
        move_clock(q, last, place_of(p, scanned_line_of(p->scanned, mover)).line);
        q->latest = MAX(q->latest, last);
    }
    return OK;
}

static status judge_reject(const passage *p, const reject *bad) {
    report *to = &p->sequence->plan->source->report;
    place at = place_of(p, bad->line);
    if (!bad->remedy)
        return report_reject(to, at, bad->why, bad->text, bad->length, p->step->err);
    fail(p->step->err, ERR_DATA, "%s:%" PRId64 ": %s", to->label, at.line, bad->why);
    failure_hint(p->step->err, "%s", bad->remedy);
    return ERR_DATA;
}

/* Goes through rows and rejects in the order of their lines, up to the first that ends the run. */
static status judge(passage *p) {
    const sequence *q = p->sequence;
    batch *b = p->rows;
    if (q->plan->timing == TIMING_COLUMN && b->rows &&
        (!p->scanned->ordered || b->time[0] < q->frontier || is_beyond_gap(q, b->time[0]))) {
        p->picks = ARENA_ARRAY(p->step->scratch, uint32_t, b->rows);
        b->time = arena_copy(&b->arena, b->time, b->rows * sizeof *b->time);
        if (!p->picks || !b->time)
            return ERR_MEMORY;
    }
    uint32_t row = 0;
    for (int i = 0; i < p->scanned->reject_count; row = p->scanned->rejects[i++].row) {
        TRY(judge_rows(p, row, p->scanned->rejects[i].row));
        TRY(judge_reject(p, &p->scanned->rejects[i]));
    }
    return judge_rows(p, row, b->rows);
}

/* ---- The clock ---- */

/* Times rows that have no time of their own. No later row can share one, so none waits. */
static status time_rows(sequence *q, batch *b, const chunk *c) {
    const scan_plan *r = q->plan;
    if (r->timing == TIMING_ROW) {
        TRY(count_times(b, (q->rows + 1) * r->scale.per_number, r->scale.per_number));
    } else if (r->timing == TIMING_ARRIVAL) {
        int64_t now = MAX(plan_time_of(r, c->arrival), q->frontier);
        TRY(count_times(b, now, 0));
        q->clock = c->arrival ? now : q->clock;
    } else if (b->rows && b->time[0] < q->frontier) {
        TRY(count_times(b, q->frontier, 1));
    }
    if (b->rows)
        q->clock = q->latest = b->time[b->rows - 1];
    if (q->clock != TIME_START)
        q->frontier = q->clock + 1;
    return OK;
}

/* An input with no rows yet counts from the first time in any other. TIME_NEVER if there is none.
 */
static int64_t start_of_silence(const sequence *q) {
    if (q->latest != TIME_START)
        return q->latest;
    int64_t first = TIME_NEVER;
    for (const source *other = q->plan->source->report.to->sources; other; other = other->next)
        first = MIN(first, other->first_time);
    return first == TIME_NEVER ? first : plan_time_of(q->plan, first);
}

static void heed_signals(sequence *q, const batch *rows, const chunk *c) {
    const scan_plan *r = q->plan;
    if (rows->rows && r->source->first_time == TIME_NEVER)
        r->source->first_time = floor_div(rows->time[0], plan_time_of(r, 1));
    int64_t from = c->silence ? start_of_silence(q) : TIME_NEVER;
    if (from != TIME_NEVER)
        move_clock(q, MIN(from + plan_time_of(r, c->silence), TIME_RANGE - 1), 0);
    if (c->promise != TIME_START) {
        move_clock(q, plan_time_of(r, c->promise), 0);
        q->frontier = MAX(q->frontier, plan_time_of(r, c->promise));
    }
}

/* Emits the rows that were kept. `c` is NULL if the run fails after them. */
static status pass_on(step *s, batch *rows, const chunk *c, int64_t old_frontier) {
    sequence *q = s->state;
    const scan_plan *r = q->plan;
    const chunk *signals = c ? c : &(chunk){.promise = TIME_START};
    if (r->timing == TIMING_COLUMN) {
        heed_signals(q, rows, signals);
        q->paused = (signals->pause && q->frontier != TIME_START) ||
                    (q->paused && !rows->rows && q->frontier == old_frontier);
    }
    q->rows += rows->rows;
    source_count_rows(r->source, q->rows);
    progress reached = signals->ends_input ? progress_ended(q->clock) : progress_at(q->frontier);
    reached.paused = q->paused && !signals->ends_input;
    return r->lateness ? emit_in_order(s, rows, reached) : emit_rows(s, rows, reached);
}

static status keep_rows(passage *p, const chunk *c) {
    if (p->picks && p->kept < p->rows->rows) {
        batch *all = p->rows;
        p->rows = batch_gather(all, p->picks, p->kept);
        batch_release(all);
        return p->rows ? OK : ERR_MEMORY;
    }
    p->rows->rows = p->kept;
    timing how = p->sequence->plan->timing;
    return how == TIMING_COLUMN || how == TIMING_FIXED ? OK : time_rows(p->sequence, p->rows, c);
}

/* ---- Pieces ---- */

static int64_t least_serial(const source *s) {
    int64_t least = INT64_MAX;
    for (const sequence *q = s->sequences; q; q = q->next)
        least = MIN(least, q->serial);
    return least;
}

/* The rows before a fault that ends the run still count, however the input was cut. */
static status take_piece(step *s, batch *scanned, const chunk *c) {
    sequence *q = s->state;
    int64_t old_frontier = q->frontier;
    passage p = {.step = s,
                 .sequence = q,
                 .scanned = batch_payload(scanned, &scanned_payload),
                 .rows = batch_slice(scanned, 0, scanned->rows),
                 .settled = least_serial(q->plan->source)};
    status verdict = p.rows ? judge(&p) : ERR_MEMORY;
    status outcome = verdict == ERR_MEMORY ? verdict : keep_rows(&p, c);
    if (outcome == OK)
        outcome = pass_on(s, p.rows, verdict == OK ? c : NULL, old_frontier);
    batch_release(p.rows);
    TRY(outcome);
    q->line += p.scanned->lines;
    q->serial += p.scanned->lines;
    if (p.scanned->open_length)
        buffer_append(&q->open_record, p.scanned->text + p.scanned->length, p.scanned->open_length);
    return verdict == OK ? buffer_status(&q->open_record) : verdict;
}

/* Whether text that starts inside a quoted field also ends there, with no other between. */
static bool stays_quoted(const char *text, size_t length) {
    const char *end = text + length;
    for (const char *p = text; (p = memchr(p, '"', (size_t)(end - p))); p += 2)
        if (p[1] != '"')
            return false;
    return true;
}

bool sequence_holds_rows(const sequence *q) {
    const input_schema *l = q->plan->schema;
    const buffer *open = &q->open_record;
    size_t last = open->length ? complete_lines(open->data, open->length - 1) : 0;
    if (!last)
        return false;
    record_extent line = csv_extent(open->data + last, open->length - last, l->delimiter);
    return line.shape == SHAPE_COMPLETE && line.fields >= l->field_count && line.fields <= l->width;
}

/* Adds the chunk to the open record, and scans them together unless it cannot have closed. */
static status scan_again(step *s, scan_builder *d, const chunk *c) {
    buffer *open = &((sequence *)s->state)->open_record;
    int64_t position = c->position - (int64_t)open->length;
    char *added = buffer_reserve(open, c->length + ARENA_PADDING);
    if (!added)
        return ERR_MEMORY;
    TRY(source_read_chunk(d->plan->source, c, added, s->err));
    open->length += c->length;
    if (c->ends_file || c->drops_quote || open->length > MAX_RECORD ||
        !stays_quoted(added, c->length)) {
        buffer text = *open;
        *open = (buffer){.mem = text.mem};
        char *copy = arena_copy(&d->batch->arena, text.data, text.length + ARENA_PADDING);
        mem_free(text.data);
        if (!copy)
            return ERR_MEMORY;
        scan_input in = {copy, text.length, .final = c->ends_file, .drops_quote = c->drops_quote};
        TRY(scan_text(d, in, s->scratch));
    }
    return builder_finish(d, position);
}

static status take_rescanned(step *s, const chunk *c) {
    scan_builder d;
    status outcome = builder_open(&d, s->params, c, s->batch_mem);
    if (outcome == OK)
        outcome = scan_again(s, &d, c);
    if (outcome == OK)
        outcome = take_piece(s, d.batch, c);
    batch_release(d.batch);
    return outcome;
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    sequence *q = s->state;
    const chunk *c = ((const scanned_chunk *)batch_payload(item, &scanned_payload))->chunk;
    q->line += c->lines_before;
    TRY(q->open_record.length && !c->rows ? take_rescanned(s, c) : take_piece(s, item, c));
    if (c->too_long)
        return refuse_long_line(q->plan->source, q->line + 1, s->err);
    if (c->ends_file)
        q->line = 0;
    return OK;
}

const operator_class sequence_class = {
    .name = "Sequence",
    .state = {sizeof(sequence), open_sequence, release_sequence, persist_sequence},
    .fire = fire};
