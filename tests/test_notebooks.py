"""What holds for every notebook, and for every method notebook: one with parameters that is not a pipeline."""

import ast
import re
from importlib import import_module
from pathlib import Path

import ipywidgets as widgets
import nbformat
import papermill
import pytest
from jupyter_client import KernelManager

from procmine.core.widgets import Controls

NOTEBOOKS = Path(__file__).parent.parent / "nbs"
CODE = {
    path.relative_to(NOTEBOOKS).as_posix(): [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    for path in sorted(NOTEBOOKS.rglob("*.ipynb"))
    if not {"out", ".ipynb_checkpoints"} & set(path.relative_to(NOTEBOOKS).parts)
}
OTHER_TEXT = {
    "claims.csv": "workshop.csv",
    "workshop.csv": "claims.csv",
    "set": "list",
    "1:1": "n:m",
    "prefix": "prompt",
    "west.epml": "north.bpmn",
}


def holds_parameters(cell):
    return "parameters" in cell.metadata.get("tags", [])


METHODS = [name for name, cells in CODE.items() if any(map(holds_parameters, cells)) and "pipelines/" not in name]


def other_value(value):
    match value:
        case bool():
            return not value
        case int():
            return value * 3 // 4 or value + 1
        case float():
            return value * 0.9
    return OTHER_TEXT.get(value, value) if isinstance(value, str) else value


def run_examples(name):
    """Run a notebook's examples in this process, with its definitions imported, and return each cell's value."""
    module = import_module(f"procmine.{name.removesuffix('.ipynb').replace('/', '.')}")
    scope, values = dict(vars(module)), []
    for cell in CODE[name]:
        if not cell.source.startswith("#| export"):
            tree = ast.parse(cell.source)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, name, "exec"), scope)
            values.append(last and eval(ast.unparse(last), scope))
    return values


def moves(control):
    """The trait that a user changes, and a few other values for it."""
    if isinstance(control, widgets.SelectMultiple):
        return "index", [control.index[:-1] or (0,), (len(control.options) - 1,), ()]
    if control.has_trait("index"):
        return "index", [place for place in range(len(control.options)) if place != control.index][:4]
    if isinstance(control, widgets.FloatLogSlider):
        return "value", [control.base**control.max, control.base**control.min]
    if control.has_trait("min"):
        return "value", [control.min, control.max]
    return "value", [other_value(control.value), ""][: 1 + isinstance(control.value, str)]


def changes_the_view(controls, control):
    before, (trait, values) = controls.panel.value, moves(control)
    first = getattr(control, trait)
    for value in values:
        setattr(control, trait, value)
        assert "Unexpected error" not in controls.panel.value
        if drawn(controls.panel.value) != drawn(before):
            setattr(control, trait, first)
            return True
    return False


def drawn(markup):
    """A view without the ids that change at each drawing."""
    return re.sub(r'(id="|#)[\w-]+', "", markup)


def test_notebooks_hold_no_outputs():
    run = [name for name, cells in CODE.items() if any(cell.outputs or cell.execution_count for cell in cells)]
    assert not run, "`make export` clears them"


def test_every_job_has_method_notebooks():
    jobs = {"sequences", "streams", "matching", "forecasts", "drifts", "overviews", "simulation"}
    assert {name.split("/")[0] for name in METHODS} >= jobs


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.long
def test_each_control_of_a_method_notebook_changes_its_view(name, monkeypatch):
    monkeypatch.chdir((NOTEBOOKS / name).parent)
    shown = [value for value in run_examples(name) if isinstance(value, Controls)]
    assert shown, "it has no controls"
    for controls in shown:
        first = controls.panel.value
        controls.refresh()
        assert drawn(controls.panel.value) == drawn(first), "the view changes by itself, so no control can be tested"
        dead = [key for key, control in controls.inputs.items() if not changes_the_view(controls, control)]
        assert not dead


# A notebook gets none of the earlier ones' names, nor their copies of a saved class.
FRESH_START = """\
import gc, os
from procmine.core import state
gc.set_threshold(50_000)
os.chdir({folder!r})
state._CLASSES.clear()
state._CLASSES.update({{name: kind for kind, name in state._NAMES.items() if kind.__module__ != "__main__"}})
%reset -f
"""


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, since each would spend half its time on importing the libraries."""
    manager = KernelManager(kernel_name="python3", client_class="jupyter_client.asynchronous.AsyncKernelClient")
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", METHODS)
def test_papermill_runs_a_method_notebook_with_other_parameters(name, kernel):
    """This is the only run of these notebooks from top to bottom: `make notebooks` leaves them out."""
    exec(next(filter(holds_parameters, CODE[name])).source, {}, defaults := {})
    given = {key: other_value(value) for key, value in defaults.items() if key != "__annotations__"}
    notebook = nbformat.read(NOTEBOOKS / name, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(FRESH_START.format(folder=str((NOTEBOOKS / name).parent))))
    notebook.cells.append(nbformat.v4.new_code_cell(f"print([{', '.join(given)}])"))
    run = papermill.execute_notebook(notebook, None, given, kernel_name="python3", progress_bar=False, km=kernel)
    assert run.cells[-1].outputs[0].text.strip() == str(list(given.values()))
