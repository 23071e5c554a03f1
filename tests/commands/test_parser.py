import subprocess

import pytest

from maestro.commands import parser


def commands():
    return parser.build()._subparsers._group_actions[0].choices


@pytest.mark.parametrize("name", commands())
def test_each_commands_help_fits_a_terminal(cli, name):
    lines = cli(name, "--help").splitlines()
    assert lines[0].startswith("usage: maestro")
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("wh", "why"), ("usage --by mod", "model"), ("ws timeline --inc", "--include-children")],
)
def test_bash_completes(cli, project, typed, offered):
    (project / "script").write_text(cli("completion", "bash"))
    line = f"COMP_WORDS=(maestro {typed}); COMP_CWORD={len(typed.split())}"
    script = f'. ./script; {line}; _shtab_maestro; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]
