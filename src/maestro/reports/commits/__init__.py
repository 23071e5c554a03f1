"""Which work went into each commit of a repository, at what cost."""

from collections import defaultdict
from collections.abc import Callable

from maestro.git import log
from maestro.git.clones import Clones
from maestro.git.log import Commit
from maestro.git.repository import Repository
from maestro.graph.filters import Filters
from maestro.graph.requests import Requests
from maestro.graph.totals import unpriced
from maestro.graph.workspace import Workspace
from maestro.model import Node
from maestro.reports.commits import costs, line_counts, matching, objects, pull_requests, scope
from maestro.reports.commits.by_content import Content
from maestro.reports.commits.costs import Portion
from maestro.reports.commits.links import Links
from maestro.reports.commits.report import CommitsReport
from maestro.reports.commits.rows import Rows, total_of

_ALWAYS_READ = 2000  # commits; a longer history is read only as far back as there are logs


def commits(
    space: Workspace,
    repository: Repository,
    revision: str | None = None,
    filters: Filters | None = None,
    *,
    among: Callable[[str], bool] | None = None,
) -> CommitsReport:
    """Link a repository's commits to the tasks behind them, and give each its share of their calls.

    A commit's figures do not depend on which other commits are asked for.

    Args:
        space: Where to look.
        repository: As ``Repository.with_history`` gives it.
        revision: A range or one commit. Without it, the commits of ``HEAD`` that have a task.
        filters: The period of the commits, and the source and project of the tasks.
        among: Given a task's id, whether it may be shown, if not all may.

    Raises:
        MaestroError: Git failed, or does not know the revision.
    """
    filters = filters or Filters()
    requests, clones = Requests(space), Clones(repository.folder)
    tasks = _tasks(space, filters, among)
    first_logged = min((task.started for task in tasks.values()), default=0)
    selected = set() if revision is None else set(log.select(repository, revision))
    in_head = _history_of_head(repository, first_logged)
    beside_head = log.describe(repository, selected.difference(one.sha for one in in_head))
    history = [*beside_head, *in_head]

    local = scope.in_clones(tasks.values(), clones, history)
    committers = tasks.keys() & matching.tasks_that_committed(requests, history)
    logged = matching.logged_by(requests, local | committers)
    compared = matching.worth_comparing(history, logged, first_logged, selected)
    diffs = objects.diffs_of(repository, compared, space.progress)
    edits = matching.edits_of(requests, tasks.__contains__, tags=set(Content.tags(diffs)))
    match = matching.match(space.catalog, history, diffs, logged, edits, clones)
    links = match.links

    wanted = links.by_commit.keys() if revision is None else selected
    shown = [one for one in history if one.sha in wanted and filters.covers(one.authored)]
    involved = {task for commit in shown for task in links.of(commit.sha)}
    if revision is None:
        involved = scope.of_repository(tasks.values(), local, clones, match)
    portions = _portions(requests, involved, history, shown, links, filters)

    opened = {
        *logged.pull_requests,
        *matching.logged_by(requests, involved - local - committers).pull_requests,
    }
    proposed_in = pull_requests.of_commits(requests, history, links, sorted(opened))
    rows = Rows(requests, shown, links, portions)
    files = line_counts.count(repository, history, in_head, diffs, match)
    commit_rows = rows.commits(files, proposed_in)
    models = (model for portion in portions for model in portion.unpriced_models)
    return CommitsReport(
        repository=repository.folder,
        commits=commit_rows,
        pull_requests=rows.pull_requests(commit_rows, proposed_in),
        uncommitted=total_of(portion for portion in portions if not portion.sha),
        totals=total_of(portions),
        without_commit=rows.without_commit(),
        warnings=[*space.problems, *scope.notices(requests, involved), *unpriced(models)],
    )


def _tasks(
    space: Workspace, filters: Filters, among: Callable[[str], bool] | None
) -> dict[str, Node]:
    """Return the top of each task that may be looked at."""
    tops = (one.node for one in space.sessions.placed.values() if one.node.id == one.task)
    return {top.id: top for top in tops if filters.admits(top) and (among is None or among(top.id))}


def _history_of_head(repository: Repository, first_logged: int) -> list[Commit]:
    history = log.read(repository, most=_ALWAYS_READ)
    if len(history) == _ALWAYS_READ and history[-1].committed >= first_logged > 0:
        return log.read(repository, since=first_logged)
    return history


def _portions(
    requests: Requests,
    tasks: set[str],
    history: list[Commit],
    shown: list[Commit],
    links: Links,
    period: Filters,
) -> list[Portion]:
    """Divide the calls of some tasks, and leave out those that went to commits not shown."""
    made: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for commit in reversed(history):
        for task, link in links.of(commit.sha).items():
            made[task] += ((time, commit.sha) for time in link.times)
    kept = {"", *(commit.sha for commit in shown)}
    return [
        portion
        for task in sorted(tasks)
        for portion in costs.portions(
            requests, task, sorted(made[task], key=lambda one: one[0]), period
        )
        if portion.sha in kept
    ]
