"""The wording of warnings that several readers give."""

EMBEDDED = "it holds embedded files, which were not read"
ONLY_PICTURES = "it holds pictures and no text"
ACTIVE_X = "it holds ActiveX controls, which were not read"
HIDDEN_SHEET = "a sheet is hidden"
HIDDEN_SLIDE = "a slide is hidden"
HIDDEN_SHAPE = "a shape with text is hidden"
OFF_THE_SLIDE = "a shape with text lies outside its slide"
