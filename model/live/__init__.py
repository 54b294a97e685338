"""The live model, on captures."""
