import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.urls import iri_to_uri

from lab.page_stage import PASSWORD
from lanwarden.web.security import PUBLIC_ENDPOINTS, local_path


def routes(visitor):
    for rule in visitor.client.application.url_map.iter_rules():
        if rule.endpoint not in PUBLIC_ENDPOINTS:
            yield ("POST" if "POST" in rule.methods else "GET"), re.sub("<.*>", "1", rule.rule)


def is_api(path):
    return path.startswith(("/api/", "/metrics"))


def test_a_stranger_gets_nothing_but_sign_in(visitor, stage, bearer):
    stage.attack("portscan", ["10.0.0.3"])
    stranger = visitor()
    for method, path in [*routes(stranger), ("GET", "/no-such-page")]:
        response = stranger.client.open(path, method=method, headers={"Authorization": "Bearer wrong"})
        assert response.status_code == (401 if is_api(path) else 303), path
        assert is_api(path) or response.location.startswith("/sign-in")
    assert "camera" not in stranger.read("/sign-in")


def test_a_token_opens_no_page_and_a_session_no_api(visitor, owner, bearer):
    assert visitor().get("/settings", headers=bearer).status_code == 303
    assert owner.get("/api/v1/status").status_code == 401


def test_every_form_needs_this_sessions_token(visitor, owner):
    other = visitor()
    other.sign_in()
    forms = [path for method, path in routes(owner) if method == "POST" and not is_api(path)]
    assert len(forms) > 10
    for wrong in ({}, {"csrf": "é"}, {"csrf": other.csrf()}):
        assert {owner.client.post(path, data=wrong).status_code for path in forms} == {403}


@pytest.mark.parametrize("origin", ["http://camera.example", "http://localhost:81", "null"])
def test_forms_from_other_sites_are_refused(owner, origin):
    data = {"csrf": owner.csrf(), "seconds": 60, "password": PASSWORD}
    for path in ("/sign-in", "/blocked/pause"):
        assert owner.client.post(path, data=data, headers={"Origin": origin}).status_code == 403


def test_only_our_own_host_names_are_served(visitor, stage):
    stage.configure({"hostnames": "warden.example"})
    stranger = visitor()
    expected = {
        **dict.fromkeys(["192.168.1.1:8420", "[fd00::1]:8420", "localhost", "Warden.Example.:8420"], 200),
        **dict.fromkeys(["rebind.example", "192.168.1.1.rebind.example", "localhost.example", ""], 400),
    }
    assert {
        host: stranger.get("/sign-in", environ_overrides={"HTTP_HOST": host}).status_code for host in expected
    } == expected


def test_every_reply_carries_the_policy_and_no_page_is_cached(owner):
    for path in ("/", "/no-such-page", "/metrics"):
        headers = owner.get(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")


def test_large_requests_are_refused(visitor):
    assert visitor().sign_in("x" * 20_000).status_code == 413


@pytest.mark.parametrize(
    "target", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"]
)
def test_sign_in_never_leads_to_another_site(visitor, target):
    response = visitor().client.post("/sign-in", data={"password": PASSWORD}, query_string={"next": target})
    assert response.location == "/"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("/\\\t\n:.a%é "))
def test_a_local_path_stays_local(target):
    assert re.fullmatch(r"/(?![/\\])[!-~]*", iri_to_uri(local_path(target)))
