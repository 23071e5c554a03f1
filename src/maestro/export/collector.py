"""Sending spans over HTTP, as the ``OTEL_EXPORTER_OTLP_*`` variables say."""

import base64
import gzip
import http.client
import os
import random
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from maestro import __version__
from maestro.errors import ConfigError, MaestroError, UsageError
from maestro.export import otlp
from maestro.export.spans import Span
from maestro.model import Notice

ATTEMPTS = 5
LONGEST_WAIT = 120  # seconds
_PASSING = (429, 502, 503, 504)
_TRACES = "/v1/traces"


def _setting(name: str) -> str:
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{name}", f"OTEL_EXPORTER_OTLP_{name}")
    return next(filter(None, (os.environ.get(one, "").strip() for one in names)), "")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the headers, which hold credentials, to another host."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Collector:
    """An OTLP endpoint.

    Args:
        endpoint: Its address, or nothing for the one that the environment names.

    Attributes:
        name: The address without any credentials.
        rejected: How many spans it has refused.
        warnings: What it said of them.

    Raises:
        MaestroError: There is no address, or a setting cannot be used.
    """

    def __init__(self, endpoint: str) -> None:
        protocol, compression = _setting("PROTOCOL") or "http/protobuf", _setting("COMPRESSION")
        if protocol not in ("http/protobuf", "http/json") or compression not in (
            "",
            "none",
            "gzip",
        ):
            raise ConfigError(
                "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, and _COMPRESSION gzip or none"
            )
        self._encode = otlp.as_json if protocol == "http/json" else otlp.as_protobuf
        self._headers = {"User-Agent": f"maestro/{__version__}", **otlp.pairs(_setting("HEADERS"))}
        self._headers["Content-Type"] = (
            f"application/{'json' if protocol == 'http/json' else 'x-protobuf'}"
        )
        self._headers |= {"Content-Encoding": "gzip"} if compression == "gzip" else {}
        self._address(endpoint)
        self.rejected, self.warnings = 0, list[Notice]()
        try:
            timeout = float(_setting("TIMEOUT") or 10_000)
            # The standard says milliseconds, but Python's own SDK takes seconds.
            self._timeout = (
                min(timeout if timeout < 100 else timeout / 1000, 3600) if timeout > 0 else None
            )
            context = ssl.create_default_context(cafile=_setting("CERTIFICATE") or None)
            if certificate := _setting("CLIENT_CERTIFICATE"):
                context.load_cert_chain(certificate, _setting("CLIENT_KEY") or None)
        except (ValueError, OSError) as error:
            raise ConfigError(
                f"an OTEL_EXPORTER_OTLP_* timeout or certificate cannot be used: {error}"
            ) from None
        self._opener = urllib.request.build_opener(
            _NoRedirects, urllib.request.HTTPSHandler(context=context)
        )

    def _address(self, endpoint: str) -> None:
        exact = not endpoint and os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "").strip()
        try:
            url = urlsplit(endpoint or _setting("ENDPOINT"))
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(
                "give --endpoint an http or https address, or set OTEL_EXPORTER_OTLP_ENDPOINT"
            )
        if url.username:
            secret = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(secret).decode()}"
        path = url.path if exact else url.path.rstrip("/").removesuffix(_TRACES) + _TRACES
        url = url._replace(netloc=url.netloc.rpartition("@")[2], path=path)
        self._url, self.name = url.geturl(), url._replace(query="").geturl()

    def send(self, spans: Iterable[Span]) -> int:
        """Send spans in batches, and return how many were sent.

        Raises:
            MaestroError: A batch was refused, or could not be delivered.
        """
        count = 0
        for batch in otlp.batches(spans):
            try:
                self._deliver(batch)
            except _Undelivered as error:
                raise MaestroError(
                    f"{self.name} {error}, after {count:,} spans: mend that and export again, which sends the same ids"
                ) from None
            count += len(batch)
        if self.rejected:
            self.warnings.append(
                Notice(f"the collector rejected {self.rejected:,} of {count:,} spans")
            )
        return count

    def _deliver(self, batch: list[Span]) -> None:
        body = self._encode(batch)
        body = gzip.compress(body, 3) if "Content-Encoding" in self._headers else body
        for attempt in range(1, ATTEMPTS + 1):
            wait = 0.125 * 2**attempt * random.uniform(0.8, 1.2)
            try:
                request = urllib.request.Request(self._url, body, self._headers)
                with self._opener.open(request, timeout=self._timeout) as answer:
                    self._note(answer.read(1 << 20))
                return
            except urllib.error.HTTPError as error:
                error.close()
                if error.code == 413 and len(batch) > 1:
                    self._deliver(batch[: len(batch) // 2])
                    self._deliver(batch[len(batch) // 2 :])
                    return
                cause, wait = (
                    f"answered {error.code}",
                    _delay(error.headers.get("Retry-After"), wait),
                )
                if error.code not in _PASSING or wait > LONGEST_WAIT:
                    raise _Undelivered(
                        cause + f" and asks for {wait:.0f} s" * (error.code in _PASSING)
                    ) from None
            except (OSError, http.client.HTTPException) as error:
                cause = f"cannot be reached ({getattr(error, 'reason', error)})"
            except ValueError:  # its message would show the header
                raise _Undelivered(
                    "cannot be sent the headers in OTEL_EXPORTER_OTLP_HEADERS"
                ) from None
            time.sleep(wait * (attempt < ATTEMPTS))
        raise _Undelivered(f"{cause} {ATTEMPTS} times")

    def _note(self, answer: bytes) -> None:
        count, why = otlp.rejected(answer) if answer else (0, "")
        self.rejected += count
        if why and (notice := Notice(f"the collector says: {why[:300]}")) not in self.warnings:
            self.warnings.append(notice)


class _Undelivered(Exception):
    """Why a batch did not arrive."""


def _delay(retry_after: str | None, default: float) -> float:
    """Read Retry-After, which is seconds or a date."""
    try:
        if retry_after and retry_after.strip()[:1].isdigit():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after or "").timestamp() - time.time(), 0)
    except ValueError:
        return default
