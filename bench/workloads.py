"""The questions that every engine is asked. polars_peer.py has them under the same names."""

from typing import NamedTuple


class Workload(NamedTuple):
    about: str
    cql: str
    duckdb: str
    files: tuple[str, ...] = ("requests",)


def plain(about: str, sql: str, file: str = "requests") -> Workload:
    return Workload(about, sql, sql, (file,))


WORKLOADS = {
    "total": plain(
        "one sum under a filter", "select sum(bytes) from requests where host = 'web-007'"
    ),
    "filter": plain(
        "filter, compute and print",
        "select host, ms, bytes / ms from requests where ms > 8 and status <> 404",
    ),
    "groups": plain(
        "250,000 groups", "select user, count(*), sum(bytes), max(ms) from requests group by user"
    ),
    "quoted": plain(
        "groups, over quoted fields",
        "select agent, host, count(*), avg(ms) from quoted group by agent, host",
        "quoted",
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
        ("requests", "loads"),
    ),
}
