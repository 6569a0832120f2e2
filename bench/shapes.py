"""More questions, as a user of DuckDB or Flink would write them. None is special to cql.

Where cql has a window, DuckDB is given the fastest form that we know."""

from workloads import MINUTE_END, STANDARD, Workload, plain

SORTS = {
    "sort": plain(
        "sort every row by numbers",
        "select ms, bytes, client from requests order by ms desc, bytes, client",
        ordered=True,
    ),
    "sort-text": plain(
        "sort every row by text",
        "select user, host, ts from requests order by user, ts",
        ordered=True,
    ),
    "sort-long": plain(
        "sort by long text", "select url, ts from visits order by url, ts desc", ordered=True
    ),
    "sort-limit": plain(
        "the hundred slowest rows",
        "select * from requests order by ms desc, ts limit 100",
        ordered=True,
    ),
    "sort-groups": plain(
        "sort a million groups",
        """select client, sum(bytes) as sent from requests
           group by client order by sent desc, client""",
        ordered=True,
    ),
    "top-groups": plain(
        "the twenty largest of 250,000 groups",
        "select user, count(*) as n from requests group by user order by n desc, user limit 20",
        ordered=True,
    ),
}

RANKS = {
    "rank-top": plain(
        "the three slowest rows of each host",
        """select host, user, ms from requests
           qualify row_number() over (partition by host order by ms desc, ts) <= 3""",
    ),
    "rank-keys": plain(
        "the two largest rows of each of 250,000 keys",
        """select user, bytes from requests
           qualify rank() over (partition by user order by bytes desc) <= 2""",
    ),
    "rank-all": plain(
        "every row's rank within its host",
        "select host, ms, dense_rank() over (partition by host order by ms) from requests",
    ),
    "rank-groups": plain(
        "each host's five busiest users",
        """select * from (select host, user, sum(bytes) as sent from requests group by host, user)
           qualify rank() over (partition by host order by sent desc) <= 5""",
    ),
    "latest": plain(
        "the last row of each of a million keys",
        """select client, ts, status from requests
           qualify row_number() over (partition by client order by ts desc) = 1""",
    ),
}

GROUPS = {
    "distinct": plain(
        "distinct on three columns", "select distinct host, status, user from requests"
    ),
    "distinct-rows": plain(
        "distinct on every column", "select count(*) from (select distinct * from requests) as d"
    ),
    "distinct-count": plain(
        "two distinct counts", "select count(distinct client), count(distinct user) from requests"
    ),
    "distinct-groups": plain(
        "a distinct count for each host",
        "select host, count(distinct user) from requests group by host",
    ),
    "text-keys": plain(
        "250,000 groups by text",
        "select user, count(*), avg(ms), min(ts), max(agent) from requests group by user",
    ),
    "long-keys": plain(
        "groups by long text, by Zipf's law",
        "select url, count(*), avg(seconds) from visits group by url",
    ),
    "hot-key": plain(
        "groups, nine rows in ten in one",
        "select tenant, count(seconds), sum(seconds), max(seconds) from visits group by tenant",
    ),
    "two-keys": plain(
        "nearly a group for each row",
        "select client, host, count(*), sum(bytes) from requests group by client, host",
    ),
    "having": plain(
        "a million groups, few printed",
        "select client, avg(ms) from requests group by client having sum(bytes) > 150000",
    ),
    "nested": plain(
        "groups of groups",
        """select n, count(*), avg(sent)
           from (select client, count(*) as n, sum(bytes) as sent
                 from requests group by client) as c
           group by n""",
    ),
    "by-hour": plain(
        "groups by an expression of time",
        """select date_trunc('hour', ts) as hour_start, status, count(*), avg(ms)
           from requests group by hour_start, status""",
    ),
    "moments": plain(
        "spread and correlation of 250,000 groups",
        """select user, stddev_samp(ms), covar_pop(ms, bytes) from requests
           group by user having count(*) > 2""",
    ),
    "medians": plain(
        "medians of 200 groups",
        "select host, median(ms), median(bytes) from requests group by host",
    ),
    "medians-keys": plain(
        "medians of 250,000 groups", "select user, median(ms) from requests group by user"
    ),
    "extreme-text": plain(
        "the least and greatest of long text",
        "select tenant, min(url), max(url) from visits group by tenant",
    ),
    "arg-max": plain(
        "each user's latest host",
        "select user, arg_max(host, ts), arg_min(ms, ts) from requests group by user",
    ),
}

