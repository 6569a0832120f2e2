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
        terminal.see(r"^b       4\n東京   20.5\n4 rows .* 11  1 late  1 rejected\Z")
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
        terminal.see(r"^… 23 more rows\n42 rows.*\Z")
        self.assertEqual(len(terminal.screen.lines()), 23)
        terminal.resize(60, 40)
        terminal.see(r"^b{30,}… +1\n… 7 more rows\n42 rows.*\Z")
        self.assertEqual(len(terminal.screen.lines()), 39)
        terminal.end_pipe()
        self.assertEqual(terminal.status(), 0)
        self.assertEqual("\n".join(terminal.screen.lines()).count("b" * 60), 40)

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
        terminal.see(r"\Atotal\n +100 ┤ +\*+\n(.*\n)+ +1 ┤\*.*\n +└─+\n +1 +9\n.*\n3 rows.*\Z")
        self.assertLess(len(terminal.screen.lines()), 24)

    def test_a_chart_of_a_file(self) -> None:
        terminal = self.terminal("--format", "chart", "select ts, shares from trades")
        self.assertEqual(terminal.status(), 0)
        terminal.see(r"\Ashares\n +2000 ┤.*[⠁-⣿](.*\n)+ +100 ┤")


if __name__ == "__main__":
    main()
