/* Fails each allocation of a job in turn. The job must then give CQL_ERR_MEMORY, or else its usual
 * answer, and leak nothing. */
#include <stdio.h>
#include <string.h>

#include "engine/handle.h"
#include "tests/support/host.h"

typedef cql_status job(host *h, const char *script);

static void write_inputs(void) {
    file_write("s.csv", "ts,k,v\n1,a key too long to be inline,1\n2,b,2.5\n2,b,\n4,c,x\n7,b,4\n");
    file_write("r.jsonl",
               "{\"ts\": 1, \"k\": \"b\", \"w\": {\"n\": 3}}\n{\"ts\": 5, \"k\": \"c\"}\n");
    file_write("t.csv", "ts,k\n0,a key too long to be inline\n2,d\n");
    remove("run.state");
}

/* Gives whether the job made that many allocations. */
static bool fail_one(job *run_job, const char *script, long number, buffer *answer) {
    host h;
    write_inputs();
    host_open(&h, "");
    h.db->mem.fail_after = number;
    cql_status outcome = run_job(&h, script);
    bool was_reached = h.db->mem.fail_after == 0;
    if (number == 0)
        buffer_puts(answer, h.out.data);
    bool is_refusal = number && outcome == CQL_ERR_MEMORY && strstr(cql_error(h.db), "memory");
    bool is_right = is_refusal || (outcome == CQL_OK && strcmp(h.out.data, answer->data) == 0);
    if (!is_right)
        print_error("%s%s\n", h.out.data, cql_error(h.db));
    size_t leaked = handle_close(h.db);
    if (leaked || !is_right)
        print_error("allocation %ld of: %s\n", number, script);
    buffer_free(&h.out);
    buffer_free(&h.notices);
    assert_true(is_right);
    assert_int_equal(leaked, 0);
    return was_reached;
}

static void fail_each(job *run_job, const char *script) {
    buffer answer = text_new();
    long number = 0;
    while (fail_one(run_job, script, number, &answer))
        number++;
    assert_true(number > 10 && answer.length > 0);
    buffer_free(&answer);
}

static const char *const QUERIES[] = {
    "select upper(k) || 'a text that needs room', v / 2 from s where k regexp '^[ab]'",
    "select k, sum(v), max(k), median(v), count(distinct v) from s [range 3] group by k",
    "select k, stddev(v), first(k), min(v) from s [range 4 slide 2] group by k order by k",
    "select string_agg(k), mode(k), ema(v, 0.5), rate(v), approx_count_distinct(k) from s [rows 3]",
    "select string_agg(k || ', and more room' order by v), kurtosis(v) from s [range 3]",
    "select approx_quantile(v, 0.5), approx_count_distinct(v), rate(v) from s [range 4 slide 2]",
    "select k, count(*) from s [partition by k session 2] group by k",
    "dstream(select distinct k from s [partition by k rows 2 slide 2])",
    "select s.k, \"w.n\" from s [rows 2] full join 'r.jsonl' [range 3] r on s.k = r.k",
    "rstream(select m from s [now] join (select k, max(v) m from s [rows 3] group by k) using (k))",
    "select k from s [rows 2] o where v not in (select v from s [now] i where i.k <> o.k)",
    "select k from s [rows 1] union select k from s [now] except select 'b'",
    "select k, rank() over (order by v) from s [rows 3] order by k, v limit 2",
    "select lag(k) over (order by ts), max(v) over (order by ts rows 1 preceding) from s",
    "select k, _file from '[rs].*' [rows 2]",
};

static void queries(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++)
        fail_each(host_execute, QUERIES[i]);
}

static void brooklet_programs(void **state) {
    (void)state;
    fail_each(host_execute, "output o; input s; (o) <- F(s); def F(x) = [{k: x.k + x.k}, x]");
    fail_each(host_execute, "output o; input s, t; ($a, $b) <- Keep(t, $a); (o) <- Pair(s, $b);"
                            "def Keep(x, a) = ((a ?? []) + [x], x.k);"
                            "def Pair(x, b) = [{k: x.k, b: b}, {k: b}]");
}

static cql_status run_sawzall(host *h, const char *script) {
    cql_status outcome = cql_bind(h->db, "s", "s.csv");
    return outcome == CQL_OK ? cql_execute(h->db, script, "s.szl", host_event, h) : outcome;
}

static cql_status resume_sawzall(host *h, const char *script) {
    cql_status outcome = cql_set(h->db, "state", "run.state");
    if (outcome == CQL_OK)
        outcome = run_sawzall(h, script);
    file_append("s.csv", "8,c,1\n");
    return outcome == CQL_OK ? run_sawzall(h, script) : outcome;
}

