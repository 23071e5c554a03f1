"""Reaching the team's database. No message from here has its password in it."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from maestro.errors import MaestroError, UsageError

Connection = psycopg.Connection[tuple[Any, ...]]
# Any other @ or / would make libpq take part of a password for the host, and then print it.
_URL = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?[^@/]*(?:/[^@?]*)?(?:\?.*)?", re.DOTALL)
_AMBIGUOUS = re.compile(r"://[^@/]*:(?!\d*/)[^@]*/.*@", re.DOTALL)


@contextlib.contextmanager
def opened(url: str) -> Iterator[Connection]:
    """Connect, and turn whatever goes wrong with the database into one line.

    Raises:
        MaestroError: The address cannot be read, or the database fails.
    """
    url = re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url.strip())
    try:
        if "://" in url and (not _URL.fullmatch(url) or _AMBIGUOUS.search(url)):
            raise ValueError
        given: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        raise UsageError(
            "the database's address cannot be read: write postgresql://USER@HOST:PORT/NAME, "
            "and percent-encode any password or put it in PGPASSWORD"
        ) from None
    defaults: dict[str, Any] = {"application_name": "maestro", "client_encoding": "UTF8"}
    defaults |= {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": 10}
    try:
        with psycopg.connect(make_conninfo(**(defaults | given)), autocommit=True) as db:
            yield db
    except (psycopg.Error, UnicodeError) as error:
        said = " ".join(str(error).partition("\n")[0].split())
        for secret in filter(
            None, (given.get("password"), given.get("sslpassword"), os.environ.get("PGPASSWORD"))
        ):
            said = said.replace(str(secret), "***")
        raise MaestroError(
            f"the team database: {said}; nothing was changed, so mend that and try again"
        ) from None


def name(db: Connection) -> str:
    """Return which database this is."""
    return f"{db.info.host}:{db.info.port}/{db.info.dbname}"
