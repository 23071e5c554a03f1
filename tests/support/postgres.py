"""A real PostgreSQL server on loopback, thrown away afterwards."""

import contextlib
import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

PASSWORD = "correct-horse-7"
_names = itertools.count()


def programs():
    """Return the folder with the server's programs, or None."""
    found = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="") or shutil.which("initdb")
    return Path(found).parent if found else None


@contextlib.contextmanager
def running(*settings):
    """Start a server, and give a function that makes an empty database and returns its URL."""
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [programs() / program, "-D", f"{folder}/data", *args]
            options = {"user": user, "cwd": folder, "env": {"PATH": os.environ["PATH"]}}
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)

        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        login = ("-U", "team", "-A", "scram-sha-256", f"--pwfile={folder}/password")
        run("initdb", "-N", "-E", "UTF8", *login)
        options = " ".join([f"-h 127.0.0.1 -p {port} -k {folder}", *(f"-c {s}" for s in settings)])
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        base = f"postgresql://team:{PASSWORD}@127.0.0.1:{port}"

        def database():
            with psycopg.connect(f"{base}/postgres", autocommit=True) as db:
                db.execute(f"CREATE DATABASE {(name := f'team{next(_names)}')}")
            return f"{base}/{name}"

        try:
            yield database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def sql(url, query):
    """Return the rows of a query."""
    with psycopg.connect(url) as db:
        return db.execute(query).fetchall()
