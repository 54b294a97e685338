"""Training, evaluation, export, and the shipped models."""
