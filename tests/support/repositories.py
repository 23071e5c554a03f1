"""Real git repositories, with commits at the times that logs give."""

import os
import subprocess
from pathlib import Path

from tests.support.logs import START


def code(name, count=6):
    """Return distinctive lines that no other name gives."""
    return "".join(f"{name}_value_{n} = compute_{name}({n})\n" for n in range(count))


class Repository:
    """A repository whose first commit, a day before any log, is unlike any other's."""

    def __init__(self, folder, *, new=True):
        self.folder = Path(folder)
        if new:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.git("init", "-q", "-b", "main")
            self.commit(f"Start {folder}", START - 86_400, {"LICENSE": "Sample data\n"})

    def git(self, *words, time=START):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time)} +0000")
        who = ("-c", "user.name=Sample", "-c", "user.email=sample@example.com")
        command = ["git", *who, *map(str, words)]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | dates, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return done.stdout.strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def save(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, message, time, files=None, *flags):
        """Commit all that has changed, as a person would, and return the SHA."""
        self.save(files or {})
        self.git("add", "--all")
        self.printed = self.git("commit", "--allow-empty", "-m", message, *flags, time=time)
        return self.head

    def write(self, log, name, text):
        """Have a Claude Code session write a file."""
        path = self.folder / name
        log.write(name, text, path.read_text() if path.exists() else None)
        self.save({name: text})
        return log

    def commit_in(self, log, message, *flags):
        """Have a Claude Code session commit, and return the SHA."""
        call = log.use("Bash", {"command": f"git commit {' '.join(flags)} -am '{message}'"})
        sha = self.commit(message, log.time + 1, None, *flags)
        log.result(call, self.printed)
        return sha

    def clone(self, folder, *flags):
        self.git("clone", "-q", *flags, self.folder.as_uri(), folder)
        return Repository(folder, new=False)
