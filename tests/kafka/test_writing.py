"""Results that are sent to a topic, and the secrets that either direction needs."""

import json
import os
import pty
import signal

from cluster import PRODUCE, ClusterCase
from program import main, settings


class Writing(ClusterCase):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.cluster.topic("out", 3)

    def test_rows_are_objects_with_keys(self) -> None:
        rows = [{"k": "a", "v": "x\ny"}, {"k": 7, "v": [1]}, {"k": None, "v": "1.10"}]
        self.write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        self.output(f"copy (select * from t) to '{self.url}' with (key = 'k')", "t.jsonl")
        got = dict(line.split(" ", 1) for line in self.cluster.receive("out", "%k %s"))
        expected = dict(zip(["a", "7", "NULL"], rows, strict=True))
        self.assertEqual({key: json.loads(text) for key, text in got.items()}, expected)

    def test_a_full_queue_is_waited_for(self) -> None:
        self.write("t.csv", "k,n\n" + "".join(f"{n % 5},{n}\n" for n in range(20_000)))
        options = """key = k, "kafka.queue.buffering.max.messages" = 500, 'kafka.log_level' = 7"""
        self.output(f"copy (select * from t) to '{self.url}' with ({options})")
        rows = [json.loads(text) for text in self.cluster.receive("out")]
        for k in range(5):
            self.assertEqual([r["n"] for r in rows if r["k"] == k], list(range(k, 20_000, 5)))

    def test_mistakes(self) -> None:
        for target, words in (
            (f"'{self.url}' with (key = 'nmae')", 'Did you mean "name"?'),
            (f"'{self.url}' with (format = 'csv')", "as a JSON object"),
            (f"""'{self.url}' with ("kafka.nothing" = 1)""", "No such configuration property"),
            ("'a.csv' with (key = 'name')", "are for copy ... to 'kafka://...'"),
        ):
            self.assertIn(words, self.run_cql(1, f"copy (select 1 as name) to {target}")[1])
        loop = f"copy (select count(*) from '{self.url}') to '{self.url}'"
        self.assertIn("this run reads it", self.run_cql(1, loop)[1])

    def test_a_failed_delivery_is_an_error_and_is_made_up_for(self) -> None:
        self.write("t.csv", "n\n1\n")
        job = ["--state", "state", f"copy (select * from t) to '{self.url}'"]
        self.cluster.tell(f"refuse {PRODUCE} 29 1")
        err = self.run_cql(1, *job)[1]
        self.assertIn(f"cannot deliver to {self.url}: ", err)
        self.assertIn("authorization failed", err)
        self.output(*job)
        self.assertEqual(self.cluster.receive("out"), ['{"n":1}'])

    def test_a_broker_that_is_away_is_an_error(self) -> None:
        self.cluster.tell("down -1")
        query = f"copy (select 1) to '{self.url}'"
        self.assertIn("timed out", self.run_cql(1, "--kafka", "message.timeout.ms=500", query)[1])

    def test_a_live_run_waits_for_it(self) -> None:
        self.write("t.csv", "n\n1\n")
        self.cluster.tell("down -1")
        process = self.start_into_files("--follow", f"copy (select * from t) to '{self.url}'")
        self.await_text(process, "err", "waiting for a broker")
        self.cluster.tell("up -1")
        self.await_text(process, "err", "is back")
        process.send_signal(signal.SIGINT)
        self.finish(process)
        self.assertEqual(self.cluster.receive("out"), ['{"n":1}'])

    def test_no_row_is_lost_to_a_kill(self) -> None:
        source = self.cluster.topic("t", 2)
        job = ["--state", "state", f"copy (select n from t) to '{self.url}'", source]
        for n in range(3):
            self.cluster.send("t", n % 2, ({"n": n * 5000 + i} for i in range(5000)))
            process = self.start("--follow", *settings("checkpoint=1ms"), *job)
            self.wait_for(lambda n=n: len(set(self.cluster.receive("out"))) > n * 5000)
            process.kill()
            self.finish(process, -signal.SIGKILL)
        self.output(*job)
        self.assertEqual(len(set(self.cluster.receive("out"))), 15_000)


