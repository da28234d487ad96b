"""One notebook becomes one page for Quarto: nbdev's processors, with every example run."""

import ast
import inspect
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from execnb.shell import CaptureShell
from fastcore.nbio import mk_cell, read_nb, write_nb
from ipywidgets import Widget
from nbdev.process import Processor
from nbdev.processors import FilterDefaults, add_links, add_show_docs, exec_show_docs, insert_warning, rm_export
from nbdev.showdoc import show_doc

from docs.signatures import Signature
from docs.stills import still

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = ROOT / "nbs"


def _without_machine_paths(text: str) -> str:
    text = re.sub(rf"{re.escape(tempfile.gettempdir())}/(procmine-page-\w+/nbs|tmp\w+)/", "", text)
    return text.replace(f"{ROOT}/", "").replace(f"{sys.prefix}/", "").replace(f"{Path.home()}/", "~/")


def _definitions(module: ModuleType) -> dict:
    """A module's names, with those that it imports only for type checking: `show_doc` evaluates annotations."""
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            exec(ast.unparse(statement.body), vars(module))
    return vars(module)


class SplitTitle(Processor):
    """nbdev turns the first cell into the title and summary, and would drop the prose that follows them."""

    def begin(self):
        self.nb.cells[0].source, prose = re.fullmatch(
            r"(# .*\n*(?:>.*\n?)*)([\s\S]*)", self.nb.cells[0].source
        ).groups()
        self.nb.cells.insert(1, mk_cell(prose, "markdown"))


class ShowMethods(Processor):
    """nbdev documents a class's constructor only. Add its public methods that have a docstring."""

    def begin(self):
        for cell in reversed([cell for cell in self.nb.cells if "export" in cell.directives_]):
            methods = [
                f"{owner.name}.{method.name}"
                for owner in cell.parsed_()
                if isinstance(owner, ast.ClassDef) and owner.name[0] != "_"
                for method in owner.body
                if isinstance(method, ast.FunctionDef) and method.name[0] != "_" and ast.get_docstring(method)
            ]
            after = cell.idx_ + 1
            self.nb.cells[after:after] = [mk_cell(f"show_doc({method}, title_level=4)") for method in methods]


class RunExamples(Processor):
    """Run each cell that is not exported. Importing the rest spares compiling it, and lets `show_doc` read it."""

    def begin(self):
        self.shell = CaptureShell(mpl_format=None)
        self.shell.display_formatter.formatters["text/html"].for_type(Widget, still)
        self.shell.user_ns["show_doc"] = partial(show_doc, renderer=Signature)
        Widget._repr_mimebundle_ = lambda *_, **__: None
        for cell in self.nb.cells:
            if module := cell.directives_.get("default_exp"):
                names = _definitions(import_module(f"procmine.{module}"))
                self.shell.user_ns.update({name: value for name, value in names.items() if not name.startswith("__")})

    def cell(self, cell):
        if cell.cell_type != "code" or cell.directives_.get("eval") == "false":
            return
        if "export" in cell.directives_:
            if "@part\n" in cell.source:  # Imported, a part of the mixer's kernel is only for compiled code to call.
                self.shell.run(cell.source)
            return
        self.shell.cell(cell)
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]  # Progress bars
        if self.shell.exc:
            raise RuntimeError(f"{self.nb.path_} fails in this cell:\n{cell.source}") from self.shell.exc
        for output in cell.outputs:
            content = output.get("data", output)
            for kind in [kind for kind in content if kind.startswith("text")]:
                content[kind] = _without_machine_paths("".join(content[kind]))
            if "text/html" in content:  # The files that a report links to are not part of the site.
                content["text/html"] = re.sub(r'<a href="(?!https?:)[^"]*"', "<a", content["text/html"])


def fold_exports(cell):
    """Keep definitions, folded, since the prose explains them. Imports say nothing to a reader."""
    names = re.findall(r"^(?:def |class )?(\w+)(?=[(:,]| =)", cell.source, re.MULTILINE)
    if "export" in cell.directives_ and names:
        listed = ", ".join(f"`{name}`" for name in names)
        cell.source = f'#| code-fold: true\n#| code-summary: "Source of {listed}"\n{cell.source}'
    else:
        rm_export(cell)


class Filters(FilterDefaults):
    def base_procs(self):
        replaced = {
            add_show_docs: [ShowMethods, add_show_docs],
            exec_show_docs: [RunExamples],
            rm_export: [fold_exports],
            insert_warning: [],
            add_links: [],  # It needs the address of a published site.
        }
        return [SplitTitle, *(step for proc in super().base_procs() for step in replaced.get(proc, [proc]))]


def write_page(name: Path, project: Path) -> None:
    """Run nbs/NAME in a scratch copy of nbs/, and write its page. It changes the process, so give it a new one."""
    with tempfile.TemporaryDirectory(prefix="procmine-page-") as scratch:
        shutil.copytree(NOTEBOOKS, Path(scratch) / "nbs", ignore=shutil.ignore_patterns("out", ".*"))
        notebook = read_nb(NOTEBOOKS / name)
        filters = Filters().nb_proc(notebook)
        os.chdir((Path(scratch) / "nbs" / name).parent)
        sys.path.insert(0, str(Path.cwd()))  # As a kernel has it.
        try:
            filters.process()
        finally:
            for worker in multiprocessing.active_children():  # joblib's would keep this process waiting for minutes.
                worker.terminate()
    if name == Path("index.ipynb"):  # It is also the README, so its links start at the repository's root.
        for cell in notebook.cells:
            cell.source = re.sub(r'(\]\(|src=")nbs/', r"\1", cell.source)
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, project / name)
