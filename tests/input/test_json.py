"""JSON that is not one object a line, and the types of JSON values from input to output."""

import json
import random
import subprocess

from program import Case, main


def some_value(rng: random.Random, depth: int = 0) -> object:
    text = "".join(rng.choices('ab{}[]",:\\\n é', k=rng.randrange(20)))
    if depth < 3 and rng.random() < 0.3:
        items = [some_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        return [*items, {text: items}]
    return rng.choice([text, "1.10", "true", "[1]", "null", "", 7, -0.5, 10**25, True, None])


RNG = random.Random(1)
ROWS = [{"n": n, "v": some_value(RNG)} for n in range(4000)]


def parse(lines: str) -> list[object]:
    return [json.loads(line) for line in lines.splitlines()]


class Layouts(Case):
    def test_every_layout_gives_the_same_rows(self) -> None:
        spread = [json.dumps(row, indent=2) for row in ROWS]
        lines = [json.dumps(row) for row in ROWS]
        query = "select n, replace(v, ' ', '') v from s"
        wanted = self.output(query, stdin="\n".join(lines))
        for text in (
            json.dumps(ROWS),
            json.dumps(ROWS, indent="\t").replace("\n", "\r\n"),
            "// exported\n\n" + json.dumps(ROWS, indent=0),
            json.dumps(ROWS[:9]) + "\n" + json.dumps(ROWS[9:]) + "[]",
            "\n".join(spread),
            "[" + ", ".join(spread) + "]",
            "".join(lines),
            ",\n".join(lines),
        ):
            self.write("s.json", text)
            self.assertTrue(self.output(query, "s.json") == wanted, text[:40])
            self.assertTrue(self.output(query, stdin=text) == wanted, text[:40])

    def test_a_bad_object_costs_itself_and_is_named_by_its_line(self) -> None:
        for bad in ('"v": 1 2\n}', '"v": "a\n}', '"v": tru\n}', '"v": 1\n'):
            self.write(
                "s.json", '[{\n"v": 1\n}, {\n"v": 2\n},\n\n{\n' + bad + ',\n{\n"v": 4\n}, 5]'
            )
            out, err = self.run_cql(3, "select sum(v) v from s", "s.json")
            self.assertEqual(out, "v\n7\n")
            self.assertIn("s.json:7: the line is not valid JSON", err)
            self.assertIn("s.json:12: the line is not a JSON object", err)

    def test_a_torn_first_line_is_still_json_lines(self) -> None:
        for torn in ('{"v": 1,', '{"v": "a', '{"v": [', '{"v": {"w": 1}'):
            out, _ = self.run_cql(3, "select v from s", stdin=torn + '\n{"v": 2}\n{"v": 3}\n')
            self.assertEqual(out, "v\n2\n3\n")

    def test_an_array_must_be_closed_and_may_be_empty(self) -> None:
        _, err = self.run_cql(1, "select v from s", stdin='[{"v": 1},\n')
        self.assertIn("array is never closed", err)
        self.write("s.json", "[ ]\n")
        self.assertEqual(self.run_cql(0, "select count(*) n from s", "s.json")[0], "n\n0\n")

    def test_an_array_may_be_larger_than_a_record_and_than_memory(self) -> None:
        self.write("s.json", "[" + f'{{"v": 1, "pad": "{"x" * 1000}"}},' * 20_000 + '{"late": 5}]')
        query = "select sum(v) v, sum(late) late from s"
        out = self.output("--memory", "12M", "--threads", "1", query, "s.json")
        self.assertEqual(out, "v,late\n20000,5\n")

    def test_a_live_object_comes_as_soon_as_it_closes(self) -> None:
        process = self.start("select v from s", stdin=subprocess.PIPE)
        assert process.stdin
        assert process.stdout
        process.stdin.write('[\n {\n  "v": 1\n }')
        process.stdin.flush()
        self.assertEqual([process.stdout.readline() for _ in range(2)], ["v\n", "1\n"])
        self.assertEqual(self.finish(process, stdin=', {"v": 2}]'), ("2\n", ""))

    def test_a_run_resumes(self) -> None:
        for objects in ('{\n "v": 1\n}\n', '{\n "v": 2\n}\n{\n "v": x\n}\n'):
            self.write("s.json", objects, "a")
            job = ("--state", "state", "copy (select v from s) to 'out.csv'", "s.json")
            _, err = self.run_cql(3 * ("x" in objects), *job)
        self.assertEqual(self.read("out.csv"), "v\n1\n2\n")
        self.assertIn("s.json:7:", err)


class Types(Case):
    def select(self, query: str, *lines: str) -> list[str]:
        self.write("s.jsonl", "".join(f"{line}\n" for line in lines))
        return self.output("--format", "jsonl", query, "s.jsonl").splitlines()

    def test_any_value_passes_as_it_was(self) -> None:
        self.write("s.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))
        self.write("s.json", json.dumps(ROWS, indent=1))
        for query in (
            "select * from s",
            "select n, v from s where v is not 'no such' and n >= 0 order by n",
            "with t as (select v w, n from s) select n, w v from t limit 4000",
            "select a.n, b.v from s a left join s b using (n) order by 1",
        ):
            for path, simd in (
                ("s.jsonl", "simd=on"),
                ("s.jsonl", "simd=off"),
                ("s.json", "simd=on"),
            ):
                out = self.output("--format", "jsonl", "--set", simd, query, path)
                self.assertTrue(repr(parse(out)) == repr(ROWS), query)

    def test_digits_survive_a_comparison(self) -> None:
        row = '{"a":1.10,"b":"1.10","c":12345678901234567890123,"d":"503","e":1E+2}'
        self.assertEqual(
            self.select("select * from s where a > 1 and d >= 500 order by b", row), [row]
        )
        self.assertEqual(
            self.select("select d + 0 d, b || '' b from s", row), ['{"d":503,"b":"1.10"}']
        )

    def test_infinity_and_nan_become_json(self) -> None:
        out = self.select("select * from s", '{"a":-Infinity,"b":NaN,"c":"Infinity"}')
        self.assertEqual(out, ['{"a":-1e999,"b":null,"c":"Infinity"}'])

    def test_keys_of_groups(self) -> None:
        row = '{"id":"007","v":"1.10","n":1.10,"ok":true,"tags":[1,"a"],"s":"true","o":{"k":[]}}'
        keys = "id, v, n, ok, tags, s, o"
        for query in (
            f"select distinct {keys} from s",
            f"select {keys} from s group by {keys} having count(*) = 2 order by id, v",
            f"select distinct {keys} from s order by v",
            f"select {keys} from s union select {keys} from s",
        ):
            self.assertEqual(self.select(query, row, row), [row], query)

    def test_keys_of_several_types(self) -> None:
        rows = ['{"k":"1"}', '{"k":2}', '{"k":"[3]"}', '{"k":[4]}', '{"k":"[x"}']
        self.assertCountEqual(
            self.select("select k from s group by k having count(*)", *rows), rows
        )
        self.assertIn('{"k":"[x"}', self.select("select coalesce(k, '') k from s", *rows))

    def test_beside_delimited_text(self) -> None:
        self.write("t.csv", "id,size,flag\n12,1.50,true\n")
        out = self.select("select * from s join 't.csv' using (id)", '{"id":"12","ok":false}')
        self.assertEqual(out, ['{"id":"12","ok":false,"size":1.50,"flag":"true"}'])

    def test_late_keys_windows_and_copy(self) -> None:
        self.write("s.jsonl", '{"ts":1}\n' * 9000 + '{"ts":2,"late":"5"}\n{"ts":3,"late":5}\n')
        query = "copy (istream(select late from s [rows 2] where late > 1)) to 'out.jsonl'"
        self.output("--state", "state", query, "s.jsonl")
        self.write("s.jsonl", '{"ts":4,"late":"6"}\n', "a")
        self.output("--state", "state", query, "s.jsonl")
        self.assertEqual(self.read("out.jsonl").split(), [
            '{"_time":2,"late":"5"}', '{"_time":3,"late":5}', '{"_time":4,"late":"6"}'
        ])  # fmt: skip

    def test_lines_added_to_a_value_make_it_a_string(self) -> None:
        self.write("s.jsonl", '{"n":1}\n  at main\n{"n":2}\n{"n":3}\n')
        out = self.output("--multiline", "--format", "jsonl", "select * from s", "s.jsonl")
        self.assertEqual(parse(out), [{"n": "1\n  at main"}, {"n": 2}, {"n": 3}])

    def test_many_files(self) -> None:
        self.write("a.part", '{"v":"1"}\n')
        self.write("b.part", '{"v":2,"w":"3"}\n')
        query = ("--format", "jsonl", "select v, w, _file f from '*.part' order by v")
        wanted = '{"v":"1","w":null,"f":"a.part"}\n{"v":2,"w":"3","f":"b.part"}\n'
        self.assertEqual(self.output(*query), wanted)
        self.write("c.part", "v\n4\n")
        self.assertIn('{"v":4,"w":null', self.output(*query))


if __name__ == "__main__":
    main()
