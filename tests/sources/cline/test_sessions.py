from tests.sources.samples import cline
from tests.support.story import kiln, scanned


def test_an_edit_of_a_missing_file_creates_it(home):
    story = kiln(home, delegates=False)
    story.sessions[0].calls[-2].tools[0].output = "File created successfully at: cones.py"
    cline.save(home, story)
    change = scanned(text=True)[0].changes[-1]
    assert (change.operation, change.edit.after, change.edit.replacements) == (
        "create",
        "TEN = 1305\n",
        [],
    )


def test_a_variable_moves_the_sessions(home, cli, monkeypatch):
    cline.save(home, kiln(home))
    monkeypatch.setenv(
        "CLINE_SESSION_DATA_DIR", str((home / ".cline/data/sessions").rename(home / "moved"))
    )
    assert cli.totals()["calls"] == 10
