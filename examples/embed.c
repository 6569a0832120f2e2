/* embed.c: a standing query inside a program. It prints each sensor's mean for every ten seconds.
 *
 *     cc embed.c $(pkg-config --cflags --libs cql) && ./a.out */
#include <stdio.h>
#include <string.h>

#include <cql.h>

static const char SCRIPT[] =
    "create stream readings (ts integer, sensor text, celsius real);"
    "select sensor, avg(celsius) from readings [range 10 slide 10] group by sensor order by sensor";

static int print_mean(void *context, cql_event event, const cql_result *result) {
    (void)context;
    if (event != CQL_ROW)
        return 0;
    cql_value time = cql_row_value(result, CQL_TIME_COLUMN);
    cql_value sensor = cql_row_value(result, 0), mean = cql_row_value(result, 1);
    printf("before %.0f s: %.*s %.2f\n", time.real, (int)sensor.length, sensor.text, mean.real);
    return 0;
}

static cql_status push_reading(cql *db, int64_t time, const char *sensor, double celsius) {
    cql_value row[] = {{.type = CQL_INTEGER, .integer = time},
                       {.type = CQL_TEXT, .text = sensor, .length = strlen(sensor)},
                       {.type = CQL_REAL, .real = celsius}};
    return cql_push(db, "readings", row, 1);
}

static cql_status watch(cql *db) {
    const char *lines = "4,cellar,10.5\n7,attic,22\n";
    cql_status status = cql_register(db, SCRIPT, NULL, print_mean, NULL);
    /* Rows go in as values, or as CSV. */
    if (status == CQL_OK)
        status = push_reading(db, 1, "attic", 21.5);
    if (status == CQL_OK)
        status = cql_push_csv(db, "readings", lines, strlen(lines));
    /* The first window closes when time passes it, even with no row. */
    if (status == CQL_OK)
        status = cql_advance(db, "readings", (cql_value){.type = CQL_INTEGER, .integer = 12});
    if (status == CQL_OK)
        status = push_reading(db, 15, "attic", 23);
    /* The last one closes when the stream ends. */
    return status == CQL_OK ? cql_end(db, "readings") : status;
}

int main(void) {
    cql *db = cql_open();
    if (!db)
        return 1;
    cql_status status = watch(db);
    if (status != CQL_OK)
        fprintf(stderr, "%s\n", cql_error(db));
    cql_close(db);
    return status != CQL_OK;
}
