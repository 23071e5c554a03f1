"""The openai and anthropic packages against a loopback server that keeps its own bill."""

import asyncio
import gc
import json
import sys

import anthropic
import openai
import pydantic
import pytest

import maestro
from tests.support import providers
from tests.support.providers import whole

ASK = [{"role": "user", "content": "Hello"}]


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
def test_sync_and_async_calls_equal_the_bill(model, api, stream):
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
    model.check(calls=3)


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
    busy = {"error": {"message": "busy"}}
    model.scripted = [whole(busy, status, {"retry-after-ms": 1}) for status in (429, 500)]
    resource.create(**args)
    model.scripted = [whole(busy, 400)]
    with pytest.raises(openai.BadRequestError):
        resource.create(**args)
    assert [(crumb.error, crumb.payload) for crumb in model.crumbs()] == [
        (None, {"retries": 2}),
        ("BadRequestError: HTTP 400: busy", None),
    ]
    assert cli.totals()["calls"] == 1
    failures = cli("failures", "--each")
    assert all(f"HTTP {status}" in failures for status in (429, 500, 400))


def test_a_retry_keeps_what_only_the_refused_attempt_brought(model, cli):
    resource, args = endpoint(model, "messages")
    use = {"type": "tool_use", "id": "t1", "name": "look", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "blue"}
    history = [*ASK, {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    model.scripted = [whole({}, 529, {"retry-after-ms": 1})]
    resource.create(**args | {"messages": history}, system="Be brief")
    (crumb,) = model.crumbs()
    assert crumb.prompt == ASK[0]["content"]
    assert crumb.payload == {"system": "Be brief", "retries": 1}
    assert crumb.tools_called[0]["result"] == "blue"


def test_a_request_that_the_program_itself_repeats_is_another_step(model):
    resource, args = endpoint(model, "chat")
    model.scripted = [whole({}, 429, {"retry-after-ms": 1})] * 3
    with pytest.raises(openai.RateLimitError):
        resource.create(**args)
    resource.create(**args)
    refused, answered = model.crumbs()
    assert (refused.error[:14], refused.payload) == ("RateLimitError", {"retries": 2})
    assert (answered.error, answered.payload) == (None, None)


def test_a_parse_that_fails_validation_was_still_billed(model):
    class Answer(pydantic.BaseModel):
        count: int

    resource, args = endpoint(model, "chat")
    with pytest.raises(pydantic.ValidationError):
        resource.parse(**args, response_format=Answer)
    model.check(calls=1)


def test_azure_bedrock_and_vertex_clients(model):
    azure = openai.AzureOpenAI(api_key="test", azure_endpoint=model.url, api_version="1")
    azure.chat.completions.create(model="mine", messages=ASK)
    bedrock = anthropic.AnthropicBedrock(base_url=model.url)
    vertex = anthropic.AnthropicVertex(
        base_url=model.url, region="global", project_id="p", access_token="test"
    )
    for client, name in (
        (bedrock, "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        (vertex, "claude-sonnet-4-5@20250929"),
    ):
        client.messages.create(model=name, max_tokens=9, messages=ASK)
        assert list(client.messages.create(model=name, max_tokens=9, messages=ASK, stream=True))
    model.check(calls=5)


def test_embeddings_count_and_their_vectors_are_not_stored(model, cli):
    data = [{"object": "embedding", "index": 0, "embedding": [0.123456] * 8}]
    usage = {"prompt_tokens": 1000, "total_tokens": 1000}
    model.scripted = [whole({"data": data, "model": "text-embedding-3-small", "usage": usage})]
    client = openai.OpenAI(api_key="test", base_url=model.url)
    client.embeddings.create(model="text-embedding-3-small", input=["a", "b"])
    (crumb,) = model.crumbs()
    assert (crumb.prompt, crumb.response) == ("<2 texts to embed>", "")
    assert (cli.totals()["input"], cli.totals()["cost_usd"]) == (1000, pytest.approx(0.00002))


@pytest.mark.parametrize("id_", ["resp_1", "resp_" + "a" * 40])
def test_a_background_response_is_one_call_with_its_final_usage(model, cli, id_):
    done = providers.response({})[0] | {"id": id_, "background": True, "status": "completed"}
    queued = done | {"status": "queued", "output": [], "usage": None, "text": {"format": {}}}
    model.scripted = [whole(answer) for answer in (queued, queued, done, done)]
    resource, args = endpoint(model, "responses")
    resource.create(**args | {"input": "Hello " * 500}, background=True)
    resource.retrieve(id_)
    assert [cli.totals()[name] for name in ("calls", "estimated_calls")] == [1, 1]
    resource.retrieve(id_)
    resource.retrieve(id_)
    totals = cli.totals()
    assert [totals[name] for name in ("calls", "estimated_calls", "total")] == [1, 0, 109]
    assert [crumb.response for crumb in model.crumbs()] == ["", "Hi"]


def test_fetching_an_old_response_is_no_call(model):
    model.scripted = [whole(providers.response({})[0])]
    endpoint(model, "responses")[0].retrieve("resp_old")
    assert model.crumbs() == []


@pytest.mark.parametrize("stream", [False, True])
def test_iterations_outside_the_top_level_figures_are_calls(model, cli, stream):
    answer, events = providers.message({})
    answer["usage"]["iterations"] = events[-2]["usage"]["iterations"] = [
        {"type": "compaction", "input_tokens": 5000, "output_tokens": 200},
        {
            "type": "advisor_message",
            "model": "claude-opus-4-5",
            "input_tokens": 3,
            "output_tokens": 2,
        },
        {"type": "message", "input_tokens": 70, "output_tokens": 9},
    ]
    model.scripted = [providers.server_sent(events) if stream else whole(answer)]
    resource, args = endpoint(model, "messages")
    assert list(resource.create(**args, stream=stream))
    rows = cli.json("usage", "--by", "model")["rows"]
    assert {row["key"]: (row["calls"], row["input"], row["output"]) for row in rows} == {
        "claude-sonnet-4-5": (2, 5070, 209),
        "claude-opus-4-5": (1, 3, 2),
    }


def lines(*rows):
    return 200, {}, "".join(json.dumps(row) + "\n" for row in rows).encode()


def test_an_openai_batch_counts_once_at_half_price(model, cli):
    resource, args = endpoint(model, "chat")
    resource.create(**args)
    full_price = cli.totals()["cost_usd"]
    results = lines(
        {"custom_id": "a", "response": {"status_code": 200, "body": providers.chat({})[0]}},
        {"custom_id": "b", "response": {"status_code": 400, "body": {"error": {"message": "bad"}}}},
    )
    model.scripted = [results, results, lines({"custom_id": "a", "body": args}), (200, {}, b"%PDF")]
    client = openai.OpenAI(api_key="test", base_url=model.url)
    for name in ("results", "results", "requests", "paper"):
        assert client.files.content(name).read()
    assert [crumb.error for crumb in model.crumbs()] == [None, None, "bad"]
    assert (cli.totals()["calls"], cli.totals()["cost_usd"]) == (
        2,
        pytest.approx(1.5 * full_price, rel=0.01),
    )


def test_an_anthropic_batch(model, cli):
    url = f"{model.url}/v1/messages/batches/b1/results"
    outcomes = [{"type": "succeeded", "message": providers.message({})[0]} for _ in range(2)]
    rows = ({"custom_id": str(n), "result": one} for n, one in enumerate(outcomes))
    expired = {"custom_id": "late", "result": {"type": "expired"}}
    model.scripted = [whole({"id": "b1", "results_url": url}), lines(*rows, expired)]
    assert len(list(endpoint(model, "messages")[0].batches.results("b1"))) == 3
    assert (cli.totals()["calls"], cli.totals()["output"]) == (2, 18)
    assert {crumb.details["tier"] for crumb in model.crumbs()} == {"batch"}


def test_counting_tokens_is_no_call(model):
    model.scripted = [whole({"input_tokens": 5})]
    endpoint(model, "messages")[0].count_tokens(model="claude-sonnet-4-5", messages=ASK)
    assert model.crumbs() == []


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
