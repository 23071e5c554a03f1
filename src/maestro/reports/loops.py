"""Telling a loop from work: one failure repeated, or a short cycle of calls that gets nowhere."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from maestro import sources
from maestro.graph.tool_gist import WRAPPING, gist
from maestro.graph.transcript import Moment
from maestro.model import FAILED, SUCCEEDED, Node, ToolCall, as_text
from maestro.reports.timeline import error_of

REPEATS = 3
LONGEST_CYCLE = 6
# What differs between two runs of a command that did the same.
_NOISE = re.compile(
    r"\d{1,9}(?:\.\d{1,9})? ?(?:m?s|seconds?)\b|0x[0-9a-f]{4,16}|\d\d:\d\d:\d\d(?:\.\d{1,9})?"
    r"|(?:Chunk ID|token count|PGID|[Pp]id):? \w{1,20}|/tmp/[\w.-]{1,80}"
)
_WRITES = re.compile(
    r"\b(?:sed -i|perl -p?i|tee|patch|install|add|mv|cp|rm|mkdir|touch|chmod|ln|apply|checkout"
    r"|restore|stash|reset|pull|sync|export|kill|restart)\b|<<|--fix|--write|(?<![\d&=-])>(?!&| ?/dev)"
)
_WAITS = re.compile(r"wait|sleep|poll|output|stdin|status|monitor", re.IGNORECASE)


class Loop(NamedTuple):
    """Calls that got nowhere. ``moments`` runs from the first of them to the last."""

    repeats: int
    cycle: list[ToolCall]  # one round
    tools: list[ToolCall]
    moments: range


class _Call(NamedTuple):
    moment: int
    tool: ToolCall
    asked: tuple[str, str]
    outcome: str
    changed: bool


def loops(node: Node, moments: list[Moment]) -> list[Loop]:
    """Find the loops in what one agent did. A new request starts afresh, unless a program made it."""
    turns: list[list[_Call]] = [[]]
    for number, moment in enumerate(moments):
        if moment.prompt and not sources.traits(node.source).is_recording:
            turns.append([])
        edited = {change.tool for change in moment.changes}
        turns[-1] += (_call(number, tool, tool.key in edited) for tool in moment.tools)
    found: list[Loop] = []
    for calls in turns:
        covered: set[str] = set()
        for loop in sorted([*_repeated(calls), *_cycles(calls)], key=lambda one: -len(one.tools)):
            if covered.isdisjoint(keys := {tool.key for tool in loop.tools}):
                covered |= keys
                found.append(loop)
    return found


def _call(number: int, tool: ToolCall, changed: bool) -> _Call:
    args = tool.exchange.args
    if isinstance(args, dict):  # a model words these anew each time
        args = {k: v for k, v in args.items() if k not in ("description", "justification")}
    said = error_of(tool) or as_text(tool.exchange.result)
    outcome = _NOISE.sub("", said if len(said) < 4000 else said[:2000] + said[-2000:])
    return _Call(number, tool, (tool.name, as_text(args)), outcome, changed)


def _loop(repeats: int, size: int, calls: list[_Call]) -> Loop:
    tools = [call.tool for call in calls]
    return Loop(repeats, tools[:size], tools, range(calls[0].moment, calls[-1].moment + 1))


def _repeated(calls: list[_Call]) -> Iterator[Loop]:
    """Yield each failure that came again and again with nothing new tried in between."""
    runs: list[list[_Call]] = []
    open_: dict[tuple[str, str], dict[str, list[_Call]]] = defaultdict(dict)
    tried = set()
    for call in calls:
        args = call.tool.exchange.args
        about, is_command = (
            gist(args),
            not isinstance(args, dict) or args.keys() & {"command", "cmd"},
        )
        # With a message to go by, pytest and pytest -x fail alike; without, two greps do not.
        explained = is_command and not all(map(WRAPPING.match, call.outcome.split("\n")))
        target = call.tool.name, about.partition(" ")[0] if explained else about
        if call.tool.status == FAILED:
            if not (run := open_[target].setdefault(call.outcome, [])):
                runs.append(run)
            run.append(call)
        elif call.tool.status == SUCCEEDED:
            if (call.changed or (is_command and _WRITES.search(about))) and call.asked not in tried:
                open_.clear()
            tried.add(call.asked)
            for outcome, run in list(open_[target].items()):
                if run[-1].asked == call.asked:
                    del open_[target][outcome]
    return (_loop(len(run), 1, run) for run in runs if len(run) >= REPEATS)


def _cycles(calls: list[_Call]) -> Iterator[Loop]:
    """Yield each run in which the same few calls gave the same results, round after round."""
    marks = [hash((call.asked, call.outcome, call.tool.status)) for call in calls]
    for size in range(1, LONGEST_CYCLE + 1):
        start = 0
        for at in range(size, len(calls) + 1):
            if at == len(calls) or marks[at] != marks[at - size]:
                run = calls[start:at] if at - start >= REPEATS * size else []
                if run and not _is_waiting(run[:size]):
                    yield _loop(len(run) // size, size, run)
                start = at - size + 1


def _is_waiting(calls: list[_Call]) -> bool:
    """Tell whether a round is a poll, or so poorly recorded that it only looks the same."""
    tools = [call.tool for call in calls]
    if any(tool.exchange.args is None or not tool.status for tool in tools):
        return True
    polls = (_WAITS.search(t.name) or "sleep " in gist(t.exchange.args) for t in tools)
    return any(polls) and all(tool.status != FAILED for tool in tools)
