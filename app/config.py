"""The owner's settings, and their file.

Each field of Config is an option of the same name in `config lanwarden`; `config actions` has one option per class.
"""

# ruff: noqa: RUF009 (_option returns a dataclass field)

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from lanwarden import config_values as read
from lanwarden import uci
from lanwarden.classes import ATTACKS, SENSITIVITIES
from lanwarden.config_values import Listen, Network
from lanwarden.durations import DAY
from lanwarden.errors import UserError

DEFAULT_PATH = Path("/etc/config/lanwarden")
ON_OPENWRT = Path("/etc/openwrt_release").exists()
VERSION = 1
MODES = ("protect", "observe")
ACTIONS = ("block", "alert", "off")
BLOCKED_BY_DEFAULT = re.compile(r"portscan|ddos|dos_\w+|\w+_bruteforce|heartbleed")
DEFAULT_ACTIONS = {attack: "block" if BLOCKED_BY_DEFAULT.fullmatch(attack) else "alert" for attack in ATTACKS}
MAX_FILE_BYTES = 1 << 20


def _option(default: Any, reader: Callable[[str], object], *, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"read": reader})


@dataclass(frozen=True)
class Config:
    mode: str = _option("protect", read.choice(*MODES))
    sensitivity: str = _option("normal", read.choice(*SENSITIVITIES))
    actions: Mapping[str, str] = field(default_factory=DEFAULT_ACTIONS.copy)  # has every attack class
    block_base: int = _option(30, read.duration(1, DAY))  # the DAC's b, in seconds
    block_max: int = _option(DAY, read.duration(1, 30 * DAY))
    allow: tuple[Network | str, ...] = _option((), read.network_or_mac)  # a str is a MAC
    infrastructure: tuple[Network | str, ...] = _option((), read.network_or_mac)  # added to what the system knows
    home: tuple[Network, ...] = _option((), read.network)  # empty: found from the system

    interface: str = _option("", read.interface)  # empty: the LAN device
    listen: Listen = _option(Listen("", read.DEFAULT_PORT), read.listen)
    hostnames: tuple[str, ...] = _option((), read.hostname)  # further names that the dashboard answers to
    # OpenWrt's /var is in RAM.
    state_dir: Path = _option(Path("/etc/lanwarden" if ON_OPENWRT else "/var/lib/lanwarden"), read.path)
    model: Path | None = _option(None, read.path)
    retention_days: int = _option(90, read.whole_number(1, 3650))
    database_mb: int = _option(16, read.whole_number(1, 4096))
    idle_watts: float = _option(2.7, read.watts)
    max_watts: float = _option(6.4, read.watts)

    webhook_url: str = _option("", read.url("https", "http"), secret=True)
    ntfy_url: str = _option("", read.url("https", "http"), secret=True)
    ntfy_token: str = _option("", read.token, secret=True)
    notify_cooldown: int = _option(600, read.duration(0, 7 * DAY))
    eve_file: Path | None = _option(None, read.path)
    eve_syslog: bool = _option(False, read.boolean)

    router: str = _option("", read.router)  # empty: block on this machine
    router_user: str = _option("lanwarden", read.token)
    router_password: str = _option("", read.token, secret=True)
    router_fingerprint: str = _option("", read.fingerprint)


OPTIONS = {option.name: option for option in fields(Config) if option.metadata}


def load_config(path: str | Path | None = None) -> Config:
    """Read the file, which may be absent unless it was named. LANWARDEN_STATE overrides its state_dir."""
    if path is not None and Path(path) != DEFAULT_PATH and not os.path.exists(path):
        raise UserError(f"The config file {path} does not exist; check the path given to --config.")
    path = Path(path or DEFAULT_PATH)
    return _from_text(_read(path), path)


