"""How much of the machine this process may use."""


def available_cores() -> int:
    """The logical cores left by the affinity mask and by a container's CPU quota."""
    from joblib import cpu_count  # takes a tenth of a second to import

    return int(cpu_count())
