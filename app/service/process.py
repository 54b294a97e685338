"""What `run` and `demo` share as processes: a log on stderr, signals and memory."""

import ctypes
import logging
import signal


class Process:
    """Make it before anything slow, so that no signal is missed."""

    def __init__(self) -> None:
        logging.basicConfig(format="%(message)s", level=logging.INFO)
        self.stopped = False
        self.reload_wanted = False
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, lambda *_: setattr(self, "stopped", True))

    def reload_on_hangup(self) -> None:
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "reload_wanted", True))


def return_freed_memory() -> None:
    """glibc would keep all that a burst or a password hash once needed. musl returns it unasked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
