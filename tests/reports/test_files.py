from tests.support.logs import Claude, Codex


def edits(cli, *args):
    return {
        row["path"]: (row["edits"], row["operation"]) for row in cli.json("files", *args)["files"]
    }


def test_windows_spellings_are_one_file_and_others_are_not(home, cli):
    log = Claude(home).prompt("Go")
    for path in ("c:\\kiln\\cones.py", "C:/Kiln/cones.py", "C:\\kiln\\cones.py", "/a/x", "/a/X"):
        log.tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})
    log.save()
    expected = {"C:\\kiln\\cones.py": (3, "modify"), "/a/x": (1, "modify"), "/a/X": (1, "modify")}
    assert edits(cli) == edits(cli, log.id) == expected


def test_a_rename_a_fork_and_a_deleted_log(home, cli):
    log = Claude(home).prompt("Go").write("a.py", "x").edit("a.py", "x", "y").save()
    log.fork().prompt("Again").reply().save()
    moved = Codex(home).prompt("Move").patch("*** Update File: b.py\n*** Move to: c.py").save()
    expected = {
        "/work/shop/a.py": (2, "modify"),
        "/work/shop/b.py": (1, "delete"),
        "/work/shop/c.py": (1, "modify"),
    }
    assert edits(cli) == expected
    log.path.unlink()
    moved.path.unlink()
    assert edits(cli) == expected
    assert list(edits(cli, "--source", "claude")) == ["/work/shop/a.py"]


def test_files_are_drawn_under_their_folder(home, cli):
    log = Claude(home).prompt("Go").write("src/a.py", "x")
    log.tool("Write", {"file_path": "/work/shopping/list.md", "content": "x"}).save()
    starts = [line.split()[0] for line in cli("files").splitlines() if line]
    assert starts == [
        "/work/shop",
        "FILE",
        "src/a.py",
        "Elsewhere",
        "FILE",
        "/work/shopping/list.md",
    ]
