"Named outcomes."

import pandas as pd
import pytest

from procmine import InputError, read_log

TRACES = {"paid": "Order Pay Close", "refused": "Order Reject Close", "refusing": "Order Reject", "new": "Order"}
TRACES |= {"paying": "Order Pay"}
EVENTS = pd.DataFrame([(case, step) for case in TRACES for step in TRACES[case].split()], columns=["case", "activity"])
OUTCOMES = {"rejected": ["Reject", "Cancel"], "unpaid": {"without": ["Pay"]}}


def test_a_case_is_decided_by_an_activity_or_by_its_end():
    found = read_log(EVENTS, end_activities=["Close"], outcomes=OUTCOMES).outcomes
    assert found.to_dict("list") == {
        "rejected": [False, True, True, None, None],
        "unpaid": [False, True, None, None, False],
    }
    assert list(found.index) == list(TRACES)
    assert read_log(EVENTS).outcomes.shape == (5, 0)


def test_outcomes_are_kept_in_the_settings_file_which_suggests_them(tmp_path):
    log = read_log(EVENTS, end_activities=["Close"], outcomes=OUTCOMES)
    log.settings.save(tmp_path / "told.toml")
    suggested = read_log(EVENTS, end_activities=["Close"]).settings.to_toml()
    (tmp_path / "suggested.toml").write_text(suggested.replace("# outcomes =", "outcomes ="))
    for name in ("told.toml", "suggested.toml"):
        pd.testing.assert_frame_equal(read_log(EVENTS, settings=tmp_path / name).outcomes, log.outcomes)


@pytest.mark.parametrize("outcomes", [["Reject"], {"bad": []}, {"bad": {"with": ["Pay"]}}, {"bad": ["Rejcet"]}])
def test_what_is_no_outcome_is_refused(outcomes):
    with pytest.raises(InputError, match=r"outcome|Did you mean 'Reject'"):
        _ = read_log(EVENTS, outcomes=outcomes).outcomes


def test_a_misspelt_activity_of_an_outcome_is_a_warning():
    events = pd.DataFrame({"case": [1, 1], "activity": ["Order", "Pay"]})
    assert not read_log(events, outcomes={"unpaid": {"without": ["Pay"]}}).warnings
    (warning,) = read_log(events, outcomes={"unpaid": {"without": ["pay"]}}).warnings
    assert "'pay', which an outcome" in warning
