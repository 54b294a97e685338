"""What tests of several areas share."""

import os
import shutil
import time

import pytest

from lab.host import PATH

LAB_TOOLS = ("ip", "ethtool", "nsenter", "unshare")


def need(*programs, root=True):
    """Skip unless the programs are installed; with `root`, also unless a lab can be built here."""
    wanted = (*programs, *LAB_TOOLS) if root else programs
    missing = [name for name in wanted if not shutil.which(name, path=f"{PATH}:{os.environ.get('PATH', '')}")]
    if root and os.geteuid():
        missing.insert(0, "root")
    if missing:
        give_up = pytest.fail if os.environ.get("LANWARDEN_REQUIRE_LAB") == "1" else pytest.skip
        give_up(f"needs {', '.join(missing)}")


def wait_until(condition, seconds=20, what="the condition"):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value
