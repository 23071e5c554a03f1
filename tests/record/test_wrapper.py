import asyncio
import errno
import inspect
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maestro
from maestro import auto_breadcrumb_wrapper as recorded
from maestro.breadcrumb import list_breadcrumbs, serialize_result
from maestro.breadcrumbs import storage
from maestro.breadcrumbs.json_data import MAX_CHARACTERS, MAX_VALUES
from maestro.work_session import create_session, list_sessions


def crumbs():
    return [crumb for one in list_sessions() for crumb in list_breadcrumbs(one.session_id)]


def test_arguments_are_kept_as_they_were_given_and_a_process_session_is_opened():
    @recorded(model="opus", tags=["x"])
    def ask(prompt, extra):
        extra.clear()
        return "Answer"

    assert ask("Question", [1]) == "Answer"
    (crumb,) = crumbs()
    assert (crumb.prompt, crumb.response, crumb.payload["arguments"]) == (
        "Question",
        "Answer",
        {"extra": [1]},
    )
    assert [one.session_type for one in list_sessions()] == ["process"]


def test_a_session_argument_wins(tmp_path):
    elsewhere = create_session("fix", base_path=tmp_path / "store")
    with maestro.session():
        recorded(lambda session, prompt: "A")(elsewhere, "Q")
    assert (crumbs(), len(list_breadcrumbs(elsewhere.session_id, tmp_path / "store"))) == ([], 1)


def test_3_a_wrapper_around_recorded_calls_adds_nothing(cli):
    inner = recorded(lambda prompt: "An answer")

    @recorded
    def outer(prompt):
        thread = threading.Thread(target=inner, args=[prompt])
        thread.start()
        thread.join()

    outer("A question")
    assert (len(crumbs()), cli.totals()["calls"]) == (2, 1)


def test_generators_keep_their_protocol():
    @recorded
    def talk(prompt):
        try:
            heard = yield "a"
            yield heard
        except KeyError:
            yield "c"
        return "end"

    assert inspect.isgeneratorfunction(talk)
    whole, dropped = talk("Q"), talk("Q")
    assert [next(whole), whole.send("b"), whole.throw(KeyError())] == ["a", "b", "c"]
    with pytest.raises(StopIteration, match="end"):
        next(whole)
    next(dropped)
    dropped.close()
    assert [(c.response, c.payload.get("abandoned")) for c in crumbs()] == [
        ("abc", None),
        ("a", True),
    ]


def test_async_results_streams_and_cancellation():
    @recorded
    async def ask(prompt, wait=0):
        await asyncio.sleep(wait)
        return "A"

    @recorded
    async def stream(prompt):
        yield "x"
        yield "y"

    async def main():
        assert await ask("Q") == "A"
        assert [piece async for piece in stream("Q")] == ["x", "y"]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ask("Q", 60), 0.01)
        return [(c.response, c.error) for c in crumbs()]

    assert asyncio.run(main()) == [("A", None), ("xy", None), ("", "CancelledError")]


def test_the_event_loop_never_does_the_writing(monkeypatch):
    threads, link = [], os.link
    monkeypatch.setattr(
        os, "link", lambda *a: threads.append(threading.current_thread()) or link(*a)
    )
    asyncio.run(recorded(asyncio.sleep)(0))
    assert len(threads) == 1
    assert threads[0] is not threading.main_thread()


@settings(max_examples=40)
@given(
    st.recursive(
        st.from_type(int | float | bytes | None) | st.text(st.characters()),
        lambda v: (
            st.lists(v)
            | st.dictionaries(st.sampled_from(["content", "usage", "type", "choices", "role"]), v)
        ),
    ),
    st.booleans(),
)
def test_8_recording_never_changes_the_result_or_the_exception(caplog, value, fails):
    error = ValueError(value)

    @recorded
    def function(argument):
        if fails:
            raise error
        return argument

    try:
        assert function(value) is value
    except ValueError as raised:
        assert raised is error
    assert not caplog.text


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_8_a_full_or_read_only_store_costs_one_warning(monkeypatch, caplog, project, code):
    def refuse(*args, **options):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(storage.os, "write" if code == errno.ENOSPC else "mkdir", refuse)
    with maestro.session():
        assert [recorded(len)("abc") for _ in range(3)] == [3, 3, 3]
    assert len(caplog.records) == 1
    assert not list(project.rglob("*.tmp"))


def test_writers_killed_at_once_lose_nothing_that_had_returned(project):
    script = """
import os, itertools
from maestro.breadcrumb import *
for n in itertools.count():
    write_breadcrumb(create_breadcrumb(f"{os.getpid()}-{n}", "x" * 9000), "shared")
    os.write(1, f"{os.getpid()}-{n}\\n".encode())
"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(3)
    ]
    returned = [writer.stdout.readline() for writer in writers]
    time.sleep(0.05)
    for writer in writers:
        writer.kill()
        returned += writer.stdout.readlines()
        writer.wait()
    stored = list_breadcrumbs("shared")
    assert {line.decode().strip() for line in returned} <= {crumb.prompt for crumb in stored}
    assert len(stored) == len(list(Path("docs/sessions/shared").rglob("*.json")))


def test_importing_maestro_loads_nothing_heavy():
    script = "import sys, maestro.breadcrumb; print({'sqlite3', 'rich', 'genai_prices'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_of_a_huge_list_only_the_start_is_looked_at_and_the_usage_after_it_is_kept(cli):
    class Numbers(list):
        seen = 0

        def __iter__(self):
            for self.seen in super().__iter__():
                yield self.seen

    numbers = Numbers(range(20 * MAX_VALUES))
    recorded(lambda data: {"data": data, "usage": {"prompt_tokens": 77}})(numbers)
    (crumb,) = crumbs()
    assert numbers.seen <= MAX_VALUES
    assert crumb.payload["arguments"]["data"][-1].endswith("more left out>")
    assert cli.totals()["input"] == 77


def test_a_huge_text_is_not_cut_inside_a_secret():
    text = "word " * (MAX_CHARACTERS // 5 - 3) + "ghp_" + "a1B2" * 9
    assert serialize_result(text).endswith("word <41 more characters left out>")
