"""The local server: loopback only, behind a token, and with a policy that lets nothing in."""

import contextlib
import hmac
import secrets
import socket
import threading
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from maestro.errors import MaestroError, TargetError, UsageError
from maestro.graph.workspace import Workspace
from maestro.web import pages
from maestro.web.links import Served
from maestro.web.views import Views

Ask = Callable[[Callable[[Workspace], str]], str]
DEFAULT_PORT = 7433
_PAGES = {"": "home"} | {
    name: name for name in ("task", "calls", "file", "steps", "failures", "state")
}
_ASSETS = {"maestro.css": "text/css", "maestro.js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """Listens at once, and answers when it is run.

    Args:
        port: 0 for any that is free; None for the usual one if that is.
        ask: Answers a question of the up-to-date work.
        root: The project that the user is in.

    Raises:
        MaestroError: The port is taken.
    """

    def __init__(self, port: int | None, ask: Ask, root: str) -> None:
        self.socket, self.ask, self.views = _listen(port), ask, Views(root)
        self.port: int = self.socket.getsockname()[1]
        self._token, self._lock = secrets.token_urlsafe(24), threading.Lock()
        self._cookie = f"maestro-{self.port}"  # browsers share a host's cookies among its ports

    @property
    def url(self) -> str:
        """Return the address that lets a browser in."""
        return f"http://127.0.0.1:{self.port}/?token={self._token}"

    def run(self) -> None:
        """Answer until interrupted."""
        pages.environment()
        app: Any = Starlette(routes=[Route("/{name:path}", self._respond)])
        config = uvicorn.Config(
            app, log_level="error", access_log=False, lifespan="off", proxy_headers=False
        )
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self.socket])

    def _respond(self, request: Request) -> Response:
        name, given = request.path_params["name"], request.query_params.get("token")
        if request.headers.get("host", "").lower() not in (
            f"127.0.0.1:{self.port}",
            f"localhost:{self.port}",
        ):
            return Response("This server answers to 127.0.0.1 only.\n", 403, _HEADERS, "text/plain")
        if name in _ASSETS:
            return Response(pages.asset(name), 200, _HEADERS, _ASSETS[name])
        token = given or request.cookies.get(self._cookie, "")
        if not hmac.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return _problem(
                403, "This page needs its token", "open the address that maestro serve printed"
            )
        response = self._page(name, request)
        if given:
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response

    def _page(self, name: str, request: Request) -> Response:
        def question(space: Workspace) -> str:
            self.views.prepare(space)
            return str(getattr(self.views, _PAGES[name])(space, request.query_params))

        if name not in _PAGES:
            return _problem(404, "No such page", "there is nothing at this address")
        try:
            with self._lock:
                return Response(self.ask(question), 200, _HEADERS, "text/html")
        except TargetError as error:
            return _problem(404, "Not on record", str(error))
        except UsageError as error:
            return _problem(400, "That cannot be read", str(error))
        except (MaestroError, OSError) as error:
            return _problem(500, "Something went wrong", str(error))


def _problem(status: int, title: str, message: str) -> Response:
    page = pages.render("problem.html", title=title, message=message, status=status, links=Served())
    return Response(page, status, _HEADERS, "text/html")


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        cause = str(error).partition(" (")[0].rpartition("] ")[2]
        raise MaestroError(
            f"cannot listen on port {port} ({cause}): choose another with --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
