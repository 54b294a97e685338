"""The names that a verdict can carry."""

BENIGN = "benign"

PAPER_ATTACKS = (
    "portscan",
    "ddos",
    "dos_hulk",
    "dos_goldeneye",
    "dos_slowloris",
    "dos_slowhttptest",
    "ftp_bruteforce",
    "ssh_bruteforce",
    "web_bruteforce",
    "web_xss",
    "web_sqli",
    "heartbleed",
    "bot",
    "infiltration",
)
ATTACKS = (*PAPER_ATTACKS, "telnet_bruteforce", "mqtt_abuse", "arp_spoof", "dns_tunnel")
CLASSES = (BENIGN, *ATTACKS)

SENSITIVITIES = ("low", "normal", "high")
