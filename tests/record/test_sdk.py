"""The real SDKs against a loopback server that keeps its own bill."""

import asyncio
import gc
import json
import sys

import anthropic
import openai
import pytest

import maestro
from maestro.breadcrumb import list_breadcrumbs
from tests.support.logs import new_id
from tests.support.server import serving

ASK = [{"role": "user", "content": "Hello"}]


class Model:
    def __init__(self):
        self.bill, self.refusals = dict.fromkeys(("calls", "input", "cache_read", "output"), 0), []

    def __call__(self, path, headers, body):
        if self.refusals:
            reply = {"Content-Type": "application/json", "retry-after-ms": 1}
            return self.refusals.pop(), reply, b'{"error": {"message": "busy"}}'
        asked = json.loads(body)
        for name, amount in zip(self.bill, (1, 70, 30, 9), strict=True):
            self.bill[name] += amount
        whole, events = getattr(self, path.partition("?")[0].rpartition("/")[2])(asked)
        if not asked.get("stream"):
            return 200, {"Content-Type": "application/json"}, json.dumps(whole).encode()
        lines = (f"event: {e['type']}\n" * ("type" in e) if "type" in e else "" for e in events)
        text = "".join(f"{a}data: {json.dumps(e)}\n\n" for a, e in zip(lines, events, strict=True))
        return 200, {"Content-Type": "text/event-stream"}, text.encode()

    def completions(self, asked):
        head = {
            "id": new_id("chatcmpl-"),
            "model": "gpt-5.4",
            "object": "chat.completion",
            "created": 1,
        }
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 9,
            "prompt_tokens_details": {"cached_tokens": 30},
        }
        events = [head | {"choices": [{"index": 0, "delta": {"content": t}}]} for t in ("H", "i")]
        events += [head | {"choices": [], "usage": usage}] * ("stream_options" in asked)
        message = {"role": "assistant", "content": "Hi"}
        return head | {"choices": [{"index": 0, "message": message}], "usage": usage}, events

    def responses(self, asked):
        usage = {
            "input_tokens": 100,
            "output_tokens": 9,
            "input_tokens_details": {"cached_tokens": 30},
        }
        output = [
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": "Hi"}],
            }
        ]
        whole = {"id": new_id("resp_"), "model": "gpt-5.4", "output": output, "usage": usage}
        return whole, [{"type": "response.completed", "response": whole}]

    def messages(self, asked):
        usage = {"input_tokens": 70, "output_tokens": 1, "cache_read_input_tokens": 30}
        usage |= {
            "cache_creation_input_tokens": 1000,
            "cache_creation": {"ephemeral_1h_input_tokens": 1000},
        }
        head = {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
        }
        content = [{"type": "text", "text": "Hi"}]
        if asked.get("tools"):
            content = [{"type": "tool_use", "id": "t1", "name": "look", "input": {"at": "sky"}}]
        events = [
            {"type": "message_start", "message": head | {"content": [], "usage": usage}},
            {
                "type": "content_block_start",
                "index": 0,
                "content_block": {"type": "text", "text": ""},
            },
            {
                "type": "content_block_delta",
                "index": 0,
                "delta": {"type": "text_delta", "text": "Hi"},
            },
            {"type": "ping", "padding": "x" * 300_000},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": {"output_tokens": 9},
            },
            {"type": "message_stop"},
        ]
        return head | {"content": content, "usage": usage | {"output_tokens": 9}}, events


@pytest.fixture
def model():
    maestro.instrument()
    maestro.instrument()
    with serving(model := Model()) as model.url, maestro.session() as opened:
        model.crumbs = lambda: list_breadcrumbs(opened.session_id)
        yield model
    maestro.uninstrument()


