-- A log as the last release wrote it.
CREATE TABLE IF NOT EXISTS recordings (
    video_id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    recording TEXT NOT NULL,
    moments TEXT NOT NULL,
    workings TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS recordings_by_digest ON recordings (digest);
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL,
    listed INTEGER NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    camera_id TEXT NOT NULL,
    day TEXT NOT NULL,
    parties TEXT NOT NULL,
    urgency REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_digest ON events (digest);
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
INSERT INTO recordings VALUES ('20260314_081500', '45e244b5cc14276d52cee8ea5b77644ca2b7d0e73237dc266a9754b3b6be997a', '{"video":{"video_id":"20260314_081500","path":"/clips/north/20260314_081500.mp4","digest":"45e244b5cc14276d52cee8ea5b77644ca2b7d0e73237dc266a9754b3b6be997a","duration":4.0,"frame_count":40,"width":160,"height":96},"relative_path":"../clips/north/20260314_081500.mp4","camera_id":"north","started_at":"2026-03-14T08:15:00","time_source":"file name","result":{"video_id":"20260314_081500","report":{"video_id":"20260314_081500","onset_frame":30,"detection":1,"severity":"1. Ego-car collided but did not stop","ego_involved":1,"label":"ego-car hits a vehicle","cyclists":0,"animals":0,"pedestrians":0,"vehicles":1,"caption_before":"A wet street.","reason":"We hit a van."},"candidates":1,"votes":1,"agreement":1.0,"rewritten":false,"failure":null,"incident":0},"listed":true,"clock_was_read":false,"day_first":null,"risk":null,"plays_in_browsers":true}', '[]', '{"candidates":[],"onset":null,"captions":[],"second_look":false}');
INSERT INTO recordings VALUES ('plain', '66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd', '{"video":{"video_id":"plain","path":"/clips/south/plain.mp4","digest":"66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd","duration":4.0,"frame_count":40,"width":160,"height":96},"relative_path":"../clips/south/plain.mp4","camera_id":"south","started_at":null,"time_source":null,"result":{"video_id":"plain","report":{"video_id":"plain","onset_frame":30,"detection":1,"severity":"1. Ego-car collided but did not stop","ego_involved":1,"label":"ego-car hits a vehicle","cyclists":0,"animals":0,"pedestrians":0,"vehicles":1,"caption_before":"A wet street.","reason":"We hit a van."},"candidates":1,"votes":1,"agreement":1.0,"rewritten":false,"failure":null,"incident":0},"listed":true,"clock_was_read":false,"day_first":null,"risk":null,"plays_in_browsers":true}', '[]', '{"candidates":[],"onset":null,"captions":[],"second_look":false}');
INSERT INTO events VALUES (1, 'ev-2e51cd03', '66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd', 1, 'dismissed', 'hazard', 'pedestrian on the road', 'south', '2026-12-31', ' pedestrian ', 918.9);
INSERT INTO events VALUES (2, 'ev-ebaa1ebc', '45e244b5cc14276d52cee8ea5b77644ca2b7d0e73237dc266a9754b3b6be997a', 1, 'signed off', 'accident', 'car flipped over', 'north', '2026-03-14', ' car  bus ', 1904.9);
INSERT INTO events VALUES (3, 'ev-5bdfd24b', '66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd', 1, 'confirmed', 'accident', 'unknown', 'south', '2026-12-31', '', 1907.0);
INSERT INTO entries VALUES (1, '{"event_id":"ev-2e51cd03","video_id":"plain","video_digest":"66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd","details":{"kind":"hazard","label":"pedestrian on the road","severity":"0. No Crash","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"pedestrian","colour":null,"origin":null}],"text":"Someone steps out.","before":"","camera_id":"south","occurred_at":null,"note":"","regions":[]},"confidence":0.9,"logged_at":"2026-12-31T14:09:19Z","status":"dismissed","revision":2,"said":{"kind":"hazard","label":"pedestrian on the road","severity":"0. No Crash","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"pedestrian","colour":null,"origin":null}],"text":"Someone steps out.","before":"","camera_id":"south","occurred_at":null,"note":"","regions":[]},"latest":{"kind":"hazard","label":"pedestrian on the road","severity":"0. No Crash","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"pedestrian","colour":null,"origin":null}],"text":"Someone steps out.","before":"","camera_id":"south","occurred_at":null,"note":"","regions":[]},"cues":[],"listed":true,"changed_by":"Ana","changed_at":"2026-12-31T14:09:19Z"}');
INSERT INTO entries VALUES (2, '{"event_id":"ev-ebaa1ebc","video_id":"20260314_081500","video_digest":"45e244b5cc14276d52cee8ea5b77644ca2b7d0e73237dc266a9754b3b6be997a","details":{"kind":"accident","label":"car flipped over","severity":"6. One or Multiple vehicles collided but ego-car is fine","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"car","colour":"white","origin":null},{"kind":"bus","colour":null,"origin":null}],"text":"The van runs a red light.","before":"A fixed camera shows a road at night.","camera_id":"north","occurred_at":"2026-03-14T08:15:02","note":"Police called.","regions":[]},"confidence":0.9,"logged_at":"2026-12-31T14:09:19Z","status":"signed off","revision":3,"said":{"kind":"accident","label":"vehicle drives into another vehicle","severity":"6. One or Multiple vehicles collided but ego-car is fine","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"car","colour":"white","origin":null},{"kind":"bus","colour":null,"origin":null}],"text":"A white car and a bus collide.","before":"A fixed camera shows a road at night.","camera_id":"north","occurred_at":"2026-03-14T08:15:02","note":"","regions":[]},"latest":{"kind":"accident","label":"vehicle drives into another vehicle","severity":"6. One or Multiple vehicles collided but ego-car is fine","start":1.5,"contact":2.0,"end":3.0,"x":0.25,"y":0.75,"camera":"fixed","ego":false,"parties":[{"kind":"car","colour":"white","origin":null},{"kind":"bus","colour":null,"origin":null}],"text":"A white car and a bus collide.","before":"A fixed camera shows a road at night.","camera_id":"north","occurred_at":"2026-03-14T08:15:02","note":"","regions":[]},"cues":[],"listed":true,"changed_by":"Ben","changed_at":"2026-12-31T14:09:19Z"}');
INSERT INTO entries VALUES (3, '{"event_id":"ev-5bdfd24b","video_id":"plain","video_digest":"66c61cb44e40cbd1626c572c9ccafe392b847957fc7b39a7c725c4a9a21611cd","details":{"kind":"accident","label":"unknown","severity":"4. Other cars collided with person/car/object but ego-car is ok","start":2.5,"contact":3.5,"end":4.0,"x":null,"y":null,"camera":"fixed","ego":false,"parties":[],"text":"","before":"","camera_id":"south","occurred_at":null,"note":"","regions":[]},"confidence":1.0,"logged_at":"2026-12-31T14:09:19Z","status":"confirmed","revision":1,"said":null,"latest":null,"cues":[],"listed":true,"changed_by":"Ana","changed_at":"2026-12-31T14:09:19Z"}');
INSERT INTO history VALUES (1, 'ev-ebaa1ebc', '2026-12-31T14:09:19+00:00', 'Ana', 'confirmed', '{"label":"vehicle drives into another vehicle","text":"A white car and a bus collide.","note":"","status":"new"}', '{"label":"car flipped over","text":"The van runs a red light.","note":"Police called.","status":"confirmed"}', 0);
INSERT INTO history VALUES (2, 'ev-ebaa1ebc', '2026-12-31T14:09:19+00:00', 'Ben', 'signed off', '{"status":"confirmed"}', '{"status":"signed off"}', 0);
INSERT INTO history VALUES (3, 'ev-2e51cd03', '2026-12-31T14:09:19+00:00', 'Ana', 'dismissed', '{"status":"new"}', '{"status":"dismissed"}', 0);
INSERT INTO history VALUES (4, 'ev-5bdfd24b', '2026-12-31T14:09:19+00:00', 'Ana', 'added', '{"status":"new","listed":false}', '{"status":"confirmed","listed":true}', 0);
INSERT INTO notes VALUES ('runs', '1');
INSERT INTO notes VALUES ('unreadable', '[]');
PRAGMA user_version = 1;
