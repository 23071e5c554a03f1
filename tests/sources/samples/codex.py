from tests.support.logs import Codex


def write(home):
    thread = Codex(home).prompt("Add notes").patch("*** Add File: notes.md\n+Notes")
    thread.tool("exec_command", {"cmd": "ls"}).reply().save()
    thread.replay().prompt("Go on").reply().save()
