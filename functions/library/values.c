/* values.c: the builtins for arrays and maps, and those that look outside the script. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/rows/rows.h"
#include "functions/library/library.h"

/* ---- Arrays and maps ---- */

static void clamp(const heap_object *array, int64_t *from, int64_t *to) {
    *to = MAX(MIN(*to, object_count(array)), 0);
    *from = MAX(MIN(*from, *to), 0);
}

status szl_array_slice(machine *m, const void *data, const word *args, word *result) {
    const heap_object *array = args->o;
    int64_t from = args[1].i, to = args[2].i;
    clamp(array, &from, &to);
    result->o = NULL;
    return from < to ? array_add(m, ((const szl_type *)data)->ir, &result->o,
                                 object_item(array, from), to - from)
                     : OK;
}

status szl_array_splice(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const ir_type *type = ((const szl_type *)data)->ir;
    heap_object *middle = args[2].o, **array = args[3].p;
    int64_t from = args[0].i, to = args[1].i, had = object_count(*array);
    int64_t added = object_count(middle);
    clamp(*array, &from, &to);
    if (!had && !added)
        return OK;
    if (middle == *array)
        object_share(middle);
    word *unused;
    TRY(array_grow(m, type, array, MAX(added - (to - from), 0), &unused));
    size_t size = item_words(type) * sizeof(word);
    memmove(object_item(*array, from + added), object_item(*array, to), (size_t)(had - to) * size);
    for (int64_t i = 0; i < added; i++) {
        value_share(type->element, object_item(middle, i));
        memcpy(object_item(*array, from + i), object_item(middle, i), size);
    }
    (*array)->count = had + added - (to - from);
    return OK;
}

status szl_keys(machine *m, const void *data, const word *args, word *result) {
    const ir_type *type = ((const szl_type *)data)->ir;
    const heap_object *map = args->o;
    TRY(array_new(m, type, object_count(map), &result->o));
    for (int64_t i = 0; i < object_count(map); i++) {
        value_share(type->element, object_item(map, i));
        move_words(object_item(result->o, i), object_item(map, i), item_words(type));
    }
    return OK;
}

status szl_add_keys(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    word *unused;
    for (int64_t i = 0; i < object_count(args->o); i++)
        TRY(map_place(m, ((const szl_type *)data)->ir, args[1].p, object_item(args->o, i),
                      &unused));
    return OK;
}

status szl_lookup(machine *m, const void *data, const word *args, word *result) {
    (void)m;
    const ir_type *map = ((const szl_type *)data)->ir;
    const word *found = map_find(args->o, args + 1);
    found = found ? found : args + 1 + map->key->words;
    value_share(map->element, found);
    move_words(result, found, (size_t)map->element->words);
    return OK;
}

/* ---- Sorting ---- */

#define ORDER(x, y) (((x) > (y)) - ((x) < (y)))

/* Equal elements keep their order, and NaN comes last. */
static int compare_places(const void *a, const void *b, void *array) {
    int64_t i = ((const word *)a)->i, j = ((const word *)b)->i;
    const word *x = object_item(array, i), *y = object_item(array, j);
    int order;
    switch (((const heap_object *)array)->type->element->kind) {
    case IR_TEXT: order = text_compare(text_at(x), text_at(y)); break;
    case IR_I64: order = ORDER(x->i, y->i); break;
    case IR_F64: order = ORDER(x->d, y->d) + !!isnan(x->d) - !!isnan(y->d); break;
    default: order = ORDER(x->u, y->u);
    }
    return order ? order : ORDER(i, j);
}

status szl_sort_indices(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    int64_t count = object_count(args->o);
    TRY(array_new(m, szl_ints.ir, count, &result->o));
    for (int64_t i = 0; i < count; i++)
        result->o->items[i].i = i;
    qsort_r(result->o->items, (size_t)count, sizeof(word), compare_places, args->o);
    return machine_heed(m);
}

status szl_sort(machine *m, const void *data, const word *args, word *result) {
    const ir_type *type = ((const szl_type *)data)->ir;
    word order = {0};
    TRY(szl_sort_indices(m, data, args, &order));
    TRY(array_new(m, type, object_count(args->o), &result->o));
    for (int64_t i = 0; i < object_count(args->o); i++)
        move_words(object_item(result->o, i), object_item(args->o, order.o->items[i].i),
                   item_words(type));
    return OK;
}

