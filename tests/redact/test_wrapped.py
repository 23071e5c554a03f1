import json

import pytest

from maestro.redact import Redactor
from tests.support.secrets import BODY

mask = Redactor().text
PREFIXES = ("sk-ant-api03-", "sk-", "ghp_", "github_pat_", "AIza", "xoxb-", "hf_")


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\\n", "\n    "])
def test_a_key_is_masked_wherever_its_line_ends(prefix, line_break):
    key = prefix + BODY
    first_cut = 1 if line_break in ("\n", "\r\n") else len(prefix)
    for cut in range(first_cut, len(key) - 8):
        masked = mask(f"use {key[:cut]}{line_break}{key[cut:]} now")
        assert masked.split("]")[1:] == ["\n now"], (cut, masked)


def test_a_key_over_several_lines_of_a_quoted_and_coloured_text():
    text = json.dumps(f"\x1b[31msk-proj-{BODY[:5]}\n{BODY}\n{BODY}\x1b[0m\ndone")
    assert mask(text) == json.dumps("\x1b[31m[REDACTED:api-key]\x1b[0m\ndone")


@pytest.mark.parametrize(
    "line", ["python3 run.py", "sha256sum x", "S3_V2_URL1=x", "getUserName", "a1B2c3D4(x)"]
)
def test_the_line_after_a_whole_key_stays(line):
    assert mask(f"ghp_{BODY}\n{line}") == f"[REDACTED:token]\n{line}"


def test_keys_on_lines_of_their_own_keep_a_mark_each():
    assert mask(f"ghp_{BODY}\nghp_{BODY}") == "[REDACTED:token]\n[REDACTED:token]"


def test_a_key_cut_by_emphasis_is_masked():
    assert BODY[8:] not in mask(f"**ghp_{BODY[:8]}**{BODY[8:]}")
