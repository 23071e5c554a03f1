"""``maestro files``."""

from argparse import Namespace

from maestro.commands import common
from maestro.graph.workspace import Workspace
from maestro.reports.files import FilesReport, files


def handle_files(args: Namespace) -> None:
    """Show which files were changed."""
    filters = common.filters(args)

    def question(space: Workspace) -> FilesReport:
        return common.hint_if_empty(space, files(space, args.target, filters))

    report = common.ask(args, question, args.target)
    common.show(args, report, common.drawing("files", "files", filters.zone))
