import lxml.html
import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def said():
    """A function that gives the text of a panel."""
    return lambda panel: " ".join(
        lxml.html.fromstring(f"<div>{panel.value}</div>").xpath("//*[not(self::style)]/text()")
    )


@pytest.fixture
def upload():
    """A function that sends files to a picker as the browser does, in pieces."""

    def send(picker, **files):
        picker.upload.receive({"step": "begin"})
        for name, content in files.items():
            for piece in (content[:5], content[5:]):
                picker.upload.receive({"step": "piece", "name": name}, piece)
        picker.upload.receive({"step": "end"})

    return send
