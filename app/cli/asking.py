"""Gets an order to the sensor, or carries it out here if none is running."""

import os
import time
from contextlib import ExitStack, closing, suppress
from typing import Any

from lanwarden.cli import printable
from lanwarden.config import Config, load_config
from lanwarden.errors import UserError
from lanwarden.service.client import NotRunningError, ask
from lanwarden.store.folder import BusyError

STARTING_SECONDS = 10.0


def order(config_path: str | None, command: str, **arguments: Any) -> int:
    config = load_config(config_path)
    user = os.environ.get("SUDO_USER")
    arguments["who"] = printable(f"cli ({user[:32]})") if user else "cli"
    deadline = time.monotonic() + STARTING_SECONDS
    while True:
        try:
            print(_ask_or_do(config, command, arguments))
            return 0
        except BusyError:  # a sensor that is starting or stopping, or another order
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _ask_or_do(config: Config, command: str, arguments: dict[str, Any]) -> object:
    try:
        return ask(config.state_dir, command, **arguments)
    except NotRunningError:
        return _without_sensor(config, command, arguments)


def _without_sensor(config: Config, command: str, arguments: dict[str, Any]) -> object:
    """A block outlives the sensor, so the owner must be able to lift it without one."""
    from lanwarden.defend.firewall import Firewall
    from lanwarden.defend.firewall_keeper import open_firewall
    from lanwarden.service.commands import Commands
    from lanwarden.service.no_firewall import NoFirewall
    from lanwarden.service.warden import Warden, claim_firewall
    from lanwarden.store.store import Store
    from lanwarden.system.discovery import discover
    from lanwarden.system.network import NetworkFacts

    facts = NetworkFacts()
    with suppress(UserError):
        facts = discover(config)
    with ExitStack() as cleanup:
        store = cleanup.enter_context(closing(Store(config.state_dir)))
        firewall: Firewall = NoFirewall()
        if command == "block" or store.load().blocks:
            cleanup.enter_context(claim_firewall(config))
            firewall = cleanup.enter_context(closing(open_firewall(config)))
            firewall.set_network(facts, ())
        return Commands(Warden(config, facts, store, firewall)).dispatch(command, arguments)
