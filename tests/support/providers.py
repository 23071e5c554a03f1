"""Sample answers in each provider's wire format, from a loopback server that keeps its own bill.

Every call is billed 70 tokens of uncached input, 30 read from the cache, and 9 of output.
"""

import base64
import gzip
import json
import struct
import zlib
from urllib.parse import urlsplit

from tests.support.logs import new_id

CALL = {"calls": 1, "input": 70, "cache_read": 30, "output": 9}
JSON = {"Content-Type": "application/json"}
LOOK = {"at": "sky"}


def whole(data, status=200, headers=None):
    return status, JSON | (headers or {}), json.dumps(data).encode()


def server_sent(events):
    text = ""
    for event in events:
        text += f"event: {event['type']}\n" if "type" in event else ""
        text += f"data: {json.dumps(event)}\n\n"
    return 200, {"Content-Type": "text/event-stream"}, text.encode()


def aws_frame(name, event, kind="event"):
    headers = b""
    for key, value in ((f":{kind}-type", name), (":message-type", kind)):
        headers += bytes([len(key)]) + key.encode() + struct.pack("!BH", 7, len(value))
        headers += value.encode()
    payload = json.dumps(event).encode()
    prelude = struct.pack("!II", len(headers) + len(payload) + 16, len(headers))
    frame = prelude + struct.pack("!I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack("!I", zlib.crc32(frame))


def aws_stream(frames):
    return 200, {"Content-Type": "application/vnd.amazon.eventstream"}, b"".join(frames)


def chat(asked):
    head = {
        "id": new_id("chatcmpl-"),
        "model": "gpt-5.4",
        "object": "chat.completion",
        "created": 1,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 109}
    usage["prompt_tokens_details"] = {"cached_tokens": 30}
    events = [head | {"choices": [{"index": 0, "delta": {"content": text}}]} for text in "Hi"]
    events[-1]["choices"][0]["finish_reason"] = "stop"
    if "stream_options" in asked:
        events.append(head | {"choices": [], "usage": usage})
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": "Hi"},
        "finish_reason": "stop",
    }
    return head | {"choices": [choice], "usage": usage}, events


def response(asked):
    usage = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 30}}
    content = [{"type": "output_text", "text": "Hi"}]
    output = [{"type": "message", "role": "assistant", "content": content}]
    answer = {"id": new_id("resp_"), "model": "gpt-5.4", "output": output, "usage": usage}
    return answer, [{"type": "response.completed", "response": answer}]


def message(asked):
    usage = {"input_tokens": 70, "output_tokens": 1, "cache_read_input_tokens": 30}
    usage["cache_creation_input_tokens"] = 1000
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 1000}
    head = {"id": new_id("msg_"), "type": "message", "role": "assistant"}
    head |= {"model": "claude-sonnet-4-5", "stop_reason": "end_turn"}
    content = [{"type": "text", "text": "Hi"}]
    if asked.get("tools"):
        content = [{"type": "tool_use", "id": "t1", "name": "look", "input": LOOK}]
    events = [
        {"type": "message_start", "message": head | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "ping", "padding": "x" * 300_000},  # more than one read brings
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 9},
        },
        {"type": "message_stop"},
    ]
    return head | {"content": content, "usage": usage | {"output_tokens": 9}}, events


def gemini(asked):
    def answer(parts, usage, **more):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0} | more
        return head | {"candidates": [candidate], "usageMetadata": usage}

    head = {"responseId": new_id(""), "modelVersion": "gemini-2.5-pro"}
    early = {"promptTokenCount": 100, "totalTokenCount": 100}
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 30, "totalTokenCount": 109}
    usage |= {"candidatesTokenCount": 5, "thoughtsTokenCount": 4}
    parts = [{"text": "Hm", "thought": True}, {"text": "Hi"}]
    if asked.get("tools") and len(asked["contents"]) == 1:
        parts = [{"functionCall": {"name": "look", "args": LOOK}}]
    events = [answer([{"text": "H"}], early), answer([{"text": "i"}], usage, finishReason="STOP")]
    return answer(parts, usage, finishReason="STOP"), events


def converse(asked):
    usage = {"inputTokens": 70, "outputTokens": 9, "cacheReadInputTokens": 30, "totalTokens": 109}
    figures = {"usage": usage, "metrics": {"latencyMs": 5}}
    content = [{"text": "Hi"}]
    events = [("messageStart", {"role": "assistant"})]
    if asked.get("toolConfig") and len(asked["messages"]) == 1:
        call = {"toolUseId": "tooluse_1", "name": "look"}
        content = [{"toolUse": call | {"input": LOOK}}]
        events.append(("contentBlockStart", {"contentBlockIndex": 0, "start": {"toolUse": call}}))
        deltas = [{"toolUse": {"input": piece}} for piece in ('{"at":', '"sky"}')]
    else:
        deltas = [{"text": text} for text in "Hi"]
    events += [("contentBlockDelta", {"contentBlockIndex": 0, "delta": delta}) for delta in deltas]
    events += [("messageStop", {"stopReason": "end_turn"}), ("metadata", figures)]
    output = {"message": {"role": "assistant", "content": content}}
    return {"output": output, "stopReason": "end_turn"} | figures, events


_FORMATS = {
    "completions": chat,
    "responses": response,
    "messages": message,
    "rawPredict": message,
    "streamRawPredict": message,
    "invoke": message,
    "invoke-with-response-stream": message,
    "generateContent": gemini,
    "streamGenerateContent": gemini,
    "converse": converse,
    "converse-stream": converse,
}


class Provider:
    """What ``serving`` needs. Answers that are put in ``scripted`` come first, and are not billed."""

    def __init__(self):
        self.url = ""
        self.bill = dict.fromkeys(CALL, 0)
        self.scripted = []
        self.compresses = False

    def __call__(self, url, headers, body):
        if self.scripted:
            return self.scripted.pop(0)
        status, head, answer = self._answer(urlsplit(url).path, json.loads(body))
        if self.compresses:
            return status, head | {"Content-Encoding": "gzip"}, gzip.compress(answer)
        return status, head, answer

    def _answer(self, path, asked):
        action = path.replace(":", "/").rpartition("/")[2]
        answer, events = _FORMATS[action](asked)
        for name, amount in CALL.items():
            self.bill[name] += amount
        if action == "converse-stream":
            return aws_stream(aws_frame(name, event) for name, event in events)
        if action == "invoke-with-response-stream":
            chunks = (base64.b64encode(json.dumps(event).encode()).decode() for event in events)
            return aws_stream(aws_frame("chunk", {"bytes": chunk}) for chunk in chunks)
        return server_sent(events) if asked.get("stream") or "stream" in action else whole(answer)