/* ---- Hashes and chance ---- */

status szl_fingerprint_of(machine *m, const void *data, const word *args, word *result) {
    if (value_hash(((const szl_type *)data)->ir, args, &result->u) != OK)
        return machine_fail(m, "this value passes the limit of 1,000 levels of nesting");
    return OK;
}

status szl_mix_fingerprints(machine *m, const void *data, const word *args, word *result) {
    (void)m, (void)data;
    result->u = hash_mix(hash_mix(args[0].u, 1) + args[1].u, 2);
    return OK;
}

static uint64_t draw(machine *m) {
    return hash_mix(hash_mix(szl_context_of(m)->random += HASH_SPREAD, 1), 2);
}

static status draw_fraction(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)args;
    result->d = (double)(draw(m) >> 11 | 1) * 0x1p-53;
    return OK;
}

static status draw_below(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    if (args->i <= 0)
        return machine_fault(m, "nrand() needs a positive number, and has %" PRId64, args->i);
    result->u = (uint64_t)((unsigned __int128)draw(m) * args->u >> 64);
    return OK;
}

/* ---- Numbers ---- */

static status high_bit(machine *m, const void *data, const word *args, word *result) {
    (void)m, (void)data;
    result->i = args->u ? 64 - __builtin_clzll(args->u) : 0;
    return OK;
}

static status classify(machine *m, const void *data, const word *args, word *result) {
    (void)m;
    result->i = ((const szl_function *)data)->variant >> fpclassify(args->d) & 1;
    return OK;
}

/* ---- Errors ---- */

status szl_fail_assertion(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)result;
    const text_ref *text = text_at(args);
    return machine_fail(m, "assertion failed%s%.*s", text->length ? ": " : "", (int)text->length,
                        text_data(text));
}

status szl_check_frame(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    if (args->o && args->o->state == OBJECT_FROZEN)
        return machine_fail(m, "\"%s\" is part of a static value, so it is read-only",
                            (const char *)data);
    return OK;
}

/* ---- The world ---- */

static status read_clock(machine *m, const void *data, const word *args, word *result) {
    (void)m, (void)data, (void)args;
    result->i = clock_nanoseconds(CLOCK_REALTIME) / 1000;
    return OK;
}

static status load(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    const char *path = arena_strndup(&m->heap, text_data(text_at(args)), text_at(args)->length);
    int error = !path ? ENOMEM
                : szl_context_of(m)->world->is_sealed
                    ? EPERM
                    : buffer_read_file(szl_scratch(m), path, INT32_MAX);
    if (error && error != ENOMEM)
        return machine_fault(m, "cannot read %s: %s", path, strerror(error));
    return error ? ERR_MEMORY : szl_scratch_text(m, result);
}

static status read_variable(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    const char *name = arena_strndup(&m->heap, text_data(text_at(args)), text_at(args)->length);
    const char *found = name ? getenv(name) : NULL;
    if (!found)
        return name ? machine_fault(m, "the environment has no %s", name) : ERR_MEMORY;
    text_ref bytes;
    TRY(text_copy(m, found, strlen(found), &bytes));
    return szl_string_of_utf8(m, &bytes, result);
}

const szl_function szl_other_functions[] = {
    {"rand", "", 'f', draw_fraction, 0},
    {"nrand", "i", 'i', draw_below, 0},
    {"highbit", "w", 'i', high_bit, 0},
    {"isnan", "f", 'b', classify, 1 << FP_NAN},
    {"isinf", "f", 'b', classify, 1 << FP_INFINITE},
    {"isfinite", "f", 'b', classify, 1 << FP_ZERO | 1 << FP_SUBNORMAL | 1 << FP_NORMAL},
    {"isnormal", "f", 'b', classify, 1 << FP_NORMAL},
    {"now", "", 't', read_clock, 0},
    {"load", "s", 'y', load, 0},
    {"getenv", "s", 's', read_variable, 0},
    {0}};
