"""One call through an SDK, turned into a breadcrumb."""

import json
import os
from typing import Any

from maestro import clock
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.breadcrumbs.json_data import describe, plain
from maestro.model import as_text
from maestro.record import costs, entries, factory, memory, scope, sessions, streams, wire, writer
from maestro.record.guard import guarded
from maestro.record.scope import Place


class Capture:
    """A call that is under way.

    Attributes:
        response: The SDK's parsed response, if it gave one.
        received: Otherwise the bytes of the response so far.
        retries: How often the SDK has tried again.
    """

    def __init__(self, body: Any, options: dict[str, Any]) -> None:
        body = body if isinstance(body, dict) else {}
        history = body.get("messages", body.get("input"))
        self.history = list(history) if isinstance(history, list | tuple) else [history or ""]
        self.system, self.model = body.get("system") or body.get("instructions"), body.get("model")
        self.options, self.scope, self.pid = options, scope.current.get(), os.getpid()
        self.response: Any = None
        self.received: list[bytes] = []
        self.retries = 0
        self._once = [True]
        scope.note_call()

    @property
    def done(self) -> bool:
        """Tell whether the breadcrumb has been seen to."""
        return not self._once

    @guarded
    def finish(self, error: BaseException | None = None) -> None:
        """Write the breadcrumb, the first time that this is called."""
        try:
            self._once.pop()  # atomic, so that a close and a finaliser cannot both write
        except IndexError:
            return
        if self.pid != os.getpid():
            return
        place = sessions.place_for(self.scope)
        crumb = Breadcrumb(
            clock.timestamp(), factory.new_id(), cwd=os.getcwd(), kind="call", payload={}
        )
        crumb.model_used = str(self.model or "unknown")
        response, final = self._response()
        said = factory.answer(crumb, response) if response else wire.Said()
        crumb.response = said.text
        memory.expect(place, crumb.tools_called)
        history = [wire.read(plain(message)) for message in self.history]
        self._request(crumb, place, history)
        failure = (response or {}).get("error")
        crumb.error = None if isinstance(error, GeneratorExit) else describe(error)
        crumb.error = crumb.error or as_text(failure) or None
        counts = said.counts
        if not final or not counts:
            written = said.text + "".join(as_text(tool["args"]) for tool in said.tools)
            sent = as_text(plain(self.system)) + "".join(
                one.text + as_text(one.tools + one.results or None) for one in history
            )
            counts = counts or {"input": costs.estimate_tokens(sent), "output": 0}
            counts["output"] = max(counts["output"], costs.estimate_tokens(written))
        # A request that was refused is not billed. One that began to be answered is.
        is_call = not crumb.error or bool(said.counts or said.text or said.tools)
        factory.account(crumb, counts, is_call, self.options)
        if is_call and not (final and said.counts):
            crumb.usage = "estimated"
        writer.write(crumb, place, self.options)

    def _response(self) -> tuple[dict[str, Any] | None, bool]:
        data, self.received = b"".join(self.received), []
        if data.lstrip().startswith(b"{"):
            try:
                return json.loads(data), True
            except ValueError:
                return None, False
        if data:
            return streams.assemble(streams.events(data))
        response = plain(self.response)
        return (response, True) if isinstance(response, dict) else (None, False)

    def _request(self, crumb: Breadcrumb, place: Place, history: list[wire.Said]) -> None:
        """Add what the request brought that is not on record yet."""
        asked = {tool["id"]: tool for said in history for tool in said.tools}
        system = [wire.read(plain(self.system)).text] if self.system else []
        prompts, late = [], []
        for said in history:
            if said.role in ("system", "developer"):
                system.append(said.text)
            elif said.role == "user" and said.text:  # noqa: SIM102
                if memory.is_new(place, said.text) or said is history[-1]:
                    prompts.append(said.text)
            for result in said.results if said.role != "assistant" else ():
                id_ = str(result["id"])
                call = memory.answered(place, id_)
                if memory.is_new(place, id_, result["result"]) or call:
                    call = call or asked.get(id_) or {"tool": "unknown", "args": None}
                    entry = {
                        "tool": call["tool"],
                        "args": call["args"],
                        "timestamp": crumb.timestamp,
                    }
                    late.append(entry | result | {"late": True})
        crumb.prompt = "\n\n".join(prompts)
        crumb.tools_called = late + crumb.tools_called
        crumb.files_modified = entries.changes_of(late)  # an edit is a change once it has succeeded
        fresh = "\n\n".join(text for text in system if memory.is_new(place, "system", text))
        crumb.payload = {
            k: v for k, v in (("system", fresh), ("retries", self.retries)) if v
        } or None
