"""arrow_race.py WORKLOAD RUNS FILE...: times cql and Polars on the same frames, in one process.

The frames are in Polars's own layout, and each answer ends as one, so Polars converts nothing. It
runs the faster of its two engines. Once the whole answers agree, this prints the least seconds and
CPU seconds of cql, and then those of Polars."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import cql
import polars as pl
from polars.testing import assert_frame_equal
from polars_peer import QUERIES, scan
from workloads import STANDARD


def comparable(answer: pl.DataFrame) -> pl.DataFrame:
    """The columns are matched by position. Reals, which may differ by rounding, sort last."""
    answer = answer.rename({name: str(i) for i, name in enumerate(answer.columns)})
    reals = {name for name, kind in answer.schema.items() if kind.is_float()}
    order = sorted(answer.columns, key=lambda name: name in reals)
    return answer.sort(order)


def cost(work: Callable[[], object]) -> tuple[float, float]:
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - cpu


def main(name: str, runs: int, paths: list[str]) -> None:
    frames = {Path(p).stem: scan(Path(p).stem, p).collect().rechunk() for p in paths}

    def ours() -> pl.DataFrame:
        return pl.DataFrame(cql.query(STANDARD[name].cql, None, **frames))

    def theirs(engine: Literal["in-memory", "streaming"]) -> pl.DataFrame:
        return QUERIES[name](*(frame.lazy() for frame in frames.values())).collect(engine=engine)

    assert_frame_equal(
        comparable(ours()), comparable(theirs("in-memory")), check_dtypes=False, rel_tol=1e-9
    )
    works: list[Callable[[], object]] = [
        ours,
        partial(theirs, "in-memory"),
        partial(theirs, "streaming"),
    ]
    our_costs, *their_costs = zip(*(map(cost, works) for _ in range(runs)), strict=True)
    for costs in (our_costs, sum(their_costs, ())):
        print(*map(min, zip(*costs, strict=True)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
