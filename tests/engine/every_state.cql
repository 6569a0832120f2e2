-- Each kind of state, over one stream. Every result has one order, so files can be compared.
create stream events (ts integer, k text, v real) from 'events.csv' with (lateness = '3s');
create table labels (k text, label text);
insert into labels values ('key 1', 'one'), ('a rather long key 2', 'two');

def spread(xs: Vec[f64]): f64 = {
  var total = 0.0;
  for x in xs { total += x; }
  var squares = 0.0;
  for x in xs { squares += (x - total / xs.len()).pow(2); }
  squares / xs.len()
}
def drift(xs: Vec[f64]): f64 = {
  var level = 0.0;
  for x in xs { level = (x - level).abs(); }
  level
}

copy (select k, count(*), sum(v), min(v), first(v), stddev(v) from events [range 30 slide 10]
      group by k order by k) to 'out.panes.csv';
copy (select max(v), avg(v), median(v), count(distinct k) from events [range 20])
      to 'out.range.csv';
copy (istream(select spread(v), drift(v) from events [rows 7 slide 2])) to 'out.defs.csv';
copy (select k, count(*) from events [partition by k session 6] group by k order by k)
      to 'out.sessions.jsonl';
copy (select a.v, b.v from events [rows 3] a left join events [range 5] b on a.k = b.k and a.v < b.v
      order by 1, 2) to 'out.join.csv';
copy (rstream(select e.k, label, top from events [now] e
              join (select k, max(v) as top from events [partition by k rows 4] group by k) t using (k)
              left join labels using (k) order by 1)) to 'out.lookup.csv';
copy (select k, v from events [range 15] order by v desc, k limit 2) to 'out.top.csv';
copy (select k from events [range 9] except select k from events [rows 2] order by 1)
      to 'out.except.csv';
copy (select lag(v) over w, sum(v) over (partition by k order by ts rows 3 preceding) from events
      window w as (order by ts)) to 'out.over.csv';
copy (select k, sum(v) from events [range 50 slide 50] group by k order by k) to 'out.totals.db';
copy (rstream(select e.k, top, mean from events [now] e
              join (select k, max(v) as top, avg(v) as mean from events [range 25] group by k) t
              using (k) order by 1)) to 'out.lookup-range.csv';
copy (rstream(select e.k, low from events [now] e
              join (select k, min(v) as low from events [rows 9] group by k) t using (k) order by 1))
      to 'out.lookup-rows.csv';
copy (rstream(select e.k, q.v from events [now] e join events [partition by k rows 1] q using (k)
              order by 1)) to 'out.as-of.csv';
copy (select first(v), last(v) from (select v from events [range 12] where v > 9
      union all select v from events [rows 3])) to 'out.numbered.csv';
copy (select distinct k, round(v / 20) as band from events) to 'out.distinct.csv';
copy (select k, v from events limit 70) to 'out.limit.csv';
copy (select k, median(v) from events [range 20 slide 5] group by k order by k)
      to 'out.median.csv';
copy (select k, v from events [partition by k rows 3 slide 2] order by 1, 2) to 'out.rows.tsv';
copy (select k, v from events [range 20 slide 15] order by 1, 2) to 'out.slide.csv';
copy (rstream(select k, v, rank() over (partition by k order by v) as place from events [range 8]
              order by 1, 2)) to 'out.ranks.csv';
copy (select count(*), max(b.v) from events [range 20 slide 20] a
      join events [range 20 slide 20] b using (k)) to 'out.instants.csv';
copy (select v, lead(k, 2) over (partition by k order by ts), nth_value(k, 2) over near,
             sum(v) over (order by ts rows between unbounded preceding and 2 following), max(v) over near
      from events window near as (partition by k order by ts range between 9 preceding and 4 following))
      to 'out.ahead.csv';
copy (select k, v, lag(v) over (partition by k order by v) from events [range 12] order by 1, 2, 3)
      to 'out.partitions.csv';
copy (select a.v, b.v, c.v from events a asof join events b on a.k = b.k and a.ts > b.ts
      asof left join events c on a.k = c.k and a.ts + 4 <= c.ts) to 'out.asof.csv';
copy (select _time as t, unnest([k, 'all']), count(*) from events [range 20 slide 10]
      group by 2 order by all) to 'out.unnest.csv';
copy (select distinct on (k) k, v from events) to 'out.firsts.csv';

copy (select * from events match_recognize (partition by k order by ts
      measures match_number() as n, A.v as start, sum(U.v) as total
      pattern (A U+) within 15 define U as v > prev(v))) to 'out.pattern.csv';
copy (select * from events match_recognize (partition by k order by ts measures classifier() as c
      all rows per match pattern (A B+) define B as v < A.v and sum(B.v) < 150))
      to 'out.recalled.csv';

-- Only the end is wanted.
copy (select k, v, avg(v) over (order by v range between 3 preceding and 3 following) from events
      order by 1, 2) to 'out.sorted-frames.csv';
copy (select k, v from events order by v, k) to 'out.sorted.csv';
copy (select k, count(*), avg(v), corr(v, ts), arg_max(ts, v) from events group by k order by k)
      to 'out.total.csv';
copy (select v from events where v not in (select v + 1 from events where v > 0)) to 'out.final.csv';
copy (select v from events where v not in (select v + 1 from events where v > 0) limit 9)
      to 'out.limited.csv';
copy (rstream(select count(*) from events [range 30 slide 10 offset 3] a, events [range 1 month] b
              where a.ts = b.ts)) to 'out.offset.csv';
copy (select k, string_agg(v, ' '), string_agg(ts order by v), mode(v), ema(v, 0.3), rate(v),
             kurtosis(v), quantile_disc(v, 0.5), approx_count_distinct(v)
      from events [range 12] group by k order by k) to 'out.series.csv';
copy (select mode(k), ema(v, 0.3), time_weighted_avg(v) from events [partition by k rows 2])
      to 'out.unordered.csv';
copy (select approx_quantile(v, 0.9), approx_count_distinct(v), increase(v), regr_slope(v, ts)
      from events [range 300 slide 10]) to 'out.sketches.csv';
copy (select k, grouping(k), first(ts order by v), last(ts order by v desc), string_agg(ts order by v)
      from events group by rollup (k) order by 1, 2) to 'out.ordered.csv';
copy (select count(distinct k) over (order by ts rows 3 preceding) from events) to 'out.different.csv';
