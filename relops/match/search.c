/* search.c: finding matches where a condition recalls earlier rows of its match.
 *
 * This is backtracking, which stops where it needs a row that has not come. Each row on the path
 * holds, as bytes, its serial, its position and the states of the recalled aggregates. Those
 * decide all that follows, so bytes that have led nowhere are not tried again. */
#include "relops/match/state.h"

enum { SCRATCH_KEPT = 1 << 16, DEAD_ENDS_PER_ROW = 8, DEAD_ENDS_KEPT = 1024 };

/* Owned, while the row is on the path. */
static text_ref *recalled_at(const matcher *m, match_key *key, uint32_t index) {
    return (text_ref *)mark_at(m, key, index)->verdicts;
}

status search_open(matcher *m, step *s) {
    static const value_type text = TYPE_TEXT;
    static const int first = 0;
    match_calls calls = m->params->recalled;
    for (int i = 0; i < calls.count; i++)
        TRY(aggregate_set_add(&m->set, calls.items[i].function, s->lasting));
    m->bytes.mem = m->scratch.mem = s->mem;
    m->states = arena_alloc(s->lasting, m->set.size);
    m->columns = ARENA_ARRAY(s->lasting, vector, s->input.count + 2 + calls.count);
    if (!m->states || !m->columns)
        return ERR_MEMORY;
    return keytable_init_columns(&m->dead_ends, (schema){1, &text}, (column_list){1, &first}, 0,
                                 s->mem, s->lasting);
}

static status holds(const expr *e, const expr_input *in, bool *result) {
    vector truth = {0};
    TRY(e ? expr_evaluate(e, in, &truth) : OK);
    *result = !e || (truth.i64[0] && !vector_is_null(&truth, 0));
    return OK;
}

/* Adds the row to one recalled aggregate, if that takes it, and lowers it to its column. */
static status recall(matcher *m, step *s, int index, int variable, const expr_input *row) {
    static const uint8_t actions[] = {ACTION_ADD, ACTION_LOWER};
    static const uint32_t zeros[2];
    const match_call *call = &m->params->recalled.items[index];
    vector *args = arena_zalloc(row->arena, (size_t)call->arg_count * sizeof *args);
    bool adds = call->variable == variable || call->variable == ANY_VARIABLE;
    TRY(!args ? ERR_MEMORY : adds ? holds(call->filter, row, &adds) : OK);
    for (int i = 0; adds && i < call->arg_count; i++)
        TRY(expr_evaluate(call->args[i], row, &args[i]));
    aggregate_run run = {.script = {1U + adds, zeros, actions + !adds, zeros, 1},
                         .states = m->states + m->set.members[index].offset,
                         .args = args,
                         .arg_rows = adds,
                         .mem = s->mem,
                         .out = row->arena,
                         .err = s->err};
    TRY(call->function->run(call->function, &run));
    m->columns[s->input.count + 2 + index] = run.result;
    return OK;
}

static status persist_recalled(matcher *m, step *s, const row_mark *mark, archive a) {
    archive_i64(&a, &(int64_t){(int64_t)mark->serial});
    archive_i64(&a, &(int64_t){mark->position});
    aggregate_set_persist(&m->set, m->states, s->mem, &a);
    return a.status;
}

/* Whether the next row can join the path at the position in its mark; if so, fills `m->bytes`. */
static status can_join(matcher *m, step *s, match_key *key, bool *joins) {
    const row_mark *mark = mark_at(m, key, key->depth);
    int variable = m->params->pattern.positions[mark->position].variable;
    const uint64_t *row = key_queue_at(&m->queues, &key->rows, key->depth);
    if (!(*joins = passes_test(m, row, variable)))
        return OK;
    if (key->depth) {
        const text_ref *before = recalled_at(m, key, key->depth - 1);
        TRY(persist_recalled(m, s, mark, archive_for_loading(text_data(before), before->length)));
    }
    expr_input in = {m->columns, 1, &m->scratch, s->err};
    TRY(rows_unpack(&m->queues.layout, row, (size_t)m->queues.words, 1, in.arena, m->columns));
    for (int i = 0; i < m->set.count; i++)
        TRY(recall(m, s, i, variable, &in));
    TRY(holds(m->params->variables[variable].condition, &in, joins));
    m->bytes.length = 0;
    TRY(*joins ? persist_recalled(m, s, mark, archive_for_saving(&m->bytes)) : OK);
    return buffer_status(&m->bytes);
}

static status try_position(matcher *m, step *s, match_key *key, uint16_t position) {
    if (m->scratch.size > SCRATCH_KEPT)
        arena_free(&m->scratch);
    row_mark *mark = mark_at(m, key, key->depth);
    mark->position = position;
    mark->tried = 0;
    memset(m->states, 0, m->set.size);
    bool joins;
    status result = can_join(m, s, key, &joins);
    aggregate_set_release(&m->set, m->states);
    if (result != OK || !joins)
        return result;
    text_ref bytes = text_borrow(m->bytes.data, m->bytes.length);
    if (keytable_find(&m->dead_ends, bytes.words) != NO_ROW)
        return OK;
    TRY(text_own(&bytes, s->mem));
    *recalled_at(m, key, key->depth++) = bytes;
    return OK;
}

static status back_up(matcher *m, match_key *key) {
    text_ref *bytes = recalled_at(m, key, key->depth - 1);
    uint32_t id;
    TRY(keytable_add(&m->dead_ends, bytes->words, &id));
    text_disown(bytes);
    key->depth--;
    return OK;
}

void search_reset(const matcher *m, match_key *key) {
    while (key->depth)
        text_disown(recalled_at(m, key, --key->depth));
    key->tried = 0;
}

status search_find(matcher *m, step *s, match_key *key, head_state head, uint32_t *length) {
    *length = UNDECIDED;
    for (;;) {
        row_mark *last = key->depth ? mark_at(m, key, key->depth - 1) : NULL;
        const match_position *at = &m->params->pattern.positions[last ? last->position : 0];
        uint16_t *next = last ? &last->tried : &key->tried;
        if (*next == at->count && last)
            TRY(back_up(m, key));
        else if (*next == at->count || !at->choices[*next])
            break;
        else if (key->depth < key->rows.count)
            TRY(try_position(m, s, key, at->choices[(*next)++]));
        else if (head == HEAD_OPEN)
            return OK;
        else
            ++*next;
    }
    *length = key->depth;
    search_reset(m, key);
    /* What failed for lack of time may succeed from a later start. */
    size_t kept =
        head == HEAD_EXPIRED ? 0 : DEAD_ENDS_KEPT + DEAD_ENDS_PER_ROW * (size_t)key->rows.count;
    if (m->dead_ends.pool.count > kept) {
        row_layout layout = m->dead_ends.pool.layout;
        keytable_free(&m->dead_ends);
        keytable_init(&m->dead_ends, &layout, 0, s->mem);
    }
    return OK;
}
