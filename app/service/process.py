"""What `run` and `demo` share as processes: a log on stderr, and an orderly end."""

import logging
import signal
from collections.abc import Callable


def begin() -> Callable[[], bool]:
    """Returns a function that tells whether the process was asked to stop."""
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    received: list[int] = []
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda number, _: received.append(number))
    return lambda: bool(received)
