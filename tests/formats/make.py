"""Write a sample of each stored format: ``python -m tests.formats.make NAME``.

Run it when a format gets a new version. The samples of earlier releases are never changed.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import maestro
from maestro import breadcrumb
from tests.support import postgres
from tests.support.scout import diamond
from tests.support.shop import shop

HOME = Path("/tmp/sample")  # it shows in the samples, so it is no real home


def run(*args):
    return json.loads(subprocess.check_output([sys.executable, "-m", "maestro", *args, "--json"]))


def record():
    with maestro.session("fix", related_entity={"issue_id": 42}), maestro.session("analyze"):
        tool = breadcrumb.capture_tool_call("write", {"path": "a.py"}, "ok")
        change = breadcrumb.track_file_modification("a.py", "create", "@@ -0,0 +1 @@\n+x = 1\n")
        counts = {"input": 120, "output": 30}
        crumb = breadcrumb.create_breadcrumb(
            "Set x", "Done.", [tool], [change], model_used="sonnet", token_count=counts
        )
        breadcrumb.write_breadcrumb(crumb)


def main(out):
    (project := HOME / "shop").mkdir(parents=True)
    os.chdir(project)
    environment = {"PATH": os.environ["PATH"], "HOME": str(HOME), "MAESTRO_HOME": f"{HOME}/data"}
    os.environ.clear()
    os.environ.update(environment)
    task, _ = shop(HOME, project)
    fork = task.fork().prompt("Again").reply().save()
    diamond(HOME)
    record()
    shutil.copytree("docs/sessions", out / "sessions", ignore=shutil.ignore_patterns(".gitignore"))
    expected = {"task": task.id, "fork": fork.id, "totals": run("usage")["totals"]}
    (out / "index.db.gz").write_bytes(gzip.compress((HOME / "data/index.db").read_bytes()))
    expected["digest"] = run("share", fork.id, "-o", out / "bundle.zip")["digest"]
    with postgres.running() as database:
        run("push", url := database(), "--text", "--user", "sample", "--machine", "sample")
        dump = subprocess.check_output([postgres.programs() / "pg_dump", "-O", "--inserts", url])
    kept = (line for line in dump.splitlines(True) if not line.startswith((b"\\", b"--", b"\n")))
    (out / "team.sql").write_bytes(b"".join(kept))
    run("archive")
    shutil.copytree(HOME / "data/archive", out / "archive")
    (out / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main(Path(__file__).resolve().parent / sys.argv[1])
