"""Turning any object into data that JSON can hold, without changing or using up the object."""

import dataclasses
import enum
import math
import os
from collections.abc import Mapping
from datetime import date, time
from typing import Any

_DEEPEST = 40
_MOST = 200_000  # values, so that a huge or much-shared structure cannot stall the host


def plain(value: Any) -> Any:
    """Return a deep copy made of dictionaries, lists, strings, numbers, booleans and None."""
    return value if type(value) is str or value is None else _Walk().visit(value)


def describe(error: BaseException | str | None) -> str | None:
    """Name an exception and give its message."""
    if not isinstance(error, BaseException):
        return None if error is None else str(error)
    try:
        message = str(error)
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}".removesuffix(": ")


class _Walk:
    def __init__(self) -> None:
        self.above: set[int] = set()
        self.room = _MOST

    def visit(self, value: Any) -> Any:
        self.room -= 1
        kind = type(value)
        if kind is str or kind is bool or value is None or (kind is int and abs(value) < 1 << 63):
            return value
        if id(value) in self.above or len(self.above) >= _DEEPEST or self.room < 0:
            return f"<{kind.__name__} left out>"
        self.above.add(id(value))
        try:
            return self.convert(value)
        except Exception:
            return f"<{kind.__name__}>"
        finally:
            self.above.discard(id(value))

    def convert(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): self.visit(item) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [self.visit(item) for item in value]
        if isinstance(value, enum.Enum):
            return self.visit(value.value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)
        if isinstance(value, bytes | bytearray):
            try:
                return value.decode()
            except UnicodeDecodeError:
                return f"<{len(value)} bytes>"
        if isinstance(value, date | time):
            return value.isoformat()
        if isinstance(value, str | os.PathLike):
            return str(value)[:]
        if isinstance(value, BaseException):
            return describe(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {f.name: self.visit(getattr(value, f.name)) for f in dataclasses.fields(value)}
        if hasattr(type(value), "model_dump"):
            return self.visit(value.model_dump(warnings=False))
        if type(value).__name__ == "SimpleNamespace":
            return self.visit(vars(value))
        return repr(value)
