"""The patch on the SDKs' clients: one seam, ``request``, through which every call passes."""

import functools
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from maestro.record import scope, wrapper
from maestro.record.capture import Capture
from maestro.record.guard import guarded, off_loop

_ENDPOINTS = ("/chat/completions", "/responses", "/responses/compact", "/v1/messages")
_originals: dict[tuple[type, str], Any] = {}
_running: ContextVar[Capture | None] = ContextVar("maestro_capture", default=None)


def patch(module: ModuleType) -> None:
    """Patch the two client classes of an SDK, unless that is done."""
    for client, wrap in ((module.SyncAPIClient, _sync), (module.AsyncAPIClient, _async)):
        for name, wrapping in (("request", wrap), ("_sleep_for_retry", _counting)):
            if (client, name) not in _originals and (original := vars(client).get(name)):
                _originals[client, name] = original
                setattr(client, name, functools.wraps(original)(wrapping(original)))
    scope.propagate()


def restore() -> None:
    """Undo every patch."""
    while _originals:
        (client, name), original = _originals.popitem()
        setattr(client, name, original)


@guarded
def _begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Capture | None:
    options = kwargs["options"] if "options" in kwargs else args[1]
    wanted = options.method.lower() == "post" and str(options.url).partition("?")[0].endswith(
        _ENDPOINTS
    )
    now = wrapper.automatic() if wanted else None
    return Capture(options.json_data, now) if now else None


def _counting(original: Callable[..., Any]) -> Callable[..., Any]:
    def sleep(*args: Any, **kwargs: Any) -> Any:
        if capture := _running.get():
            capture.retries += 1
        return original(*args, **kwargs)

    return sleep


def _sync(original: Callable[..., Any]) -> Callable[..., Any]:
    def request(self: Any, *args: Any, **kwargs: Any) -> Any:
        if (capture := _begin(args, kwargs)) is None:
            return original(self, *args, **kwargs)
        token = _running.set(capture)
        try:
            result = original(self, *args, **kwargs)
        except BaseException as error:
            capture.finish(error)
            raise
        finally:
            _running.reset(token)
        if not _follow(capture, result):
            capture.finish()
        return result

    return request


def _async(original: Callable[..., Any]) -> Callable[..., Any]:
    async def request(self: Any, *args: Any, **kwargs: Any) -> Any:
        if (capture := _begin(args, kwargs)) is None:
            return await original(self, *args, **kwargs)
        _running.set(capture)
        try:
            result = await original(self, *args, **kwargs)
        except GeneratorExit:
            raise
        except BaseException as error:
            await off_loop(capture.finish, error)
            raise
        finally:
            _running.set(None)
        if not _follow(capture, result):
            await off_loop(capture.finish)
        return result

    return request


@guarded
def _follow(capture: Capture, result: Any) -> bool:
    """Take a response that is whole, or else listen to it as the host reads it and return True."""
    raw = hasattr(type(result), "parse") and hasattr(result, "http_response")
    streamed = hasattr(result, "__stream__")
    if not raw and not streamed:
        capture.response = result
        return False
    response = result.http_response if raw else result.response
    if hasattr(response, "_content"):
        capture.received.append(response.content)
        return False
    _Listener(capture, response)
    # A stream that is dropped unfinished was still billed. This also runs at exit.
    weakref.finalize(response if raw else result, capture.finish)
    return True


class _Listener:
    """Copies the bytes of an HTTP response as they are read, and records when it is closed."""

    def __init__(self, capture: Capture, response: Any) -> None:
        self.capture, self.reading = capture, False
        names = ("iter_bytes", "aiter_bytes", "close", "aclose")
        self.real = {name: getattr(response, name) for name in names}
        for name in names:
            setattr(response, name, getattr(self, name))

    def iter_bytes(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        try:
            self.reading = True
            for chunk in self.real["iter_bytes"](*args, **kwargs):
                self.capture.received.append(chunk)
                self.reading = False
                yield chunk
                self.reading = True
        except BaseException as error:
            self.capture.finish(error)
            raise
        self.capture.finish()

    async def aiter_bytes(self, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        try:
            self.reading = True
            async for chunk in self.real["aiter_bytes"](*args, **kwargs):
                self.capture.received.append(chunk)
                self.reading = False
                yield chunk
                self.reading = True
        except BaseException as error:
            if not self.capture.done:
                await off_loop(self.capture.finish, error)
            raise
        await off_loop(self.capture.finish)

    def close(self) -> None:
        self.real["close"]()
        if not self.reading:  # else the last bytes are still on their way through
            self.capture.finish()

    async def aclose(self) -> None:
        await self.real["aclose"]()
        if not self.reading and not self.capture.done:
            await off_loop(self.capture.finish)
