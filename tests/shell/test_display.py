"""The live table, streamed rows and the chart, on a pseudo-terminal."""

import signal
import time

from program import main
from terminal import Terminal, TerminalCase

TOTALS = "select k, sum(v) as total from s [range 10] group by k"
COLOUR = r"\x1b\[[0-9;]*m"


class Display(TerminalCase):
    def live(self, *arguments: str, **environment: str) -> Terminal:
        terminal = self.terminal(*(arguments or [TOTALS]), piped=True, **environment)
        terminal.pipe("ts,k,v\n1,a,1\n2,東京,20.5\n")
        return terminal

    def test_a_relation_is_redrawn_in_place_with_wide_characters_aligned(self) -> None:
        terminal = self.live()
        terminal.see(r"\Ak     total\n────  ─────\na       1\n東京   20.5\n2 rows .*\Z")
        terminal.pipe("11,b,3\nbroken\n4,b,1\n")
        terminal.see(r"^b       4\n東京   20.5\n4 rows .* 11  1 late  1 rejected  \(q quits\)\Z")
        terminal.end_pipe()
        self.assertEqual(terminal.status(), 3)
        self.assertEqual(terminal.screen.lines().count("k     total"), 1)

    def test_it_comes_back_after_a_notice(self) -> None:
        terminal = self.live()
        terminal.see("^2 rows")
        terminal.see(r"--heartbeat(.*\n)+k     total\n(.*\n)+2 rows.*\Z")

    def test_rows_follow_order_by(self) -> None:
        self.live(TOTALS + " order by total desc").see(r"^東京.*\na ")

    def test_it_fits_the_window_and_follows_a_resize(self) -> None:
        terminal = self.live()
        terminal.pipe("".join(f"3,{'b' * 60}{i:02},1\n" for i in range(40)))
        terminal.see(r"^rows 1 to 19 of 42\n42 rows.*\Z")
        self.assertEqual(len(terminal.screen.lines()), 23)
        terminal.resize(60, 40)
        terminal.see(r"^b{30,}… +1\nrows 1 to 35 of 42\n42 rows.*\Z")
        self.assertEqual(len(terminal.screen.lines()), 39)
        terminal.end_pipe()
        self.assertEqual(terminal.status(), 0)
        self.assertEqual("\n".join(terminal.screen.lines()).count("b" * 60), 40)

    def test_it_scrolls_and_leaves_its_last_view_on_q_or_ctrl_c(self) -> None:
        for leave in ("q", "\x03"):
            terminal = self.live()
            terminal.pipe("".join(f"3,b{i:02},1\n" for i in range(60)))
            terminal.see("^rows 1 to 19 of 62")
            for keys, first in {"G": 44, "\x1b[5~": 25, "g": 1, " \x1b[Bjk": 21}.items():
                terminal.press(keys)
                terminal.see(f"^rows {first} to")
            terminal.press(leave)
            self.assertEqual(terminal.status(), 0)
            self.assertTrue(terminal.is_restored())
            terminal.see(r"\Ak .*\n─.*\nb19 .*\n(.*\n){18}rows 21 to 39 of 62\n62 rows.*rejected\Z")

    def test_columns_that_do_not_fit_can_be_scrolled_to(self) -> None:
        columns = ", ".join(f"sum(v) + {i} as column_{i}" for i in range(10))
        terminal = self.live(f"select {columns} from s [range 10]")
        terminal.see(r"\Acolumn_0 (.*\n)+columns 1 to 8 of 10")
        terminal.press("lll\x1b[D")
        terminal.see(r"\Acolumn_1 (.*\n)+columns 2 to 9 of 10")

    def test_it_is_drawn_at_most_ten_times_a_second(self) -> None:
        started = time.monotonic()
        terminal = self.live()
        for i in range(100):
            terminal.pipe(f"{3 + i},a,{i}\n")
            terminal.watch(0.005)
        terminal.see("^102 rows")
        self.assertLessEqual(terminal.printed.count("total"), 1 + 10 * (time.monotonic() - started))

    def test_every_way_out_restores_the_terminal(self) -> None:
        ways = {signal.SIGINT: 0, signal.SIGTERM: 0, signal.SIGHUP: -signal.SIGHUP}
        for number, status in ways.items():
            with self.subTest(signal=number):
                terminal = self.live()
                terminal.see("^2 rows")
                self.assertFalse(terminal.is_restored())
                terminal.process.send_signal(number)
                self.assertEqual(terminal.status(), status)
                self.assertTrue(terminal.is_restored())

    def test_an_error_restores_the_terminal(self) -> None:
        terminal = self.live("--strict", TOTALS)
        terminal.see("^2 rows")
        terminal.pipe("broken\n")
        self.assertEqual(terminal.status(), 1)
        self.assertTrue(terminal.is_restored())

    def test_ctrl_z_restores_the_terminal_until_the_job_goes_on(self) -> None:
        terminal = self.live()
        terminal.see("^2 rows")
        terminal.process.send_signal(signal.SIGTSTP)
        terminal.until(terminal.is_restored, "the first modes")

        def is_hushed_again() -> bool:
            terminal.process.send_signal(signal.SIGCONT)
            return not terminal.is_restored()

        terminal.until(is_hushed_again, "no echo")
        terminal.pipe("3,a,1\n")
        terminal.see(r"^3 rows.*\Z")

    def test_ctrl_c_closes_the_last_window_and_leaves_its_row_aligned(self) -> None:
        terminal = self.live("select count(*) as n from s [range 2 slide 2]")
        terminal.see(r"^    2  1\Z")
        terminal.press("\x03")
        self.assertEqual(terminal.status(), 0)
        self.assertEqual(terminal.screen.lines()[2:], ["    2  1", "    4  1"])
        self.assertTrue(terminal.is_restored())

    def test_rows_typed_at_the_terminal_stay_in_sight(self) -> None:
        terminal = self.terminal("select sum(v) as total from stdin")
        terminal.press("v\n40\n")
        terminal.see(r"\+ +40\Z")
        terminal.press("2\n")
        terminal.see(r"^2\n.*- +40\n.*\+ +42\Z")
        terminal.press("\x04")
        self.assertEqual(terminal.status(), 0)

    def test_no_color(self) -> None:
        coloured, plain = self.live(), self.live(NO_COLOR="1")
        coloured.see("^2 rows")
        plain.see("^2 rows")
        self.assertRegex(coloured.printed, COLOUR)
        self.assertNotRegex(plain.printed, COLOUR)

    def test_a_dumb_terminal_gets_changes(self) -> None:
        terminal = self.live(TERM="dumb")
        terminal.see(r"^ +2  \+ +東京")
        self.assertNotIn("\x1b", terminal.printed)

    def test_control_codes_in_the_input_do_not_reach_the_terminal(self) -> None:
        self.write("odd.csv", "k\na\x1b[31mb\x07\n")
        for name in ("table", "csv"):
            terminal = self.terminal("--format", name, "select k from odd", NO_COLOR="1")
            self.assertEqual(terminal.status(), 0)
            self.assertRegex(terminal.printed, r"\A[^\x1b\x07]*31mb[^\x1b\x07]*\Z")

    def test_a_live_chart_has_a_line_for_each_group(self) -> None:
        terminal = self.live("--format", "chart", TOTALS, NO_COLOR="1")
        terminal.see(r"^\* a  \+ 東京\n2 rows")
        terminal.pipe("9,a,99\n")
        terminal.see(r"\Atotal\n +100 ┤ +\*\n(.*\n)+ +1 ┤\*+\n +└[─┬]+\n +2 +4 +6 +8\n.*\n3 rows")
        self.assertLess(len(terminal.screen.lines()), 24)

    def test_a_chart_of_a_file(self) -> None:
        terminal = self.terminal("--format", "chart", "select ts, shares from trades")
        self.assertEqual(terminal.status(), 0)
        terminal.see(r"\Ashares\n +2000 ┤.*[⠁-⣿](.*\n)+ +100 ┤")

    def test_live_bars_follow_a_total(self) -> None:
        terminal = self.live("--format", "chart", "select k, sum(v) from s group by k")
        terminal.see(r"^a +1 +█{3}▍?.*\n東京 +20.5 █{60,}\n2 rows")
        terminal.pipe("3,a,40\n")
        terminal.see(r"^a +41 +█{60,}\n東京 +20.5 █{30,35}.?\n3 rows")


