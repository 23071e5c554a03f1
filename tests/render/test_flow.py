import os
import re
from xml.etree import ElementTree

import pytest

from tests.support.logs import Claude
from tests.support.scout import diamond, job, projection, turn

HOSTILE = '</FONT>"]; x -> y <img src=x> \\N `a` & | {b}'


def test_every_view_has_the_same_arrows_and_they_follow_the_data(home, cli):
    root = diamond(home)
    flow = re.findall(r"\[(\d)\] --(\w+)-+> \[(\d)\]", cli("prov", root, "--flow"))
    assert ("2", "result", "1") in flow
    assert [kind for _, kind, _ in flow].count("dependency") == 4
    assert re.findall(r"n(\d) -->\|(\w+)\| n(\d)", cli("prov", root, "--mermaid")) == flow
    drawn = re.findall(r'n(\d) -> n(\d) \[label=" (\w+)', cli("info", root, "--dot", "-"))
    assert [(a, kind, b) for a, b, kind in drawn] == flow


def test_a_link_through_a_hidden_log_is_kept(home, cli):
    job(home, "A/b/inner.chat", turn("Go", "Ok"))
    outer = job(home, "A/b/outer.chat", "user:\n\nAsk on", projection("A/b/inner.chat"))
    assert re.findall(r"\[\d\] --.*", cli("prov", outer, "-f")) == ["[2] --result------> [1]"]


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")]
)
@pytest.mark.parametrize("system_dot", [True, False])
def test_pictures_by_suffix(home, project, cli, name, start, system_dot):
    os.environ["PATH"] *= system_dot
    cli("prov", diamond(home), "--plot", name)
    assert (project / name).read_bytes().startswith(start)


def test_a_label_stays_text(home, project, cli):
    Claude(home).prompt(HOSTILE).reply().save()
    cli("prov", "--plot", "a.svg")
    shown = "".join("".join(ElementTree.parse(project / "a.svg").getroot().itertext()).split())
    assert HOSTILE.replace(" ", "") in shown
    assert not re.search(r'<img|"\];|`', cli("prov", "--mermaid"))


def test_an_unknown_suffix_is_wrong_usage(task, project, cli):
    cli("prov", "--plot", "a.gif", status=2)
    assert ".svg" in cli.err
    assert not (project / "a.gif").exists()
