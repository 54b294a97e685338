import hashlib
import io
import json
import subprocess
import sys
import tarfile
import zlib
from pathlib import PurePosixPath

import pytest

from package.contents import LIBRARY, PACKAGES, ROOT, VERSION
from tests.support import need

FEED_STAND_IN = """
INCLUDE_DIR:=$(TOPDIR)
define BuildPackage
$(1):
	$(call Package/$(1)/install,$(TOPDIR)/root)
	$$(file >$(TOPDIR)/prerm,$$(Package/$(1)/prerm))
	$$(file >$(TOPDIR)/definition,$$(Package/$(1))$$(Package/$(1)/conffiles) $(PKG_VERSION)-r$(PKG_RELEASE))
endef
Download = $(file >>$(TOPDIR)/downloads,$(Download/$(1)))
"""


def build(folder):
    subprocess.run([sys.executable, "-m", "package", folder], check=True, cwd=ROOT, capture_output=True)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("dist"))


def members(data):
    """Files by path, each with its header; every one must come after its folder."""
    folders, files = {"."}, {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            assert str(path.parent) in folders and (member.uid, member.gid) == (0, 0)
            if member.isdir():
                folders.add(str(path))
            else:
                files[str(path)] = (member, archive.extractfile(member).read())
    return files


def ipk_parts(built, name):
    outer = members(built[f"{name}_{VERSION}_all.ipk"])
    assert list(outer) == ["debian-binary", "data.tar.gz", "control.tar.gz"]
    return members(outer["control.tar.gz"][1]), members(outer["data.tar.gz"][1])


def contents(files):
    return {path: (header.mode, data) for path, (header, data) in files.items()}


def test_packages_are_small_and_reproducible(built, tmp_path):
    assert len(built) == 4 and all(len(data) < 3_000_000 for data in built.values())
    assert build(tmp_path) == built


def test_the_sensor_carries_what_the_feed_lacks(built):
    control, files = ipk_parts(built, "lanwarden")
    assert control["conffiles"][1] == b"/etc/config/lanwarden\n" and files["etc/config/lanwarden"][0].mode == 0o600
    assert files["usr/bin/lanwarden"][0].mode == files["etc/init.d/lanwarden"][0].mode == 0o755
    assert {f"{LIBRARY}/lanwarden/{path}" for path in ("model/shipped/live.npz", "defend/ruleset.nft")} <= files.keys()
    for library in ("blinker", "dpkt", "sqlite_fts4", "sqlite_utils", "waitress"):
        assert any(path.startswith(f"{LIBRARY}/{library}-") and "LICENSE" in path for path in files)
    assert not any(path.endswith((".so", ".pyc")) for path in files)
    menu = json.loads(files["usr/share/luci/menu.d/lanwarden.json"][1])["admin/services/lanwarden"]
    assert f"www/luci-static/resources/view/{menu['action']['path']}.js" in files
    assert menu["depends"]["acl"] == list(json.loads(files["usr/share/rpcd/acl.d/luci-app-lanwarden.json"][1]))


def test_the_packages_can_share_a_router_and_the_agent_needs_no_python(built):
    (_, sensor), (control, agent) = (ipk_parts(built, name) for name in PACKAGES)
    assert sensor.keys().isdisjoint(agent) and b"python" not in control["control"][1]


@pytest.mark.parametrize("name", PACKAGES)
def test_both_formats_hold_the_same_files_as_their_managers_want_them(built, name):
    need("busybox", root=False)
    hooks, files = ipk_parts(built, name)
    assert not any(header.pax_headers for header, _ in files.values())
    stream = zlib.decompressobj(wbits=31)
    control = members(stream.decompress(built[f"{name}-{VERSION}.apk"]) + bytes(1024))
    assert f"datahash = {hashlib.sha256(stream.unused_data).hexdigest()}\n" in control[".PKGINFO"][1].decode()
    installed = members(stream.unused_data)
    for header, data in installed.values():
        assert header.pax_headers["APK-TOOLS.checksum.SHA1"] == hashlib.sha1(data).hexdigest()
    assert contents(installed).items() > contents(files).items()
    assert installed[f"lib/apk/packages/{name}.list"][1].decode().split() == [f"/{path}" for path in files]
    for _, data in (*hooks.values(), *control.values(), *files.values()):
        if data.startswith(b"#!/bin/sh"):
            subprocess.run(["busybox", "sh", "-n"], input=data, check=True)


@pytest.mark.parametrize("name", PACKAGES)
def test_the_feed_makefile_installs_the_same_files(built, name, tmp_path):
    need("make", root=False)
    (tmp_path / "rules.mk").write_text(FEED_STAND_IN)
    (tmp_path / "package.mk").touch()
    variables = [f"TOPDIR={tmp_path}", f"DL_DIR={ROOT}/build/wheels"]
    subprocess.run(["make", "-C", ROOT / "package", name, *variables], check=True, capture_output=True)
    control, files = ipk_parts(built, name)
    found = (path for path in (tmp_path / "root").rglob("*") if path.is_file())
    staged = {
        str(path.relative_to(tmp_path / "root")): (path.stat().st_mode & 0o777, path.read_bytes()) for path in found
    }
    assert staged == contents(files)
    assert (tmp_path / "prerm").read_bytes() == control["prerm-pkg"][1]
    words = (tmp_path / "definition").read_text().replace("DEPENDS:=", "").split()
    assert [word[1:] for word in words if word[0] == "+"] == list(PACKAGES[name].depends) and words[-1] == VERSION
    downloads = [word.partition("=")[2] for word in (tmp_path / "downloads").read_text().split()]
    assert len(downloads) == 15
    for file, digest in zip(downloads[::3], downloads[2::3], strict=True):
        assert hashlib.sha256((ROOT / "build/wheels" / file).read_bytes()).hexdigest() == digest
