"""Values as people write them: NULLs, amounts and encodings."""

from program import Case, main, settings


class Numbers(Case):
    def test_amounts(self) -> None:
        columns = {
            "$": (["$99.50", "$1,208.15", "($8.00)", "-$2", "$-3", "$ (4)", "+$5", "7", "$.5"],
                  "99.5 1208.15 -8 -2 -3 -4 5 7 0.5"),
            "€": (["1.234,50 €", "0,25\u00a0€", "-3 €", "(1.000 €)", "€4", "\u22126 €"],
                  "1234.5 0.25 -3 -1000 4 -6"),
            "%": (["85%", "-1.5 %", "(2%)", "(3)%"], "85 -1.5 -2 -3"),
            "others": (["R$ 5", "(6)", "(0)", "7.5-"], "5 -6 0 -7.5"),
            "rupees": (["₹12,34,567.5"], "1234567.5"),
            "codes": (["USD 5", "6.5 USD"], "5 6.5"),
        }  # fmt: skip
        for name, (spelt, values) in columns.items():
            for delimiter in ",;":
                with self.subTest(name, delimiter=delimiter):
                    self.write(
                        "s.csv", f"k{delimiter}x\n" + "".join(f'a{delimiter}"{x}"\n' for x in spelt)
                    )
                    out = self.output("select x + 0 as x from s", "s.csv")
                    self.assertEqual(out.split()[1:], values.split())

    def test_they_sort_as_numbers_and_are_carried_as_written(self) -> None:
        self.write("s.csv", "k,x\na,$99\nb,$208.15\nc,($8)\nd,-\n")
        out = self.output("select max(x) hi, min(x) lo, count(x) n from s", "s.csv")
        self.assertEqual(out, "hi,lo,n\n208.15,-8,3\n")
        self.assertEqual(self.output("select * from s", "s.csv"), self.read("s.csv"))

    def test_what_is_no_amount_is_rejected(self) -> None:
        bad = [
            "$",
            "$5%",
            "--5",
            "(-5)",
            "(5",
            "5)",
            "5 kg",
            "$$5",
            "x5",
            "5$5",
            "()",
            "-$-5",
        ]
        self.write("s.csv", "k,x\n" + "".join(f"a,{x}\n" for x in [*bad, "$1"]))
        out, _ = self.run_cql(3, "select sum(x) s, count(*) n from s", "s.csv")
        self.assertEqual(out, "s,n\n1,1\n")

    def test_two_currencies_are_an_error(self) -> None:
        for plain in (0, 50_000):
            self.write("s.csv", "k,x\n" + "a,1\n" * plain + "b,$5\nc,£6\n")
            _, err = self.run_cql(1, "select sum(x) from s", "s.csv")
            self.assertIn(f's.csv:{plain + 3}: "£6" in column "x" has another currency', err)
            self.assertEqual(self.output("select x from s where k = 'c'", "s.csv"), "x\n£6\n")

    def test_nor_may_two_files_differ(self) -> None:
        self.write("a.csv", "x\n$5\n")
        self.write("b.csv", "x\n€5\n")
        self.assertIn("another currency", self.run_cql(1, "select sum(x) from '*.csv'")[1])

    def test_the_currency_is_saved(self) -> None:
        self.write("s.csv", "k,x\na,$5\n")
        job = ("--state", "state", "select x + 1 from s", "s.csv")
        self.output(*job)
        self.write("s.csv", "b,€5\n", "a")
        self.assertIn("another currency", self.run_cql(1, *job)[1])

    def test_numbers_that_sort_as_text_are_named(self) -> None:
        self.write("s.csv", "k,x\na,9\nb,10\nc,12 kg\n")
        out, err = self.run_cql(0, "select max(x) x, min(k) k from s", "s.csv")
        self.assertEqual((out, err.count("\n")), ("x,k\n9,a\n", 1))
        self.assertIn('"x" is compared as text, since 1 of its first 3 values', err)

    def test_a_lone_column_needs_no_quotes(self) -> None:
        for rows in ("1.234,50 €\n5,00 €\n", "$1,234.50\n$5\n", "$4\n$1\n$1,234.50\n"):
            self.write("s.csv", "x\n" + rows)
            self.assertEqual(self.output("select sum(x) x from s", "s.csv"), "x\n1239.5\n")

    def test_percentiles_may_head_columns(self) -> None:
        self.write("s.csv", "25%,50%\n1,2\n3,4\n")
        self.assertEqual(self.output("select count(*) n from s", "s.csv"), "n\n2\n")


