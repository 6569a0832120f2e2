"""Topics that are followed, and runs that go on from a state."""

import json
import random
import signal
import time

from cluster import ClusterCase
from program import main, settings


class Following(ClusterCase):
    def test_an_idle_partition_holds_nothing_up(self) -> None:
        url = self.cluster.topic("t", 3)
        self.cluster.send("t", 0, [{"ts": 1}, {"ts": 12}])
        self.cluster.send("t", 1, [{"ts": 2}])
        query = "select count(*) as n from t [range 10 slide 10]"
        process = self.start_into_files("--follow", query, url)
        self.await_text(process, "out", "10,2\n")
        self.cluster.send("t", 2, [{"ts": 13}, {"ts": 21}])
        self.await_text(process, "out", "20,2\n")
        process.send_signal(signal.SIGINT)
        self.finish(process)
        self.assertEqual(self.read("out"), "_time,n\n10,2\n20,2\n30,1\n")

    def test_the_last_instant_is_shown(self) -> None:
        url = self.cluster.topic("t", 2)
        process = self.start_into_files("--follow", "istream(select sum(n) from t [rows 9])", url)
        for n, total in ((1, 1), (2, 3), (3, 6)):
            self.cluster.send("t", n % 2, [{"ts": n, "n": n}])
            self.await_text(process, "out", f"{n},{total}\n")

    def test_a_broker_that_goes_away_and_returns(self) -> None:
        url = self.cluster.topic("t", 2)
        self.cluster.send("t", 0, [{"n": 1}])
        process = self.start_into_files("--follow", "select n from t", url)
        self.await_text(process, "out", "1\n")
        self.cluster.tell("down -1")
        self.await_text(process, "err", "waiting for a broker")
        self.cluster.tell("up -1")
        self.await_text(process, "err", "is back")
        self.cluster.send("t", 0, [{"n": 2}])
        self.await_text(process, "out", "n\n1\n2\n")

    def test_offsets_that_go_while_it_lags(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1}])
        process = self.start_into_files("--follow", "select n from t where n > 0", url)
        self.await_text(process, "out", "1\n")
        process.send_signal(signal.SIGSTOP)
        self.cluster.send("t", 0, [{"n": 0, "pad": "x" * 1000}] * 9000 + [{"n": 2}])
        process.send_signal(signal.SIGCONT)
        self.await_text(process, "out", "2\n")
        process.send_signal(signal.SIGINT)
        self.finish(process, 3)
        self.assertIn("were deleted before they were read", self.read("err"))

    def test_a_declared_topic_starts_with_no_message(self) -> None:
        url = self.cluster.topic("t", 2)
        script = f"""create stream t(ts timestamp, n int) from '{url}' with (input_format = csv);
            select n from t"""
        process = self.start_into_files("--follow", script)
        self.await_text(process, "out", "n\n")
        self.cluster.send("t", 1, ["2020-01-01,7"])
        self.await_text(process, "out", "n\n7\n")

    def test_a_new_partition(self) -> None:
        """The mock cannot add one. So a second cluster, with more, takes the first one's place."""
        before, after = self.new_cluster(1), self.new_cluster(1)
        for cluster, partitions in ((before, 1), (after, 2)):
            cluster.topic("t", partitions)
            cluster.send("t", 0, [{"n": 1}])
        after.send("t", 1, [{"n": 2}])
        after.tell("down -1")
        url = f"kafka://{before.address},{after.address}/t"
        process = self.start_into_files("--follow", "select _partition, n from t", url)
        self.await_text(process, "out", "0,1\n")
        before.tell("down -1")
        after.tell("up -1")
        self.await_text(process, "out", "n\n0,1\n1,2\n")


