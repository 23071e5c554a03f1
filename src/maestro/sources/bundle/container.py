"""The container of a bundle: a zip whose manifest has the hash of every other member."""

import contextlib
import hashlib
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import msgspec
from msgspec import Struct

from maestro.errors import BundleError
from maestro.sources.formats.lines import FREE_EXPANSION, MAX_EXPANSION

FORMAT, VERSION = "maestro-bundle", 1
MANIFEST, SESSIONS, EDGES, PAGE = "manifest.json", "sessions.json", "edges.json", "index.html"
FILLER = "filler/"
MAX_MEMBERS = 200_000
MAX_SIZE = 2 << 30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Manifest(Struct, kw_only=True):
    """What a bundle says of itself."""

    format: str = FORMAT
    version: int = VERSION
    root: str
    text: bool = True  # false if only structure and figures were kept
    totals: dict[str, Any] = {}
    removed: dict[str, int] = {}
    stamps: dict[str, str] = {}  # in an archive, the state of each log that it was made from
    files: dict[str, str] = {}  # the SHA-256 of each member


class Entry(Struct, omit_defaults=True):
    """A session, chat or job in ``sessions.json``, and the members that hold its records."""

    node: dict[str, Any]
    breadcrumbs: str = ""
    messages: str = ""  # of a Scout-AI chat, whose lineage ids need them one by one
    holds: list[str] = []  # keys of other nodes' calls that it has copies of
    notices: list[str] = []


class Writer:
    """Writes a bundle. The same content gives the same bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self.zip, self.hashes = zipfile.ZipFile(file, "w"), dict[str, str]()
        self.size = 0

    def add(self, name: str, data: bytes) -> None:
        """Add a member.

        Raises:
            BundleError: The bundle has grown too large to be opened again.
        """
        self.size += len(data)
        if self.size > MAX_SIZE or len(self.hashes) >= MAX_MEMBERS:
            raise BundleError(
                f"this is over the {MAX_SIZE >> 30} GB or {MAX_MEMBERS:,} files that a bundle holds"
            )
        member = zipfile.ZipInfo(name)
        member.external_attr = (stat.S_IFREG | 0o600) << 16
        self.zip.writestr(member, data, zipfile.ZIP_DEFLATED, 3)
        self.hashes[name] = hashlib.sha256(data).hexdigest()
        if (
            short := self.size // MAX_EXPANSION - self.zip.start_dir
        ) >= 0 and self.size > FREE_EXPANSION // 2:
            # Very repetitive content would be refused as a bomb, so the file is filled out.
            filler, zeros = f"{FILLER}{len(self.hashes)}", bytes(2 * short + 65536)
            self.zip.writestr(zipfile.ZipInfo(filler), zeros)
            self.hashes[filler] = hashlib.sha256(zeros).hexdigest()
            self.size += len(zeros)

    def close(self, manifest: Manifest) -> str:
        """Add the manifest, and return the bundle's digest."""
        manifest.files = dict(self.hashes)
        self.add(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        self.zip.close()
        return self.hashes[MANIFEST]


class Bundle:
    """An open bundle whose shape has been checked.

    Attributes:
        manifest: Its manifest.
        digest: The SHA-256 of that.
    """

    def __init__(self, path: str, archive: zipfile.ZipFile) -> None:
        self.path, self.zip = path, archive
        self._check(archive.infolist())
        if MANIFEST not in archive.NameToInfo:
            raise self.refusal(f"it has no {MANIFEST}, so it is not a Maestro bundle")
        data = self.unchecked(MANIFEST)
        self.digest, stated = hashlib.sha256(data).hexdigest(), self.decode(MANIFEST, data, dict)
        if stated.get("format") != FORMAT or not isinstance(stated.get("version"), int):
            raise self.refusal("it is not a Maestro bundle")
        if stated["version"] > VERSION:
            raise self.refusal("it was written by a newer Maestro: upgrade to open it")
        self.manifest: Manifest = self.decode(MANIFEST, data, Manifest)

    def refusal(self, cause: str) -> BundleError:
        """Return the error that names this bundle and a cause."""
        return BundleError(f"{self.path}: {cause}")

    def _check(self, members: list[zipfile.ZipInfo]) -> None:
        if len(members) > MAX_MEMBERS + 2:
            raise self.refusal(f"it has more than {MAX_MEMBERS:,} files")
        room = min(max(FREE_EXPANSION, MAX_EXPANSION * os.path.getsize(self.path)), MAX_SIZE)
        if sum(member.file_size for member in members) > room:
            limit = f"{MAX_EXPANSION}-fold or to more than {MAX_SIZE >> 30} GB"
            raise self.refusal(f"it expands more than {limit}, so it was not opened")
        for member in members:
            name = member.orig_filename.replace("\\", "/")
            outside = name.startswith("/") or name[1:2] == ":" or ".." in name.split("/")
            if outside or stat.S_ISLNK(member.external_attr >> 16):
                raise self.refusal(f"{name[:80]!r} leads outside its folder, so it was not opened")
            if member.flag_bits & 1 or member.compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise self.refusal(f"{name[:80]!r} is encrypted or packed in an unusual way")
            if self.zip.NameToInfo[member.filename] is not member:
                raise self.refusal(f"{name[:80]!r} is in it twice")

    def unchecked(self, name: str) -> bytes:
        """Return a member, whatever its hash."""
        try:
            with self.zip.open(name) as member:  # a size is given so that a false one does no harm
                return member.read(self.zip.getinfo(name).file_size + 1)
        except (KeyError, OSError, *_DAMAGE) as error:
            state = "missing" if isinstance(error, KeyError) else "damaged"
            raise self.refusal(f"{name[:80]} is {state}: get a new copy") from None

    def read(self, name: str) -> bytes:
        """Return a member that is as the manifest says."""
        if hashlib.sha256(data := self.unchecked(name)).hexdigest() != self.manifest.files.get(
            name
        ):
            raise self.refusal(f"{name[:80]} was altered: see maestro verify")
        return data

    def decode(self, name: str, data: bytes, kind: Any) -> Any:
        """Decode a member's JSON."""
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise self.refusal(f"{name[:80]} is damaged ({str(error)[:100]})") from None


@contextlib.contextmanager
def opened(path: str) -> Iterator[Bundle]:
    """Open a bundle. Nothing in it is ever unpacked to disk.

    Raises:
        BundleError: It is damaged, unsafe, too large or no bundle.
    """
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE:
        raise BundleError(f"{path}: it is damaged or not a zip file: get a new copy") from None
    with archive:
        yield Bundle(path, archive)
