import jaxtyping
import pytest


@pytest.fixture
def without_annotation_checks():
    """A user's program does not check annotations, so a wrong shape reaches the function itself."""
    before = jaxtyping.config.jaxtyping_disable
    jaxtyping.config.update("jaxtyping_disable", True)
    yield
    jaxtyping.config.update("jaxtyping_disable", before)
