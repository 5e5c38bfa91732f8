-- `live` marks the clip of an event that `ror watch` found, which no run replaces.
CREATE TABLE IF NOT EXISTS recordings (
    video_id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    recording TEXT NOT NULL,
    moments TEXT NOT NULL,
    workings TEXT NOT NULL,
    live INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS recordings_by_digest ON recordings (digest);

-- `entries` holds the records. `events` and `words` repeat parts of them, to filter, count, sort and search by.
-- `day` and `hour` are on the camera's clock, and `moment` is Unix time. What is not known is empty, or NULL.
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL,
    listed INTEGER NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    situation TEXT NOT NULL,
    collision_type TEXT NOT NULL,
    light TEXT NOT NULL,
    camera_id TEXT NOT NULL,
    day TEXT NOT NULL,
    hour INTEGER,
    moment REAL,
    parties TEXT NOT NULL,
    urgency REAL NOT NULL,
    news INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_digest ON events (digest);
CREATE INDEX IF NOT EXISTS events_by_moment ON events (camera_id, moment);
CREATE INDEX IF NOT EXISTS events_by_news ON events (news);
CREATE TABLE IF NOT EXISTS entries (number INTEGER PRIMARY KEY REFERENCES events, entry TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, tokenize = 'porter unicode61 remove_diacritics 2');

CREATE TABLE IF NOT EXISTS history (
    number INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS history_by_event ON history (event_id);

CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- What `ror watch` keeps. Times are Unix time.
CREATE TABLE IF NOT EXISTS cameras (camera_id TEXT PRIMARY KEY, heard TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS gaps (
    camera_id TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (camera_id, start)
);
CREATE TABLE IF NOT EXISTS bookmarks (
    camera_id TEXT NOT NULL,
    name TEXT NOT NULL,
    bookmark TEXT NOT NULL,
    PRIMARY KEY (camera_id, name)
);
CREATE TABLE IF NOT EXISTS outbox (
    event_id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0
);
