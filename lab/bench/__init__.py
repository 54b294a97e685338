"""Speed and size, measured through the commands that users run."""
