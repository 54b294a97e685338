"""Outcomes summed up: as data for the dashboard, and as tables for people."""

from collections import Counter
from statistics import median
from typing import Any

from lanwarden.classes import BENIGN, CLASSES
from lanwarden.cli.terminal import table
from lanwarden.model.live.scoring import Outcome


def _of_attacks(outcomes: list[Outcome]) -> dict[str, Any]:
    delays = [outcome.delay for outcome in outcomes if outcome.delay is not None]
    return {
        "detected": len(delays),
        "named": sum(outcome.named for outcome in outcomes),
        "stoppable": sum(outcome.stoppable for outcome in outcomes),
        "stopped": sum(outcome.stoppable and outcome.stopped for outcome in outcomes),
        "median_delay": round(median(delays), 2) if delays else None,
    }


def summarise(outcomes: list[Outcome], method: str) -> dict[str, Any]:
    attacks = [outcome for outcome in outcomes if outcome.entry.is_attack]
    benign = [outcome for outcome in outcomes if not outcome.entry.is_attack]
    device_days = sum(outcome.hours * outcome.devices for outcome in benign) / 24
    totals = {
        "attacks": len(attacks),
        **_of_attacks(attacks),
        "bystanders": sum(outcome.wrong_block for outcome in attacks),
        "benign": len(benign),
        "benign_hours": round(sum(outcome.hours for outcome in benign), 1),
        "false_alarms": sum(outcome.alarms > 0 for outcome in benign),
        "false_blocks": sum(outcome.wrong_block for outcome in benign),
        "alarms_per_device_day": round(sum(each.alarms for each in benign) / device_days, 3) if device_days else None,
    }
    classes = {}
    for name in CLASSES:
        if own := [outcome for outcome in attacks if outcome.entry.attack == name]:
            publishers = len({outcome.entry.publisher for outcome in own})
            classes[name] = {"captures": len(own), **_of_attacks(own), "publishers": publishers}
    confusion = Counter((outcome.entry.attack, outcome.called or BENIGN) for outcome in outcomes)
    return {
        "method": method,
        "totals": totals,
        "classes": classes,
        "confusion": [[truth, called, count] for (truth, called), count in sorted(confusion.items())],
        "faults": [
            [f"{outcome.entry.path.parent.name}/{outcome.entry.path.name}", fault]
            for outcome in outcomes
            if (fault := _fault(outcome))
        ],
    }


def _fault(outcome: Outcome) -> str | None:
    if not outcome.entry.is_attack:
        return outcome.called and f"false {'block' if outcome.wrong_block else 'alarm'}: {outcome.called}"
    if outcome.wrong_block:
        return "bystander blocked"
    if outcome.delay is None:
        return "missed"
    if not outcome.named:
        return f"called {outcome.called}"
    return "not stopped" if outcome.stoppable and not outcome.stopped else None


def render(results: dict[str, Any]) -> str:
    totals = results["totals"]
    rows = [
        [name, row["captures"], row["publishers"], row["detected"], row["named"], *_stopped_and_delay(row)]
        for name, row in results["classes"].items()
    ]
    rows.append(["all", totals["attacks"], None, totals["detected"], totals["named"], *_stopped_and_delay(totals)])
    rate = totals["alarms_per_device_day"]
    parts = [
        results["method"],
        table(["Class", "Captures", "Publishers", "Detected", "Named", "Stopped", "Median delay"], rows),
        _confusion_matrix(results["confusion"]),
        f"Benign captures: {totals['benign']} ({totals['benign_hours']} h). "
        f"With a false alarm: {totals['false_alarms']}"
        + ("" if rate is None else f" ({rate} alarms per device-day)")
        + f". With a false block: {totals['false_blocks']}.\n"
        f"Attack captures with a bystander blocked: {totals['bystanders']}.",
    ]
    if results["faults"]:
        parts.append(table(["Capture", "Fault"], results["faults"]))
    return "\n\n".join(parts)


def _stopped_and_delay(row: dict[str, Any]) -> tuple[str | None, str | None]:
    stopped = f"{row['stopped']} of {row['stoppable']}" if row["stoppable"] else None
    return stopped, None if row["median_delay"] is None else f"{row['median_delay']:.2f} s"


def _confusion_matrix(cells: list[list[Any]]) -> str:
    counts = {(truth, called): count for truth, called, count in cells}
    names = [name for name in CLASSES if any(name in pair for pair in counts)]
    rows = [
        [f"{number:2} {truth}", *(counts.get((truth, called), ".") for called in names)]
        for number, truth in enumerate(names, 1)
    ]
    return table(["Is \\ called", *map(str, range(1, len(names) + 1))], rows)
