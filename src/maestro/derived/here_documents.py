"""The files that a shell command writes with here-documents."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from maestro.model import Edit, FileChange, Hunk
from maestro.sources.formats import patches

_OPENING = re.compile(r"""(?<!<)<<(?P<tabs>-?)[ \t]*(?P<quote>['"\\]?)(?P<end>[\w.-]+)['"]?""")
_ESCAPED = re.compile(r"\\([$`\\])")
_SEPARATORS = ("&&", "||", ";", "&", "(", ")")
_LONGEST_LINE = 4000  # shlex is slow, and no longer line leads into a here-document of interest


class HereDocument(NamedTuple):
    """A here-document, with the line that opens it and the script's lines above that."""

    above: list[str]
    opening: str
    text: str


def here_documents(command: str) -> Iterator[HereDocument]:
    """Yield the here-documents of a script. ``above`` reaches back to the one before."""
    if "<<" not in command:
        return
    lines = command.replace("\r\n", "\n").split("\n")
    last_seen = {line.lstrip("\t"): number for number, line in enumerate(lines)}
    start = number = 0
    while number < len(lines):
        opening = _OPENING.search(lines[number])
        if opening and last_seen.get(opening["end"], 0) > number:
            end = number + 1
            while lines[end].lstrip("\t") != opening["end"]:
                end += 1
            yield HereDocument(
                above=lines[start:number],
                opening=lines[number],
                text=_as_written(lines[number + 1 : end], opening),
            )
            start, number = end + 1, end
        number += 1


def _as_written(lines: list[str], opening: re.Match[str]) -> str:
    if opening["tabs"]:
        lines = [line.lstrip("\t") for line in lines]
    text = "".join(line + "\n" for line in lines)
    return text if opening["quote"] else _ESCAPED.sub(r"\1", text)


def files_written(command: str, folder: str) -> Iterator[FileChange]:
    """Yield what ``cat`` and ``tee`` write from here-documents, following any ``cd``.

    Args:
        command: The script.
        folder: Where it starts, if that is known.
    """
    documents = list(here_documents(command))
    if not any(">" in one.opening or "tee" in one.opening for one in documents):
        return  # most are a commit's message or a script
    for document in documents:
        changes_folder = [line for line in document.above if "cd " in line]
        for line in (*changes_folder, document.opening):
            for words in _pipelines(line):
                if words[0] == "cd" and len(words) > 1:
                    folder = patches.absolute(words[1], folder)
                elif "<<" in words:
                    yield from _changes(words, document.text, folder)


def _pipelines(line: str) -> list[list[str]]:
    """Split a line into its pipelines, and each of those into words."""
    lexer = shlex.shlex(line[:_LONGEST_LINE], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    pipelines: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in _SEPARATORS:
                pipelines.append([])
            else:
                pipelines[-1].append(word)
    except ValueError:  # a quote that ends on a later line, as in git commit -m "$(cat <<EOF
        pipelines.pop()
    return [words for words in pipelines if words]


def _changes(words: list[str], text: str, folder: str) -> Iterator[FileChange]:
    path, appends = _destination([word for word in words if word != "sudo"])
    if not path or path.startswith("/dev/"):
        return
    if appends:
        added = Hunk(["+" + line for line in text.split("\n")[:-1]])
        yield patches.change(path, folder, "modify", Edit(hunks=[added]))
    else:
        yield patches.change(path, folder, "create", Edit(after=text))


def _destination(words: list[str]) -> tuple[str, bool]:
    """Return the file that a pipeline copies its input to unchanged, and whether it appends."""
    if words[0] == "cat" and "|" in words:
        words = words[words.index("|") + 1 :]
        if words[:1] != ["tee"]:
            return "", False
    for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False):
        if words[0] == "cat" and word in (">", ">>", ">|") and before != "2":
            return after, word == ">>"
        if words[0] == "tee" and word[:1] not in "-<>|" and before[:1] not in "<>":
            return word, "-a" in words or "--append" in words
    return "", False
