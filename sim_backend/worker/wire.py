"""Records as bytes on a stream: MessagePack, each with its length before it."""

from __future__ import annotations

import functools
import os
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any

import msgspec
import numpy as np

_LENGTH = struct.Struct("<I")


def _encode_array(array: object) -> tuple[str, tuple[int, ...], bytes]:
    if not isinstance(array, np.ndarray | np.generic):
        raise TypeError(f"a record cannot hold a {type(array).__name__}")
    return (array.dtype.str, array.shape, array.tobytes()) if isinstance(array, np.ndarray) else array.item()


def _decode_array(_type: type, fields: Any) -> Any:
    dtype, shape, data = fields
    return np.frombuffer(data, dtype).reshape(shape)


def encode(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_encode_array)


def decode(data: bytes, record_type: Any) -> Any:
    return _decoder(record_type).decode(data)


@functools.cache
def _decoder(record_type: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(record_type, dec_hook=_decode_array)


def write_record(stream: IO[bytes], record: object) -> None:
    data = encode(record)
    stream.write(_LENGTH.pack(len(data)) + data)
    stream.flush()


def read_records(stream: IO[bytes], record_type: Any) -> Iterator[Any]:
    """Yield records until the other end closes, even in the middle of one."""
    while len(header := stream.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(data := stream.read(length)) < length:
            return
        yield decode(data, record_type)


def forward_until_closed(stream: IO[bytes], record_type: Any, put: Callable[[Any], object]) -> None:
    """Pass on each record, and end the process as soon as the other end has gone, whatever the main thread is doing."""
    try:
        for record in read_records(stream, record_type):
            put(record)
    finally:
        os._exit(0)
