"""Planted rules among attributes of pure noise:  python -m benchmarks.causes_accuracy [LOGS] [FIRST_SEED]

The method was developed on seeds below 1,000. The published figures are from seed 1,000 on.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import lognorm

from benchmarks.common import publish
from procmine import GERD, EventLog, find_causes, read_log
from procmine.logs.case_table import CaseTable

MEDIAN_DAYS, SPREAD, USUAL_CHANCE = 8, 0.6, 0.15
EFFECTS = {"none": (1, 0), "weak": (1.25, 0.1), "medium": (1.5, 0.2), "strong": (2, 0.35)}  # Factor, added chance
RULES = {"categories": ["channel", "product"], "numbers": ["amount", "score"], "mixed": ["region", "amount"]}


class Planted(NamedTuple):
    log: EventLog
    inside: pd.Series  # Case id -> whether the rule holds


def attributes(random: np.random.Generator, starts: np.ndarray) -> pd.DataFrame:
    """Fourteen that are independent of each other. `version` changes with time, and `age` has gaps."""
    size = len(starts)
    values = {"channel": 2, "product": 3, "region": 5, "segment": 4, "language": 3, "supplier": 30}
    table = {
        name: np.char.add(name[0], random.integers(count, size=size).astype(str)) for name, count in values.items()
    }
    table |= {"amount": random.lognormal(6, 1, size).round(2), "score": random.normal(50, 10, size).round(1)}
    table |= {"weight": random.uniform(0, 100, size).round(1), "items": random.poisson(3, size)}
    table |= {"age": np.where(random.random(size) < 0.2, np.nan, random.integers(18, 80, size))}
    table |= {"member": random.random(size) < 0.5, "gift": random.random(size) < 0.1}
    return pd.DataFrame(table | {"version": np.where(random.random(size) < starts / starts.max(), "new", "old")})


def planted(cases: int, effect: str, kind: str, seed: int, days: float = 90) -> Planted:
    """An export after some days of arrivals. The rule holds for a sixth of the cases, which are slower and more often
    rejected. Calls, repeated checks and who does what are noise."""
    random = np.random.default_rng(seed)
    table = attributes(random, starts := np.sort(random.uniform(0, days, cases)))
    inside = {
        "categories": table["channel"].eq("c0") & table["product"].eq("p1"),
        "numbers": table["amount"].gt(500) & table["score"].le(47.5),
        "mixed": table["region"].isin(["r1", "r3"]) & table["amount"].gt(500),
    }[kind]
    factor, chance = EFFECTS[effect]
    taken = MEDIAN_DAYS * random.lognormal(0, SPREAD, cases) * np.where(inside, factor, 1)
    decision = np.where(random.random(cases) < USUAL_CHANCE + chance * inside, "Reject", "Accept")
    steps = [("Open", 0, 1), ("Check", 0.2, 1), ("Call", 0.4, 0.3), ("Check", 0.6, 0.2), (decision, 0.9, 1)]
    events = pd.concat(
        table.assign(case=table.index, activity=activity, timestamp=starts + way * taken)[random.random(cases) < share]
        for activity, way, share in [*steps, ("Close", 1, 1)]
    ).query("timestamp <= @days")
    events["timestamp"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(events["timestamp"], "D").dt.round("s")
    events["resource"] = np.char.add("clerk ", random.integers(8, size=len(events)).astype(str))
    log = read_log(events, end_activities=["Close"], service_time="14 days", outcomes={"rejected": ["Reject"]})
    return Planted(log, inside.rename(index=str))


def is_the_rule(text: str, members: object, truth: Planted, kind: str) -> bool:
    """It names the two attributes and no other, and shares four fifths of the cases that either rule holds for."""
    ours = truth.inside.index.isin(members)
    named = {name for name in truth.log.cases if f" {name} is " in f" {text}".replace("(", " ")}
    return named == set(RULES[kind]) and (ours & truth.inside).sum() >= 0.8 * (ours | truth.inside).sum()


def gerd_rules(log: EventLog, target: str) -> list[tuple[str, pd.Index]]:
    """GERD on the finished cases, of which the slowest quarter counts as slow."""
    taken, cases = (log.ends - log.starts).dropna(), log.cases
    labels = taken > taken.quantile(0.75) if target == "slow" else log.outcomes[target][taken.index].astype(bool)
    rules = GERD().fit(cases.loc[taken.index], labels).list_.rules[:-1]
    return [(str(rule.condition), cases.index[rule.condition.holds(CaseTable(cases))]) for rule in rules]


def trials(cases: int, effect: str, days: float, seeds: range) -> Iterator[dict]:
    factor, chance = EFFECTS[effect]
    usual = lognorm(SPREAD, scale=MEDIAN_DAYS)  # No case is followed for longer than the log lasts.
    longer = usual.expect(lambda taken: min(taken * factor, days) - min(taken, days))
    true_effects = {"slow": longer, "rejected": chance}
    for seed in seeds:
        truth = planted(cases, effect, kind := list(RULES)[seed % 3], seed, days)
        for target in [*true_effects, *["late", "rework"] * (effect == "none")]:
            causes = find_causes(truth.log, target)
            row = {"cases": cases, "running": 1 - truth.log.finished.mean(), "days": days, "effect": effect}
            row |= {"target": target, "attributes": kind}
            theirs = gerd_rules(truth.log, target) if target in true_effects else None
            if effect == "none":
                yield row | {
                    "find_causes": float(len(causes) > 0),
                    "GERD": np.nan if theirs is None else len(theirs) > 0,
                }
                continue
            hits = [one for one in causes.itertuples() if is_the_rule(one.rule, one.case_ids, truth, kind)]
            yield row | {
                "found": bool(hits),
                "found by GERD": any(is_the_rule(*rule, truth, kind) for rule in theirs),
                "a false rule too": any(not any(name in rule for name in RULES[kind]) for rule in causes["rule"]),
                "interval holds": float(hits[0].low <= true_effects[target] <= hits[0].high) if hits else np.nan,
            }


def main(logs: int = 30, first: int = 1000) -> None:
    def table(designs: list[tuple[int, str, float]]) -> pd.DataFrame:
        starts = range(first, first + logs * len(designs), logs)
        runs = (trials(*design, range(start, start + logs)) for design, start in zip(designs, starts, strict=True))
        return pd.DataFrame([row for run in runs for row in run])

    def means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        figures = rows.drop(columns=["cases", "days", "effect", "target", "attributes"]).astype(float)
        return figures.groupby([rows[name] for name in by], sort=False).mean().reset_index()

    designs = [(500, "strong", 90), (1000, "medium", 90), (1000, "strong", 90), (3000, "weak", 90)]
    found = table([*designs, (3000, "medium", 90), (3000, "medium", 18)])
    publish("causes_found", means(found, ["target", "cases", "effect", "days"]).sort_values("target", kind="stable"))
    publish("causes_attributes", means(found, ["target", "attributes"]).drop(columns="running").sort_values("target"))
    invented = table([(300, "none", 90), (1000, "none", 90), (1000, "none", 18), (5000, "none", 90)])
    publish("causes_invented", means(invented, ["cases", "days"]))
    publish("causes_invented_by_target", means(invented, ["target"]).drop(columns="running"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
