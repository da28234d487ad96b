"""How many planted columns get the right verdict: `python -m benchmarks.column_verdicts`.

Each log is taken whole, and as an export by which 70% of its cases had begun, told or not which have ended. Leaks are
worked out from the export. Honest columns are fixed for a case whenever it is exported, and some are drawn around its
true duration, as if they had caused it. All get names that say nothing, such as `field a`.
"""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish
from procmine import read_log
from procmine.forecasts.study.simulation import simulate_repairs
from procmine.logs.columns import ACTIVITY, CASE, TIMESTAMP

LOGS = [
    "streams/bpic2020_domestic.csv.gz",
    "streams/bpic2013_incidents.csv.gz",
    "logs/bpic2020_international_cleaned.xes.gz",
    "logs/sepsis.xes.gz",
    "logs/receipt.xes.gz",
    "logs/hospital_billing_10k.csv.gz",
    "logs/traffic_fines_10k.csv.gz",
]


def leaks(events: pd.DataFrame, ended: pd.Series, random: np.random.Generator) -> dict[str, pd.Series]:
    """What an export writes on all rows of a case."""
    by_case, size = events.groupby(CASE), len(ended)
    start, last, steps = by_case[TIMESTAMP].min(), by_case[TIMESTAMP].max(), by_case.size()
    stop = last.where(ended, events[TIMESTAMP].max())
    days = (stop - start) / pd.Timedelta(days=1)
    dates = [times.dt.tz_localize(None).to_numpy("datetime64[D]") for times in (start, stop)]
    activities = events[ACTIVITY].unique()
    prices = events[ACTIVITY].map(dict(zip(activities, random.uniform(10, 100, len(activities)), strict=True)))
    cost = prices.groupby(events[CASE]).sum()
    counts = pd.crosstab(events[CASE], events[ACTIVITY])
    reached = counts[(counts.gt(0)[ended].mean().loc[lambda share: share < 1] - 0.7).abs().idxmin()] > 0
    return {
        "days open": days.round(2),
        "business days open": pd.Series(np.busday_count(*dates), ended.index),
        "duration, once closed": days.where(ended),
        "number of events": steps,
        "cost by activity": cost.round(2),
        "cost by activity and time": (cost + 50 * days / days.mean()).round(2),
        "cost with noise": (prices * random.lognormal(0, 0.3, len(events))).groupby(events[CASE]).sum().round(2),
        "over a time limit": days > days[ended].median(),
        "last activity": by_case[ACTIVITY].last(),
        "variant number": pd.Series(by_case[ACTIVITY].agg(tuple).factorize()[0], ended.index),
        "date of the last event": last,
        "number issued on the way": pd.Series(np.arange(size), ended.index).map("N{}".format).where(reached, "UNKNOWN"),
        **(
            {}
            if ended.all()
            else {
                "status code": ended.map({True: "Z", False: "B"}),
                "closing code": pd.Series(random.choice(list("pqr"), size), ended.index).where(ended),
                "rating by half the customers": pd.Series(random.integers(1, 6, size), ended.index).where(
                    ended & (random.random(size) < 0.5)
                ),
            }
        ),
    }


def honest(whole: pd.DataFrame, random: np.random.Generator) -> dict[str, pd.Series]:
    """What is known of a case when it starts."""
    by_case = whole.groupby(CASE)
    start = by_case[TIMESTAMP].min()
    size, ranks = len(start), (by_case[TIMESTAMP].max() - start).rank(pct=True)
    last = by_case[ACTIVITY].last()
    columns = {
        "unrelated category": random.choice(list("abcde"), size),
        "unrelated amount": random.lognormal(5, 1, size).round(2),
        "priority that sets the pace": pd.qcut(ranks + random.normal(0, 0.1, size), 3, ["high", "mid", "low"]),
        "priority as a number": pd.qcut(ranks + random.normal(0, 0.1, size), 4, labels=False) + 1,
        "amount that slows a case": np.exp(3 * (ranks + random.normal(1, 0.15, size))).round(2),
        "amount that speeds a case": np.exp(3 * (random.normal(2, 0.3, size) - ranks)).round(2),
        "type that settles the ending": np.where(last == last.mode()[0], "plain", "special"),
        "optional reference": pd.Series(np.arange(size)).map("R{}".format).where(random.random(size) < 0.6),
        "rising price": (100 + 50 * start.rank(pct=True) + random.normal(0, 5, size)).round(2),
        "product launched of late": np.where((start.rank(pct=True) > 0.6) & (random.random(size) < 0.6), "new", "old"),
        "serial number": start.rank(method="first").astype(int),
    }
    return {kind: pd.Series(np.asarray(values), start.index) for kind, values in columns.items()}


def trial(whole: pd.DataFrame, running: bool, told: bool = True, seed: int = 0) -> pd.DataFrame:
    """A row for each planted column, with the verdict on it."""
    random, by_case = np.random.default_rng(seed), whole.groupby(CASE)[TIMESTAMP]
    moment = by_case.min().quantile(0.7) if running else whole[TIMESTAMP].max()
    events = whole[whole[TIMESTAMP] <= moment]
    ended = (by_case.max() <= moment)[by_case.min() <= moment]
    planted = {(kind, True): values for kind, values in leaks(events, ended, random).items()}
    planted |= {(kind, False): values for kind, values in honest(whole, random).items()}
    names = [f"field {letter}" for letter in ascii_lowercase[: len(planted)]]
    columns = {name: events[CASE].map(values) for name, values in zip(names, planted.values(), strict=True)}
    log = read_log(events.assign(**columns, ended=events[CASE].map(ended)), finished="ended" if told else None)
    verdicts = log.verdicts.loc[names]
    table = pd.DataFrame(list(planted), names, ["column", "leak"]).join(verdicts)
    return table.assign(right=table["verdict"] == np.where(table["leak"], "hindsight", "known at the start"))


def bare(source: object) -> pd.DataFrame:
    return read_log(source).stream[[CASE, ACTIVITY, TIMESTAMP]]


def main() -> None:
    logs = [bare(DATA / file) for file in LOGS]
    logs += [bare(simulate_repairs(cases, seed=cases, running=False)) for cases in (300, 700, 2000)]
    sides = {"running, told": (True, True), "running, untold": (True, False), "all ended": (False, True)}
    trials = pd.concat(trial(log, *how, seed=100).assign(side=side) for log in logs for side, how in sides.items())
    right = trials.groupby(["leak", "column", "side"], sort=False)["right"].agg(lambda r: f"{r.sum()} of {len(r)}")
    table = right.unstack("side", sort=False).reset_index()
    publish(
        "column_verdicts",
        table.assign(leak=table["leak"].map({True: "leak", False: "honest"})).rename(columns={"leak": "kind"}),
    )


if __name__ == "__main__":
    main()
