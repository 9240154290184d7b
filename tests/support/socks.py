"""A SOCKS5 proxy on loopback that leads to one server, whatever address it is asked for."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class StandInProxy:
    def __init__(self, port):
        self.port_behind = port
        self.connections = 0
        self.speaks_socks = True
        self._server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._server.daemon_threads, self._server.proxy = True, self
        self.address = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        proxy, client = self.server.proxy, self.request
        client.recv(512)  # the ways in which the client can sign in
        if not proxy.speaks_socks:
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            return
        client.sendall(b"\5\0")
        client.recv(512)  # where it wants to go
        client.sendall(b"\5\0\0\1" + bytes(6))
        proxy.connections += 1
        with (
            suppress(OSError),
            socket.create_connection(("127.0.0.1", proxy.port_behind)) as server,
        ):
            other = {client: server, server: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)
