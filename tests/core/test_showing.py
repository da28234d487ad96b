import subprocess
import sys
import xml.etree.ElementTree as ET

import ipywidgets
import lxml.html
import pandas as pd
import pytest

import procmine
from procmine.core.charts import chart
from procmine.core.display import heading, notice, show
from procmine.core.drawing import draw, new_graph, plain
from procmine.core.widgets import Controls

HOSTILE = [
    "<script>x</script>",
    "<<b>x</b>>",
    '"]; a -> b; "',
    "$\\alpha$ or $5",
    "\\N \\G end\\",
    "&lt; &",
    "{a|b}",
    "日本 ü",
]


def texts(picture):
    return [text.text for text in ET.fromstring(picture.svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text(text):
    frame = pd.DataFrame({text: [text], "path": [(text,)]}, pd.Index([text], name="id"))
    page = lxml.html.fromstring(show(text, heading(text), notice(text), frame)._repr_html_())
    assert list(page.itertext()).count(text) == 7

    graph = new_graph()
    graph.add_node(0, label=plain(text))
    assert texts(draw(graph)) == [text]

    with chart() as (picture, axes):
        axes.barh([text], [1])
    assert text in texts(picture)


def test_an_error_in_a_control_becomes_a_message():
    controls = Controls(lambda file: str(procmine.example_path(file).name), file=ipywidgets.Text("claims.csv"))
    controls.inputs["file"].value = "claim.csv"
    assert "Did you mean &#x27;claims.csv&#x27;" in controls.panel.value


def test_importing_procmine_loads_no_heavy_library():
    code = "import sys, procmine.pipelines.running.cli; print({'numpy', 'pandas', 'papermill', 'torch'} & set(sys.modules))"  # noqa: E501
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_exists():
    assert all(getattr(procmine, name) is not None for name in procmine.__all__)


def test_loading_a_method_loads_no_widgets_plots_or_file_readers():
    methods = "FlowMiner, ConSequence, ContextMixer, CNAPwP, replay, find_drifts, MarkovMatcher, LearnedMatcher"
    unwanted = {"ipywidgets", "matplotlib", "pygraphviz", "procmine.logs.reading.read", "procmine.models.formats.read"}
    code = f"import sys; from procmine import {methods}; print({unwanted} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
