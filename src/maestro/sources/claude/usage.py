"""Calls and bills out of the figures that Claude Code logs."""

from collections.abc import Iterator

from maestro.model import NANO, Bill, Step
from maestro.sources.claude.rows import Row, Usage

_NO_REGION = frozenset((None, "", "global", "not_available"))
_ATTEMPTS = ("message", "fallback_message")
_MAX_DOLLARS = 1e6


def fill(step: Step, usage: Usage) -> Step:
    """Give a call its tokens and the way in which it was served, and return it."""
    step.input = usage.input_tokens
    step.output = usage.output_tokens
    step.cache_read = usage.cache_read_input_tokens
    step.cache_write = usage.cache_creation_input_tokens
    if split := usage.cache_creation:
        hour = split.ephemeral_1h_input_tokens
        if not step.cache_write:  # before 2.1.152 only the split may have the tokens
            step.cache_write = hour + split.ephemeral_5m_input_tokens
        step.cache_write_1h = hour if hour < step.cache_write else step.cache_write
    if usage.output_tokens_details:
        step.reasoning = min(usage.output_tokens_details.thinking_tokens or 0, step.output)
    if usage.server_tool_use:
        step.web_searches = usage.server_tool_use.web_search_requests or 0
    if usage.speed == "fast":
        step.tier = "fast"
    elif usage.service_tier and usage.service_tier != "standard":
        step.tier = usage.service_tier
    if usage.inference_geo not in _NO_REGION:
        step.region = usage.inference_geo or ""
    return step


def extra_calls(step: Step, iterations: tuple[Usage, ...]) -> Iterator[Step]:
    """Yield the billed iterations of a response that its top-level figures leave out."""
    attempts = [usage for usage in iterations if usage.type in _ATTEMPTS]
    kinds = {
        "advisor": [usage for usage in iterations if usage.type == "advisor_message"],
        "compaction": [usage for usage in iterations if usage.type == "compaction"],
        "attempt": [usage for usage in attempts if _was_given_up(usage, attempts[-1], step.model)],
    }
    for kind, usages in kinds.items():
        for number, usage in enumerate(usages, 1):
            extra = Step(
                key=f"{step.key}/{kind}{number}",
                node=step.node,
                time=step.time,
                model=usage.model or (step.model if kind == "compaction" else "unknown"),
                branch=step.branch,
                position=step.position,
                rank=step.rank,
                origin=step.origin,
                tier="" if kind == "advisor" else step.tier,
                region=step.region,
                aside=True,
            )
            yield fill(extra, usage)


def _was_given_up(attempt: Usage, last: Usage, model: str) -> bool:
    """Tell whether another model took over from an attempt. One with no output is not billed."""
    if attempt is last or not attempt.output_tokens:
        return False
    if attempt.model:
        return attempt.model != (last.model or model)
    return attempt.type == "message" and last.type == "fallback_message"


def bills(row: Row, node: str, time: int) -> Iterator[Bill]:
    """Yield the CLI's own running total for each model, from a ``cost-state`` record."""
    for model, spent in (row.model_usage or {}).items():
        dollars = spent.cost_usd or 0
        is_priced = 0 < dollars < _MAX_DOLLARS and not row.has_unknown_model_cost
        yield Bill(
            node=node,
            run=row.start_time,
            time=time,
            model=model.partition("[")[0],
            input=spent.input_tokens,
            output=spent.output_tokens,
            cache_read=spent.cache_read_input_tokens,
            cache_write=spent.cache_creation_input_tokens,
            cost=round(dollars * NANO) if is_priced else None,
        )