class Nulls(Case):
    def test_a_dash_is_null_outside_text(self) -> None:
        self.write("s.csv", "k,x,day\n-,5,-\nb,-,2021-03-04\n")
        out = self.output("select k, x + 1 x, strftime('%d', day) d from s", "s.csv")
        self.assertEqual(out, "k,x,d\n-,6,\nb,,04\n")

    def test_given_spellings_count_in_every_type_and_format(self) -> None:
        self.write("s.csv", 'k,x\nnone,-999\n"none",none\na, -999\n-9990,10\nb,9\n')
        self.write("s.jsonl", '{"k":"none","x":-999}\n{"x":"none"}\n{"k":"a"}\n'
                              '{"k":-9990,"x":10}\n{"k":"b","x":9}\n')  # fmt: skip
        query = "select count(k) k, count(*) n, min(x) lo, max(x) hi from s"
        for path in ("s.csv", "s.jsonl"):
            for simd in ("simd=on", "simd=off"):
                out = self.output("--null", "none", "--null=-999", *settings(simd), query, path)
                self.assertEqual(out, "k,n,lo,hi\n3,5,9,10\n")

    def test_for_one_input(self) -> None:
        self.write("s.csv", "k,x\na,?\nb,2\n")
        script = "create table t from 's.csv' with (null = '?'); select sum(x) x from t"
        self.assertEqual(self.output(script), "x\n2\n")


class Encodings(Case):
    def read_bytes(self, data: bytes, *options: str, status: int = 0) -> tuple[str, str]:
        (self.folder / "s").write_bytes(data)
        return self.run_cql(status, *options, "select * from s", "s")

    def test_any_that_iconv_knows(self) -> None:
        texts = {"shift_jis": "表ソ", "gb18030": "北京😀", "koi8-r": "Омск", "ibm037": "é"}
        texts |= {"iso-2022-jp": "大阪", "utf-16be": "東京", "utf-32le": "é", "cp1255": "של"}
        for name, word in texts.items():
            text = f"{word},n\n" + "".join(f"{word},{i}\n" for i in range(30_000))
            self.assertTrue(self.read_bytes(text.encode(name), "--encoding", name) == (text, ""))

    def test_an_unknown_one_is_bad_usage(self) -> None:
        self.assertIn("iconv -l", self.read_bytes(b"k\n", "--encoding", "klingon", status=2)[1])

    def test_a_byte_order_mark_outranks_the_option(self) -> None:
        for codec in ("utf-8-sig", "utf-16"):
            out, _ = self.read_bytes("k\né\n".encode(codec), "--encoding", "latin1")
            self.assertEqual(out, "k\né\n")

    def test_a_bad_unit_changes_nothing_else(self) -> None:
        for name, bad in (("utf-8", b"\xff"), ("shift_jis", b"\xff"), ("utf-16le", b"\x00\xd8")):
            data = "k\n東".encode(name) + bad + "京\n西\n".encode(name)
            out, err = self.read_bytes(data, "--encoding", name)
            self.assertEqual(out, "k\n東\ufffd京\n西\n")
            self.assertEqual(err.count("U+FFFD"), 1)

    def test_a_bad_byte_in_utf_8_changes_nothing_else(self) -> None:
        self.assertEqual(self.read_bytes(b"k\n\xff Z\xc3\xbcrich\n"), ("k\nÿ Zürich\n", ""))
        self.assertEqual(self.read_bytes(b'{"k":"\xc3\xbc\xff","n":1}\n'), ("k,n\nüÿ,1\n", ""))

    def test_windows_1252_is_named_even_where_it_looks_like_utf_8(self) -> None:
        text = "Größe\n„Gruß“\nKöln\n"
        out, err = self.read_bytes(text.encode("cp1252"))
        self.assertEqual(out, text)
        self.assertIn("Windows-1252; --encoding", err)

    def test_amounts_in_windows_1252(self) -> None:
        (self.folder / "s").write_bytes("k;x\na;1\u00a0234,50\u00a0€\nb;2 €\n".encode("cp1252"))
        self.assertEqual(self.run_cql(0, "select sum(x) x from s", "s")[0], "x\n1236.5\n")


class OpenQuotes(Case):
    OPTIONS = ("--memory", "100M", "--threads", "2", "--rejects", "bad")

    def test_a_field_past_the_limit_is_refused(self) -> None:
        self.write("s.csv", 'k,v\na,1\n"' + "lorem ipsum\n" * 1_500_000 + '",2\n')
        _, err = self.run_cql(1, *self.OPTIONS, "select count(k) from s", "s.csv")
        self.assertIn("s.csv:3: a quote is not closed within the limit of 16 MiB", err)

    def test_the_rows_behind_a_stray_quote_come_in_order_and_in_little_memory(self) -> None:
        query = "select count(k) n, first(v) a, last(v) z from s"
        for count, end in ((4_300_000, "b,2\n"), (200_000, "b,2\n"), (200_000, '"b",2')):
            self.write("s.csv", 'k,v\n"open,9\nb,0\n' + "a,1\n" * count + "ragged\n" + end)
            for path in ("s=s.csv", "s=s.c*"):
                out, err = self.run_cql(3, *self.OPTIONS, query, path)
                self.assertEqual(out, f"n,a,z\n{count + 2},0,2\n")
                self.assertIn(f"s.csv:{count + 4}: the row has 1 field", err)
                self.assertEqual(self.read("bad"), '"open,9\nragged\n')


if __name__ == "__main__":
    main()
