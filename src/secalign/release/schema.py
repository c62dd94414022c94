"""The layout of an exported database. docs/database.md describes the tables that are supported."""

FORMAT_VERSION = 3
CONFIDENT = 0.6  # cxserver's threshold
LICENCE = "CC BY-SA 4.0; titles by Wikipedia contributors"

# `evidence.drivers` holds one signed byte for each of these, in steps of log-odds.
DRIVERS = ("co-occurrence", "links", "meaning", "spelling", "position", "frequency")
DRIVER_STEP = 0.1
# Why an answer is doubted. `_rows.doubts` has a bit for each, and {} is the title that owns it.
DOUBTS = {
    "owned": "this title belongs to “{}”",
    "side by side": "“{}” stands beside yours in the same articles, so it is another subject",
    "other page": "as titles of pages, the two name different subjects",
    "third wikis": "the hubs call the two by different titles",
    "content": "their sections hold different things",
    "untranslated": "this title seems to have been left untranslated",
}
UNTRANSLATED = 1 << list(DOUBTS).index("untranslated")
IN_TAIL = 1 << 6  # no doubt: one of the two titles is past --max-titles, and they met in siblings

# CROSS JOIN fixes the order of the joins, so that a title is found by its index with or without a
# target. Other programs parse these views too: DuckDB takes no ON after CROSS JOIN, and only a
# column that is stored as it is shown keeps its declared type.
_ROWS = "_wikis AS w CROSS JOIN _sources AS s CROSS JOIN _rows AS r"
_JOINED = "r.wiki = w.id AND r.source = s.id"


def readable(rows: str) -> str:
    """A query that gives a table like `_rows` with titles in place of ids."""
    return f"""
        SELECT s.title AS source, t.title AS target, w.source_language, w.target_language,
               r.probability, r.rank, t.level, r.corrected, r.doubts,
               (SELECT title FROM _sources WHERE id = r.owner) AS owner,
               r.co_occurrences, r.link_overlap, r.similarity, r.oldest_item, r.newest_item,
               r.drivers, r.first_via, r.second_via
        FROM _wikis AS w CROSS JOIN _sources AS s CROSS JOIN {rows} AS r CROSS JOIN _targets AS t
        WHERE {_JOINED} AND t.id = r.target"""


# Tables whose names start with an underscore are private. Each title is stored once, in them.
TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE metadata(key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE targets(
    target_language TEXT PRIMARY KEY, source_snapshot TEXT, target_snapshot TEXT, method TEXT,
    model_version TEXT, fingerprint TEXT, sources INTEGER, coverage REAL,
    mean_probability REAL, measured_precision REAL, measured_sources INTEGER,
    confident_sources INTEGER
);
CREATE TABLE hubs(target_language TEXT, hub TEXT, PRIMARY KEY (target_language, hub)) WITHOUT ROWID;
CREATE TABLE articles(item INTEGER PRIMARY KEY, title TEXT);
CREATE TABLE corrections(
    target_language TEXT, source TEXT, target TEXT, verdict TEXT, applied INTEGER,
    scope TEXT DEFAULT 'pair'
);
CREATE TABLE page_titles(
    source TEXT, target_language TEXT, title TEXT, item INTEGER,
    PRIMARY KEY (source, target_language)
) WITHOUT ROWID;

CREATE TABLE _basis(target_language TEXT PRIMARY KEY, basis TEXT);
CREATE TABLE _wikis(id INTEGER PRIMARY KEY, target_language TEXT UNIQUE, source_language TEXT);
CREATE TABLE _sources(
    id INTEGER PRIMARY KEY, title TEXT, folded TEXT, count INTEGER, level INTEGER, pattern TEXT
);
CREATE TABLE _words(word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE _targets(id INTEGER PRIMARY KEY, title TEXT, level INTEGER);
CREATE TABLE _hub_titles(id INTEGER PRIMARY KEY, hub TEXT, title TEXT);
CREATE TABLE _spellings(
    wiki TEXT, main INTEGER, spelling TEXT, count INTEGER, PRIMARY KEY (wiki, main, spelling)
) WITHOUT ROWID;
CREATE TABLE _rows(
    wiki INTEGER, source INTEGER, rank INTEGER, target INTEGER, probability REAL,
    co_occurrences INTEGER, link_overlap INTEGER, similarity INTEGER,
    oldest_item INTEGER, newest_item INTEGER, drivers BLOB, first_via INTEGER, second_via INTEGER,
    corrected INTEGER DEFAULT 0, doubts INTEGER DEFAULT 0, owner INTEGER,
    PRIMARY KEY (wiki, source, rank)
) WITHOUT ROWID;

-- `_rows` has the verdicts laid over it. For each judged title, the model's own rows stand aside.
CREATE TABLE _judged(wiki INTEGER, source INTEGER, PRIMARY KEY (wiki, source)) WITHOUT ROWID;
CREATE TABLE _aside AS SELECT * FROM _rows;
CREATE TABLE _targets_aside AS SELECT * FROM targets;
CREATE TABLE _overwritten(target_language TEXT, source TEXT, target TEXT, verdict TEXT);

CREATE VIEW answers AS
    SELECT s.title AS source, t.title AS target, w.source_language, w.target_language,
           r.probability, r.rank, t.level, r.corrected
    FROM {_ROWS} CROSS JOIN _targets AS t WHERE {_JOINED} AND t.id = r.target;
CREATE VIEW alignments AS
    SELECT source, target, source_language, target_language, probability, rank FROM answers;
CREATE VIEW titles AS
    SELECT source_language, target_language, source AS source_title, target AS target_title,
           probability, rank
    FROM answers;
CREATE VIEW sources AS SELECT title, folded, count FROM _sources;
CREATE VIEW levels AS SELECT title, level FROM _sources WHERE level IS NOT NULL;
CREATE VIEW spellings AS
    SELECT a.wiki, a.spelling AS title, b.spelling, b.count
    FROM _spellings AS a JOIN _spellings AS b USING (wiki, main);
CREATE VIEW evidence AS
    SELECT w.target_language, s.title AS source, r.rank, r.co_occurrences, r.link_overlap,
           r.similarity, r.oldest_item, r.newest_item, r.drivers
    FROM {_ROWS} WHERE {_JOINED};
CREATE VIEW via AS
    SELECT w.target_language, s.title AS source, r.rank, h.hub, h.title
    FROM {_ROWS} CROSS JOIN _hub_titles AS h
    WHERE {_JOINED} AND h.id IN (r.first_via, r.second_via);
"""

INDEXES = """
CREATE UNIQUE INDEX IF NOT EXISTS sources_by_title ON _sources(title);
CREATE INDEX IF NOT EXISTS sources_by_folded ON _sources(folded);
CREATE INDEX IF NOT EXISTS sources_by_pattern ON _sources(pattern) WHERE pattern IS NOT NULL;
CREATE INDEX IF NOT EXISTS corrections_by_source ON corrections(source);
CREATE INDEX IF NOT EXISTS aside_by_source ON _aside(wiki, source);
"""
