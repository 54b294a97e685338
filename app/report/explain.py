"""Each class of attack, in words for an owner who is no security expert."""

from typing import NamedTuple


class Explanation(NamedTuple):
    title: str
    family: str
    what: str
    innocent: str  # what harmless activity can look the same
    next_steps: tuple[str, ...]  # to protect the target


def _flood(title: str, what: str) -> Explanation:
    return Explanation(
        title,
        "Floods",
        what,
        "A load test that you ran yourself looks the same.",
        (
            "Check that the target still responds, and restart it if it does not.",
            "If it need not be reachable from the internet, remove its port forward.",
        ),
    )


def _guessing(service: str, advice: str) -> Explanation:
    return Explanation(
        f"{service} password guessing",
        "Password guessing",
        f"Something tried one {service} login after another, to find a password that works.",
        "An app or script that keeps retrying an old password looks the same.",
        (
            "Look in the target's log for a successful login at this time.",
            "Replace any short or factory password on the target.",
            advice,
        ),
    )


def _exploit(title: str, what: str, advice: str) -> Explanation:
    return Explanation(title, "Exploits", what, "A security scanner that you run yourself sends these too.", (advice,))


EXPLANATIONS = {
    "portscan": Explanation(
        "Port scan",
        "Probing",
        "Something knocked on many ports or devices to learn which ones answer. "
        "That does no harm in itself, but it is how an intruder or a worm picks its next target.",
        "Network-discovery apps and some antivirus programs scan on purpose.",
        ("Turn off services that you do not use, and keep your devices updated.",),
    ),
    "ddos": _flood(
        "Traffic flood",
        "A device was sent far more traffic than it can handle, to knock it offline. "
        "The senders' addresses are often forged.",
    ),
    "dos_hulk": _flood(
        "Web request flood", "A web server was hammered with requests, each different so that no cache can help."
    ),
    "dos_goldeneye": _flood(
        "Keep-alive web flood", "A web server was flooded with requests over many connections that were kept open."
    ),
    "dos_slowloris": _flood(
        "Slowloris",
        "Many web requests were started and never finished, so that the server has no room left for real visitors.",
    ),
    "dos_slowhttptest": _flood(
        "Slow web attack",
        "Uploads were sent, or replies read, a few bytes at a time, to tie up all of a web server's connections.",
    ),
    "ftp_bruteforce": _guessing("FTP", "FTP sends passwords unencrypted: use SFTP instead if you can."),
    "ssh_bruteforce": _guessing("SSH", "Sign in with keys, and turn SSH passwords off."),
    "telnet_bruteforce": _guessing("Telnet", "Turn Telnet off: it is how most IoT botnets spread."),
    "web_bruteforce": _guessing("Web", "Turn on two-factor sign-in if the site offers it."),
    "web_xss": _exploit(
        "Script injection",
        "A web request carried a script (cross-site scripting), meant to run in the browser of the site's next user.",
        "Update the web application, and check it for content or accounts that you did not create.",
    ),
    "web_sqli": _exploit(
        "SQL injection",
        "A web request carried database commands, to read or change data without signing in.",
        "Update the web application. If it is old or unmaintained, change the passwords that it stores.",
    ),
    "heartbleed": _exploit(
        "Heartbleed",
        "A request tried to trick an old version of OpenSSL into revealing its memory, passwords and keys included.",
        "Update the target. If it ran OpenSSL 1.0.1 to 1.0.1f, replace its certificate and passwords too.",
    ),
    "mqtt_abuse": _exploit(
        "MQTT abuse",
        "The message broker that smart-home devices talk through was flooded, probed or tried with guessed passwords.",
        "Require a password on the broker, and keep it off the internet.",
    ),
    "bot": Explanation(
        "Botnet beacon",
        "Compromised devices",
        "A device keeps checking in with the same server, the way malware waits for orders. It may be compromised.",
        "Some devices report to their maker in much the same rhythm.",
        (
            "Find out whether the server belongs to the device's maker.",
            "If it does not, reset the device, update it and give it a new password.",
        ),
    ),
    "infiltration": Explanation(
        "Remote shell",
        "Compromised devices",
        "A connection looks like someone typing commands on a device from afar. The device may be compromised.",
        "Your own remote administration over an unencrypted connection looks the same.",
        (
            "If this was not you, unplug the device, reset it and update it.",
            "Change the passwords that were stored on it.",
        ),
    ),
    "dns_tunnel": Explanation(
        "DNS tunnel",
        "Compromised devices",
        "Data was hidden inside name look-ups, a way to smuggle it past a firewall.",
        "Some antivirus programs look up file fingerprints this way.",
        ("Check what was recently installed on the device.",),
    ),
    "arp_spoof": Explanation(
        "ARP spoofing",
        "Impersonation",
        "A device claimed another's address, so as to read or change the traffic meant for that one.",
        "Some parental-control boxes work this way, and so do two devices given the same fixed address.",
        ("Do not click through certificate warnings until you have found the device.",),
    ),
}


def title(attack: str) -> str:
    return EXPLANATIONS[attack].title
