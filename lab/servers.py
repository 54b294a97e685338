"""Debian's servers, started on a lab host with drawn settings. Each returns its port."""

from lab.host import Host
from lab.scene import HOME, Scene

USER = "owner"
WEB_PORTS = (80, 80, 80, 80, 8080, 8000, 81, 3000, 8888, 49152)
LARGE_FILE = "/media/clip.mp4"


def add_account(scene: Scene, host: Host) -> None:
    """The host's only account that can log in, with the scene's password."""
    digest = host.run("openssl", "passwd", "-1", "-stdin", input=scene.password).stdout.strip()
    with host.path("/etc/passwd").open("a") as accounts:
        accounts.write(f"{USER}:x:4242:4242::{HOME}/{USER}:/bin/sh\n")
    host.path("/etc/shadow").write_text(f"root:*:19000::::::\n{USER}:{digest}:19000::::::\n")
    delay = scene.pick("", "nodelay")
    for service in ("sshd", "vsftpd", "login", "remote"):
        rules = f"auth required pam_unix.so {delay}\naccount required pam_permit.so\nsession required pam_permit.so\n"
        host.path(f"/etc/pam.d/{service}").write_text(rules)
    host.run("install", "--directory", "--owner", USER, f"{HOME}/{USER}")


def web(scene: Scene, host: Host) -> int:
    port = scene.pick(*WEB_PORTS)
    page = " ".join(scene.word() for _ in range(scene.count(20, 1800)))
    scene.write(host, "www/index.html", f"<!DOCTYPE html>\n<html><body><p>{page}</p></body></html>\n")
    scene.write(host, f"www{LARGE_FILE}", scene.rng.randbytes(scene.count(100_000, 900_000)))
    scene.pick(_nginx, _nginx, _apache, _apache, _lighttpd, _busybox)(scene, host, port)
    return port


def _nginx(scene: Scene, host: Host, port: int) -> None:
    temporary = " ".join(f"{use}_temp_path /run/{use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"""daemon off; master_process off; pid /run/nginx.pid;
        events {{ worker_connections {scene.pick(128, 768, 1024)}; }}
        http {{ access_log off; {temporary} default_type text/html; keepalive_requests {scene.pick(100, 1000)};
            server {{ listen {scene.endpoint(host, port)}; root {HOME}/www;
                location /form {{ proxy_pass http://{scene.endpoint(host, port)}/; }} }} }}"""
    scene.daemon(host, port, "nginx", "-e", "stderr", "-c", scene.write(host, "nginx.conf", config))


def _apache(scene: Scene, host: Host, port: int) -> None:
    modules = "/usr/lib/apache2/modules"
    workers = scene.pick(25, 50, 150)
    config = f"""ServerName {host.name}\nListen {scene.endpoint(host, port)}\nPidFile /run/apache.pid
        DefaultRuntimeDir /run\nErrorLog /dev/null\nUser nobody\nGroup nogroup\nDocumentRoot {HOME}/www
        LoadModule mpm_worker_module {modules}/mod_mpm_worker.so\nLoadModule dir_module {modules}/mod_dir.so
        LoadModule authz_core_module {modules}/mod_authz_core.so\nMutex pthread
        StartServers 1\nThreadsPerChild {workers}\nThreadLimit {workers}\nMaxRequestWorkers {workers}
        MaxSpareThreads 300\nMinSpareThreads 1\nKeepAlive {scene.pick("On", "On", "Off")}\n"""
    scene.daemon(host, port, "apache2", "-DFOREGROUND", "-f", scene.write(host, "apache.conf", config))


def _lighttpd(scene: Scene, host: Host, port: int) -> None:
    config = f"""server.document-root = "{HOME}/www"\nserver.bind = "{scene.endpoint(host, port).rpartition(":")[0]}"
        server.port = {port}\nserver.upload-dirs = ("/run")\nindex-file.names = ("index.html")\n"""
    scene.daemon(host, port, "lighttpd", "-D", "-f", scene.write(host, "lighttpd.conf", config))


def _busybox(scene: Scene, host: Host, port: int) -> None:
    scene.daemon(host, port, "busybox", "httpd", "-f", "-p", scene.endpoint(host, port), "-h", f"{HOME}/www")


def ssh(scene: Scene, host: Host, openssh: bool = False) -> int:
    port = scene.pick(22, 22, 22, 2222, 8022, 902)
    add_account(scene, host)
    if not openssh and scene.chance(0.35):
        host.run("dropbearkey", "-t", "ed25519", "-f", "/run/key")
        scene.daemon(host, port, "dropbear", "-F", "-r", "/run/key", "-p", port, "-T", scene.pick(3, 10))
        return port
    host.path("/run/sshd").mkdir(mode=0o755)
    host.run("ssh-keygen", "-q", "-N", "", "-f", "/run/key", *scene.pick(("-ted25519",), ("-tecdsa",), ("-b2048",)))
    exchange = scene.pick("curve25519-sha256,curve25519-sha256@libssh.org", "ecdh-sha2-nistp256")
    config = f"""Port {port}\nHostKey /run/key\nUsePAM {scene.pick("yes", "yes", "no")}\nStrictModes no
        KbdInteractiveAuthentication no\nKexAlgorithms {exchange},diffie-hellman-group14-sha256
        MaxAuthTries {12 if openssh else scene.pick(3, 6, 6)}\nSubsystem sftp internal-sftp
        Ciphers {scene.pick("aes128-ctr", "^aes256-ctr", "^aes128-gcm@openssh.com")}\n"""
    scene.daemon(host, port, "/usr/sbin/sshd", "-D", "-f", scene.write(host, "sshd.conf", config))
    return port


def ftp(scene: Scene, host: Host) -> int:
    port = scene.pick(21, 21, 21, 2121, 8021)
    add_account(scene, host)
    if scene.chance(0.7):
        config = (
            f"listen=NO\nlisten_ipv6=YES\nlisten_port={port}\nlocal_enable=YES\nwrite_enable=YES\n"
            f"anonymous_enable=NO\nsecure_chroot_dir=/run/etc-work\npam_service_name=vsftpd\nseccomp_sandbox=NO\n"
            f"delay_failed_login={scene.pick(0, 0, 1)}\nmax_login_fails={scene.pick(1, 3, 3, 50)}\n"
        )
        scene.daemon(host, port, "vsftpd", scene.write(host, "vsftpd.conf", config))
    else:
        account = ("-u", USER, "-P", scene.password, "-w", "-d", f"{HOME}/{USER}")
        scene.daemon(host, port, "/usr/bin/python3", "-m", "pyftpdlib", "-i", scene.at(host), "-p", port, *account)
    return port


def telnetd(scene: Scene, host: Host) -> int:
    port = scene.pick(23, 23, 2323)
    add_account(scene, host)
    listen = f"TCP{scene.version}-LISTEN:{port},fork,reuseaddr,backlog=64"
    scene.daemon(host, port, "socat", listen, "EXEC:/usr/sbin/telnetd,nofork")
    return port


def mqtt(scene: Scene, host: Host, port: int, anonymous: bool) -> None:
    config = f"listener {port}\nuser root\nlog_dest none\nallow_anonymous {str(anonymous).lower()}\n"
    if not anonymous:
        host.run("mosquitto_passwd", "-c", "-b", f"{HOME}/accounts", USER, scene.password)
        config += f"password_file {HOME}/accounts\n"
    scene.daemon(host, port, "mosquitto", "-c", scene.write(host, "mosquitto.conf", config))
