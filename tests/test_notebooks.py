"""What holds for every notebook, and for every method notebook: one with parameters that is not a pipeline."""

import ast
from importlib import import_module
from pathlib import Path

import ipywidgets as widgets
import nbformat
import papermill
import pytest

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


def run_with_other_parameters(name):
    """Run a notebook's examples in this process, with its definitions imported, and return each cell's value."""
    module = import_module(f"procmine.{name.removesuffix('.ipynb').replace('/', '.')}")
    scope, values = dict(vars(module)), []
    for cell in CODE[name]:
        if holds_parameters(cell):
            exec(cell.source, {}, defaults := {})
            scope |= {key: other_value(value) for key, value in defaults.items() if key != "__annotations__"}
        elif not cell.source.startswith("#| export"):
            tree = ast.parse(cell.source)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, name, "exec"), scope)
            values.append(last and eval(ast.unparse(last), scope))
    return values


def move(control):
    if isinstance(control, widgets.SelectMultiple):
        control.index = control.index[:-1] or (0,)
    elif control.has_trait("index"):
        control.index = (control.index + 1) % len(control.options)
    elif isinstance(control, widgets.FloatLogSlider):
        control.value = control.base**control.max
    elif control.has_trait("min"):
        control.value = control.max if control.value == control.min else control.min
    else:
        control.value = other_value(control.value)


def test_notebooks_hold_no_outputs():
    run = [name for name, cells in CODE.items() if any(cell.outputs or cell.execution_count for cell in cells)]
    assert not run, "`make export` clears them"


def test_every_job_has_method_notebooks():
    assert {name.split("/")[0] for name in METHODS} == {"sequences", "streams", "matching", "forecasts", "drifts"}


@pytest.mark.parametrize("name", METHODS)
def test_a_method_notebook_takes_other_parameters_and_its_controls_work(name, monkeypatch):
    monkeypatch.chdir((NOTEBOOKS / name).parent)
    shown = [value for value in run_with_other_parameters(name) if isinstance(value, Controls)]
    assert shown, "it has no controls"
    for controls in shown:
        results = {controls.panel.value}
        for control in controls.inputs.values():
            move(control)
            assert "Unexpected error" not in controls.panel.value
            results.add(controls.panel.value)
        assert len(results) > 1


def test_papermill_passes_parameters_to_a_method_notebook(tmp_path):
    def outputs(order):
        run = papermill.execute_notebook(
            NOTEBOOKS / "streams/baselines/ngram.ipynb", tmp_path / "run.ipynb", {"order": order}, progress_bar=False
        )
        return [output.get("data", {}).get("image/svg+xml") for cell in run.cells for output in cell.get("outputs", [])]

    assert outputs(1) != outputs(3)
