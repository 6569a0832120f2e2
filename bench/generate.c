/* generate.c: the benchmarks' data, the same on every machine. `generate FILE ROWS` prints one of
 * the files that are listed above main, for a race over ROWS requests.
 *
 * Streams have about 500 rows a second. No two rows of a stream have the same time, nor have a
 * request and a load, so every engine must agree on their order. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HOSTS = 200, USERS = 250000, CLIENTS = 1000000, PAGES = 200000, WIDE_COLUMNS = 40 };
enum { MEAN_GAP = 2000 /* microseconds */ };
static const int64_t START = 1709251200LL * 1000000; /* 2024-03-01 */

typedef struct {
    uint64_t random;
    int64_t now;
    char second[32]; /* `now`, to the second. */
    char time[48];
} generator;

/* A linear congruential generator; its high bits give a number from 0 up to 1. */
static double uniform(generator *g) {
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(g->random >> 11) * 0x1p-53;
}

static int below(generator *g, int count) {
    return (int)(uniform(g) * count);
}

/* Low numbers are more likely, as some hosts and users are busier than others. */
static int skewed(generator *g, int count) {
    double share = uniform(g);
    return (int)(share * sqrt(share) * count);
}

/* Zipf's law: a number is as likely as the reciprocal of its rank. */
static int zipf(generator *g, int count) {
    return (int)pow(count, uniform(g));
}

/* Hundredths of a millisecond, with a long tail. */
static int latency(generator *g) {
    return 100 + (int)(1000 * (1 / sqrt(1 - uniform(g)) - 1));
}

/* Moves on by an even number of microseconds. */
static const char *next_time(generator *g) {
    int64_t before = g->now;
    g->now += 2 + 2 * (int64_t)below(g, MEAN_GAP);
    if (!*g->second || g->now / 1000000 != before / 1000000)
        strftime(g->second, sizeof g->second, "%FT%T", gmtime(&(time_t){g->now / 1000000}));
    snprintf(g->time, sizeof g->time, "%s.%06d", g->second, (int)(g->now % 1000000));
    return g->time;
}

typedef enum { PLAIN, QUOTED, JSON } spelling;

static void print_requests_as(generator *g, long rows, spelling how) {
    static const int STATUSES[] = {200, 200, 200, 200, 304, 404, 302, 500};
    static const char *const AGENTS[][2] = {{"chrome", "Chrome (KHTML, like Gecko)"},
                                            {"safari", "Safari, mobile"},
                                            {"firefox", "Firefox"},
                                            {"curl", "curl \"\"8.5\"\", scripted"}};
    static const char *const FORMATS[] = {
        [PLAIN] = "%s,web-%03d,u%06d,%d,%d,%d.%02d,%d,%s\n",
        [QUOTED] = "%s,\"web-%03d\",\"u%06d\",%d,%d,%d.%02d,%d,\"%s\"\n",
        [JSON] = ("{\"ts\":\"%s\",\"host\":\"web-%03d\",\"user\":\"u%06d\",\"client\":%d,"
                  "\"status\":%d,\"ms\":%d.%02d,\"bytes\":%d,\"agent\":\"%s\"}\n")};
    if (how != JSON)
        puts("ts,host,user,client,status,ms,bytes,agent");
    while (rows-- > 0) {
        const char *time = next_time(g);
        int host = skewed(g, HOSTS), user = skewed(g, USERS), client = CLIENTS + below(g, CLIENTS);
        int status = STATUSES[skewed(g, 8)], ms = latency(g), bytes = 200 + skewed(g, 90000);
        printf(FORMATS[how], time, host, user, client, status, ms / 100, ms % 100, bytes,
               AGENTS[skewed(g, 4)][how == QUOTED]);
    }
}

static void print_requests(generator *g, long rows) {
    print_requests_as(g, rows, PLAIN);
}
static void print_quoted(generator *g, long rows) {
    print_requests_as(g, rows, QUOTED);
}
static void print_json(generator *g, long rows) {
    print_requests_as(g, rows, JSON);
}

