"""Offices of known truth, written with SimPy and without any part of the simulator.

`python -m benchmarks.simulation_offices` writes the bundled `office.csv`.
"""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import pandas as pd
import simpy

from benchmarks.common import ROOT

MONDAY = pd.Timestamp("2025-01-06")
BUSIEST = 0.85


def until_open(time, opens, closes):
    """Hours from a time, in hours since Monday, until a weekday's hours next hold."""
    day, hour = divmod(time, 24)
    if day % 7 < 5 and hour < closes - 1e-9:
        return max(opens - hour, 0)
    return 24 - hour + opens + 24 * {4: 2, 5: 1}.get(int(day % 7), 0)


@dataclass(frozen=True)
class Office:
    """A path yields activities, hours to wait for someone outside, and lists of parallel activities."""

    path: Callable[[random.Random], Iterator]
    teams: dict[str, list[tuple[float, float]]]  # Each person's hours
    work: dict[str, tuple[str, float]]  # Activity -> its team and its mean minutes
    per_day: float  # Cases on a weekday, from 8 to 17
    spread: float = 0.5  # The coefficient of variation of work
    urgent: float = 0  # The share of cases that go first
    overtime: bool = False  # Whether work is finished after closing time, or paused
    batch: dict[str, float] = field(default_factory=dict)  # Activity -> the hour of the week at which it is run
    skip: tuple[str, ...] = ()

    def changed(self, arrivals=1, staff=None, duration=None, skip=(), hours=None):
        """The office under a scenario, which names teams by an activity."""
        teams, work = dict(self.teams), dict(self.work)
        for activity, count in (staff or {}).items():
            people = teams[work[activity][0]]
            teams[work[activity][0]] = people + people[:1] * count if count > 0 else people[:count]
        for activity, text in (hours or {}).items():
            opens, closes = (int(time[:2]) for time in text.split()[1].split("-"))
            teams[work[activity][0]] = [(opens, closes)] * len(teams[work[activity][0]])
        for activity, factor in (duration or {}).items():
            work[activity] = (work[activity][0], work[activity][1] * factor)
        return replace(self, teams=teams, work=work, per_day=self.per_day * arrivals, skip=tuple(skip))

    def run(self, days, seed=0):
        """The events of so many days, in hours since Monday. Each case has its own draws, whatever the scenario."""
        env, rows = simpy.Environment(), []
        queues = {team: [] for team in self.teams}
        bells = {team: env.event() for team in self.teams}
        sigma = math.sqrt(math.log(1 + self.spread**2))

        def person(team, name, opens, closes):
            while True:
                if wait := until_open(env.now, opens, closes):
                    yield env.timeout(wait)
                if not queues[team]:
                    yield bells[team]
                    continue
                queues[team].remove(job := min(queues[team], key=lambda job: job[0]))
                _, case, activity, left, done = job
                start = env.now
                while not self.overtime and left > (today := closes - env.now % 24):
                    left -= today
                    yield env.timeout(today + until_open(env.now + today, opens, closes))
                yield env.timeout(left)
                rows.append((case, activity, name, start, env.now))
                done.succeed()

        def step(case, activity, draws, rank):
            size = draws.lognormvariate(-(sigma**2) / 2, sigma)
            if activity in self.skip:
                return env.timeout(0)
            if activity not in self.work:
                wait = (self.batch[activity] - env.now) % 168 if activity in self.batch else 0
                rows.append((case, activity, "System" if activity in self.batch else "Portal", *[env.now + wait] * 2))
                return env.timeout(wait)
            team, minutes = self.work[activity]
            queues[team].append((rank, case, activity, size * minutes / 60, done := env.event()))
            bell, bells[team] = bells[team], env.event()
            bell.succeed()
            return done

        def case(number):
            draws = random.Random(seed * 10**7 + number)
            rank = draws.random() >= self.urgent
            for part in self.path(draws):
                if isinstance(part, list):
                    yield env.all_of([step(number, activity, draws, rank) for activity in part])
                else:
                    yield step(number, part, draws, rank) if isinstance(part, str) else env.timeout(part)

        def arrive():
            draws, worked = random.Random(-seed - 1), 0.0
            for number in range(10**7):
                worked += draws.expovariate(self.per_day / 9)
                day, hour = divmod(worked, 9)
                yield env.timeout((day // 5 * 7 + day % 5) * 24 + 8 + hour - env.now)
                env.process(case(number))

        for team, people in self.teams.items():
            for number, hours in enumerate(people):
                env.process(person(team, f"{team} {number + 1}", *hours))
        env.process(arrive())
        env.run(days * 24)
        events = pd.DataFrame(rows, columns=["case", "activity", "resource", "start", "end"])
        return events[events["end"] <= days * 24].sort_values("end", kind="stable")

    def export(self, days, seed=0, starts=True):
        """The same as a table with dates, in which some cases still run."""
        events = self.run(days, seed)
        for column in ("start", "end"):
            events[column] = MONDAY + pd.to_timedelta((events[column] * 3600).round(), "s")
        events["case"] = [f"A{number + 1:04}" for number in events["case"]]
        return (events if starts else events.drop(columns="start")).reset_index(drop=True)

    def at_load(self, load=BUSIEST):
        """The office with the demand that keeps its busiest team so busy."""
        draws, hours = random.Random(0), dict.fromkeys(self.teams, 0.0)
        for part in (part for _ in range(5000) for part in self.path(draws)):
            for activity in part if isinstance(part, list) else [part]:
                if activity in self.work:
                    hours[self.work[activity][0]] += self.work[activity][1] / 60 / 5000
        room = [sum(closes - opens for opens, closes in people) / hours[team] for team, people in self.teams.items()]
        return replace(self, per_day=load * min(room))


def applications(draws):
    yield from ("Receive", "Register", "Check")
    while draws.random() < 0.25:
        yield from ("Ask for documents", draws.expovariate(1 / 72), "Check")
    yield from ("Approve", "Pay") if draws.random() < 0.8 else ("Reject",)


def claims(draws):
    yield from ("Receive", "Register", ["Check", "Appraise"])
    if draws.random() < 0.4:
        yield from (draws.lognormvariate(3.2, 0.7), "Get reply")
    yield from ("Approve", "Pay")


def orders(draws):
    yield from ("Register", draws.gammavariate(2, 10), "Check")
    if draws.random() < 0.6:
        yield "Approve"
    yield "Pay"


DAY, EARLY, LATE = (9, 17), (6, 14), (12, 20)
PLAIN = Office(
    applications,
    {"Desk": [(8, 16)], "Clerk": [DAY] * 3, "Manager": [(10, 15)]},
    {
        "Register": ("Desk", 20),
        "Check": ("Clerk", 100),
        "Ask for documents": ("Clerk", 15),
        "Approve": ("Manager", 22),
        "Reject": ("Manager", 15),
        "Pay": ("Desk", 10),
    },
    per_day=1,
)
OFFICES = {
    "plain": PLAIN,
    "two shifts": replace(PLAIN, teams=PLAIN.teams | {"Clerk": [EARLY, EARLY, LATE]}, overtime=True),
    "urgent first": replace(PLAIN, urgent=0.25, spread=1),
    "weekly batch": replace(
        PLAIN, work={name: work for name, work in PLAIN.work.items() if name != "Pay"}, batch={"Pay": 3 * 24 + 16}
    ),
    "parallel steps": Office(
        claims,
        {"Desk": [DAY] * 2, "Clerk": [DAY] * 2, "Expert": [(8, 16)] * 2, "Manager": [(13, 17)]},
        {
            "Register": ("Desk", 25),
            "Check": ("Clerk", 80),
            "Appraise": ("Expert", 60),
            "Approve": ("Manager", 16),
            "Pay": ("Desk", 15),
        },
        per_day=1,
        spread=0.7,
    ),
    "queue behind an outside wait": Office(
        orders,
        {"Desk": [(8, 17)], "Clerk": [DAY] * 2, "Manager": [DAY]},
        {"Register": ("Desk", 15), "Check": ("Clerk", 90), "Approve": ("Manager", 50), "Pay": ("Desk", 15)},
        per_day=1,
    ),
}

if __name__ == "__main__":
    example = OFFICES["weekly batch"].at_load(0.9).export(days=16 * 7 + 2.5, seed=1)
    example.to_csv(ROOT / "data" / "office.csv", index=False, lineterminator="\n")
