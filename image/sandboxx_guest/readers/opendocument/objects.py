"""What is drawn in a line of text: formulas, form fields and form controls."""

import re

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.common.symbols import checkbox
from sandboxx_guest.readers.opendocument.xml import FORM, PARAGRAPH, one_line

FIELD = "{urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0}"

# The MathML elements whose meaning lies in where their children stand.
_LAYOUTS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    **dict.fromkeys(("msup", "mover"), "{}^{}"),
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_SIMPLE = re.compile(r"[\d.,]+|.|\([^()]*\)")


def formula(math: Element) -> str:
    """A formula as it was typed or, failing that, its symbols in a line."""
    return " ".join((math.findtext(".//{*}annotation") or _linear(math)).split())


def _linear(element: Element) -> str:
    name = str(element.tag).rpartition("}")[2]
    if name.startswith("annotation"):
        return ""
    parts = list(map(_linear, element)) or [(element.text or "").strip()]
    if (layout := _LAYOUTS.get(name, "")).count("{}") == len(parts):
        return layout.format(*(part if _SIMPLE.fullmatch(part) else f"({part})" for part in parts))
    text = _SEPARATORS.get(name, " ").join(filter(None, parts))
    if name == "mfenced":
        return element.get("open", "(") + text + element.get("close", ")")
    return f"√({text})" if name == "msqrt" else text


def form_field(mark: Element) -> str:
    """A check box or a drop-down list that came from Word. It holds its state and no text."""
    pairs = [(item.get(FIELD + "name"), item.get(FIELD + "value", "")) for item in mark]
    if mark.get(FIELD + "type", "").endswith("FORMCHECKBOX"):
        return checkbox(("Checkbox_Checked", "true") in pairs)
    entries = (value for name, value in pairs if name == "Dropdown_ListEntry")
    by_index = {str(index): entry for index, entry in enumerate(entries)}
    return one_line(by_index.get(dict(pairs).get("Dropdown_Selected", "0"), ""))


def control_lines(control: Element) -> list[str]:
    """A form control's caption and what was entered or chosen in it."""
    if control.tag in (FORM + "checkbox", FORM + "radio"):
        state = control.get(FORM + "current-state") or control.get(FORM + "current-selected")
        return [f"{checkbox(state in ('checked', 'true'))} {control.get(FORM + 'label', '')}"]
    if control.tag == FORM + "password":
        return []
    chosen = control.iterfind(f"{FORM}option[@{FORM}current-selected='true']")
    names = FORM + "label", FORM + "current-value"
    lines = [holder.get(name, "") for holder in (control, *chosen) for name in names]
    if control.get(FORM + "current-value") is None:
        lines += ("".join(line.itertext()) for line in control.iter(PARAGRAPH))
    return list(filter(None, lines))
