"""The google-genai, litellm and boto3 packages against a loopback server."""

import asyncio
import json

import pytest

import maestro
from tests.support import providers
from tests.support.providers import LOOK, whole

ASK = [{"role": "user", "content": "Hello"}]
CONVERSE_ASK = [{"role": "user", "content": [{"text": "Hello"}]}]
GEMINI = {"model": "gemini-2.5-pro", "contents": "Hello"}
BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


def google(model, **options):
    from google import genai

    return genai.Client(api_key="sample-key", http_options={"base_url": model.url}, **options)


def bedrock(model):
    import boto3

    return boto3.Session().client("bedrock-runtime", endpoint_url=model.url)


def tool_results(model):
    return [(t["tool"], t["args"], t["result"]) for c in model.crumbs() for t in c.tools_called]


@pytest.mark.parametrize("vertexai", [False, True])
def test_google_genai(model, vertexai):
    async def later():
        async with google(model, vertexai=vertexai).aio as client:
            assert (await client.models.generate_content(**GEMINI)).text == "Hi"
            return [
                chunk.text async for chunk in await client.models.generate_content_stream(**GEMINI)
            ]

    with google(model, vertexai=vertexai) as client:
        assert client.models.generate_content(**GEMINI).text == "Hi"
        assert [chunk.text for chunk in client.models.generate_content_stream(**GEMINI)] == [
            "H",
            "i",
        ]
    assert asyncio.run(later()) == ["H", "i"]
    model.check(calls=4)
    assert {crumb.details["reasoning"] for crumb in model.crumbs()} == {4}


def test_geminis_tool_calls_have_no_ids_and_still_find_their_results(model):
    def look(at: str) -> str:
        return "blue"

    with google(model) as client:
        chat = client.chats.create(model=GEMINI["model"], config={"tools": [look]})
        assert chat.send_message("Hello").text == "Hi"
    assert tool_results(model) == [("look", LOOK, '{"result":"blue"}')]


def test_gemini_and_bedrock_objects_under_the_decorator_alone(model, cli):
    maestro.uninstrument()

    @maestro.auto_breadcrumb_wrapper
    def streamed(prompt):
        yield from client.models.generate_content_stream(**GEMINI)

    @maestro.auto_breadcrumb_wrapper(model=BEDROCK_MODEL)
    def conversed(prompt):
        yield from bedrock(model).converse_stream(modelId="m", messages=CONVERSE_ASK)["stream"]

    with google(model) as client:
        maestro.auto_breadcrumb_wrapper(client.models.generate_content)(**GEMINI)
        assert len(list(streamed("Hello"))) == 2
    assert list(conversed("Hello"))
    totals = cli.totals()
    assert {name: totals[name] for name in model.bill} == model.bill
    assert [(crumb.response, crumb.usage) for crumb in model.crumbs()] == [("Hi", "reported")] * 3


def test_a_gemini_batch_with_inline_results(model, cli):
    inline = {"inlinedResponses": [{"response": providers.gemini({})[0]} for _ in range(2)]}
    metadata = {"state": "BATCH_STATE_SUCCEEDED", "output": {"inlinedResponses": inline}}
    model.scripted = [whole({"name": "batches/b1", "metadata": metadata})] * 2
    with google(model) as client:
        for _ in range(2):
            assert len(client.batches.get(name="batches/b1").dest.inlined_responses) == 2
    assert (cli.totals()["calls"], cli.totals()["output"]) == (2, 18)


def test_litellm_with_four_providers(model):
    import litellm

    litellm.telemetry = False
    names = ("openai/gpt-5.4", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro")
    streamed = {"stream": True, "stream_options": {"include_usage": True}}

    async def later(asked):
        await litellm.acompletion(**asked)
        assert [chunk async for chunk in await litellm.acompletion(**asked, **streamed)]

    async def main():
        for name in (*names, f"bedrock/{BEDROCK_MODEL}"):
            asked = {"model": name, "messages": ASK, "api_base": model.url, "api_key": "sample"}
            assert litellm.completion(**asked).choices[0].message.content == "Hi"
            assert list(litellm.completion(**asked, **streamed))
            await later(asked)

    asyncio.run(main())
    model.check(calls=16)


def test_boto3(model):
    client = bedrock(model)
    conversation = {"modelId": BEDROCK_MODEL, "messages": CONVERSE_ASK}
    invocation = {"modelId": BEDROCK_MODEL, "body": json.dumps({"messages": ASK})}
    assert client.converse(**conversation)["usage"]["outputTokens"] == 9
    assert list(client.converse_stream(**conversation)["stream"])
    assert json.load(client.invoke_model(**invocation)["body"])["content"]
    assert list(client.invoke_model_with_response_stream(**invocation)["body"])
    model.check(calls=4)
    assert {crumb.model_used for crumb in model.crumbs()} == {BEDROCK_MODEL}


def test_bedrocks_streamed_tool_call_finds_its_result(model):
    client = bedrock(model)
    tools = {"tools": [{"toolSpec": {"name": "look", "inputSchema": {"json": {}}}}]}
    asked = {"modelId": BEDROCK_MODEL, "toolConfig": tools}
    assert list(client.converse_stream(**asked, messages=CONVERSE_ASK)["stream"])
    call = {"toolUse": {"toolUseId": "tooluse_1", "name": "look", "input": LOOK}}
    result = {"toolResult": {"toolUseId": "tooluse_1", "content": [{"text": "blue"}]}}
    turns = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    client.converse(**asked, messages=CONVERSE_ASK + turns)
    assert tool_results(model) == [("look", LOOK, "blue")]


def test_bedrock_counts_the_tokens_of_a_model_whose_answer_has_none(model, cli):
    counts = {"X-Amzn-Bedrock-Input-Token-Count": 12, "X-Amzn-Bedrock-Output-Token-Count": 3}
    model.scripted = [whole({"outputs": [{"text": "Hi"}]}, headers=counts)]
    answer = bedrock(model).invoke_model(modelId="mistral.mistral-7b", body='{"prompt": "Hello"}')
    assert answer["body"].read()
    (crumb,) = model.crumbs()
    assert (crumb.prompt, crumb.response, cli.totals()["total"]) == ("Hello", "Hi", 15)


def test_a_bedrock_stream_that_fails_at_once_is_no_call(model, cli):
    from botocore.exceptions import EventStreamError

    frame = providers.aws_frame("throttlingException", {"message": "slow down"}, "exception")
    model.scripted = [providers.aws_stream([frame])]
    stream = bedrock(model).converse_stream(modelId="m", messages=CONVERSE_ASK)["stream"]
    with pytest.raises(EventStreamError):
        list(stream)
    stream.close()
    assert ([crumb.error for crumb in model.crumbs()], cli.totals()["calls"]) == (["slow down"], 0)
