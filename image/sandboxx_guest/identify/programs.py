"""Files that run when they are opened, by their content and by their name."""

import re

_PROGRAMS = {
    rb"MZ.{0,62}?\0": "a Windows program",
    rb"\x7fELF": "a Linux program",
    rb"\xfe\xed\xfa[\xce\xcf]|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x1f]": (
        "a macOS program"
    ),
    rb"\xca\xfe\xba\xbe": "a Java program",
    rb"dex\n\d{3}\0": "an Android program",
    rb"L\0\0\0\x01\x14\x02\0": "a Windows shortcut",
    rb"ITSF\x03\0\0\0": "a compiled Windows help file",
}
_ENDINGS = re.compile(
    r"\.(?:exe|com|scr|pif|cpl|dll|ocx|xll|msi|msp|msix|appx|msc|hta|chm|lnk|scf|url|reg|bat|cmd"
    r"|ps1|psm1|vbs|vbe|js|jse|wsf|wsh|sct|jar|jnlp|apk|sh|bash|command|scpt|desktop|appimage"
    r"|py|pyw|pl|application|appref-ms|settingcontent-ms)"
    r"[. ]*\Z",  # Windows drops dots and blanks at the end of a name
    re.IGNORECASE,
)


def program_kind(data: bytes) -> str | None:
    return next((kind for mark, kind in _PROGRAMS.items() if re.match(mark, data, re.DOTALL)), None)


def is_program_name(name: str) -> bool:
    return bool(_ENDINGS.search(name[-300:]))
