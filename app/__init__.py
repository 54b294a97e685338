"""Lanwarden: an intrusion detector and blocker for home and IoT networks."""

import os

__version__ = "0.1.0"

# onnxruntime would otherwise report to its makers, and nothing may leave the device unasked.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
