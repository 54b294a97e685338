"""The dashboard."""

from collections.abc import Sequence
from pathlib import Path
from socket import socket


def serve(sockets: Sequence[socket], state_dir: Path, demo: bool = False) -> None:
    """Serve on sockets that are already bound, until the process ends."""
    from lanwarden.web import app, server  # the sensor and the CLI import this package too, and need no Flask

    server.run(app.create_app(state_dir, demo), sockets)
