"""The standard questions, which every engine is asked.

polars_peer.py has them under the same names. shapes.py has more."""

import re
from typing import NamedTuple

REQUESTS = (
    "ts timestamp, host text, user text, client bigint, status bigint, ms double, bytes bigint, "
    "agent text"
)
METRICS = ", ".join(f"m{c} {'bigint' if c % 2 else 'double'}" for c in range(1, 41))
# The peers are told these, so that they spend no time on finding them out. cql is not.
COLUMNS = {
    "requests": REQUESTS,
    "quoted": REQUESTS,
    "loads": "ts timestamp, host text, cpu double, ping double",
    "visits": "ts timestamp, url text, tenant text, seconds bigint",
    "wide": f"ts timestamp, host text, {METRICS}",
    "clients": "client bigint, country text, plan text, credit bigint",
    "access": "ip text, ident text, user text, stamp text, zone text, request text, status bigint, "
    "bytes bigint, referer text, agent text",
    "hosts": "host text, region text, cores bigint",
}
MINUTE_END = "date_trunc('minute', ts) + interval 1 minute"

LOG_TIME = "[%d/%b/%Y:%H:%M:%S"  # The peers split a log at its spaces, which is their fastest way.


class Workload(NamedTuple):
    about: str
    cql: str
    duckdb: str
    suffix: str = ".csv"
    ordered: bool = False  # The order of the rows is part of the answer.


def plain(about: str, sql: str, suffix: str = ".csv", ordered: bool = False) -> Workload:
    return Workload(about, sql, sql, suffix, ordered)


def inputs_of(query: str) -> list[str]:
    return [name for name in COLUMNS if re.search(rf"\b{name}\b", query)]


def columns_of(name: str) -> dict[str, str]:
    return dict(column.split() for column in COLUMNS[name].split(", "))


