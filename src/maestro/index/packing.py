"""Records as the index stores them: MessagePack, compressed, with a checksum."""

from typing import TypeVar

import msgspec

T = TypeVar("T")


def pack(value: object) -> bytes:
    """Encode records."""
    import zstandard

    return zstandard.ZstdCompressor(-1, write_checksum=True).compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[T]) -> T:
    """Decode records.

    Raises:
        msgspec.DecodeError: The data is damaged.
    """
    import zstandard

    try:
        return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)
    except (zstandard.ZstdError, TypeError, MemoryError) as error:
        raise msgspec.DecodeError(str(error)) from None
