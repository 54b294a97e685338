import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from lanwarden.web.server import MAX_CONNECTIONS


def test_idle_connections_from_one_address_do_not_keep_another_out(stage):
    host, port = stage.serve().removeprefix("http://").split(":")
    with ExitStack() as held, closing(HTTPConnection(host, int(port), timeout=20)) as owner:

        def status():
            owner.request("GET", "/sign-in")
            with owner.getresponse() as response:
                response.read()
                return response.status

        assert status() == 200
        for _ in range(3 * MAX_CONNECTIONS):
            held.enter_context(socket.create_connection((host, port), 20, source_address=("127.0.0.2", 0)))
        assert status() == 200
        owner.close()
        assert status() == 200
