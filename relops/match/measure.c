/* measure.c: the measures of many matches at once, as a `group by` of their classified rows. */
#include "relops/group/grouping.h"
#include "relops/match/state.h"

status found_add(matcher *m, step *s, match_key *key, uint32_t length, found_match match) {
    found_matches *f = &m->found;
    const row_layout *l = &m->queues.layout;
    size_t stride = (size_t)l->words + 1;
    if (!f->classified && !(f->classified = batch_new(s->batch_mem, s->input.count + 2)))
        return ERR_MEMORY;
    TRY(RESERVE(s->mem, f->rows, f->row_capacity, (f->row_count + length) * stride));
    TRY(RESERVE(s->mem, f->matches, f->capacity, f->count + 1));
    uint64_t *row = f->rows + f->row_count * stride;
    for (uint32_t i = 0; i < length; i++, row += stride) {
        words_copy(row, key_queue_at(&m->queues, &key->rows, i), l->words);
        row[l->words] =
            (uint64_t)m->params->pattern.positions[mark_at(m, key, i)->position].variable;
        TRY(row_keep(l, row, &f->classified->arena));
    }
    f->row_count += length;
    match.end = (uint32_t)f->row_count;
    f->matches[f->count++] = match;
    return f->row_count < s->batch_rows ? OK : found_flush(m, s);
}

static int variable_of(const matcher *m, size_t row) {
    size_t words = (size_t)m->queues.layout.words;
    return (int)m->found.rows[row * (words + 1) + words];
}

/* Fills in the classified rows, and gives each one's match in `match_of`. */
static status classify(const matcher *m, step *s, vector *match_of, arena *scratch) {
    const found_matches *f = &m->found;
    const row_layout *l = &m->queues.layout;
    batch *b = f->classified;
    vector *names = &b->columns[l->count], *numbers = names + 1;
    b->rows = (uint32_t)f->row_count;
    b->time = ARENA_ARRAY(&b->arena, int64_t, b->rows);
    int64_t *ordinals = ARENA_ARRAY(&b->arena, int64_t, b->rows);
    b->ordinal = s->is_copy ? ordinals : NULL;
    TRY(b->time && ordinals ? vector_alloc(names, TYPE_TEXT, b->rows, &b->arena) : ERR_MEMORY);
    TRY(vector_alloc(numbers, TYPE_INT, b->rows, &b->arena));
    TRY(vector_alloc(match_of, TYPE_INT, b->rows, scratch));
    for (uint32_t row = 0, i = 0; row < b->rows; i += ++row == f->matches[i].end) {
        b->time[row] = f->matches[i].time;
        ordinals[row] = f->matches[i].ordinal;
        numbers->i64[row] = f->matches[i].number;
        names->text[row] = m->params->variables[variable_of(m, row)].name;
        match_of->i64[row] = i;
    }
    return rows_unpack(l, f->rows, (size_t)l->words + 1, b->rows, &b->arena, b->columns);
}

static bool takes(const matcher *m, const match_call *call, size_t row) {
    return (call->variable == ANY_VARIABLE) | (call->variable == variable_of(m, row));
}

/* Adds the rows that the call takes, and lowers their match once for each row of output. */
static status write_script(const matcher *m, const match_call *call, const int64_t *match_of,
                           arena *a, aggregate_script *script) {
    const found_matches *f = &m->found;
    const uint32_t rows = (uint32_t)f->row_count, room = 2 * rows + 1;
    const bool all_rows = m->params->pattern.all_rows, running = all_rows && !call->final;
    uint32_t *slot = ARENA_ARRAY(a, uint32_t, room), *row = ARENA_ARRAY(a, uint32_t, room);
    uint8_t *action = arena_alloc(a, room);
    if (!slot || !row || !action)
        return ERR_MEMORY;
    uint32_t count = 0, lowered = all_rows ? rows : (uint32_t)f->count;
    for (uint32_t i = 0; i < rows; i++) {
        slot[count] = (uint32_t)match_of[i];
        row[count] = i;
        action[count] = ACTION_ADD;
        count += takes(m, call, i);
        slot[count] = (uint32_t)match_of[i];
        row[count] = i;
        action[count] = ACTION_LOWER;
        count += running;
    }
    for (uint32_t i = 0; !running && i < lowered; i++, count++) {
        slot[count] = all_rows ? (uint32_t)match_of[i] : i;
        row[count] = 0;
        action[count] = ACTION_LOWER;
    }
    *script = (aggregate_script){count, slot, action, row, lowered};
    return OK;
}

