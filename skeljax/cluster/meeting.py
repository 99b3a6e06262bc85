"""The processes find each other before JAX starts, which shows each the address by which the others reach it.

A host's name will not do for that: Debian and Ubuntu map a machine's own name to 127.0.1.1.
"""

import contextlib
import ipaddress
import os
import socket
import time
from typing import Any, NamedTuple

from skeljax.cluster.link import Link
from skeljax.errors import SkeljaxError

WAIT_SECONDS = 45  # for the others to arrive
_GREETING_SECONDS = 5  # for whatever has connected to say which process it is


class Meeting(NamedTuple):
    """What a process knows once all have arrived."""

    links: dict[int, Link]  # by process. The first has one to each other, and each other has one to the first
    first_address: str  # of the first process's machine
    own_address: str


def meet(host: str, port: int, processes: int, index: int) -> Meeting:
    """Waits for all the processes. If one is missing or does not fit, each of the others raises the same error.

    Args:
        host: The first process's machine.
        port: The port on which it waits.
        processes: How many there are.
        index: Which of them this is, from 0.
    """
    try:
        family, *_, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
    except (OSError, UnicodeError):
        raise SkeljaxError(f"--coordinator names {host}, which this machine cannot find; give its IP address") from None
    if index:
        return _visit(host, port, {"index": index, "processes": processes})
    address = str(place[0])
    # A name that leads to loopback here, but is not loopback's own, leads other machines to some other address.
    is_named_for_others = _is_loopback(address) and host not in ("localhost", address)
    try:
        server = socket.create_server(("" if is_named_for_others else address, port), family=family)
    except OSError as error:
        raise SkeljaxError(
            f"cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}); "
            "--coordinator must name the machine of process 0, and a port that is free there"
        ) from None
    with server:
        links = _welcome(server, processes)
    own = min((link.own_address for link in links.values()), key=_is_loopback, default=address)
    for link in links.values():
        link.send({"address": own})
    return Meeting(links, own, own)


def _welcome(server: socket.socket, processes: int) -> dict[int, Link]:
    links: dict[int, Link] = {}
    deadline = time.monotonic() + WAIT_SECONDS
    while missing := [index for index in range(1, processes) if index not in links]:
        try:
            server.settimeout(max(deadline - time.monotonic(), 0.001))
            link = Link(server.accept()[0])
        except TimeoutError:
            raise _refusal(list(links.values()), _absent(missing)) from None
        try:
            greeting = link.receive(_GREETING_SECONDS)
            index, expected = greeting["index"], greeting["processes"]
        except (OSError, KeyError):  # not one of ours
            link.close()
            continue
        if expected != processes:
            problem = f"--processes is {processes} for process 0 and {expected} for process {index}; give all the same"
            raise _refusal([*links.values(), link], problem)
        if index not in missing:
            raise _refusal([*links.values(), link], f"two processes have --process_index={index}; give each its own")
        links[index] = link
    return links


def _visit(host: str, port: int, greeting: dict[str, Any]) -> Meeting:
    link = _connect(host, port)
    link.send(greeting)
    try:
        answer = link.receive(WAIT_SECONDS + _GREETING_SECONDS)
    except OSError:
        answer = {}
    if "address" not in answer:
        link.close()
        raise SkeljaxError(
            answer.get(
                "refusal", f"process 0 at {host}:{port} has stopped, or is another program; start them all again"
            )
        )
    # On the first process's own machine, the link is a loopback one, whose address is of no use to other machines.
    return Meeting(
        {0: link}, answer["address"], answer["address"] if _is_loopback(link.own_address) else link.own_address
    )


def _connect(host: str, port: int) -> Link:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            return Link(socket.create_connection((host, port), timeout=2))
        time.sleep(0.1)
    raise SkeljaxError(
        f"process 0 did not answer at {host}:{port} within {WAIT_SECONDS} seconds; "
        "start all the processes together, and let the machines reach each other through any firewall"
    )


def _absent(missing: list[int]) -> str:
    return (
        f"process {', '.join(map(str, missing))} did not arrive within {WAIT_SECONDS} seconds; "
        "start all the processes together, each with the same --coordinator and its own --process_index"
    )


def _refusal(links: list[Link], problem: str) -> SkeljaxError:
    """Tells those that have arrived, and gives the error to raise here."""
    for link in links:
        link.send({"refusal": problem})
        link.close()
    return SkeljaxError(problem)


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback
