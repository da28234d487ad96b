import sys

import numpy as np
import pytest

import procmine
from procmine.streams.baselines.tfclpm import TFCLPM
from procmine.streams.study import experiments
from procmine.streams.study.experiments import run_experiments
from procmine.streams.study.simulation import simulate_stream
from procmine.streams.study.tables import experiments_report, forgetting_table

STREAM = simulate_stream("ABA", 235)
LOGS = {"permits": procmine.read_log(STREAM)}
OWN = """
class Always:
    def predict_one(self, case):
        return {activity!r}

    def learn_one(self, case, activity):
        pass
"""


def test_runs_accumulate_in_a_store_and_belong_to_their_stream(tmp_path):
    first = run_experiments(LOGS, ["TFCLPM"], [0], store=tmp_path)
    both = run_experiments(LOGS, ["TFCLPM"], [0, 1], store=tmp_path)
    assert both[:1].equals(first)  # A repeated run would have taken another time.
    assert experiments_report(both, LOGS).tables["table_3_accuracy"].loc["TFCLPM", "permits"].endswith("(2)")
    assert len(run_experiments({"permits": procmine.read_log(STREAM[:600])}, ["TFCLPM"], [0], store=tmp_path)) == 1
    for file in tmp_path.rglob("*.json"):
        file.write_text("{")
    assert run_experiments(LOGS, ["TFCLPM"], store=tmp_path)["hits"].equals(both["hits"])  # Damaged runs are repeated.


def test_other_options_or_edited_code_run_again(tmp_path, monkeypatch):
    run_experiments(LOGS, "DynaTrainCDD", store=tmp_path)
    run_experiments(LOGS, "DynaTrainCDD", options={"epochs": 1}, store=tmp_path)
    monkeypatch.setattr(experiments, "code_digest", lambda: "edited")
    assert len(run_experiments(LOGS, "DynaTrainCDD", [1], store=tmp_path)) == 1
    assert len(list(tmp_path.iterdir())) == 3


def test_an_own_method_runs_again_after_an_edit(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for activity in STREAM["activity"].value_counts().index[[0, -1]]:
        (tmp_path / "own_stream_method.py").write_text(OWN.format(activity=activity))
        runs = run_experiments(LOGS, "own_stream_method:Always", [0, 1], store=tmp_path / "store")
        del sys.modules["own_stream_method"]
        assert runs["accuracy"].tolist() == [(STREAM["activity"][500:] == activity).mean()]
        assert list(experiments_report(runs, LOGS).tables["table_3_accuracy"].index) == ["Always"]


def test_an_object_stays_untaught_and_the_tables_agree_with_its_replay():
    predictor = TFCLPM(epochs=1)
    runs = run_experiments(LOGS, {"Mine": predictor}, [0, 1])
    assert predictor.events_seen == 0
    hits = procmine.replay(predictor, STREAM).scores["correct"].to_numpy()
    assert runs[["method", "accuracy", "accuracy_last_85"]].to_numpy().tolist() == [
        ["Mine", hits[500:].mean(), hits[105:].mean()]
    ]
    np.testing.assert_allclose(forgetting_table(runs, LOGS)["forgetting"], [hits[:235].mean() - hits[470:].mean()])


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("Did you mean 'Landmark'", {"method": ["TFCLPM", "Landmrak"]}),
        ("Did you mean 'window'", {"options": {"windw": 100}}),
        ("steps must be", {"method": ["TFCLPM", "Landmark"], "options": {"steps": 0}}),
        ("Two of the methods", {"method": [TFCLPM(), TFCLPM(window=100)]}),
        ("short has 400 events", {"logs": LOGS | {"short": procmine.read_log(STREAM[:400])}}),
    ],
)
def test_bad_experiments_are_refused_before_any_run(message, arguments, tmp_path):
    with pytest.raises(procmine.InputError, match=message):
        run_experiments(**{"logs": LOGS, "method": "TFCLPM", "store": tmp_path} | arguments)
    assert not any(tmp_path.iterdir())
