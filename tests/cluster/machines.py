"""Two machines made of Linux namespaces, joined by a veth pair. Each maps its own name to 127.0.1.1, as Debian does.

The namespaces have no names and no way out, need no root, and end with the processes that hold them.
"""

import contextlib
import shutil
import subprocess
import sys

import pytest

ADDRESSES = ("192.0.2.1", "192.0.2.2")
_OWN = ("--net", "--uts", "--mount")


class Machine:
    def __init__(self, holder):
        self.pid = str(holder.pid)
        self.as_its_user = ["nsenter", "--target", self.pid, "--user", "--preserve-credentials"]
        self.enter = [*self.as_its_user, *_OWN, "--wd"]

    def run(self, script):
        subprocess.run([*self.enter, "sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"], check=True)


@contextlib.contextmanager
def two_machines(folder):
    """Gives `node0` and `node1`, or skips the test where they cannot be made."""
    if sys.platform != "linux" or not all(shutil.which(tool) for tool in ("unshare", "nsenter")):
        pytest.skip("network namespaces need Linux, with unshare and nsenter")
    with contextlib.ExitStack() as stack:
        first = _hold(stack, ["unshare", "--user", "--map-root-user", *_OWN])
        machines = first, _hold(stack, [*first.as_its_user, "unshare", *_OWN])
        try:
            first.run(f"ip link add name cable type veth peer name cable netns {machines[1].pid}")
        except subprocess.CalledProcessError:
            pytest.skip("a veth pair cannot be made here; it needs iproute2 and the kernel's veth module")
        for own, machine in enumerate(machines):
            hosts = folder / f"hosts{own}"
            hosts.write_text(f"127.0.0.1 localhost\n127.0.1.1 node{own}\n{ADDRESSES[1 - own]} node{1 - own}\n")
            machine.run(
                f"hostname node{own}; mount --bind '{hosts}' /etc/hosts; ip link set lo up; "
                f"ip address add {ADDRESSES[own]}/24 dev cable; ip link set cable up"
            )
        yield machines


def _hold(stack, command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    holder = stack.enter_context(subprocess.Popen([*command, "sh", "-c", "echo ready; exec cat"], text=True, **pipes))
    if not holder.stdout.readline():
        pytest.skip(f"network namespaces cannot be made here ({holder.stderr.read().strip()})")
    return Machine(holder)
