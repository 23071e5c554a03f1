import pytest

from maestro.model import Hunk
from maestro.sources.formats import patches

TWO_FILES = """\
diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -1,2 +1,2 @@
 keep
--- a comment in SQL
+new
diff --git a/src/b.py b/src/b.py
--- a/src/b.py
+++ b/src/b.py
@@ -4,0 +5 @@
+added
\\ No newline at end of file
"""


def test_a_diff_of_several_files_is_read_for_one():
    first = Hunk([" keep", "--- a comment in SQL", "+new"], 1)
    assert patches.unified(TWO_FILES, "/work/a.py") == [first]
    assert patches.unified(TWO_FILES, "C:\\work\\src\\b.py") == [Hunk(["+added"], 5)]


def test_a_diff_needs_no_names_and_no_last_newline():
    assert patches.unified("@@ -3 +3 @@\n-x\n+y") == [Hunk(["-x", "+y"], 3)]


@pytest.mark.parametrize("heading", ["@@", "--- a\n+++ a\n@@ -1,9 +1,9 @@", "--- a\n+++ a\n@@"])
def test_a_diff_that_was_cut_or_written_by_hand_keeps_its_lines(heading):
    assert patches.unified(f"{heading}\n-x\n+y\n") == [Hunk(["-x", "+y"])]


@pytest.mark.parametrize("diff", [None, 7, "", "no diff here"])
def test_what_is_no_diff_has_no_hunks(diff):
    assert patches.unified(diff) == []


def test_a_patch_yields_each_section_in_order():
    body = "*** Delete File: a\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@\n-y\n+z"
    found = list(patches.patch(f"*** Begin Patch\n{body}\n*** End Patch", "/w"))
    assert [(one.operation, one.moved_from, one.path) for one in found] == [
        ("delete", "", "/w/a"),
        ("create", "", "/w/a"),
        ("modify", "/w/b", "/w/c"),
    ]
    assert (found[1].edit.after, found[2].edit.hunks) == ("x\n", [Hunk(["-y", "+z"])])
