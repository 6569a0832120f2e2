"""A name is suggested only for a likely slip, and only if it could stand there."""

from program import Case, main


class Hints(Case):
    def check(self, hints: dict[str, str]) -> None:
        self.write("t.csv", "ts,ip,p95,status\n1,a,2,3\n")
        for query, hint in hints.items():
            with self.subTest(query):
                self.assertRegex("".join(self.run_cql(1, query)[1].splitlines()[3:]), hint)

    def test_slips(self) -> None:
        meant = {
            "select smu(p95) from t": "sum",
            "select lenght(ip) from t": "length",
            "select percentlie(p95, 1) from t": "percentile",
            "select lga(ip) over (order by ts) from t": "lag",
            "select staus from t": "status",
            "select p95 as worst from t order by wrost": "worst",
            "create stream s from 't.csv' with (latenes = 1); select * from s": "lateness",
        }
        self.check({query: f'^Did you mean "{name}"' for query, name in meant.items()})

    def test_other_names_get_no_guess(self) -> None:
        self.check(
            {
                "select bin(p95) from t": "^$",
                "select 1 from t where cuont(ip) > 1": "^$",
                "select lowr(distinct ip) from t": "^$",
                "select id from t": "^The columns are",
                "select p99 from t": "^The columns are",
                "select average(p95) from t": "^Use avg",
            }
        )

    def test_options(self) -> None:
        for typed, hint in {"folow": "--follow?", "emti": "--emit?", "header": "--help"}.items():
            self.assertIn(hint, self.run_cql(2, f"--{typed}", "select 1")[1])


if __name__ == "__main__":
    main()
