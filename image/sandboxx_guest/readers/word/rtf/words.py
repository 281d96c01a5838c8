"""The control words that the parser knows, by what they do."""

from sandboxx_guest.readers.word import flow
from sandboxx_guest.readers.word.rtf.story import ROW_WORDS

CHARACTERS = {
    **dict.fromkeys(b"tab pmartabql pmartabqc pmartabqr".split(), "\t"),
    **dict.fromkeys(b"pindtabql pindtabqc pindtabqr".split(), "\t"),
    **dict.fromkeys(b"line page column".split(), "\n"),
    **dict.fromkeys(b"emspace enspace qmspace".split(), " "),
    **dict(zip(b"lquote rquote ldblquote rdblquote".split(), "‘’“”", strict=True)),
    **dict(zip(b"emdash endash bullet ~ _".split(), "—–•\xa0\u2011", strict=True)),
    **dict(zip(b"zwnj zwj ltrmark rtlmark".split(), "\u200c\u200d\u200e\u200f", strict=True)),
}
CODE_PAGES = {b"mac": 10000, b"pc": 437, b"pca": 850}
ENDS = {b"par", b"\n", b"\r", b"sect", b"cell", b"row", b"nestcell", b"nestrow"}
# The bits of a look that each word decides, and their values unless its parameter is 0.
LOOKS = {
    b"super": (flow.SCRIPT, flow.RAISED),
    b"sub": (flow.SCRIPT, flow.LOWERED),
    b"nosupersub": (flow.SCRIPT, 0),
    b"strike": (flow.STRUCK, flow.STRUCK),
    b"striked": (flow.STRUCK_TWICE, flow.STRUCK_TWICE),
    b"v": (flow.HIDDEN, flow.HIDDEN),
}
MOVES = {b"up": 1, b"dn": -1}
NOTE_STARTS = {b"ftnstart": "footnote", b"aftnstart": "endnote"}
NOTE_STYLES = {
    prefix + ending: (kind, style)
    for prefix, kind in ((b"ftnn", "footnote"), (b"aftnn", "endnote"))
    for ending, style in {
        b"ar": "decimal",
        b"alc": "lowerLetter",
        b"auc": "upperLetter",
        b"rlc": "lowerRoman",
        b"ruc": "upperRoman",
    }.items()
}
DATE_PARTS = (b"yr", b"mo", b"dy", b"hr", b"min", b"sec")
LINKED_OBJECTS = {b"objautlink", b"objlink"}
SETTINGS = {
    *b"u uc f deff fcharset cpg ansicpg plain pard intbl itap deleted mvf s outlinelevel".split(),
    *b"fftype ffres ffdefres cchs ls ilvl chftn ftnalt objocx".split(),
    *(*CODE_PAGES, *LOOKS, *MOVES, *NOTE_STARTS, *NOTE_STYLES, *DATE_PARTS, *LINKED_OBJECTS),
}
# Groups that hold no text, or a copy for old programs. Any unknown group marked \* is one too.
SKIPPED = {
    *b"colortbl stylesheet filetbl revtbl rsidtbl".split(),
    *b"nonshppict shprslt nonesttables mmathPict objclass objname".split(),
    *b"xe tc tcn txe pn pnseclvl pntxta pntxtb ftnsep ftnsepc ftncn aftnsep aftnsepc".split(),
    *b"aftncn bkmkstart bkmkend atnid atnauthor private".split(),
}
HEADERS = {b"header", b"headerl", b"headerr", b"headerf"}
FOOTERS = {b"footer", b"footerl", b"footerr", b"footerf"}
STORIES = {*b"footnote annotation shptxt dptxbxtext sv".split(), *HEADERS, *FOOTERS}
METADATA = {name: name.decode() for name in (b"title", b"author", b"subject", b"keywords")}
TIMES = {b"creatim": "created", b"revtim": "modified"}
DESTINATIONS = {
    *b"fonttbl shpinst do sn listtext pntext".split(),
    *b"field fldinst fldrslt formfield ffl upr ud result mmath listtable listoverridetable".split(),
    *b"nesttableprops info generator template object objdata pict shppict".split(),
    *(*STORIES, *METADATA, *TIMES),
}
KNOWN = {b"", b"{", b"}", *CHARACTERS, *ENDS, *SETTINGS, *ROW_WORDS, *SKIPPED, *DESTINATIONS}