EXPRESSIONS = {
    "copy": plain("print every row", "select * from requests"),
    "wide-copy": plain(
        "print a fifth of the rows, of 42 columns", "select * from wide where m1 < 2000"
    ),
    "wide-sums": plain(
        "twenty aggregates of 42 columns",
        f"""select host, {", ".join(f"avg(m{c}) as a{c}" for c in range(1, 41, 2))}
            from wide group by host""",
    ),
    "case": plain(
        "a pivot with case",
        """select case when ms < 2 then 'fast' when ms < 20 then 'usual' else 'slow' end as speed,
                  sum(case when status = 200 then bytes else 0 end) as sent,
                  count(*) filter (where status in (404, 500)) as failed
           from requests group by speed""",
    ),
    "strings": plain(
        "text functions on every row",
        """select upper(agent) || '@' || substr(host, 5) as who, length(user) as letters,
                  replace(user, 'u', 'user-') as name from requests""",
    ),
    "like": plain(
        "like, over long text",
        "select count(*), sum(seconds) from visits where url like '%/help/%7.html%'",
    ),
    "split": plain(
        "groups by a part of long text",
        "select split_part(url, '/', 4) as section, count(*) from visits group by section",
    ),
    "regexp": plain(
        "groups by a regular expression",
        """select regexp_extract(url, 'org/([a-z]+)/', 1) as section, count(*)
           from visits group by section""",
    ),
    "routes": plain(
        "groups by a rewritten URL",
        """select regexp_replace(url, '[0-9]+', 'N', 'g') as route, count(*)
           from visits group by route""",
    ),
    "printf": plain(
        "printf, padding and a digest on every row",
        """select printf('%s took %.1f ms', host, ms::double) as line, lpad(user, 12, '.') as who,
                  md5(user) as digest from requests""",
    ),
    "json-text": plain(
        "a value inside JSON text",
        """select sum(try_cast(json_extract_string(concat('{"a":[', bytes, ']}'), '$.a[0]')
                               as bigint)) from requests""",
    ),
    "strftime": plain(
        "groups by a formatted time",
        "select strftime('at %H:%M', ts) as label, count(*) from requests group by label",
    ),
}

