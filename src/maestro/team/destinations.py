"""The team databases that this machine has pushed to, so that ``forget`` can name them."""

import msgspec

from maestro import paths


class _Destinations(msgspec.Struct):
    version: int
    databases: list[str]


def pushed_to() -> list[str]:
    """Return each database as ``HOST:PORT/NAME``. No user and no password is kept."""
    try:
        with open(paths.home("pushed.json"), "rb") as file:
            return msgspec.json.decode(file.read(), type=_Destinations).databases
    except (OSError, msgspec.DecodeError):
        return []


def remember(database: str) -> None:
    """Add a database to the list.

    Raises:
        OSError: The list cannot be written.
    """
    known = pushed_to()
    if database not in known:
        with paths.replacing(paths.home("pushed.json")) as file:
            file.write(msgspec.json.encode(_Destinations(version=1, databases=[*known, database])))