def with_options(config: Config, options: Mapping[str, uci.Value]) -> Config:
    """Apply options as they are typed, by name; a class name sets its action, and an empty value the default."""
    values: dict[str, Any] = {"actions": dict(config.actions)}
    for name, value in options.items():
        if name in DEFAULT_ACTIONS:
            values["actions"][name] = _single(name, value, read.choice(*ACTIONS)) or DEFAULT_ACTIONS[name]
        elif name not in OPTIONS:
            raise UserError(f"There is no option {name!r}; {_suggest(name, [*OPTIONS, *ATTACKS])}.")
        elif (option := OPTIONS[name]).default == ():
            items = (_single(name, item, option.metadata["read"]) for item in _items(value))
            values[name] = tuple(dict.fromkeys(items))
        else:
            parsed = _single(name, value, option.metadata["read"])
            values[name] = option.default if parsed is None else parsed
    config = replace(config, **values)
    for low, high in (("block_base", "block_max"), ("idle_watts", "max_watts")):
        if getattr(config, low) > getattr(config, high):
            raise UserError(f"Option {low} is above {high}; lower the one or raise the other.")
    return config


def save_config(path: str | Path | None, changes: Mapping[str, uci.Value]) -> Config:
    """Check changes (as for `with_options`), write them and return what the file then says."""
    from lanwarden.config_writer import write_options

    path = Path(path or DEFAULT_PATH)
    text = _read(path)
    with_options(_from_text(text, path), changes)
    sections: dict[str, dict[str, uci.Value]] = {"lanwarden": {"version": str(VERSION)}}
    for name, value in changes.items():
        is_list = name in OPTIONS and OPTIONS[name].default == ()
        section = sections.setdefault("lanwarden" if name in OPTIONS else "actions", {})
        section[name] = _items(value) if is_list else "".join(value).strip()
    write_options(path, text, sections, through_uci=ON_OPENWRT and path == DEFAULT_PATH)
    return load_config(path)


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); run as root or name a file with --config.") from None
    if len(text) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over 1 MB; check that it is the config file.")
    return text


def _from_text(text: str, path: Path) -> Config:
    try:
        config = with_options(Config(), _current(_options(uci.parse(text))))
    except uci.UciError as error:
        raise UserError(f"{path}, {error}.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    state = os.environ.get("LANWARDEN_STATE")
    return replace(config, state_dir=Path(state).absolute()) if state else config


def _options(sections: list[uci.Section]) -> dict[str, uci.Value]:
    options: dict[str, uci.Value] = {}
    for section in sections:
        if section.type not in ("lanwarden", "actions"):
            raise UserError(f"There is no section type {section.type!r}; use 'config lanwarden' or 'config actions'.")
        for name, value in section.options.items():
            if name in options:
                raise UserError(f"Option {name} is in two sections; keep one.")
            home = "actions" if name in DEFAULT_ACTIONS else "lanwarden" if name in OPTIONS else section.type
            if home != section.type:
                raise UserError(f"Option {name} is in the wrong section; move it under 'config {home}'.")
            options[name] = value
    return options


# Entry n rewrites the options of format n + 1 as those of the next format.
_MIGRATIONS: tuple[Callable[[dict[str, uci.Value]], dict[str, uci.Value]], ...] = ()


def _current(options: dict[str, uci.Value]) -> dict[str, uci.Value]:
    version = _single("version", options.pop("version", "1"), read.whole_number(1, 9999)) or 1
    if version > VERSION:
        raise UserError(f"Config format {version} is from a newer release; upgrade Lanwarden.")
    for migrate in _MIGRATIONS[version - 1 :]:
        options = migrate(options)
    return options


def _items(value: uci.Value) -> list[str]:
    return re.findall(r"[^\s,;]+", value if isinstance(value, str) else " ".join(value))


def _single(name: str, value: uci.Value, reader: Callable[[str], Any]) -> Any:
    if not isinstance(value, str) and len(value) > 1:
        raise UserError(f"Option {name} takes one value; write 'option' in place of 'list'.")
    text = "".join(value).strip()
    try:
        if not text.isprintable():
            raise ValueError("one line of printable text")
        return reader(text) if text else None
    except ValueError as expected:
        shown = "that" if name in OPTIONS and not OPTIONS[name].repr else repr(text[:60])
        raise UserError(f"Option {name} cannot be {shown}; use {expected}.") from None


def _suggest(name: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), list(names), n=1)
    return f"write {close[0]!r} if you meant that" if close else "remove it, or see docs/configuration.md"
