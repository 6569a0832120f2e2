#include "tests/property/functions.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/testing.h"

typedef struct {
    double x, y; /* With one argument, y is x. */
} point;

/* The rows that have no NULL; there is at least one. NaN stands for NULL. */
typedef double formula(point *rows, size_t count);

/* The trials' values lie well within this fixed point, so only the total is rounded. */
static double exact_sum(point *rows, size_t count) {
    __int128 total = 0;
    for (size_t i = 0; i < count; i++)
        total += (__int128)ldexp(rows[i].x, 84);
    return ldexp((double)total, -84);
}

static double exact_avg(point *rows, size_t count) {
    return exact_sum(rows, count) / (double)count;
}

static double covar_pop(point *rows, size_t count) {
    double mean = exact_avg(rows, count), total = 0;
    for (size_t i = 0; i < count; i++)
        total += (rows[i].x - mean) * (rows[i].y - rows[0].y);
    return total / (double)count;
}

static double var_samp(point *rows, size_t count) {
    return count > 1 ? covar_pop(rows, count) * (double)count / (double)(count - 1) : NAN;
}

static int compare_x(const void *a, const void *b) {
    double left = ((const point *)a)->x, right = ((const point *)b)->x;
    return (left > right) - (left < right);
}

static double interpolate(point *rows, size_t count, double share) {
    qsort(rows, count, sizeof *rows, compare_x);
    double position = share * (double)(count - 1);
    double low = rows[(size_t)position].x, high = rows[(size_t)ceil(position)].x;
    return low + (high - low) * (position - floor(position));
}

static double median(point *rows, size_t count) {
    return interpolate(rows, count, 0.5);
}

static double percentile(point *rows, size_t count) {
    return interpolate(rows, count, rows->y);
}

/* x where y is least. */
static double at_least(point *rows, size_t count) {
    size_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = rows[i].y < rows[best].y ? i : best;
    return rows[best].x;
}

typedef struct {
    const char *name;
    formula *finish;
    bool whole; /* The result is an integer. */
} function;

static bool read_point(int count, sqlite3_value **arguments, point *p) {
    sqlite3_value *x = arguments[0], *y = arguments[count - 1];
    *p = (point){sqlite3_value_double(x), sqlite3_value_double(y)};
    return sqlite3_value_type(x) != SQLITE_NULL && sqlite3_value_type(y) != SQLITE_NULL;
}

static void keep_row(sqlite3_context *context, int count, sqlite3_value **arguments) {
    buffer *rows = sqlite3_aggregate_context(context, sizeof *rows);
    point p;
    if (!rows->data)
        *rows = text_new();
    if (read_point(count, arguments, &p))
        buffer_append(rows, &p, sizeof p);
}

/* A row leaves a frame. */
static void drop_row(sqlite3_context *context, int count, sqlite3_value **arguments) {
    buffer *rows = sqlite3_aggregate_context(context, sizeof *rows);
    point p, *found = (point *)rows->data;
    if (!read_point(count, arguments, &p))
        return;
    while (found->x != p.x || found->y != p.y)
        found++;
    rows->length -= sizeof p;
    *found = *(point *)(rows->data + rows->length);
}

static void give_value(sqlite3_context *context) {
    const function *f = sqlite3_user_data(context);
    buffer *rows = sqlite3_aggregate_context(context, sizeof *rows);
    if (!rows->length)
        return;
    double result = f->finish((point *)rows->data, rows->length / sizeof(point));
    if (f->whole)
        sqlite3_result_int(context, (int)result);
    else
        sqlite3_result_double(context, result);
}

static void give_result(sqlite3_context *context) {
    give_value(context);
    buffer_free(sqlite3_aggregate_context(context, sizeof(buffer)));
}

void functions_register(sqlite3 *db) {
    static const function all[] = {
        {"exact_sum", exact_sum, false},   {"exact_avg", exact_avg, false},
        {"covar_pop", covar_pop, false},   {"var_pop", covar_pop, false},
        {"var_samp", var_samp, false},     {"median", median, false},
        {"percentile", percentile, false}, {"at_least", at_least, true},
    };
    for (const function *f = all; f < all + COUNT_OF(all); f++)
        assert_int_equal(sqlite3_create_window_function(db, f->name, -1, SQLITE_UTF8, (void *)f,
                                                        keep_row, give_result, give_value, drop_row,
                                                        NULL),
                         SQLITE_OK);
}
