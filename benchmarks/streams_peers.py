"""Other libraries' next-activity predictors, behind `predict_one` and `learn_one`.

Install them with `pip install river==0.28.0 logicsponge-processmining==0.0.5`. One that is missing is left out.
"""

from importlib.util import find_spec

from benchmarks.common import DATA
from procmine import ContextMixer, EventLog, read_log
from procmine.streams.baselines.ngram import BackoffNGram


class RiverTree:
    """river's adaptive Hoeffding tree, on the last four activities as nominal features."""

    def __init__(self) -> None:
        from river.tree import HoeffdingAdaptiveTreeClassifier

        self.tree, self.recent = HoeffdingAdaptiveTreeClassifier(grace_period=50, seed=0), {}

    def predict_one(self, case: str) -> str | None:
        return self.tree.predict_one(dict(enumerate(self.recent.get(case, ("",) * 4))))

    def learn_one(self, case: str, activity: str) -> None:
        recent = self.recent.get(case, ("",) * 4)
        self.tree.learn_one(dict(enumerate(recent)), activity)
        self.recent[case] = (activity, *recent[:-1])


class SoftVoting:
    """logicsponge-processmining's soft vote, of the five models that its README names."""

    def __init__(self) -> None:
        from logicsponge.processmining import algorithms_and_structures as structures
        from logicsponge.processmining import models, utils

        members = [structures.Bag(), structures.FrequencyPrefixTree(min_total_visits=10)]
        members += [structures.NGram(window_length=length) for length in (2, 3, 4)]
        miners = [models.BasicMiner(algorithm=member) for member in members]
        self.model = models.SoftVoting(models=miners, config={"include_stop": False, "include_time": False})
        self.choose = utils.metrics_prediction

    def predict_one(self, case: str) -> str | None:
        prediction = self.choose(self.model.case_metrics(case), self.model.config)
        return prediction["activity"] if prediction else None

    def learn_one(self, case: str, activity: str) -> None:
        self.model.update({"case_id": case, "activity": activity, "timestamp": None})


def predictors() -> dict[str, type]:
    """Our counting methods, and the peers that are installed."""
    found = {"ContextMixer": ContextMixer, "BackoffNGram": BackoffNGram}
    for package, name, kind in [
        ("river", "river, adaptive Hoeffding tree", RiverTree),
        ("logicsponge", "logicsponge-processmining, soft voting", SoftVoting),
    ]:
        if find_spec(package):
            found[name] = kind
        else:
            print(f"{package} is not installed, and is left out.")
    return found


def public_stream(name: str, activities_only: bool = True) -> EventLog:
    """A public stream, in file order."""
    without = {"timestamp": False, "resource": False} if activities_only else {}
    return read_log(DATA / "streams" / f"{name}.csv.gz", order="file", **without)
