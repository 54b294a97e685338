"""Protocol facts read from the few payloads worth reading."""
