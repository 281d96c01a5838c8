"""RTF files from fragments."""

from struct import pack

FONTS = (
    r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}"
    r"{\f3\fcharset2 Symbol;}{\f4 Arial CE;}{\f5\cpg1253 Arial;}{\f6 Plain;}}"
)
LISTS = (
    r"{\*\listtable{\list{\listlevel\levelnfc1\levelstartat4{\leveltext\'02\'00.;}}"
    r"{\listlevel\levelnfc4{\leveltext\leveltemplateid9\'04\u167 ?\'00-\'01;}}"
    r"{\listlevel\levelnfc23{\leveltext\'01o;}}\listid7}}"
    r"{\*\listoverridetable{\listoverride\listid7\ls1}"
    r"{\listoverride\listid7{\lfolevel\listoverridestartat\levelstartat10}\ls2}}"
)


def rtf(content):
    return rb"{\rtf1\ansi " + content.encode("latin-1") + b"}"


def counted(data):
    return pack("<I", len(data)) + data


def packaged(name, data):
    """A file as Windows' Packager stores it."""
    path = name.encode() + b"\0"
    return b"\x02\0" + path + path + b"\0\0\x03\0" + counted(path) + counted(data)


def ole_object(native, source=b"", kind=2):
    header = pack("<2I", 0x501, kind) + counted(b"Package\0") + counted(source) + counted(b"")
    return header + counted(native)


def embedded(data):
    return r"{\object\objemb{\*\objdata " + data + r"}{\result shown}}"


def field(code, result=""):
    return r"{\field{\*\fldinst " + code + r"}{\fldrslt " + result + "}}"


def picture(data, width, height):
    """Its size is in inches."""
    size = rf"\picwgoal{int(width * 1440)}\pichgoal{int(height * 1440)}"
    return r"{\*\shppict{\pict\pngblip" + size + r"{\*\blipuid 00ff}" + data.hex() + "}}"


INFO = (
    r"{\info{\upr{\title ?}{\*\ud{\title \u1044?a}}}{\author Caf\'e9}{\subject Rent}"
    r"{\keywords flat, roof}{\operator OTHER}{\creatim\yr2024\mo3\dy1\hr9\min30}"
    r"{\revtim\yr0\mo0\dy0}}{\*\generator Riched20 10.0;}"
)
# Short files with one feature each, for the fuzzer to start from.
SAMPLES = [
    FONTS + r"\f2 \'93\'8c{\f3 ab}\f4 \'e8\u-10240?\u-8398?",
    LISTS + r"\pard\ls1 one\par\ilvl1 two\par{\listtext V)\tab}\pard\ls2 anew\par",
    INFO + r"{\*\template http://example.com/a.dot}",
    embedded(ole_object(packaged("a.txt", b"text")).hex()) + picture(b"\x89PNG", 6, 9),
    field('HYPERLINK "a" \\\\l "b"', "c") + field(r"EQ \\f(1,\\r(2,x))") + field("SYMBOL 109"),
    field(r"FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl a}{\*\ffl b}}}"),
    r"{\mmath{\*\moMath{\msSup{\me{\mf{\mnum{\mr a}}{\mden{\mr b}}}}{\msup{\mr 2}}}}}",
    r"{\header a\par}b{\super\chftn}{\footnote\ftnalt\chftn c}{\v d}{\shp{\*\shpinst{\shptxt e}}}",
    r"\trowd\clmgf\cellx9\clmrg\cellx20\intbl a\cell\itap2 b\nestcell{\*\nesttableprops\nestrow}"
    r"\itap1\cell\row\trowd\clvmrg\cellx20\cell\row\pard c\par",
]
