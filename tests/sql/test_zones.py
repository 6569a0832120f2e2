"""Zones and calendars against Python's zoneinfo, across changes of the clocks."""
import calendar
import itertools
import os
import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from program import Case, main, settings

# Sao Paulo skipped a midnight, Lord Howe moves by half an hour, and Apia skipped a day.
CHANGES = [("Europe/London", "2024-03-31T01:00"), ("Europe/London", "2024-10-27T01:00"),
           ("America/Sao_Paulo", "2018-11-04T03:00"), ("America/Sao_Paulo", "2019-02-17T02:00"),
           ("Australia/Lord_Howe", "2024-04-06T15:00"), ("Australia/Lord_Howe", "2024-10-05T15:30"),
           ("Pacific/Apia", "2011-12-30T10:00")]
HOUR, DAY, GRID = 3600, 86400, 1800
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def cases():
    """Each zone, and times around its change: close enough together to show the step back."""
    for name, text in CHANGES:
        change, r = int(datetime.fromisoformat(text + "+00:00").timestamp()), random.Random(text)
        times = {r.randrange(change - 3 * DAY, change + 3 * DAY) for _ in range(60)}
        yield name, ZoneInfo(name), sorted(times | set(range(change - 4200, change + 4200, 600)))


def local(t, zone):
    return t + int(datetime.fromtimestamp(t, zone).utcoffset().total_seconds())


def shown(t, zone):
    return datetime.fromtimestamp(t, zone).isoformat()


def boundaries(zone, times, slide, offset):
    """Pairs of an instant and the local time that it stands for."""
    start = times[0] // GRID * GRID - 4 * DAY
    seen = local(start, zone)
    for t in range(start + GRID, times[-1] + 5 * DAY, GRID):
        now = local(t, zone)
        mark = (now - offset) // slide * slide + offset
        if mark > seen or (slide < DAY and mark == now):
            yield t, mark
        seen = max(seen, now) if slide >= DAY else now


def windows(zone, times, size, slide, offset):
    marks = list(boundaries(zone, times, slide, offset))
    days = list(boundaries(zone, times, DAY, offset))
    for (before, _), (t, mark) in itertools.pairwise(marks):
        start = before if size == slide else t - size
        if size != slide and size % DAY == slide % DAY == 0:
            start = next((b for b, m in days if m >= mark - size), t)
        count = sum(start <= x < t for x in times)
        if count:
            yield f"{shown(t, zone)},{count}"


def add_months(d, months):
    year, month = divmod(d.year * 12 + d.month - 1 + months, 12)
    day = min(d.day, calendar.monthrange(year, month + 1)[1])
    return d.replace(year=year, month=month + 1, day=day, fold=0)


