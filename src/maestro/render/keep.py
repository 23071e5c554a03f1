"""``share``, ``verify``, ``archive`` and ``forget``, for a terminal."""

from collections.abc import Iterator

from maestro.graph.catalog import short_id
from maestro.keep.archive import ArchiveReport
from maestro.keep.forget import ForgetReport
from maestro.keep.privacy import HOMES, TEXT
from maestro.keep.share import ShareReport
from maestro.keep.verify import VerifyReport
from maestro.render.figures import count, plural, when
from maestro.render.sessions import summary
from maestro.render.terminal import columns, fit, paint, table, tilde, wrap

_SHOWN = 20


def share(report: ShareReport) -> Iterator[str]:
    """Say what was written and what was taken out."""
    yield from wrap(
        f"Wrote {report.path}: {plural(report.sessions, 'session')}, {summary(report.totals)}"
    )
    secrets = {kind: n for kind, n in report.removed.items() if kind not in (HOMES, TEXT)}
    kinds = ", ".join(f"{number} {kind}" for kind, number in secrets.items())
    if report.text:
        yield from wrap(f"Secrets masked: {kinds or 'none found'}")
        yield f"Home folders made anonymous: {report.removed.get(HOMES, 0):,}"
        yield from wrap(
            "Prompts, code and tool output are in it: look before you send it.", style="dim"
        )
    else:
        yield from wrap("Removed: every prompt, reply, argument, result, diff, path and label")
    if report.digest:
        yield f"Digest {report.digest}"


def verify(report: VerifyReport) -> Iterator[str]:
    """Draw a bundle's state and its digest."""
    if report.ok:
        yield f"{paint('Intact', 'green')}: {plural(report.files, 'file')} and the totals match the manifest"
    else:
        yield paint("Altered", "red")
    for one in report.altered:
        yield from wrap(f"{fit(one.name, 200)}: {one.problem}", "  ")
    if report.totals:
        yield f"Totals {summary(report.totals)}"
    if report.ok:
        yield f"Digest {report.digest}"
        yield paint(
            "Compare the digest with the sender's, by another route than the file's.", "dim"
        )


def archive(report: ArchiveReport) -> Iterator[str]:
    """Say how much was archived."""
    size = f" ({count(report.bytes)}B)" * bool(report.bytes)
    yield f"Archived {plural(len(report.archived), 'task')}{size}; {report.unchanged:,} unchanged"
    yield paint(fit(tilde(report.folder), columns(), keep_end=True), "dim")


def forget(report: ForgetReport) -> Iterator[str]:
    """Draw what would go."""
    if not report.sessions:
        yield "Nothing is that old."
        return
    rows = (
        [short_id(one.id), when(one.last_active), one.label] for one in report.sessions[:_SHOWN]
    )
    yield from table(("ID", "LAST ACTIVE", "TASK"), rows, flexible=2)
    yield from _more(len(report.sessions))
    yield ""
    yield "This removes:"
    yield f"  the prompts and usage of {plural(len(report.index_entries), 'file')} from the index"
    yield "  the text index, which the next search builds again"
    yield from ("  " + fit(tilde(path), columns() - 2, True) for path in report.files[:_SHOWN])
    yield from _more(len(report.files))
    if report.logs:
        yield ""
        yield from wrap("Agents' own files stay, and are read again for as long as they exist:")
        yield from ("  " + fit(tilde(path), columns() - 2, True) for path in report.logs[:_SHOWN])
        yield from _more(len(report.logs))


def _more(total: int) -> list[str]:
    return [f"  and {total - _SHOWN:,} more, which --json lists"] * (total > _SHOWN)
