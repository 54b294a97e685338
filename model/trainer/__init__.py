"""The one trainer behind the live model and the flow-table models."""
