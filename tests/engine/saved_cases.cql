-- The cases that record_states.py saves in mid-stream: every operator with state, in each form.
--
-- A case is a line `-- NAME: OPTIONS` and its text. A lone query is copied to out.csv; anything with
-- a semicolon runs as it is. `s` and `q` are streams, `names` is a fixed table, and `$ALL`, `$OVER`
-- and `$NUMERIC` stand for the lists of aggregates in record_states.py.

-- range
select k, n from s [range 20]
-- now
rstream(select k, p from s [now])
-- rows
select k, n, b, ts from s [rows 5]
-- rows-slide
select k, n from s [rows 5 slide 3]
-- partitioned-rows
select k, n from s [partition by k rows 2]
-- partitioned-rows-two-keys
select k, a, n from s [partition by k, a rows 1]
-- partitioned-rows-slide
select k, n from s [partition by k rows 3 slide 2]
-- slide
select k, n from s [range 30 slide 20]
-- slide-with-gaps
select k, count(*) from s [range 10 slide 25] group by k
-- slides-joined
select k, count(*), max(ask) from s [range 20 slide 20] join q [range 20 slide 20] using (k) group by k
-- slides-totalled
select max(c) from (select count(*) as c from s [range 40 slide 20] group by k)
-- session
select k, n from s [session 5]
-- session-partitioned
select a, p from s [partition by a session 15]
-- session-aggregates
select k, $ALL from s [partition by k session 12] group by k
-- session-having
rstream(select a, count(*), sum(n) from s [partition by a session 25] group by a having count(*) >= 2)
-- session-other-groups
select b, count(*), max(p) from s [partition by k session 9] group by b

-- total
select $ALL from s
-- total-by-key
select k, $ALL from s group by k
-- total-many-keys
select a, count(*), sum(n), max(p) from s group by a
-- total-two-keys
select k, b, count(*), avg(p) from s group by k, b
-- total-undeclared
select k, a, count(*), sum(n), avg(p) from 's.csv' where k <> 'y' group by k, a
-- total-filtered
select sum(n) from s where k = 'x'
-- total-wide-sums
select k, sum(p * pow(10, n % 60 - 30)), var_pop(p * pow(10, n % 60 - 30)) from s group by k
-- total-nested
select c, count(*) from (select a, count(*) as c from s group by a) group by c
-- total-bare-column
select k, n, max(p) from s group by k
-- running: --emit changes
select b, $ALL from s group by b
-- aggregates-range
select b, $ALL from s [range 25] group by b
-- aggregates-range-no-key
istream(select count(*), sum(p), min(k), median(n) from s [range 25])
-- aggregates-rows
select $ALL from s [rows 9 slide 4]
-- aggregates-partitioned-rows
istream(select k, $ALL from s [partition by k rows 4] group by k)
-- aggregates-any-order
istream(select b, $ALL from s [partition by k rows 3] group by b)
-- aggregates-numbered
select first(n), last(n), drift(n) from (select n from s [range 12] where n > 9 union all select n from s [rows 3])
-- aggregates-of-aggregates
select max(t), min(t), median(t), count(distinct t) from (select sum(n) as t from s [range 30] group by k)
-- aggregates-final: --emit final
select k, count(*), max(p), median(n) from s [range 150] group by k
-- tumbling
select k, $ALL from s [range 40 slide 40] group by k
-- tumbling-bars
rstream(select k, min(p), max(p), sum(n), sum(p * n) / sum(n) from s [range 1 minute slide 1 minute] group by k)
-- tumbling-percentile
rstream(select k, percentile(p, 0.99) from s [range 1 minute slide 1 minute] group by k)
-- hopping
select k, $NUMERIC, min(k), last(k), arg_max(k, p) from s [range 60 slide 20] group by k
-- hopping-spread
rstream(select k, count(*), max(p), stddev_pop(p) from s [range 100 slide 10] group by k)
-- hopping-uneven
select count(*), sum(n), min(p) from s [range 50 slide 20]
-- hopping-all
select b, $ALL from s [range 60 slide 20] group by b
-- hopping-count-distinct
rstream(select count(distinct a) from s [range 60 slide 15])
-- hopping-count-distinct-by-key
rstream(select k, count(distinct a), sum(n) from s [range 60 slide 15] group by k)
-- hopping-median
select k, median(p) from s [range 60 slide 20] group by k
-- hopping-no-aggregate
select distinct k from s [range 20 slide 10]
-- hopping-joined
select name, sum(n) from s [range 40 slide 20] join names using (k) group by name
-- hopping-changes: --emit changes
select k, sum(n) from s [range 40 slide 20] group by k
-- two-slides
rstream(select x, y from (select sum(n) as x from s [range 30 slide 30]), (select sum(n) as y from s [range 40 slide 20]))

