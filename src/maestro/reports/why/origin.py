"""The story of one edit: the request behind it, each delegation, and what that request cost."""

from msgspec import Struct

from maestro import clock, derived
from maestro.derived.proposals import Proposal, only_agrees
from maestro.graph.catalog import handle
from maestro.graph.requests import Link, Requests
from maestro.graph.totals import Totals, totals
from maestro.graph.workspace import Workspace
from maestro.model import FileChange
from maestro.reports.why.history import Among


class Asker(Struct):
    """A session or agent on the way from a request to an edit."""

    session: str
    label: str
    agent: str | None
    time: str | None


class Origin(Struct, kw_only=True):
    """Where a line came from.

    Attributes:
        prompts: The human request, then each delegation down to the agent that made the edit.
        agreed_to: The agent's proposal, where the request only says yes to it.
        chain: Who was given each of the prompts.
        session: The session or sub-agent that made the edit.
        source: The source of its log.
        step: What ``wsession timeline --step`` takes.
        model: The model that asked for the edit.
        time: When it did.
        recorded_path: The file, as the log names it.
        request_totals: All that the human request caused.
    """

    prompts: list[str] = []
    agreed_to: str | None = None
    chain: list[Asker] = []
    session: str | None = None
    source: str | None = None
    step: str | None = None
    model: str | None = None
    time: str | None = None
    recorded_path: str | None = None
    request_totals: Totals | None = None


def origin(
    requests: Requests, proposals: "Proposals", change: FileChange, among: Among | None
) -> Origin:
    """Tell the story of a change, without the prompts of nodes that may not be shown."""
    catalog = requests.catalog
    links = requests.chain(change.node, change.time, change.position)
    links = [link for link in links if among is None or among(link.node)]
    askers = [
        Asker(
            session=link.node,
            label=catalog.label(link.node),
            agent=catalog.nodes[link.node].agent or None,
            time=clock.iso(link.time),
        )
        for link in links
    ]
    return Origin(
        prompts=[link.text for link in links],
        agreed_to=proposals.agreed_to(links[0]) if links else None,
        chain=askers,
        session=change.node,
        source=catalog.nodes[change.node].source,
        step=handle(change.maker),
        model=requests.model(change.node, change.maker),
        time=clock.iso(change.time),
        recorded_path=change.path,
        request_totals=totals(requests.cost(links[0])) if links else None,
    )


class Proposals:
    """Looks up what requests agreed to, loading each node's proposals once."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._by_node: dict[str, list[Proposal]] = {}

    def agreed_to(self, request: Link) -> str | None:
        """Return the proposal that a request said yes to, or None if it says more than that."""
        if not only_agrees(request.text):
            return None
        # A fork's first request answers what was said in the session that it was forked from.
        edges = self._space.catalog.edges.get(request.node, ())
        forked = [(edge.end, min(edge.until, request.time)) for edge in edges if edge.until]
        for node, until in [(request.node, request.time - 1), *forked]:
            if earlier := [one for one in self._of(node) if one.time <= until]:
                return earlier[-1].text
        return None

    def _of(self, node: str) -> list[Proposal]:
        if node not in self._by_node:
            found = derived.records(self._space, "proposals", Proposal, nodes=[node])
            self._by_node[node] = found.get(node, [])
        return self._by_node[node]
