import pytest

from maestro.derived.context import program_of
from tests.support.conversations import Talk
from tests.support.shop import SECRET


@pytest.mark.parametrize(
    ("script", "program"),
    [
        ("cd /work && git --no-pager diff | head", "git diff"),
        ("CGO_ENABLED=0 timeout 60s /usr/bin/go test ./...", "go test"),
        ("echo start; rg -n kiln src", "rg"),
        ("# look\nsed -n 1,9p a.py", "sed"),
        ("", ""),
    ],
)
def test_results_are_grouped_by_the_program_that_did_the_work(script, program):
    assert program_of(script) == program


def test_no_part_of_a_key_is_kept_in_a_subject(home, cli):
    Talk(home).ask().run(f"curl {'x' * 120} {SECRET}", 5_000).answer().save()
    assert SECRET[:20] not in cli("profile", "--json")
