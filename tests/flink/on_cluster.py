"""make flink-test: the job and the Java class, on a job manager and two task managers."""

import random
import re

from local_cluster import LocalCluster, rows_in, wait_for
from program import CQL, Case, main

JAR = CQL.with_name("cql-flink.jar")
TESTS_JAR = CQL.parent / "flink" / "tests.jar"
OFTEN = "-Dexecution.checkpointing.interval=300ms"
SLOWLY = "--set=batch=8"  # Every eight rows make a round of parcels.
QUERIES = {
    "tumble": "select k, count(*), avg(v) from trades [range 60 slide 60] group by k",
    "hop": "select k, max(v), first(v) from trades [range 90 slide 30] group by k",
    "session": "select k, count(*), last(v) from trades [partition by k session 20] group by k",
    "over": "select ts, k, sum(v) over (partition by k order by ts rows 3 preceding) from trades",
    "asof": "select t.ts, t.k, t.v, q.v from trades t asof join quotes q"
    " on t.k = q.k and t.ts >= q.ts",
    "pattern": "select * from trades match_recognize (partition by k order by ts"
    " measures first(v) as top, count(*) as n pattern (a down+ up+)"
    " define down as v < prev(v), up as v > prev(v))",
}
# A window, an as-of join and an over keep state here, and rows come out all through the run.
LONG_RUN = """select t.ts, t.k, sum(t.v) over (partition by t.k order by t.ts rows 9 preceding), b.n
    from trades t asof left join (select _time as ts, k, n from (rstream(
        select k, count(*) as n from quotes [range 90 slide 30] group by k))) b
    on t.k = b.k and t.ts >= b.ts"""


def market(rows, seconds, seed):
    """Rows of (second, key, value), with many to an instant."""
    draw = random.Random(seed).randrange
    return [(i * seconds // rows, f"key é{draw(200)}", draw(100)) for i in range(rows)]


def as_csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])


