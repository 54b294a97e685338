"""The papers' models, on flow tables."""