JOINS = {
    "join-small": plain(
        "a join with 200 rows, then groups",
        """select region, count(*), avg(ms / cores) from requests join hosts using (host)
           group by region""",
    ),
    "join-large": plain(
        "a join with 900,000 rows, then groups",
        """select country, plan, count(*), sum(bytes) from requests join clients using (client)
           group by country, plan""",
    ),
    "join-left": plain(
        "a left join with 900,000 rows, printed",
        "select user, ms, country from requests left join clients using (client)",
    ),
    "join-own": plain(
        "rows far above their host's mean",
        """select r.host, r.ms from requests as r
           join (select host, avg(ms) as mean from requests group by host) as m on r.host = m.host
           where r.ms > 5 * m.mean""",
    ),
    "join-own-keys": plain(
        "each client's largest row, by a join",
        """select r.client, r.host from requests as r
           join (select client, max(bytes) as most from requests group by client) as m
           on r.client = m.client and r.bytes = m.most""",
    ),
    "join-groups": plain(
        "a join of two files' groups",
        """select r.host, slowest, busiest
           from (select host, max(ms) as slowest from requests group by host) as r
           join (select host, max(cpu) as busiest from loads group by host) as l
           on r.host = l.host""",
    ),
    "join-self": plain(
        "a self-join: what follows a client's error",
        """select b.status, count(*) from requests as a join requests as b on a.client = b.client
           where a.status = 500 and b.ts > a.ts group by b.status""",
    ),
    "join-interval": plain(
        "a client's pairs of rows within a minute",
        """select a.client, a.host, b.host from requests as a join requests as b
           on a.client = b.client and b.ts > a.ts and b.ts <= a.ts + interval '1' minute""",
    ),
    "join-text": plain(
        "a join on long text",
        """select n, count(*) from visits as v
           join (select url, count(*) as n from visits group by url) as p on v.url = p.url
           group by n""",
    ),
    "join-full": plain(
        "a full join of a table and groups",
        """select count(*), count(c.client), count(r.client) from clients as c
           full join (select client, count(*) as n from requests group by client) as r
           on c.client = r.client""",
    ),
    "join-streams": plain(
        "a join of two large files",
        """select count(*), sum(cpu) from requests as r
           join loads as l on r.host = l.host and r.ms = l.ping where r.ms > 15""",
    ),
    "semi": plain(
        "rows of users who had an error",
        """select agent, count(*) from requests
           where user in (select user from requests where status = 500 and ms > 20)
           group by agent""",
    ),
    "anti": plain(
        "rows of unknown clients",
        """select host, count(*) from requests as r
           where not exists (select 1 from clients as c where c.client = r.client) group by host""",
    ),
    "not-in": plain(
        "clients with no error",
        """select count(*) from clients
           where client not in (select client from requests where status = 404)""",
    ),
    "above-mean": plain(
        "rows above the mean of all",
        "select count(*) from requests where ms > (select avg(ms) from requests)",
    ),
    "correlated": plain(
        "a correlated subquery",
        """select count(*) from requests as r
           where bytes > (select avg(bytes) from requests as o where o.user = r.user)""",
    ),
    "share": plain(
        "each row's share of its user's total",
        "select user, bytes / sum(bytes) over (partition by user) from requests",
    ),
}

SETS = {
    "union-all": plain(
        "groups over two files",
        """select host, count(*), avg(x)
           from (select host, ms as x from requests union all select host, ping from loads) as u
           group by host""",
    ),
    "union": plain(
        "the distinct keys of two files",
        "select client from requests union select client from clients",
    ),
    "except": plain(
        "clients with no request", "select client from clients except select client from requests"
    ),
    "intersect": plain(
        "users with two kinds of row",
        """select user from requests where status = 404
           intersect select user from requests where status = 304""",
    ),
}

FIVE_MINUTES = "partition by host order by ts range interval '5' minute preceding"
FRAMES = {
    "lag-keys": plain(
        "lag over a million keys",
        "select client, bytes - lag(bytes) over (partition by client order by ts) from requests",
    ),
    "lead-keys": plain(
        "lead over a million keys",
        "select client, bytes - lead(bytes) over (partition by client order by ts) from requests",
    ),
    "lead-hosts": plain(
        "lead, where the workload jumps has lag",
        """select host, ms from requests
           qualify ms - lead(ms) over (partition by host order by ts) > 40.005""",
    ),
    "centred": plain(
        "a mean of the rows on both sides",
        """select host, avg(ms) over near from requests
           window near as (partition by host order by ts
                           rows between 5 preceding and 5 following)""",
    ),
    "asof-join": plain(
        "the workload asof, written as an as-of join",
        """select r.ts, r.host, r.ms, l.cpu
           from requests as r asof join loads as l on r.host = l.host and r.ts >= l.ts
           where l.cpu > 95""",
    ),
    "lag-text": plain(
        "lag of long text, with one hot key",
        """select tenant, url from visits
           qualify url = lag(url) over (partition by tenant order by ts)""",
    ),
    "running": plain("one running total", "select ts, sum(bytes) over (order by ts) from requests"),
    "running-keys": plain(
        "running totals of 250,000 keys",
        """select user, sum(bytes) over w, row_number() over w from requests
           window w as (partition by user order by ts)""",
    ),
    "frame-keys": plain(
        "moving aggregates of 250,000 keys",
        """select user, avg(bytes) over w, max(ms) over w from requests
           window w as (partition by user order by ts rows 9 preceding)""",
    ),
    "frame-percentile": Workload(
        "each host's 90th percentile of the last five minutes",
        f"select host, percentile(ms, 0.9) over ({FIVE_MINUTES}) from requests",
        f"select host, quantile_cont(ms, 0.9) over ({FIVE_MINUTES}) from requests",
    ),
    "frame-score": plain(
        "outliers against the last five minutes",
        f"""select host, ms from requests window w as ({FIVE_MINUTES})
            qualify ms > avg(ms) over w + 3 * stddev_samp(ms) over w""",
    ),
}