class OnCluster(Case):
    def write_market(self, trades, seconds=600):
        self.write("trades.csv", as_csv(["ts", "k", "v"], market(trades, seconds, 1)))
        self.write("quotes.csv", as_csv(["ts", "k", "v"], market(trades // 3, seconds, 2)))

    def flink(self, *arguments):
        process = cluster.flink(*arguments, cwd=self.folder)
        self.addCleanup(process.kill)
        return process

    def submit(self, *arguments):
        """Gives the job's id, and does not wait for it."""
        out, _ = self.finish(self.flink("run", "--detached", *arguments))
        return re.search(r"JobID (\w+)", out)[1]

    def state_of(self, job):
        return cluster.get(f"jobs/{job}")["state"]

    def await_end(self, job):
        wait_for(lambda: self.state_of(job) in ("FINISHED", "FAILED"), "the job to end")
        self.assertEqual(self.state_of(job), "FINISHED", cluster.get(f"jobs/{job}/exceptions"))

    def await_rows(self, job, output="out"):
        """Until more rows are committed, while the job is still running."""
        before = len(list((self.folder / output).glob("part-*")))
        self.wait_for(lambda: len(list((self.folder / output).glob("part-*"))) > before)
        self.assertEqual(self.state_of(job), "RUNNING")

    def kill_task_manager(self, job, vertex):
        """The one that has the first subtask of the job's vertex at that place."""
        name = cluster.get(f"jobs/{job}")["vertices"][vertex]["id"]
        cluster.kill(cluster.get(f"jobs/{job}/vertices/{name}")["subtasks"][0]["taskmanager-id"])
        cluster.fill()
        wait_for(lambda: cluster.get(f"jobs/{job}/checkpoints")["latest"]["restored"], "a restart")

    def stop_with_savepoint(self, job):
        out, _ = self.finish(self.flink("stop", "--savepointPath", self.folder / "saved", job))
        return re.search(r"Path: (\S+)", out)[1]

    def assert_as_cql(self, output, *arguments, status=0):
        header, *rows = self.run_cql(status, *arguments)[0].splitlines()
        headers, got = rows_in(self.folder / output)
        self.assertEqual(headers, {header})
        self.assertEqual(len(got), len(rows))
        self.assertTrue(got == sorted(rows), set(got) ^ set(rows))
        for file in (self.folder / output).glob("part-*") if header.startswith("_time,") else ():
            times = [float(line.split(",")[0]) for line in file.read_text().splitlines()[1:]]
            self.assertTrue(times == sorted(times), f"{file} is not in time order")


class Short(OnCluster):
    """The case that CI runs."""

    def test_rows_bad_rows_and_a_bad_query(self):
        self.write_market(3000)
        self.write("trades.csv", "600,k,oops\n599,k,1\n", "a")
        arguments = [QUERIES["hop"], "trades.csv"]
        _, err = self.finish(self.flink("run", "-p", "2", JAR, "--output", "out", *arguments), 3)
        self.assert_as_cql("out", *arguments, status=3)
        self.assertIn("trades.csv:3002:", err)
        self.assertEqual(err, self.run_cql(3, *arguments)[1])
        bad = "select k,\n  sum(vv) from trades group by k"
        _, err = self.finish(self.flink("run", JAR, "--output", "bad", bad), 1)
        self.assertIn("\n      ^", err)
        self.assertEqual(err, self.run_cql(1, bad)[1])


class Command(OnCluster):
    def run_job(self, status, output, *arguments, parallelism=2):
        job = self.flink("run", "-p", str(parallelism), JAR, "--output", output, *arguments)
        return self.finish(job, status)

    def test_queries_give_the_rows_of_cql_at_any_parallelism(self):
        self.write_market(100000)
        for name, query in QUERIES.items():
            for parallelism in (1, 2, 5):
                with self.subTest(name=name, parallelism=parallelism):
                    output = f"{name}{parallelism}"
                    _, err = self.run_job(0, output, query, parallelism=parallelism)
                    self.assertEqual(err, "")
                    self.assert_as_cql(output, query)
                    self.assertGreaterEqual(
                        len(list(self.folder.glob(f"{output}/part-*"))), parallelism
                    )

    def test_a_query_with_no_key_runs_as_one_instance(self):
        self.write_market(5000)
        query = "select k, sum(v) as total from trades group by k order by total, k limit 5"
        _, err = self.run_job(0, "out", query, parallelism=5)
        self.assertIn("runs as one instance, since order by", err)
        [file] = (self.folder / "out").glob("part-*.csv")
        self.assertEqual(file.read_text(), self.output(query))

    def test_options_files_and_formats(self):
        self.write(
            "a.txt", "Report\nwhen;k;v\n21.01.2010 09:30:02;x;1,5\n21.01.2010 09:30:01;x;2\n"
        )
        self.write("a.txt", "21.01.2010 09:30:03;y;\x1b[2J\n", "a")
        self.write("q.cql", "create view w as select * from s [rows 9];\n")
        self.write("q.cql", "select k, sum(v) from s [partition by k rows 1] group by k;", "a")
        arguments = ["-f", "q.cql", "s=a.txt", "--time", "when", "--lateness=5s", "--format", "tsv"]
        out, err = self.run_job(3, "out", *arguments, "--rejects", "bad.txt")
        self.assertEqual(self.read("bad.txt"), "21.01.2010 09:30:03;y;\x1b[2J\n")
        self.assertNotIn("\x1b", out + err)
        self.assert_as_cql("out", *arguments, status=3)
        self.assertIn("earlier run", self.run_job(1, "out", *arguments)[1])
        self.assertIn(
            "a.txt:5: ", self.run_job(1, "strict", *arguments[:-3], "--strict", "--lateness=5s")[1]
        )

    def test_an_empty_result_has_its_header(self):
        self.write_market(10)
        self.run_job(0, "out", "select k, count(*) from trades where v < 0 group by k")
        self.assertEqual(rows_in(self.folder / "out"), ({"k,count(*)"}, []))

    def test_explain_and_wrong_usage_start_no_job(self):
        self.write_market(10)
        jobs = len(cluster.get("jobs")["jobs"])
        out, _ = self.finish(self.flink("run", JAR, "explain " + QUERIES["asof"]))
        self.assertIn("split key: trades by k; quotes by k\n", out)
        self.assertIn("--output", self.finish(self.flink("run", JAR, "select 1"), 2)[1])
        self.assertIn("savepoints", self.run_job(2, "out", "--state", "s", "select 1")[1])
        self.assertIn(
            "not a value for lateness", self.run_job(2, "out", "--lateness=x", "select 1")[1]
        )
        self.assertEqual(len(cluster.get("jobs")["jobs"]), jobs)

    def test_the_deepest_query_fits_the_stack_of_a_task(self):
        self.write_market(10)
        query = f"select k, sum({'abs(' * 980}v{')' * 980}) as s from trades group by k"
        self.run_job(0, "out", query)
        self.assert_as_cql("out", query)

    def test_task_managers_are_killed(self):
        self.write_market(400000)
        self.write("trades.csv", self.read("trades.csv").replace("\n0,", "\nbad,", 1))
        job = self.flink("run", OFTEN, "-p", "3", JAR, "--output", "out", SLOWLY, LONG_RUN)
        number = re.search(r"JobID (\w+)", job.stdout.readline())[1]
        for vertex in (0, 1):
            self.await_rows(number)
            self.kill_task_manager(number, vertex)
        self.assertEqual(self.finish(job, 3)[1], self.run_cql(3, LONG_RUN)[1])
        self.assertGreaterEqual(cluster.get(f"jobs/{number}/checkpoints")["counts"]["restored"], 2)
        self.assert_as_cql("out", LONG_RUN, status=3)

    def test_a_savepoint_restarts_at_another_parallelism(self):
        self.write_market(400000)
        arguments = [JAR, "--output", "out", SLOWLY]
        job = self.submit(OFTEN, "-p", "2", *arguments, LONG_RUN)
        self.await_rows(job)
        saved = self.stop_with_savepoint(job)
        self.assertLess(len(rows_in(self.folder / "out")[1]), 400000)
        edited = self.flink("run", "-s", saved, *arguments, LONG_RUN.replace("9 pre", "8 pre"))
        self.assertIn("statements", self.finish(edited, 1)[1])
        self.await_end(self.submit("-s", saved, "-p", "3", *arguments, LONG_RUN))
        self.assert_as_cql("out", LONG_RUN)

    def test_a_followed_file_is_drained_at_a_stop(self):
        self.write_market(3000)
        job = self.submit(OFTEN, "-p", "2", JAR, "--output", "out", "--follow", QUERIES["tumble"])
        self.wait_for(lambda: rows_in(self.folder / "out")[1])
        self.write("trades.csv", "700,new,1\n800,new,2\n", "a")
        self.wait_for(lambda: "720,new,1,1" in rows_in(self.folder / "out")[1])
        self.finish(self.flink("stop", "--drain", "--savepointPath", self.folder / "saved", job))
        self.assert_as_cql("out", QUERIES["tumble"])


class Streams(OnCluster):
    """The class for DataStream<Row>, through RowsJob."""

    def write_stream(self, name, rows, time="ts", pauses=0):
        """For RowsJob, a little out of order and with pauses; and for cql, as a file."""
        self.write(f"{name}.csv", as_csv(["ts", "k", "v"], [(t * 1000, k, v) for t, k, v in rows]))
        mixed = [(t * 1000, k, v) for t, k, v in sorted(rows, key=lambda row: row[0] ^ 1)]
        for at in range(len(rows), 0, -len(rows) // pauses) if pauses else ():
            mixed.insert(at, (mixed[at - 1][0], "", ""))
        self.write(f"{name}.rows", as_csv([time, "k", "v"], mixed))
        return f"{name}={name}.rows"

    def job(self, query, *inputs, output="out"):
        return [TESTS_JAR, str(self.folder / output), query, *inputs]

    def rows(self, output="out"):
        files = (self.folder / output).glob("part-*")
        return sorted(line for file in files for line in file.read_text().splitlines())

    def assert_rows_of(self, query, output="out"):
        """cql reads the same rows in order, with their times as milliseconds."""
        declared = "".join(
            f"create stream {file.stem} (k text, v integer) from '{file.name}'"
            " with (time = 'ts:ms');"
            for file in self.folder.glob("*.csv")
            if file.stem != "names"
        )
        lines = self.output(declared + query)
        rows = [line.split(",") for line in lines.splitlines()[1:]]
        if lines.startswith("_time,_op"):
            expected = [["+I" if op == "+" else "-D", time, *rest] for time, op, *rest in rows]
        else:
            expected = [["+I", *row] for row in rows]
        self.assertTrue(expected)
        self.assertTrue(self.rows(output) == sorted(map(",".join, expected)), self.rows(output)[:5])

    def test_rows_of_several_senders_are_put_in_order(self):
        inputs = [
            self.write_stream("trades", market(20000, 600, 1), pauses=50),
            self.write_stream("quotes", market(5000, 600, 2), pauses=50),
        ]
        self.write("names.csv", as_csv(["k", "name"], [(f"key é{i}", i % 7) for i in range(200)]))
        queries = [
            "select k, first(v), last(v) from trades [range 90 s slide 30 s] group by k",
            "select k, sum(v) from trades [partition by k rows 2] group by k",
            "rstream(select k, t.v, q.v, name from trades [now] t"
            " join quotes [partition by k rows 1] q using (k) join names using (k))",
            "select count(*) from trades [range 1 minute slide 1 minute]",
        ]
        for i, query in enumerate(queries):
            with self.subTest(query):
                self.finish(self.flink("run", "-p", "2", *self.job(query, *inputs, output=str(i))))
                self.assert_rows_of(query, str(i))

    def test_timestamps_serve_where_there_is_no_time_column(self):
        query = "select k, sum(v) from {} [partition by k rows 2] group by k"
        for name in ("trades", "tabled"):
            given = self.write_stream(name, market(500, 60, 1), time="happened")
            self.finish(
                self.flink("run", "-p", "2", *self.job(query.format(name), given, output=name))
            )
            self.assert_rows_of(query.format(name), name)

    def test_a_quiet_key_closes_its_window_while_the_job_runs(self):
        self.write("s.rows", "ts,k,v\n1000,quiet,5\n" + "15000,,\n" * 10000)
        query = "select k, sum(v) from s [range 10 s slide 10 s] group by k"
        job = self.submit(OFTEN, "-p", "2", *self.job(query, "s=s.rows"))
        self.wait_for(self.rows)
        self.assertEqual((self.rows(), self.state_of(job)), (["+I,10000,quiet,5"], "RUNNING"))
        self.finish(self.flink("cancel", job))

    def test_waiting_rows_survive_a_kill_and_a_savepoint(self):
        given = self.write_stream("trades", market(20000, 2000, 1), pauses=1500)
        query = "select k, first(v), sum(v) from trades [range 90 s slide 30 s] group by k"
        job = self.submit(OFTEN, "-p", "2", *self.job(query, given))
        self.await_rows(job)
        self.kill_task_manager(job, -1)
        self.await_rows(job)
        saved = self.stop_with_savepoint(job)
        self.await_end(self.submit("-s", saved, "-p", "3", *self.job(query, given)))
        self.assert_rows_of(query)

    def test_the_example(self):
        out, _ = self.finish(self.flink("run", "-p", "2", "-c", "Bars", TESTS_JAR))
        self.assertEqual(
            sorted(re.findall(r"^\+I.*", out, re.MULTILINE)),
            [
                "+I[1970-01-01T00:01:00Z, FNM, 14.5]",
                "+I[1970-01-01T00:01:00Z, IBM, 14.75]",
                "+I[1970-01-01T00:02:00Z, FNM, 29.5]",
                "+I[1970-01-01T00:02:00Z, IBM, 29.75]",
            ],
        )


if __name__ == "__main__":
    with LocalCluster() as cluster:
        main()
