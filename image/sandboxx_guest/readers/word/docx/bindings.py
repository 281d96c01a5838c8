"""The values of content controls that are bound to stored data (ECMA-376 part 1, 17.5.2.6).

Word fills such a control from the data on opening. A program that changes only the data leaves
stale text, or a prompt, in the body.
"""

import re
from contextlib import suppress
from functools import cached_property

from lxml import etree

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package
from sandboxx_guest.readers.word.docx.elements import attribute

_PROPERTIES = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core-properties",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "extended-properties",
}
# The paths that Word writes. Any other XPath could take any amount of time.
_PATH = re.compile(r"(?:/@?[\w.:-]+(?:\[\d+\])?){1,64}")
_PREFIX = re.compile(r"""xmlns:([\w.-]+)=["']([^"']+)""")


class Bindings:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._main = main
        self._roots: dict[str, Element] = {}

    @cached_property
    def _stores(self) -> dict[str, str]:
        """The part that holds each store, by the store's id."""
        package = self._package
        stores = {
            key: name for key, kind in _PROPERTIES.items() for name in package.related("", kind)
        }
        for name in set(package.related(self._main, "customXml")):
            for properties in package.related(name, "customXmlProps")[:1]:
                if properties in package:
                    for key, value in package.xml(properties).items():
                        if key.endswith("itemID"):
                            stores[value.upper()] = name
        return {key: name for key, name in stores.items() if name in package}

    def value(self, control: Element) -> str:
        """Empty unless this is a plain-text control whose data is there."""
        binding = control.find("{*}sdtPr/{*}dataBinding")
        if binding is None or control.find("{*}sdtPr/{*}text") is None:
            return ""
        path = attribute(binding, "xpath")
        name = self._stores.get(attribute(binding, "storeItemID").upper())
        if name and _PATH.fullmatch(path):
            prefixes = dict(_PREFIX.findall(attribute(binding, "prefixMappings")))
            if name not in self._roots:
                self._roots[name] = self._package.xml(name)
            with suppress(etree.XPathError):
                return str(self._roots[name].xpath(f"string({path})", namespaces=prefixes))
        return ""
