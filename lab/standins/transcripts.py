"""Canned command-line sessions and a dummy program. They are only bytes: nothing is ever run."""

from lab.scene import Scene

Exchange = tuple[str, str]


def _listing(scene: Scene, line: str) -> str:
    return "".join(line.format(size=scene.count(10, 900_000), name=scene.word()) for _ in range(scene.count(3, 70)))


def unix_session(scene: Scene) -> tuple[str, str, list[Exchange]]:
    """A greeting, a prompt, and commands with their output."""
    user, name = scene.pick("root", "root", "www-data", "daemon", "pi"), scene.word()
    number = 0 if user == "root" else scene.pick(1, 33, 1000)
    accounts = _listing(scene, "{name}:x:{size}:100:{name}:/home/{name}:/bin/sh\n")
    exchanges = [
        ("id", f"uid={number}({user}) gid={number}({user}) groups={number}({user})\n"),
        ("whoami", f"{user}\n"),
        (
            "uname -a",
            f"Linux {name} {scene.pick('2.6.24', '4.19.0', '5.15.0')}-{scene.count(1, 90)} #1 SMP GNU/Linux\n",
        ),
        ("pwd", scene.pick("/\n", "/var/www/html\n", f"/home/{name}\n")),
        ("hostname", f"{name}\n"),
        ("ls", _listing(scene, "{name}\n")),
        ("ls -la", "total 96\n" + _listing(scene, "drwxr-xr-x  2 root root {size:7} Mar  3 10:14 {name}\n")),
        (f"cd /{scene.pick('tmp', 'home', 'etc')}", ""),
        ("cat /etc/passwd", f"root:x:0:0:root:/root:/bin/bash\n{accounts}"),
        ("ps aux", "USER PID %CPU COMMAND\n" + _listing(scene, "root {size:7}  0.0 /usr/sbin/{name}\n")),
        ("ifconfig", "eth0  Link encap:Ethernet\n      inet addr:192.0.2.8  Mask:255.255.255.0\n      UP RUNNING\n"),
        ("netstat -ant", _listing(scene, "tcp  0  0 0.0.0.0:{size}  0.0.0.0:*  LISTEN\n")),
        (f"echo {name}", f"{name}\n"),
        (f"cat {name}.txt", f"cat: {name}.txt: No such file or directory\n"),
        (name, f"sh: 1: {name}: not found\n"),
    ]
    sign = "#" if user == "root" else "$"
    prompt = scene.pick("", "", f"{sign} ", f"{user}@{name}:/{sign} ", f"bash-4.4{sign} ")
    warning = scene.pick(
        "", "sh: 0: can't access tty; job control turned off\n", "bash: no job control in this shell\n"
    )
    return warning * bool(prompt), prompt, exchanges


def windows_session(scene: Scene) -> tuple[str, str, list[Exchange]]:
    name = scene.word()
    exchanges = [
        ("whoami", scene.pick("nt authority\\system\r\n", f"desktop\\{name}\r\n")),
        ("hostname", f"{name.upper()}\r\n"),
        ("dir", " Volume in drive C has no label.\r\n" + _listing(scene, "03/03/2021  10:14 AM {size:14} {name}\r\n")),
        ("cd ..", ""),
        ("ipconfig", "\r\nWindows IP Configuration\r\n\r\n   IPv4 Address. . . . . . : 192.0.2.8\r\n"),
        ("net user", "\r\nUser accounts\r\n---------------\r\nAdministrator  Guest\r\nThe command completed.\r\n"),
        ("tasklist", _listing(scene, "{name}.exe     {size:8} Services   0   4,120 K\r\n")),
        ("systeminfo", "OS Name:   Microsoft Windows\r\n" + _listing(scene, "{name}:      {size}\r\n")),
        (f"type {name}.txt", "The system cannot find the file specified.\r\n"),
    ]
    folder = scene.pick("C:\\Windows\\system32", f"C:\\Users\\{name}", "C:\\")
    if scene.chance(0.3):
        return "", f"PS {folder}> ", exchanges
    version = scene.pick("[Version 6.1.7601]", "[Version 10.0.19045.2965]", "XP [Version 5.1.2600]")
    return f"Microsoft Windows {version}\r\n(c) Microsoft Corporation.\r\n", f"\r\n{folder}>", exchanges


def dummy_program(scene: Scene) -> bytes:
    """Random bytes that merely start as a Windows or Linux program does."""
    start = scene.rotate(b"MZ\x90\0", b"\x7fELF", b"MZAR", b"MZ\xe8\0")
    return start + scene.rng.randbytes(scene.count(50_000, 200_000))