/* The columns are each row's match, whether it counts, and the call's arguments. */
static status fill_arguments(const matcher *m, const match_call *call, const expr_input *in,
                             vector *columns) {
    vector passes = {0};
    TRY(call->filter ? expr_evaluate(call->filter, in, &passes) : OK);
    TRY(vector_alloc(&columns[1], TYPE_BOOL, in->rows, in->arena));
    for (uint32_t row = 0; (call->filter || call->distinct) && row < in->rows; row++)
        columns[1].i64[row] = takes(m, call, row) &&
                              (!call->filter || (passes.i64[row] && !vector_is_null(&passes, row)));
    for (int i = 0; i < call->arg_count; i++)
        TRY(expr_evaluate(call->args[i], in, &columns[2 + i]));
    return OK;
}

static status run_call(const matcher *m, step *s, grouping *g, const batch *args,
                       const aggregate_script *script, vector *result) {
    slot_array states = {arena_zalloc(s->scratch, m->found.count * g->set.size), g->set.size};
    script_rows rows;
    TRY(states.states ? grouping_admit(g, s, args, 0, args->rows, &rows) : ERR_MEMORY);
    arena *out = &m->found.classified->arena;
    status ran = grouping_run(g, s, script, &rows, states, out, result);
    for (size_t i = 0; g->set.owns_memory && i < m->found.count; i++)
        aggregate_set_release(&g->set, states.states + i * states.stride);
    return ran;
}

static status measure(const matcher *m, step *s, const match_call *call, vector match_of,
                      vector *result) {
    batch *classified = m->found.classified;
    int count = 2 + call->arg_count;
    batch args = {classified->rows, count, .columns = ARENA_ARRAY(s->scratch, vector, count)};
    value_type *types = ARENA_ARRAY(s->scratch, value_type, count);
    int *at = ARENA_ARRAY(s->scratch, int, count);
    if (!args.columns || !types || !at)
        return ERR_MEMORY;
    args.columns[0] = match_of;
    expr_input in = {classified->columns, classified->rows, &classified->arena, s->err};
    TRY(fill_arguments(m, call, &in, args.columns));
    aggregate_script script;
    TRY(write_script(m, call, match_of.i64, s->scratch, &script));
    for (int c = 0; c < count; c++) {
        types[c] = args.columns[c].type;
        at[c] = c;
    }
    group_call only = {call->function,
                       {call->arg_count, at + 2},
                       call->filter || call->distinct ? 1 : -1,
                       call->distinct};
    group_params params = {.keys = {1, at}, &only, 1};
    grouping g = {0};
    status done = grouping_open(&g, &params, (schema){count, types}, 0, s->mem, s->scratch);
    if (done == OK)
        done = run_call(m, s, &g, &args, &script, result);
    grouping_release(&g);
    return done;
}

static status emit_found(const matcher *m, step *s, step *brief) {
    const found_matches *f = &m->found;
    const match_params *params = m->params;
    vector match_of;
    TRY(classify(m, s, &match_of, brief->scratch));
    uint32_t *lasts = ARENA_ARRAY(brief->scratch, uint32_t, f->count);
    if (!lasts)
        return ERR_MEMORY;
    for (size_t i = 0; i < f->count; i++)
        lasts[i] = f->matches[i].end - 1;
    batch *rows = params->pattern.all_rows ? batch_retain(f->classified)
                                           : batch_gather(f->classified, lasts, (uint32_t)f->count);
    TRY(batch_release_with(brief->scratch, rows));
    batch *out = batch_extend(rows, s->output.count);
    status filled = out ? OK : ERR_MEMORY;
    for (int i = 0; filled == OK && i < params->measures.count; i++)
        filled = measure(m, brief, &params->measures.items[i], match_of,
                         &out->columns[rows->column_count + i]);
    return step_emit_filled(s, out, filled);
}

/* One step may give any number of batches, so each has a scratch arena of its own. */
status found_flush(matcher *m, step *s) {
    found_matches *f = &m->found;
    if (!f->count)
        return OK;
    arena scratch = {.mem = s->batch_mem};
    step brief = *s;
    brief.scratch = &scratch;
    status emitted = emit_found(m, s, &brief);
    arena_free(&scratch);
    batch_release(f->classified);
    f->classified = NULL;
    f->count = f->row_count = 0;
    return emitted;
}
