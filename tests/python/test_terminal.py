import os
import subprocess
import time
from pathlib import Path

import pexpect
import pytest


def start():
    settings = {**os.environ, "TERM": "xterm", "WFST_HISTORY": "history", "NO_COLOR": ""}
    terminal = pexpect.spawn("wfst", env=settings, encoding="utf-8", timeout=30, dimensions=(40, 200))
    terminal.expect_exact("wfst> ")
    return terminal


def enter(terminal, keys, *answers):
    """Types a line, and waits for the answers and for the next prompt."""
    terminal.send(keys + "\r")
    for answer in ["\x1b[?2004l", *answers, "\x1b[?2004h"]:
        terminal.expect_exact(answer)


def test_completion_highlighting_continuation_and_history():
    terminal = start()
    enter(terminal, "let T = (\\Sigma\t:\\eps\t)* \\cdot\t")
    terminal.expect_exact("  ... ")
    enter(terminal, "any{2} . (any:eps)*")
    enter(terminal, '(T \\circ\t T\\inv\t)("abab", "babb") + 100', "103")
    enter(terminal, 'spect\t(1)("aaaaaaaaaaa", "aaaaaaaaaaa")', "121")
    enter(terminal, ":lo\t examples/01\t", "Loaded T")
    enter(terminal, 'states(load("examples/data/wor\t")) > 9', "true")
    terminal.send("let")
    terminal.expect_exact("\x1b[1;35mlet\x1b[0m")
    terminal.sendintr()
    terminal.expect_exact("\x1b[?2004h")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    assert "let T = (Σ:ε)* ·" in Path("history").read_text()
    enter(start(), "\x1b[A", "true")


@pytest.mark.parametrize(
    "endless",
    [
        "let f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(90)",
        'let x = concat(["ab" for k in 1..1e5]); edits(DNA + re"[ab]", 0.1, 0.1, 0.1)(x, x)',
        'let x = concat(["abc" for k in 1..3e5]); gappy(9, 0.5)(x, reverse(x))',
        "let h(x, n) = if n == 0 then x else h([x, x], n - 1); h(1, 60) == h(1, 60)",
        'semiring exact real; let x = concat(["abc" for k in 1..3e3]); gappy(9, 1/3)(x, x)',
    ],
)
def test_an_interrupt_returns_to_the_prompt(endless):
    terminal = start()
    enter(terminal, "let kept = 41")
    terminal.send(f"let kept = 0; {endless}\r")
    terminal.expect_exact("\x1b[?2004l")
    time.sleep(0.5)
    terminal.sendintr()
    terminal.expect_exact("interrupted")
    terminal.expect_exact("\x1b[?2004h")
    enter(terminal, "kept + 1", "42")


def test_pasted_commands_paths_with_spaces_and_saving_twice():
    Path("my file.wfst").write_text("let loaded = 7")
    terminal = start()
    enter(terminal, ":load my\t", "Loaded loaded")
    enter(terminal, "\x1b[200~let x = 5\n:names\n-x; x + 100\x1b[201~", "loaded x", "105")
    enter(terminal, ":save s.wfst", "Wrote")
    assert subprocess.check_output(["wfst", "run", "s.wfst"], text=True) == "105\n"
    enter(terminal, ":save s.wfst", "Wrote")
    Path("s.wfst").write_text("# edited")
    enter(terminal, ":save s.wfst", "has changed")
    assert Path("s.wfst").read_text() == "# edited"