/* A web server's log, in the combined format. */
static void print_access(generator *g, long rows) {
    while (rows-- > 0) {
        next_time(g);
        int client = below(g, 1 << 16), page = zipf(g, PAGES), size = 200 + skewed(g, 90000);
        int status = below(g, 8) ? 200 : 404;
        printf("10.0.%d.%d - - [%.2s/Mar/2024:%s +0000] \"GET /page/%d HTTP/1.1\" %d %d \"-\" "
               "\"Mozilla/5.0 (X11; Linux)\"\n",
               client / 256, client % 256, g->second + 8, g->second + 11, page, status, size);
    }
}

/* Each host's reports of itself. */
static void print_loads(generator *g, long rows) {
    g->now++;
    puts("ts,host,cpu,ping");
    while (rows-- > 0) {
        const char *time = next_time(g);
        int host = below(g, HOSTS), cpu = below(g, 1000), ping = latency(g);
        printf("%s,web-%03d,%d.%d,%d.%02d\n", time, host, cpu / 10, cpu % 10, ping / 100,
               ping % 100);
    }
}

/* Long text, by Zipf's law; nine rows in ten are of one tenant; a quarter have no `seconds`. */
static void print_visits(generator *g, long rows) {
    static const char *const SECTIONS[] = {"articles", "catalogue/products", "help", "search"};
    puts("ts,url,tenant,seconds");
    while (rows-- > 0) {
        const char *time = next_time(g);
        int page = zipf(g, PAGES), tenant = below(g, 10) ? 0 : below(g, 50000);
        printf("%s,https://www.example.org/%s/page-%d.html?from=newsletter,t%d,", time,
               SECTIONS[page % 4], page, tenant);
        if (below(g, 4))
            printf("%d", below(g, 600));
        putchar('\n');
    }
}

static void print_wide(generator *g, long rows) {
    printf("ts,host");
    for (int c = 1; c <= WIDE_COLUMNS; c++)
        printf(",m%d", c);
    for (rows /= 4; rows > 0; rows--) {
        printf("\n%s", next_time(g));
        printf(",web-%03d", below(g, HOSTS));
        for (int c = 1; c <= WIDE_COLUMNS; c++)
            printf(c % 2 ? ",%d" : ",%d.5", below(g, 10000));
    }
    putchar('\n');
}

/* A table of nine in ten of the clients, in no order; with fewer rows than that, of `rows`. */
static void print_clients(generator *g, long rows) {
    static const char *const PLANS[] = {"free", "basic", "business", "enterprise"};
    puts("client,country,plan,credit");
    for (long i = 0; i < rows && i < CLIENTS / 10 * 9; i++) {
        int country = zipf(g, 150), plan = skewed(g, 4), credit = below(g, 90000);
        printf("%ld,%c%c,%s,%d\n", CLIENTS + i * 611953 % CLIENTS, 'A' + country / 26,
               'A' + country % 26, PLANS[plan], credit);
    }
}

static void print_hosts(generator *g, long rows) {
    (void)rows;
    puts("host,region,cores");
    for (int host = 0; host < HOSTS; host++)
        printf("web-%03d,region-%d,%d\n", host, host % 12, 2 << below(g, 5));
}

static const struct {
    const char *name;
    void (*print)(generator *g, long rows);
    uint64_t seed;
} FILES[] = {{"requests.csv", print_requests, 1}, {"quoted.csv", print_quoted, 1},
             {"requests.jsonl", print_json, 1},   {"loads.csv", print_loads, 2},
             {"visits.csv", print_visits, 3},     {"wide.csv", print_wide, 4},
             {"clients.csv", print_clients, 5},   {"hosts.csv", print_hosts, 6},
             {"access.log", print_access, 7}};

int main(int argc, char **argv) {
    long rows = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; rows > 0 && i < sizeof FILES / sizeof *FILES; i++)
        if (strcmp(argv[1], FILES[i].name) == 0) {
            FILES[i].print(&(generator){.random = FILES[i].seed, .now = START}, rows);
            return fflush(stdout) != 0 || ferror(stdout);
        }
    fputs("usage: generate FILE ROWS\n", stderr);
    return 2;
}
