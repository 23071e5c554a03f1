"""``maestro share``, ``verify``, ``archive`` and ``forget``."""

import sys
from argparse import Namespace

from maestro import clock, sources
from maestro.commands import common
from maestro.errors import MaestroError, MissingExtraError, TargetError, UsageError
from maestro.graph.workspace import Workspace
from maestro.keep import forget
from maestro.keep.archive import archive
from maestro.keep.share import Page, share
from maestro.keep.verify import verify
from maestro.render import keep as draw
from maestro.render.terminal import fail


def handle_share(args: Namespace) -> None:
    """Write a task as a bundle or a page."""
    page: Page | None = None
    try:
        with common.needing("sharing as HTML", "web"):
            from maestro.web.offline import page
    except MissingExtraError:
        if not args.output.lower().endswith(".zip"):
            raise
    report = common.ask(
        args, lambda s: share(s, args.target, args.output, not args.no_text, page), args.target
    )
    common.show(args, report, draw.share)


def handle_verify(args: Namespace) -> int:
    """Check a bundle."""
    common.show(args, report := verify(args.file), draw.verify)
    if report.ok:
        return 0
    return fail(f"{args.file} was altered ({report.altered[0].name}): get a new copy")


def _own(args: Namespace) -> str | None:
    """Return the id of a target, which must be in the user's own index."""
    if args.target is None:
        return None
    if any(sources.traits(unit.source).is_archive for unit in sources.identify(args.target)):
        raise TargetError(f"{args.target} is a bundle: name a session of your own")
    id_ = common.ask(args, lambda space: space.resolve(args.target), args.target)
    if not common.ask(args, lambda space: id_ in space.catalog.nodes):
        raise TargetError(
            f"{args.target} is outside the folders that Maestro indexes: see maestro doctor"
        )
    return id_


def handle_archive(args: Namespace) -> None:
    """Keep tasks as bundles."""
    filters, target = common.filters(args), _own(args)
    with common.progress_bar("Archiving") as progress:
        report = common.ask(
            args, lambda s: common.hint_if_empty(s, archive(s, target, filters, progress))
        )
    if report.archived:  # index them now, so that the next command is quick
        report.warnings += common.ask(
            args, lambda s: [p for p in s.problems if p not in report.warnings]
        )
    common.show(args, report, draw.archive)


def handle_forget(args: Namespace) -> None:
    """Show what would go, and remove it if the user agrees."""
    if (args.target is None) == (args.older_than is None):
        raise UsageError("give either a TARGET or --older-than")
    before, target = (
        clock.bound(args.older_than, None) if args.older_than is not None else 0,
        _own(args),
    )
    report = common.ask(args, lambda space: forget.plan(space, target, before))
    acting, told = bool(report.sessions) and not args.dry_run, len(report.warnings)
    if not (args.json and acting and args.yes):
        common.show(args, report, draw.forget)
    if not acting:
        return
    if not args.yes and (args.json or not _agrees()):
        raise MaestroError("nothing was removed: answer y, or pass --yes")

    def remove(space: Workspace) -> forget.ForgetReport:
        return forget.carry_out(space, report)

    common.ask(args, remove)
    if args.json:
        common.show(args, report, draw.forget)
    else:
        print("Removed.")
        common.warn(report.warnings[told:])


def _agrees() -> bool:
    if not sys.stdin:
        return False
    print(
        "Remove these? [y/N] ", end="" if sys.stdin.isatty() else "\n", file=sys.stderr, flush=True
    )
    return sys.stdin.readline().strip().lower() in ("y", "yes")
