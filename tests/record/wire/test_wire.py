import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maestro.record.wire import framing, messages, request, streams, usage
from tests.support import providers


def counts(fresh, output, read=0, written=0):
    return {"input": fresh, "output": output, "cache_read": read, "cache_write": written}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        pytest.param(
            {"usage": {"prompt_tokens": 10, "completion_tokens": 2, "prompt_cache_hit_tokens": 6}},
            counts(4, 2, read=6),
            id="DeepSeek",
        ),
        pytest.param(
            {"usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 17}},
            counts(10, 7),
            id="reasoning that only the total shows",
        ),
        pytest.param(
            {
                "usage": {
                    "prompt_tokens": 10,
                    "completion_tokens": 2,
                    "cache_creation_input_tokens": 7,
                }
            },
            counts(3, 2, written=7),
            id="litellm",
        ),
        pytest.param({"x_groq": {"usage": {"prompt_tokens": 3}}}, counts(3, 0), id="Groq"),
        pytest.param({"usage": {"total_tokens": 3}}, counts(3, 0), id="Voyage"),
        pytest.param({"prompt_eval_count": 3, "eval_count": 1}, counts(3, 1), id="Ollama"),
        pytest.param({"inputTextTokenCount": 3}, counts(3, 0), id="Titan"),
        pytest.param(
            {"predictions": [{"embeddings": {"statistics": {"token_count": 4.0}}}] * 2},
            counts(8, 0),
            id="Vertex embeddings",
        ),
        pytest.param(
            {
                "usage": {
                    "total_input_tokens": 5,
                    "total_output_tokens": 1,
                    "total_thought_tokens": 2,
                }
            },
            counts(5, 3),
            id="Gemini interaction",
        ),
        pytest.param(
            {"usage_metadata": {"input_tokens": 9, "input_token_details": {"cache_read": 4}}},
            counts(5, 0, read=4),
            id="LangChain",
        ),
    ],
)
def test_compatible_forms_of_usage(response, expected):
    assert usage.read(response).counts == expected


def test_after_a_fallback_only_the_declined_attempts_that_wrote_are_extra():
    def attempt(kind, model, output):
        return {"type": kind, "model": model, "input_tokens": 50, "output_tokens": output}

    iterations = [
        attempt("message", "first", 0),
        attempt("message", "second", 4),
        attempt("message", "third", 5),
        attempt("fallback_message", "third", 6),
    ]
    (extra,) = usage.side_calls({"usage": {"iterations": iterations}})
    assert (extra.model, extra.counts) == ("second", counts(50, 4))


@pytest.mark.parametrize(
    "body",
    [
        b'data: {"a":1}\r\n\r\n: ping\r\n\r\ndata:{"a":2}\r\n\r\ndata: [DONE]\r\n\r\n',
        b'data: {"a":\ndata: 1}\n\ndata: {"a":2}\n\ndata: {"a":',
        b'[{\n"a":1},\n{"a":2}]',
        b'{"a":1}\n{"a":2}\n',
        b"".join(providers.aws_frame("x", {"a": n}) for n in (1, 2, 3))[:-1],
    ],
)
def test_every_framing_gives_its_whole_events(body):
    assert framing.events(body) == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize("api", [providers.chat, providers.message, providers.gemini])
def test_a_stream_is_final_only_with_its_whole_usage(api):
    answer, events = api({"stream_options": {}})
    for count in range(len(events) + 1):
        response, is_final = streams.assemble(events[:count])
        assert is_final == (usage.read(response) == usage.read(answer))


def test_streamed_parallel_tool_calls():
    def piece(index, **function):
        call = {"index": index, "id": function.get("name"), "function": function}
        return {"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]}

    events = [piece(0, name="a"), piece(1, name="b", arguments='{"n"'), piece(1, arguments=":1}")]
    tools = messages.read(streams.assemble(events).response).tools
    assert [(tool["id"], tool["args"]) for tool in tools] == [("a", {}), ("b", {"n": 1})]


NAMES = """type role content parts choices candidates delta message output usage usageMetadata text
tool_calls function functionCall toolResult index messages response iterations error""".split()  # noqa: SIM905
WORDS = ("user", "tool", "message_start", "message_delta", "content_block_start", "response.done")
DATA = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=12,
)


@settings(max_examples=200)
@given(DATA)
def test_data_of_any_shape_is_read_without_an_exception(data):
    assert isinstance(request.read(data).text, str)
    events = framing.events(json.dumps([data, data]).encode())
    assert isinstance(messages.read(streams.assemble(events).response).text, str)
    assert isinstance(messages.read(data).text, str)
