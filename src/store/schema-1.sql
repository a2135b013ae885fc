-- Times are milliseconds since 1970. Hashes are 64 bits, stored as signed integers.

CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('key', randomblob(64)), ('next_id', 1);

CREATE TABLE source (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    floor INTEGER NOT NULL,
    -- of the settings that decide which mails are reports
    settings INTEGER NOT NULL,
    first_read_done INTEGER NOT NULL DEFAULT 0,
    uid_validity INTEGER NOT NULL DEFAULT 0,
    last_uid INTEGER NOT NULL DEFAULT 0,
    last_good INTEGER,
    error TEXT,
    down_since INTEGER,
    operator_told INTEGER NOT NULL DEFAULT 0
);

-- The files of a maildir that have been read.
CREATE TABLE file (
    source INTEGER NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (source, key)
) WITHOUT ROWID;

-- What became of each mail; a forward with several reports has a row for each.
CREATE TABLE mail (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,
    message_id TEXT,
    source TEXT NOT NULL,
    received INTEGER NOT NULL,
    fate TEXT NOT NULL,
    reason TEXT,
    report INTEGER,
    -- zstd; only of a mail that could not be read
    raw BLOB
);
CREATE INDEX mail_message_id ON mail (message_id);
CREATE INDEX mail_received ON mail (received);
CREATE INDEX mail_trouble ON mail (fate, received) WHERE fate IN ('unreadable', 'refused');

CREATE TABLE port (
    id INTEGER PRIMARY KEY,
    farm TEXT NOT NULL,
    name TEXT NOT NULL,
    -- its failures must be worked out again
    stale INTEGER NOT NULL DEFAULT 0,
    UNIQUE (name, farm)
);
CREATE INDEX port_stale ON port (id) WHERE stale;

CREATE TABLE report (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity INTEGER NOT NULL UNIQUE,
    port INTEGER NOT NULL,
    flavor TEXT NOT NULL,
    target TEXT NOT NULL,
    build TEXT,
    package TEXT NOT NULL,
    version TEXT,
    -- one on each line
    maintainers TEXT NOT NULL,
    outcome TEXT NOT NULL,
    system TEXT NOT NULL,
    repeats INTEGER NOT NULL,
    mailed INTEGER NOT NULL,
    -- started, else dated
    time INTEGER NOT NULL,
    started INTEGER,
    dated INTEGER NOT NULL,
    received INTEGER NOT NULL,
    -- once watched, always tracked
    watched INTEGER NOT NULL DEFAULT 0,
    failure INTEGER,
    skipped INTEGER NOT NULL DEFAULT 0,
    -- when to fetch the log; NULL if never
    log_due INTEGER,
    log_tries INTEGER NOT NULL DEFAULT 0,
    sent_phase TEXT,
    log_url TEXT,
    build_url TEXT,
    port_commit TEXT,
    os_major INTEGER,
    -- the diagnosis
    basis TEXT,
    no_log_reason TEXT,
    phase TEXT,
    category TEXT,
    distinctive INTEGER,
    fingerprints BLOB,
    echoes BLOB,
    headline_line INTEGER,
    headline TEXT,
    -- JSON: [[line, text], ...]
    excerpt TEXT
);
CREATE INDEX report_port ON report (port, time);
CREATE INDEX report_failure ON report (failure, time) WHERE failure IS NOT NULL;
CREATE INDEX report_log_due ON report (log_due) WHERE log_due IS NOT NULL;

-- The text that a report was diagnosed from, as zstd, and the revision of the rules used.
CREATE TABLE log (
    report INTEGER PRIMARY KEY,
    stored INTEGER NOT NULL,
    revision TEXT NOT NULL,
    text BLOB NOT NULL
);
CREATE INDEX log_stored ON log (stored);

CREATE TABLE failure (
    id INTEGER PRIMARY KEY,
    port INTEGER NOT NULL,
    -- it has a target that is not known to have stopped failing
    unsettled INTEGER NOT NULL,
    cause INTEGER,
    -- JSON of track::Failure; marking the port stale rebuilds it
    standing TEXT NOT NULL
);
CREATE INDEX failure_port ON failure (port);
CREATE INDEX failure_unsettled ON failure (id) WHERE unsettled;
CREATE INDEX failure_cause ON failure (cause) WHERE cause IS NOT NULL;

-- Causes draw their ids from the same series as failures.
CREATE TABLE cause (
    id INTEGER PRIMARY KEY,
    farm TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    UNIQUE (fingerprint, farm)
);

CREATE TABLE alias (retired INTEGER PRIMARY KEY, id INTEGER NOT NULL);

CREATE TABLE recipient (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    address TEXT NOT NULL,
    created INTEGER NOT NULL,
    -- of news; a mail with only the operator's notices does not count
    last_digest INTEGER,
    -- since then, about reports that they had been told from build data
    late_mails INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE schedule (
    recipient INTEGER NOT NULL,
    name TEXT NOT NULL,
    last_due INTEGER NOT NULL,
    PRIMARY KEY (recipient, name)
) WITHOUT ROWID;

CREATE TABLE mark (
    report INTEGER NOT NULL,
    recipient INTEGER NOT NULL,
    mark TEXT NOT NULL,
    digest INTEGER,
    PRIMARY KEY (report, recipient)
) WITHOUT ROWID;
CREATE INDEX mark_waiting ON mark (recipient) WHERE mark = 'waiting';

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient INTEGER NOT NULL,
    message_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    created INTEGER NOT NULL,
    -- queued, sent, parked or discarded
    state TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    next_try INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    -- both emptied once it is sent
    text TEXT NOT NULL,
    bytes BLOB NOT NULL
);
CREATE INDEX outbox_recipient ON outbox (recipient, created);
CREATE INDEX outbox_unsent ON outbox (id) WHERE state IN ('queued', 'parked');

-- For the operator; removed when told.
CREATE TABLE notice (id INTEGER PRIMARY KEY, topic TEXT NOT NULL, text TEXT NOT NULL);

CREATE TABLE mute (
    id INTEGER PRIMARY KEY,
    -- a failure or cause, or else a glob of ports
    subject INTEGER,
    ports TEXT,
    address TEXT COLLATE NOCASE,
    until INTEGER,
    versions TEXT,
    note TEXT,
    created INTEGER NOT NULL,
    -- for a mute by mail: what the next digest is to confirm
    confirmation TEXT
);

CREATE TABLE used_token (token TEXT PRIMARY KEY) WITHOUT ROWID;

-- The jails whose build data is followed.
CREATE TABLE jail (
    id INTEGER PRIMARY KEY,
    farm TEXT NOT NULL,
    target TEXT NOT NULL,
    url TEXT NOT NULL,
    url_time INTEGER NOT NULL,
    checked INTEGER NOT NULL DEFAULT 0,
    -- the index was last read for the builds since this time
    read_since INTEGER,
    etag TEXT,
    last_modified TEXT,
    UNIQUE (farm, target)
);

-- A jail's newest finished builds, as zstd JSON.
CREATE TABLE build (
    jail INTEGER NOT NULL,
    name TEXT NOT NULL,
    started INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (jail, name)
);