class Secrets(ClusterCase):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.cluster.topic("t")
        self.cluster.send("t", 0, [{"n": 1}])

    def test_none_is_printed(self) -> None:
        create, key = f"create stream t from '{self.url}'", '"kafka.sasl.password"'
        self.write("bad.conf", "# A remark.\nsasl.password hunter2\n")
        for arguments in (
            [f"{create} with ({key} = 'hunter2'); select nothing from t"],
            [f"{create} with ({key} = 'hunter2', lateness = 'x')"],
            [f"{create} with ({key} = 'a' 'hunter2')"],
            [f"{create} with ({key} = 'hunter2)"],
            [f"{create} with ({key} := hunter2)"],
            [f"{create} with (kafka.sasl.password = 'it''s, (hunter2')"],
            [f"{create} ({key} = 'hunter2')"],
            [f"{create} with ('kafka.sasl.pasword' = 'hunter2'); select n from t"],
            [f"{create} with ({key} = 'hunter2'); explain brooklet select n from t"],
            [f"copy (select 1) to '{self.url}' ({key} 'hunter2', key = 'x')"],
            [f"select * from '{self.url.replace('//', '//me:hunter2@')}'"],
            ["--kafka", "hunter2", "select n from t", self.url],
            ["--kafka-config", "bad.conf", "select n from t", self.url],
        ):
            said = "".join(self.start(*arguments).communicate())
            self.assertTrue(said, arguments)
            self.assertNotIn("hunter2", said)

    def test_none_is_saved_and_a_new_one_goes_on(self) -> None:
        for n, secret in enumerate(["hunter2", "a longer hunter2"], 1):
            self.write("k.conf", f"sasl.username = {secret}\n")
            script = f"""
                create stream t from '{self.url}' with (
                    -- "kafka.ssl.key.password" = '{secret}',
                    "kafka.sasl.password" = '{secret}', kafka_config = 'k.conf');
                select count(*) as n from t"""
            out = self.output("--state", "state", "--kafka", f"ssl.key.password={secret}", script)
            self.assertEqual(out, f"n\n{n}\n")
            for path in self.folder.glob("state*"):
                self.assertNotIn(b"hunter2", path.read_bytes())
            self.cluster.send("t", 0, [{"n": 1}])

    def test_a_column_of_that_name_is_no_secret(self) -> None:
        self.write("f.jsonl", '{"kafka":{"topic":"a"}}\n')
        query = """select count(*) from 'f.jsonl' where starts_with("kafka.topic" || '{}', 'a')"""
        self.output("--state", "state", query.format("x"))
        self.assertIn("statements", self.run_cql(1, "--state", "state", query.format("y"))[1])

    def test_a_file_reaches_librdkafka(self) -> None:
        self.write("k.conf", "group.id=shared\r\n\n  client.id = me\nfetch.min.bytes = many\n")
        arguments = ["--kafka-config", "k.conf", "select n from t", self.url]
        self.assertIn('"fetch.min.bytes"', self.run_cql(1, *arguments)[1])

    def test_none_is_in_the_history(self) -> None:
        keys, terminal = pty.openpty()
        self.addCleanup(os.close, keys)
        self.addCleanup(os.close, terminal)
        environment = {**os.environ, "CQL_HISTORY": str(self.folder / "history")}
        process = self.start(stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
        for line, sign in (
            (f"create stream t from '{self.url}' with (", "create"),
            (""""kafka.sasl.password" = 'hunter2');""", "'*******'"),
            (".set kafka sasl.password=hunter2", ".set"),
        ):
            os.write(keys, line.encode() + b"\n")
            self.await_text(process, "history", sign)
        self.assertNotIn("hunter2", self.read("history"))


if __name__ == "__main__":
    main()
