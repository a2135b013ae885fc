-- A build that is run again keeps its identity, so that is no longer unique, and SQLite can drop a
-- constraint only by making the table anew. The columns mean what they do in schema-1.sql.
CREATE TABLE new_report (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity INTEGER NOT NULL,
    port INTEGER NOT NULL,
    flavor TEXT NOT NULL,
    target TEXT NOT NULL,
    build TEXT,
    package TEXT NOT NULL,
    version TEXT,
    maintainers TEXT NOT NULL,
    outcome TEXT NOT NULL,
    system TEXT NOT NULL,
    repeats INTEGER NOT NULL,
    mailed INTEGER NOT NULL,
    time INTEGER NOT NULL,
    started INTEGER,
    dated INTEGER NOT NULL,
    received INTEGER NOT NULL,
    watched INTEGER NOT NULL DEFAULT 0,
    failure INTEGER,
    skipped INTEGER NOT NULL DEFAULT 0,
    log_due INTEGER,
    log_tries INTEGER NOT NULL DEFAULT 0,
    sent_phase TEXT,
    log_url TEXT,
    build_url TEXT,
    port_commit TEXT,
    os_major INTEGER,
    basis TEXT,
    no_log_reason TEXT,
    phase TEXT,
    category TEXT,
    distinctive INTEGER,
    -- of the errors; in a row without a headline, of the last words
    fingerprints BLOB,
    echoes BLOB,
    headline_line INTEGER,
    headline TEXT,
    excerpt TEXT,
    -- the times that its mail gave, while they lie too far ahead of the clock
    doubted_started INTEGER,
    doubted_dated INTEGER,
    -- the package behind which a later build skipped the port here, and that build's start
    blocked_by TEXT,
    blocked_at INTEGER,
    family TEXT,
    remedy TEXT
);
INSERT INTO new_report SELECT *, NULL, NULL, NULL, NULL, NULL, NULL FROM report;
DELETE FROM sqlite_sequence WHERE name = 'new_report';
UPDATE sqlite_sequence SET name = 'new_report' WHERE name = 'report';
DROP TABLE report;
ALTER TABLE new_report RENAME TO report;
CREATE INDEX report_identity ON report (identity);
CREATE INDEX report_port ON report (port, time);
CREATE INDEX report_failure ON report (failure, time) WHERE failure IS NOT NULL;
CREATE INDEX report_log_due ON report (log_due) WHERE log_due IS NOT NULL;
CREATE INDEX report_doubted ON report (doubted_dated) WHERE doubted_dated IS NOT NULL;

-- Each target and flavor that a port has been reported on, with the maintainers in its newest
-- failure there that names any. It spares a search through the port's whole history.
CREATE TABLE spot (
    port INTEGER NOT NULL,
    target TEXT NOT NULL,
    flavor TEXT NOT NULL,
    maintainers TEXT NOT NULL,
    -- of that failure, or 0
    time INTEGER NOT NULL,
    PRIMARY KEY (port, target, flavor)
) WITHOUT ROWID;
INSERT INTO spot
SELECT port, target, flavor, iif(outcome LIKE '%failed', maintainers, ''),
    max(iif(outcome LIKE '%failed' AND maintainers != '', time, 0))
FROM report GROUP BY port, target, flavor;

-- It ended on some target because the port is ignored there.
ALTER TABLE failure ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;

-- A family has its id in the `cause` table, under a hash of its name.
ALTER TABLE failure ADD COLUMN family INTEGER;
CREATE INDEX failure_family ON failure (family) WHERE family IS NOT NULL;

UPDATE port SET stale = 1;

-- What each recipient believes of each failure that they were told of.
CREATE TABLE telling (
    failure INTEGER NOT NULL,
    recipient INTEGER NOT NULL,
    belief TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    headline TEXT,
    named INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    -- one on each line
    revisions TEXT NOT NULL,
    PRIMARY KEY (failure, recipient)
) WITHOUT ROWID;
CREATE INDEX telling_open ON telling (recipient) WHERE belief NOT IN ('over', 'replaced');

-- What a digest printed of a report.
CREATE TABLE shown (
    id INTEGER PRIMARY KEY,
    failure INTEGER NOT NULL,
    recipient INTEGER NOT NULL,
    report INTEGER NOT NULL,
    errors BLOB NOT NULL,
    -- one on each line
    rows TEXT NOT NULL
);
CREATE INDEX shown_telling ON shown (failure, recipient);