class Zones(Case):
    def lines(self, *arguments):
        return [line for line in self.output(*arguments).splitlines() if line[:1].isdigit()]

    def write_times(self, zone, times, form="%FT%T"):
        rows = [f"{datetime.fromtimestamp(t, zone):{form}},k\n" for t in times]
        self.write("s.csv", "ts,k\n" + "".join(rows))

    def test_slides(self):
        shapes = [(DAY, DAY, 0), (2 * DAY, DAY, 0), (DAY, DAY, 90 * 60), (DAY, 2 * DAY, 0),
                  (HOUR, HOUR, 0), (2 * HOUR, 2 * HOUR, 0), (12 * HOUR, 6 * HOUR, GRID),
                  (3 * HOUR, DAY, 2 * HOUR)]
        script = "".join(f"select count(*) from s [range {t} slide {n} offset {d}] group by k;"
                         for t, n, d in shapes)
        for name, zone, times in cases():
            self.write_times(zone, times)
            wanted = [line for shape in shapes for line in windows(zone, times, *shape)]
            for chosen in (["batch=7"], ["incremental=off", "simd=off"]):
                with self.subTest(name, chosen=chosen):
                    got = self.lines("--timezone", name, *settings(*chosen), script, "s.csv")
                    self.assertEqual(got, wanted)

    def test_functions(self):
        query = """select ts, epoch(ts), hour(ts), dayofweek(ts), extract(week from ts),
                   strftime('%F %R', ts), ts + interval 1 day, ts - interval 1 month,
                   date_trunc('day', ts), ts at time zone 'Asia/Kathmandu',
                   date_diff('day', timestamp '1970-01-01', ts) from s"""
        for name, zone, times in cases():
            self.write_times(zone, times, "%d %b %Y %T")
            days = [t for t, _ in boundaries(zone, times, DAY, 0)]
            got = self.lines("--timezone", name, query, "s.csv")
            for t, line in zip(times, got, strict=True):
                d = datetime.fromtimestamp(t, zone)
                wanted = [shown(t, zone), t, d.hour, d.isoweekday() % 7, d.isocalendar().week,
                          f"{d:%F %R}", shown((d + timedelta(1)).timestamp(), zone),
                          shown(add_months(d, -1).timestamp(), zone),
                          shown(max(b for b in days if b <= t), zone),
                          shown(t, ZoneInfo("Asia/Kathmandu"))[:-6], local(t, zone) // DAY]
                self.assertEqual(line, ",".join(map(str, wanted)), name)

    def test_months(self):
        zone, r = ZoneInfo("Europe/London"), random.Random(1)
        start = datetime(2023, 12, 1, tzinfo=zone)
        times = sorted(int(start.timestamp()) + r.randrange(200 * DAY) for _ in range(300))
        self.write_times(timezone.utc, times, "%FT%TZ")
        days = [start + timedelta(n) for n in range(400)]
        for size, slide, ends in [(1, "1 day", days),
                                  (3, "1 month", [d for d in days if d.day == 1]),
                                  (3, "1 quarter offset 1 month",
                                   [d for d in days if d.day == 1 and d.month % 3 == 2])]:
            spans = [(add_months(d, -size).timestamp(), d.timestamp()) for d in ends]
            counts = [(b, sum(a <= t < b for t in times)) for a, b in spans]
            query = f"select count(*) from s [range {size} months slide {slide}] group by k"
            for form in ("incremental=on", "incremental=off"):
                got = self.lines("--timezone", zone.key, *settings(form), query, "s.csv")
                self.assertEqual(got, [f"{shown(b, zone)},{n}" for b, n in counts if n])

    def test_every_reader_keeps_nanoseconds(self):
        r, nanos = random.Random(2), [1704187800 * 10**9]
        for _ in range(500):
            nanos.append(nanos[-1] + r.choice([1, 100, 10**6, 10**9]) * r.randrange(3))
        for form, end in [("%FT%T", ""), ("%F %T", "+01:00"), ("%d %b %Y %T", "")]:
            rows = [f"{EPOCH + timedelta(0, n // 10**9 + HOUR):{form}}.{n % 10**9:09}"
                    for n in nanos]
            rows = [r.rstrip("0").rstrip(".") if i % 9 == 8 else r for i, r in enumerate(rows)]
            self.write("s.csv", "ts\n" + "".join(f"{row}{end}\n" for row in rows))
            for simd in ("simd=on", "simd=off"):
                got = self.lines("--timezone", "Europe/Paris", *settings(simd),
                                 "select epoch_ns(ts), epoch_ns(_time) from s", "s.csv")
                self.assertEqual(got, [f"{n},{n}" for n in nanos])

    def test_state_keeps_now_the_zone_and_the_repeated_hour(self):
        run = ["--state", "state", "--keep-open", "select now(), ts + interval 0 second from s",
               "s.csv", "--timezone"]
        self.write("s.csv", "ts\n2024-10-27 01:50\n")
        now = self.lines(*run, "Europe/London")[0].split(",")[0]
        self.write("s.csv", "2024-10-27 01:10\n", "a")
        london = self.start(*run, "local", env={**os.environ, "TZ": "Europe/London"})
        self.assertIn(f"{now},2024-10-27T01:10:00+00:00\n", self.finish(london)[0])
        tokyo = self.start(*run, "local", env={**os.environ, "TZ": "Asia/Tokyo"})
        self.assertIn("options", self.finish(tokyo, 1)[1])

    def test_disorder_within_the_lateness_is_no_step_back(self):
        self.write("s.csv", "ts\n" + "".join(
            f"2024-10-27 01:{t}\n" for t in ("30:05", "30:01", "59:59", "00:02", "00:01")))
        got = self.lines("--timezone", "Europe/London", "--lateness", "10s",
                         "select _time from s", "s.csv")
        self.assertEqual([line[14:22] for line in got],
                         ["30:01+01", "30:05+01", "59:59+01", "00:01+00", "00:02+00"])

    def test_a_date_a_time_of_day_and_a_range_are_local(self):
        self.write("s.csv", "date,time\n2024-03-31,00:30\n2024-03-31,12:00\n2024-03-31,12:00Z\n")
        got = self.lines("--timezone", "Europe/London", "--until", "2024-03-31 12:30",
                         "select _time from s", "s.csv")
        self.assertEqual(got, ["2024-03-31T00:30:00+00:00", "2024-03-31T12:00:00+01:00"])

    def test_bad_zones(self):
        for name in ("Mars/Olympus", "", "Europe", "./UTC"):
            self.assertIn("IANA", self.run_cql(2, "--timezone", name, "select 1")[1])


if __name__ == "__main__":
    main()