-- distinct
select distinct k, b from s
-- distinct-range
select distinct k from s [range 10]
-- union
select a from s union select n % 20 from s
-- union-all
select k, p from s union all select k, ask from q
-- except
select k from s [range 15] except select k from q [rows 2]
-- intersect
select k from s [range 15] intersect select k from q [range 15]
-- except-final
select a from s except select n from s
-- limit
select k, n from s limit 70
-- limit-offset
select k, n from s limit 40 offset 45
-- limit-reached
select k, n from s limit 5
-- limit-of-window
select k, n from s [range 20] limit 2
-- istream
istream(select k from s [rows 3])
-- dstream
dstream(select k, n from s [range 20])
-- rstream
rstream(select k, b from s [rows 3])
-- rstream-groups
rstream(select b, count(*) from s [range 20] group by b order by 2, 1)
-- final-rows: --emit final
select k, n from s [partition by k rows 12]
-- window-on-istream
select sum(c) from (istream(select count(*) as c from s [range 10])) [rows 4]

-- sort
select k, n, p from s order by p, n
-- sort-text
select k, ts, b from s order by k desc, b
-- sort-groups
select a, sum(n) as t from s group by a order by t desc, a
-- sort-limit
select k, p from s order by p desc limit 7
-- sort-limit-offset
select k, p from s order by k, p limit 7 offset 4
-- top-running: --emit changes
select k, p from s order by p desc limit 3
-- top-range
select k, p from s [range 30] order by p desc, k limit 2
-- top-range-offset
select k, p from s [range 30] order by k, p limit 2 offset 1
-- top-of-groups
select a, sum(n) as t from s [range 40] group by a order by t desc, a limit 3
-- top-tumbling
rstream(select a, sum(n) as volume from s [range 1 minute slide 1 minute] group by a order by volume desc, a limit 4)
-- top-hopping
rstream(select a, sum(n) as volume from s [range 60 slide 20] group by a order by volume desc, a limit 4)
-- top-hopping-ties
rstream(select a, count(*) as c from s [range 60 slide 20] group by a order by c desc limit 4)
-- top-hopping-rows
select k, p from s [range 60 slide 20] order by p desc limit 3
-- top-hopping-changes: --emit changes
select a, sum(n) as t from s [range 60 slide 20] group by a order by t desc, a limit 3
-- top-rows-slide
select k, p from s [rows 12 slide 7] order by p limit 3
-- top-sessions
select k, p from s [partition by k session 12] order by p limit 2
-- top-each-key-tumbling
select k, a, sum(n) as t from s [range 60 slide 60] group by k, a qualify row_number() over (partition by k order by t desc, a) <= 2
-- ranks-final
select k, n, row_number() over w, rank() over w, dense_rank() over w from s window w as (partition by k order by n % 5)
-- ranks-final-bounded
select k, n from s qualify rank() over (partition by k order by n % 5 desc) <= 2
-- ranks-final-dense
select k, n from s qualify dense_rank() over (order by n % 7) <= 2
-- ranks-final-groups
select k, a, rank() over (partition by k order by sum(n)) from s group by k, a
-- ranks-running: --emit changes
select k, n from s qualify row_number() over (partition by k order by n desc) <= 2
-- ranks-range
select k, n, row_number() over w, rank() over w, dense_rank() over w from s [range 12] window w as (partition by b order by n % 4)
-- ranks-range-bounded
select k, n from s [range 30] qualify rank() over (partition by k order by n % 4) = 1
-- ranks-hopping
select k, n, rank() over (partition by b order by n % 4) from s [range 40 slide 20]
-- ranks-no-order
select k, row_number() over (partition by k) from s
-- first-of-each-key
select a, p from s qualify row_number() over (partition by a order by ts) = 1
-- first-of-each-key-undeclared
select a, p from 's.csv' qualify row_number() over (partition by a order by ts) = 1
-- first-of-each-key-changes: --emit changes
select a, p from s qualify row_number() over (partition by a order by ts) <= 2
-- last-of-each-key
select a, p from s qualify row_number() over (partition by a order by ts desc) = 1

