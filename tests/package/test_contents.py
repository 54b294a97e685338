"""The package's own files, on the libraries of OpenWrt's feed and nothing else.

LANWARDEN_FEED_PYTHON names another interpreter: 3.11 stands for OpenWrt 24.10, and 3.13 for 25.12.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from package import formats
from package.contents import ROOT, SENSOR, files_of
from tests.support import need, wait_until

pytestmark = pytest.mark.lab

PYTHON = os.environ.get("LANWARDEN_FEED_PYTHON", sys.executable)
BLOCK_AND_UNBLOCK = "tests/e2e/test_block_and_unblock.py::test_attacker_is_cut_off_until_unblocked_or_expired[scan4]"


def output(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=ROOT, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def feed():
    need("nft", "conntrack", "nmap", "chromium")
    version = output(PYTHON, "-c", "import sysconfig; print(sysconfig.get_python_version())").strip()
    versions, folder = Path(__file__).with_name(f"feed-{version}.txt"), ROOT / f"build/feed-{version}"
    if not versions.exists():
        pytest.skip(f"no OpenWrt release has Python {version}; set LANWARDEN_FEED_PYTHON")
    output(PYTHON, "-m", "venv", "--without-pip", folder)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    output(*pip, "install", "--quiet", "--no-deps", "--requirement", versions)
    return folder / "bin"


@pytest.fixture(scope="module")
def command(feed, tmp_path_factory):
    root = tmp_path_factory.mktemp("router")
    with tarfile.open(fileobj=io.BytesIO(formats.ipk(SENSOR, files_of(SENSOR, ROOT / "build/wheels")))) as outer:
        subprocess.run(["tar", "-xzC", root], input=outer.extractfile("./data.tar.gz").read(), check=True)
    output(feed / "python3", "-m", "compileall", "-q", root / "usr/lib/lanwarden")
    return ["env", f"PATH={feed}:/usr/sbin:/usr/bin:/sbin:/bin", str(root / "usr/bin/lanwarden")]


def test_the_package_blocks_and_unblocks(command):
    environment = os.environ | {"LANWARDEN_COMMAND": " ".join(command)}
    assert "1 passed" in output(sys.executable, "-m", "pytest", "-q", BLOCK_AND_UNBLOCK, env=environment)


def test_the_installer_says_how_to_sign_in_and_numpy_is_the_engine(command, lab):
    library = Path(command[-1]).parent.parent / "lib/lanwarden"
    state = {"LANWARDEN_STATE": "/run/state"}
    welcome = (*command[:2], f"PYTHONPATH={library}", "python3", "-P", "-m", "lanwarden.system.welcome")
    first, second = (lab.router.run(*welcome, env=state).stdout for _ in range(2))
    assert f"http://{lab.router.ipv4}:8420/" in first and "with the password " in first
    assert "same password as before" in second

    lab.router.spawn(*command, "run", env=state, stderr=None)
    status = wait_until(lambda: lab.router.run(*command, "status", "--json", env=state, check=False).stdout, 60)
    assert json.loads(status)["engine"] == "numpy"
