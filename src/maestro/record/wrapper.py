"""The decorator that leaves a breadcrumb for each call of a function."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, overload

from maestro import clock, redact
from maestro.breadcrumbs import settings
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.breadcrumbs.json_data import describe, plain
from maestro.breadcrumbs.session import WorkSession
from maestro.model import as_text
from maestro.record import factory, scope, sessions, streams, watching, wire, writer
from maestro.record.guard import guarded
from maestro.record.watching import F


class _Options(NamedTuple):
    name: str
    model: str | None
    kind: str | None
    tags: list[str]
    session: WorkSession | None


@overload
def auto_breadcrumb_wrapper(func: F, /) -> F: ...
@overload
def auto_breadcrumb_wrapper(
    *,
    model: str | None = None,
    kind: str | None = None,
    tags: list[str] | None = None,
    session: WorkSession | None = None,
) -> Callable[[F], F]: ...
def auto_breadcrumb_wrapper(
    func: Any = None,
    /,
    *,
    model: str | None = None,
    kind: str | None = None,
    tags: list[str] | None = None,
    session: WorkSession | None = None,
) -> Any:
    """Record each call of a plain, async, generator or async generator function.

    The arguments and the result, exception or cancellation are on disk before the call returns.
    The call counts as a model call unless others were recorded inside it.

    Args:
        func: The function, when used as a bare decorator.
        model: The model it calls. By default its response's, else its ``model`` argument.
        kind: The breadcrumbs' kind. A ``note``, ``decision`` or ``result`` is no model call.
        tags: Their tags.
        session: Where to record. By default a ``WorkSession`` among the arguments, else the
            current session, else one for the process.

    Returns:
        The wrapped function, or a decorator.
    """

    def decorate(function: F) -> F:
        inner = getattr(function, "__func__", function)
        name = getattr(inner, "__qualname__", type(inner).__name__)
        options, named = (
            _Options(name, model, kind, list(tags or ()), session),
            watching.arguments_of(inner),
        )

        @guarded
        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call | None:
            now = automatic()
            return _Call(options, named(args, kwargs), now) if now else None

        return watching.weave(function, begin)

    return decorate if func is None else decorate(func)


def automatic() -> dict[str, Any] | None:
    """Return the settings, if they let calls be recorded without being asked."""
    options = settings.current()
    return options if options["breadcrumb_enabled"] and options["breadcrumb_auto_write"] else None


class _Call:
    def __init__(self, options: _Options, arguments: dict[str, Any], now: dict[str, Any]) -> None:
        self.options, self.settings, self.items = options, now, list[Any]()
        outer, given = scope.current.get(), options.session
        self.arguments = {}
        for name, value in arguments.items():
            if isinstance(value, WorkSession):
                given = given or value
            else:
                self.arguments[name] = plain(value)
        self.frame = scope.Frame(outer.frame)
        place = sessions.place_of(given) if given else outer.place
        self.scope = scope.Scope(place, self.frame, given or outer.session)
        scope.propagate()

    @guarded
    def yielded(self, item: Any) -> None:
        self.items.append(plain(item))

    @guarded
    def ended(self, result: Any, error: BaseException | None) -> None:
        options, frame, arguments = self.options, self.frame, self.arguments
        frame.open = False
        crumb = Breadcrumb(clock.timestamp(), factory.new_id(), _prompt(arguments), cwd=os.getcwd())
        if isinstance(arguments.get("model"), str):
            crumb.model_used = arguments["model"]
        response, final = self._response(plain(result))
        said = factory.answer(crumb, response)
        if frame.has_calls:  # they have this response's tools and identity too
            crumb.tools_called, crumb.files_modified, crumb.call_id = [], [], None
        crumb.tools_called += frame.tools
        crumb.files_modified += frame.files
        crumb.model_used = options.model or crumb.model_used
        crumb.kind, crumb.tags = options.kind or "note", options.tags
        crumb.payload = {"function": options.name, "arguments": arguments}
        if isinstance(error, GeneratorExit):
            crumb.payload["abandoned"] = True
        else:
            crumb.error = describe(error)
        answered = error is None or bool(self.items)
        is_call = answered and not frame.has_calls and options.kind not in factory.NOT_CALLS
        factory.account(crumb, said.counts, is_call, self.settings)
        if is_call:
            crumb.usage = crumb.usage if final else "estimated"
            scope.within(self.scope, scope.note_call)
        writer.write(crumb, sessions.place_for(self.scope), self.settings)

    def _response(self, result: Any) -> tuple[Any, bool]:
        """Return what the function gave, and whether any usage in it is final."""
        items = self.items
        if not items:
            return result, True
        if all(isinstance(item, str) for item in items):
            return "".join(items), True
        return streams.assemble(items) if all(map(streams.is_event, items)) else (items, True)


def _prompt(arguments: dict[str, Any]) -> str:
    """Take the prompt out of the arguments, so that it is stored once."""
    if isinstance(arguments.get("prompt"), str):
        return str(arguments.pop("prompt"))
    messages = arguments.get("messages")
    if messages and isinstance(messages, list) and isinstance(messages[-1], dict):
        arguments["messages"] = f"<{len(messages)} messages>"  # history is not stored again
        return wire.read(messages[-1]).text or as_text(messages[-1])
    # Any other string could be a credential, whose name the redactor must see beside it.
    texts = [k for k, v in arguments.items() if isinstance(v, str) and k != "model"]
    texts = [name for name in texts if not redact.is_sensitive_key(name)]
    return (
        str(arguments.pop(texts[0]))
        if texts
        else as_text(redact.current().value(arguments) or None)
    )
