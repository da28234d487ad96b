"""Write the reading options into the `parameters` cell of each pipeline that has their heading."""

import json
from pathlib import Path

from procmine.pipelines.reading import HEADING, READING

for path in (Path(__file__).parent.parent / "nbs" / "pipelines").glob("*.ipynb"):
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        own, heading, stated = ("".join(cell["source"]) + "\n").partition(HEADING)
        if heading and "parameters" in cell["metadata"].get("tags", []) and stated.strip() != READING:
            cell["source"] = (own + HEADING + READING).splitlines(keepends=True)
            path.write_bytes((json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode())
