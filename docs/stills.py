"""Widgets as plain HTML. They need a kernel, so a page shows each one's settings and its first result."""

from html import escape

import ipywidgets as widgets
from anywidget import AnyWidget

from procmine.core.display import Html
from procmine.core.exploring.results import Sheet
from procmine.logs.exploring.explorer import Explorer

CAPTION = "A still picture. Open this notebook in JupyterLab to use the controls."


def _setting(control: widgets.Widget) -> str:
    value = getattr(control, "label", None) or control.value
    value = f"{value:g}" if isinstance(value, float) else value
    text = ", ".join(map(str, value)) if isinstance(value, tuple | list) else "" if value is None else str(value)
    return f'<span class="setting">{escape(control.description)} <code>{escape(text) or "&nbsp;"}</code></span>'


def _markup(widget: widgets.Widget) -> str:
    if isinstance(widget, Explorer) and widget.report is None:
        widget.run_button.click()
        widget.wait()
        if widget.report is None:
            raise RuntimeError(f"The explorer fails with its defaults: {widget.job.message.value}")
    match widget:
        case _ if widget.layout.display == "none":
            return ""
        case Sheet():
            return Html(widget.value)._repr_html_()
        case widgets.Tab():
            return _markup(widget.children[widget.selected_index or 0])
        case widgets.Box():
            return f"<div>{''.join(map(_markup, widget.children))}</div>"
        case widgets.HTML():
            return widget.value
        case widgets.Button():
            return f'<span class="setting button">{escape(widget.description)}</span>'
        case widgets.FloatProgress() | widgets.Label() | AnyWidget():
            return ""
    return _setting(widget)


def still(widget: widgets.Widget) -> str:
    return f'<div class="still"><p class="caption">{CAPTION}</p>{_markup(widget)}</div>'
