"""Round trips, damaged files and limits."""

import gzip
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procmine import InputError, read_log
from procmine.core.files import write_table
from procmine.logs.reading.read import read_cases

CASES = Path(__file__).parent / "cases"
LABELS = st.sampled_from(["007", "7", "NA", "null", "2024-01", "1e5", "true", "=1+1", "800450000001200010"]) | st.text(
    "ab1,;\t|\"'<&é\n 柜", min_size=1, max_size=6
).map(str.strip).filter(bool)
WRITERS = {
    "log.csv": lambda frame, path: write_table(path, frame),
    "log.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "log.parquet": lambda frame, path: frame.to_parquet(path),
}


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(st.tuples(LABELS, LABELS, st.integers(1, 4)), min_size=1, max_size=8), st.sampled_from(list(WRITERS)))
def test_round_trip(tmp_path_factory, rows, name):
    path = tmp_path_factory.getbasetemp() / name
    frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    WRITERS[name](frame.assign(timestamp=[pd.Timestamp(2024, 1, day) for *_, day in rows]), path)
    steps = frame.groupby("case")["timestamp"].diff()
    newest_first = not (steps > 0).any() and (steps < 0).sum() >= 2 - frame["timestamp"].is_monotonic_decreasing
    expected = {}
    for case, activity, _ in sorted(rows[::-1] if newest_first else rows, key=lambda row: row[2]):
        expected[case] = (*expected.get(case, ()), activity)
    assert list(read_log(path).traces.items()) == list(expected.items())


SPLINTERS = [bytes([byte]) for byte in b'\0\r\n\t ",;<>&/=:.-+019TZ\xff\xc3'] + [
    *(
        b"<!--",
        b"<![CDATA[",
        b"<event>",
        b"</trace>",
        b"<trace/>",
        b"\xef\xbb\xbf",
        b"9" * 30,
        b"case:",
        b"start",
        b"1e999",
    ),
    *(
        b'<int key="n" value="1"/>',
        b'<date key="time:timestamp" value=""/>',
        b'<float key="concept:name" value="nan"/>',
    ),
]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at, source = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        insert = rng.choice(
            [b"", rng.randbytes(1), rng.choice(SPLINTERS), rng.choice(SPLINTERS), content[source:][:40]]
        )
        content[at : at + rng.choice([0, 0, 1, 1, 5, 30, len(content)])] = insert
    return bytes(content)


@pytest.mark.parametrize("path", sorted(CASES.glob("*.[cx]*")), ids=lambda path: path.name)
@pytest.mark.filterwarnings("error")
def test_bad_bytes_raise_only_input_errors(saved, path):
    rng = random.Random(path.name)
    for _ in range(14):
        file = saved(damaged(path.read_bytes(), rng))
        with suppress(InputError):
            read_cases(file)
        with suppress(InputError):
            log = read_log(file)
            assert log.traces.map(len).sum() == len(log.events)
            assert log.cases.index.equals(log.traces.index) and log._repr_html_()


def test_extreme_shapes_below_the_limits():
    count = 200_000
    numbers = pd.Series(range(count)).astype("str")
    long = read_log(pd.DataFrame({"case": "1", "activity": "Step " + numbers.str[-4:]}))
    assert len(long.traces["1"]) == count and len(long._repr_html_()) < 20_000
    wide = read_log(pd.DataFrame({"case": numbers, "activity": "Order", "customer": "C" + numbers}))
    assert wide.cases["customer"].nunique() == count and len(wide._repr_html_()) < 20_000


def far_corner(path, cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[cell] = "case", "stray"
    book.save(path)


@pytest.mark.parametrize("cell", ["AW1000000", "A900000", "BZ2", "B40"])
def test_a_stray_cell_changes_nothing(tmp_path, cell):
    book = openpyxl.Workbook()
    for row in [("case", "activity"), (1, "Open"), (1, "Close")]:
        book.active.append(row)
    book.active[cell] = 5
    book.save(tmp_path / "log.xlsx")
    log = read_log(tmp_path / "log.xlsx")
    assert log.traces.to_dict() == {"1": ("Open", "Close")} and log.events.shape == (2, 3)
    assert any("left out" in note for note in log.notes)


def test_rare_attributes_share_a_column(read):
    event = '<event><string key="concept:name" value="a"/><int key="k{0}" value="{0}"/></event>'.format
    content = f"<log><trace>{''.join(map(event, range(300)))}</trace></log>"
    assert read(content).events["rare attributes"].tolist() == [{f"k{key}": str(key)} for key in range(300)]
    assert read(content, attributes=["k7"]).cases["k7"].tolist() == [7]


def sparse_xes(keys, events):
    attributes = "".join(f'<int key="{key}" value="1"/>' for key in range(keys))
    return f"<log><trace><event>{attributes}</event>{'<event/>' * events}</trace></log>".encode()


CAPPED_READS = """
import pathlib, resource, sys
from procmine import InputError, read_log
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_log(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path):
    past = {
        "for each packed byte": gzip.compress(bytes(2**24)) * 1000,
        "rows of text": gzip.compress(b"case,activity\n") + gzip.compress(b"1,a\n" * 2**20) * 50,
        "5,000 columns": b"case,activity" + b",x" * 10**6,
        "columns": sparse_xes(6_000, 1),
        "empty cells": sparse_xes(4_000, 100_000),
        "000 empty cells": b"case,activity" + b",x" * 4_000 + b"\n" * 10**6,
        "levels of nesting": b"<log>" + b"<list>" * 10**7,
        "events in one case": b"case,activity\n" + b"1,a\n" * 1_000_001,
        "different activities": b"case,activity\n" + b"".join(b"1,%d\n" % number for number in range(100_001)),
    }
    for limit, content in past.items():
        (tmp_path / limit).write_bytes(content)
    far_corner(tmp_path / "cells in a sheet", "XFD1048576")
    far_corner(tmp_path / "000 cells in a sheet", "CA1000000")
    with zipfile.ZipFile(tmp_path / "0 cells in a sheet", "w") as book:
        row = '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value-type="float"'
        book.writestr("content.xml", f'{row} table:number-columns-repeated="1000"/>')
    with (tmp_path / "bytes after unpacking").open("wb") as sparse:
        sparse.truncate(5 * 2**30)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED_READS, tmp_path], capture_output=True, text=True, check=True, cwd=CASES.parents[2]
    )
    refusals = dict(line.split(": ", 1) for line in run.stdout.splitlines())
    assert refusals.keys() == {path.name for path in tmp_path.iterdir()}
    assert all(limit in message for limit, message in refusals.items()), refusals
