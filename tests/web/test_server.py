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


def test_malformed_and_oversized_requests_are_refused(stage):
    address = stage.serve().removeprefix("http://")
    for headers, status in (({"Host": "["}, 400), ({"Content-Length": "1000000000"}, 413)):
        with closing(HTTPConnection(address, timeout=20)) as connection:
            connection.request("POST", "/sign-in", headers=headers)
            assert connection.getresponse().status == status
