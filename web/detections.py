"""The list of detections, its export, and one detection explained."""

import csv
import io
import re
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, abort, render_template, request, stream_with_context
from werkzeug.wrappers import Response

from lanwarden.report.explain import EXPLANATIONS
from lanwarden.report.record import FIELDS
from lanwarden.web import sensor
from lanwarden.web.directory import directory, in_plain_words
from lanwarden.web.incidents import AGES, OUTSIDE, Selection, record
from lanwarden.web.paging import Page
from lanwarden.web.queries import LARGEST_INTEGER, require_history, rows, value
from lanwarden.web.replies import done

PAGE_SIZE = 25
MOST_DEVICES_OFFERED = 200
FORMULA_START = re.compile(r"""(?:^|;)(?=[\s"]*[=+@-])""")
DETAIL = f"/detections/<int(max={LARGEST_INTEGER}):number>"

pages = Blueprint("detections", __name__)


@pages.get("/detections")
def page() -> str:
    selection = Selection(request.args)
    shown = Page(selection.count(), PAGE_SIZE)
    return render_template(
        "detections.html",
        page=shown,
        narrowed=selection.is_narrowed,
        incidents=selection.take(shown.size, shown.offset) if shown.total else [],
        devices=_device_choices(request.args.get("device", "")),
        class_titles=[(name, words.title) for name, words in EXPLANATIONS.items()],
        ages=[(key, label) for key, (label, _) in AGES.items()],
    )


@pages.get("/detections.csv")
def export() -> Response:
    require_history()
    selection = Selection(request.args)

    def chunks() -> Iterator[str]:
        yield "\N{BYTE ORDER MARK}" + _csv([FIELDS])  # without it, spreadsheets misread names
        for batch in selection.batches():
            yield _csv([_cell(*field) for field in record(incident).items()] for incident in batch)
        require_history()  # breaks the download off, where it would otherwise look complete

    return _download(stream_with_context(chunks()), "text/csv", "lanwarden-detections.csv")


@pages.get(DETAIL)
def detail(number: int) -> str:
    incident = _incident(number)
    parties = [incident["mac"], incident["source"] or incident["target"], incident["attack"]]
    return render_template(
        "detection.html",
        incident=incident,
        blocks=sensor.blocks(incident_id=number),
        expected=value("SELECT device FROM expected WHERE device IN (?, ?) AND attack = ?", parties),
        evidence_bytes=value("SELECT length(pcap) FROM evidence WHERE incident_id = ?", [number]),
    )


@pages.get(f"{DETAIL}.pcap")
def evidence(number: int) -> Response:
    pcap = value("SELECT pcap FROM evidence WHERE incident_id = ?", [number])
    if pcap is None:
        abort(404, "The packets of this detection are no longer kept.")
    return _download(pcap, "application/vnd.tcpdump.pcap", f"lanwarden-{number}.pcap")


@pages.post("/detections/expect")
def expect() -> Response:
    return done(in_plain_words(sensor.change("expect", incident_id=request.form.get("incident", type=int))))


@pages.post("/detections/unexpect")
def unexpect() -> Response:
    return done(in_plain_words(sensor.change("unexpect", device=request.form["device"], attack=request.form["attack"])))


def _incident(number: int) -> sqlite3.Row:
    found = rows("SELECT * FROM incidents WHERE id = ?", [number])
    if not found:
        require_history()
        abort(404, "There is no such detection. Old ones are deleted to save space.")
    return found[0]


def _device_choices(chosen: str) -> list[tuple[str, str]]:
    labels = {device["mac"]: device["label"] for device in directory().devices[:MOST_DEVICES_OFFERED]}
    if chosen not in ("", OUTSIDE):
        labels.setdefault(chosen, directory().label(chosen))
    return [(OUTSIDE, "Outside sources"), *sorted(labels.items(), key=lambda choice: choice[1].casefold())]


def _cell(field: str, content: Any) -> Any:
    if field in ("time", "last_time"):
        return datetime.fromtimestamp(content, UTC).isoformat(timespec="seconds")
    if field == "name" and content:  # a spreadsheet would run a formula, even one after another locale's separator
        return FORMULA_START.sub(r"\g<0>'", content)
    return content


def _csv(lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue()


def _download(content: bytes | Iterator[str], kind: str, name: str) -> Response:
    return Response(content, mimetype=kind, headers={"Content-Disposition": f"attachment; filename={name}"})