BY_AGENT = "select agent, count(*), avg(ms) from requests group by agent"
STANDARD = {
    "total": plain(
        "one sum under a filter", "select sum(bytes) from requests where host = 'web-007'"
    ),
    "filter": plain(
        "filter, compute and print",
        "select host, ms, bytes / ms from requests where ms > 8 and status <> 404",
    ),
    "groups": plain(
        "a million groups",
        "select client, count(*), sum(bytes), max(ms) from requests group by client",
    ),
    "quoted": plain(
        "groups, over quoted fields",
        "select agent, host, count(*), avg(ms) from quoted group by agent, host",
    ),
    "tumble": Workload(
        "one-minute windows by host",
        """select host, count(*), min(ms), max(ms), avg(bytes)
           from requests [range 1 minute slide 1 minute] group by host""",
        """select date_trunc('minute', ts) + interval 1 minute as edge,
                  host, count(*), min(ms), max(ms), avg(bytes)
           from requests group by edge, host""",
    ),
    "hop": Workload(
        "five-minute windows every minute",
        """select host, count(*), max(ms), avg(ms)
           from requests [range 5 minutes slide 1 minute] group by host""",
        """select minute + to_minutes(later) as edge, host, sum(n), max(top), sum(total) / sum(n)
           from (select date_trunc('minute', ts) as minute, host,
                        count(*) as n, max(ms) as top, sum(ms) as total
                 from requests group by minute, host),
                (select unnest([1, 2, 3, 4, 5]) as later)
           group by edge, host""",
    ),
    "moving": Workload(
        "each row with its host's last 50",
        """rstream(select r.host, recent.typical, recent.worst
                   from requests [now] as r
                   join (select host, avg(ms) as typical, max(ms) as worst
                         from requests [partition by host rows 50] group by host) as recent
                   using (host))""",
        """select ts, host, avg(ms) over recent, max(ms) over recent from requests
           window recent as (partition by host order by ts rows 49 preceding)""",
    ),
    "spikes": Workload(
        "rows over five times the last minute's mean",
        """rstream(select r.host, r.ms, recent.typical
                   from requests [now] as r
                   join (select host, avg(ms) as typical
                         from requests [range 1 minute] group by host) as recent using (host)
                   where r.ms > 5.0001 * recent.typical)""",
        """select ts, host, ms,
                  avg(ms) over (partition by host order by ts
                                range interval 59999999 microseconds preceding) as typical
           from requests qualify ms > 5.0001 * typical""",
    ),
    "asof": Workload(
        "each row joined to its host's latest load",
        """rstream(select r.host, r.ms, l.cpu
                   from requests [now] as r join loads [partition by host rows 1] as l using (host)
                   where l.cpu > 95)""",
        """select r.ts, r.host, r.ms, l.cpu
           from requests as r asof join loads as l on r.host = l.host and r.ts >= l.ts
           where l.cpu > 95""",
    ),
    "json": plain("groups, over JSON Lines", BY_AGENT, ".jsonl"),
    "gzip": plain("groups, over gzip", BY_AGENT, ".csv.gz"),
    "weblog": Workload(
        "one-minute windows by status, over a web log",
        """select status, count(*), sum(bytes)
           from access [range 1 minute slide 1 minute] group by status""",
        f"""select {MINUTE_END} as edge, status, count(*), sum(bytes)
            from (select *, strptime(stamp, '{LOG_TIME}') as ts from access) group by all""",
        ".log",
    ),
    "uniques": Workload(
        "distinct clients of the last ten minutes, every minute",
        "select count(distinct client) from requests [range 10 minutes slide 1 minute]",
        f"""select edge + to_minutes(later) as moved, count(distinct client)
            from (select distinct {MINUTE_END} as edge, client from requests),
                 (select unnest(range(10)) as later)
            group by moved""",
    ),
    "p99": Workload(
        "each host's 99th percentile, every minute",
        """select host, percentile(ms, 0.99)
           from requests [range 1 minute slide 1 minute] group by host""",
        f"""select {MINUTE_END} as edge, host, quantile_cont(ms, 0.99)
            from requests group by edge, host""",
    ),
    "median": plain(
        "a moving median for each host",
        """select host, median(ms) over recent from requests
           window recent as (partition by host order by ts rows 99 preceding)""",
    ),
    "jumps": plain(
        "rows far above the one before",
        """select host, ms from requests
           qualify ms - lag(ms) over (partition by host order by ts) > 40.005""",
    ),
    "bursts": plain(
        "a count over a range frame, for a million keys",
        """select client, bytes from requests
           qualify count(*) over (partition by client order by ts
                                  range interval '10' minute preceding) >= 3""",
    ),
    "sessions": Workload(
        "sessions of a million keys",
        """select client, count(*), sum(bytes) from requests [partition by client session 5 minutes]
           group by client having count(*) > 2""",
        """select max(ts) + interval 5 minute, client, count(*), sum(bytes)
           from (select *, count(*) filter (where silence >= interval 5 minute)
                           over (partition by client order by ts) as visit
                 from (select *, ts - lag(ts) over (partition by client order by ts) as silence
                       from requests))
           group by client, visit having count(*) > 2""",
    ),
    "top": Workload(
        "the ten busiest clients of each minute",
        """select client, sum(bytes) as sent from requests [range 1 minute slide 1 minute]
           group by client order by sent desc, client limit 10""",
        f"""select {MINUTE_END} as edge, client, sum(bytes) as sent
            from requests group by edge, client
            qualify row_number() over (partition by edge order by sent desc, client) <= 10""",
    ),
    "firsts": Workload(
        "the first row of each of a million keys",
        """select client, ms from requests
           qualify row_number() over (partition by client order by ts) = 1""",
        "select client, arg_min(ms, ts) from requests group by client",
    ),
    "pairs": Workload(
        "each row joined to the last ten seconds of another stream",
        """rstream(select r.host, r.ms from requests [now] as r
                   join loads [range 10 seconds] as l on r.host = l.host and r.ms = l.ping)""",
        """select r.ts, r.host, r.ms
           from requests as r
           join (select *, epoch_ms(ts) // 10000 + unnest([0, 1]) as bucket from loads) as l
           on r.host = l.host and r.ms = l.ping and epoch_ms(r.ts) // 10000 = l.bucket
           where r.ts - l.ts between interval 0 second and interval 10 second""",
    ),
}
