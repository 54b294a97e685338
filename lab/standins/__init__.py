"""Small, harmless clients and servers for what Debian has no program for. None runs what it receives."""
