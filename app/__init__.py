"""Lanwarden: an intrusion detector and blocker for home and IoT networks."""

__version__ = "0.1.0"
