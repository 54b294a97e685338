"""SQL injection and cross-site scripting test strings, sent to the mock web application."""

from collections.abc import Callable
from urllib.parse import quote, quote_plus

from lab.catalogue import scenario
from lab.scene import Scene
from lab.standins.browser import PLACES, Browser, Encoder, as_address_bar, as_component
from lab.standins.form_values import script_injection, sql_injection
from lab.standins.webapp import WebApp

PATHS = ("/search", "/index.php", "/products/view.php", "/app/item/", "/api/items", "/guestbook", "/comment.jsp")
FIELDS = ("id", "q", "name", "search", "user", "cat", "message", "comment", "title")
WORD_LISTS = "/usr/share/wfuzz/wordlist/Injections"
FIRST_PROBE = rb"%27|%22|%3C|%20(AND|OR)|['<]"


def fill_in(scene: Scene, browser: Browser, value: str, place: str) -> None:
    """Submit a form, one field of which holds the value."""
    before = scene.pick({}, {}, {"page": scene.word()}, {"token": scene.word(32, 32), "lang": "en"})
    after = scene.pick({}, {"Submit": "Submit"}, {"sort": "date", "limit": "20"})
    encoders: list[Encoder] = [
        quote_plus,
        as_address_bar,
        as_component,
        lambda text: quote(quote(text)),
        lambda text: "".join(f"%{byte:02x}" for byte in text.encode()) if text == value else quote(text),
    ]
    [encode] = scene.rng.choices(encoders, (8, 4, 4, 1, 1))
    browser.submit(scene.pick(*PATHS), before | {scene.pick(*FIELDS): value} | after, place, encode)


def by_hand(scene: Scene, draw: Callable[[Scene], str], times: int) -> None:
    attacker, victim = scene.pair(inward=0.35, outward=0.2)
    browser = Browser(scene, WebApp(scene, victim), human=scene.chance(0.75))

    def try_strings() -> None:
        with browser:
            for _ in scene.every(scene.spread(0.3, 2), 0.8, scene.pick(0, 0, 1, 3)):
                browser.visit(scene.rng.randrange(4))
            scene.pause(scene.spread(0.3, 2))
            browser.before_sending = lambda: scene.begin(f"{times} by hand", [attacker], [victim])
            for _ in scene.every(scene.spread(0.5, 4), 0.7, times):
                browser.pieces = scene.pick(1, 1, 1, 1, 1, 2, 4)
                fill_in(scene, browser, draw(scene), scene.pick(*PLACES))

    scene.act(attacker, try_strings, 60)


@scenario("web_sqli", takes=14)
def sqli_once(scene: Scene) -> None:
    by_hand(scene, sql_injection, 1)


@scenario("web_sqli", takes=14)
def sqli_by_hand(scene: Scene) -> None:
    by_hand(scene, sql_injection, scene.count(3, 25))


@scenario("web_xss", takes=14)
def xss_once(scene: Scene) -> None:
    by_hand(scene, script_injection, 1)


@scenario("web_xss", takes=14)
def xss_by_hand(scene: Scene) -> None:
    by_hand(scene, script_injection, scene.count(3, 25))


def fuzz(scene: Scene, tool: str, draw: Callable[[Scene], str], word_list: str) -> None:
    attacker, victim = scene.pair(inward=0.35, ipv6=0)
    url, field = WebApp(scene, victim).url(scene.pick(*PATHS)), scene.pick(*FIELDS)
    posted = scene.chance(0.4)
    if tool == "sqlmap":
        target = f"-u {url} --data {field}=1" if posted else f"-u {url}?{field}=1"
        options = scene.pick("", "--random-agent", "--technique=BU", "--tamper=space2comment", "--delay=0.3")
        command = f"sqlmap --batch --disable-coloring {options} {target}"
    else:
        target = f"-d {field}=FUZZ -u {url}" if posted else f"-u {url}?{field}=FUZZ"
        drawn = scene.write(attacker, "strings", "".join(f"{quote_plus(draw(scene))}\n" for _ in range(80)))
        source = f"-z file,{WORD_LISTS}/{word_list},urlencode" if tool == "wfuzz" else f"-w {drawn}"
        command = f"{tool} -t {scene.pick(1, 10)} {source} {target}"
    scene.begin(tool, [attacker], [victim], FIRST_PROBE)
    scene.tool(attacker, *command.split(), seconds=30)


@scenario("web_sqli", takes=7)
def sqli_tools(scene: Scene) -> None:
    fuzz(scene, scene.rotate("sqlmap", "ffuf", "sqlmap", "wfuzz"), sql_injection, "SQL.txt")


@scenario("web_xss", takes=4)
def xss_tools(scene: Scene) -> None:
    fuzz(scene, scene.rotate("ffuf", "wfuzz"), script_injection, "XSS.txt")
