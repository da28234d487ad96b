"""Further model-labelled files of the kinds in `cases`, as other systems write them."""

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, read_log

TRACES = {"1": ("Open", "Check", "Close"), "2": ("Open",)}
TIMES = ["2024-03-14 08:05:00", "2024-03-14 09:30:15", "2024-03-15 00:45:07", "2024-03-16 10:00:00"]
ROWS = list(zip("1112", ["Open", "Check", "Close", "Open"], pd.to_datetime(TIMES), strict=True))


def table(header, line, rows=(1, 2, 0, 3), between=""):
    return header + "\n" + between + "".join(line.format(*ROWS[row]) + "\n" for row in rows)


def lifecycle(name, start, complete):
    return table(f"case,activity,{name},timestamp", f"{{0}},{{1}},{start},{{2}}\n{{0}},{{1}},{complete},{{2}}")


PLAIN = table("case,activity,timestamp", "{},{},{}")
BOX = "──────┬──────────┬─────────────────────"
EXPORTS = {
    "posting clock": table("BELNR;ACTIVITY;CPUDT;CPUTM", "{0};{1};{2:%Y%m%d};{2:%H%M%S}"),
    "two dates, one clock": table("case;activity;BUDAT;AEDAT;AEZET", "{0};{1};{2:%d.01.%Y};{2:%d.%m.%Y};{2:%X}"),
    "clock of another name": table("case,activity,Day,Punch", "{0},{1},{2:%F},{2:%X}"),
    "clock beside a duration": table("case,activity,Tag,Wann,Dauer", "{0},{1},{2:%F},{2:%X},00:05:00"),
    "clock as a number": table("case,activity,date,time", "{0},{1},{2:%F},{2.hour}{2:%M%S}"),
    "compact stamps": table("case,activity,CHANGED", "{},{},{:%Y%m%d%H%M%S}"),
    "compact date, then a clock": table("case,activity,timestamp", "{0},{1},{2:%Y%m%d} {2.hour}:{2:%M:%S}"),
    "file name stamps": table("case,activity,timestamp", "{},{},{:%Y-%m-%d_%H-%M-%S}"),
    "spaced slash": table("case,activity,timestamp", "{},{},{:%d.%m.%Y / %X}"),
    "job start and end": table("case,activity,job_start,job_end", "{0},{1},{2:%F},{2}"),
    "two dates, two clocks": table(
        "case,activity,Start Date,Start Time,End Date,End Time", "{0},{1},{2:%F},00:01,{2:%F},{2:%X}"
    ),
    "psql": table(" case | activity | timestamp", " {} | {} | {}", between="------+-------+----\n") + "(4 rows)\n\n",
    "markdown": table("| case | activity | timestamp |", "| {} | {} | {} |", between="|---:|:--|---|\n"),
    "padded": table("case activity timestamp", "{:>4} {:8} {}", between=f"---- -------- {'-' * 19}\n")
    + "\n(4 rows affected)\n\nCompletion time: 2024-04-01T10:00:00",
    "box": f"┌{BOX}┐\n"
    + table("│ case │ activity │ timestamp │", "│ {} │ {} │ {} │", between=f"├{BOX}┤\n")
    + f"└{BOX}┘",
    "rows selected": PLAIN + "\n4 rows selected.",
    "small print": PLAIN + "Exported by: reporting, 2024-04-01\nConfidential\n",
    "one word apart": PLAIN + "\nConfidential\n",
    "began and done": lifecycle("phase", "BEGIN", "DONE"),
    "prefixed words": lifecycle("kind", "TaskStarted", "TaskCompleted"),
    "another language": lifecycle("lifecycle", "inicio", "fin"),
    "clock of another date": table("case;activity;BUDAT;CPUTM", "{0};{1};{2:%Y%m%d};{2:%H%M%S}"),
    "the case's end beside a start": table("case,activity,Start date,End date", "{},{},{},2024-04-01"),
    "clock on Excel's first day": table("case,activity,Date,Time", "{0},{1},{2:%F},1899-12-30 {2:%X}"),
    "midnight beside a clock": table("case,activity,Date,Time", "{0},{1},{2:%m/%d/%Y} 12:00:00 AM,{2:%X}"),
    "short midnight": table("case,activity,Date,Time", "{0},{1},{2:%m/%d/%Y} 0:00,{2:%X}"),
    "clock as a float": table("case,activity,UDATE,UTIME", "{0},{1},{2:%F},{2.hour}{2:%M%S}.0"),
    "OData": table("case,activity,CreationDate,CreationTime", "{0},{1},{2:%F},{2:PT%HH%MM%SS}"),
    "Jira": table("Issue key,Issue id,To status,Changed", "{0},90{0},{1},{2:%d/%b/%y %I:%M:%S %p}"),
    "two languages": table("_CASE_KEY,ACTIVITY_EN,ACTIVITY_DE,EVENTTIME", "{0},{1},de {1},{2}"),
    "psql in Unicode and French": table(
        "case │ activity │ timestamp", "{} │ {} │ {}", between=BOX.replace("┬", "┼") + "\n"
    )
    + "(4 lignes)\n",
    "padded with tabs": table("case\tactivity\ttimestamp", "{}\t{}\t\t{}", between=f"------- {'-' * 15} {'-' * 19}\n"),
    "a rule within a cell": table("case,activity,timestamp,mail", '{},{},{},"Item Qty\n---- ---\nBolt   2"'),
    "Camunda's tasks": lifecycle("event_type", "create", "complete"),
    "Zeebe": lifecycle("intent", "ELEMENT_ACTIVATED", "ELEMENT_COMPLETED"),
    "running": lifecycle("status", "In progress", "Finished"),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_every_export_gives_the_same_log(read, kind):
    log = read(EXPORTS[kind])
    assert log.traces.to_dict() == TRACES
    assert log.stream["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES


@pytest.mark.parametrize(
    "header", ["case,activity,Date,Duration", "case,activity,Date,Planned time", "case,activity,Date,Talk"]
)
def test_a_duration_is_no_clock(read, header):
    assert read(table(header, "{0},{1},{2:%F},00:05:00")).starts["1"] == pd.Timestamp("2024-03-14", tz="UTC")


@pytest.mark.parametrize(
    "never",
    [
        *("9999-12-31 23:59:59", "2999-12-31", "4712-12-31", "2079-06-06", "1753-01-01", "1899-12-30", "0001-01-01"),
        *("1970-01-01T01:00:00+01:00", "1969-12-31 19:00:00", "00.00.0000", "00000000", "1/0/1900", "0", "\\N"),
        *("infinity", "1980-01-01"),
    ],
)
def test_an_end_that_stands_for_none_is_empty(read, never):
    content = table("case,activity,start,end", "{0},{1},{2},{2}").replace(f"{TIMES[2]}\n", f"{never}\n")
    log = read(content)
    assert log.stream["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES
    assert any("placed at their start: 1" in note for note in log.notes)


@pytest.mark.parametrize("unit", [1, pd.Timedelta(days=1)])
def test_a_clock_may_be_the_time_since_midnight(unit):
    frame = pd.DataFrame(ROWS, columns=["case", "activity", "Date"])
    days = frame["Date"].dt.normalize()
    log = read_log(frame.assign(Date=days, Time=(frame["Date"] - days) / unit))
    assert log.stream["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES


def test_stand_ins_in_the_only_column_of_times(read):
    with pytest.raises(InputError, match=r"row 2, column 'timestamp': '1900-01-01' .* drop_incomplete"):
        read(PLAIN.replace(TIMES[1], "1900-01-01"))
    never = read(PLAIN.replace(TIMES[2], "9999-12-31"))
    assert never.traces.to_dict() == TRACES and never.stream["time:timestamp"].max().year == 2024
    assert "'2204-03-15" in read(PLAIN.replace("2024-03-15", "2204-03-15")).notes[0]
    simulated = read(PLAIN.replace("2024-03-14", "1970-01-01").replace("2024", "1970"))
    assert simulated.traces.to_dict() == TRACES and not simulated.reading_notes


@pytest.mark.parametrize("word", ["NULL", "\\N", "(null)", "nan", "None", "NA", "#N/A"])
@pytest.mark.parametrize("prefix", ["", "INC00"])
def test_a_word_for_nothing_is_no_case(read, word, prefix):
    content = table("case,activity,timestamp", prefix + "{},{},{}") + f"{word},Open,2024-03-17\n"
    with pytest.raises(InputError, match="row 6, column 'case'"):
        read(content)
    assert read(content, drop_incomplete=True).traces.tolist() == list(TRACES.values())


def test_null_is_no_value_in_any_column(read):
    assert read("case,activity,resource,team\n1,a,NULL,x\n2,a,Ann,NULL\n").cases.count().tolist() == [1, 1]
    with pytest.raises(InputError, match="'NULL' leaves an event without its activity"):
        read("case,activity\n1,a\n1,NULL\n")


@pytest.mark.parametrize(
    ("name", "trusted"), [("Sort order", True), ("seq_no", True), ("event_id", True), ("qty", False)]
)
def test_a_column_that_numbers_the_events_breaks_ties(read, name, trusted):
    content = f"case,activity,date,{name}\n1,Check,2024-03-14,20\n1,Close,2024-03-15,30\n1,Open,2024-03-14,10\n"
    assert (read(content).traces["1"] == TRACES["1"]) == trusted
    assert read(content, order="file").traces["1"] == ("Check", "Close", "Open")


@pytest.mark.parametrize(("name", "ranks"), [("_SORTING", ["020", "010"]), ("StepNo", [2, 1])])
def test_ranks_order_events_of_a_single_day(read, name, ranks):
    content = "case,activity,date,{}\n1,Close,2024-03-14,{}\n1,Open,2024-03-14,{}\n".format(name, *ranks)
    assert read(content).traces["1"] == ("Open", "Close")


def test_a_count_of_any_name_breaks_ties(read):
    case = "{0},Check,2024-03-14,1\n{0},Open,2024-03-14,0\n{0},Close,2024-03-15,2\n".format
    assert set(read("case,activity,date,sys_mod_count\n" + "".join(map(case, range(12)))).traces) == {TRACES["1"]}


def test_a_last_row_of_a_known_case_is_no_footer(read):
    assert read("activity,case,cost\nA,1,1\nB,1,2\nSend the bill,1,\n").traces["1"] == ("A", "B", "Send the bill")


def test_a_status_that_lasts_is_no_start(read):
    assert len(read("case,activity,status\n" + "1,Update,Active\n" * 3 + "1,Update,Done\n").events) == 4


@pytest.mark.parametrize("name", ["event_id", "activity_index", "Sort key"])
def test_numbers_that_contradict_the_times_break_no_ties(read, name):
    content = f"case,activity,date,{name}\n1,Open,2024-03-14,3\n1,Check,2024-03-14,2\n1,Close,2024-03-15,1\n"
    assert read(content).traces["1"] == TRACES["1"]


def test_a_sequence_number_orders_a_log_without_times(read):
    assert read("case,activity,seq\n1,Close,3\n2,Open,1\n1,Open,1\n1,Check,2\n").traces.to_dict() == TRACES


def test_only_rows_that_run_backwards_throughout_are_read_from_the_bottom(read):
    assert read(table("case,activity,date", "{},{},{:%F}", rows=(3, 2, 1, 0))).traces.to_dict() == TRACES
    assert read(table("case,activity,date", "{},{},{:%F}", rows=(3, 0, 1, 2))).traces.to_dict() == TRACES
    assert read(table("case,activity,date", "{},{},{:%F}", rows=(2, 0, 1, 3))).traces.to_dict() == TRACES


def test_an_unknown_word_leaves_the_other_rows_paired(read):
    log = read(lifecycle("lifecycle", "start", "complete") + "2,Call,unknown,2024-03-17\n")
    assert log.traces.to_dict() == {**TRACES, "2": ("Open", "Call")}


def test_a_status_without_pairs_is_no_lifecycle_unless_named(read):
    content = "case,activity,status\n1,Open,Completed\n1,Check,Completed\n2,Open,Completed\n2,Check,Started\n"
    assert read(content).traces["2"] == ("Open", "Check")
    assert read(content, lifecycle_column="status").traces["2"] == ("Open",)
    assert len(read(lifecycle("lifecycle", "start", "complete"), lifecycle_column=False).events) == 8


def xes(classifier, key):
    event = f'<event><string key="{key}" value="Work"/><string key="sub step" value="{{}}"/></event>'.format
    return f'<log><classifier keys="{classifier}"/><trace>{event("a")}{event("b")}</trace></log>'


def test_several_columns_make_an_activity(read):
    content = xes("concept:name 'sub step'", "concept:name")
    assert "activity='concept:name,sub step'" in " ".join(read(content).notes)
    for activity in ("concept:name,sub step", ["concept:name", "sub step"]):
        assert read(content, activity=activity).traces.tolist() == [("Work+a", "Work+b")]
    assert read(xes("job 'sub step'", "job")).traces.tolist() == [("Work+a", "Work+b")]
    assert read('case,"a,b",a,b\n1,x,y,\n', activity="a,b").traces["1"] == ("x",)
    assert read('case,"a,b",a,b\n1,x,y,\n', activity=["a", "b"]).traces["1"] == ("y",)
    assert read("who,what\n1,x\n", case="who", activity=["what", "who"]).traces["1"] == ("x+1",)


@pytest.mark.parametrize(
    "content",
    [
        '{"ocel:global-log": {}, "ocel:events": {}}',
        '{"objectTypes": [], "events": []}',
        b"SQLite format 3\0 CREATE TABLE event_map_type",
        '<log><global scope="log"/><events><event><string key="id" value="1"/></event></events><objects/></log>',
        'activity,case,ocel:type:order\nShip,"[1, 2]",x\n',
        "case,activity\n\"['a', 'b']\",Ship\n",
    ],
)
def test_object_centric_logs_are_named(read, content):
    with pytest.raises(InputError, match="OCEL"):
        read(content)


@pytest.fixture
def tickets():
    """Sixty tickets, with what is known at their start and what an export adds."""
    random, rows = np.random.default_rng(0), []
    for case in range(60):
        visits, ending = random.integers(4), random.choice(["Approve", "Reject", "Wait"])
        honest = {
            "State": random.choice(["Ohio", "Utah"]),
            "Marital status": random.choice(["single", "married"]),
            "Account status": random.choice(["open", "closed"]),
            "Previous status": random.choice(["approved", "rejected"]),
            "Screen resolution": random.choice(["HD", "4K"]),
            "Customer no": case + 1 if case % 3 else None,
            "Address 1": "High St",
            "Address 2": random.choice(["Flat", None]),
            "Visit 1": "intake",
        }
        hindsight = {
            "Status": {"Approve": 3, "Reject": 4, "Wait": 1}[ending],
            "Current stage": random.choice(["x", "y"]),
            "Verdict": {"Approve": "Approved", "Reject": "Rejected", "Wait": None}[ending],
            "Where": ending,
            "Credit status": "approved" if ending == "Approve" else "pending",
            "SLA met": visits < 2,
            "Closed by": "Ann",
            "Reason for rejection": "late" if ending == "Reject" else None,
            "is_resolved": ending != "Wait",
            "Invoice number": f"no. {case}" if ending == "Approve" else "UNKNOWN",
            "Paid": 10.5 + case if ending == "Approve" else 0,
            **{f"Visit {number + 1}": "ward" if visits >= number else None for number in (1, 2, 3)},
        }
        rows += [
            {"case": case, "activity": step} | honest | hindsight for step in ["Open", *["Visit"] * visits, ending]
        ]
    return pd.DataFrame(rows), list(honest), list(hindsight)


def test_what_an_export_adds_stays_out(tickets):
    frame, honest, hindsight = tickets
    log = read_log(frame)
    assert (log.cases.columns.tolist(), log.left_out.index.tolist()) == (honest, hindsight)
    assert list(log.later_columns.index) == hindsight


@pytest.mark.parametrize("told", [["Close"], []])
def test_columns_that_mark_the_running_cases_stay_out(told):
    rows = [
        {"case": case, "activity": step, "Serial no": f"S{case}" if case % 4 < 2 else None, "Tier": case % 5}
        | {"active": case % 3 == 0, "Rating": case % 4 if case % 3 else None}
        for case in range(60)
        for step in ["Open", "Check", "Close"][: 3 if case % 3 else 1 + case % 2]
    ]
    log = read_log(pd.DataFrame(rows), end_activities=told)
    assert (log.cases.columns.tolist(), log.left_out.index.tolist()) == (["Serial no", "Tier"], ["active", "Rating"])


def test_an_attribute_that_decides_how_far_a_case_goes_stays_in():
    levels = [min(case % 5, 2) + 1 for case in range(100)]
    rows = [(case, f"Sign {step}", f"tier {level}") for case, level in enumerate(levels) for step in range(level)]
    assert read_log(pd.DataFrame(rows, columns=["case", "activity", "Size"])).cases.columns.tolist() == ["Size"]


def test_a_repeat_of_the_first_activity_fills_no_gap(read):
    log = read("case,activity,ward\n" + "".join(f"{case},Admit,A\n" for case in range(9)) + "9,Admit,\n9,Admit,B\n")
    assert log.cases["ward"].isna().tolist() == [False] * 9 + [True]
    assert "In 1 of the cases" in log.later_columns["ward"]
