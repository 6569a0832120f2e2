"""polars_peer.py WORKLOAD FILE...: prints Polars's answer as CSV, through its lazy interface."""

import sys
from collections.abc import Callable

import polars as pl

ms, size = pl.col("ms"), pl.col("bytes")
MINUTE_END = (pl.col("ts").dt.truncate("1m") + pl.duration(minutes=1)).alias("edge")


def total(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.filter(pl.col("host") == "web-007").select(size.sum())


def filter_rows(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.filter(ms > 8, pl.col("status") != 404).select("host", ms, size / ms)


def groups(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("user").agg(pl.len(), size.sum(), ms.max())


def quoted(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by("agent", "host").agg(pl.len(), ms.mean())


def tumble(requests: pl.LazyFrame) -> pl.LazyFrame:
    return requests.group_by(MINUTE_END, "host").agg(
        n=pl.len(), best=ms.min(), worst=ms.max(), size=size.mean()
    )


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
        loads, on="ts", by="host", check_sortedness=False
    )
    return joined.filter(pl.col("cpu") > 95)


QUERIES: dict[str, Callable[..., pl.LazyFrame]] = {
    "filter": filter_rows,
    **{f.__name__: f for f in (total, groups, quoted, tumble, hop, moving, spikes)},
    "asof": asof,
}

if __name__ == "__main__":
    frames = [pl.scan_csv(f, schema_overrides={"ts": pl.Datetime("us")}) for f in sys.argv[2:]]
    QUERIES[sys.argv[1]](*frames).sink_csv(sys.stdout.buffer)
