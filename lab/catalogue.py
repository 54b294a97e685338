"""Every scenario, by name."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from lab.scene import Scene

Script = Callable[[Scene], None]

HEADERS_ONLY = 200
WHOLE_FRAMES = 1600


@dataclass(frozen=True)
class Scenario:
    name: str
    kind: str  # one of the detector's classes
    script: Script
    takes: int  # seeds in a full recording
    slow: bool  # too drawn out for live trials
    snap: int


_known: dict[str, Scenario] = {}


def scenario(kind: str, takes: int = 6, slow: bool = False, snap: int = WHOLE_FRAMES) -> Callable[[Script], Script]:
    def register(script: Script) -> Script:
        _known[script.__name__] = Scenario(script.__name__, kind, script, takes, slow, snap)
        return script

    return register


def scenarios() -> dict[str, Scenario]:
    package = importlib.import_module("lab.scenarios")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"lab.scenarios.{module.name}")
    return _known
