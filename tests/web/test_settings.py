import json

from lanwarden.config import load_config
from tests.report.receiver import Receiver
from tests.support import wait_until


def test_settings_are_saved_and_applied(owner, stage):
    owner.submit("/settings", sensitivity="high", block_base="10m", portscan="alert", eve_syslog="0")
    saved = load_config(stage.config_path)
    assert (saved.sensitivity, saved.block_base, saved.actions["portscan"]) == ("high", 600, "alert")
    stage.attack("portscan", ["10.0.0.3"])
    assert not stage.warden.firewall.state().applied


def test_a_bad_value_changes_nothing(owner, stage):
    response = owner.submit("/settings", mode="observe", block_base="soon")
    assert response.headers["Lanwarden-Outcome"] == "refused"
    assert "written like 90, 10m" in response.text
    assert stage.warden.defence.config.mode == "protect"


def test_files_cannot_be_chosen_from_here(owner, stage, tmp_path):
    assert "cannot be changed from here" in owner.submit("/settings", eve_file=str(tmp_path / "eve")).text
    assert stage.warden.defence.config.eve_file is None


def test_a_secret_is_used_and_kept_but_never_shown(owner, stage, caplog):
    caplog.set_level("DEBUG")
    with Receiver() as receiver:
        pages = [owner.submit("/settings", webhook_url=f"{receiver.url}/s3cret", ntfy_token="s3cret").text]
        pages += [owner.submit("/settings", **fields).text for fields in ({"webhook_url": ""}, {"ntfy_url": "s3cret"})]
        owner.submit("/settings/test")
        sent = receiver.next()
        wait_until(lambda: "Webhook: delivered" in owner.read("/settings"))
        receiver.statuses = [404]
        owner.submit("/settings/test")
        wait_until(lambda: "was not delivered" in owner.read("/"))
    assert (sent.path, json.loads(sent.body)["type"]) == ("/s3cret", "test")
    assert "s3cret" not in "".join([*pages, owner.read("/blocked"), caplog.text])
    owner.submit("/settings", webhook_url="", remove="webhook_url")
    assert load_config(stage.config_path).webhook_url == ""
