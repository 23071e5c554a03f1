"""A request that is refused and sent again. All its attempts are one breadcrumb.

Each attempt is stored as it ends, since nothing tells whether another will follow. The next one
then takes its place.
"""

import contextlib
import os
from http import HTTPStatus

from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.record.memory import Refusal

# What the SDKs of OpenAI and Anthropic raise. Programs look for these names in a breadcrumb's error.
_ERROR_NAMES: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "BadRequestError",
    HTTPStatus.UNAUTHORIZED: "AuthenticationError",
    HTTPStatus.FORBIDDEN: "PermissionDeniedError",
    HTTPStatus.NOT_FOUND: "NotFoundError",
    HTTPStatus.CONFLICT: "ConflictError",
    HTTPStatus.UNPROCESSABLE_ENTITY: "UnprocessableEntityError",
    HTTPStatus.TOO_MANY_REQUESTS: "RateLimitError",
}


def error_of(status: int, reason: str) -> str:
    """Describe a refusal, as in ``RateLimitError: HTTP 429: Slow down``."""
    is_servers_fault = status >= HTTPStatus.INTERNAL_SERVER_ERROR
    name = "InternalServerError" if is_servers_fault else _ERROR_NAMES.get(status, "APIStatusError")
    return f"{name}: HTTP {status}: {reason}".removesuffix(": ")


def take_over(crumb: Breadcrumb, refused: Breadcrumb) -> None:
    """Give an attempt what the one before it brought, and that one's error among its details."""
    crumb.breadcrumb_id = refused.breadcrumb_id
    crumb.prompt = refused.prompt
    crumb.tools_called = refused.tools_called + crumb.tools_called
    crumb.files_modified = refused.files_modified + crumb.files_modified
    refusals = [
        *(refused.details or {}).get("refusals", ()),
        {"timestamp": refused.timestamp, "error": refused.error},
    ]
    crumb.details = (crumb.details or {}) | {"refusals": refusals}
    crumb.payload = (refused.payload or {}) | {"retries": len(refusals)}


def remove(refusal: Refusal) -> None:
    """Remove the file of an attempt whose place has been taken."""
    with contextlib.suppress(OSError):
        os.unlink(refusal.path)