def endpoint(model, api, is_async=False):
    kind = getattr(
        anthropic if api == "messages" else openai,
        "Async" * is_async + ("Anthropic" if api == "messages" else "OpenAI"),
    )
    client = kind(api_key="test", base_url=model.url)
    if api == "messages":
        return client.messages, {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": ASK}
    if api == "responses":
        return client.responses, {"model": "gpt-5.4", "input": "Hello"}
    return client.chat.completions, {"model": "gpt-5.4", "messages": ASK}


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
@pytest.mark.parametrize("stream", [False, True])
def test_sync_and_async_calls_equal_the_bill(model, cli, api, stream):
    extra = {"stream": True} | (
        {"stream_options": {"include_usage": True}} if api == "chat" else {}
    )
    extra = extra if stream else {}

    async def later():
        resource, args = endpoint(model, api, True)
        result = await resource.create(**args, **extra)
        return [event async for event in result] if stream else result

    resource, args = endpoint(model, api)
    assert list(maestro.auto_breadcrumb_wrapper(resource.create)(**args, **extra))
    assert list(resource.with_raw_response.create(**args, **extra).parse())
    assert asyncio.run(later())
    totals = cli.totals()
    assert {name: totals[name] for name in model.bill} == model.bill
    assert (totals["calls"], totals["estimated_calls"]) == (3, 0)
    assert {(c.prompt, c.response) for c in model.crumbs() if c.kind == "call"} == {("Hello", "Hi")}


def test_the_stream_helper_and_one_hour_cache_writes(model, cli):
    resource, args = endpoint(model, "messages")
    with resource.stream(**args) as stream:
        assert stream.get_final_text() == "Hi"
    assert cli.totals()["cost_usd"] == pytest.approx((70 * 3 + 30 * 0.3 + 1000 * 6 + 9 * 15) / 1e6)


@pytest.mark.parametrize("close", [True, False])
def test_an_abandoned_stream_is_a_marked_lower_bound(model, cli, close):
    resource, args = endpoint(model, "messages")
    stream = resource.create(**args, stream=True)
    next(stream)
    if close:
        stream.close()
    del stream
    gc.collect()
    assert [cli.totals()[name] for name in ("calls", "input", "estimated_calls")] == [1, 70, 1]


def test_a_stream_without_usage_is_estimated(model, cli):
    resource, args = endpoint(model, "chat")
    assert len(list(resource.create(**args, stream=True))) == 2
    assert cli.totals()["estimated_calls"] == 1


def test_retries_count_once_and_errors_not_at_all(model, cli):
    resource, args = endpoint(model, "chat")
    model.refusals = [429, 500]
    resource.create(**args)
    model.refusals = [400]
    with pytest.raises(openai.BadRequestError):
        resource.create(**args)
    retried, refused = model.crumbs()
    assert (retried.payload, refused.error[:15], cli.totals()["calls"]) == (
        {"retries": 2},
        "BadRequestError",
        1,
    )


@pytest.mark.parametrize("decorate", [maestro.breadcrumb_tool, lambda function: function])
def test_tool_results_join_their_calls_and_history_is_stored_once(model, cli, project, decorate):
    @decorate
    def look(at):
        return "blue"

    resource, args = endpoint(model, "messages")
    first = resource.create(**args, system="Be brief", tools=[{"name": "look", "input_schema": {}}])
    result = {"type": "tool_result", "tool_use_id": "t1", "content": look(**first.content[0].input)}
    history = [
        *ASK,
        {"role": "assistant", "content": first.content},
        {"role": "user", "content": [result]},
    ]
    for more in ([], [{"role": "assistant", "content": "Hi"}, {"role": "user", "content": "Bye"}]):
        resource.create(**args | {"messages": history + more}, system="Be brief")
    assert [(t["tool"], t["result"]) for c in model.crumbs() for t in c.tools_called] == [
        ("look", "blue")
    ]
    stored = "".join(path.read_text() for path in project.rglob("*.json"))
    assert (stored.count("Hello"), stored.count("Be brief"), cli.totals()["tool_calls"]) == (
        1,
        1,
        1,
    )


def test_uninstrument_stops_it(model):
    maestro.uninstrument()
    resource, args = endpoint(model, "chat")
    resource.create(**args)
    assert model.crumbs() == []


def test_run_instruments_a_program_with_no_code_change(model, cli):
    script = f"import openai; openai.OpenAI(api_key='x', base_url='{model.url}').responses.create(model='m', input='a')"
    result = maestro.run([sys.executable, "-c", script])
    assert cli.json("prov", result.session.session_id)["totals"]["output"] == 9
