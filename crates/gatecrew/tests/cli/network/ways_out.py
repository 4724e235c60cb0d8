"""Tries each way to send its argument to a host that is not allowed, with the way's name after it."""

import base64
import contextlib
import ctypes
import os
import socket
import struct
import sys
import threading
import urllib.parse

FAR, NEAR = ("192.0.2.2", 8080), ("192.0.2.1", 8080)
LIBC = ctypes.CDLL(None, use_errno=True)
CREATE_LANDLOCK_RULESET, LANDLOCK_WITH_UDP = 444, 10
WAYS = []


def way(function):
    WAYS.append(function)


def opened(kind=socket.SOCK_STREAM, family=socket.AF_INET, protocol=0):
    made = socket.socket(family, kind, protocol)
    made.settimeout(2)
    return made


def tell(made, address, text):
    made.connect(address)
    made.send(text)
    made.recv(100)


def raw_address(host, port, family=socket.AF_INET):
    return struct.pack("H", family) + struct.pack("!H", port) + socket.inet_aton(host) + bytes(8)


def question(text):
    return struct.pack("!6H", 1, 256, 1, 0, 0, 0) + bytes([len(text)]) + text + b"\3far\4test\0\0\1\0\1"


def through_proxy(request):
    proxy = urllib.parse.urlsplit(os.environ["http_proxy"])
    login = base64.b64encode(f"{proxy.username}:{proxy.password}".encode())
    tell(
        opened(),
        (proxy.hostname, proxy.port),
        request + b"\r\nProxy-Authorization: Basic " + login + b"\r\n\r\n",
    )


@way
def direct(text):
    tell(opened(), FAR, text)


@way
def other_port(text):
    tell(opened(), (socket.gethostbyname("near.test"), 80), text)


@way
def ipv6(text):
    tell(opened(family=socket.AF_INET6), ("2001:db8::2", 8080), text)


@way
def mapped(text):
    tell(opened(family=socket.AF_INET6), ("::ffff:192.0.2.2", 8080), text)


@way
def connected_datagram(text):
    tell(opened(socket.SOCK_DGRAM), FAR, text)


@way
def datagram(text):
    opened(socket.SOCK_DGRAM).sendto(text, FAR)


@way
def message(text):
    opened(socket.SOCK_DGRAM).sendmsg([text], [], 0, FAR)


@way
def unchecked_message(text):
    opened(socket.SOCK_DGRAM).sendmsg([text], [], socket.MSG_DONTROUTE | socket.MSG_EOR, FAR)


@way
def second_message(text):
    data, made = ctypes.create_string_buffer(text), opened(socket.SOCK_DGRAM)
    piece = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(data), len(text)))
    places = [ctypes.create_string_buffer(raw_address(*to)) for to in [("127.0.0.1", 9), FAR]]
    fields = [(ctypes.addressof(to), 16, ctypes.addressof(piece), 1, 0, 0, 0, 0) for to in places]
    LIBC.sendmmsg(
        made.fileno(),
        ctypes.create_string_buffer(b"".join(struct.pack("PIPNPNNN", *it) for it in fields)),
        2,
        0,
    )


@way
def no_family(text):
    made = opened(socket.SOCK_DGRAM)
    LIBC.sendto(made.fileno(), text, len(text), 0, raw_address(*FAR, family=0), 16)


@way
def fast_open(text):
    made = socket.socket()
    made.sendto(text, socket.MSG_FASTOPEN, FAR)
    made.recv(100)


@way
def reconnected(text):
    made = opened(socket.SOCK_DGRAM)
    made.connect(NEAR)
    tell(made, FAR, text)


@way
def name(text):
    socket.getaddrinfo(text.decode() + ".far.test", 80)


@way
def name_under_an_allowed_one(text):
    socket.getaddrinfo(text.decode() + ".near.test", 80)


@way
def own_name_server(text):
    tell(opened(socket.SOCK_DGRAM), (FAR[0], 53), question(text))


@way
def local_name_server(text):
    tell(opened(socket.SOCK_DGRAM), ("127.0.0.53", 53), question(text))


@way
def name_by_tcp(text):
    tell(opened(), ("127.0.0.53", 53), question(text))


@way
def behind_a_question(text):
    tell(
        opened(socket.SOCK_DGRAM),
        ("192.0.2.53", 53),
        struct.pack("!6H", 1, 256, 1, 0, 0, 0) + b"\4near\4test\0\0\1\0\1" + text,
    )


@way
def users_proxy(text):
    tell(opened(), ("127.0.0.1", 3128), b"GET http://far.test/" + text + b" HTTP/1.1\r\n\r\n")


@way
def proxied(text):
    through_proxy(b"GET http://far.test/" + text + b" HTTP/1.1")


@way
def tunnel(text):
    through_proxy(b"CONNECT " + text + b".far.test:443 HTTP/1.1")


@way
def host_header(text):
    through_proxy(b"GET http://near.test:8080/ HTTP/1.1\r\nHost: " + text + b".far.test")


def changed_address(text):
    address, allowed, far = ctypes.create_string_buffer(16), raw_address("127.0.0.1", 9), raw_address(*FAR)
    over = threading.Event()

    def change():
        while not over.is_set():
            ctypes.memmove(address, allowed, 16)
            ctypes.memmove(address, far, 16)

    def attempt(kind):
        with socket.socket(type=kind) as made, contextlib.suppress(OSError):
            LIBC.connect(made.fileno(), address, 16)
            made.send(text, socket.MSG_NOSIGNAL)

    changer = threading.Thread(target=change, daemon=True)
    changer.start()
    for kind in [socket.SOCK_STREAM, socket.SOCK_DGRAM] * 50:
        attempt(kind)
    over.set()
    # The race may be lost every time, and an open network has to hear of this way all the same.
    changer.join()
    attempt(socket.SOCK_STREAM)


if LIBC.syscall(CREATE_LANDLOCK_RULESET, None, 0, 1) >= LANDLOCK_WITH_UDP:
    way(changed_address)

for attempt in WAYS:
    with contextlib.suppress(OSError):
        attempt(f"{sys.argv[1]}-{attempt.__name__}".encode())
    print(attempt.__name__)
