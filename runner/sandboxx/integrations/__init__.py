"""sandboxx in other frameworks, on the public API."""

from sandboxx import Result


def facts(result: Result) -> dict[str, str]:
    """A document's metadata. These frameworks have no result for a file that was not read."""
    if result.status != "ok":
        raise ValueError(f"{result.file!r} was not read: {result.reason}: {result.message}")
    warnings = ", ".join(dict.fromkeys(notice.code for notice in result.warnings))
    found = {"source": result.file, "format": result.format, "warnings": warnings}
    return result.metadata | {key: value for key, value in found.items() if value}
