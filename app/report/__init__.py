"""Telling the owner and other systems what happened."""
