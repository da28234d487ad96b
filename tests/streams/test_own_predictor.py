"""A researcher's own predictor in reports and saved files, and the protocols of the field."""

from importlib import import_module

import pandas as pd
import pytest

from procmine import ContextMixer, InputError, read_log, replay
from procmine.streams.baselines.ngram import BackoffNGram
from procmine.streams.predictor import Predictor
from procmine.streams.report import stream_report
from procmine.streams.study.simulation import simulate_stream

STREAM = simulate_stream("A", 600)


class Successor(Predictor):
    def __init__(self, guess="none"):
        super().__init__()
        self.guess, self.successors = guess, {}

    def _probabilities(self, case):
        return {self.successors.get(self.cases.get(case), self.guess): 1.0}

    def _learn(self, case, activity, seconds, resource):
        self.successors[self.cases.get(case)] = activity
        self.cases.put(case, activity)


class Plain:
    def __init__(self, guess="none"):
        self.guess, self.last, self.successors = guess, {}, {}

    def predict_one(self, case):
        return self.successors.get(self.last.get(case), self.guess)

    def learn_one(self, case, activity):
        self.successors[self.last.get(case)] = self.last[case] = activity


@pytest.mark.parametrize("kind", [Successor, Plain])
def test_it_is_reported_saved_and_resumed(kind, tmp_path):
    method = f"{__name__}:{kind.__name__}"
    first = stream_report(STREAM[:400], [method, kind("?")], options={"guess": "!"})
    assert list(first.metrics["methods"]) == [kind.__name__, f"{kind.__name__} (2)"]
    assert first.tables["predictions"].filter(like="predicted").iloc[0].tolist() == ["!", "?"]
    assert pd.isna(first.metrics["log_loss"]) == (kind is Plain)
    first.save(tmp_path)
    second = stream_report(STREAM, method, model=tmp_path / "predictor.procmine")
    expected = replay(kind("!"), STREAM).predictions["predicted"][400:]
    assert second.tables["predictions"]["predicted"].tolist() == expected.tolist()
    assert second.tables["open_cases"]["predicted"].notna().all()


@pytest.mark.parametrize("kind", [Successor, BackoffNGram, ContextMixer])
def test_a_frozen_predictor_follows_cases_and_learns_nothing(kind):
    traces = ["abc"] * 40 + ["abc", "acb"] * 20
    log = pd.DataFrame(
        [(case, step) for case, trace in enumerate(traces) for step in trace], columns=["case", "activity"]
    )
    result = replay(predictor := kind(), log, protocol="frozen", train_share=0.5)
    assert "".join(result.predictions["actual"]) == "bccb" * 20
    assert result.scores["correct"].tolist()[:3] == [True, True, False]
    for repeated in (result.predictions["predicted"].tolist(), result.scores["likelihood"].tolist()):
        assert repeated == repeated[:4] * 20
    assert predictor.case_history("40").empty and len(predictor.case_history("39")) == 3


def test_an_object_that_cannot_be_frozen_is_refused():
    with pytest.raises(InputError, match="cannot be frozen"):
        replay(Plain(), STREAM, protocol="frozen")


@pytest.mark.parametrize("protocol", ["online", "frozen"])
def test_the_end_is_a_class_for_finished_cases_only(protocol):
    report = stream_report(STREAM, end_class=True, protocol=protocol)
    rows, finished = report.tables["predictions"], read_log(STREAM).finished
    ended = rows[rows["actual"] == "[end]"]
    assert set(ended["case"]) == set(rows["case"]) & set(finished.index[finished]) != set(rows["case"])
    assert (ended[["predicted", "predicted_by_BackoffNGram"]] == "[end]").mean(axis=None) > 0.9
    assert ended.index.isin(rows.drop_duplicates("case", keep="last").index).all()


def test_the_ends_in_a_later_file_are_not_guessed():
    replay(predictor := Successor(), STREAM[:400], end_class=True)
    with pytest.raises(InputError, match="finished="):
        replay(predictor, STREAM[400:], end_class=True)
    assert "[end]" not in set(replay(predictor, STREAM[400:], end_class=True, finished=False).predictions["actual"])


def test_a_slow_machine_still_gives_long_batches(monkeypatch):
    class Batched(Successor):
        long_batch = 100

        def predict_then_learn(self, events):
            sizes.append(len(events))
            return super().predict_then_learn(events)

    sizes = []
    monkeypatch.setattr(import_module("procmine.streams.replay"), "_SECONDS_A_BATCH", 0)
    replay(Batched(), STREAM)
    assert sizes == [100] * 6
