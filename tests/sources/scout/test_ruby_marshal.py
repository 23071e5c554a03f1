import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maestro.sources.scout.ruby_marshal import MAGIC, loads

INFO = (
    MAGIC + b'{\x08:\x09type:\x09chat:\x06ni\x02\xe8\x03:\x09list[\x08I"\x07hi\x06:\x06ET@\x07;\x06'
)


def test_hashes_symbols_numbers_and_links():
    assert loads(INFO) == {"type": "chat", "n": 1000, "list": ["hi", "hi", "chat"]}


def test_an_object_is_only_its_variables():
    assert loads(MAGIC + b"[\x07o:\x0bKernel\x06:\x07@ai\x06T") == [{"@a": 1}, True]


@pytest.mark.parametrize(
    "data", [INFO[:-3], MAGIC + b"[\x06" * 5000, MAGIC + b"[\x04\xff\xff\xff\x7f"]
)
def test_damage_is_refused(data):
    with pytest.raises(ValueError, match="Marshal"):
        loads(data)


@given(st.integers(2, len(INFO) - 1), st.binary(min_size=1, max_size=3))
def test_altered_data_is_plain_data_or_refused(at, junk):
    with contextlib.suppress(ValueError):
        value = loads(INFO[:at] + junk + INFO[at + 1 :])
        assert isinstance(value, dict | list | str | int | float | None)
