"""What the redactor masks in the real histories, and how fast.

``MAESTRO_REAL`` names a folder with a subfolder for each history, as ``real_home.py`` lays it out.
"""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, Figure
from maestro import redact, sources

# The histories were cleaned before they were published, so nothing in them is a live secret. A mark
# is right all the same where a literal was given as a credential, as in a test or on a command line.
_GIVEN_AS_CREDENTIAL = re.compile(
    r"""(?:["']|\w=|--[\w-]+ |[/'"]\w+:|Bearer )\[REDACTED:[a-z-]+\]"""
)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _texts(home: Path) -> Iterator[str]:
    os.environ["HOME"] = str(home)
    for unit in sources.discover([]):
        facts = sources.read(unit)
        yield from (message.text for message in facts.messages)
        for tool in facts.tools.values():
            yield from _strings([tool.exchange.args, tool.exchange.result])


def run(bench: Bench) -> Iterator[Figure]:
    homes = sorted(Path(os.environ.get("MAESTRO_REAL", bench.inputs)).glob("*/home"))
    if not homes:
        print("  not run: set MAESTRO_REAL to a folder of real histories")
        return
    scratch = bench.env()
    os.environ.clear()  # this process is the benchmark's own
    os.environ.update(scratch)
    texts = list(dict.fromkeys(text for home in homes for text in _texts(home)))
    redactor, start = redact.Redactor(), time.process_time()
    masked = list(map(redactor.text, texts))
    seconds = time.process_time() - start
    changed = [after for before, after in zip(texts, masked, strict=True) if before != after]
    marks = sum(len(redact.MARK.findall(text)) for text in changed)
    false_alarms = marks - sum(len(_GIVEN_AS_CREDENTIAL.findall(text)) for text in changed)
    lines = sum(text.count("\n") + 1 for text in texts)
    yield Figure("marks in 100,000 lines", marks / lines * 1e5, None, f"{marks} in {lines:,}")
    yield Figure("false alarms in 100,000 lines", false_alarms / lines * 1e5, 1, str(false_alarms))
    yield Figure("MB of text in a CPU second", sum(map(len, texts)) / 1e6 / seconds, None)
