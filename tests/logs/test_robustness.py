"""Round trips, damaged files and limits."""

import gzip
import random
import struct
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
from procmine.logs.reading.cells import read_cells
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
@pytest.mark.long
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


@pytest.mark.parametrize("cell", ["XFD1048576", "A900000", "BZ2", "B40"])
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
    with (tmp_path / "bytes after unpacking").open("wb") as sparse:
        sparse.truncate(5 * 2**30)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED_READS, tmp_path], capture_output=True, text=True, check=True, cwd=CASES.parents[2]
    )
    refusals = dict(line.split(": ", 1) for line in run.stdout.splitlines())
    assert refusals.keys() == {path.name for path in tmp_path.iterdir()}
    assert all(limit in message for limit, message in refusals.items()), refusals


def far_xlsb(path, row, column):
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(row, column):
        return record(0, struct.pack("<I", row) + bytes(13)) + record(5, struct.pack("<IId", column, 0, 1.5))

    with zipfile.ZipFile(path, "w") as book:
        book.writestr("[Content_Types].xml", "<Types/>")
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
        book.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="a" Type="{kind}" Target="xl/workbook.bin"/></Relationships>',
        )
        book.writestr("xl/_rels/workbook.bin.rels", '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>')
        book.writestr(
            "xl/workbook.bin",
            record(156, bytes(8) + text("rId1") + text("Log")) + record(144) + record(157, bytes(26)) + record(132),
        )
        cells = record(145) + cell(0, 0) + cell(row, column) + record(146) + record(130)
        book.writestr("xl/worksheets/sheet1.bin", record(148, bytes(16)) + cells)


def far_xls(path, row, column):
    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    begin, end = record(0x809, struct.pack("<HH", 0x600, 5) + bytes(12)), record(0xA)
    cells = b"".join(record(0x203, struct.pack("<HHHd", *place, 0, 1.5)) for place in [(0, 0), (row, column)])
    stream = (begin + record(0x85, struct.pack("<IHBB", 39, 0, 3, 0) + b"Log") + end + begin + cells + end).ljust(
        4096, b"\0"
    )

    def entry(name, kind, child, start, size):
        links = struct.pack("<HBB3i36xiQ", 2 * len(name) + 2, kind, 1, -1, -1, child, start, size)
        return name.encode("utf-16-le").ljust(64, b"\0") + links

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + struct.pack("<5H6x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10i", 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    chain = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    folder = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    path.write_bytes(header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + folder.ljust(512, b"\0") + stream)


def far_ods(path, row, column):
    cell = '<table:table-cell office:value-type="float" office:value="1.5"/>'
    rows = f'<table:table-row>{cell}</table:table-row><table:table-row table:number-rows-repeated="{row - 1}">'
    rows += "<table:table-cell/></table:table-row>"
    rows += f'<table:table-row><table:table-cell table:number-columns-repeated="{column}"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<d><table:table table:name="Log">{rows}{cell}</table:table-row></table:table></d>'
        )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_tiny_workbook_with_a_vast_grid_is_refused_in_little_memory(tmp_path):
    for write in (far_xlsb, far_xls, far_ods):
        write(tmp_path / write.__name__, 5, 2)
        assert read_cells((tmp_path / write.__name__).read_bytes(), 2**28) == {
            "Log": {1: [1.5, "", ""], 6: ["", "", 1.5]}
        }
        write(tmp_path / write.__name__, 60_000, 900)
    program = CAPPED_READS + "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    run = subprocess.run(
        [sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True, cwd=CASES.parents[2]
    )
    *refusals, megabytes = run.stdout.splitlines()
    assert len(refusals) == 3 and all("Delete stray cells" in refusal for refusal in refusals)
    assert int(megabytes) < 700
