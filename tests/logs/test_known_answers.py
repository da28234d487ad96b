"""Small model-labelled files, each standing for a kind of file that other readers get wrong."""

import json
from pathlib import Path

import pandas as pd
import pytest

from procmine import InputError, read_log

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text(encoding="utf-8"))
REFUSED = {"elapsed_hours.csv", "sql_missing_keys.csv", "object_lists.csv", "status_never_changes.csv"}
RUNS = [
    pytest.param(name, columns, id=f"{name}-{'named' if columns else 'recognised'}")
    for name, expected in EXPECTED.items()
    for columns in ([{}, expected["columns"]] if "columns" in expected else [{}])
]


@pytest.mark.parametrize(("name", "columns"), RUNS)
def test_known_answer(name, columns):
    expected, path = EXPECTED[name], HERE / "cases" / name
    # Where a reading and a refusal are both right, these are the refusals.
    if "traces" not in expected or name in REFUSED:
        with pytest.raises(InputError) as refusal:
            read_log(path, **columns)
        prefix, _, cause = str(refusal.value).partition(": ")
        assert prefix == name
        assert all(word in cause for word in expected["error_mentions"])
        return
    log = read_log(path, **columns)
    assert all(word in " ".join(log.notes) for word in expected.get("notes_mention", []))
    assert log.traces.map(list).to_dict() == expected["traces"]
    assert log.cases.index.equals(log.traces.index)
    assert set(expected.get("leaky_columns", expected.get("not_case_attributes", []))) <= set(log.left_out.index) - set(
        log.cases
    )
    for case, values in expected.get("case_attributes", {}).items():
        assert log.cases.loc[case, list(values)].to_dict() == values
    for case, times in expected.get("utc", {}).items():
        assert log.events["time:timestamp"][log.events["case:concept:name"] == case].tolist() == list(
            map(pd.Timestamp, times)
        )
    assert name in log._repr_html_()
