"""What both PDF readers say, so that the host lists their pages under one warning."""

NO_LETTERS = "a page's fonts do not say which letters they show"
NO_TEXT_LAYER = "a page is a picture without text, such as a scan"
REPAIRED = "the file's structure was broken and had to be repaired"
UNREADABLE = "it is cut off or damaged, and none of its pages can be read"


def lacks_letters(text: str) -> bool:
    """Whether over a tenth of a page's glyphs do."""
    return "\ufffd" in text and 10 * text.count("\ufffd") > len("".join(text.split()))
