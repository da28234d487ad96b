import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import CNAPwP
from procmine.streams.cnapwp import cnapwp
from procmine.streams.cnapwp.ablation import CONDITIONS
from procmine.streams.cnapwp.tuning import grid_search
from procmine.streams.metrics import task_changes
from procmine.streams.networks.attention import HEAD
from procmine.streams.study.experiments import experiments_report, run_experiments
from procmine.streams.study.simulation import simulate_stream

STREAM = simulate_stream("ABA", 600)


def copies(weights):
    return {name: weight.copy() for name, weight in weights.items()}


def changed(weights, before):
    return {name for name in before if not np.array_equal(weights[name], before[name])}


@pytest.mark.parametrize("drifts", [[600, 1200], None])
def test_a_returning_task_gets_its_old_prompts_back(drifts):
    predictor = CNAPwP(drifts=drifts, epochs=2)
    first = predictor.task
    procmine.replay(predictor, STREAM[:900])
    assert predictor.task is not first
    put_aside = copies(first.prompts)
    procmine.replay(predictor, STREAM[900:1250])
    assert changed(first.prompts, put_aside) == set()
    procmine.replay(predictor, STREAM[1250:])
    assert predictor.task is first
    assert changed(first.prompts, put_aside) == {"task_prompt", "bucket_prompts"}
    assert predictor.task_history()[["task", "returned"]].to_numpy().tolist() == [[1, False], [2, False], [1, True]]


def test_a_threshold_of_zero_recognises_nothing_and_tasks_stay_bounded(monkeypatch):
    monkeypatch.setattr(cnapwp, "_MAX_TASKS", 3)
    predictor = CNAPwP(drifts=range(100, 600, 100), buffer=20, threshold=0, epochs=1)
    procmine.replay(predictor, STREAM[:600])
    assert [task.number for task in predictor.tasks] == [6, 5, 4]


def test_a_task_is_recognised_where_no_case_begins():
    endless = pd.DataFrame({"case": "only", "activity": [*"abc" * 200, *"acb" * 200, *"abc" * 200]})
    predictor = CNAPwP(drifts=[600, 1200], epochs=1)
    procmine.replay(predictor, endless)
    assert predictor.task_history()["task"].tolist() == [1, 2, 1]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_each_condition_trains_what_it_says(condition):
    predictor = CNAPwP(drifts=[], epochs=1, **CONDITIONS[condition])
    procmine.replay(predictor, STREAM[:520])
    before = copies(predictor._weights())
    procmine.replay(predictor, STREAM[520:800])
    assert ("general_prompt" in before) == (condition in ("CNAPwP", "G-prompt only"))
    assert ("task_prompt" in before) == (condition in ("CNAPwP", "E-prompt only"))
    assert changed(predictor._weights(), before) == set(HEAD if condition == "No prompt" else before)


def test_grid_search_sees_only_the_start():
    other_future = STREAM.assign(activity=STREAM["activity"].where(STREAM.index < 270, "Something else"))
    one, other = (
        grid_search(procmine.read_log(stream), {"learning_rate": [1e-6, 0.01]}, epochs=3)
        for stream in (STREAM, other_future)
    )
    assert one.best == {"learning_rate": 0.01}
    assert one.trials["accuracy"].tolist() == other.trials["accuracy"].tolist()


def test_runs_accumulate_in_a_store_and_belong_to_their_stream(tmp_path):
    logs = {"permits": procmine.read_log(STREAM[:700])}
    first = run_experiments(logs, ["TFCLPM"], [0], store=tmp_path)
    both = run_experiments(logs, ["TFCLPM"], [0, 1], store=tmp_path)
    assert both[:1].equals(first)  # A repeated run would have taken another time.
    assert experiments_report(both).tables["table_3_accuracy"].loc["TFCLPM", "permits"].endswith("(2)")
    assert len(run_experiments({"permits": procmine.read_log(STREAM[:600])}, ["TFCLPM"], [0], store=tmp_path)) == 1
    for file in tmp_path.iterdir():
        file.write_text("{")
    with pytest.raises(procmine.InputError, match="not a stored run"):
        run_experiments(logs, ["TFCLPM"], store=tmp_path)


def test_bad_experiments_are_refused_before_any_run(tmp_path):
    log = procmine.read_log(STREAM)
    with pytest.raises(procmine.InputError, match="Did you mean 'Landmark'"):
        run_experiments({"permits": log}, ["TFCLPM", "Landmrak"], store=tmp_path)
    with pytest.raises(procmine.InputError, match="short has 400 events"):
        run_experiments({"permits": log, "short": procmine.read_log(STREAM[:400])}, ["TFCLPM"], store=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("told", [True, False])
def test_reaches_the_papers_accuracy_on_imbalanced_tasks(public_data, told):
    log = procmine.read_log(public_data / "streams" / "imbalanced_tasks.csv.gz")
    predictor = CNAPwP(drifts=task_changes(log.stream["task"]) if told else None)
    assert procmine.replay(predictor, log).accuracy(500) >= (0.797 if told else 0.792)
