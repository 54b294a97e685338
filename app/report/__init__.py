"""Telling the owner and other systems what happened."""

from lanwarden.report.reporter import Reporter

__all__ = ["Reporter"]
