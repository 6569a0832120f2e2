/* sequence.c: the Sequence operator: all that depends on what came before a chunk.
 *
 * It runs on one thread, so a chunk that is clean and in order passes in O(1). */
#include <stdio.h>

#include "io/scan/member.h"
#include "io/scan/operators.h"
#include "io/text/format.h"
#include "io/text/repair.h"
#include "io/time/lanes.h"
#include "io/time/range.h"
#include "io/time/reorder.h"
#include "io/time/repeats.h"

enum { RELEASED_ROWS = 1 << 15 };

typedef struct {
    int64_t serial, position; /* As in scan_progress. */
    lane own;                 /* For the chunks that are no member's. */
    lane_list lanes;
    watermark watermark;
    reorder waiting;
} sequence;

static void tell_source(const sequence *q) {
    const watermark *w = &q->watermark;
    const scan_plan *plan = w->plan;
    bool as_it_is = w->frontier == TIME_START || plan->timing == TIMING_NONE;
    *plan->progress = (scan_progress){
        .running = true,
        .frontier = as_it_is ? w->frontier : floor_div(w->frontier, plan_time_of(plan, 1)),
        .serial = q->serial,
        .position = q->position,
        .withheld = repair_withheld(&q->own.unfinished, plan->schema)};
    source *s = plan->source;
    s->report.to->rows += MAX(w->rows - s->rows, 0);
    s->rows = MAX(w->rows, s->rows);
    s->report.settled = INT64_MAX;
    for (const scan_plan *other = s->plans; other; other = other->next)
        if (other->progress->running)
            s->report.settled = MIN(s->report.settled, other->progress->serial);
}

static status open_sequence(step *s) {
    sequence *q = s->state;
    const scan_plan *plan = s->params;
    q->own.unfinished.mem = q->lanes.mem = s->mem;
    q->own.line = plan->source->resumed ? UNCOUNTED_LINES : 0; /* Until it is loaded, if it is. */
    q->waiting = (reorder){plan->types, .mem = s->mem};
    q->watermark = watermark_new(plan);
    tell_source(q);
    return OK;
}

static void release_sequence(void *variable) {
    sequence *q = variable;
    buffer_free(&q->own.unfinished);
    lanes_release(&q->lanes);
    reorder_release(&q->waiting);
}

