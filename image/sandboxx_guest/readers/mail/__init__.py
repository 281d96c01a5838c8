"""Mail: eml, MHTML, mbox, Outlook msg and winmail.dat."""
