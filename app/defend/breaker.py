"""Stops a forger, or a fault of the model, from taking the whole LAN offline."""

DEVICES = 5
WINDOW_SECONDS = 60.0
OPEN_SECONDS = 600.0


class Breaker:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._blocked: dict[str, float] = {}
        self.open_until = float("-inf")

    def count(self, device: str, now: float) -> bool:
        """Note that a LAN device was blocked. True if that trips the breaker."""
        self._blocked = {each: when for each, when in self._blocked.items() if now - when < WINDOW_SECONDS}
        self._blocked[device] = now
        if len(self._blocked) < DEVICES:
            return False
        self._blocked = {}
        was_closed = not self.seconds_left(now)
        self.open_until = now + OPEN_SECONDS
        return was_closed

    def seconds_left(self, now: float) -> float:
        return max(0.0, self.open_until - now)