def hops(rows: str, minutes: int, select: str, rest: str = "") -> str:
    """DuckDB's hopping window: each of `rows`, which have an `edge`, in every window it is in."""
    return f"""select edge + to_minutes(later) as moved, {select}
               from ({rows}), (select unnest(range({minutes})) as later) group by all {rest}"""


PAGE_MINUTES = f"select {MINUTE_END} as edge, url, count(*) as c from visits group by all"
WINDOWS = {
    "tumble-keys": Workload(
        "one-minute windows of 250,000 keys",
        """select user, count(*), sum(bytes)
           from requests [range 1 minute slide 1 minute] group by user""",
        f"select {MINUTE_END} as edge, user, count(*), sum(bytes) from requests group by all",
    ),
    "tumble-seconds": Workload(
        "one-second windows by host",
        """select host, count(*), avg(ms)
           from requests [range 1 second slide 1 second] group by host""",
        """select date_trunc('second', ts) + interval 1 second, host, count(*), avg(ms)
           from requests group by all""",
    ),
    "tumble-distinct": Workload(
        "each host's distinct users, every minute",
        """select host, count(distinct user)
           from requests [range 1 minute slide 1 minute] group by host""",
        f"select {MINUTE_END}, host, count(distinct user) from requests group by all",
    ),
    "tumble-rank": Workload(
        "each host's three slowest rows, every minute",
        """select host, ms from requests [range 1 minute slide 1 minute]
           qualify rank() over (partition by host order by ms desc) <= 3""",
        f"""select {MINUTE_END} as edge, host, ms from requests
            qualify rank() over (partition by edge, host order by ms desc) <= 3""",
    ),
    "tumble-join": Workload(
        "a join of two streams' minutes",
        """select host, slowest, busiest
           from (select host, max(ms) as slowest
                 from requests [range 1 minute slide 1 minute] group by host)
           join (select host, max(cpu) as busiest
                 from loads [range 1 minute slide 1 minute] group by host) using (host)""",
        f"""select edge, host, slowest, busiest
            from (select {MINUTE_END} as edge, host, max(ms) as slowest from requests group by all)
            join (select {MINUTE_END} as edge, host, max(cpu) as busiest from loads group by all)
            using (edge, host)""",
    ),
    "tumble-above": Workload(
        "rows above their host's mean of the minute",
        """select host, count(*) from requests [range 1 minute slide 1 minute]
           join (select host, avg(bytes) as mean
                 from requests [range 1 minute slide 1 minute] group by host) using (host)
           where bytes > mean group by host""",
        f"""select edge, host, count(*)
            from (select {MINUTE_END} as edge, host from requests
                  qualify bytes > avg(bytes) over (partition by edge, host))
            group by all""",
    ),
    "tumble-highest": Workload(
        "the largest rows of each minute",
        """select client, bytes from requests [range 1 minute slide 1 minute]
           where bytes = (select max(bytes) from requests [range 1 minute slide 1 minute])""",
        f"""select {MINUTE_END} as edge, client, bytes from requests
            qualify bytes = max(bytes) over (partition by edge)""",
    ),
    "hop-keys": Workload(
        "hopping windows of 250,000 keys",
        """select user, count(*), sum(bytes) from requests [range 5 minutes slide 1 minute]
           group by user having count(*) > 3""",
        hops(
            f"""select {MINUTE_END} as edge, user, count(*) as n, sum(bytes) as b
                from requests group by all""",
            5,
            "user, sum(n), sum(b)",
            "having sum(n) > 3",
        ),
    ),
    "hop-top": Workload(
        "the ten most visited pages of the last five minutes",
        """select url, count(*) as n from visits [range 5 minutes slide 1 minute]
           group by url order by n desc, url limit 10""",
        f"""from ({hops(PAGE_MINUTES, 5, "url, sum(c) as n")})
            qualify row_number() over (partition by moved order by n desc, url) <= 10""",
    ),
    "hop-median": Workload(
        "each host's median of the last five minutes",
        "select host, median(ms) from requests [range 5 minutes slide 1 minute] group by host",
        hops(f"select {MINUTE_END} as edge, host, ms from requests", 5, "host, median(ms)"),
    ),
    "sliding-keys": Workload(
        "each row with its user's last ten minutes",
        """rstream(select user, mean from requests [now]
                   join (select user, avg(bytes) as mean from requests [range 10 minutes]
                         group by user) using (user))""",
        """select ts, user, avg(bytes) over (partition by user order by ts
                                             range interval 599999999 microseconds preceding)
           from requests""",
    ),
    "sliding-join": Workload(
        "a self-join of the last minute",
        """istream(select a.client, a.host, b.host
                   from requests [range 1 minute] as a join requests [range 1 minute] as b
                   on a.client = b.client and a.ts < b.ts)""",
        """select b.ts, a.client, a.host, b.host from requests as a join requests as b
           on a.client = b.client where a.ts < b.ts and b.ts - a.ts < interval 1 minute""",
    ),
    "counts-stream": Workload(
        "each user's count, whenever it changes",
        "istream(select user, count(*) from requests group by user)",
        "select ts, user, row_number() over (partition by user order by ts) from requests",
    ),
}

