"""Stretches of time that end now, cut into periods for a chart."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from flask import request

from lanwarden.web.text import local


class Span(NamedTuple):
    label: str
    seconds: int
    step: int

    def periods(self, shift: int = 0) -> range:
        """Their starts. The last one is still going on."""
        current = (int(time.time()) + shift) // self.step * self.step - shift
        return range(current + self.step - self.seconds, current + self.step, self.step)


def chosen(spans: Mapping[str, Span], default: str) -> Span:
    return spans.get(request.args.get("span", default), spans[default])


def starts(periods: range) -> list[datetime]:
    return [local(start) for start in periods]
