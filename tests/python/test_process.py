"""Errors, warnings, output, signals, threads and forks."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import wfst

ENDLESS = "for i in 1..10000000 for j in 1..10000000 do assert true"


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("spectrum(", wfst.ScriptError),
        ('len(1, "a")', wfst.ScriptError),
        ("len(1)", wfst.ArgumentError),
        ('total(("a" @ 2)*)', wfst.NoValueError),
        ("let f(n) = f(n + 1); f(0)", wfst.LimitError),
        ('load("absent.wfm")', wfst.FileError),
        ('load("examples/data/trees.ptb", "att")', wfst.FormatError),
        ("let nest(n) = if n == 0 then [] else [nest(n - 1)]; nest(10000)", wfst.LimitError),
    ],
)
def test_each_error_has_its_kind(code, kind):
    with pytest.raises(kind) as caught:
        wfst.eval(code)
    copied = pickle.loads(pickle.dumps(caught.value))
    assert type(copied) is kind and copied.message and copied.message in str(copied)


def test_an_error_has_its_place_and_speaks_python():
    Path("bad.wfst").write_text("let a = 1\nlet b = spectra(2)")
    with pytest.raises(wfst.ScriptError, match=r"let b = spectra\(2\)") as caught:
        wfst.run("bad.wfst")
    assert (caught.value.path, caught.value.line, caught.value.hint) == ("bad.wfst", 2, "did you mean `spectrum`?")
    with wfst.settings(limits={"states": 1000}), pytest.raises(wfst.LimitError, match=r"wfst.settings\(limits"):
        wfst.states(wfst.Machine("a").repeat(5000))
    assert wfst.states(wfst.Machine("a").repeat(5000)) == 5001


def test_objects_without_an_end_are_refused():
    circle = []
    circle.append(circle)
    with pytest.raises(wfst.ArgumentError, match="nested"):
        wfst.len(circle)
    with wfst.settings(limits={"list": 100}), pytest.raises(wfst.LimitError):
        wfst.len(iter(int, 1))
    with pytest.raises(wfst.FormatError):
        wfst.Machine._of_model(pickle.dumps(wfst.DNA))


def test_settings_end_with_their_block():
    with wfst.settings(semiring="tropical"), wfst.settings(exact=True):
        assert wfst.Σ.semiring == wfst.edits(wfst.Σ).semiring == "exact tropical"
    assert wfst.Σ.semiring == "real"
    for wrong in [{"semiring": "max"}, {"tokens": "bytes"}, {"threads": 0}, {"limits": {"state": 5}}]:
        with pytest.raises(wfst.ArgumentError), wfst.settings(**wrong):
            pass


def test_notes_are_warnings_and_print_goes_to_stdout(capsys):
    with pytest.warns(wfst.Note, match="record 2") as caught:
        wfst.gram("spectrum(3)", ["abc", "a"], normalize=True)
    assert caught[0].filename == __file__
    wfst.eval('print 1, "é"')
    assert capsys.readouterr().out == "1 é\n"


def test_a_long_call_lets_python_run_and_stops_on_ctrl_c():
    # The timer's thread can send the signal only while the call does not hold the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wfst.eval(ENDLESS)
    assert wfst.eval("1 + 1") == 2


def test_a_slow_line_after_a_quick_one_stops_on_ctrl_c():
    rule = wfst.eval('semiring tropical; "q" + "z" · (edits(re"[a-d]") ∘ re"[a-d]{0,3000}")')
    assert rule.apply("q") == "q" and rule.apply("z" + "abc" * 100) == "z" + "abc" * 100
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        rule.apply("z" + "abc" * 3300)


def test_the_limit_on_memory_is_an_exception():
    code = "len([[k, text(k)] for i in 1..3000 for k in 1..3000])"
    with wfst.settings(limits={"memory": 1}), pytest.raises(wfst.LimitError, match="memory"):
        wfst.eval(code)


def trace(count):
    return wfst.gram("spectrum(3)", ["ACGTACGT"] * count).trace(), wfst.to_upper.apply("a")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_work(method):
    wanted = trace(300)
    with multiprocessing.get_context(method).Pool(2) as processes:
        assert processes.map_async(trace, [300] * 4).get(timeout=60) == [wanted] * 4


def test_importing_loads_no_other_package():
    code = "import sys, wfst; print([name for name in ('numpy', 'sklearn', 'IPython') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_command_has_its_statuses_and_stops_on_ctrl_c():
    for words, status in [(["eval", "1"], 0), (["eval", "1 +"], 1), (["evil"], 2)]:
        assert subprocess.run(["wfst", *words], capture_output=True, check=False).returncode == status
    with subprocess.Popen(["wfst", "eval", f"print 1; {ENDLESS}"], stdout=subprocess.PIPE) as command:
        assert command.stdout.readline() == b"1\n"
        time.sleep(0.05)
        command.send_signal(signal.SIGINT)
        assert command.wait(timeout=30) == -signal.SIGINT
