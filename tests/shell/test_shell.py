"""The shell, typed at through a pseudo-terminal."""

import signal

from program import main
from terminal import Terminal, TerminalCase

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
PROMPT = r"^cql>\Z"


def await_editor(shell: Terminal) -> None:
    """libedit takes the terminal over just after it prints the prompt."""
    shell.until(lambda: not shell.is_restored(), "the line editor's modes")


def enter(shell: Terminal, line: str, answer: str = "") -> None:
    """Types a line, and waits for the next prompt, with `answer` just above it."""
    before = len(shell.screen.lines())
    shell.press(line + "\n")
    shell.until(lambda: len(shell.screen.lines()) > before, "a new line")
    shell.see(answer + r"\n(cql|\.\.\.)>\Z")
    await_editor(shell)


class Shell(TerminalCase):
    def shell(self, *arguments: str) -> Terminal:
        shell = self.terminal(*arguments)
        shell.see(PROMPT)
        await_editor(shell)
        return shell

    def test_a_statement_takes_several_lines(self) -> None:
        shell = self.shell("trades.csv")
        enter(shell, "select count(*) as n, ';' as t")
        shell.see(r"^\.\.\.>\Z")
        enter(shell, "from trades;", r"^  n  t\n───  ─\n125  ;")

    def test_errors_and_ctrl_c_end_only_the_statement(self) -> None:
        shell = self.shell("trades.csv")
        enter(shell, "select prize from trades;", r'\^\nDid you mean "price"\?')
        enter(shell, ".nothing", r"unknown command.*")
        enter(shell, "select 'half")
        shell.press(CTRL_C)
        shell.see(PROMPT)
        enter(shell, "select 6 * 7;", r"^ +42")
        shell.press(CTRL_D)
        self.assertEqual(shell.status(), 0)

    def test_ctrl_c_interrupts_a_long_query_and_its_progress_bar(self) -> None:
        self.write("big.csv", "ts,v\n" + "".join(f"{i},{i % 997}\n" for i in range(400_000)))
        shell = self.shell("--emit", "final", "--threads", "1", "big.csv")
        enter(shell, "select count(*) as n from big [rows 1000] a, big [rows 1000] b")
        shell.press("where a.v + b.v < 0;\n")
        shell.see(r"^ *\d+% [█░]{30} .* rows")
        shell.press(CTRL_C)
        shell.see(r"interrupted\ncql>\Z")
        self.assertNotRegex("\n".join(shell.screen.lines()), "[░─]")
        enter(shell, "select 6 * 7;", r"^ +42")

    def test_history_keeps_whole_statements_for_the_next_run(self) -> None:
        shell = self.shell()
        enter(shell, "select 40")
        enter(shell, "+ 2 as n;", "^42")
        shell.press(CTRL_D)
        shell.status()
        enter(self.shell(), UP, "^42")

    def test_tab_completes_commands_keywords_names_and_paths(self) -> None:
        shell = self.shell()
        enter(shell, ".op\t t=tr\t", r"^cql> \.open t=trades\.csv")
        shell.press("sele\t sh\t FR\t tra\t li\t")
        shell.see(r"^like +limit +list_extract +listagg\ncql> select shares FROM trades li\Z")
        enter(shell, "m\t 1;", "^ +1600")

    def test_commands(self) -> None:
        self.write("script.cql", "create view v as select 1 as one;\n.mode jsonl\n")
        shell = self.shell()
        enter(shell, ".open trades.csv")
        enter(shell, ".schema trades", r"^ts +timestamp +time, detected\nticker +text.*\n.*\n.*")
        enter(shell, ".read script.cql")
        enter(shell, ".tables", "^input +trades\nview +v")
        enter(shell, ".output out.jsonl")
        enter(shell, "select * from v;")
        enter(shell, ".output")
        self.assertEqual(self.read("out.jsonl"), '{"one":1}\n')
        enter(shell, ".timer on")
        enter(shell, "select 2 as two;", r'^\{"two":2\}\ntime: \d+\.\d+ s')

    def test_plain_words_for_help_and_leaving(self) -> None:
        shell = self.shell()
        enter(shell, "help", r"^\.schema(.*\n)+.*")
        shell.press("exit;\n")
        self.assertEqual(shell.status(), 0)

    def test_a_standing_query_answers_each_insert(self) -> None:
        shell = self.shell()
        enter(shell, "create stream s(ts integer, v integer);")
        enter(shell, "select sum(v) as total from s [range 10];", r"until \.stop 1")
        enter(shell, "insert into s values (1, 2), (2, 3);", r"^ +5\nquery 1: 2 rows.*")
        enter(shell, "insert into s values (11, 4);", r"^ +7\nquery 1: 3 rows.*")
        enter(shell, ".queries", r"^1  select sum.*\(3 rows read\)")
        enter(shell, ".stop 1", "^stopped")
        enter(shell, ".queries", "^No query is running.")

    def test_a_followed_file_prints_above_a_half_typed_line(self) -> None:
        self.write("log.csv", "ts,v\n1,first\n")
        shell = self.shell("--follow", "log.csv")
        enter(shell, "select v from log;", "^first(\n.*)?")
        shell.press("select 6 *")
        shell.see(r"6 \*\Z")
        self.write("log.csv", "2,second\n", "a")
        shell.see(r"^second\ncql> select 6 \*\Z")
        enter(shell, "7;", "^ +42")

    def test_every_way_out_restores_the_terminal(self) -> None:
        for way in (CTRL_D, ".quit\n", signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(way=way):
                shell = self.shell()
                if isinstance(way, str):
                    shell.press(way)
                else:
                    shell.process.send_signal(way)
                shell.status()
                self.assertTrue(shell.is_restored())


if __name__ == "__main__":
    main()
