"""``maestro commits``."""

import os
from argparse import Namespace

from maestro.commands import common
from maestro.errors import UsageError
from maestro.git.repository import Repository
from maestro.reports.commits import commits


def handle_commits(args: Namespace) -> None:
    """Show the work behind the commits of the repository that the working folder is in."""
    if args.markdown and args.json:
        raise UsageError("give --markdown or --json, but not both")
    filters = common.filters(args)
    repository = Repository.with_history(os.getcwd())
    report = common.ask(
        args,
        lambda space: common.hint_if_empty(space, commits(space, repository, args.range, filters)),
    )
    names_one_commit = args.range and ".." not in args.range and len(report.commits) == 1
    if args.markdown:
        draw = common.drawing("commits_markdown", "summary")
    elif args.by == "pr":
        draw = common.drawing("commits", "by_pull_request", args.limit)
    elif names_one_commit:
        draw = common.drawing("commits", "story", filters.zone)
    else:
        draw = common.drawing("commits", "listing", args.limit, filters.zone)
    common.show(args, report, draw)
