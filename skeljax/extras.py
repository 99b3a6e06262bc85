"""The optional extras, and the one error that says which to install."""

from importlib.util import find_spec

from skeljax.errors import SkeljaxError


def require_modules(*modules: str, extra: str, purpose: str) -> None:
    """Refuses to go on if one of these modules is not installed. It imports none of them.

    Args:
        *modules: Their names.
        extra: The extra that installs them.
        purpose: What they are needed for, as the start of a sentence.

    >>> require_modules("absent_module", extra="onnx", purpose="export")
    Traceback (most recent call last):
    skeljax.errors.SkeljaxError: export needs the extra `onnx`: pip install "skeljax[onnx]"
    """
    if not all(map(find_spec, modules)):
        # Double quotes work in every shell, Windows' included.
        raise SkeljaxError(f'{purpose} needs the extra `{extra}`: pip install "skeljax[{extra}]"')
