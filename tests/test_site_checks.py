from functools import cached_property
from pathlib import Path

import procmine
from docs.checks import site_faults
from docs.signatures import Signature
from docs.stills import still


def test_broken_links_and_private_paths_are_found(tmp_path):
    (tmp_path / "guides").mkdir()
    (tmp_path / "index.html").write_text('<p id="top"><a href="guides/a.html#limits"></a><a href="https://x.invalid">')
    (tmp_path / "guides/a.html").write_text(
        '<h2 id="limits">/home/me/log.csv</h2><a href="../#top"></a><a href="#gone"></a><img src="b.svg">'
    )
    assert list(site_faults(tmp_path, ["/home/me/"])) == [
        "guides/a.html shows the path /home/me/",
        "guides/a.html links to #gone, which has no such section",
        "guides/a.html links to b.svg, which is not in the site",
    ]


class Reader:
    def __init__(
        self,
        folder: Path,
        name: str = "log.csv",  # Beside report.html
    ) -> None: ...

    @property
    def rows(self) -> int: ...

    @cached_property
    def text(self) -> str: ...


def test_a_signature_names_types_briefly_and_keeps_comments_and_defaults():
    shown = Signature(Reader)._repr_markdown_()
    assert "class Reader(" in shown and "folder:Path" in shown and "pathlib" not in shown
    assert "'log.csv'" in shown and "# Beside report.html" in shown
    assert "\nrows: int\n" in Signature(Reader.rows)._repr_markdown_()
    assert "Reader.text\n\n```python\ntext: str\n" in Signature(Reader.text)._repr_markdown_()


def test_a_page_shows_an_explorers_first_result():
    page = still(procmine.DriftExplorer())
    assert "Run" in page and "sudden" in page
