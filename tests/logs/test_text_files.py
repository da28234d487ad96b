"""CSV and workbooks as people save them, as logs and as tables of cases."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from procmine import InputError, read_log
from procmine.core.files import write_table
from procmine.logs.reading.read import read_cases

CLEAN = """case_id,activity,timestamp,amount
007,Antrag prüfen,2024-01-30 08:15,1250.5
7,Antrag prüfen,2024-02-02 09:00,80
007,Rückfrage stellen,2024-03-01 14:30,1250.5
"""
HEADER, *LINES = CLEAN.splitlines()


def rewritten(**dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def open_document(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<document><table:table table:name="Log">{body}</table:table></document>',
    }
    return zipped(**members)


CELLS = [line.split(",") for line in CLEAN.splitlines()]
SAVED_AS = {
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "decimal commas": rewritten(delimiter=";").replace("1250.5", "1.250,50"),
    "grouped thousands": CLEAN.replace("1250.5", '"$1,250.50"'),
    "quoted": rewritten(quoting=csv.QUOTE_ALL),
    "quoted after spaces": rewritten(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spaces around quotes": rewritten(quoting=csv.QUOTE_ALL).replace('","', '" , "').replace("\r", " \r"),
    "no last line break": CLEAN.strip(),
    "old Mac lines": rewritten(lineterminator="\r"),
    "spaces": CLEAN.replace(",", " , ").replace("Antrag ", "Antrag\xa0", 1),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "separator hint": "sep=;\n" + rewritten(delimiter=";"),
    "titles": "Report, of 2024\nMade by,Sales\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n7,", "\n\n,,,\n  \n7,") + ",,,\n\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after data only": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
    "two exports joined": CLEAN.replace("\n7,", f"\n{HEADER}\n7,"),
    "total": CLEAN + "Total,,,2581\n",
    "header case": CLEAN.replace("case_id,activity,timestamp", " Case ID ,ACTIVITY,Time Stamp"),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    **{packer.__name__: packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)},
    "fast bz2": bz2.compress(CLEAN.encode(), 1),
    "zip": zipped(log=CLEAN),
    "web page": "<meta charset=latin1><table><tr><td>Filter</table><table><thead><tr><th colspan=4>Report<tbody>"
    + "".join(f"<tr><td>{'<td>'.join(row)}" for row in CELLS).replace("g p", "g<br>p").replace("ü", "&uuml;", 1)
    + "<tr><td colspan=3>Total<td>2581</table>",
    "OpenDocument": open_document(CELLS),
    "workbook": workbook(Notes=[["Read me"]] * 30, Log=[["Title"], [], *([None, *row] for row in CELLS)]),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_the_way_of_saving_changes_nothing(read, kind):
    log = read(SAVED_AS[kind])
    assert log.traces.to_dict() == {"007": ("Antrag prüfen", "Rückfrage stellen"), "7": ("Antrag prüfen",)}
    assert log.cases.to_dict("list") == {"amount": [1250.5, 80]}
    pd.testing.assert_frame_equal(log.events, read(CLEAN).events)


@pytest.mark.parametrize("kind", ["titles", "empty rows", "two exports joined", "total", "cp1252", "workbook"])
def test_what_was_skipped_or_assumed_is_noted(read, kind):
    assert read(SAVED_AS[kind]).notes
    assert not read(CLEAN).notes


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_megabytes_in(read, encoding):
    content = "case,activity\n" + "1,Register the order\n" * 150_000 + "2,Antrag prüfen\n"
    assert read(content.encode(encoding)).traces["2"] == ("Antrag prüfen",)


@pytest.mark.parametrize("plain_rows", [6, 100, 3000])
@pytest.mark.parametrize(
    "word", ["Überprüfung", "Größe prüfen", "Bestätigen", "Åtgärd", "Envío", "Reçu", "Client’s call"]
)
def test_one_accented_word_is_western_text(read, word, plain_rows):
    rows = [f"{row},Register order,2024-01-01 10:00\r\n" for row in range(plain_rows)] + [
        f"x,{word},2024-01-02\r\n"
    ] * 3
    assert read(("case,activity,timestamp\r\n" + "".join(rows)).encode("cp1252")).traces["x"] == (word,) * 3


def test_the_encoding_can_be_named(read):
    assert read("case,activity\n1,Größe\n".encode("cp850"), encoding="cp850").traces["1"] == ("Größe",)


@pytest.mark.parametrize(
    "content",
    [
        "activity,case,timestamp,remark\nAdd,1,2024-01-01,late\nSum,1,2024-01-02,\n",
        "activity,case,remark\nAdd,1,\nSum,1,\n",
        "case,activity,remark\n1,Add,late\nTotal,Sum,\n",
    ],
)
def test_a_last_event_is_not_taken_for_a_total(read, content):
    assert read(content).events["concept:name"].tolist() == ["Add", "Sum"]


@pytest.mark.parametrize("dialect", [{}, {"doublequote": False, "escapechar": "\\"}])
@pytest.mark.parametrize("remark", ['27" screen', 'Say "no"', '5", or 6"', '"', 'C:\\a, "b"\\', "C:\\a,b\\"])
def test_a_quote_may_be_doubled_or_follow_a_backslash(read, dialect, remark):
    stream, rows = io.StringIO(), [("case", "remark", "activity"), (1, remark, "Open"), (1, 'a "b" c', "Close")]
    csv.writer(stream, quoting=csv.QUOTE_ALL, **dialect).writerows(rows)
    assert read(stream.getvalue()).events["remark"].tolist() == [remark, 'a "b" c']


@pytest.mark.parametrize("last", ["Jo van Dijk,5,", "Bo Li,,"])
def test_a_last_case_with_gaps_is_no_footer(saved, last):
    assert len(read_cases(saved(f"name,amount,team\nAnn Lee,3,x\nTim Ray,4,y\n{last}\n"))) == 3


def test_line_breaks_within_quotes_stay(read):
    log = read('case,activity,remark\n1,Open,"two\nlines, and a ""quote"""\n1,Close,5" pipe\n')
    assert log.events["remark"].tolist() == ['two\nlines, and a "quote"', '5" pipe']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER, "no events"),
        ('case,activity\n1,"Open\n1,Close\n', "row 2 .* quote"),
        ('case,activity\n1,"Open\n1,Check\n1,"Close\n', "row 2 .* quote"),
        ("case,activity\n1,Open\n1,Check, twice\n", "row 3 has 3 cells"),
        (CLEAN[:-26], "row 4 .* truncated"),
        ("case,activity,time\n1,Open,13/01/2024 10:00\n1,Close,14/01/20", "row 3 .* truncated"),
        ("case,activity,time\n1,Open,2024-01-11 10:00\n1,Close,2024-01-11 10:3", "row 3 .* truncated"),
        ("<table><tr><th>case<th>activity<tr><td>1<td>Op", "truncated"),
        ("<html><table><tr><td>Name<td>Password</table>", "HTML page"),
        ('<?xml version="1.0"?>\n<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>', "save it as xlsx"),
        ("Title\n\ncase,activity\n\n1,Open\n2,\n", "row 6, column 'activity'"),
        ("case,activity\n8.0045E+17,Open\n", r"row 2, column 'case': '8.0045E\+17' .* rounded"),
        ("case,activity,activity\n1,Open,Close\n", "activity="),
        ("order_id,ticket_id,activity\n1,2,Open\n1,2,Close\n", "'order_id', 'ticket_id' .* case="),
        (gzip.compress(CLEAN.encode())[:-20], "truncated"),
        (workbook(Log=CELLS)[:-200], "truncated"),
        (workbook(January=CELLS, February=CELLS), "sheet="),
        (workbook(Log=[["case", "activity"], [800450000001200010, "Open"]]), "rounded"),
        (zipped(one=CLEAN, two=CLEAN), "2 files"),
        (b"PAR1" + bytes(100), "Parquet"),
        ('{"events": []}', "JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"^log.csv: .*{cause}"):
        read(content)


def test_incomplete_rows_can_be_dropped_and_are_counted(read):
    log = read("case,activity\n1,Open\n,Check\n1,\n1,Close\n", drop_incomplete=True)
    assert log.traces["1"] == ("Open", "Close")
    assert [note[-16:] for note in log.notes[:2]] == [" first in row 3.", " first in row 4."]


def test_unusual_columns_can_be_named_below_titles(read):
    log = read("Made,by,our,sales,team\nWer;Was;Wann\n1;b;2024-01-02\n1;a;2024-01-01\n", case="wer", activity="Was")
    assert log.traces["1"] == ("a", "b")
    with pytest.raises(InputError, match="Did you mean 'activity'"):
        read(CLEAN, activity="activty")


def test_a_named_column_replaces_the_usual_one(read):
    log = read("case:concept:name,concept:name,team\n1,Open,Sales\n", activity="team")
    assert log.events[["concept:name", "concept:name (2)"]].to_numpy().tolist() == [["Sales", "Open"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "12"], ["007", "12"]),
        (["800450000001200010", "1"], ["800450000001200010", "1"]),
        (["12E3", "14E1"], ["12E3", "14E1"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["NA", "3"], [None, 3]),
        (["TRUE", "", "Falsch"], [True, None, False]),
        (["1.250", "1.250.000"], [1250, 1_250_000]),
        (["1 250,5", "(3,5)", "7,25-", "−1"], [1250.5, -3.5, -7.25, -1]),
        (["1.5e-3", "2"], [0.0015, 2]),
        (["$5", "€6"], ["$5", "€6"]),
        (["1,250", "3"], ["1,250", "3"]),
    ],
)
def test_typing(saved, cells, expected):
    cases = read_cases(saved("id;value\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells))))
    assert [None if pd.isna(value) else value for value in cases["value"]] == expected


def test_an_unclear_decimal_mark_is_settled_or_reported(read):
    unclear = "case;activity;fee\n1;Open;1.250\n"
    assert "decimal=" in read(unclear).notes[0]
    assert read(unclear).cases["fee"].tolist() == ["1.250"]
    assert read(unclear, decimal=",").cases["fee"].tolist() == [1250]
    assert read(unclear.replace(";", ",")).cases["fee"].tolist() == [1.25]
    assert read("case;activity;fee;tax\n1;Open;1.250;0,5\n").cases["fee"].tolist() == [1250]


@pytest.mark.parametrize("decimal", [None, ","])
def test_the_numbers_of_a_workbook_keep_their_value_beside_decimal_commas(read, decimal):
    rows = [["case", "activity", "weight", "price"], [1234567890123456, "Ship", 1.234, "1,5"]]
    cases = read(workbook(Log=rows), decimal=decimal).cases
    assert cases.to_dict("index") == {"1234567890123456": {"weight": 1.234, "price": 1.5}}


def test_a_spreadsheet_error_among_numbers_is_a_gap(read):
    shares = read("case,activity,share\n1,Open,0.5\n2,Open,#DIV/0!\n").cases["share"]
    assert shares.fillna(-1).tolist() == [0.5, -1]


def test_a_word_among_numbers_is_reported(read):
    log = read("case,activity,age\n" + "".join(f"{age},Admit,{age}\n" for age in range(20, 29)) + "1,Admit,unknown\n")
    assert "'age'" in log.notes[0] and "'unknown'" in log.notes[0]


def test_lookalikes_stay_apart_and_are_reported(read):
    log = read("case,activity,region\n1,Ship,North\n2,SHIP,North.\n")
    assert log.traces.tolist() == [("Ship",), ("SHIP",)]
    assert "'North', 'North.'" in log.notes[0] and "'Ship', 'SHIP'" in log.notes[1]


def test_case_tables(saved):
    content = "Neue Fälle\n\nFall-ID;Betrag;Filiale\n007;1.250,50;12\nNA;80;14\n".encode("utf-16")
    cases = read_cases(saved(content), text=["Filiale", "absent"])
    assert cases.to_dict("index") == {"007": {"Betrag": 1250.5, "Filiale": "12"}, "NA": {"Betrag": 80, "Filiale": "14"}}
    assert read_cases(saved("amount\n5\n6\n")).to_dict() == {"amount": {"1": 5, "2": 6}}
    assert read_cases(saved("Order ID,amount\n007,5\n")).to_dict() == {"amount": {"007": 5}}
    assert read_cases(pd.DataFrame({"branch": [12.0]}, ["A"]), text=["branch"]).to_dict() == {"branch": {"A": "12"}}
    with pytest.raises(InputError, match="row 3, column 'case': '1' is the id of an earlier row"):
        read_cases(saved("case,amount\n1,5\n1,6\n"))


def test_formulas_survive_a_round_trip_as_text(tmp_path):
    labels = ["=SUM(A1)", "-", "'=quoted", "@home", "<b>$x$</b>"]
    write_table(tmp_path / "log.csv", pd.DataFrame({"case": "=1", "activity": labels}))
    log = read_log(tmp_path / "log.csv")
    assert log.traces.to_dict() == {"=1": tuple(labels)}
    assert "<b>" not in log._repr_html_()
