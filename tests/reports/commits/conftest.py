import pytest

from tests.support.logs import Claude
from tests.support.repositories import Repository


@pytest.fixture
def repo(project):
    return Repository(project)


@pytest.fixture
def log(home, project):
    return Claude(home, project).prompt("Add the cart")


@pytest.fixture
def linked(cli):
    """Give each listed commit's sessions, with the confidence and the evidence of each."""

    def ask(*args):
        return {
            commit["sha"]: {s["id"]: (s["confidence"], s["evidence"]) for s in commit["sessions"]}
            for commit in cli.json("commits", *args)["commits"]
        }

    return ask
