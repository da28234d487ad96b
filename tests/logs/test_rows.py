"""Rows that are not simply events: stays, bare dates, repeats, and items of an order."""

import pandas as pd
import pytest

from procmine import InputError, example_path, read_log

STAYS = "1,New,{0},{1}\n1,Work,{1},{2}\n1,Done,{2},{3}\n2,New,{1},{2}\n2,Work,{2},{3}\n"
TIMES = ["2024-03-18 09:00:00", "2024-03-18 09:40:00", "2024-03-20 15:00:00"]


@pytest.mark.parametrize(
    ("header", "last"),
    [
        ("activity,start,end", ""),
        ("activity,valid_from,valid_to", "9999-12-31 00:00:00"),
        ("status,Entered at,Left at", "NULL"),
        ("stage,From date,To date", "2024-04-01 00:00:00"),
    ],
)
def test_a_stay_in_a_status_happens_at_its_start(read, header, last):
    log = read(f"case,{header}\n" + STAYS.format(*TIMES, last))
    assert log.events["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES + TIMES[1:]
    assert log.events.shape == (5, 3)


def test_work_done_back_to_back_keeps_its_ends(read):
    content = "case,activity,start,end\n" + STAYS.format(*TIMES, "2024-03-20 16:00:00")
    assert read(content).events["time:timestamp"].iloc[0] == pd.Timestamp(TIMES[1], tz="UTC")
    told = read("case,activity,start,end\n" + STAYS.format(*TIMES, ""), timestamp="end")
    assert told.events["time:timestamp"].iloc[0] == pd.Timestamp(TIMES[1], tz="UTC")


DAY = [("Order", "2024-05-13 10:12"), ("Invoice", "2024-05-13 00:00"), ("Ship", "2024-05-13 15:40")]
DAY += [("Pay", "2024-05-15 09:00"), ("Close", "2024-05-16 09:00")]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("timezone", [None, "Pacific/Auckland"])
def test_a_bare_date_keeps_its_place_in_the_day(step, timezone):
    frame = pd.DataFrame(DAY[::step], columns=["activity", "timestamp"]).assign(case=1).astype({"timestamp": "M8[s]"})
    assert read_log(frame, timezone=timezone).traces["1"] == ("Order", "Invoice", "Ship", "Pay", "Close")
    assert read_log(frame, timezone=timezone, exact_midnight=True).traces["1"][0] == "Invoice"


def test_midnight_is_a_real_time_in_shuffled_hourly_rows():
    hours = pd.date_range("2024-05-13", periods=72, freq="h")
    frame = pd.DataFrame({"case": 1, "activity": "Measure", "timestamp": hours}).sample(frac=1, random_state=0)
    assert read_log(frame).stream["time:timestamp"].dt.tz_localize(None).tolist() == hours.tolist()


ROWS = [f"1,{step},2024-01-{day} 09:00" for day, step in enumerate(["Open", "Call", "Mail", "Close"], 20)]


def test_exports_that_overlap_count_once(read):
    log = read("\n".join(["case,activity,timestamp", *ROWS[:3], *ROWS[1:]]))
    assert log.traces["1"] == ("Open", "Call", "Mail", "Close")
    assert log.notes[0] == "Rows that repeat another in every cell were left out: 2, the first in row 5."


def test_an_activity_may_be_done_twice_at_one_time(read):
    twice = [ROWS[0], ROWS[1], *ROWS[1:]]
    log = read("\n".join(["case,activity,timestamp", *twice]))
    assert len(log.events) == 5 and "drop_repeats=True" in log.notes[0]
    assert len(read_log(log, drop_repeats=True).events) == 4
    for ids, count in (("12345", 5), ("12234", 4), ("11111", 5)):
        rows = [f"{row},{number},export {at}" for at, (row, number) in enumerate(zip(twice, ids, strict=True))]
        assert len(read("\n".join(["case,activity,timestamp,log_id,file", *rows])).events) == count


def test_an_order_is_the_case_unless_its_item_is_named_too(read):
    rows = "Order,Item,Activity\n7,1,Create\n7,1,Pick\n7,2,Pick\n"
    assert read(rows).traces.to_dict() == {"7": ("Create", "Pick", "Pick")}
    assert read(rows, case="Order,Item").traces.to_dict() == {"7+1": ("Create", "Pick"), "7+2": ("Pick",)}
    assert read(rows.replace("Order,Item", "VBELN,POSNR")).traces.index.tolist() == ["7+1", "7+2"]
    for missing in ("", "NULL"):
        with pytest.raises(InputError, match=r"column 'Order': .* without its case"):
            read(f"{rows}{missing},2,Ship\n7,1,Ship\n", case=["Order", "Item"])


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("updated", ["3 days ago", "5 days ago"]),
        ("Col3", ["24|078 11:00", "24|078 09:00"]),
        ("logTime", ["D78T2", "D78T1"]),
    ],
)
def test_times_that_cannot_be_parsed_are_refused(read, name, times):
    content = "case,activity,{}\n1,Close,{}\n1,Open,{}\n".format(name, *times)
    with pytest.raises(InputError, match=f"column '{name}'.* time_format="):
        read(content)
    assert not read(content, timestamp=False).timed


