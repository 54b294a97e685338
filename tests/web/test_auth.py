import time

from lab.page_stage import PASSWORD
from lanwarden.web import auth, credentials
from lanwarden.web.app import create_app
from lanwarden.web.credentials import SESSION_SECONDS, Credentials, ensure_password, reset_password

SESSION = "lanwarden_session_80"


def test_sign_in_returns_to_the_page_that_was_asked_for(visitor):
    guest = visitor()
    location = guest.get("/detections?class=portscan").location
    assert guest.sign_in("wrong", location).status_code == 403
    response = guest.sign_in(path=location)
    assert response.location == "/detections?class=portscan"
    assert all("HttpOnly" in cookie and "SameSite=Lax" in cookie for cookie in response.headers.getlist("Set-Cookie"))


def test_a_guesser_is_stopped_and_the_owner_is_not(visitor, owner):
    owner.submit("/sign-out")
    guesser = visitor("10.0.0.5")  # the owner's own address
    assert [guesser.sign_in("wrong").status_code for _ in range(7)] == [403] * 5 + [429] * 2
    assert guesser.sign_in().status_code == 429
    assert owner.sign_in().status_code == 303
    assert visitor("10.0.0.6").sign_in().status_code == 303


def test_a_crowd_of_strangers_does_not_hold_up_a_known_browser(visitor, owner):
    owner.submit("/sign-out")
    with auth._strangers_turn(), auth._strangers_turn():
        assert (visitor("10.0.0.6").sign_in().status_code, owner.sign_in().status_code) == (429, 303)
    assert visitor("10.0.0.6").sign_in().status_code == 303


def test_sign_out_ends_a_copied_session_too(visitor, owner):
    copy = visitor()
    copy.client.set_cookie(SESSION, owner.client.get_cookie(SESSION).value)
    assert copy.get("/").status_code == 200
    owner.submit("/sign-out")
    assert copy.get("/").status_code == 303


def test_a_session_survives_a_restart_but_not_its_time(owner, stage, monkeypatch):
    restarted = create_app(stage.state_dir).test_client()
    restarted.set_cookie(SESSION, owner.client.get_cookie(SESSION).value)
    assert restarted.get("/").status_code == 200
    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(credentials.time, "time", lambda: later)
    assert restarted.get("/").location == "/sign-in?expired=1"


def test_changing_the_password(visitor, owner):
    other = visitor()
    other.sign_in()

    def change(current, new, again):
        return owner.submit("/settings/password", current=current, new=new, again=again).text

    assert "not the password" in change("wrong", "long enough", "long enough")
    assert "differ" in change(PASSWORD, "long enough", "long enougH")
    assert "10 to 200" in change(PASSWORD, "short", "short")
    assert other.get("/").status_code == 200
    assert "Password changed" in change(PASSWORD, "long enough", "long enough")
    assert other.get("/").status_code == 303
    assert (other.sign_in().status_code, other.sign_in("long enough").status_code) == (403, 303)


def test_a_reset_lets_the_owner_in_at_once(visitor, stage):
    forgetful = visitor()
    assert [forgetful.sign_in("wrong").status_code for _ in range(6)][-1] == 429
    assert forgetful.sign_in(reset_password(stage.state_dir)).status_code == 303


def test_only_hashes_are_stored(tmp_path):
    password = ensure_password(tmp_path)
    assert ensure_password(tmp_path) is None
    store = Credentials(tmp_path)
    secrets = [password, store.new_token(), store.open_session()]
    assert store.is_password(password)
    files = list((tmp_path / "web").iterdir())
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    assert not any(secret in file.read_text() for secret in secrets for file in files)


def test_a_damaged_password_file_admits_nobody(visitor, owner, stage):
    Credentials(stage.state_dir).path("password").write_text("{")
    assert owner.get("/").status_code == 303
    assert "lanwarden password" in visitor().sign_in("").text
