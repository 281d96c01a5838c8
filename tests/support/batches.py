"""Small folders of documents, and ways to watch a batch."""

import io
import json
import select
import zipfile

from generators.writers.pdf import Pdf

JUNK = bytes(range(32)) * 4
PASSWORD = " Grüße € "  # of locked/letter.pdf


def pdf(*texts):
    document = Pdf()
    for text in texts:
        document.text_page(text)
    return document.save()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def fill(folder, files):
    """Write {name: bytes} below the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def by_file(lines):
    found = {line["file"]: line for line in lines}
    assert len(found) == len(lines), "an input has two lines"
    return found


def texts_in(folder):
    """All but the manifest."""
    files = (path for path in folder.rglob("*") if path.is_file())
    files = (path for path in files if path.parent != folder / ".sandboxx")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def next_line(stream, seconds=60):
    """Of a process started with bufsize=0, so that `finish` still gets the rest."""
    assert select.select([stream], [], [], seconds)[0], "no line came"
    return stream.readline().decode()


def next_result(process):
    return json.loads(next_line(process.stdout))
