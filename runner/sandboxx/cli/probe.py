from dataclasses import replace

from sandboxx.cli import options, terminal
from sandboxx.cli.exits import code_of
from sandboxx.cli.extract import source_of
from sandboxx.config.settings import Settings
from sandboxx.pipeline.extractor import Extractor

EXAMPLES = ("sandboxx probe manual.pdf", "sandboxx probe manual.pdf --json")
_KEYS = ("schema", "file", "sha256", "status", "reason", "message", "retryable", "format")


@options.with_settings(*options.LIMITS)
def command(
    settings: Settings,
    file: options.File,
    json: options.Json = False,
    password_file: options.PasswordFile = None,
) -> int:
    """Tell a document's format and page count, and whether it takes a password."""
    password = options.password(password_file)
    with Extractor(settings) as extractor:
        result, encrypted = extractor.probe(source_of(file), password)
    result = replace(result, file=file, warnings=())
    if result.reason == "encrypted" and not password:  # which is an answer
        result = replace(result, status="ok", reason=None, message=None)
    if json:
        known = encrypted or result.status == "ok"
        fields = {key: result.to_dict()[key] for key in (*_KEYS, "page_count")}
        terminal.emit_json(fields | {"encrypted": encrypted if known else None})
    elif result.status == "ok":
        lines = {
            "format": result.format or "unknown",
            "pages": "unknown" if result.page_count is None else result.page_count,
            "encrypted": "yes" if encrypted else "no",
        }
        terminal.emit(f"{name}: {value}\n" for name, value in lines.items())
    terminal.report(result)
    return code_of(result)
