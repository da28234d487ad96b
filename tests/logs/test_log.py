"""Lifecycles, case attributes and pm4py."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, read_log

CASES = Path(__file__).parent / "cases"


def lifecycle_log(*steps, **options):
    activities, words = zip(*map(str.split, steps), strict=True)
    times = pd.date_range("2024-01-01", periods=len(steps))
    return read_log(
        pd.DataFrame({"case": 1, "activity": activities, "lifecycle": words, "timestamp": times}), **options
    )


def test_overlapping_runs_pair_in_order():
    log = lifecycle_log("a complete", "a start", "a ate_abort", "a start", "a start", "a complete", "a Complete")
    assert log.events["start_timestamp"].dt.day.tolist() == [1, 4, 5]
    assert log.events["time:timestamp"].dt.day.tolist() == [1, 6, 7]
    assert "merged with their complete events: 2" in log.notes[0]
    assert "1 start, 1 ate_abort" in log.notes[1]


def test_lifecycles_that_keep_their_events():
    assert lifecycle_log("a Queued", "a In_Progress", "a complete").traces["1"] == ("a", "a", "a")
    assert lifecycle_log("a start", "b start", "b complete").traces["1"] == ("a", "b")
    assert lifecycle_log("a start", "a complete", lifecycle="all").traces["1"] == ("a", "a")


def test_values_on_a_start_event_are_kept(read):
    log = read("case,activity,lifecycle,resource,state\n1,Assess,start,Ann,new\n1,Assess,complete,,done\n")
    assert log.events[["org:resource", "state"]].to_numpy().tolist() == [["Ann", "done"]]
    assert log.cases.loc["1"].to_dict() == {"resource": "Ann", "state": "new"}


@pytest.fixture
def ward():
    """Ten patients, with columns known at the start and columns that are not."""
    rows = []
    for patient in range(10):
        steps = ["Test", "Register", "Leave"] if patient == 9 else ["Register", *["Test"] * patient, "Leave"]
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(weeks=patient)
        for day, step in enumerate(steps):
            known = {
                "resource": f"{patient + day}",
                "case:budget": "12.5",
                "zip": "007",
                "Product variant": patient % 2,
            }
            hindsight = {
                "lab": 7.5 if step == "Test" else None,
                "left": start + pd.Timedelta(days=len(steps)),
                "hours": 24 * (len(steps) - 1),
                "size": len(steps),
                "route": " > ".join(steps),
                "Variant": len(steps),
                "Final status": "home",
                "row_id": len(rows),
                "copy": step,
                "items": [1, 2],
            }
            event = {"case": f"P{patient}", "activity": step, "timestamp": start + pd.Timedelta(days=day)}
            rows.append(event | known | {"age": 30 + patient if step == "Register" else None} | hindsight)
    return pd.DataFrame(rows)


def test_cases_hold_only_what_is_known_at_the_start(ward):
    log = read_log(ward)
    assert log.cases.loc["P9"].to_dict() == {
        "resource": "9",
        "budget": 12.5,
        "zip": "007",
        "Product variant": 1,
        "age": 39,
    }
    assert log.left_out.index.tolist() == ward.columns[8:].tolist()


def test_the_values_decide_about_a_suspect_name(ward):
    patient, is_first = ward["case"].str[1:].astype(int), ~ward["case"].duplicated()
    unrelated, ending = patient * 7 % 5, patient.mod(2).map({0: "good", 1: "bad"})
    honest = {
        "Duration": unrelated,
        "Supplier lead time": unrelated,
        "Number of steps": unrelated,
        "Rental duration": patient.mod(2).map({0: "week", 1: "month"}),
        "Triage outcome": ending.where(is_first),
        "Previous outcome": ending,
    }
    hindsight = {
        "Request duration": ward["hours"] / 3,
        "Processing time": ward["row_id"] % 3,
        "Case duration": ward["size"].astype("str") + " days",
        "Loan outcome": ending,
        "Outcome": ending.where(is_first),
    }
    log = read_log(ward[["case", "activity", "timestamp"]].assign(**honest, **hindsight))
    assert (log.cases.columns.tolist(), log.left_out.index.tolist()) == (list(honest), list(hindsight))


def test_a_value_recorded_later_does_not_fill_an_earlier_gap(read):
    log = read("case,activity,diagnosis\n1,Admit,flu\n2,Admit,\n2,Examine,cold\n")
    assert log.cases["diagnosis"].isna().tolist() == [False, True]


def test_named_attributes_are_taken_whenever_recorded(ward):
    log = read_log(read_log(ward), attributes=["lab", "budget", "org:resource"])
    assert log.cases.loc["P1"].to_dict() == {"lab": 7.5, "budget": 12.5, "org:resource": "1"}
    assert "age" in log.left_out
    with pytest.raises(InputError, match="Did you mean 'lab'"):
        read_log(ward, attributes=["labs"])


def test_the_types_and_labels_of_a_frame_change_nothing(ward):
    ward = ward.drop(columns="items").assign(urgent=ward["age"].gt(35).mask(ward["case"] == "P0"))
    expected = read_log(ward).cases
    for other in (ward.astype(object), ward.convert_dtypes(), ward.convert_dtypes(dtype_backend="pyarrow")):
        cases = read_log(other).cases
        pd.testing.assert_frame_equal(cases, expected, check_dtype=False)
        assert set(map(str, cases.dtypes)) <= {"str", "int64", "float64", "boolean"}
    assert read_log(pd.DataFrame([["1", "Open"]]), case=0, activity=1).traces["1"] == ("Open",)


def test_empty_rows_of_a_frame_are_left_out_and_counted():
    log = read_log(pd.DataFrame({"case": [1, None, 1], "activity": ["Open", None, "Close"]}))
    assert log.traces["1"] == ("Open", "Close")
    assert log.notes[0] == "Empty rows were left out: 1, the first in row 2."


def test_frames_are_left_as_they_were(ward, tmp_path):
    before = ward.copy()
    log = read_log(ward)
    log.events.loc[0, "age"] = 99
    pd.testing.assert_frame_equal(ward, before)
    ward.astype({"activity": "category"}).set_index("case").to_parquet(tmp_path / "ward.parquet")
    pd.testing.assert_frame_equal(read_log(tmp_path / "ward.parquet").cases, read_log(ward).cases)


@pytest.mark.parametrize("name", ["no_timestamps.xes", "disco_start_complete.csv", "lifecycle.csv", "id_NA.csv"])
@pytest.mark.filterwarnings("ignore")
def test_events_go_into_pm4py_and_back(name):
    import pm4py

    log = read_log(CASES / name)
    assert pm4py.get_variants(log.events) == log.traces.value_counts().to_dict()
    assert pm4py.discover_dfg(log.events)[0] == Counter(pair for trace in log.traces for pair in pairwise(trace))
    assert pm4py.discover_petri_net_inductive(log.events)[0].transitions
    assert read_log(log.events).timed == log.timed == (name != "no_timestamps.xes")
    for source in (log.events, pm4py.convert_to_event_log(log.events), pm4py.convert_to_event_stream(log.events)):
        assert read_log(source).traces.to_dict() == log.traces.to_dict()


def test_sepsis_knows_its_registration_but_no_lab_values(public_data):
    log = read_log(public_data / "logs" / "sepsis.xes.gz")
    assert (len(log.events), len(log.cases), "NA" in log.traces) == (15_214, 1_050, True)
    assert log.cases.dtypes.eq(np.dtype(bool)).sum() == 22 and not log.cases["Age"].hasnans
    assert set(log.left_out.index) == {"CRP", "Leucocytes", "LacticAcid"}


@pytest.mark.long
def test_every_public_file_reads_without_options(public_data):
    paths = [*(public_data / "logs").iterdir(), *(public_data / "streams").iterdir()]
    assert paths
    for path in paths:
        log = read_log(path)
        assert log.traces.map(len).sum() == len(log.events) > 4000
        assert not any("variant" in name.lower() or name in ("enddate", "isclosed") for name in log.cases)
