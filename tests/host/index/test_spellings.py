"""Words that are found as they were typed, and words inside attachments."""

import os

import pytest

from sandboxx.index import query, reports, spellings, store
from support import commands
from support.batches import pdf, zipped

FILLER = "Nothing happens in this sentence. " * 60
DOCUMENTS = {
    "plus": "A C++ developer, of C++17.",
    "sharp": "A C♯ developer.",
    "both": f"A C# developer. {FILLER} Plan C, then C#/C++.",
    "plain": "Vitamin C, a developer of vitamin E. Mail it in 1020 boxes. Ann, example.com.",
    "ann": "Write to <Ann@Example.com>. Pages 10–20.",
    "mary": "Write to mary.ann@example.com or ann@example.com.au, or to o'neil+tax@my-firm.org.",
    "hyphen": "By e-mail, the not-so-well-known way.",
    "wrapped": "Send an E-\nMail.",
    "joined": "By email. 邮箱ann@example.cn就是",
    "C++ e-book.txt": "Empty.",
}


@pytest.fixture(scope="module")
def shelf(new_shelf):
    shelf = new_shelf()
    for name, text in DOCUMENTS.items():
        shelf.put(name, text.encode())
    inner = zipped({"\x1b[2Jterms.pdf": pdf("Preamble", "Otters pay rent")})
    shelf.put("post.zip", zipped({"first.txt": "Otters only", "inner.zip": inner}))
    shelf.index(env={"SANDBOXX_TO": "html"})
    return shelf


def marked(shelf, typed):
    with store.reading(shelf.db) as db:
        found = reports.search(db, query.parse([typed]), 20)
    assert found["total"] == len(found["results"])
    return {
        os.path.basename(hit["file"]): [
            hit["snippet"][span["start"] : span["end"]] for span in hit["highlights"]
        ]
        for hit in found["results"]
    }


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("c++", {"plus": ["C++", "C++"], "both": ["C++"], "C++ e-book.txt": []}),
        ("C#", {"sharp": ["C♯"], "both": ["C#"]}),
        ("C++ developer", {"plus": ["C++ developer"]}),
        ("C++ e-book", {"C++ e-book.txt": []}),
        ("ann@example.com", {"ann": ["Ann@Example.com"]}),
        ("mary.ann@example.com", {"mary": ["mary.ann@example.com"]}),
        ("ann@example.com.a*", {"mary": ["ann@example.com.au"]}),
        ("o'neil+tax@my-firm.org", {"mary": ["o'neil+tax@my-firm.org"]}),
        ("ann@example.cn", {"joined": ["ann@example.cn"]}),
        ("mary", {"mary": ["mary"]}),
        ("e-mail", {"hyphen": ["e-mail"], "wrapped": ["E- Mail"], "joined": ["email"]}),
        ("by e-mail", {"hyphen": ["By e-mail"], "joined": ["By email"]}),
        ("well-kn*", {"hyphen": ["well-known"]}),
        ("10-20", {"ann": ["10–20"]}),
        ("doctype", {}),
    ],
)
def test_it_is_found_as_typed(shelf, typed, found):
    assert marked(shelf, typed) == found


def test_an_endless_word_is_no_spelling():
    assert spellings.of("a" * 10**6 + " + - @ " + "b." * 10**5 + "@ x-y") == {"x-y"}


def test_a_hit_names_the_attachment_that_it_is_in(shelf):
    printed = commands.run("search", "--db", shelf.db, "otters", "rent").out
    place = f"{shelf.folder}/post.zip > inner.zip > [2Jterms.pdf, page 2"
    assert printed == f"{place}\n    Otters pay rent\n"
    (hit,) = shelf.search("inner")
    assert hit["inside"] == [{"index": 1, "name": "inner.zip", "title": None, "format": "zip"}]
    assert hit["page"] is None
