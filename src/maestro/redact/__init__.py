"""The one redactor. All text passes it before it is stored, shown or sent."""

import functools
import re
from typing import Any

import re2

from maestro import paths
from maestro.errors import ConfigError
from maestro.redact.rules import RULES, Rule, is_sensitive_key, names_secret_file

__all__ = [
    "MARK",
    "Redactor",
    "current",
    "is_sensitive_key",
    "mask_file",
    "names_secret_file",
    "touches_secret_file",
]

MARK = re.compile(r"\[REDACTED:([a-z-]+)\]")
_LOCATING_ARGS = ("file_path", "path", "absolute_path", "filename", "file", "command", "cmd")
_CONTENT_ARGS = ("content", "contents", "text", "old_string", "new_string", "edits", "data")

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False


@functools.cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _OPTIONS)


@functools.lru_cache(maxsize=4096)
def _sensitive(key: str) -> bool:
    return is_sensitive_key(key)


class Redactor:
    """Masks secrets in text and in JSON-like values. Masking keeps the number of lines."""

    def __init__(self, patterns: tuple[str, ...] = ()) -> None:
        self._rules = (*RULES, *(Rule("custom", p, p) for p in patterns))
        self._hints = re2.Set.SearchSet(_OPTIONS)
        for rule in self._rules:
            self._hints.Add(rule.hint)
        self._hints.Compile()

    def text(self, text: str) -> str:
        """Return the text with its secrets masked and any surrogate halves replaced."""
        try:
            data = text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            data = text.encode()
        hits = self._hints.Match(data)
        if not hits:
            return text
        spans = [span for hit in sorted(hits) for span in _find(self._rules[hit], data)]
        return _mask(data, spans) if spans else text

    def suspects(self, text: str) -> bool:
        """Tell whether text may hold a secret."""
        return not text.isascii() or bool(self._hints.Match(text.encode()))

    def value(self, value: Any) -> Any:
        """Return a copy of a JSON-like value, masked by content and by key name."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return list(map(self.value, value))
        if not isinstance(value, dict):
            return value
        masked = {}
        for key, item in value.items():
            secret = _sensitive(key) and item not in (None, "", True, False)
            masked[self.text(key)] = "[REDACTED:secret]" if secret else self.value(item)
        return masked

    def tool_call(self, args: Any, result: Any) -> tuple[Any, Any]:
        """Mask a tool call's arguments and result, wholly where it touches a file of secrets."""
        if touches_secret_file(args):
            result = mask_file(result)
            if isinstance(args, dict):
                args = {k: _mask_argument(k, v) for k, v in args.items()}
            else:
                args = _mask_argument("command", args)
        return self.value(args), self.value(result)


def _mask_argument(name: str, value: Any) -> Any:
    if name in _CONTENT_ARGS:
        return mask_file(value)
    if name in _LOCATING_ARGS and isinstance(value, str):
        # A here-document, a patch or an echo that fills the file.
        return re.sub(r"(\b[A-Z][A-Z0-9_]{0,80}=)[^\n]+", r"\1[REDACTED:file]", value)
    return value


def touches_secret_file(args: Any) -> bool:
    """Tell whether a tool call's arguments name a ``.env`` or key file."""
    if isinstance(args, str):
        return any(map(names_secret_file, re.findall(r"\*\*\* \w+ File: .*|\A.*", args)))
    if not isinstance(args, dict):
        return False
    for name in _LOCATING_ARGS:
        value = args.get(name)
        if value and names_secret_file(value if isinstance(value, str) else str(value)):
            return True
    return False


def mask_file(content: Any) -> Any:
    """Mask every line of a secret file's content."""
    if isinstance(content, str):
        return re.sub(r"[^\n]+", "[REDACTED:file]", content)
    return content if content is None else "[REDACTED:file]"


def _find(rule: Rule, data: bytes) -> list[tuple[int, int, str]]:
    spans = []
    for match in _compiled(rule.pattern).finditer(data):
        start, end = match.span(0 if rule.name == "custom" else match.lastindex or 0)
        value = data[start:end].decode(errors="replace")
        lead = data[max(match.start(), start - 200) : start].decode(errors="replace")
        if value and not value.startswith("[REDACTED"):  # noqa: SIM102
            if rule.confirm is None or rule.confirm(lead, value[:500]):
                spans.append((start, end, rule.name))
    return spans


def _mask(data: bytes, spans: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, name in sorted(spans, key=lambda span: span[0]):
        if start >= done:
            parts += [data[done:start], f"[REDACTED:{name}]".encode()]
        parts.append(b"\n" * data.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*parts, data[done:]]).decode(errors="replace")


def current() -> Redactor:
    """Return the redactor, with the user's patterns from ``redact.txt`` as it is now.

    Raises:
        ConfigError: A pattern is not valid.
    """
    path = paths.home("redact.txt")
    return _load(path, paths.stamp(path))


@functools.lru_cache(maxsize=1)
def _load(path: str, stamp: str) -> Redactor:
    patterns = []
    for number, line in enumerate(paths.read_typed(path).split("\n") if stamp else (), 1):
        if (pattern := line.strip()) and not pattern.startswith("#"):
            try:
                _compiled(pattern)
            except re2.error:
                raise ConfigError(
                    f"{path}, line {number}: not a valid RE2 pattern (there is no look-around "
                    "and there are no back-references); correct or remove it"
                ) from None
            patterns.append(pattern)
    return Redactor(tuple(patterns))
