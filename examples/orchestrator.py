"""An orchestrator with two workers, recorded by Maestro. It needs no API key.

python examples/orchestrator.py
maestro prov
maestro usage --by entity
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import maestro


@maestro.auto_breadcrumb_wrapper(model="claude-sonnet-4-5")
def ask(prompt: str) -> str:
    """Stand in for a model. With a real SDK, call ``maestro.instrument()`` and drop the decorator."""
    return f"Sample answer to: {prompt}"


@maestro.breadcrumb_tool
def count_words(text: str) -> int:
    return len(text.split())


def work(part: str) -> str:
    with maestro.session("work_task", purpose=f"Write the {part}"):
        text = ask(f"Write the {part} of a release note for the new discount codes.")
        count_words(text)
        return text


@maestro.session("work_issue", {"issue_id": 42}, purpose="Write the release note")
def main() -> None:
    ask("Plan a release note in two parts.")
    with ThreadPoolExecutor(2) as workers:
        parts = list(workers.map(work, ["summary", "upgrade steps"]))
    with maestro.track_file_changes("release-note.txt"):
        Path("release-note.txt").write_text("\n".join(parts) + "\n")
    print("Wrote release-note.txt. Now try: maestro prov")


if __name__ == "__main__":
    main()
