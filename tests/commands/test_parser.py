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


def test_help_lists_every_command_once_under_a_question(cli):
    lines = cli("--help").splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ")]
    assert sorted(listed) == sorted(commands().keys() - {"session", "ws"})
    assert lines[lines.index("Which request led to this?") + 1].split()[0] == "commits"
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
