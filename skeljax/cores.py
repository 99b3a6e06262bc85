"""How much of the machine this process may use."""


def available_cores() -> int:
    """The logical cores left by the affinity mask and by a container's CPU quota."""
    from loky import cpu_count  # imported late, as it loads all of multiprocessing

    return int(cpu_count())
