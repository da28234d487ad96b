"""How a class, function or property is presented on its page."""

import inspect
import re
from functools import cached_property

from nbdev.showdoc import BasicMarkdownRenderer


class Signature(BasicMarkdownRenderer):
    """nbdev would call classes and properties `def`, and spell out the module of every type."""

    def __init__(self, sym, **options):
        super().__init__(sym.func if isinstance(sym, cached_property) else sym, **options)
        self.is_property = isinstance(sym, property | cached_property)

    def _repr_markdown_(self) -> str:
        signature = re.sub(r"(?:#.*|'[^'\n]*')|\b(?:[a-z_]+\.)+(?=\w)", _without_module, str(self.dm))
        if inspect.isclass(self.sym):
            signature = re.sub(r"^def (.*)\)(?:->None)?:$", r"class \1)", signature.strip(), flags=re.DOTALL)
        elif self.is_property:
            signature = re.sub(r"def (\w+)\(\)->(.*):", r"\1: \2", signature)
        return f"---\n\n{'#' * self.title_level} {self.nm}\n\n```python\n{signature}\n```\n\n{self.docs}"


def _without_module(found: re.Match[str]) -> str:
    """Comments and quoted defaults stay as they are."""
    return found[0] if found[0][0] in "#'" else ""
