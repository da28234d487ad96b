"""The package imports nothing that settings.ini does not declare."""

import ast
import json
import sys
from configparser import ConfigParser
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from procmine.pipelines.running.runner import notebook_folder

ROOT = Path(__file__).parents[2]


def declared(*keys):
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    keys = keys or [key for key in settings["DEFAULT"] if key.startswith("extra_") and key != "extra_dev"]
    requirements = [Requirement(line) for key in keys for line in settings["DEFAULT"][key].split()]
    # dask[distributed] brings the distribution `distributed`.
    return {canonicalize_name(name) for requirement in requirements for name in [requirement.name, *requirement.extras]}


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def shipped_code():
    for path in (ROOT / "procmine").rglob("*.py"):
        yield path, path.read_text(encoding="utf-8")
    for path in notebook_folder().rglob("*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        yield path, "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def test_every_import_is_declared_and_optional_ones_wait_until_used():
    required, optional, providers = declared("requirements"), declared(), packages_distributions()
    undeclared = set()
    for path, source in shipped_code():
        tree = ast.parse(source)
        for nodes, allowed in [(tree.body, required), (ast.walk(tree), required | optional)]:
            for module in set(imports(nodes)) - {"procmine", "measured", "results", *sys.stdlib_module_names}:
                if not allowed & set(map(canonicalize_name, providers.get(module, [module]))):
                    undeclared.add(f"{module} in {path.parent.name}/{path.name}")
    assert not undeclared, "\n".join(sorted(undeclared))
