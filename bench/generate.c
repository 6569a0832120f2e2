/* generate.c: the benchmarks' data, the same on every machine.
 *
 *     generate requests ROWS   ts,host,user,status,ms,bytes,agent: about 500 rows a second
 *     generate quoted ROWS     the same rows with text in quotes, and commas and quotes in that
 *     generate loads ROWS      ts,host,cpu: the hosts' load reports, over the same span
 *
 * No two rows have the same time, even across files, so every engine must agree on their order. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HOSTS = 200, USERS = 250000, MEAN_GAP = 2000 /* microseconds */ };
static const int64_t START = 1709251200LL * 1000000; /* 2024-03-01 */

/* A linear congruential generator; its high bits give a number from 0 up to 1. */
static double uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

/* Low numbers are more likely, as some hosts and users are busier than others. */
static int skewed(uint64_t *state, int count) {
    double share = uniform(state);
    return (int)(share * sqrt(share) * count);
}

/* Moves on by an even number of microseconds, and prints the time. */
static void print_next_time(uint64_t *state, int64_t *now) {
    static char second[32];
    int64_t before = *now;
    *now += 2 + 2 * (int64_t)(uniform(state) * MEAN_GAP);
    if (!*second || *now / 1000000 != before / 1000000)
        strftime(second, sizeof second, "%Y-%m-%dT%H:%M:%S", gmtime(&(time_t){*now / 1000000}));
    printf("%s.%06d,", second, (int)(*now % 1000000));
}

static void print_requests(long rows, bool quoted) {
    static const int STATUSES[] = {200, 200, 200, 200, 304, 404, 302, 500};
    static const char *const AGENTS[][2] = {{"chrome", "Chrome (KHTML, like Gecko)"},
                                            {"safari", "Safari, mobile"},
                                            {"firefox", "Firefox"},
                                            {"curl", "curl \"\"8.5\"\", scripted"}};
    const char *quote = quoted ? "\"" : "";
    uint64_t state = 1;
    int64_t now = START;
    puts("ts,host,user,status,ms,bytes,agent");
    while (rows-- > 0) {
        print_next_time(&state, &now);
        int host = skewed(&state, HOSTS), user = skewed(&state, USERS);
        int status = STATUSES[skewed(&state, 8)];
        int hundredths = 100 + (int)(1000 * (1 / sqrt(1 - uniform(&state)) - 1));
        int bytes = 200 + skewed(&state, 90000);
        printf("%sweb-%03d%s,%su%06d%s,%d,%d.%02d,%d,%s%s%s\n", quote, host, quote, quote, user,
               quote, status, hundredths / 100, hundredths % 100, bytes, quote,
               AGENTS[skewed(&state, 4)][quoted], quote);
    }
}

static void print_loads(long rows) {
    uint64_t state = 2;
    int64_t now = START + 1;
    puts("ts,host,cpu");
    while (rows-- > 0) {
        print_next_time(&state, &now);
        int host = (int)(uniform(&state) * HOSTS), tenths = (int)(uniform(&state) * 1000);
        printf("web-%03d,%d.%d\n", host, tenths / 10, tenths % 10);
    }
}

int main(int argc, char **argv) {
    long rows = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (rows > 0 && strcmp(argv[1], "loads") == 0) {
        print_loads(rows);
    } else if (rows > 0 && (strcmp(argv[1], "requests") == 0 || strcmp(argv[1], "quoted") == 0)) {
        print_requests(rows, strcmp(argv[1], "quoted") == 0);
    } else {
        fputs("usage: generate requests|quoted|loads ROWS\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
