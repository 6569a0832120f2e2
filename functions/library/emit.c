/* emit.c: a value goes to the console if it is printed at once, and else to its table's columns. */
#include "functions/library/packed.h"

enum { FIRST_EMITS = 64, EMIT_BYTES = EMIT_COLUMNS * sizeof(text_ref) };

static bool is_all_numbers(const szl_type *t) {
    bool is = t->count > 1;
    for (int i = 0; is && i < t->count; i++)
        is = t->parts[i].type->kind <= SZL_FLOAT;
    return is;
}

static status pack_numbers(const szl_type *t, const word *x, arena *a, text_ref *out) {
    uint64_t *packed = ARENA_ARRAY(a, uint64_t, t->count);
    if (!packed)
        return ERR_MEMORY;
    for (int i = 0; i < t->count; i++)
        packed[i] = __builtin_bswap64(packed_bits(t->parts[i].type->kind, x[i]));
    *out = text_borrow((const char *)packed, (size_t)t->count * PACKED_NUMBER);
    return OK;
}

static status pack_in_parts(szl_context *c, const szl_type *t, const word *x, arena *a,
                            text_ref *out) {
    buffer *bytes = szl_scratch(&c->machine);
    TRY(szl_pack(&c->machine, bytes, t, x));
    *out = text_borrow(bytes->data, bytes->length);
    return text_keep(out, a);
}

/* What is long is copied to `a`. */
static inline status pack_whole(szl_context *c, const szl_type *t, const word *x, arena *a,
                                text_ref *out) {
    if (szl_is_text(t)) {
        move_words((word *)out, x, 2);
        return out->length > TEXT_INLINE ? text_keep(out, a) : OK;
    }
    if (!szl_is_scalar(t) && (t->count || t->element))
        return is_all_numbers(t) ? pack_numbers(t, x, a, out) : pack_in_parts(c, t, x, a, out);
    *out = szl_is_scalar(t) ? packed_number(t->kind, *x) : (text_ref){0};
    return OK;
}

static status write_out(szl_context *c, int channel, const char *bytes, size_t length) {
    TRY(console_write(&c->output->console, channel, bytes, length));
    return szl_context_emitted(c, length);
}

static status emit_at_once(szl_context *c, const szl_table *table, const word *key, const word *x) {
    const szl_table_form *form = table->type->table;
    int channel = form->path ? FIRST_FILE_CHANNEL + table->number : table->channel;
    text_ref index, value;
    if (channel >= 0 && szl_is_text(form->kept)) {
        TRY(console_write(&c->output->console, channel, text_data(text_at(x)), text_at(x)->length));
        return write_out(c, channel, "\n", table->ends_lines);
    }
    TRY(pack_whole(c, table->type->key, key, &c->machine.heap, &index));
    TRY(pack_whole(c, form->kept, x, &c->machine.heap, &value));
    buffer *line = szl_scratch(&c->machine);
    if (channel < 0)
        packed_print_head(line, table, &index);
    packed_print(line, form->kept, &value);
    buffer_append(line, "\n", channel < 0);
    TRY(buffer_status(line));
    return write_out(c, MAX(channel, CHANNEL_OUTPUT), line->data, line->length);
}

static status grow(szl_emits *e, int columns, arena *a) {
    uint32_t capacity = MAX(4 * (uint64_t)e->capacity, FIRST_EMITS);
    for (int i = 0; i < columns; i++) {
        text_ref *larger = capacity > e->capacity ? ARENA_ARRAY(a, text_ref, capacity) : NULL;
        if (!larger)
            return ERR_MEMORY;
        e->columns[i] =
            e->count ? memcpy(larger, e->columns[i], e->count * sizeof *larger) : larger;
    }
    e->capacity = capacity;
    return OK;
}

status szl_emit(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)result;
    szl_context *c = szl_context_of(m);
    const szl_table *table = args->p;
    if (!table)
        return machine_fault(m, "this table has not been set");
    const szl_table_form *form = table->type->table;
    const word *key = args + 1, *x = key + table->type->key->ir->words;
    if (form->kind == TABLE_COLLECTION || form->path)
        return emit_at_once(c, table, key, x);
    szl_emits *e = &c->output->tables[table->number];
    arena *a = &c->item->arena;
    if (e->count == e->capacity)
        TRY(grow(e, form->weight ? EMIT_COLUMNS : EMIT_WEIGHT, a));
    text_ref *index = e->columns[EMIT_INDEX] + e->count, *value = e->columns[EMIT_VALUE] + e->count;
    size_t before = a->total;
    TRY(pack_whole(c, table->type->key, key, a, index));
    TRY(pack_whole(c, form->kept, x, a, value));
    if (form->weight)
        TRY((szl_is_text(form->weight) ? pack_in_parts : pack_whole)(
            c, form->weight, x + form->kept->ir->words, a, e->columns[EMIT_WEIGHT] + e->count));
    e->count++;
    return szl_context_emitted(c, EMIT_BYTES + a->total - before);
}

status szl_print(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    result->i = 0;
    return write_out(szl_context_of(m), CHANNEL_OUTPUT, text_data(text_at(args)),
                     text_at(args)->length);
}
