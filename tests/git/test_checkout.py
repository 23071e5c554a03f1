from maestro.git import checkout
from tests.support.repositories import Repository


def test_work_trees_share_their_main_one_and_its_remote(home, monkeypatch):
    repo = Repository(home / "shop")
    repo.git("remote", "add", "fork", "git@example.com:fork/shop.git")
    repo.git("remote", "add", "origin", "https://user:password@example.com/shop.git")
    repo.git("worktree", "add", "-q", home / "tree")
    monkeypatch.setenv("PATH", "")
    for top in (home / "shop", home / "tree"):
        found = checkout.find(str(top / "gone/deeper"))
        assert (found.top, found.main) == (str(top), str(home / "shop"))
        assert found.remote() == "https://example.com/shop.git"


def test_a_work_tree_of_a_bare_repository(home):
    bare = Repository(home / "shop").clone(home / "shop.git", "--bare")
    bare.git("worktree", "add", "-q", home / "tree")
    assert checkout.find(str(home / "tree")).main == str(bare.folder)


def test_no_repository(home):
    assert checkout.find(str(home)) is checkout.find("relative") is checkout.find("") is None
