"""The notebooks, and the magic `%%wfst`."""

import nbclient
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

import wfst


@pytest.mark.parametrize("name", ["kernels", "translation"])
def test_a_notebook_runs_and_draws(name):
    notebook = nbformat.read(f"examples/notebooks/{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd="examples/notebooks", timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in output.get("data", {}) for output in outputs) >= 3
    assert not [output for output in outputs if output.get("name") == "stderr"]


@pytest.fixture
def shell():
    shell = InteractiveShell.instance()
    wfst.load_ipython_extension(shell)
    yield shell
    InteractiveShell.clear_instance()


def test_cells_share_their_names_with_python(shell):
    def cell(code):
        return shell.run_cell(f"%%wfst\n{code}", silent=False)

    shell.run_cell("n = 2; xs = ['a']; k = iter([1]); x = object()")
    assert cell("semiring exact real\nlet f(x) = x / n\nlet ys = [f(k) for k in 1..len(xs)]").success
    assert str(shell.run_cell("ys[0] + f(2) + next(k)").result) == "5/2"

    shell.run_cell("ys.append(5); n = object()")
    assert cell("sum(ys)").result == 5.5
    assert "Python's `n` cannot be used" in str(cell("n").error_in_exec)

    assert not cell("let z = 1\nassert false").success
    assert "z" not in shell.user_ns and not cell("z").success
