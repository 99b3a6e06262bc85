import signal

import pytest

from skeljax.training.interrupts import deferred_interrupts


@pytest.fixture
def handled():
    """The signals that have reached a program's own handler of SIGTERM."""
    numbers = []
    before = signal.signal(signal.SIGTERM, lambda number, _: numbers.append(number))
    yield numbers
    signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize("signals", [1, 2])
def test_the_first_sigterm_reaches_a_programs_handler_after_the_block_and_a_second_at_once(signals, handled):
    seen = []
    with pytest.raises(KeyboardInterrupt), deferred_interrupts() as is_interrupted:
        seen.append(is_interrupted())
        for _ in range(signals):
            signal.raise_signal(signal.SIGTERM)
        seen += [is_interrupted(), len(handled)]
    assert (seen, handled) == ([False, True, signals - 1], [signal.SIGTERM] * signals)
