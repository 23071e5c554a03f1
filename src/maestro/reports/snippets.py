"""The part of a passage that shows why search found it."""

import re
import unicodedata

from maestro.index.words import UNSPACED

_LENGTH = 240
_LEAD = _LENGTH // 4  # characters kept before the first term
_BETWEEN_WORDS = r"[\W_]{0,20}"


class Highlighter:
    """Finds a query's terms in text, as the index of words does.

    Args:
        terms: As they were typed.
        by_prefix: Whether the start of a word is enough.
    """

    def __init__(self, terms: list[str], by_prefix: bool) -> None:
        longest_first = sorted(terms, key=len, reverse=True)
        options = (_pattern(_without_accents(term), by_prefix) for term in longest_first)
        self._terms = re.compile("|".join(options), re.IGNORECASE)

    def snippet(self, text: str) -> tuple[str, list[tuple[int, int]]]:
        """Return one line of text around the first term, and the start and end of each term."""
        whole = " ".join(text.split())
        plain = _without_accents(whole)
        first = self._terms.search(plain)
        start = 0
        if first and first.start() > _LEAD and len(whole) > _LENGTH:
            start = first.start() - _LEAD
            start = whole.find(" ", start, first.start()) + 1 or start
        end = start + _LENGTH
        before = "…" if start else ""
        after = "…" if end < len(whole) else ""
        shift = len(before) - start
        found = self._terms.finditer(plain, start, end)
        highlights = [(match.start() + shift, match.end() + shift) for match in found]
        return before + whole[start:end] + after, highlights


def _without_accents(text: str) -> str:
    """Take the accents off Latin letters, leaving every character in its place."""
    if text.isascii():
        return text
    accented = "[\u00c0-\u024f\u1e00-\u1eff]"
    return re.sub(accented, lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)


def _pattern(term: str, by_prefix: bool) -> str:
    letter = f"[^\\W_{UNSPACED}]"
    words = re.findall(f"{letter}+|[{UNSPACED}]", term)
    if not words:
        return re.escape(term)
    pattern = _BETWEEN_WORDS.join(map(re.escape, words))
    if re.match(letter, words[0]):
        pattern = f"(?<!{letter}){pattern}"
    if re.match(letter, words[-1]) and not by_prefix:
        pattern = f"{pattern}(?!{letter})"
    return pattern
