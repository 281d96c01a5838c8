"""What both PDF readers say, so that the host lists their pages under one warning."""

ATTACHED = "a file attached to a page was not read"
NO_TEXT_LAYER = "a page is a picture without text, such as a scan"
REPAIRED = "the file's structure was broken and had to be repaired"
UNREADABLE = "it is cut off or damaged, and none of its pages can be read"
