"""Chromium against `lanwarden demo`: the real detector, store, control socket and dashboard process."""

import os
import re
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from lab.page_stage import PASSWORD, device
from lanwarden.service.client import ask
from lanwarden.store.records import Records
from lanwarden.web.credentials import reset_password
from tests.support import need
from tests.web.test_directory import HOSTILE

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 40_000


@pytest.fixture(scope="module")
def browser():
    need("chromium", root=False)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu", *QUIET])


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    command = [sys.executable, "-m", "lanwarden", "demo", "--listen", "127.0.0.1:0"]
    environment = {**os.environ, "LANWARDEN_STATE": str(state)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = {}
            while "Password" not in printed:
                line = process.stdout.readline()
                assert line, "the demo ended"
                name, _, value = line.strip().partition(": ")
                printed[name] = value
            yield SimpleNamespace(
                url=printed["Dashboard"].rstrip("/"), password=printed["Password"], state=state, process=process
            )
        finally:
            process.terminate()


@pytest.fixture
def page(browser):
    """A phone's. Script errors, breaches of the content policy and dialogs fail the test."""
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.set_default_timeout(PATIENCE_MS)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert not faults


def sign_in(page, password):
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def enter(page, demo, path):
    page.goto(demo.url + path)
    sign_in(page, demo.password)
    page.wait_for_url(demo.url + path)


def block(demo, address):
    ask(demo.state, "block", who="test", subject=address, seconds=600)


def blocked(demo):
    return {row["source"] for row in ask(demo.state, "blocked")}


def update(page):
    """As when the tab comes back into view, which spares waiting for the next poll."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_sign_in_and_out(page, demo):
    page.goto(demo.url)
    expect(page.get_by_text("Nothing on your network is watched")).to_be_visible()
    sign_in(page, "not the password")
    expect(page.get_by_role("alert")).to_have_text("That is not the password.")
    sign_in(page, demo.password)
    expect(page.locator("#state")).to_have_text("Protecting")
    expect(page.get_by_text("Nothing on your network is watched")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_live_update_keeps_focus_scroll_and_typed_text(page, demo):
    enter(page, demo, "/blocked")
    field = page.get_by_label("Address or MAC")
    field.press_sequentially("198.51.")
    page.keyboard.press("ArrowLeft")
    page.evaluate("scrollTo(0, document.querySelector('#by-hand').offsetTop - 40)")
    top = field.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0
    block(demo, "198.51.100.201")
    expect(page.locator("article", has_text="198.51.100.201")).to_be_attached()
    expect(field).to_be_focused()
    assert field.evaluate("field => [field.value, field.selectionStart]") == ["198.51.", 6]
    assert field.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_block_unblock_allow_and_pause(page, demo):
    enter(page, demo, "/blocked")
    field = page.get_by_label("Address or MAC")
    field.fill("198.51.100.2o2")
    field.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("Cannot use")
    expect(field).to_have_value("198.51.100.2o2")
    for address, button in (("198.51.100.202", "Unblock"), ("198.51.100.203", "Always allow")):
        field.fill(address)
        field.press("Enter")
        card = page.locator("article", has_text=address)
        expect(card).to_contain_text("Blocked by hand")
        expect(field).to_have_value("")
        assert address in blocked(demo)
        card.get_by_role("button", name=button).press("Enter")
        expect(card).to_have_count(0)
        assert address not in blocked(demo)
    expect(page.locator("#history li", has_text="Allowed 198.51.100.203")).to_contain_text("by dashboard (127.0.0.1)")

    page.get_by_text("Pause protection").click()
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#state")).to_have_text("Paused")
    page.get_by_role("button", name="Resume protection").click()
    expect(page.locator("#state")).to_have_text("Protecting")

    page.goto(f"{demo.url}/settings")
    allowed = page.locator("#allowlist li", has_text="198.51.100.203")
    allowed.get_by_role("button", name="Remove").click()
    expect(allowed).to_have_count(0)


def test_a_real_detection_is_filtered_explained_and_marked_as_expected(page, demo):
    enter(page, demo, "/detections")
    results = page.locator("#results li")
    page.get_by_label("Class").select_option("portscan")
    page.wait_for_url(re.compile("class=portscan"))
    expect(results.first).to_contain_text("Port scan")
    search = page.get_by_label("Search")
    search.press_sequentially("zzz")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    expect(search).to_be_focused()
    with page.expect_response(lambda response: "q=zzz" in response.url):
        update(page)
    search.fill("")
    results.last.get_by_role("link").click()
    with page.expect_download() as evidence:
        page.get_by_role("link", name="Evidence").click()
    assert evidence.value.path().stat().st_size > 24
    page.get_by_role("button", name="This is expected").click()
    page.get_by_role("button", name="Report it again").click()
    expect(page.get_by_role("button", name="This is expected")).to_be_visible()


def test_settings_apply_at_once_and_other_forms_keep_their_edits(page, demo):
    enter(page, demo, "/settings")
    page.get_by_label("Cool-down").fill("7m")
    page.get_by_label("Observe").check()
    page.get_by_label("Base block time").fill("120")
    page.locator("#protection").get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Observing")
    expect(page.get_by_label("Observe")).to_be_checked()
    expect(page.get_by_label("Base block time")).to_have_value("2m")
    expect(page.get_by_label("Cool-down")).to_have_value("7m")
    saved = ask(demo.state, "settings")
    assert (saved["mode"], saved["block_base"], saved["notify_cooldown"]) == ("observe", 120, 600)
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Turn blocking on").click()
    expect(page.locator("#state")).to_have_text("Protecting")


def test_an_expired_session_leads_to_sign_in_and_back(page, demo):
    enter(page, demo, "/devices")
    demo.password = reset_password(demo.state)
    update(page)
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    sign_in(page, demo.password)
    page.wait_for_url(f"{demo.url}/devices")


def test_a_hung_sensor_and_a_lost_connection_are_shown(page, demo):
    enter(page, demo, "/")
    demo.process.send_signal(signal.SIGSTOP)
    try:
        update(page)
        expect(page.get_by_role("heading", level=1)).to_have_text("Your network is not being watched")
    finally:
        demo.process.send_signal(signal.SIGCONT)
    for offline in (True, False):
        page.context.set_offline(offline)
        update(page)
        expect(page.locator("#offline")).to_be_visible(visible=offline)
        expect(page.locator("#state")).to_be_visible(visible=not offline)
    expect(page.locator("#state")).to_have_text("Protecting")


@pytest.mark.parametrize("past", [Records(devices=[device(*each) for each in enumerate(["W" * 63, *HOSTILE], 2)])])
def test_hostile_names_run_nothing_and_every_page_fits_a_phone(page, stage, past):
    stage.attack("portscan", [*(row["addresses"] for row in past.devices), "2001:db8:1111:2222:3333:4444:5555:6666"])
    url = stage.serve()
    page.goto(url)
    sign_in(page, PASSWORD)
    page.wait_for_url(f"{url}/")
    for path in ("/", "/detections", "/detections/1", "/blocked", "/resources", "/settings", "/model", "/devices"):
        page.goto(url + path)
        assert page.evaluate("[document.documentElement.scrollWidth, document.querySelector('evil')]") == [360, None]
    expect(page.get_by_text(HOSTILE[0], exact=True)).to_be_visible()
    page.get_by_label(f"Rename {HOSTILE[0]}").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("Garage door\n")
    expect(page.get_by_text("Garage door", exact=True)).to_be_visible()