-- over-ranks
select k, row_number() over w, rank() over w, dense_rank() over w from s window w as (partition by b order by ts)
-- over-lag
select lag(p) over w, lag(k, 3, 'none') over w, lag(ts, 2) over w from s window w as (partition by b order by ts)
-- over-jumps
select k, p from s qualify p - lag(p) over (partition by k order by ts) > 0.5
-- over-median
select k, median(p) over (partition by k order by ts rows 6 preceding) from s
-- over-velocity
select a, n from s qualify count(*) over (partition by a order by ts range interval '1' minute preceding) >= 2
-- over-rows
select $OVER from s window w as (partition by k order by ts rows 3 preceding)
-- over-rows-before
select $OVER from s window w as (order by ts rows between 5 preceding and 2 preceding)
-- over-range
select $OVER from s window w as (partition by k order by ts range 30 preceding)
-- over-range-before
select $OVER from s window w as (partition by b order by ts range between 30 preceding and 5 preceding)
-- over-all-rows
select $OVER from s window w as (partition by k order by ts rows unbounded preceding)
-- over-all-rows-before
select sum(n) over w, max(k) over w from s window w as (order by ts rows between unbounded preceding and 2 preceding)
-- over-all-peers
select $OVER from s window w as (partition by b order by ts)
-- over-second-key
select n, lag(n) over (order by ts, n desc) from s
-- over-partition
select k, n, sum(n) over (partition by k), count(*) over () from s
-- over-partition-range
select k, n, max(n) over (partition by k) from s [range 15]

-- join-range
select n, ask from s [range 10] join q [range 15] using (k)
-- join-left
select n, ask from s [rows 3] left join q [range 8] on s.k = q.k and ask < p
-- join-full
select n, ask from s [range 6] full join q [partition by k rows 1] on s.k = q.k
-- join-any-order
select n, ask from s [partition by b rows 2] join q [partition by size rows 1] using (k)
-- join-null-keys
select n, ask from s [range 8] join q [rows 4] on s.k is q.k
-- join-cross
select n, ask from s [rows 2], q [rows 1]
-- join-unbounded
select n, ask from s join q on s.k = q.k and p = ask
-- join-inequality
select n, ask from s [range 8] join q [range 20] on s.k = q.k and p > ask
-- join-band
select n, ask from s [range 8] left join q [rows 8] on ask between p - 0.5 and p + 0.5
-- join-self
select x.n, y.n from s as x join s as y on x.a = y.a and x.k = y.k and x.ts < y.ts
-- join-three
select x.n, y.n, ask from s [rows 2] as x join s [range 9] as y using (k) join q [rows 3] using (k)
-- join-table
select name, n from s left join names using (k)
-- join-table-groups
select name, sum(n) from s join names using (k) group by name
-- join-own-aggregate
select k, p from s join (select k, avg(p) as mean from s group by k) using (k) where p > mean
-- join-own-aggregate-groups
select k, count(*), max(p - mean) from s join (select k, avg(p) as mean from s group by k) using (k) where p > mean group by k
-- join-left-final
select n, ask from s left join q on s.k = q.k and p = ask
-- join-tumbling
select k, t, u from (select k, sum(n) as t from s [range 30 slide 30] group by k) join (select k, max(ask) as u from q [range 30 slide 30] group by k) using (k)
-- mark-in
select k, n from s [range 10] where k in (select k from q [range 10])
-- mark-not-in
select k, n from s [range 10] where k not in (select k from q [rows 2])
-- mark-exists
select k, n from s [range 10] where not exists (select 1 from q [range 20] where q.k = s.k and ask > p)
-- mark-final
select n from s where n not in (select n + 1 from s where n > 0)
-- mark-semi-final
select k, n from s where a in (select a from s where n > 80)
-- mark-threshold
select k, p from s [range 20] where p > (select avg(p) from s [range 40])
-- mark-threshold-by-key
select k, p from s [range 20] as x where p >= (select max(p) from s [rows 12] as y where x.k = y.k)
-- mark-threshold-final
select k, p from s where p > (select avg(p) from s)
-- scalar-subquery
select n, (select ask from q [rows 1]) from s [rows 2]

