import re

import pytest


def test_status_incidents_blocks_and_unblock(visitor, stage, bearer):
    script = visitor("10.0.0.9").client
    script.environ_base["HTTP_AUTHORIZATION"] = bearer["Authorization"]
    stage.attack("portscan", ["10.0.0.3", "203.0.113.9"])
    status = script.get("/api/v1/status").json
    assert (status["state"], status["blocks"], status["incidents_last_day"]) == ("protecting", 2, 2)
    (incident,) = script.get("/api/v1/incidents?before=2").json["incidents"]
    assert (incident["name"], incident["class"], incident["action"]) == ("camera", "portscan", "block")
    assert script.post("/api/v1/unblock", data='{"subject": "10.0.0.3"}').json == {"message": "Unblocked 10.0.0.3."}
    assert [block["source"] for block in script.get("/api/v1/blocks").json["blocks"]] == ["203.0.113.9"]
    assert stage.warden.query("SELECT who FROM history WHERE what = 'unblock'") == [{"who": "API (10.0.0.9)"}]


def test_bad_requests_get_a_reason(visitor, bearer):
    script = visitor().client
    bodies = ("", "[]", "[" * 5000, '{"subject": 3}', '{"subject": "10.0.0.3"}', '{"subject": "\\ud800"}')
    queries = ("limit=0", "limit=501", "before=x", "since=ever")
    replies = [script.post("/api/v1/unblock", data=body, headers=bearer) for body in bodies]
    replies += [script.get(f"/api/v1/incidents?{query}", headers=bearer) for query in queries]
    assert [(reply.status_code, list(reply.json)) for reply in replies] == [(400, ["error"])] * len(replies)


def test_metrics(visitor, stage, bearer):
    stage.attack("portscan", ["10.0.0.3"])
    lines = visitor().get("/metrics", headers=bearer).text.splitlines()
    assert {"lanwarden_up 1", "lanwarden_blocks 1", 'lanwarden_incidents_last_day{class="portscan"} 1'} <= set(lines)
    assert all(re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{\w+="\w+"\})? [\d.e+-]+', line) for line in lines)


@pytest.mark.parametrize("ending", ["/settings/token", "/settings/token/revoke"])
def test_a_token_is_shown_once_and_can_be_ended(owner, ending):
    token = re.search(r'id="token"[^>]*>(.+?)<', owner.submit("/settings/token").text)[1]
    headers = {"Authorization": f"Bearer {token}"}
    assert owner.get("/api/v1/status", headers=headers).status_code == 200
    assert token not in owner.read("/settings")
    owner.submit(ending)
    assert owner.get("/api/v1/status", headers=headers).status_code == 401
    assert owner.get("/api/v1/status", headers={"Authorization": "Bearer "}).status_code == 401
