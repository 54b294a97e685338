"""Splits captures for cross-validation, keeping each publisher whole."""

from collections import Counter

from lanwarden.model.live.manifest import Entry

OWN_PUBLISHERS = ("lab", "owner")


def assign_folds(entries: list[Entry], folds: int) -> list[int]:
    """Each publisher goes to the fold that has the least of its classes so far.

    The lab's and the owner's captures are one network each, which the model is meant to know, so they are dealt out
    one by one. They help to choose thresholds, and count in no estimate for unseen networks.
    """
    groups: dict[str, list[int]] = {}
    for number, entry in enumerate(entries):
        name = str(entry.path) if entry.publisher in OWN_PUBLISHERS else entry.publisher
        groups.setdefault(name, []).append(number)

    def kind(number: int) -> tuple[str, bool]:
        return entries[number].attack, entries[number].publisher in OWN_PUBLISHERS

    totals = Counter(map(kind, range(len(entries))))
    held: list[Counter[tuple[str, bool]]] = [Counter() for _ in range(folds)]
    result = [0] * len(entries)
    for members in sorted(groups.values(), key=len, reverse=True):
        kinds = Counter(map(kind, members))
        overlaps = [sum(has[name] * count / totals[name] ** 2 for name, count in kinds.items()) for has in held]
        fold = min(range(folds), key=lambda fold: (overlaps[fold], held[fold].total()))
        held[fold] += kinds
        for number in members:
            result[number] = fold
    return result