def test_a_log_without_times_names_the_columns_that_might_hold_them(read):
    log = read("case,activity,x,Processing time\n1,Close,1710864000,2 h\n1,Open,1710752400,3 h\n")
    assert not log.timed and "'x' says when" in log.notes[0]


def test_a_classifier_beside_the_name_gets_a_note(read):
    event = '<event><string key="concept:name" value="{}"/><string key="job" value="{}"/></event>'.format
    log = read(f'<log><classifier name="Job" keys="job"/><trace>{event("a", "Cut")}{event("b", "Saw")}</trace></log>')
    assert log.traces["1"] == ("a", "b") and "activity='job'" in " ".join(log.notes)


@pytest.mark.parametrize("name", ["updated_by", "comments", "Candidate", "Time zone", "overtime"])
def test_a_name_that_merely_holds_a_word_for_time_is_an_attribute(read, name):
    assert read(f"case,activity,{name}\n1,Open,u12\n1,Close,u13\n").events[name].tolist() == ["u12", "u13"]


@pytest.mark.parametrize("names", ["time_in,time_out", "Eingang,Ausgang", "desde,hasta"])
def test_two_times_that_follow_each_other_need_no_known_names(read, names):
    stays = read(f"case,status,{names}\n" + STAYS.format(*TIMES, ""))
    assert stays.events["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES + TIMES[1:]
    rows = "".join(f"1,A{day},2024-03-{day} 09:00,2024-03-{day} 11:00\n" for day in range(10, 25))
    work = read(f"case,activity,{names}\n{rows}").events
    assert set(zip(work["start_timestamp"].dt.hour, work["time:timestamp"].dt.hour, strict=True)) == {(9, 11)}


@pytest.mark.parametrize("written", ["2024-W1{}-2", "1{}. Sty 2024", "2024_03_1{}_08_05", "2024年03月1{}日 08時05分"])
def test_times_that_cannot_be_read_are_refused_under_any_name(read, written):
    with pytest.raises(InputError, match=r"'Col'.*time_format"):
        read("case,activity,Col\n" + "".join(f"1,A{day},{written.format(day)}\n" for day in range(3)))


@pytest.mark.parametrize("written", ["INV-2024-1{}", "2024/00{}1", "Q{} 2024"])
def test_a_code_with_a_year_is_no_time(read, written):
    assert not read("case,activity,Col\n" + "".join(f"1,A{day},{written.format(day)}\n" for day in range(3))).timed


def test_a_start_without_an_end_is_refused(read):
    with pytest.raises(InputError, match="ends what 'begun' begins"):
        read("case,activity,begun\n1,A,2024-03-01\n1,B,2024-03-02\n", start="begun")


@pytest.mark.parametrize("offset", ["+02:00", "-05:00", "+12:00"])
def test_a_bare_date_with_an_offset_keeps_its_place(read, offset):
    log = read("case,activity,timestamp\n" + "".join(f"1,{step},{time}:00{offset}\n" for step, time in DAY))
    assert log.traces["1"] == ("Order", "Invoice", "Ship", "Pay", "Close")


@pytest.mark.parametrize("last", ["", "2024-04-01 00:00:00"])
def test_a_stay_needs_no_usual_name_for_its_start(read, last):
    log = read("case,status,changed_on,end_time\n" + STAYS.format(*TIMES, last))
    assert log.events["time:timestamp"].dt.strftime("%F %T").tolist() == TIMES + TIMES[1:]


def test_joins_and_restamped_exports_count_once():
    rows = pd.read_csv(example_path("repairs.csv"))[:600]
    clean = read_log(rows)
    joined = rows.loc[rows.index.repeat(1 + (rows["priority"] == "normal"))]
    pasted = pd.concat([rows[:400].assign(exported="Monday"), rows[200:].assign(exported="Tuesday")])
    for frame in (joined, pasted):
        log = read_log(frame)
        assert log.traces.equals(clean.traces)
        assert clean.read_as(log.settings).reading_notes == clean.reading_notes
        assert read_log(frame, drop_repeats=False).stream.shape[0] == len(frame)


def test_the_items_of_an_order_are_no_overlap():
    steps = [("Order", "2024-03-01 09:00"), ("Ship", "2024-03-04 09:00"), ("Pay", "2024-03-09 09:00")]
    rows = [(case, item, *step) for case in range(8) for item in "ab" for step in steps]
    assert len(read_log(pd.DataFrame(rows, columns=["case", "item", "activity", "timestamp"])).stream) == len(rows)


def test_the_time_of_the_row_before_is_no_start(read):
    rows = "1,New,{0},\n1,Work,{1},{0}\n1,Done,{2},{1}\n2,New,{0},\n2,Work,{1},{0}\n2,Done,{2},{1}\n".format(*TIMES)
    with pytest.raises(InputError, match="could each be the timestamp"):
        read("case,status,changed,before\n" + rows)
