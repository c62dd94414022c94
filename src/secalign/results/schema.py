"""The layout of an exported database. docs/database.md describes each column."""

FORMAT_VERSION = 1
CONFIDENT = 0.6  # cxserver's threshold
LICENCE = "CC BY-SA 4.0; titles by Wikipedia contributors"

# `evidence.drivers` holds one signed byte for each of these, in steps of log-odds.
DRIVERS = ("co-occurrence", "links", "meaning", "spelling", "position", "frequency")
DRIVER_STEP = 0.1

TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE alignments(
    source TEXT, target TEXT, source_language TEXT, target_language TEXT,
    probability REAL, rank INTEGER
);
CREATE VIEW titles AS
    SELECT source_language, target_language, source AS source_title, target AS target_title,
           probability, rank
    FROM alignments;
CREATE TABLE metadata(key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE targets(
    target_language TEXT PRIMARY KEY, source_snapshot TEXT, target_snapshot TEXT, method TEXT,
    model_version TEXT, fingerprint TEXT, sources INTEGER, coverage REAL,
    mean_probability REAL, measured_precision REAL, measured_sources INTEGER
);
CREATE TABLE sources(title TEXT PRIMARY KEY, folded TEXT, count INTEGER) WITHOUT ROWID;
CREATE TABLE evidence(
    target_language TEXT, source TEXT, rank INTEGER, co_occurrences INTEGER,
    link_overlap INTEGER, similarity INTEGER, oldest_item INTEGER, newest_item INTEGER,
    drivers BLOB, PRIMARY KEY (target_language, source, rank)
) WITHOUT ROWID;
CREATE TABLE articles(item INTEGER PRIMARY KEY, title TEXT);
"""

INDEXES = """
CREATE INDEX alignments_by_source ON alignments(source, target_language, rank);
CREATE INDEX sources_by_folded ON sources(folded);
"""