static void persist_sequence(step *s, void *variable, archive *a) {
    sequence *q = variable;
    (void)s;
    archive_i64(a, &q->own.line);
    archive_i64(a, &q->serial);
    watermark_persist(&q->watermark, a);
    archive_buffer(a, &q->own.unfinished);
    reorder_persist(&q->waiting, a);
    if (!a->loading || a->version) {
        lanes_persist(&q->lanes, a);
        archive_i64(a, &q->own.latest_read);
    }
    if (a->status == OK)
        tell_source(q);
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

/* Emits a view of `rows`, cut into batches of `most` unless that is 0, or as the options ask. */
static status emit_rows(step *s, batch *rows, uint32_t most, progress reached) {
    uint32_t asked = ((const scan_plan *)s->params)->source->options.batch_rows;
    most = asked ? asked : most;
    uint32_t first = 0;
    for (; most && rows->rows - first > most; first += most)
        TRY(emit(s, batch_slice(rows, first, most), progress_at(rows->time[first + most])));
    return emit(s, batch_slice(rows, first, rows->rows - first), reached);
}

static status emit_in_order(step *s, batch *rows, int64_t rank, progress reached) {
    sequence *q = s->state;
    const scan_plan *plan = s->params;
    merge_point limit = watermark_limit(&q->watermark, reached.frontier);
    bool all_are_due = plan->timing != TIMING_COLUMN || !rows->rows ||
                       (!plan->lateness &&
                        !merge_is_before(limit, (merge_point){rows->time[rows->rows - 1], rank}));
    if ((all_are_due && !q->waiting.count) || plan->source->options.is_unordered)
        return emit_rows(s, rows, 0, reached);
    TRY(reorder_add(&q->waiting, rows, rank));
    for (bool more = true; more;) {
        batch *due;
        TRY(reorder_take(&q->waiting, limit, RELEASED_ROWS, s->batch_mem, &due));
        int64_t next = reorder_earliest(&q->waiting, limit);
        more = next != TIME_NEVER;
        status sent = emit_rows(s, due, CHUNK_ROWS * 3 / 2, more ? progress_at(next) : reached);
        batch_release(due);
        TRY(sent);
    }
    return OK;
}

/* ---- Judging rows ---- */

/* The verdicts on one chunk's rows. */
typedef struct {
    step *step;
    place start;
    lane *lane;
    watermark *watermark; /* The one that judges them. */
    report *report;
    const scanned_chunk *scanned;
    batch *rows;          /* A view of the chunk's rows that this step may change. */
    const int64_t *clock; /* Their own times. */
    /* The rows that count so far. `picks` is NULL while those are all the first ones. */
    uint32_t *picks;
    uint32_t kept;
    record_field *records; /* Each row as it was given, once one is rejected here. */
} verdicts;

static place place_of_row(const verdicts *v, uint32_t row) {
    return place_of_line(v->start, line_of_row(&v->scanned->lines, row));
}

static status reject_for_gap(verdicts *v, uint32_t row) {
    const scan_plan *plan = v->scanned->plan;
    const source_class *class = plan->source->class;
    arena *scratch = v->step->scratch;
    if (!v->records) {
        if (!(v->records = arena_zalloc(scratch, v->rows->rows * sizeof *v->records)))
            return ERR_MEMORY;
        if (class->list_records && v->report->to->keep_rejects)
            TRY(class->list_records(plan, v->scanned, v->rows->rows, scratch, v->records));
    }
    char gap[TIME_TEXT_MAX + 1];
    char why[TIME_TEXT_MAX + 80];
    *format_duration(gap, watermark_distance(v->watermark, v->rows->time[row])) = '\0';
    snprintf(why, sizeof why, "the row would move the clock forward by %s, which is past --max-gap",
             gap);
    return report_reject(v->report, place_of_row(v, row), why, v->records[row], v->step->err);
}

static status judge_row(verdicts *v, uint32_t row) {
    watermark *w = v->watermark;
    int64_t time = v->rows->time[row];
    if (watermark_gap(w, time) > w->plan->max_gap)
        return reject_for_gap(v, row);
    if (watermark_gap(w, time) > w->plan->long_gap)
        report_long_gap(v->report, place_of_row(v, row), watermark_distance(w, time));
    if (time < w->frontier) {
        lateness late = {place_of_row(v, row), watermark_distance(w, time), w->clock_line};
        TRY(report_late(v->report, late, v->step->err));
        v->rows->time[row] = w->frontier;
    }
    if (time > w->latest)
        watermark_move(w, time, place_of_row(v, row).line);
    v->picks[v->kept++] = row;
    return OK;
}

/* Judges the rows from `first` to `end`: all at once, unless there are `picks` to make. */
static status judge_rows(verdicts *v, uint32_t first, uint32_t end) {
    const scan_plan *plan = v->watermark->plan;
    if (v->picks) {
        for (uint32_t row = first; row < end; row++) {
            if (!plan_keeps(plan, v->clock[row]))
                continue;
            if (plan->timing == TIMING_COLUMN)
                TRY(judge_row(v, row));
            else
                v->picks[v->kept++] = row;
        }
        return OK;
    }
    v->kept = end;
    if (plan->timing == TIMING_COLUMN && end > first) {
        int64_t last = v->rows->time[end - 1];
        uint32_t mover = batch_rows_through(v->rows, last - 1);
        watermark_move(v->watermark, last, place_of_row(v, mover).line);
    }
    return OK;
}

static status judge_reject(const verdicts *v, const reject *bad) {
    failure *err = v->step->err;
    place at = place_of_line(v->start, bad->line);
    if (!bad->remedy)
        return report_reject(v->report, at, bad->why, bad->text, err);
    return with_hint(err, report_fault(v->report, at, bad->why, err), "%s", bad->remedy);
}

static bool all_pass_as_they_are(const verdicts *v) {
    const watermark *w = v->watermark;
    bool kept = true;
    for (uint32_t row = 0; plan_has_range(w->plan) && row < v->rows->rows; row++)
        kept &= plan_keeps(w->plan, v->clock[row]);
    if (w->plan->timing != TIMING_COLUMN || !v->rows->rows)
        return kept;
    return kept && v->scanned->ordered && v->clock[0] >= w->frontier &&
           watermark_gap(w, v->clock[0]) <= w->plan->long_gap;
}

/* Goes through rows and rejects in the order of their lines, up to the first that ends the run. */
static status judge(verdicts *v) {
    batch *b = v->rows;
    bool by_column = v->watermark->plan->timing == TIMING_COLUMN;
    bool lacks_date = v->watermark->plan->lacks_date && by_column;
    const repeated_times *repeated = &v->scanned->repeated;
    v->clock = v->scanned->clock;
    TRY(repeats_settle(v->watermark->plan, repeated, &v->lane->latest_read, b, &v->clock));
    if (lacks_date)
        TRY(watermark_pass_midnights(v->watermark, b));
    v->clock = by_column ? b->time : v->clock;
    if (lacks_date || (by_column && repeated->seconds) || !all_pass_as_they_are(v)) {
        v->picks = ARENA_ARRAY(v->step->scratch, uint32_t, b->rows);
        b->time = arena_copy(&b->arena, b->time ? b->time : v->clock, b->rows * sizeof *b->time);
        if (!v->picks || !b->time)
            return ERR_MEMORY;
    }
    uint32_t row = 0;
    for (int i = 0; i < v->scanned->reject_count; row = v->scanned->rejects[i++].row) {
        TRY(judge_rows(v, row, v->scanned->rejects[i].row));
        TRY(judge_reject(v, &v->scanned->rejects[i]));
    }
    return judge_rows(v, row, b->rows);
}

static status judge_in_lane(verdicts *v, const lane_tag *tag) {
    watermark *stream = v->watermark;
    watermark own = lane_watermark(v->lane, stream, v->rows->rows ? v->rows->time[0] : TIME_START);
    v->watermark = &own;
    status verdict = judge(v);
    v->watermark = stream;
    lane_advance(v->lane, &own, tag, stream);
    return verdict;
}

/* ---- Chunks ---- */

/* The rows before a fault that ends the run still count, however the input was cut. */
static status pass_rows(verdicts *v) {
    watermark *stream = v->watermark;
    int64_t old_frontier = stream->frontier;
    const chunk *c = v->scanned->chunk;
    status verdict =
        c->lane && stream->plan->timing == TIMING_COLUMN ? judge_in_lane(v, c->lane) : judge(v);
    if (verdict == ERR_MEMORY)
        return verdict;
    if (v->picks && v->kept < v->rows->rows) {
        batch *all = v->rows;
        v->rows = batch_gather(all, v->picks, v->kept);
        batch_release(all);
        if (!v->rows)
            return ERR_MEMORY;
    }
    v->rows->rows = v->kept;
    if (c->ends_input || (c->ends_file && !c->lane)) {
        stream->hold = MERGE_END;
        watermark_move(stream, TIME_START, 0);
    }
    chunk no_signals = {.arrival = c->arrival, .promise = TIME_START};
    progress reached;
    TRY(watermark_pass(v->watermark, v->rows, verdict == OK ? c : &no_signals, old_frontier,
                       &reached));
    TRY(emit_in_order(v->step, v->rows, c->lane ? c->lane->own.rank : 0, reached));
    return verdict;
}

static place start_of(const sequence *q, const lane *l, const chunk *c) {
    return (place){l->line, q->serial, c->lane ? c->lane->name : NULL};
}

static status take_scanned(step *s, lane *l, batch *item) {
    sequence *q = s->state;
    const scanned_chunk *scanned = batch_payload(item, &scanned_payload);
    verdicts v = {s,
                  start_of(q, l, scanned->chunk),
                  l,
                  &q->watermark,
                  &q->watermark.plan->source->report,
                  scanned,
                  .rows = batch_slice(item, 0, item->rows)};
    status outcome = v.rows ? pass_rows(&v) : ERR_MEMORY;
    batch_release(v.rows);
    l->line += scanned->lines.count;
    q->serial += scanned->lines.count;
    if (scanned->open_length)
        buffer_append(&l->unfinished, scanned->text + scanned->length, scanned->open_length);
    return outcome == OK ? buffer_status(&l->unfinished) : outcome;
}

static status scan_again(step *s, lane *l, scan_builder *b, const chunk *c) {
    int64_t position = c->position - (int64_t)l->unfinished.length;
    TRY(builder_open(b, s->params, c, s->batch_mem));
    TRY(builder_enter_member(b, s->err));
    TRY(repair_scan(&l->unfinished, b, s->scratch, s->err));
    TRY(builder_leave_member(b, s->params));
    return builder_finish(b, position);
}

static status take_again(step *s, lane *l, const chunk *c) {
    scan_builder b;
    status outcome = scan_again(s, l, &b, c);
    if (outcome == OK)
        outcome = take_scanned(s, l, b.batch);
    batch_release(b.batch);
    return outcome;
}

/* A long record that is given up may have held back millions of rows. They are taken a chunk at a
 * time, and what follows the text of `c` comes after the last. */
static status take_repaired(step *s, lane *l, const chunk *c) {
    if (l->unfinished.length <= LONG_UNFINISHED)
        return take_again(s, l, c);
    lane_tag tag = c->lane ? *c->lane : (lane_tag){0};
    tag.rests = false;
    chunk part = {c->length,
                  c->text,
                  c->file,
                  .offset = c->offset,
                  .lane = c->lane ? &tag : NULL,
                  .position = c->position,
                  .arrival = c->arrival,
                  .promise = TIME_START,
                  .drops_record = c->drops_record || c->ends_file};
    chunk last = *c;
    last.position += (int64_t)c->length;
    last.length = last.drops_record = 0;
    last.text = NULL, last.file = NULL;
    size_t held = l->unfinished.length + c->length;
    TRY(take_again(s, l, &part));
    if (l->unfinished.length == held)
        return take_again(s, l, &last);
    buffer rest = l->unfinished;
    l->unfinished = (buffer){.mem = rest.mem};
    part.file = NULL;
    part.drops_record = false;
    status outcome = OK;
    for (size_t at = 0; outcome == OK && at < rest.length; at += part.length) {
        size_t least = MIN(rest.length - at - 1, LARGEST_CHUNK);
        part.text = rest.data + at;
        part.length = least + line_length(part.text + least, rest.length - at - least);
        part.position = last.position - (int64_t)(rest.length - at);
        outcome = take_repaired(s, l, &part);
    }
    buffer_free(&rest);
    return outcome == OK ? take_repaired(s, l, &last) : outcome;
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    sequence *q = s->state;
    batch *part = ((batch **)batch_payload(item, &scan_payload))[q->watermark.plan->part];
    const chunk *c = ((const scanned_chunk *)batch_payload(part, &scanned_payload))->chunk;
    lane *l = c->lane ? lanes_find(&q->lanes, c->lane) : &q->own;
    if (!l)
        return ERR_MEMORY;
    l->line = c->lines_before + (c->lane && !c->lane->member ? 0 : l->line);
    status outcome =
        l->unfinished.length && !c->rows ? take_repaired(s, l, c) : take_scanned(s, l, part);
    q->position = c->position;
    tell_source(q);
    if (outcome == OK && c->too_long)
        return report_long_line(&q->watermark.plan->source->report,
                                place_of_line(start_of(q, l, c), 0), s->err);
    if (c->ends_file && !c->lane)
        l->line = 0;
    return outcome;
}

static int64_t frontier_of(const void *state) {
    return ((const sequence *)state)->watermark.frontier;
}

const operator_class sequence_class = {.name = "Sequence",
                                       .state = {sizeof(sequence), open_sequence, release_sequence,
                                                 .persist = persist_sequence, .version = 1},
                                       .fire = fire,
                                       .reached = frontier_of};