class Charts(TerminalCase):
    def chart(self, query: str, rows: str) -> str:
        self.write("s.csv", "ts,k,v\n" + rows)
        size = {"COLUMNS": "60", "LINES": "12"}
        return self.finish(self.start("--format", "chart", query, env=size))[0]

    def test_a_key_is_a_line_even_if_it_is_a_number_and_windows_without_it_are_a_gap(self) -> None:
        rows = "".join(f"{t},200,1\n" + f"{t},500,9\n" * (t < 20 or t > 79) for t in range(100))
        drawn = self.chart("select k + 0, max(v) from s [range 10 slide 10] group by 1", rows)
        self.assertRegex(drawn, r"\Amax\(v\)\n +9 ┤\+{5,7} {30,}\+{5,7}\n(.*\n)+ +1 ┤\*{48}\n")
        self.assertRegex(drawn, r"\n\* 200  \+ 500\n\Z")

    def test_a_line_breaks_at_a_silence_and_at_null(self) -> None:
        for middle in ("", "".join(f"{t},a,\n" for t in range(20, 80))):
            rows = ["".join(f"{t},a,5\n" for t in range(n, n + 20)) for n in (0, 80)]
            drawn = self.chart("select ts, v from s", middle.join(rows))
            self.assertRegex(drawn, "[┤│][⠁-⣿]{9,11} {25,}[⠁-⣿]{9,11}\n")

    def test_times_are_labelled_at_round_values(self) -> None:
        for first, last, labels in (
            ("2024-02-28T21:10:00", "2024-02-29T03:00:00", "2024-02-28 +22:00 +02-29 +02:00"),
            ("2023-11-20", "2024-10-02", " +2024-01 +2024-04 +2024-07 +2024-10"),
            ("1700000001000", "1700000041000", "2023-11-14 +22:13:30 +22:13:45 +22:14:00"),
        ):
            drawn = self.chart("select ts, v from s", f"{first},a,1\n{last},a,2\n")
            self.assertRegex(drawn, f"┬.*\n{labels}\n\\Z")

    def test_a_result_with_no_time_is_bars_in_its_own_order(self) -> None:
        query = "select k, sum(v) as n from s group by k order by max(ts) desc"
        drawn = self.chart(query, "1,7,-10\n2,\x1b[1m,30\n3,8,15\n").splitlines()
        self.assertEqual(
            drawn[2:],
            ["8     15 " + " " * 13 + "█" * 18 + "▊", "[1m   30 " + " " * 13 + "█" * 37]
            + ["7    -10 " + "█" * 13],
        )


if __name__ == "__main__":
    main()
