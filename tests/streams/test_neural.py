"""What holds for CNAPwP and each of its baselines."""

from contextlib import nullcontext
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import procmine
from procmine.logs.stream import Events
from procmine.streams.baselines.dynatrain import DynaTrainCDD
from procmine.streams.baselines.gan import GAN
from procmine.streams.baselines.landmark import Landmark
from procmine.streams.baselines.last_drift import LastDrift
from procmine.streams.baselines.tfclpm import TFCLPM
from procmine.streams.cnapwp.cnapwp import CNAPwP
from procmine.streams.networks import neural
from procmine.streams.predictor import step_through
from procmine.streams.study.simulation import simulate_stream


class Recurrent(torch.nn.Module):
    def __init__(self, activities):
        super().__init__()
        self.embedding, self.gru = torch.nn.Embedding(activities + 1, 4), torch.nn.GRU(4, 8, batch_first=True)
        self.head = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(8, activities))

    def forward(self, inputs):
        return self.head(self.gru(self.embedding(inputs))[0][:, -1])


class Own(neural.NeuralPredictor):
    precision = torch.float64

    def make_network(self, activities):
        return Recurrent(activities)

    def make_optimiser(self, parameters):
        return torch.optim.NAdam(parameters, lr=0.02)


KINDS = [CNAPwP, DynaTrainCDD, GAN, Landmark, LastDrift, TFCLPM]
QUICK = {"window": 100, "epochs": 2, "prefix_length": 3}
MAKERS = {kind.__name__: partial(kind, **QUICK) for kind in KINDS} | {
    "CNAPwP told": partial(CNAPwP, drifts=[400], prompting="prompt", batch_size=40, **QUICK),
    "GAN": partial(GAN, warm_up=5, **QUICK),
    "A researcher's own": partial(Own, **QUICK),
    "No prompt": partial(CNAPwP, general_prompt=False, expert_prompt=False, **QUICK),
}
STREAM = simulate_stream("AB", 400)[["case", "activity"]]
STREAM.loc[STREAM.index[600::37], "activity"] = "Late novelty"
SAMPLES = Path(__file__).parent.parent / "samples"
each_predictor = pytest.mark.parametrize("name", MAKERS)
each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def whole_run(name):
    return procmine.replay(MAKERS[name](), STREAM)


def teach(predictor, traces):
    for case, trace in enumerate(traces):
        for activity in trace:
            predictor.learn_one(case, activity)
    return predictor