-- lookup-pairs
rstream(select s.k, p from s [now], q [range 60 seconds] where s.k = q.k and p = ask)
-- lookup-left
rstream(select n, ask from s [now] left join q [rows 4] using (k))
-- lookup-inequality
rstream(select n, ask from s [now] join q [range 20] on s.k = q.k and p < ask)
-- lookup-mark
rstream(select n from s [now] where k in (select k from q [range 10]))
-- lookup-table
rstream(select name, n from s [now] join names using (k))
-- lookup-as-of
rstream(select s.k, p, ask from s [now], q [partition by k rows 1] where s.k = q.k and p <= ask)
-- lookup-as-of-text
rstream(select x.n, y.k, y.ts from s [now] as x join s [partition by b rows 1] as y on x.b is y.b)
-- lookup-as-of-left
rstream(select n, ask from s [now] left join q [partition by k rows 1] using (k))
-- lookup-moving
rstream(select t.k, mean, high from s [now] as t, (select k, avg(p) as mean, max(p) as high from s [partition by k rows 5] group by k) as w where t.k = w.k)
-- lookup-breakout
rstream(select t.k, t.p, c from s [now] as t, (select k, max(p) as high, count(*) as c from s [range 1 minute] group by k) as w where t.k = w.k and t.p >= high)
-- lookup-own-rows
rstream(select w.* from q [now] join (select k, $NUMERIC from s [partition by k rows 4] group by k) as w using (k))
-- lookup-range
rstream(select w.* from q [now] join (select k, $NUMERIC from s [range 40] group by k) as w using (k))
-- lookup-range-filtered
rstream(select w.* from q [now] join (select k, median(p), drift(p), sum(n) from s [range 40] where n > 20 group by k having count(*) > 1) as w using (k))
-- lookup-rows
rstream(select w.* from q [now] join (select k, $NUMERIC from s [rows 12] group by k) as w using (k))
-- lookup-now
rstream(select n, c from s [now] join (select k, count(*) as c from s [now] group by k) using (k))
-- lookup-no-key
rstream(select n, mean from s [now], (select avg(p) as mean from s [range 30]))
-- lookup-unbounded
rstream(select w.* from q [now] join (select k, $ALL from s group by k) as w using (k))
-- lookup-text-range
rstream(select w.* from q [now] join (select k, $ALL from s [range 40] group by k) as w using (k))
-- lookup-other-partition
rstream(select w.* from q [now] join (select k, max(p), first(n), median(p) from s [partition by b rows 5] group by k) as w using (k))
-- lookup-filtered-rows
rstream(select w.* from q [now] join (select k, min(p), sum(n) from s [rows 12] where b group by k) as w using (k))
-- lookup-slide
rstream(select w.* from q [now] join (select k, min(p), sum(n) from s [range 40 slide 20] group by k) as w using (k))

-- shared-windows
copy (select sum(n) from s [range 20]) to 'out.1.csv';
copy (select k, max(p) from s [range 20] group by k) to 'out.2.csv';
copy (select sum(n) from s [range 20]) to 'out.3.csv';
copy (select k, count(*) from s group by k) to 'out.4.csv';
copy (rstream(select n, ask from s [now] join q [partition by k rows 1] using (k))) to 'out.5.csv';
-- unshared-windows: --set share=off
copy (select sum(n) from s [range 20]) to 'out.1.csv';
copy (select k, max(p) from s [range 20] group by k) to 'out.2.csv';
-- not-reordered: --set reorder=off
select k, sum(n) from s [range 20] where n > 30 group by k
-- reordered
select k, sum(n) from s [range 20] where n > 30 group by k
-- views
create view recent as select * from s [rows 6];
create stream peaks as istream(select k, max(p) as high from recent group by k);
copy (select k, count(*) from peaks [range 30 slide 30] group by k) to 'out.csv';
-- inserted-table
create table bands (low integer, label text);
insert into bands values (0, 'low'), (1, 'a rather high band');
copy (select label, n from s join bands on low = n / 50) to 'out.csv';

