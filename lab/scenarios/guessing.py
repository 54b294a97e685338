"""Password guessing against the lab's own account, from lists of made-up words."""

import contextlib
from urllib.parse import urlencode

from lab import servers
from lab.catalogue import scenario
from lab.host import Host
from lab.scene import Scene
from lab.standins import telnet
from lab.standins.browser import Browser
from lab.standins.logins import WEB_LOGINS, WebLogin, ftp_commands, ssh_with_password, telnet_server, wrong_password
from lab.standins.sockets import dial, receive_until
from lab.standins.webapp import WELCOME, WebApp

USERS = (servers.USER, servers.USER, "admin", "root", "user", "support")


def word_list(scene: Scene, host: Host, low: int, high: int) -> str:
    return scene.write(host, "words", "".join(f"{wrong_password(scene)}\n" for _ in range(scene.count(low, high))))


def guess_with(scene: Scene, tool: str, service: str, attacker: Host, victim: Host, port: int) -> None:
    words = word_list(scene, attacker, 30, 70 if service == "ssh" else 400)
    user, address, tasks = scene.pick(*USERS), scene.at(victim), scene.pick(1, 2, 4, 4, 8, 16)
    tasks = max(tasks, 4) if tool == "hydra" and service != "ftp" else tasks  # it idles between connections
    inputs = f"user={user} password=FILE0"
    if service == "telnet":
        inputs = f"inputs={user}\\nFILE0 prompt_re=ogin:|name:|assword: timeout=4"
    command = {
        "hydra": f"hydra -I -{scene.version} -l {user} -P {words} -t {tasks} -s {port} {address} {service}",
        "medusa": f"medusa -h {address} -n {port} -u {user} -P {words} -t {tasks} -M {service}",
        "ncrack": f"ncrack -{scene.version} --user {user} -P {words} -g CL={tasks} -p {service}:{port} {address}",
        "patator": f"patator {service}_login host={address} port={port} {inputs} 0={words} -t {min(tasks, 4)}",
    }[tool]
    scene.begin(f"{tool}, {tasks} at once", [attacker], [victim])
    scene.tool(attacker, *command.replace("ncrack -4", "ncrack").split(), seconds=25, check=False)


def parties(scene: Scene, tool: str) -> tuple[Host, Host]:
    return scene.pair(inward=0.4, outward=0.1, ipv6=0.3 * (tool == "hydra"))


@scenario("ssh_bruteforce", takes=14)
def ssh_guessing(scene: Scene) -> None:
    tool = scene.rotate("hydra", "medusa", "hydra", "patator", "hydra", "medusa", "hydra")
    attacker, victim = parties(scene, tool)
    guess_with(scene, tool, "ssh", attacker, victim, servers.ssh(scene, victim))


@scenario("ssh_bruteforce", takes=8, slow=True)
def ssh_guessing_by_script(scene: Scene) -> None:
    attacker, victim = scene.pair(inward=0.4)
    port = servers.ssh(scene, victim)
    gap = scene.rotate(0.3, 2, 6, 10) * scene.rng.uniform(0.7, 1.2)
    scene.begin(f"OpenSSH client, every {gap:.1f} s", [attacker], [victim])
    for _ in scene.every(gap, scene.pick(0, 0.3), scene.rng.randint(10, 14)):
        scene.tool(attacker, *ssh_with_password(scene, victim, port, wrong_password(scene)), "true", check=False)


@scenario("ftp_bruteforce", takes=14)
def ftp_guessing(scene: Scene) -> None:
    tool = scene.rotate("hydra", "medusa", "patator", "hydra", "ncrack")
    attacker, victim = parties(scene, tool)
    guess_with(scene, tool, "ftp", attacker, victim, servers.ftp(scene, victim))


@scenario("ftp_bruteforce", takes=8, slow=True)
def ftp_guessing_by_script(scene: Scene) -> None:
    attacker, victim = scene.pair(inward=0.4)
    port = servers.ftp(scene, victim)
    gap, tries, user = scene.rotate(0.05, 1, 3, 8), scene.pick(1, 1, 3), scene.pick(*USERS)

    def guess() -> None:
        for _ in scene.every(gap, 0.2, 150):
            lines = [line for _ in range(tries) for line in (f"USER {user}", f"PASS {wrong_password(scene)}")]
            with contextlib.suppress(ConnectionError):
                ftp_commands(scene, victim, port, lines)

    scene.begin(f"a connection every {gap} s, {tries} tries on each", [attacker], [victim])
    scene.act(attacker, guess, 30 + gap * 8)