# DuckDB has no match_recognize, so it is given the same question in window functions.
PATTERNS = {
    "pattern": Workload(
        "each host's dips: a row, some falls, and some rises",
        """select host, count(*), sum(top) from requests match_recognize (
               partition by host order by ts measures last(UP.bytes) as top
               after match skip to last UP pattern (A DOWN+ UP+)
               define DOWN as bytes < prev(bytes), UP as bytes > prev(bytes))
           group by host""",
        """select host, count(*), sum(bytes)
           from (select *, lead(move) over w as next,
                        last_value(nullif(move, 1) ignore nulls) over w as before_rises
                 from (select ts, host, bytes,
                              coalesce(sign(bytes - lag(bytes) over w), 0) as move
                       from requests window w as (partition by host order by ts))
                 window w as (partition by host order by ts))
           where move = 1 and next is distinct from 1 and before_rises = -1 group by host""",
    ),
} | {
    name: Workload(
        f"{pattern}, which is exponential for backtracking",
        f"""select count(*) from requests match_recognize (
                partition by host order by ts measures B.ts as at pattern ({pattern})
                define A as status <> 500, B as status = 500)""",
        "select count(*) from requests where status = 500",
    )
    for name, pattern in {"pattern-either": "(A | A)* B", "pattern-nested": "(A*)* B"}.items()
}

SHAPES = SORTS | RANKS | GROUPS | EXPRESSIONS | JOINS | SETS | FRAMES | WINDOWS | PATTERNS
WORKLOADS = STANDARD | SHAPES