@each_predictor
def test_replay_equals_event_by_event(name):
    events = Events.from_frame(procmine.read_log(STREAM).stream, (STREAM["activity"] == "Archive").to_numpy())
    batched, stepped = MAKERS[name](), MAKERS[name]()
    fast, slow = batched.predict_then_learn(events), step_through(stepped, events)
    assert fast.predicted == slow.predicted
    for ours, theirs in zip(fast[1:], slow[1:], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
    assert batched.open_cases() == stepped.open_cases()
    assert batched.predict_proba_one("new") == stepped.predict_proba_one("new")


@each_predictor
def test_resumes_exactly_also_while_a_buffer_fills(name, tmp_path):
    predictor, scores = MAKERS[name](), []
    for start, end in [(0, 3), (3, 473), (473, None)]:
        procmine.save(predictor, tmp_path / "predictor")
        predictor = procmine.load(tmp_path / "predictor")
        scores.append(procmine.replay(predictor, STREAM[start:end]).scores)
    pd.testing.assert_frame_equal(pd.concat(scores, ignore_index=True), whole_run(name).scores, rtol=1e-12, atol=0)


@each_predictor
def test_the_future_changes_no_past_prediction(name):
    changed = STREAM.assign(activity=STREAM["activity"].where(STREAM.index < 450, "Something else"))
    predicted = procmine.replay(MAKERS[name](), changed).predictions["predicted"]
    assert predicted[:451].equals(whole_run(name).predictions["predicted"][:451])
    assert not predicted.equals(whole_run(name).predictions["predicted"])


@each_predictor
def test_random_labels_score_at_chance(name):
    noise = pd.DataFrame({"case": np.arange(1200) // 6, "activity": np.random.default_rng(0).choice([*"abcd"], 1200)})
    assert procmine.replay(MAKERS[name](), noise).accuracy() == pytest.approx(0.25, abs=0.045)


@each_kind
def test_an_observed_event_moves_its_case_and_teaches_nothing(kind):
    taught, observing = (teach(kind(**QUICK), ["abc"] * 6) for _ in range(2))
    taught.learn_one("new", "a")  # No update is due.
    for case, activity in [("new", "a"), *[("other", "Unknown")] * 100]:
        observing._observe(case, activity, np.nan, None)
    assert observing.predict_proba_one("new") == taught.predict_proba_one("new") != taught.predict_proba_one("other")
    assert list(observing.numbers) == ["a", "b", "c"]


@each_kind
def test_only_the_seed_decides_and_torch_is_left_as_it_was(kind):
    def answer(seed):
        return teach(kind(seed=seed, **QUICK), ["abc"] * 6).predict_proba_one("new")

    plain, threads = answer(1), torch.get_num_threads()
    torch.manual_seed(99)
    state = torch.get_rng_state()
    torch.set_num_threads(2)
    try:
        with torch.inference_mode():
            assert answer(1) == plain != answer(2)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(torch.get_rng_state(), state)


@each_kind
def test_defaults_learn_what_depends_on_an_earlier_activity(kind):
    predictor = kind()
    assert predictor.predict_one("x") is None and predictor.predict_proba_one("x") == {}
    teach(predictor, ["amx", "bmy"] * 45)
    for first, last in ["ax", "by"]:
        predictor.learn_one(first, first)
        predictor.learn_one(first, "m")
        assert predictor.predict_one(first) == last
    assert sum(predictor.predict_proba_one("a").values()) == pytest.approx(1, abs=1e-12)


@each_kind
def test_learns_activities_that_come_late(kind):
    predictor = teach(kind(window=300, prefix_length=3, **{"warm_up": 20} if kind is GAN else {}), ["abc"] * 350)
    for case in range(350, 800):
        for activity in "axy":
            predictor.learn_one(case, activity)
    predictor.learn_one("new", "a")
    assert predictor.predict_one("new") == "x"


@each_kind
def test_the_committed_sample_opens_and_goes_on(kind):
    predictor = procmine.load(SAMPLES / f"{kind.__name__.lower()}.procmine")
    assert type(predictor) is kind
    assert predictor.predict_one("open") == "Check"
    for case in range(20):
        for activity in ["Register", "Check", "Pay"]:
            predictor.learn_one(f"later {case}", activity)
    assert predictor.predict_one("open") == "Check"


def test_a_predictor_saved_on_a_missing_device_runs_on_the_cpu(tmp_path):
    predictor = teach(CNAPwP(**QUICK), ["ab"] * 5)
    expected, predictor.device = predictor.predict_proba_one(0), "cuda:99"
    procmine.save(predictor, tmp_path / "predictor")
    with pytest.warns(UserWarning, match="now runs on the CPU"):
        assert procmine.load(tmp_path / "predictor").predict_proba_one(0) == expected


class OnlyOnTheDevice(TorchDispatchMode):
    "Makes torch's meta device as strict as a GPU: no operation may mix it with the CPU. It reads back as zeros."

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if str(kwargs.get("device")) == "cpu" and args and getattr(args[0], "is_meta", False):
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        devices = {each.device for each in tree_leaves((args, kwargs)) if torch.is_tensor(each) and each.dim()}
        assert len(devices) < 2 or operation is torch.ops.aten.copy_.default, operation
        return operation(*args, **kwargs)


@pytest.mark.filterwarnings("ignore:.*to a meta parameter")
@each_kind
def test_all_work_is_done_on_the_device(kind, monkeypatch):
    monkeypatch.setattr(neural, "training", lambda seed, device: nullcontext())  # Meta has no random numbers.
    options = {"drifts": [2], "buffer": 1} if kind is CNAPwP else {}
    with OnlyOnTheDevice():
        predictor = deepcopy(teach(kind(device="meta", epochs=1, prefix_length=1, **options), ["ab", "cc"]))
        assert list(predictor.predict_proba_one(0)) == ["a", "b", "c"]
    states = predictor.optimiser.state.values()
    assert states and all(each.is_meta for each in [*predictor.network.parameters(), *(s["exp_avg"] for s in states)])


@each_kind
def test_version_1_keeps_the_optimisers_state(kind):
    path = SAMPLES / "version_1" / f"{kind.__name__}.procmine"
    with np.load(path) as archive:
        arrays = [archive[name] for name in archive.files if name.startswith("arrays/")]
    old = [array.reshape(4, -1) for array in arrays if array.dtype == np.float32 and len(array) == 4 and array.ndim > 1]
    predictor = procmine.load(path)
    for parameter in predictor.network.parameters():
        state, values = predictor.optimiser.state[parameter], np.sort(parameter.detach().flatten())
        (_, mean, square, correction), *_ = (planes for planes in old if np.array_equal(np.sort(planes[0]), values))
        corrected = state["exp_avg_sq"] / (1 - 0.99 ** state["step"])
        np.testing.assert_array_equal(np.sort(state["exp_avg"].flatten()), np.sort(mean))
        np.testing.assert_allclose(np.sort(corrected.flatten()), np.sort(square / correction), rtol=1e-4)


def test_a_network_of_the_wrong_width_is_named():
    class Wide(Own):
        def make_network(self, activities):
            return Recurrent(activities + 1)

    with pytest.raises(procmine.InputError, match="network of Wide must give"):
        teach(Wide(**QUICK), ["ab"]).predict_one(0)


def test_idle_cases_are_forgotten():
    predictor = teach(CNAPwP(max_cases=5, **QUICK), ["ab"] * 20)
    assert list(predictor.cases) == ["15", "16", "17", "18", "19"]
    assert len(predictor.signal.detector.last_activity) == 5


def test_too_many_activities_are_refused_and_nothing_is_lost(monkeypatch):
    monkeypatch.setattr(neural, "MAX_ACTIVITIES", 3)
    predictor = teach(TFCLPM(**QUICK), ["abc"] * 5)
    before = predictor.predict_proba_one(0)
    with pytest.raises(procmine.InputError, match="up to 3 distinct activities"):
        predictor.learn_one(0, "d")
    assert predictor.predict_proba_one(0) == before and predictor.events_seen == 15


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (CNAPwP, "window", 0),
        (CNAPwP, "window", 2.5),
        (CNAPwP, "buffer", -1),
        (CNAPwP, "threshold", np.nan),
        (CNAPwP, "heads", 5),
        (CNAPwP, "prompting", "prefx"),
        (CNAPwP, "device", "abacus"),
        (GAN, "seed", -1),
        (GAN, "supervised", -1),
        (GAN, "learning_rate", 0),
        (Landmark, "steps", 0),
        (TFCLPM, "penalty", -1),
        (DynaTrainCDD, "delta", 1),
    ],
)
def test_bad_settings_are_refused_by_name(kind, setting, value):
    with pytest.raises(procmine.InputError, match=setting):
        kind(**{setting: value})


@pytest.mark.parametrize("kind", [CNAPwP, DynaTrainCDD, Landmark, LastDrift, TFCLPM, GAN])
def test_a_frozen_test_follows_training_on_the_last_partial_window(kind):
    traces = ["ab"] * 32 + ["cd"] * 48  # The last update that is due comes after 64 events, before any "c".
    events = pd.DataFrame([(case, step) for case, trace in enumerate(traces) for step in trace])
    log = procmine.read_log(events.set_axis(["case", "activity"], axis=1))
    assert procmine.replay(kind(prefix_length=2, epochs=20), log, protocol="frozen", train_share=0.75).accuracy() == 1


def test_a_network_may_make_its_own_floats():
    class OneHot(torch.nn.Linear):
        def forward(self, inputs):
            return super().forward(torch.nn.functional.one_hot(inputs[:, -1], self.in_features).float())

    class Plain(neural.NeuralPredictor):
        def make_network(self, activities):
            return OneHot(activities + 1, activities)

    events = pd.DataFrame({"case": np.arange(90) // 3, "activity": list("abc") * 30})
    assert procmine.replay(Plain(learning_rate=0.1), events).accuracy(60) == 1


def test_catching_up_on_one_event_does_not_teach_tfclpm_its_exceptions():
    events = pd.DataFrame({"case": np.arange(1013), "activity": (["usual"] * 4 + ["rare"]) * 202 + ["usual"] * 3})
    procmine.replay(predictor := TFCLPM(), events)
    assert predictor.last_update == 1012
    predictor.catch_up()
    assert predictor.last_update == 1013 and predictor.predict_one("new") == "usual"