-- Format 1 marked a failure's reports as told, whether a digest showed them or only counted them.
-- One was only counted if it continues a report that an earlier digest had marked: on its port,
-- within 21 days, and with no other outcome in between.
CREATE TEMP TABLE told AS
SELECT r.id AS report, r.port, r.failure, r.time, m.recipient, m.mark, m.digest
FROM mark m JOIN report r ON r.id = m.report
WHERE m.mark IN ('failing', 'not-seen', 'closed') AND r.failure IS NOT NULL;
CREATE INDEX temp.told_failure ON told (failure, recipient, time);
CREATE TEMP TABLE printed AS
SELECT * FROM told t WHERE NOT EXISTS (
    SELECT 1 FROM told e
    WHERE e.failure = t.failure AND e.recipient = t.recipient AND e.digest < t.digest
        AND e.time BETWEEN t.time - 21 * 86400000 AND t.time
        AND NOT EXISTS (
            SELECT 1 FROM report o
            WHERE o.port = t.port AND o.time BETWEEN e.time AND t.time
                AND o.failure IS NOT t.failure));
CREATE INDEX temp.printed_failure ON printed (failure, recipient, digest);

INSERT INTO shown (failure, recipient, report, errors, rows)
SELECT p.failure, p.recipient, max(r.id), r.fingerprints,
    coalesce((SELECT group_concat(value ->> 1, char(10)) FROM json_each(r.excerpt)), '')
FROM printed p JOIN report r ON r.id = p.report
GROUP BY p.failure, p.recipient, r.fingerprints, coalesce(r.headline, r.excerpt);

-- The newest marked report says what they believe. The kinds of news that format 1 lacked start
-- from what is stored, so that the upgrade itself sends nothing.
INSERT INTO telling
SELECT t.failure, t.recipient,
    CASE
        WHEN t.mark = 'closed' THEN 'over'
        WHEN t.mark = 'not-seen' THEN 'not-seen'
        WHEN r.category IN ('memory', 'disk-full', 'builder') AND NOT EXISTS (
            SELECT 1 FROM report o
            WHERE o.port = t.port AND o.category IN ('memory', 'disk-full', 'builder')
            GROUP BY o.target, o.flavor HAVING count(*) >= 3) THEN 'builder'
        ELSE 'failing'
    END,
    t.time,
    (SELECT max(digest) FROM printed p WHERE p.failure = t.failure AND p.recipient = t.recipient),
    (SELECT s.headline FROM printed p JOIN report s ON s.id = p.report
        WHERE p.failure = t.failure AND p.recipient = t.recipient
        ORDER BY p.digest DESC, s.headline IS NULL, s.time DESC),
    (SELECT coalesce(last_digest, created) FROM recipient WHERE id = t.recipient),
    (SELECT max(skipped) FROM report WHERE failure = t.failure),
    coalesce((SELECT group_concat(name, char(10)) FROM (
        SELECT version AS name FROM report WHERE failure = t.failure
        UNION SELECT port_commit FROM report WHERE failure = t.failure)), '')
FROM (SELECT *, max(time) FROM told GROUP BY failure, recipient) t JOIN report r ON r.id = t.report;

DROP TABLE told;
DROP TABLE printed;
-- A mark now says only whether a digest has counted the report.
UPDATE mark SET mark = 'counted' WHERE mark != 'waiting';

ALTER TABLE mute ADD COLUMN until_fixed INTEGER NOT NULL DEFAULT 0;
-- the last report that had arrived when it was made
ALTER TABLE mute ADD COLUMN newest_report INTEGER NOT NULL DEFAULT 0;
UPDATE mute SET newest_report = coalesce((SELECT max(id) FROM report), 0);

-- What keeps the daemon from seeing, while it lasts.
CREATE TABLE blind_spot (
    kind TEXT NOT NULL,
    -- the name of a source, or the URL of a log host or a jail
    subject TEXT NOT NULL,
    since INTEGER NOT NULL,
    -- when it was last met, and how much has spoken for it
    latest INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    detail TEXT NOT NULL,
    -- the operator has been told
    told INTEGER NOT NULL,
    PRIMARY KEY (kind, subject)
) WITHOUT ROWID;

