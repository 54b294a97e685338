"""The commands that change blocks and exceptions. They work with or without a running sensor."""

import inspect
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from lanwarden.cli import printable
from lanwarden.defend.orders import Orders
from lanwarden.errors import UserError
from lanwarden.service.warden import Warden

SETTLE_SECONDS = 3.0
MAX_TEXT = 200
MAX_NUMBER = 1 << 62


class Commands:
    """Each name in NAMES is a method, whose annotations are what the control socket accepts."""

    NAMES: ClassVar[tuple[str, ...]] = ("block", "unblock", "allow", "disallow", "expect", "unexpect", "pause")

    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def dispatch(self, command: str, arguments: Mapping[str, Any]) -> object:
        if command not in self.NAMES:
            raise UserError(f"The sensor has no command {command[:40]!r}; restart it if Lanwarden was upgraded.")
        method = getattr(self, command)
        signature = inspect.signature(method)
        try:
            signature.bind(**arguments)
        except TypeError:
            raise UserError(f"Command {command} takes {', '.join(signature.parameters) or 'nothing'}.") from None
        for name, value in arguments.items():
            if not _fits(value, signature.parameters[name].annotation):
                raise UserError(f"Command {command} cannot take that {name}; check its type and size.")
        return method(**arguments)

    def block(self, who: str, subject: str, seconds: int) -> str:
        before = set(self._warden.firewall.state().failed)
        done = self._order(who, lambda orders: orders.block(subject, seconds))
        state = self._warden.firewall.state()
        if error := state.error or next((state.failed[each] for each in state.failed.keys() - before), None):
            raise UserError(f"The block is saved and will be retried, but is not in force: {error}")
        return done

    def unblock(self, who: str, subject: str) -> str:
        return self._lifting(self._order(who, lambda orders: orders.unblock(subject)))

    def allow(self, who: str, subject: str) -> str:
        return self._lifting(self._order(who, lambda orders: orders.allow(subject, time.time())))

    def disallow(self, who: str, subject: str) -> str:
        return self._order(who, lambda orders: orders.disallow(subject))

    def expect(self, who: str, incident_id: int) -> str:
        found = self._warden.query("SELECT * FROM incidents WHERE id = ?", incident_id)
        incident = found[0] if found else {}
        if not (device := incident.get("mac") or incident.get("source") or incident.get("target")):
            raise UserError("That detection is no longer stored, or names no device; allow the device instead.")
        case = device, incident["attack"], incident["action"] == "block"
        return self._lifting(self._order(who, lambda orders: orders.expect(*case, time.time())))

    def unexpect(self, who: str, device: str, attack: str) -> str:
        return self._order(who, lambda orders: orders.unexpect(device, attack))

    def pause(self, who: str, seconds: int) -> str:
        return self._lifting(self._order(who, lambda orders: orders.pause(seconds)))

    def _order(self, who: str, give: Callable[[Orders], str]) -> str:
        """An order counts as done only once it is on disk."""
        warden = self._warden
        with warden.lock:
            warden.enforce()
            done = give(warden.orders(printable(who)))
            warden.enforce()
        safe = warden.save()
        warden.firewall.settle(SETTLE_SECONDS)
        if not safe:
            raise UserError(f"This is in force but not saved, so a restart would undo it. {warden.store.error}")
        return done

    def _lifting(self, done: str) -> str:
        error = self._warden.firewall.state().error
        return f"{done} The firewall does not know yet: {error}" if error else done


def _fits(value: object, annotation: Any) -> bool:
    if isinstance(value, str) and (len(value) > MAX_TEXT or not value.isprintable()):
        return False
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        return False
    return isinstance(value, dict if getattr(annotation, "__origin__", None) is dict else annotation)
