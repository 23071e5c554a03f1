"""Removing units from the index so that no trace of them stays."""

from maestro.index import database
from maestro.index.reading import Index
from maestro.index.update import Sync


def remove_units(index: Index, files: list[int]) -> bool:
    """Remove some units from the index and its history.

    Returns:
        False if another command has the index open, so that its journal is cleared only later.
    """
    index.db.execute("PRAGMA secure_delete = ON")
    Sync(index.db).drop(files)
    return database.scrub(index.db)