class Resuming(ClusterCase):
    JOB = ("--state", "state", "select count(*) as n from t")

    def test_twenty_kills_count_each_message_once(self) -> None:
        url, each, rounds = self.cluster.topic("t", 3), 3000, 20
        script = """
            copy (select _partition as p, _offset as o, ts from t) to 'rows.csv';
            copy (select count(*) as n from t [range 1 day slide 1 day]) to 'count.csv'"""
        job = ["--state", "state", "--lateness", "1d", *settings("checkpoint=1ms"), script, url]
        chance = random.Random(1)
        for n in range(rounds):
            for p in range(3):
                rows = ({"ts": 1 + ts} for ts in range(n * each + p, (n + 1) * each, 3))
                self.cluster.send("t", p, rows, "-X", "batch.num.messages=100")
            state = self.folder / "state"
            before = state.stat().st_mtime_ns if n else 0
            process = self.start("--follow", *job)
            self.wait_for(lambda s=state, b=before: s.exists() and s.stat().st_mtime_ns != b)
            time.sleep(chance.random() * 0.02)
            process.kill()
            self.finish(process, -signal.SIGKILL)
        self.output(*job)
        expected = [f"{ts % 3},{ts // 3},{ts + 1}" for ts in range(each * rounds)]
        self.assertTrue(sorted(self.read("rows.csv").split()[1:]) == sorted(expected))
        self.assertEqual(self.read("count.csv"), f"_time,n\n86400,{each * rounds}\n")

    def test_each_run_reads_what_is_new(self) -> None:
        url = self.cluster.topic("t", 2)
        job = ["--columns", "a,b", *self.JOB, url]
        self.run_cql(0, *job)  # An empty topic does not settle the format.
        for n in range(1, 4):
            self.cluster.send("t", n % 2, ["1,2"])
            self.assertEqual(self.output(*job), f"n\n{n}\n")
        self.assertEqual(self.output(*job), "n\n3\n")

    def test_beside_a_file(self) -> None:
        url = self.cluster.topic("t")
        self.write("f.csv", "ts\n")
        both = "select ts from t union all select ts from f"
        query = f"select count(*) as n from ({both}) [range 100 slide 100]"
        for n in (1, 2):
            self.cluster.send("t", 0, [{"ts": n * 10}])
            self.write("f.csv", f"{n * 10 + 1}\n", "a")
            out = self.output("--state", "state", query, url, "f.csv")
            self.assertEqual(out, f"_time,n\n100,{2 * n}\n")

    def test_from_end(self) -> None:
        url = self.cluster.topic("t", 2)
        self.cluster.send("t", 0, [{"n": 1}] * 5)
        self.assertEqual(self.output("--from-end", *self.JOB, url), "n\n0\n")
        self.cluster.send("t", 0, [{"n": 1}])
        self.cluster.send("t", 1, [{"n": 1}])
        self.assertEqual(self.output("--from-end", *self.JOB, url), "n\n2\n")

    def test_offsets_that_are_gone(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1}] * 10)
        self.output(*self.JOB, url)
        self.cluster.send("t", 0, [json.dumps({"n": "x" * 1000})] * 8000)  # The mock keeps 5 MB.
        kept = self.cluster.receive("t", "%o")
        out, err = self.run_cql(3, *self.JOB, url)
        self.assertEqual(out, f"n\n{10 + len(kept)}\n")
        self.assertIn(f"partition 0: offsets 10 to {int(kept[0]) - 1} were deleted", err)

    def test_a_topic_that_was_made_anew(self) -> None:
        url = self.cluster.topic("t", 2)
        self.cluster.send("t", 0, [{"n": 1}] * 10)
        self.output(*self.JOB, url)
        for partitions, messages in ((2, 5), (2, 20), (1, 20)):
            other = self.new_cluster()
            anew = other.topic("t", partitions)
            other.send("t", 0, [{"n": 1}] * messages)
            self.assertIn("has been made anew", self.run_cql(1, *self.JOB, anew)[1])
        self.assertEqual(self.output(*self.JOB, url), "n\n10\n")

    def test_a_partition_that_was_added_meanwhile(self) -> None:
        for partitions in (1, 2):
            cluster = self.new_cluster()
            url = cluster.topic("t", partitions)
            for p in range(partitions):
                cluster.tell(f'send t {p} 1000 {{"n":1}}')
            self.assertEqual(self.output(*self.JOB, url), f"n\n{partitions}\n")


if __name__ == "__main__":
    main()
