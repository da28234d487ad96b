"""How these files were saved, with commit fb60564 on the path, and what is asked of each. Do not save them again."""

import json
from pathlib import Path

import pandas as pd

import procmine

HERE = Path(__file__).parent
PATHS = ["FlowMiner", "ConSequence", "MedianPath", "KNN", "POSCL", "DATS", "LSTM", "BOOMER"]
COUNTERS = ["ContextMixer", "BackoffNGram"]
NETWORKS = ["CNAPwP", "TFCLPM", "DynaTrainCDD", "LastDrift", "Landmark", "GAN"]
MATCHERS = ["LearnedMatcher", "MarkovMatcher", "SyntacticMatcher", "EqualLabelMatcher"]
CASES = pd.DataFrame({"kind": ["car", "home", None, "boat"] * 15, "amount": [100.0 * n for n in range(60)]})
TRACES = [
    ("Register", *["Inspect"] * (kind == "car"), "Approve" if amount > 3000 else "Pay", *["Remind"] * (n % 7 == 0))
    for n, (kind, amount) in enumerate(CASES.itertuples(index=False))
]
OPEN = {"one": "a", "two": "ab", "three": "ac"}


def events(concepts, cases=150):
    for number, trace in enumerate(trace for concept in concepts for trace in [concept] * cases):
        yield from ((f"{concepts[0]}{number}", activity) for activity in trace)


def model(name):
    return procmine.load(HERE / f"{name}.procmine")


def answers(name, saved):
    if name in PATHS:
        found = {"paths": [" ".join(path) for path in saved.predict(CASES[::5])]}
        if name in PATHS[:2]:
            found["likeliest"] = " ".join(saved.most_probable(CASES[1:2], 1).iloc[0, 0])
        return found
    if name in COUNTERS + NETWORKS:
        chances = {f"{case} {next}": chance for case in OPEN for next, chance in saved.predict_proba_one(case).items()}
        return chances | {"end": saved.predict_end_one("two"), "open": " ".join(sorted(saved.open_cases()))}
    if name in MATCHERS:
        pairs = saved.match(model("ProcessModel"), model("OtherModel")).pairs
        return {"pairs": sorted(pairs["source_label"] + " = " + pairs["target_label"])}
    match name:
        case "GERD":
            return {"classes": saved.predict(CASES[::5]).tolist()}
        case "EventFlowGraph":
            return {"rules": saved.rules.iloc[:, :3].map(str).to_numpy().tolist()}
        case "DriftDetector":
            return {"drifts": sum(saved.update(*event) is not None for event in events(["acbd", "axyd"]))}
        case "Drifts":
            return {"positions": [drift.position for drift in saved]}
        case "ModelIndex":
            return {"first": saved.search(model("ProcessModel"), top=1)["model"].tolist()}
    return {"labels": saved.activities["label"].tolist(), "order": saved.weak_order.to_numpy().sum(axis=1).tolist()}


def fitted():
    folder = procmine.example_path("models")
    north, east = procmine.read_model(folder / "north.bpmn"), procmine.read_model(folder / "east.pnml")
    yield from [("ProcessModel", north), ("OtherModel", east)]
    gold = procmine.read_alignment(procmine.example_path("alignments/north-east.csv"), between=(north, east))
    yield "LearnedMatcher", procmine.LearnedMatcher().fit([north, east], {("north", "east"): gold})
    yield from ((name, getattr(procmine, name)()) for name in MATCHERS[1:])
    yield "ModelIndex", procmine.ModelIndex(folder)
    yield from ((name, getattr(procmine, name)().fit(CASES, TRACES)) for name in PATHS)
    yield "GERD", procmine.GERD().fit(CASES, [trace[1] for trace in TRACES])
    yield "EventFlowGraph", model("FlowMiner").graph_
    stream = pd.DataFrame(events(["abcd", "acbd"]), columns=["case", "activity"])
    stream["timestamp"] = pd.date_range("2024-01-01", periods=len(stream), freq="min")
    for name in COUNTERS + NETWORKS:
        predictor = getattr(procmine, name)(**({"window": 250, "prefix_length": 3} if name in NETWORKS else {}))
        procmine.replay(predictor, stream, end_activities=["d"])
        for case, trace in OPEN.items():
            for activity in trace:
                predictor.learn_one(case, activity)
        yield name, predictor
    detector = procmine.DriftDetector()
    for event in events(["abcd", "acbd"]):
        detector.update(*event)
    yield from [("DriftDetector", detector), ("Drifts", procmine.find_drifts(stream))]


if __name__ == "__main__":
    expected = {}
    for name, saved in fitted():
        procmine.save(saved, HERE / f"{name}.procmine")
        expected[name] = answers(name, saved)
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", encoding="utf-8")
