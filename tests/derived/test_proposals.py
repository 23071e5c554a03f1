import pytest

from maestro.derived.proposals import only_agrees


@pytest.mark.parametrize(
    "request_",
    [
        "yes",
        "Yes please!",
        "ok, do it",
        "Let’s do 2",
        "B",
        "go ahead",
        "sounds good, fix both",
        "👍",
    ],
)
def test_agreeing(request_):
    assert only_agrees(request_)


@pytest.mark.parametrize(
    "request_",
    ["", "no", "don't do it", "Add a cone table", "fix the retry", "yes, but in Rust", "commit"],
)
def test_saying_more_or_something_else(request_):
    assert not only_agrees(request_)
