"""What must not be in the built site: broken links, and paths of the machine that built it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import lxml.html


def site_faults(site: Path, private_paths: Iterable[str]) -> Iterator[str]:
    """Links to other hosts are not followed."""
    site = site.resolve()
    pages = {path: lxml.html.parse(path).getroot() for path in sorted(site.rglob("*.html"))}
    anchors = {path: {"", *page.xpath("//@id")} for path, page in pages.items()}
    for path, page in pages.items():
        name, text = path.relative_to(site), page.text_content()
        yield from (f"{name} shows the path {private}" for private in private_paths if private in text)
        for link in sorted({*page.xpath("//a/@href | //link/@href | //@src")}):
            parts = urlsplit(link)
            if parts.scheme or parts.netloc:
                continue
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            target = target / "index.html" if target.is_dir() else target
            if not (target.is_file() and target.is_relative_to(site)):
                yield f"{name} links to {link}, which is not in the site"
            elif target in anchors and unquote(parts.fragment) not in anchors[target]:
                yield f"{name} links to {link}, which has no such section"
