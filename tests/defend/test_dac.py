from random import Random

from hypothesis import given, settings
from hypothesis import strategies as some

from lanwarden.defend.dac import HALF_LIFE, fade, forgive, strike

CAP = 86_400
seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(some.integers(), some.integers(1, 3600))
def test_each_strike_is_longer_but_at_most_double_until_the_cap(seed, base):
    dice, now = Random(seed), 0.0
    strikes = strike(None, now, dice, base, CAP)
    assert base < strikes.delay <= 4 * base
    for count in range(2, 80):
        now += strikes.delay
        earlier, strikes = strikes, strike(strikes, now, dice, base, CAP)
        assert strikes.count == count
        assert min(CAP - 1, earlier.delay) < strikes.delay <= min(CAP, 2 * earlier.delay)


@seeded
@given(some.integers(), some.integers(0, 5), some.floats(0, HALF_LIFE - 1))
def test_delay_halves_for_each_whole_quiet_day(seed, days, rest):
    strikes = strike(None, 0, Random(seed), 3600, CAP)
    assert fade(strikes, strikes.delay + days * HALF_LIFE + rest).delay == strikes.delay / 2**days


def test_time_spent_blocked_is_not_quiet_and_a_long_peace_starts_afresh():
    strikes = strike(None, 0, Random(1), CAP, CAP)
    assert fade(strikes, CAP + HALF_LIFE - 1).delay == CAP
    afresh = strike(strikes, 10_000 * HALF_LIFE, Random(1), 30, CAP)
    assert afresh.count == 1
    assert afresh.delay <= 120


@seeded
@given(some.integers())
def test_forgiven_strikes_do_not_escalate(seed):
    dice = Random(seed)
    strikes = strike(None, 0, dice, 30, CAP)
    for _ in range(20):
        earlier, strikes = strikes, strike(forgive(strikes, 1), 2, dice, 30, CAP)
        assert strikes.count == 1
        assert earlier.delay < strikes.delay <= 140
