"""A slide, notes page, layout or master of a pptx, and what its shapes inherit."""

from collections.abc import Iterator, Sequence

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package
from sandboxx_guest.readers.common.drawingml import integer, local_name
from sandboxx_guest.readers.slides.reading_order import Box

# A master has one placeholder for all kinds of title, and one for all kinds of content.
_ON_MASTER = {"title": "title", "ctrTitle": "title"} | {
    k: k for k in ("dt", "ftr", "hdr", "sldNum")
}
_QUARTER_TURN = 90 * 60_000


def shapes_of(group: Element) -> Iterator[Element]:
    """Its shapes and groups, as they are stacked."""
    for child in group:
        match local_name(child):
            case "AlternateContent":
                # The branches are one thing in two forms, of which one may be a mere picture.
                branches = (list(shapes_of(branch)) for branch in child)
                yield from next((b for b in branches if any(map(has_content, b))), ())
            case "sp" | "cxnSp" | "graphicFrame" | "pic" | "grpSp":
                yield child


def has_content(shape: Element) -> bool:
    return next(shape.iter("{*}t", "{*}graphicFrame"), None) is not None


def _holder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph") if local_name(shape) != "grpSp" else None


def placeholder_type(shape: Element) -> str | None:
    return None if (holder := _holder(shape)) is None else holder.get("type", "obj")


def _own_box(shape: Element) -> Box | None:
    paths = ("{*}spPr/{*}xfrm", "{*}grpSpPr/{*}xfrm", "{*}xfrm")
    for frame in (found for path in paths for found in shape.iterfind(path)):
        corner, size = frame.find("{*}off"), frame.find("{*}ext")
        if corner is not None and size is not None:
            width, height = integer(size.get("cx")) / 2, integer(size.get("cy")) / 2
            x, y = integer(corner.get("x")) + width, integer(corner.get("y")) + height
            if round(integer(frame.get("rot")) / _QUARTER_TURN) % 2:
                width, height = height, width
            return Box(x - width, y - height, x + width, y + height)
    return None


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.root = package.xml(name)
        self.links = package.relationships(name)
        self.shapes = [
            s for tree in self.root.iterfind("{*}cSld/{*}spTree") for s in shapes_of(tree)
        ]
        self._by_index: dict[str, Element] = {}
        self._by_type: dict[str, Element] = {}
        for shape in self.shapes:
            if (holder := _holder(shape)) is not None:
                self._by_index.setdefault(holder.get("idx", "0"), shape)
                self._by_type.setdefault(_ON_MASTER.get(holder.get("type", ""), "body"), shape)

    def related(self, kind: str) -> list[str]:
        links = self.links.values()
        return list(dict.fromkeys(k.target for k in links if k.kind == kind and not k.external))

    def model_of(self, holder: Element) -> Element | None:
        """The shape of this layout or master that a placeholder takes after."""
        if local_name(self.root) == "sldLayout":
            return self._by_index.get(holder.get("idx", "0"))
        return self._by_type.get(_ON_MASTER.get(holder.get("type", ""), "body"))


def _lineage(shape: Element, parents: Sequence[Part]) -> list[Element]:
    if (holder := _holder(shape)) is None:
        return [shape]
    models = (parent.model_of(holder) for parent in parents)
    return [shape, *(model for model in models if model is not None)]


def box_of(shape: Element, parents: Sequence[Part]) -> Box | None:
    return next(filter(None, map(_own_box, _lineage(shape, parents))), None)


def list_styles(shape: Element, parents: Sequence[Part]) -> list[Element]:
    """What sets the bullets of a shape's levels, the nearest first."""
    lineage = _lineage(shape, parents)
    styles = [style for each in lineage for style in each.iterfind("{*}txBody/{*}lstStyle")]
    if parents and placeholder_type(shape) not in (None, *_ON_MASTER):
        styles += parents[-1].root.iterfind("{*}txStyles/{*}bodyStyle")
    return styles
