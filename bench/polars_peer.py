"""polars_peer.py WORKLOAD FILE...: prints Polars's answer as CSV, through its lazy interface.

A workload that has no function here is given to Polars as SQL, which it may refuse."""

import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl
from shapes import WORKLOADS
from workloads import LOG_TIME, columns_of

ms, size = pl.col("ms"), pl.col("bytes")
MINUTE_END = (pl.col("ts").dt.truncate("1m") + pl.duration(minutes=1)).alias("edge")


def total(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.filter(pl.col("host") == "web-007").select(size.sum())


def filter_rows(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.filter(ms > 8, pl.col("status") != 404).select("host", ms, size / ms)


def groups(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("client").agg(pl.len(), size.sum(), ms.max())


def quoted(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("agent", "host").agg(pl.len(), ms.mean())


def tumble(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by(MINUTE_END, "host").agg(
        n=pl.len(), best=ms.min(), worst=ms.max(), size=size.mean()
    )


def weblog(access: pl.LazyFrame) -> pl.LazyFrame:
    timed = access.with_columns(ts=pl.col("stamp").str.to_datetime(LOG_TIME))
    return timed.group_by(MINUTE_END, "status").agg(pl.len(), size.sum())


def hop(requests: pl.LazyFrame) -> pl.LazyFrame:
    minutes = requests.group_by(MINUTE_END, "host").agg(n=pl.len(), top=ms.max(), total=ms.sum())
    return (
        minutes.join(pl.LazyFrame({"later": range(5)}), how="cross")
        .group_by(pl.col("edge") + pl.duration(minutes="later"), "host")
        .agg(pl.sum("n"), pl.max("top"), pl.sum("total") / pl.sum("n"))
    )


def moving(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.select(
        "ts",
        "host",
        typical=ms.rolling_mean(50, min_samples=1).over("host"),
        worst=ms.rolling_max(50, min_samples=1).over("host"),
    )


def spikes(requests: pl.LazyFrame) -> pl.LazyFrame:
    typical = ms.rolling_mean_by("ts", "1m").over("host")
    return requests.select("ts", "host", ms, typical=typical).filter(
        ms > 5.0001 * pl.col("typical")
    )


def asof(requests: pl.LazyFrame, loads: pl.LazyFrame) -> pl.LazyFrame:
    joined = requests.select("ts", "host", ms).join_asof(
        loads.drop("ping"), on="ts", by="host", check_sortedness=False
    )
    return joined.filter(pl.col("cpu") > 95)


def by_agent(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("agent").agg(pl.len(), ms.mean())


def uniques(requests: pl.LazyFrame) -> pl.LazyFrame:
    return (
        requests.select(MINUTE_END, "client")
        .unique()
        .join(pl.LazyFrame({"later": range(10)}), how="cross")
        .group_by(pl.col("edge") + pl.duration(minutes="later"))
        .agg(pl.n_unique("client"))
    )


def p99(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by(MINUTE_END, "host").agg(ms.quantile(0.99, "linear"))


def median(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.select("host", ms.rolling_median(100, min_samples=1).over("host"))


def jumps(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.select("host", ms).filter(ms.diff().over("host") > 40.005)


def bursts(requests: pl.LazyFrame) -> pl.LazyFrame:
    third_last = (pl.col("ts") - pl.col("ts").shift(2)).over("client")
    return requests.filter(third_last <= pl.duration(minutes=10)).select("client", size)


def sessions(requests: pl.LazyFrame) -> pl.LazyFrame:
    gap, client = pl.duration(minutes=5), pl.col("client")
    starts = (client != client.shift()) | (pl.col("ts").diff() >= gap)
    return (
        requests.select("ts", client, size)
        .sort(client, maintain_order=True)
        .group_by(visit=starts.fill_null(True).cum_sum())
        .agg(pl.max("ts") + gap, client.first(), pl.len(), size.sum())
        .filter(pl.col("len") > 2)
        .drop("visit")
    )


def top(requests: pl.LazyFrame) -> pl.LazyFrame:
    return (
        requests.group_by(MINUTE_END, "client")
        .agg(size.sum())
        .group_by("edge")
        .agg(pl.col("client", "bytes").top_k_by(["bytes", "client"], 10, reverse=[False, True]))
        .explode("client", "bytes")
    )


def firsts(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("client").agg(ms.first())


def pairs(requests: pl.LazyFrame, loads: pl.LazyFrame) -> pl.LazyFrame:
    bucket = (pl.col("ts").dt.epoch("s") // 10).alias("bucket")
    twice = pl.concat(loads.select("host", bucket + k, ms="ping", sent="ts") for k in (0, 1))
    age = pl.col("ts") - pl.col("sent")
    return (
        requests.select("ts", "host", ms, bucket)
        .join(twice, on=["host", "ms", "bucket"])
        .filter(age.is_between(pl.duration(seconds=0), pl.duration(seconds=10)))
        .select("ts", "host", ms)
    )


QUERIES: dict[str, Callable[..., pl.LazyFrame]] = {
    "filter": filter_rows,
    "json": by_agent,
    "gzip": by_agent,
    **{f.__name__: f for f in (total, groups, quoted, tumble, hop, moving, spikes, asof, uniques)},
    **{f.__name__: f for f in (p99, median, jumps, bursts, sessions, top, firsts, pairs, weblog)},
}
TYPES = {"timestamp": pl.Datetime, "text": pl.String, "bigint": pl.Int64, "double": pl.Float64}


def scan(name: str, path: str) -> pl.LazyFrame:
    if path.endswith(".parquet"):
        return pl.scan_parquet(path)
    schema = {column: TYPES[kind]() for column, kind in columns_of(name).items()}
    if path.endswith(".log"):
        return pl.scan_csv(path, schema=schema, has_header=False, separator=" ")
    return (pl.scan_ndjson if path.endswith(".jsonl") else pl.scan_csv)(path, schema=schema)


def answer(workload: str, paths: list[str]) -> pl.LazyFrame:
    names = [Path(path).name.split(".")[0] for path in paths]
    frames = {name: scan(name, path) for name, path in zip(names, paths, strict=True)}
    if workload in QUERIES:
        return QUERIES[workload](*frames.values())
    return pl.SQLContext(frames).execute(WORKLOADS[workload].duckdb)


if __name__ == "__main__":
    answer(sys.argv[1], sys.argv[2:]).sink_csv(sys.stdout.buffer)
