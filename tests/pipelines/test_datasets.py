"""Downloads, against a local server."""

import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pooch
import pytest

from procmine import InputError, read_log
from procmine.core import datasets
from procmine.core.datasets import DATASETS, Source, fetch_dataset
from procmine.pipelines.running import cli

LOG = b"case,activity\n1,Open\n1,Close\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The served file of the data set `tiny`, which is the only one known during the test."""
    file = tmp_path / "served.csv"
    file.write_bytes(LOG)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        url = f"http://127.0.0.1:{server.server_port}/served.csv"
        known = {"tiny": Source("tiny.csv", url, hashlib.sha256(LOG).hexdigest(), "A tiny log")}
        for module in [datasets, cli]:
            monkeypatch.setattr(module, "DATASETS", known)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("PROCMINE_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield file
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_cache_mended(served, tmp_path):
    dataset = fetch_dataset("tiny")
    assert dataset == (tmp_path / "cache" / "logs" / "tiny.csv", "A tiny log")
    assert list(read_log(dataset).traces) == [("Open", "Close")]
    dataset.path.write_bytes(LOG[:5])
    assert fetch_dataset("tiny").path.read_bytes() == LOG
    served.unlink()
    assert fetch_dataset("tiny") == dataset


@pytest.mark.parametrize(("content", "cause"), [(LOG[:-3], "SHA256"), (None, "404")])
def test_a_bad_download_leaves_nothing(served, tmp_path, content, cause):
    served.write_bytes(content) if content else served.unlink()
    with pytest.raises(InputError, match=f"{cause}.* save http"):
        fetch_dataset("tiny")
    assert not list(tmp_path.glob("cache/logs/*"))


def test_a_chosen_folder_needs_no_server_and_is_never_overwritten(served, tmp_path, monkeypatch):
    mine = served.rename(tmp_path / "tiny.csv")
    assert fetch_dataset("tiny", tmp_path).path == mine
    mine.write_bytes(LOG + b"2,Open\n")
    monkeypatch.setenv("PROCMINE_DATA", str(tmp_path))
    with pytest.raises(InputError, match="checksum differs"):
        fetch_dataset("tiny")
    assert mine.read_bytes() == LOG + b"2,Open\n"


def test_the_command_prints_only_the_path_to_standard_output(served, tmp_path, capsys):
    assert cli.main(["dataset", "tiny", "--folder", str(tmp_path)]) == 0
    printed = capsys.readouterr()
    assert printed.out == f"{tmp_path / 'logs' / 'tiny.csv'}\n" and "A tiny log" in printed.err


def test_an_unknown_name_is_refused(served):
    with pytest.raises(InputError, match="Did you mean 'tiny'"):
        fetch_dataset("tinny")


@pytest.mark.parametrize("source", DATASETS.values(), ids=list(DATASETS))
def test_checksums_are_those_of_the_benchmark_files(public_data, source):
    assert hashlib.sha256((public_data / "logs" / source.file).read_bytes()).hexdigest() == source.sha256
