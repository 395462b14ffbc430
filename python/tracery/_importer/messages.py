"""The messages of program.proto, from its descriptor, which any release of protobuf can read."""

from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory  # type: ignore

_pool = descriptor_pool.DescriptorPool()
_files = Path(__file__).with_name("program.descriptor").read_bytes()
_pool.Add(descriptor_pb2.FileDescriptorSet.FromString(_files).file[0])

# The type of them all, since their classes are made as the program runs.
Message = Any


def new_message(name: str, /, **fields: object) -> Message:
    descriptor = _pool.FindMessageTypeByName(f"tracery.proto.{name}")
    return message_factory.GetMessageClass(descriptor)(**fields)
