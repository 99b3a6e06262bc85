"""Holds every function of the package to the shapes that its annotations give, while tests run.

A call is checked once it has returned, so a function still gets to refuse a wrong shape in its own words.
"""

import functools
import importlib
import inspect
import pkgutil
import re
import types
import typing

import jaxtyping

import skeljax


def check_all_annotations():
    names = [module.name for module in pkgutil.walk_packages(skeljax.__path__, "skeljax.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith((".__main__", ".export"))]
    classes = {value for module in modules for value in vars(module).values() if _is_ours(value, type)}
    for owner in (*modules, *classes):
        for name, value in list(vars(owner).items()):
            if _is_ours(value, types.FunctionType) and name not in ("__init__", "__new__"):
                setattr(owner, name, checked(value))


@functools.cache
def checked(function):
    """The function, raising TypeError after a call whose arrays, the result included, do not fit its annotations."""
    annotated = {name: options for name, hint in function.__annotations__.items() if (options := _arrays(hint))}
    if not annotated:
        return function
    parameters, passed = list(inspect.signature(function).parameters), set()

    @functools.wraps(function)
    def checking(*args, **kwargs):
        result = function(*args, **kwargs)
        values = dict(zip(parameters, args, strict=False)) | kwargs | {"return": result}
        arrays = [
            (name, hint, value)
            for name, parts in annotated.items()
            for index, hint in parts
            if hasattr(value := _part(values.get(name), index), "dtype")
        ]
        if (shapes := tuple((name, value.shape) for name, _, value in arrays)) not in passed:
            with jaxtyping.jaxtyped("context"):
                for name, hint, value in arrays:
                    if not isinstance(value, hint):
                        raise TypeError(f"{function.__qualname__}: {name} is {value.shape}, not {hint.dim_str!r}")
            passed.add(shapes)
        return result

    return checking


def _part(value, index):
    return value if index is None or value is None else value[index]


def _is_ours(value, kind):
    return isinstance(value, kind) and value.__module__.startswith("skeljax.")


def _arrays(hint):
    """The array annotations in a hint, each with its place if the hint is a tuple. Only their shapes count."""
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is tuple:
        return [(index, part) for index, item in enumerate(arguments) for place, part in _arrays(item) if place is None]
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        arrays = [part for item in arguments for part in _arrays(item)]
        return arrays[:1] if len({getattr(item, "dim_str", None) for item in arguments} - {None}) == 1 else []
    if isinstance(hint, type) and issubclass(hint, jaxtyping.AbstractArray) and hint.dtype is not jaxtyping.Key:
        sizes = re.sub(r"\S*\w[*+/-]\S+", "_", hint.dim_str)  # a size that is worked out from others may be any
        return [(None, jaxtyping.Shaped[typing.Any, sizes])]
    return []
