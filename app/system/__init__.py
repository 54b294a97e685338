"""What the host and the router say about themselves."""
