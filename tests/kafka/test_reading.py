"""Topics that are read to their end."""

import json
import re
import shutil
import signal
import socket
import subprocess

from cluster import FETCH, ClusterCase
from program import CQL, Case, main, settings


class Missing(Case):
    def test_error_says_how_to_get_the_module(self) -> None:
        alone = shutil.copy(CQL, self.folder)
        with socket.create_server(("127.0.0.1", 0)) as own:
            address = f"kafka://127.0.0.1:{own.getsockname()[1]}/t"
            for query in (f"select * from '{address}'", f"copy (select 1) to '{address}'"):
                done = subprocess.run(
                    [alone, query], capture_output=True, text=True, env={}, check=False
                )
                self.assertEqual(done.returncode, 1)
                self.assertIn("the kafka module is not installed", done.stderr)
                self.assertIn("make kafka", done.stderr)


class Reading(ClusterCase):
    def test_partitions_are_merged_by_time_as_a_file_is_read(self) -> None:
        url = self.cluster.topic("t", 4)  # The last stays empty.
        rows = [{"ts": i, "host": f"h{i % 7}", "ms": i * 37 % 101} for i in range(60_000)]
        self.write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        self.cluster.send("t", 0, rows[:40_000:2])
        self.cluster.send("t", 1, rows[1:40_000:2], "-z", "lz4")
        self.cluster.send("t", 2, rows[40_000:])
        for query in (
            "select host, max(ms), count(*) from t [range 1000 slide 500] group by host",
            "istream(select sum(ms) from t [rows 3])",
        ):
            expected = self.output(query, "t.jsonl")
            for options in (["--threads", "1"], ["--threads", "4"], settings("schedule=1")):
                self.assertTrue(self.output(*options, query, f"t={url}") == expected, options)

    def test_a_partition_that_is_far_ahead_waits(self) -> None:
        url = self.cluster.topic("t", 4)
        for p in range(4):
            rows = ({"ts": (3 - p) * 10**6 + i, "pad": f"{i:0200}"} for i in range(20_000))
            self.cluster.send("t", p, rows)
        query = "select count(*), max(pad) from t [range 1000000 slide 1000000]"
        _, err = self.run_cql(0, "--threads", "1", "--stats", query, url)
        self.assertIn("read 80000 rows", err)
        self.assertLess(float(re.search(r"peak memory ([\d.]+)", err)[1]), 10)

    def test_hidden_columns(self) -> None:
        url = self.cluster.topic("t", 2)
        self.cluster.send("t", 1, ['a|{"n":1}', '{"n":2}', 'a rather long key|{"n":3}'], "-K|")
        self.assertEqual(self.output(f"select * from '{url}'"), "n\n1\n2\n3\n")
        expected = "_key,_partition,_offset,n\na,1,0,1\n,1,1,2\na rather long key,1,2,3\n"
        query = "select _key, _partition, _offset, n from t"
        self.assertEqual(self.output(query, url), expected)
        self.assertEqual(self.output(f"create stream t(n int) from '{url}'; {query}"), expected)

    def test_the_timestamp_is_the_time_if_there_is_no_other(self) -> None:
        url = self.cluster.topic("t", 2)
        for n, partition in enumerate([1, 0, 1], 1):
            self.cluster.tell(f'send t {partition} {1_600_000_000_000 + n * 1000} {{"n":{n}}}')
        out = self.output("select _time, n from t", url)
        self.assertEqual(re.findall(r"12:26:4(\d).*,(\d)", out), [(n, n) for n in "123"])
        since = ["--since", "2020-09-13T12:26:42"]
        self.assertEqual(self.output(*since, "select sum(n) as n from t", url), "n\n5\n")
        url = self.cluster.topic("u")
        self.cluster.send("u", 0, [{"seen": "2001-02-03T04:05:06"}])
        self.assertIn("2001-02-03", self.output("select _time from u", url))

    def test_a_message_is_one_record(self) -> None:
        url = self.cluster.topic("t")
        pretty = json.dumps({"n": 1, "a": {"b": "x"}}, indent=2)
        values = [pretty, "", '{"n":2}\r\n', " \n", '{"n":3}\n{"n":4}', '{"n":', "5}", '{"n":6}']
        self.cluster.send("t", 0, [f"k|{v}" for v in values], "-K|", "-Z")
        out, err = self.run_cql(3, 'select _offset, n, "a.b" from t', url)
        self.assertEqual(out, "_offset,n,a.b\n0,1,x\n2,2,\n7,6,\n")
        self.assertEqual(re.findall(r"partition 0, offset (\d)", err), ["4", "5", "6"])

    def test_transactions_leave_gaps_and_end_in_no_message(self) -> None:
        cluster = self.new_cluster(1)
        url = cluster.topic("t")
        for messages in ([{"n": 1}], [{"n": 2}, "oops", {"n": 3}]):
            cluster.send_commit("t")
            cluster.send("t", 0, messages)
        cluster.send_commit("t")
        job = ["--state", "state", "copy (select _offset, n from t) to 'out.csv'", url]
        self.assertIn("offset 4:", self.run_cql(3, *job)[1])
        cluster.send_commit("t")
        self.run_cql(3, *job)
        cluster.send("t", 0, [{"n": 4}])
        self.run_cql(3, *job)
        self.assertEqual(self.read("out.csv"), "_offset,n\n1,1\n3,2\n5,3\n8,4\n")

    def test_delimited_text(self) -> None:
        url = self.cluster.topic("t")
        plain = [f'{n},"x"' for n in range(6, 100)]
        self.cluster.send("t", 0, ["0,a\n", '1,"b\nc"', '2,"d', '3,e"', "4,f\n4,g", "5", *plain])
        self.assertIn("--columns", self.run_cql(1, "select * from t", url)[1])
        query = "select _offset, n, s from t"
        expected = '_offset,n,s\n0,0,a\n1,1,"b\nc"\n3,3,"e"""\n'
        expected += "".join(f"{n},{n},x\n" for n in range(6, 100))
        for arguments in (
            ["--columns", "n,s", query, url],
            [f"create stream t(n int, _offset int, s text) from '{url}'; {query}"],
        ):
            out, err = self.run_cql(3, *arguments)
            self.assertEqual(out, expected)
            self.assertEqual(re.findall(r"offset (\d)", err), ["2", "4", "5"])

    def test_a_bad_message_is_a_rejected_row(self) -> None:
        url = self.cluster.topic("t", 2)
        good = [{"n": 1}] * 30_000
        self.cluster.send("t", 1, [*good, "oops", {"n": "x"}, *good])
        out, err = self.run_cql(3, "--rejects", "bad", "select sum(n) as n from t", url)
        self.assertEqual(out, "n\n60000\n")
        self.assertIn(f"{url}, partition 1, offset 30000: the line is not", err)
        self.assertIn('partition 1, offset 30001: "x" in column "n"', err)
        self.assertEqual(self.read("bad"), 'oops\n{"n": "x"}\n')
        self.assertIn("offset 30000", self.run_cql(1, "--strict", "select n from t", url)[1])

    def test_a_bad_key_a_gap_and_a_late_row(self) -> None:
        url = self.cluster.topic("t")
        times = zip("1x345", [5, 6, 999, 4, 7], strict=True)
        self.cluster.send("t", 0, [f'{key}|{{"ts":{ts}}}' for key, ts in times], "-K|")
        script = f"create stream t(_key int, ts int) from '{url}'; select _time, _key from t"
        out, err = self.run_cql(3, "--max-gap", "9s", "--rejects", "bad", script)
        self.assertEqual(out, "_time,_key\n5,1\n5,4\n7,5\n")
        self.assertEqual(self.read("bad"), '{"ts":6}\n{"ts":999}\n')
        self.assertIn("offset 3 of partition 0 was 1s behind offset 0", err)

    def test_a_key_that_the_first_messages_lack(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1, "m": None}] * 3000 + [{"rare": 7, "m": 10}, {"m": 9}])
        self.assertEqual(self.output("select max(rare) r, max(m) m from t", url), "r,m\n7,10\n")

    def test_empty_and_unknown_topics(self) -> None:
        url = self.cluster.topic("t", 3)
        out, err = self.run_cql(0, "select count(*) as n from t", url)
        self.assertEqual(out, "n\n0\n")
        self.assertIn("is empty", err)
        for options in ([], ["--follow"]):
            err = self.run_cql(1, *options, "select * from t", f"t={url}ypo")[1]
            self.assertIn("there is no such topic", err)
        self.assertNotIn("typo", self.cluster.kcat("-L"))
        self.assertIn("does not name a topic", self.run_cql(1, f"select * from '{url}/x'")[1])

    def test_a_topic_is_a_table_too(self) -> None:
        url = self.cluster.topic("names", 2)
        self.cluster.send("names", 1, [{"id": 1, "name": "one"}])
        self.write("t.csv", "ts,id\n5,1\n")
        script = f"create table names from '{url}'; select ts, name from t join names using (id)"
        self.assertEqual(self.output(script), "ts,name\n5,one\n")

    def test_a_broker_that_is_away_is_an_error(self) -> None:
        url = self.cluster.topic("t", 2)
        self.cluster.send("t", 0, [{"n": 1}])
        self.cluster.tell("down -1")
        _, err = self.run_cql(1, "--kafka", "socket.timeout.ms=1000", "select * from t", url)
        self.assertIn(f"cannot read {url}: ", err)
        self.assertIn("--follow", err)

    def test_a_broker_that_goes_away_is_an_error(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1234567890}] * 100_000, "-X", "batch.num.messages=1000")
        options = ["--kafka", "socket.timeout.ms=3000", "--kafka", "queued.min.messages=1"]
        process = self.start("--threads", "1", *options, "select * from t", url)
        process.stdout.readline()  # The full pipe holds it up.
        self.cluster.tell("down -1")
        self.assertIn(f"cannot read {url}: ", self.finish(process, 1)[1])

    def test_a_refused_fetch_is_an_error(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1}])
        self.cluster.tell(f"refuse {FETCH} 29 100")
        self.assertIn("authorization failed", self.run_cql(1, "select * from t", url)[1])

    def test_ctrl_c_while_it_waits(self) -> None:
        url = self.cluster.topic("t")
        self.cluster.tell("down -1")
        process = self.start_into_files("--follow", "select * from t", url)
        self.await_text(process, "err", "waiting for a broker")
        process.send_signal(signal.SIGINT)
        self.finish(process)


if __name__ == "__main__":
    main()
