"""Checking an estimator's options against the annotations of its constructor."""

from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter, ValidationError


def check_options(estimator: object) -> None:
    """Raise a ValueError that names the first option with a value that cannot be used."""
    for name, adapter in _adapters(type(estimator).__init__).items():
        given = getattr(estimator, name)
        value = given.item() if isinstance(given, np.generic) else given
        try:
            read = adapter.validate_python(value)
            if isinstance(value, str | float) and type(read) is not type(value):
                adapter.validate_python(value, strict=True)  # "16" and 16.0 are not the int 16
        except ValidationError as error:
            reasons = " or ".join(dict.fromkeys(one["msg"] for one in error.errors()))
            raise ValueError(f"{type(estimator).__name__}({name}={given!r}): {reasons}") from None


@cache
def _adapters(constructor: Any) -> dict[str, TypeAdapter[Any]]:
    if not getattr(constructor, "__module__", "").startswith("textcat_cli."):
        return {}  # a user's own constructor may take anything, whatever its annotations say
    hints = get_type_hints(constructor, include_extras=True)
    return {name: TypeAdapter(hint) for name, hint in hints.items() if name != "return"}
