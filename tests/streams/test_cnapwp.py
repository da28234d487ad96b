from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pandas as pd
import pytest
import torch

import procmine
from procmine import CNAPwP
from procmine.streams.cnapwp import cnapwp
from procmine.streams.cnapwp.ablation import CONDITIONS
from procmine.streams.cnapwp.tuning import grid_search
from procmine.streams.metrics import task_changes
from procmine.streams.networks.checkpoints import checkpoint
from procmine.streams.study.simulation import simulate_stream

STREAM = simulate_stream("ABA", 600)


def copies(module):
    return {name: weight.clone() for name, weight in module.state_dict().items()}


def changed(weights, before):
    return {name for name in before if not torch.equal(weights[name], before[name])}


@pytest.mark.parametrize("drifts", [[600, 1200], None])
def test_a_returning_task_gets_its_old_prompts_back(drifts):
    predictor = CNAPwP(drifts=drifts, epochs=2)
    first = predictor.task
    procmine.replay(predictor, STREAM[:900])
    assert predictor.task is not first
    put_aside = deepcopy(first.prompts)
    assert changed(copies(predictor.network.expert), put_aside.weights) == {"task_prompt", "bucket_prompts"}
    procmine.replay(predictor, STREAM[900:1250])
    torch.testing.assert_close(first.prompts, put_aside, rtol=0, atol=0)
    predictor._descend = lambda loss: predictor.optimiser.step()  # Without gradients, nothing moves.
    procmine.replay(predictor, STREAM[1250:])
    assert predictor.task is first
    torch.testing.assert_close(checkpoint(predictor.network.expert, predictor.optimiser), put_aside, rtol=0, atol=0)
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
    before = copies(predictor.network)
    procmine.replay(predictor, STREAM[520:800])
    assert ("general_prompt" in before) == (condition in ("CNAPwP", "G-prompt only"))
    assert ("expert.task_prompt" in before) == (condition in ("CNAPwP", "E-prompt only"))
    head_and_prompts = {name for name in before if name.startswith(("hidden", "output")) or "prompt" in name}
    second_layer = {"second.queries.weight", "second.keys_and_values.weight"}
    trained = {"CNAPwP": set(before), "No prompt": head_and_prompts}.get(condition, set(before) - second_layer)
    assert changed(copies(predictor.network), before) == trained


def test_grid_search_sees_only_the_start():
    other_future = STREAM.assign(activity=STREAM["activity"].where(STREAM.index < 270, "Something else"))
    one, other = (
        grid_search(procmine.read_log(stream), {"learning_rate": [1e-6, 0.01]}, epochs=3)
        for stream in (STREAM, other_future)
    )
    assert one.best == {"learning_rate": 0.01}
    assert one.trials["accuracy"].tolist() == other.trials["accuracy"].tolist()


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.long
def test_reaches_the_papers_accuracy_on_imbalanced_tasks(public_data, told):
    log = procmine.read_log(public_data / "streams" / "imbalanced_tasks.csv.gz")
    predictor = CNAPwP(drifts=task_changes(log.stream["task"]) if told else None)
    assert procmine.replay(predictor, log).accuracy(500) >= (0.797 if told else 0.792)


def test_seeds_hold_when_two_predictors_learn_in_threads():
    def chances(seed):
        predictor = CNAPwP(epochs=2, seed=seed)
        for number in range(600):
            predictor.learn_one(number // 4, "abcd"[number % 4])
        return predictor.predict_proba_one("new")

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(chances, [1, 2])) == [chances(1), chances(2)]
