"""Starts JAX in several processes, on the addresses by which they really reach each other."""

import os
from typing import Any

import jax
from jax.extend.backend import register_backend_factory

from skeljax.cluster import group
from skeljax.cluster.meeting import meet
from skeljax.cluster.relay import relay_to
from skeljax.errors import SkeljaxError

_NEVER = 7 * 24 * 3600  # seconds. The group notices a lost process, so JAX need not


def join(coordinator: str, processes: int, index: int) -> None:
    """Waits for the other processes, and makes their devices JAX's too.

    Args:
        coordinator: The first process's HOST:PORT.
        processes: How many there are.
        index: Which of them this is, from 0.
    """
    host, _, port = coordinator.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise SkeljaxError(
            "to train in several processes, give each the same --coordinator=HOST:PORT, that of process 0"
        )
    if not 0 <= index < processes:
        raise SkeljaxError(f"--process_index is {index}, but must be from 0 to one less than --processes={processes}")
    links, first_address, own_address = meet(host.strip("[]"), int(port), processes, index)
    group.keep_in_touch(links, processes, index)
    with group.together():
        jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
        jax.config.update("jax_check_proxy_envs", False)
        os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112 (gRPC's own spelling)
        jax.distributed.initialize(
            f"127.0.0.1:{relay_to(first_address, int(port))}",
            processes,
            index,
            coordinator_bind_address=f"[{first_address}]:{port}" if ":" in first_address else f"{first_address}:{port}",
            heartbeat_timeout_seconds=_NEVER,
        )
        register_backend_factory("cpu", lambda: _cpu_client(own_address), fail_quietly=False)
        jax.devices()


def _cpu_client(address: str) -> Any:
    """JAX's own, but Gloo listens on this address. JAX has no setting for that, and would use the host's name."""
    from jax._src import distributed, xla_bridge
    from jax._src.lib import _jax

    if jax.config.jax_cpu_collectives_implementation != "gloo":  # type: ignore[attr-defined]
        return xla_bridge.make_cpu_client()
    return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(distributed.global_state.client, hostname=address))
