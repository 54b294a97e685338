"""Dynamic Access Control: how long a source is blocked. Pure: the caller brings the clock and the dice."""

from dataclasses import dataclass, replace
from random import Random

from lanwarden.durations import DAY

HALF_LIFE = DAY


@dataclass(frozen=True, slots=True)
class Strikes:
    count: int
    delay: float  # the paper's r: the length of the last block, which the next will exceed
    ceiling: float  # the most that the next will last
    last_ceiling: float
    steady_quiet: float  # since when the source has been neither blocked nor in an incident


def strike(earlier: Strikes | None, now: float, dice: Random, base: float, cap: float) -> Strikes:
    """Draw the next delay from the whole seconds in (r, 2r], where r starts in [base, 2 base]."""
    earlier = earlier and fade(earlier, now)
    if earlier is None or earlier.delay < base:
        first = dice.uniform(base, 2 * base)
        earlier = Strikes(0, first, 2 * first, 2 * first, now)
    least = int(earlier.delay) + 1
    delay = min(cap, dice.randint(least, max(least, int(earlier.ceiling))))
    return Strikes(earlier.count + 1, delay, 2 * delay, max(delay, earlier.ceiling), now + delay)


def fade(strikes: Strikes, now: float) -> Strikes:
    """Halve the delay and drop one strike for each whole quiet day. The next day starts now."""
    days = int(max(0.0, now - strikes.steady_quiet) // HALF_LIFE)
    left = 0.5**days
    return Strikes(
        max(0, strikes.count - days),
        strikes.delay * left,
        strikes.ceiling * left,
        strikes.last_ceiling * left,
        max(now, strikes.steady_quiet),
    )


def forgive(strikes: Strikes, now: float) -> Strikes:
    """Take back the last strike: the next block is longer, but drawn from what was left of the same range."""
    return replace(strikes, count=max(0, strikes.count - 1), ceiling=strikes.last_ceiling, steady_quiet=now)
