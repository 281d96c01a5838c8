"""What `search` and `status` tell, in the shape of their JSON."""

import json
import os
import sqlite3
from collections.abc import Sequence
from typing import Any

from sandboxx.index import query, snippets, store
from sandboxx.model.result import SCHEMA

_NAME_WEIGHT = 10.0  # a word in the name counts as this many in the text


def search(db: sqlite3.Connection, phrases: Sequence[query.Phrase], limit: int) -> dict[str, Any]:
    """The best files by BM25, and how many match in all."""
    total, results = 0, []
    if phrases:
        documents = store.setting(db, "documents")  # off already while the texts are being erased
        matching = f"FROM words WHERE {'words' if documents else 'name'} MATCH ?"
        expression = query.expression(phrases)
        best = db.execute(
            f"SELECT rowid {matching} ORDER BY bm25(words, {_NAME_WEIGHT}, 1), rowid LIMIT ?",
            (expression, limit),
        ).fetchall()
        total = len(best)
        if total == limit:
            (total,) = db.execute(f"SELECT count(*) {matching}", (expression,)).fetchone()
        for (file,) in best:
            row = db.execute("SELECT * FROM files WHERE id = ?", (file,)).fetchone()
            snippet = snippets.make(db, file, phrases) if documents else snippets.Snippet()
            place = {
                "format": row["format"],
                "page": snippet.page,
                "label": snippet.label,
                "snippet": snippet.text,
                "highlights": [{"start": start, "end": end} for start, end in snippet.highlights],
            }
            results.append(_file(row, "state", "reason") | place)
    return {"schema": SCHEMA, "total": total, "results": results}


def status(db: sqlite3.Connection) -> dict[str, Any]:
    counts = dict.fromkeys(store.STATES, 0)
    counts.update(map(tuple, db.execute("SELECT state, count(*) FROM files GROUP BY state")))
    not_read = "SELECT * FROM files WHERE state NOT IN ('read', 'pending') ORDER BY path"
    warned = "SELECT * FROM files WHERE state = 'read' AND warnings IS NOT NULL ORDER BY path"
    return {
        "schema": SCHEMA,
        "documents": store.setting(db, "documents"),
        "files": sum(counts.values()),
        "counts": counts,
        "not_read": [
            _file(row, "state", "reason", "message", "failures")
            | {"given_up": row["failures"] >= store.MOST_FAILURES}
            for row in db.execute(not_read)
        ],
        "warnings": [
            _file(row) | {"codes": json.loads(row["warnings"])} for row in db.execute(warned)
        ],
    }


def _file(row: sqlite3.Row, *columns: str) -> dict[str, Any]:
    return {"file": os.fsdecode(row["path"])} | {name: row[name] for name in columns}
