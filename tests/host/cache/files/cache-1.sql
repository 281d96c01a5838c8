-- A cache as format version 1 stores it. Every later release must open it.
PRAGMA application_id = 1396856899;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE documents (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, image TEXT NOT NULL, layout INTEGER NOT NULL,
        format TEXT NOT NULL, page_count INTEGER NOT NULL, warnings TEXT NOT NULL,
        used REAL NOT NULL, UNIQUE (sha256, image, layout));
INSERT INTO "documents" VALUES(1,'sha','image',0,'xlsx',1,'[["damaged", "a part"]]',1.79827097338436293601e+09);
CREATE TABLE pages (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, number INTEGER NOT NULL,
        reader TEXT NOT NULL, rescued INTEGER NOT NULL, label TEXT, warnings TEXT NOT NULL,
        text BLOB NOT NULL, UNIQUE (document, number, reader));
INSERT INTO "pages" VALUES(1,1,'xlsx_xml',1,'Größe','[["damaged", "a cell"]]',X'78013B3C27A9342F1D000BCE030C');
CREATE INDEX documents_by_use ON documents (used);
COMMIT;