@scenario("telnet_bruteforce", takes=10)
def telnet_guessing(scene: Scene) -> None:
    tool = scene.rotate("hydra", "patator", "hydra")
    attacker, victim = parties(scene, tool)
    server = telnet.serve_device if tool == "hydra" else telnet_server  # hydra stalls on telnetd's options
    guess_with(scene, tool, "telnet", attacker, victim, server(scene, victim))


@scenario("telnet_bruteforce", takes=10)
def telnet_guessing_by_script(scene: Scene) -> None:
    attacker, victim = scene.pair(inward=0.4)
    port = telnet_server(scene, victim)
    gap, tries, workers = scene.spread(0.1, 3), scene.pick(1, 1, 3), scene.pick(1, 1, 2, 5)

    def guess() -> None:
        for _ in scene.every(gap, 0.3, 60):
            with contextlib.suppress(ConnectionError), dial(scene, victim, port) as connection:
                for _ in range(tries):
                    telnet.log_in(scene, connection, scene.pick(*USERS), wrong_password(scene))
                if tries == 1:
                    receive_until(connection, b"ogin", b"failed", b"Denied")

    scene.begin(f"{workers} at once, {tries} tries a connection", [attacker], [victim])
    scene.act(attacker, guess, 45, workers)


@scenario("web_bruteforce", takes=14)
def web_guessing(scene: Scene) -> None:
    tool = scene.rotate("hydra form", "hydra query", "ffuf", "hydra basic", "wfuzz", "medusa", "hydra form", "ffuf")
    attacker, victim = scene.pair(inward=0.4, outward=0.1, ipv6=0.3 * (tool == "ffuf"))
    app, login = WebApp(scene, victim), WebLogin(scene, "form")
    words, user, tasks = word_list(scene, attacker, 30, 400), scene.pick(*USERS), scene.pick(1, 4, 16)
    url = app.url(app.login_path)
    if tool.startswith("hydra"):
        app.refusal = 200  # on an error status or a redirect, hydra repeats the same password

    def form(placeholder: str, name: str = user) -> str:
        return urlencode(login.fields(name, placeholder), safe="^")

    hydra = f"hydra -I -l {user} -P {words} -t {tasks} -s {app.port} {victim.ipv4}"
    hydra_form = f"{app.login_path}:{form('^PASS^', '^USER^')}:S={WELCOME}"
    command = {
        "hydra form": f"{hydra} http-post-form {hydra_form}",
        "hydra query": f"{hydra} http-get-form {hydra_form}",
        "hydra basic": f"{hydra} http-get {login.protected_path}",
        "ffuf": f"ffuf -s -w {words} -t {tasks} -X POST -d {form('FUZZ')} -u {url}",
        "wfuzz": f"wfuzz -w {words} -t {tasks} -d {form('FUZZ')} {url}",
        "medusa": f"medusa -h {victim.ipv4} -n {app.port} -u {user} -P {words} -t {tasks} -M http "
        f"-m DIR:{login.protected_path[1:]}",
    }[tool]
    scene.begin(f"{tool}, {tasks} at once", [attacker], [victim])
    scene.tool(attacker, *command.split(), seconds=20, check=False)


@scenario("web_bruteforce", takes=15)
def web_guessing_by_script(scene: Scene) -> None:
    attacker, victim = scene.pair(inward=0.4)
    app, login = WebApp(scene, victim), WebLogin(scene, scene.rotate(*WEB_LOGINS))
    gap, user, reloads = scene.spread(0.02, 3), scene.pick(*USERS), scene.chance(0.3)
    browser = Browser(scene, app, human=scene.chance(0.6))

    def guess() -> None:
        with browser:
            for _ in scene.every(gap, 0.3, 150):
                if reloads:
                    browser.get(app.login_path)
                login.attempt(browser, user, wrong_password(scene))

    scene.begin(f"{login.manner}, every {gap:.2f} s", [attacker], [victim])
    scene.act(attacker, guess, 20 + gap * 15)
