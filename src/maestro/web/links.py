"""Where things are: addresses on the server, or places in the offline file."""

from urllib.parse import urlencode

from maestro.graph.catalog import handle


def url(path: str, /, **query: object) -> str:
    """Return an address on the server, without the empty parameters."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def anchor(kind: str, name: str, detail: str = "") -> str:
    """Return the id of an element: an agent (a), a step (s), a file (f) or some calls (c)."""
    return f"{kind}-{handle(name)}" + f"-{detail}" * bool(detail)


class Offline:
    """Links within one file."""

    served = False

    def node(self, id_: str, page: int = 0) -> str:
        """Link to an agent's transcript."""
        return "#" + anchor("a", id_)

    def step(self, id_: str, step: str) -> str:
        """Link to a step, given its short name."""
        return "#" + anchor("s", id_, step)

    def calls(self, id_: str, part: str) -> str:
        """Link to the calls in one of a node's figures."""
        return "#" + anchor("c", id_, part)

    def file(self, path: str) -> str:
        """Link to the origin of a file's lines."""
        return "#" + anchor("f", path)


class Served(Offline):
    """Links on the server.

    Args:
        task: The task whose page they stay on, if any. Otherwise each node's own is taken.
    """

    served = True

    def __init__(self, task: str = "") -> None:
        self.task = task

    def node(self, id_: str, page: int = 0) -> str:
        """Link to a page of an agent's transcript."""
        return url("/task", id=self.task, node=id_ * (id_ != self.task), page=page)

    def step(self, id_: str, step: str) -> str:
        """Link to a step, given its short name."""
        return url("/task", id=self.task, node=id_ * (id_ != self.task), step=step) + super().step(
            id_, step
        )

    def calls(self, id_: str, part: str) -> str:
        """Link to the calls in one of a node's figures."""
        return url("/calls", id=self.task or id_, node=id_, part=part)

    def file(self, path: str) -> str:
        """Link to the origin of a file's lines."""
        return url("/file", path=path)
