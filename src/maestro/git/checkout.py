"""Which repository a folder belongs to, told from its files alone, without starting a process."""

import os
import re
from typing import NamedTuple

from maestro import paths

_REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]*)"\][^[]*?^\s*url\s*=(.*)$', re.MULTILINE | re.I)
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


class Checkout(NamedTuple):
    """A work tree of a repository.

    Attributes:
        top: The work tree's own folder.
        main: The repository's main work tree, which all its work trees share. For a bare
            repository, the repository's folder.
        git_folder: Where the repository keeps its objects and its configuration.
    """

    top: str
    main: str
    git_folder: str

    def is_shallow(self) -> bool:
        """Tell whether the repository lacks the start of its history."""
        return os.path.exists(os.path.join(self.git_folder, "shallow"))

    def remote(self) -> str:
        """Return the URL of ``origin``, else of the first remote, without any password."""
        config = _read(os.path.join(self.git_folder, "config"))
        urls = {name: url.strip().strip('"') for name, url in _REMOTE.findall(config)}
        url = urls.get("origin") or next(iter(urls.values()), "")
        return _CREDENTIALS.sub("", url)


def find(folder: str) -> Checkout | None:
    """Return the work tree that an absolute path lies in, if any. The path need not exist."""
    if not os.path.isabs(folder):
        return None
    for top in paths.ancestors(folder):
        marker = os.path.join(top, ".git")
        if os.path.isdir(marker):
            return Checkout(top=top, main=top, git_folder=marker)
        if os.path.isfile(marker):
            return _linked(top, marker)
    return None


def _linked(top: str, marker: str) -> Checkout:
    """Follow the ``.git`` file of an added work tree or a submodule."""
    own = os.path.normpath(os.path.join(top, _read(marker).removeprefix("gitdir:").strip()))
    common = _read(os.path.join(own, "commondir")).strip()
    if not common:  # a submodule, which is a repository of its own
        return Checkout(top=top, main=top, git_folder=own)
    shared = os.path.normpath(os.path.join(own, common))
    is_bare = os.path.basename(shared) != ".git"
    return Checkout(top=top, main=shared if is_bare else os.path.dirname(shared), git_folder=shared)


def _read(path: str) -> str:
    try:
        return paths.read_typed(path)
    except (OSError, ValueError):
        return ""
