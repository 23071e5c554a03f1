import pytest

from maestro.git import log
from maestro.git.repository import Repository as Git
from tests.support.logs import START
from tests.support.repositories import Repository


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ("Merge pull request #12 from shop/cart", 12),
        ("Add the cart (#12)", 12),
        ("Merged in cart (pull request #12)", 12),
        ("Merged PR 12: Add the cart", 12),
        ("Merge branch 'cart'\n\nSee merge request shop/shop!12", 12),
        ("Fix #12 in the cart", None),
    ],
)
def test_the_number_in_a_message(project, message, number):
    Repository(project).commit(message, START)
    assert log.read(Git(str(project)))[0].pull_request == number


def test_what_a_branch_took_from_main_is_not_its_pull_requests(project):
    repo = Repository(project)
    repo.git("branch", "cart")
    repo.commit("On main", START + 1)
    repo.git("switch", "-q", "cart")
    own = repo.commit("On the branch", START + 2)
    repo.git("merge", "main", "-m", "Merge main", time=START + 3)
    took_main = repo.head
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "cart", "-m", "Merge pull request #3 from x", time=START + 4)
    assert set(log.pull_requests(log.read(Git(str(project))))) == {own, took_main, repo.head}
