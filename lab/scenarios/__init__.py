"""Seeded scripts of attacks and of benign traffic that resembles them."""
