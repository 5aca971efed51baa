"""Writes the JSON API's OpenAPI description, from a descriptor set that has the proto's comments.

Usage: openapi.py DESCRIPTOR_SET OUT
"""

import json
import sys
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
)

type Schema = dict[str, Any]

_Field = FieldDescriptorProto
_SCALARS: dict[int, Schema] = {
    _Field.TYPE_BOOL: {"type": "boolean"},
    _Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
    _Field.TYPE_FLOAT: {"type": "number", "format": "float"},
    _Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    _Field.TYPE_STRING: {"type": "string"},
}
_DURATION = {"type": "string", "pattern": r"^\d+(\.\d{1,9})?s$", "examples": ["5s", "75.5s"]}
_FAILURE = {
    "type": "object",
    "required": ["error", "reason"],
    "properties": {
        "error": {"type": "string", "description": "The cause and the fix."},
        "reason": {"type": "string", "description": "One of those listed in docs/api.md."},
    },
}
_HEALTH = {
    "summary": "Tells whether lines can be completed.",
    "operationId": "CheckHealth",
    "security": [],
    "responses": {"200": {"description": "They can."}, "503": {"description": "They cannot."}},
}
# In a descriptor, a comment's path is made of field numbers and places.
_MESSAGES, _SERVICES, _MEMBERS = 4, 6, 2


def description(file: FileDescriptorProto) -> Schema:
    comments = {
        tuple(place.path): " ".join(place.leading_comments.split())
        for place in file.source_code_info.location
    }
    schemas: dict[str, Schema] = {"Failure": _FAILURE}
    for number, message in enumerate(file.message_type):
        properties = {
            field.name: _field(field, message)
            | {"description": comments[_MESSAGES, number, _MEMBERS, place]}
            for place, field in enumerate(message.field)
        }
        about = comments[_MESSAGES, number]
        schemas[message.name] = {"type": "object", "description": about, "properties": properties}
    (service,) = file.service
    paths = {
        f"/v1/{method.name}": {"post": _operation(method, comments[_SERVICES, 0, _MEMBERS, place])}
        for place, method in enumerate(service.method)
    }
    summary = comments[_SERVICES, 0].partition(". ")[0] + "."
    return {
        "openapi": "3.1.0",
        "info": {"title": service.name, "version": "v1", "description": summary},
        "security": [{}, {"key": []}],
        "paths": paths | {"/healthz": {"get": _HEALTH}},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    }


def _operation(method: MethodDescriptorProto, comment: str) -> Schema:
    content = _as_json(method.input_type)
    if method.client_streaming:
        content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        comment += " Over HTTP, the body is the whole file."
    return {
        "operationId": method.name,
        "description": comment,
        "requestBody": {"required": True, "content": content},
        "responses": {
            "200": {"description": "The reply.", "content": _as_json(method.output_type)},
            "default": {"description": "A failure.", "content": _as_json("Failure")},
        },
    }


def _field(field: FieldDescriptorProto, message: DescriptorProto) -> Schema:
    one: Schema
    if field.type_name == ".google.protobuf.Duration":
        one = _DURATION
    elif field.type == _Field.TYPE_MESSAGE:
        one = _reference(field.type_name)
    elif field.type == _Field.TYPE_ENUM:
        (enum,) = (each for each in message.enum_type if field.type_name.endswith(f".{each.name}"))
        one = {"type": "string", "enum": [value.name for value in enum.value]}
    elif field.type == _Field.TYPE_BYTES:
        one = {"type": "string", "contentEncoding": "base64"}
    else:
        one = _SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == _Field.LABEL_REPEATED else one


def _as_json(type_name: str) -> Schema:
    return {"application/json": {"schema": _reference(type_name)}}


def _reference(type_name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{type_name.rpartition('.')[2]}"}


if __name__ == "__main__":
    (proto,) = FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
    Path(sys.argv[2]).write_text(json.dumps(description(proto), indent=1) + "\n", "utf-8")
