"""Compound files with storages, and the OLE objects that Office embeds."""

import ntpath
import struct

import olefile

from sandboxx_guest.containers.storage import Storage


class _Tree(Storage):
    def __init__(self, name, tree):
        self.name, self.class_id, self._tree = name, "", tree

    def storage(self, name):
        return _Tree(name, self._tree[name]) if isinstance(self._tree[name], dict) else None

    def storages(self):
        return list(filter(None, map(self.storage, self._tree)))

    def streams(self):
        return [name for name in self._tree if not self.storage(name)]

    def read(self, name):
        return self._tree[name]


def compound(tree):
    """Bytes are streams, and dictionaries are storages."""
    return b"".join(_Tree("", tree).written_out())


def tree_of(data):
    ole, tree = olefile.OleFileIO(data, raise_defects=olefile.DEFECT_INCORRECT), {}
    for path in ole.listdir():
        holder = tree
        for name in path[:-1]:
            holder = holder.setdefault(name, {})
        holder[path[-1]] = ole.openstream(path).read()
    return tree


def _counted(data, unit=1):
    return struct.pack("<I", len(data) // unit) + data


def packaged(path, data, label=None, wide=True):
    """What Windows' Packager stores for a file that is dropped into a document."""
    label = label or ntpath.basename(path)
    narrow = [text.encode("cp1252", "replace") + b"\0" for text in (label, path)]
    native = b"\2\0" + b"".join(narrow) + b"\0\0\3\0" + _counted(narrow[1]) + _counted(data)
    names = (_counted(text.encode("utf-16-le"), 2) for text in (path, label, path))
    return native + b"".join(names) * wide


def package_object(path, data, **options):
    return {"\x01Ole10Native": _counted(packaged(path, data, **options))}