static void sawzall_scripts(void **state) {
    (void)state;
    file_write("types.szl", "type Tree = {name: string, kids: array of Tree};");
    fail_each(
        run_sawzall,
        "include \"types.szl\" static t: Tree = {string(T\"Jan 1 00:00 2000\"), {}};"
        "s := uppercase(string(input)); left: string; s[0] = 'x'; m := {s: {1.5}};"
        "f: function(n: int): string { return function(): string { return s[n:$]; }(); };"
        "when (k: each string; def(m[k])) emit stdout <- format(\"%s %9q\", t, f(1));"
        "emit stdout <- string(saw(s, submatch `(,)`, s[0:0] + `\\w`, rest left)) + left +"
        "  formattime(\"%F\", 0T, \"America/Argentina/Salta\") + string(splitcsvline(input));");
    fail_each(resume_sawzall,
              "f := sawzall(string(input), `[^,]+`); k := f[1];"
              "a: table sum[string] of {int, map[string] of float}; emit a[k] <- {1, {k: 0.5}};"
              "b: table top(2) of string weight int; emit b <- k weight 1;"
              "c: table maximum(2) of array of string weight string; emit c <- f weight k;"
              "d: table quantile(3) of string; emit d <- k; e: table sum of int; emit e <- 1;"
              "g: table collection[int] of s: string format(\"<%s>\", s); emit g[1] <- k;");
}

static cql_status resume_streamit(host *h, const char *text) {
    cql_status outcome = cql_set(h->db, "state", "run.state");
    if (outcome == CQL_OK)
        outcome = cql_bind(h->db, "t", "t.csv");
    for (int run = 0; run < 2 && outcome == CQL_OK; run++) {
        outcome = cql_execute(h->db, text, "t.str", host_event, h);
        file_append("t.csv", "3,e\n4,f\n");
    }
    return outcome;
}

static void streamit_programs(void **state) {
    (void)state;
    fail_each(resume_streamit,
              "struct In { int ts; } struct Out { float[2] a; } static { int[2] w = {1, 2}; }"
              "In->Out pipeline P { int n = 9; println(\"a text that needs room\" + n);"
              "  add In->float filter { work pop * push * { int x = pop().ts + pop().ts;"
              "    for (int i = 0; i < n; i++) push(x * w[i % 2]); } }"
              "  add float->float filter { work peek n pop 1 push 1 { float s;"
              "    for (int i = 0; i < n; i++) s += peek(i); push(s); pop(); } }"
              "  add feedbackloop { join roundrobin; split roundrobin; enqueue 1; }"
              "  add splitjoin { split duplicate; add FileWriter<float>(\"f\");"
              "    add Pair(w); join roundrobin(0, 1); } }"
              "float->Out filter Pair(int[2] k) { Out o; float f(float x) { return x * k[1]; }"
              "  work pop 1 push 1 { o.a[iter() % 2] = f(pop()); push(o); } }");
}

static void defs(void **state) {
    (void)state;
    fail_each(
        host_execute,
        "def f(rs: Vec[R]) = rs.fold(0, fun(s, r) = s.max(r.v)) +"
        "  rs.fold(0, fun(s, r) = s + if r.k == \"b\" { (r.v - rs.len()).pow(3) } else { 0 });"
        "def g(rs: Vec[R]) = rs.fold(\"\", fun(s, r) = s + r.k);"
        "select f(s), g(s) from s [rows 2]");
}

static void statements(void **state) {
    (void)state;
    fail_each(host_execute,
              "create table t (a integer, b text); insert into t values (1, 'x'), (1 + 1, 'y');"
              "create view w as select a from t; select sum(a) from w; drop view w;"
              "copy (select * from s) to 'out.jsonl.gz'; copy (select * from s) to 'out.db';"
              "select count(*) from s; select k from s;"
              "explain select k from s [now]; explain brooklet select k from s [now]");
    fail_each(host_execute, "copy (select k, sum(v) from s [rows 3] group by k) to 'out.prom';"
                            "copy (select k from s [rows 2]) to 'out.db' (mode current);"
                            "copy (select k from s limit 1) to program ':' (each); select 1");
    fail_each(host_execute, "def mean(xs: Vec[f64]): f64 = {"
                            "  var t = 0.0; for x in xs { t += x; } t / xs.len() }"
                            "def off(xs: Vec[f64]): f64 = {"
                            "  var t = 0.0; for x in xs { t = (t - x).abs(); } t }"
                            "select mean(v), off(v) from s [rows 2]");
}

