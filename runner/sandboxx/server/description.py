"""The OpenAPI description. The routes read their own requests, so little of it can be inferred."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from sandboxx.model.result import SCHEMA, Result
from sandboxx.server.media_types import HTML, JSON, MARKDOWN, TEXT
from sandboxx.server.upload import PASSWORD, PASSWORD_IN_BASE64

Schema = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_STRING = {"type": "string"}
_FILE = {"type": "string", "format": "binary"}
_RESULT, _REFUSAL, _METADATA = (
    {"$ref": _SCHEMAS + name} for name in ("Result", "Refusal", "TikaMetadata")
)
_PARAMETERS = (
    ("pages", "query", "string", "Only these pages, slides or sheets: 1-20,35,40-"),
    ("layout", "query", "boolean", "PDF: follow columns. The server must allow it."),
    ("to", "query", "string", "text, markdown or html, on /v1/extract."),
    (PASSWORD, "header", "string", "The document's password, in UTF-8."),
    (PASSWORD_IN_BASE64, "header", "string", "The same, in base64."),
)
_ERRORS: dict[int, tuple[str, Schema]] = {
    400: ("A parameter, the password or the form is malformed.", _REFUSAL),
    401: ("The token is missing or wrong.", _REFUSAL),
    403: ("Layout is not allowed, or the request may come from a web page.", _REFUSAL),
    408: ("The upload was too slow.", _REFUSAL),
    413: ("The document is too large.", _RESULT),
    415: ("The body has a Content-Encoding other than gzip.", _REFUSAL),
    422: ("The document is not readable. Do not retry.", _RESULT),
    429: ("The queue is full. See Retry-After.", _REFUSAL),
    503: (
        "The readers failed, or no sandbox was to be had. See Retry-After.",
        {"anyOf": [_RESULT, _REFUSAL]},
    ),
}


def _content(schemas: dict[str, Schema]) -> Schema:
    return {"content": {kind: {"schema": schema} for kind, schema in schemas.items()}}


def _operation(answer: dict[str, Schema], *, error_bodies: bool = False) -> Schema:
    form = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
    body = _content({"application/octet-stream": _FILE, "multipart/form-data": form})
    errors = {
        str(status): {"description": meaning} | (_content({JSON: schema}) if error_bodies else {})
        for status, (meaning, schema) in _ERRORS.items()
    }
    return {
        "parameters": [
            {"name": name, "in": place, "schema": {"type": kind}, "description": meaning}
            for name, place, kind, meaning in _PARAMETERS
        ],
        "requestBody": {"required": True} | body,
        "responses": {"200": {"description": "The document was read."} | _content(answer)} | errors,
    }


EXTRACT = _operation({JSON: _RESULT}, error_bodies=True)
TIKA = _operation({JSON: _METADATA} | dict.fromkeys((TEXT, HTML, MARKDOWN), _STRING))
TIKA_OBJECT = _operation({JSON: _METADATA})
RMETA = _operation({JSON: {"type": "array", "items": _METADATA}})
DETECT = _operation({TEXT: _STRING})
HEALTH = {"security": [], "responses": {"503": {"description": "No sandbox is to be had."}}}


def _schemas() -> dict[str, Schema]:
    result = TypeAdapter(Result).json_schema(ref_template=_SCHEMAS + "{model}")
    result["properties"] |= {"schema": {"const": SCHEMA}, "retryable": {"type": "boolean"}}
    del result["properties"]["_locked"]
    result["required"] = list(result["properties"])
    refusal = {"status": {"const": "error"}, "reason": _STRING, "message": _STRING}
    return {
        **result.pop("$defs"),
        "Result": result,
        "Refusal": {"type": "object", "properties": refusal, "required": list(refusal)},
        "TikaMetadata": {
            "type": "object",
            "properties": {"X-TIKA:content": _STRING},
            "additionalProperties": {"anyOf": [_STRING, {"type": "array", "items": _STRING}]},
        },
    }


def describe(app: FastAPI, *, token: bool) -> Schema:
    description = get_openapi(title=app.title, version=app.version, routes=app.routes)
    description["components"] = {
        "schemas": _schemas(),
        "securitySchemes": {
            "token": {"type": "http", "scheme": "bearer"},
            "password": {"type": "http", "scheme": "basic"},
        },
    }
    return description | {"security": [{"token": []}, {"password": []}] if token else []}
