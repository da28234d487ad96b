"""How these files were saved, with commit e8f6abc on the path, and what is asked of each. Do not save them again."""

import json
from pathlib import Path

import pandas as pd

import procmine
from tests.samples.version_1 import make as first

HERE = Path(__file__).parent
FORECASTERS = {
    "Forecaster": ("forecaster", {"trees": 8}),
    "LastActivityMedian": ("simple", {}),
    "TransitionSystem": ("transitions", {}),
    "BoostedPrefixes": ("boosting", {"rounds": 5}),
    "LstmForecaster": ("lstm", {"hidden": 4, "epochs": 2}),
}
RULE_LEARNERS = ["GERD", "CLASSY", "CAntMinerPB"]
FINDERS = ["Hindsight", "Online"]


def repairs(cases=range(50)):
    """Three days' worth of steps for each case. The last cases still run."""
    rows = [
        (f"R{n}", step, pd.Timestamp("2024-03-04 09:00") + pd.Timedelta(hours=24 * (n + place) + n % 5), "ab"[n % 2])
        for n in cases
        for place, step in enumerate(["Receive", *["Order parts"] * (n % 2), "Repair", "Return"])
        if n + place < 50
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "timestamp", "kind"])


def drifting():
    stream = pd.DataFrame(first.events(["abcd", "acbd"]), columns=["case", "activity"])
    return stream.assign(timestamp=pd.date_range("2024-01-01", periods=len(stream), freq="min"))


def model(name):
    return procmine.load(HERE / f"{name}.procmine")


def answers(name, saved):
    if name in FORECASTERS:
        forecast = saved.predict(procmine.read_log(repairs(), end_activities=["Return"]))
        hours = forecast["remaining"].dt.total_seconds() / 3600
        return {"next": forecast["next"].to_dict(), **hours.round(2).to_dict()}
    if name in FINDERS:
        return {"threshold": saved.threshold}
    if name in RULE_LEARNERS:
        return first.answers("GERD", saved)
    match name:
        case "Harmoniser":
            return {"given": saved.given.map(str).to_numpy().tolist(), "models": list(saved.models)}
        case "Answers":
            return {"rows": saved.table.map(str).to_numpy().tolist()}
        case "LookupMatcher":
            return first.answers("LearnedMatcher", saved)
    return first.answers(name, saved)


def fitted():
    from procmine.core.methods.registry import make_method
    from procmine.matching.baselines.lookup import LookupMatcher

    folder = procmine.example_path("models")
    north, east = procmine.read_model(folder / "north.bpmn"), procmine.read_model(folder / "east.pnml")
    gold = procmine.read_alignment(procmine.example_path("alignments/north-east.csv"), between=(north, east))
    yield "ProcessModel", east
    yield "ModelIndex", procmine.ModelIndex([north, east])
    for matcher in [procmine.LearnedMatcher(), LookupMatcher()]:
        yield type(matcher).__name__, matcher.fit([north, east], {("north", "east"): gold})
    yield from ((name, getattr(procmine, name)()) for name in first.MATCHERS[1:])
    harmoniser = procmine.Harmoniser([north, east])
    for same in (True, False):
        harmoniser.answer(harmoniser.next_question(), same)
    yield from [("Harmoniser", harmoniser), ("Answers", harmoniser.answers)]
    small = {"BOOMER": {"max_rules": 20}, "LSTM": {"width": 8, "updates": 100}}
    for name in first.PATHS:
        yield name, getattr(procmine, name)(**small.get(name, {})).fit(first.CASES, first.TRACES)
    for name in RULE_LEARNERS:
        yield name, getattr(procmine, name)().fit(first.CASES, [trace[1] for trace in first.TRACES])
    yield "EventFlowGraph", model("FlowMiner").graph_
    for name in first.COUNTERS + first.NETWORKS:
        predictor = getattr(procmine, name)(**({"window": 250, "prefix_length": 3} if name in first.NETWORKS else {}))
        procmine.replay(predictor, drifting(), end_activities=["d"])
        for case, trace in first.OPEN.items():
            for activity in trace:
                predictor.learn_one(case, activity)
        yield name, predictor
    detector = procmine.DriftDetector()
    for event in drifting().itertuples(index=False):
        detector.update(*event)
    yield from [("DriftDetector", detector), ("Drifts", procmine.find_drifts(drifting()))]
    yield from ((name, make_method(procmine.DriftFinder, name, threshold=15.0)) for name in FINDERS)
    log = procmine.read_log(repairs(), end_activities=["Return"])
    for name, (method, options) in FORECASTERS.items():
        yield name, make_method(procmine.CaseForecaster, method, **options).fit(log)


if __name__ == "__main__":
    expected = {}
    for name, saved in fitted():
        procmine.save(saved, HERE / f"{name}.procmine")
        expected[name] = answers(name, model(name))
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", encoding="utf-8")
