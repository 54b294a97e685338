import re

import pytest

from lab.page_stage import PASSWORD, Stage, device
from lanwarden.store.records import Records
from lanwarden.web import credentials
from lanwarden.web.app import create_app


class Visitor:
    """A browser without scripts."""

    def __init__(self, app, address="10.0.0.5"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address
        self.get = self.client.get

    def sign_in(self, password=PASSWORD, path="/sign-in"):
        return self.client.post(path, data={"password": password})

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200
        return response.text

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.read("/model"))[1]

    def submit(self, path, page="/settings", **fields):
        referrer = {"Referer": f"http://localhost{page}"}
        return self.client.post(path, data={"csrf": self.csrf(), **fields}, headers=referrer, follow_redirects=True)


@pytest.fixture
def past():
    return Records(devices=[device(2, "nas"), device(3, "camera"), device(4, None)])


@pytest.fixture
def stage(tmp_path, past, monkeypatch):
    monkeypatch.setattr(credentials, "SCRYPT_COST", {"n": 2, "r": 8, "p": 1})
    with Stage(tmp_path, past) as stage:
        yield stage


@pytest.fixture
def visitor(stage):
    app = create_app(stage.state_dir)
    return lambda *address: Visitor(app, *address)


@pytest.fixture
def owner(visitor):
    owner = visitor()
    assert owner.sign_in().status_code == 303
    return owner


@pytest.fixture
def bearer(stage):
    return {"Authorization": f"Bearer {credentials.Credentials(stage.state_dir).new_token()}"}
