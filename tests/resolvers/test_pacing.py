"""Turns and allowances of processor time."""

import asyncio

import pytest

from resolvers.engine import pacing
from resolvers.engine.pacing import ShortTurns, TimeAllowance


def test_quick_work_runs_one_piece_at_a_time_even_after_slow_work():
    async def run():
        turns, steps = ShortTurns(1, seconds=0), []
        async with turns.take(), turns.take():  # The second begins when the first is overdue.
            pass
        turns._seconds = 60

        async def work(name):
            async with turns.take():
                steps.append(name)
                await asyncio.sleep(0)
                steps.append(name)

        await asyncio.gather(*map(work, "abc"))
        return "".join(steps)

    assert asyncio.run(run()) == "aabbcc"


def test_an_allowance_is_overdrawn_by_failed_work_too_and_refills_up_to_its_reserve(monkeypatch):
    clocks = {"monotonic": 0, "thread_time": 0}
    monkeypatch.setattr(
        pacing, "time", type("Time", (), {name: lambda n=name: clocks[n] for name in clocks})
    )
    allowance = TimeAllowance(reserve_seconds=1, share=0.01)

    def fail_after_three_seconds():
        clocks["thread_time"] += 3
        raise ValueError("It failed.")

    def has_time_after(seconds):
        clocks["monotonic"] += seconds
        return allowance.spend(lambda: "done") == "done"

    assert has_time_after(10_000)
    with pytest.raises(ValueError, match="It failed"):
        allowance.spend(fail_after_three_seconds)
    assert [has_time_after(199), has_time_after(2)] == [False, True]
