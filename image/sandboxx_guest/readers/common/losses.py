"""The wording of warnings that several readers give."""

EMBEDDED = "it holds embedded files, which were not read"
ONLY_PICTURES = "it holds pictures and no text"
ACTIVE_X = "it holds ActiveX controls, which were not read"
HIDDEN_SHEET = "a sheet is hidden"
HIDDEN_SLIDE = "a slide is hidden"
