"""The engine against queueing theory, and against a plain simulation by the minute."""

import math

import numpy as np
import pytest

from procmine.logs.clock.clock import Timetable
from procmine.simulation.engine import Calendars, Cases, Paths, Staff, run_queues

ALWAYS = Timetable(np.array([0.0]), np.array([1e12]), np.zeros(1))


def one_team(arrivals, work, people, hours=ALWAYS):
    rows, zeros = np.arange(len(work)), np.zeros(len(work), int)
    paths = Paths(np.arange(len(work) + 1), rows, rows, zeros, np.zeros(len(work)), zeros, work)
    staff = Staff(np.arange(2), np.array([0, people]), np.ones(1, int))
    return run_queues(paths, staff, Calendars.of([ALWAYS, hours]), Cases(rows, rows, arrivals), now=0)


@pytest.mark.parametrize(("people", "load"), [(1, 0.5), (3, 0.8), (10, 0.8)])
def test_waits_are_those_of_m_m_c(people, load):
    random, count, offered = np.random.default_rng(0), 400_000, people * load
    run = one_team(random.exponential(1 / offered, count).cumsum(), random.exponential(1, count), people)
    full = offered**people / math.factorial(people) / (1 - load)
    erlang_c = full / (full + sum(offered**busy / math.factorial(busy) for busy in range(people)))
    waits = run.began - run.joined
    assert (waits > 0).mean() == pytest.approx(erlang_c, rel=0.02)
    assert waits.mean() == pytest.approx(erlang_c / (people - offered), rel=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_work_pauses_out_of_hours_as_in_a_simulation_by_the_minute(seed):
    random, opens = np.random.default_rng(seed), 24.0 * np.arange(200)
    arrivals, work = np.sort(random.integers(0, 600, 80)).astype(float), random.integers(1, 12, 80).astype(float)
    left, ends = work.copy(), np.zeros(80)
    for minute in range(2000):
        for case in np.flatnonzero((arrivals <= minute) & (left > 0))[: 2 * (minute % 24 < 8)]:
            left[case], ends[case] = left[case] - 1, minute + 1
    assert one_team(arrivals, work, 2, Timetable(opens, opens + 8, opens / 3)).ended.tolist() == ends.tolist()


def test_a_join_waits_for_both_branches_and_a_running_case_goes_on_from_its_step():
    nobody, work = np.full(4, -1), np.array([1.0, 2, 5, 1])
    paths = Paths(np.array([0, 4]), np.array([0, 1, 1, 3]), np.arange(4), np.zeros(4, int), np.zeros(4), nobody, work)
    cases = Cases(np.zeros(2, int), np.array([2, 0]), np.array([3.0, 10]))
    staff = Staff(np.zeros(1, int), np.zeros(1, int), np.zeros(0, int))
    assert run_queues(paths, staff, Calendars.of([ALWAYS]), cases, now=4).ended.tolist() == [9, 10, 11, 13, 16, 17]