-- in-undeclared
select k, sum(n), max(ts) from 's.csv' [range 30 slide 30] group by k
-- in-quoted
select k, count(*), avg(p) from 'quoted.csv' group by k
-- in-half-a-line
select k, sum(n) from 'torn.csv' [range 30 slide 30] group by k
-- in-semicolons
select k, sum(p) from 'german.csv' [range 30 slide 30] group by k
-- in-utf-16
select k, sum(n) from 'wide.tsv' [range 30 slide 30] group by k
-- in-no-header: --columns ts,k,a,n,p,b
select k, sum(n) from 'bare.csv' [range 30 slide 30] group by k
-- in-json
select k, count(*), avg(p) from 's.jsonl' group by k
-- in-json-nested
select "more.a", sum(n) from 's.jsonl' [range 30 slide 30] group by 1
-- in-gzip
select k, count(*), avg(p) from 's.csv.gz' group by k
-- in-gzip-json
select k, sum(n) from 's.jsonl.gz' [range 30 slide 30] group by k
-- in-pattern: --pattern '\[(?<ts>[^]]+)\] "(?<k>[^"]*)" (?<n>\d+)'
rstream(select k, count(*), sum(n) from 's.log' [range 1 minute slide 1 minute] group by k)
-- in-sqlite-table
select name, n from s join 'names.db' using (k)
-- in-sqlite-stream
select k, sum(n) from 's.db' [range 30 slide 30] group by k
-- in-changing-table
select k, count(*), min(n) from 'changes.csv' group by k
-- in-row-time: --time row
select sum(n) from 's.csv' [rows 4]
-- in-epoch-milliseconds
select k, sum(n) from 'epoch.csv' [range 30 seconds slide 30 seconds] group by k
-- in-late-rows
select k, sum(n) from 'late.csv' [range 30 slide 30] group by k
-- in-lateness: --lateness 20s
rstream(select k, n from 'late.csv' [now])
-- in-too-little-lateness: --lateness 4s
select k, sum(n) from 'late.csv' [range 12] group by k
-- in-lateness-unbounded: --lateness unbounded
select k, n, lag(n) over (order by ts) from 'late.csv'
-- in-rejects: --rejects out.rejects --max-gap 1h
select k, sum(n) from 'faulty.csv' [range 30 slide 30] group by k

-- out-formats
copy (select * from s) to 'out.tsv';
copy (select * from s [rows 2]) to 'out.jsonl';
copy (select k, n from s) to 'out.excel' with (format = 'excel');
copy (select k, n from s) to 'out.txt' with (delimiter = '|', header = false);
-- out-gzip
copy (select k, sum(n) from s [range 30 slide 30] group by k) to 'out.csv.gz';
-- out-sqlite
copy (select * from s) to 'out.db';
copy (select k, sum(n) from s [range 30 slide 30] group by k) to 'out.db' with (table = 'bars');
-- out-stdout
select k, sum(n) from s [range 30 slide 30] group by k;
-- out-stdout-json: --format jsonl
select k, n from s [rows 2];
-- out-stdout-table: --format table
select k, count(*) from s group by k;
-- out-stdout-two-results
select k, count(*) from s group by k;
select k, n from s where n > 80;

-- program.brooklet
output out;
input s;
(kept, $recent) <- Recall(s, $recent);
(summed, $total) <- Add(kept, $total);
(out) <- Show(summed, $total);
def Recall(r, recent) = {
  val entry = ({key: r.k, size: r.n * 1}, r.p * 1, true, null)
  val all = if (recent ?? []).len() < 70 { (recent ?? []) + [entry] } else { [entry] }
  ([{oldest: all[0].0.key, size: all[0].0.size, first: all[0].1, kept: all.len()}], all)
}
def Add(r, total) = { ([r], (total ?? 0) + r.kept) }
def Show(r, total) = { [{oldest: r.oldest, size: r.size, first: r.first, total: total}] }
-- two-inputs.brooklet
output out;
input s, q;
(out, $ask) <- Compare(s, q, $ask);
def Compare(r, port, ask) = {
  if port == 1 { ([{gap: r.p - (ask ?? 0)}], ask) } else { ([], r.ask * 1) }
}
