"""What `search` and `status` tell, in the shape of their JSON."""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from sandboxx.index import query, schema, snippets, store
from sandboxx.model.result import SCHEMA

_NAME_WEIGHT = 10.0  # a word in the name counts as this many in the text


def search(db: sqlite3.Connection, wishes: Sequence[query.Wish], limit: int) -> dict[str, Any]:
    """The best files by BM25, and how many match in all."""
    total, results = 0, []
    if wishes:
        documents = store.setting(db, "documents")  # off already while the texts are being erased
        total, best = _ranked(db, wishes, limit, "words" if documents else "name")
        phrases = [phrase for wish in wishes for phrase in wish]
        for file in best:
            row = db.execute("SELECT * FROM files WHERE id = ?", (file,)).fetchone()
            snippet = snippets.make(db, file, phrases) if documents else snippets.Snippet()
            place = {
                "format": row["format"],
                "inside": _inside(db, file, snippet.child),
                "page": snippet.page,
                "label": snippet.label,
                "snippet": snippet.text,
                "highlights": [{"start": start, "end": end} for start, end in snippet.highlights],
            }
            results.append(_file(row, "state", "reason") | place)
    return {"schema": SCHEMA, "total": total, "results": results}


def _ranked(
    db: sqlite3.Connection, wishes: Sequence[query.Wish], limit: int, column: str
) -> tuple[int, list[int]]:
    matching, expression = f"FROM words WHERE {column} MATCH ?", query.expression(wishes)
    ranked = f"SELECT rowid {matching} ORDER BY bm25(words, {_NAME_WEIGHT}, 1), rowid"
    if spelled := [wish for wish in wishes if wish[0].spellings]:
        files = [file for (file,) in db.execute(ranked, (expression,))]
        for wish in spelled:
            tests = [_test_for(db, phrase, matching) for phrase in reversed(wish)]
            files = [file for file in files if any(test(file) for test in tests)]
        return len(files), files[:limit]
    best = [file for (file,) in db.execute(f"{ranked} LIMIT ?", (expression, limit))]
    if len(best) < limit:
        return len(best), best
    return db.execute(f"SELECT count(*) {matching}", (expression,)).fetchone()[0], best


def _test_for(db: sqlite3.Connection, phrase: query.Phrase, matching: str) -> Callable[[int], bool]:
    """Whether a file holds the phrase as it was typed. Its text is looked at last."""
    with_terms = {file for (file,) in db.execute(f"SELECT rowid {matching}", (phrase.expression,))}
    has = "SELECT 1 FROM spellings WHERE file = ? AND word BETWEEN ? AND ? LIMIT 1"
    bounds = [(word, word + "\U0010ffff" * phrase.prefix) for word in phrase.spellings]

    def test(file: int) -> bool:
        if file not in with_terms:
            return False
        if not all(db.execute(has, (file, *pair)).fetchone() for pair in bounds):
            return False
        if not (bounds and phrase.has_blank):
            return True
        (path,) = db.execute("SELECT path FROM files WHERE id = ?", (file,)).fetchone()
        return snippets.is_in_file(db, file, schema.name_in(path), phrase)

    return test


def _inside(db: sqlite3.Connection, file: int, child: int | None) -> list[dict[str, Any]]:
    """The children that lead to a place, from the outermost."""
    chain: list[dict[str, Any]] = []
    while child is not None:
        query = "SELECT * FROM children WHERE file = ? AND child = ?"
        row = db.execute(query, (file, child)).fetchone()
        chain.insert(0, {"index": child} | {key: row[key] for key in ("name", "title", "format")})
        child = row["parent"]
    return chain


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
