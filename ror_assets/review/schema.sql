CREATE TABLE IF NOT EXISTS review (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    secret BLOB NOT NULL,
    study TEXT
);

-- Every pair that was ever voted on keeps its texts here, whatever becomes of the files.
CREATE TABLE IF NOT EXISTS pairs (
    pair TEXT PRIMARY KEY,
    video_id TEXT NOT NULL,
    question TEXT NOT NULL,
    text_0 TEXT NOT NULL,
    text_1 TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS votes (
    rater TEXT NOT NULL,
    pair TEXT NOT NULL REFERENCES pairs,
    preferred INTEGER CHECK (preferred IN (0, 1)), -- NULL is a tie
    shown_left INTEGER NOT NULL CHECK (shown_left IN (0, 1)),
    cast_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    PRIMARY KEY (rater, pair)
);

PRAGMA user_version = 1;