#define STEP(call)                                                                                 \
    do {                                                                                           \
        cql_status outcome = (call);                                                               \
        if (outcome != CQL_OK)                                                                     \
            return outcome;                                                                        \
    } while (0)

static cql_status resume_from_file(host *h, const char *script) {
    STEP(cql_set(h->db, "state", "run.state"));
    STEP(cql_set(h->db, "lateness", "2s"));
    STEP(host_execute(h, script));
    file_append("s.csv", "8,c,1\n");
    return host_execute(h, script);
}

/* Every operator saves and loads its state. */
static void checkpoints(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++)
        fail_each(resume_from_file, QUERIES[i]);
}

static cql_status push_and_restore(host *h, const char *query) {
    const void *bytes = NULL;
    size_t size = 0;
    char saved[1 << 14];
    cql_value row[] = {{.type = CQL_INTEGER, .integer = 3}, {CQL_TEXT, .text = "c", .length = 1}};
    STEP(host_register(h, "create stream p (ts integer, k text)"));
    STEP(cql_describe(h->db, "p", host_event, h));
    STEP(host_register(h, query));
    STEP(cql_push_csv(h->db, "p", "1,a\n2,", 6));
    STEP(cql_push_csv(h->db, "p", "b\n", 2));
    STEP(cql_save(h->db, &bytes, &size));
    assert_true(size <= sizeof saved);
    memcpy(saved, bytes, size);
    STEP(cql_stop(h->db, 0));
    STEP(cql_restore(h->db, saved, size));
    STEP(host_register(h, query));
    STEP(cql_push(h->db, "p", row, 1));
    STEP(cql_pump(h->db, -1, 0));
    return cql_end(h->db, "p");
}

static void standing_queries(void **state) {
    (void)state;
    fail_each(push_and_restore, "select max(k) from p [rows 2]");
}

/* The parcels for the group of the long key, each after its size. */
typedef struct {
    buffer bytes;
    int group;
} kept_parcels;

static int keep_parcel(void *context, cql_event event, const cql_result *result) {
    kept_parcels *kept = context;
    size_t size;
    const char *bytes = cql_bytes(result, &size);
    if (event == CQL_PARCEL && !kept->group && memmem(bytes, size, "inline", 6))
        kept->group = cql_parcel_group(result);
    if (event == CQL_PARCEL && kept->group && cql_parcel_group(result) == kept->group) {
        buffer_append(&kept->bytes, &size, sizeof size);
        buffer_append(&kept->bytes, bytes, size);
    }
    return 0;
}

#define THEN(call) (outcome = outcome == CQL_OK ? (call) : outcome)

static cql_status read_then_work(host *h, const char *script) {
    kept_parcels kept = {text_new(), 0};
    buffer plan = text_new();
    const void *bytes = NULL;
    size_t size = 0;
    cql_status outcome = cql_divide(h->db, CQL_READER, script, NULL, keep_parcel, &kept);
    if (THEN(cql_save(h->db, &bytes, &size)) == CQL_OK)
        buffer_append(&plan, bytes, size);
    THEN(cql_pump(h->db, -1, CQL_UNTIL_IDLE));
    THEN(cql_restore(h->db, plan.data, plan.length));
    THEN(cql_divide(h->db, CQL_WORKER, script, NULL, host_event, h));
    THEN(cql_open_group(h->db, kept.group, NULL, 0));
    THEN(cql_open_group(h->db, kept.group - 1, NULL, 0));
    for (size_t at = 0; at < kept.bytes.length; at += sizeof size + size) {
        memcpy(&size, kept.bytes.data + at, sizeof size);
        THEN(cql_receive(h->db, 0, kept.bytes.data + at + sizeof size, size));
    }
    THEN(cql_save_group(h->db, kept.group, &bytes, &size));
    THEN(cql_stop(h->db, 0));
    buffer_free(&kept.bytes);
    buffer_free(&plan);
    return outcome;
}

static void parts_of_a_divided_query(void **state) {
    (void)state;
    fail_each(read_then_work, "select upper(k), k, sum(v) from s [range 4 slide 2] group by 1, 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(queries),           SCRATCH_TEST(parts_of_a_divided_query),
        SCRATCH_TEST(brooklet_programs), SCRATCH_TEST(defs),
        SCRATCH_TEST(statements),        SCRATCH_TEST(checkpoints),
        SCRATCH_TEST(standing_queries),  SCRATCH_TEST(sawzall_scripts),
        SCRATCH_TEST(streamit_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
