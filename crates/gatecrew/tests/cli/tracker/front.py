"""Serves the given port of loopback over TLS on another, which it prints, until its input ends."""

import contextlib
import socket
import ssl
import sys
import threading

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("signed.pem", "forge.key")
listener = socket.create_server(("127.0.0.1", 0))


def relay(client):
    with (
        client.makefile("rb") as request,
        socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as service,
    ):
        length = 0
        while (line := request.readline()).strip():
            service.sendall(line)
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
        service.sendall(line + request.read(length))
        while reply := service.recv(65536):
            client.sendall(reply)


def serve():
    while True:
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(listener.accept()[0], server_side=True) as client,
        ):
            relay(client)


threading.Thread(target=serve, daemon=True).start()
print(listener.getsockname()[1], flush=True)
sys.stdin.read()
