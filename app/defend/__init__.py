"""From verdicts to firewall measures."""
