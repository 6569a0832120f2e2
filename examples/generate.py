#!/usr/bin/env python3
"""Writes the example data beside this file. All of it is made up, and the same on every run."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from random import Random
from typing import TypeVar

T = TypeVar("T")
Row = Sequence[object]

FOLDER = Path(__file__).parent
OPENING = datetime(2010, 1, 21, 9, 30, tzinfo=timezone.utc)
COMPANIES = [
    ("AAPL", "Apple", "technology", 208.00),
    ("FNM", "Fannie Mae", "finance", 1.06),
    ("GE", "General Electric", "industry", 16.40),
    ("IBM", "IBM", "technology", 130.50),
]


class Dice:
    """Built on Random.random alone, which every version of Python computes alike."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed).random

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def times(self, until: int, longest_gap: int) -> Iterator[int]:
        second = 0
        while second < until:
            yield second
            second += self.between(1, longest_gap)


def stamp(second: int) -> str:
    return (OPENING + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%S")


def write(name: str, header: str, rows: Iterable[Row]) -> None:
    with (FOLDER / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split(","))
        writer.writerows(rows)


def trades(dice: Dice) -> Iterator[Row]:
    cents = {ticker: round(price * 100) for ticker, _, _, price in COMPANIES}
    for second in dice.times(300, 4):
        ticker = dice.pick(list(cents))
        step = 1 + cents[ticker] // 2000
        cents[ticker] += dice.between(-step, step)
        yield stamp(second), ticker, f"{cents[ticker] / 100:.2f}", 100 * dice.between(1, 20)


def quotes(dice: Dice, longest_gap: int, markup: int) -> Iterator[Row]:
    for second in dice.times(120, longest_gap):
        ticker, _, _, price = dice.pick(COMPANIES[2:])
        yield stamp(second), ticker, f"{price + (markup + dice.between(-8, 8)) / 100:.2f}"


def sensors(dice: Dice) -> Iterator[Row]:
    """Each reports every ten seconds, but the cellar's is silent for a minute and a half."""
    for second in range(0, 240, 10):
        for delay, (name, usual) in enumerate([("attic", 24), ("cellar", 11), ("hall", 19)]):
            if name != "cellar" or not 60 < second < 160:
                yield stamp(second + delay), name, f"{usual + dice.between(-9, 9) / 10:.1f}"


def orders(dice: Dice) -> Iterator[Row]:
    """Some orders are delivered twice."""
    sent: list[Row] = []
    for second in dice.times(40, 6):
        if sent and dice.random() < 0.35:
            yield stamp(second), *dice.pick(sent[-3:])
        else:
            sent.append((1001 + len(sent), dice.pick(["tea", "rice", "salt"]), dice.between(1, 9)))
            yield stamp(second), *sent[-1]


def requests(dice: Dice) -> Iterator[dict[str, object]]:
    """The service falters in its third minute."""
    for second in dice.times(300, 3):
        failed = dice.random() < (0.4 if 120 <= second < 180 else 0.03)
        yield {
            "ts": stamp(second) + "Z",
            "path": dice.pick(["/", "/", "/search", "/search", "/cart", "/login"]),
            "status": dice.pick([500, 503]) if failed else dice.pick([200] * 9 + [404]),
            "ms": dice.between(400, 900) if failed else dice.between(5, 120),
            "user": {"name": dice.pick(["ada", "ben", "cy", "dee"])},
        }


def hits(dice: Dice) -> Iterator[str]:
    """One client is greedy, and the checkout is slow and failing in the third minute."""
    clients = ["203.0.113.9"] * 4 + ["192.0.2.14"] * 2 + [f"198.51.100.{n}" for n in (3, 27, 80)]
    for second in dice.times(300, 4):
        target = dice.pick(["/", "/checkout", f"/item/{dice.between(1, 99)}", "/search?q=tea"])
        failed = 120 <= second < 180 and target == "/checkout"
        status = dice.pick([502, 503]) if failed else dice.pick([200] * 9 + [404])
        millis = dice.between(900, 3000) if failed else dice.between(5, 120)
        when = (OPENING + timedelta(seconds=second)).strftime("%d/%b/%Y:%H:%M:%S %z")
        yield (
            f'{dice.pick(clients)} - - [{when}] "GET {target} HTTP/1.1" {status} '
            f'{dice.between(150, 9000)} "-" "curl/8.0" {millis / 1000:.3f}\n'
        )


def write_auction_site(dice: Dice) -> None:
    """People join, put items up for auction, and bid until the auction closes."""
    names = ["Ada", "Ben", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lou"]
    places = [("Portland", "OR"), ("Boise", "ID"), ("Fresno", "CA"), ("Tacoma", "WA")]
    people = [(stamp(40 * i), i + 1, name, *dice.pick(places)) for i, name in enumerate(names)]
    auctions: list[Row] = []
    closings: list[tuple[str, int]] = []
    bids: list[tuple[str, int, int, int]] = []
    for number in range(1, 17):
        opens = 30 * number
        closes = opens + dice.between(60, 120)
        joined = min(opens // 40 + 1, len(names))
        price = dice.between(5, 50)
        seller = dice.between(max(1, joined - 3), joined)
        item = dice.pick(["lamp", "clock", "rug", "radio", "chair"])
        auctions.append((stamp(opens), number, item, seller, dice.between(10, 12), price))
        closings.append((stamp(closes), number))
        for delay in dice.times(closes - opens - 1, 40):
            price += dice.between(1, 9)
            bids.append((stamp(opens + 1 + delay), number, dice.between(1, joined), price))
    write("nexmark/person.csv", "ts,id,name,city,state", people)
    write("nexmark/auction.csv", "ts,id,item,seller,category,reserve", auctions)
    write("nexmark/closing.csv", "ts,auction", sorted(closings))
    write("nexmark/bid.csv", "ts,auction,bidder,price", sorted(bids))


def main() -> None:
    write("companies.csv", "ticker,name,sector", (company[:3] for company in COMPANIES))
    write("trades.csv", "ts,ticker,price,shares", trades(Dice(1)))
    write("bids.csv", "ts,ticker,price", quotes(Dice(2), 5, -2))
    write("asks.csv", "ts,ticker,price", quotes(Dice(3), 12, 2))
    write("sensors.csv", "ts,sensor,celsius", sensors(Dice(4)))
    write("orders.csv", "ts,id,item,quantity", orders(Dice(5)))
    lines = (json.dumps(request, separators=(",", ":")) + "\n" for request in requests(Dice(6)))
    (FOLDER / "requests.jsonl").write_text("".join(lines))
    write_auction_site(Dice(7))
    (FOLDER / "access.log").write_text("".join(hits(Dice(8))))


if __name__ == "__main__":
    main()