-- The days, counted from 1970, on which each source had reports of each farm.
CREATE TABLE report_day (
    source TEXT NOT NULL,
    day INTEGER NOT NULL,
    farm TEXT NOT NULL,
    PRIMARY KEY (source, day, farm)
) WITHOUT ROWID;
INSERT INTO report_day
SELECT DISTINCT m.source, r.dated / 86400000, p.farm
FROM mail m JOIN report r ON r.id = m.report JOIN port p ON p.id = r.port;

-- Builds are now kept whether or not they have finished. Those without a stamp are read again.
ALTER TABLE build ADD COLUMN stamp INTEGER;
ALTER TABLE build ADD COLUMN ended INTEGER;
ALTER TABLE build ADD COLUMN read INTEGER NOT NULL DEFAULT 0;

-- when it is last known to have been building, and when its builder last answered for it
ALTER TABLE jail ADD COLUMN last_active INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jail ADD COLUMN answered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jail ADD COLUMN retired INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jail ADD COLUMN successor TEXT;
ALTER TABLE jail ADD COLUMN awaits_successor INTEGER NOT NULL DEFAULT 0;
-- a hash of the failures and watches that its stored builds were last applied to
ALTER TABLE jail ADD COLUMN applied INTEGER;
UPDATE jail SET etag = NULL, last_modified = NULL;

-- The builders whose lists of jails have been asked for.
CREATE TABLE builder (
    farm TEXT NOT NULL,
    url TEXT NOT NULL,
    checked INTEGER NOT NULL,
    etag TEXT,
    last_modified TEXT,
    PRIMARY KEY (farm, url)
) WITHOUT ROWID;

-- What the ports tree says of a port.
ALTER TABLE port ADD COLUMN removed INTEGER;
ALTER TABLE port ADD COLUMN former_name TEXT;
ALTER TABLE port ADD COLUMN maintainer TEXT;
ALTER TABLE port ADD COLUMN maintainer_since INTEGER;

-- How much has been downloaded from a mailbox in the 24 hours from that time on.
ALTER TABLE source ADD COLUMN spent_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE source ADD COLUMN spent_since INTEGER NOT NULL DEFAULT 0;


-- What went into a failed build, as zstd JSON. It stays when the log has gone.
CREATE TABLE ingredients (report INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- The newest build in which a port is known to have built. It is no report, and so never news.
CREATE TABLE good_build (
    port INTEGER NOT NULL,
    target TEXT NOT NULL,
    flavor TEXT NOT NULL,
    time INTEGER NOT NULL,
    version TEXT,
    log_url TEXT,
    -- when its log may be asked for; NULL if that is of no use
    log_due INTEGER,
    -- zstd JSON
    ingredients BLOB,
    PRIMARY KEY (port, target, flavor)
);
INSERT INTO good_build
SELECT port, target, flavor, max(time), version, log_url, iif(log_url IS NULL, NULL, 0), NULL
FROM report WHERE outcome = 'built' GROUP BY port, target, flavor;

-- The jails in which the last good build before a failure's latest stretch has been looked for.
CREATE TABLE search (
    failure INTEGER NOT NULL,
    jail INTEGER NOT NULL,
    since INTEGER NOT NULL,
    -- how many of the jail's builds could be fetched for it
    depth INTEGER NOT NULL,
    -- when to look again, if the builder did not answer
    retry INTEGER,
    PRIMARY KEY (failure, jail)
) WITHOUT ROWID;

-- The builds that only a search has read, as zstd JSON of what they built.
CREATE TABLE searched_build (
    jail INTEGER NOT NULL,
    name TEXT NOT NULL,
    started INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (jail, name)
);

-- Remarks. Each is about a failure, cause or family, or else about a port.
CREATE TABLE note (subject INTEGER UNIQUE, ports TEXT UNIQUE, text TEXT NOT NULL);

-- a glob of the targets that it is for; NULL for all
ALTER TABLE mute ADD COLUMN targets TEXT;


-- It came by `submit` or from a builder's folder, so a digest does not call it a mail.
ALTER TABLE report ADD COLUMN submitted INTEGER NOT NULL DEFAULT 0;
