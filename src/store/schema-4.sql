-- More credentials are recognised. `masked` and `masked_excerpt` are the program's own
-- functions, which replace them.
UPDATE report SET headline = masked(headline), excerpt = masked_excerpt(excerpt)
WHERE headline != masked(headline) OR excerpt != masked_excerpt(excerpt);
UPDATE failure SET standing = json_set(standing, '$.headline', masked(standing ->> 'headline'));
UPDATE telling SET headline = masked(headline);
UPDATE shown SET rows = masked(rows);
UPDATE outbox SET subject = masked(subject), text = masked(text);
UPDATE port SET stale = 1;

-- The builder's data lists this failed build. Older reports count as listed, so that no error that
-- has given way to another is opened again.
ALTER TABLE report ADD COLUMN is_listed INTEGER NOT NULL DEFAULT 0;
UPDATE report SET is_listed = 1 WHERE system = 'poudriere';

-- The places to which mails say that a jail has moved, until their own data bears that out.
CREATE TABLE jail_lead (
    jail INTEGER NOT NULL,
    url TEXT NOT NULL,
    -- when a mail last named it, and when it was last asked
    named INTEGER NOT NULL,
    checked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (jail, url)
) WITHOUT ROWID;

-- The builds up to `settled_until` have been applied to the reports up to `settled_for`.
ALTER TABLE jail ADD COLUMN settled_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jail ADD COLUMN settled_for INTEGER NOT NULL DEFAULT 0;
UPDATE jail SET applied = NULL;

-- When its list of jails was last read.
ALTER TABLE builder ADD COLUMN answered INTEGER NOT NULL DEFAULT 0;
UPDATE builder SET answered = checked WHERE coalesce(etag, last_modified) IS NOT NULL;

-- What the ports tree says of each origin or `origin@flavor`, as JSON.
CREATE TABLE tree_entry (name TEXT PRIMARY KEY, entry TEXT NOT NULL) WITHOUT ROWID;
-- JSON of the flavors that the ports tree has removed, each with its time.
ALTER TABLE port ADD COLUMN removed_flavors TEXT NOT NULL DEFAULT '{}';
-- The flavors that a build has last queued, one on each line.
ALTER TABLE port ADD COLUMN flavors TEXT NOT NULL DEFAULT '';

-- The ports tree's commit that a report's log names, and the new version of the suspect in a good build.
ALTER TABLE report ADD COLUMN tree_commit TEXT;
ALTER TABLE report ADD COLUMN fix_upgrade TEXT;

-- The ports tree's recent commits as JSON, and what each did to each port. track/commits.rs has the
-- meaning of a position.
CREATE TABLE tree_commit (position INTEGER PRIMARY KEY, hash TEXT NOT NULL, time INTEGER NOT NULL, details TEXT NOT NULL);
CREATE INDEX tree_commit_by_hash ON tree_commit (hash);
CREATE TABLE port_commit (
    port TEXT NOT NULL,
    position INTEGER NOT NULL,
    is_change INTEGER NOT NULL,
    -- JSON of the lines with a mark or an expiration date that it added
    marks TEXT NOT NULL,
    PRIMARY KEY (port, position)
) WITHOUT ROWID;

-- JSON of how much of each flat list of a running build has been read.
ALTER TABLE build ADD COLUMN flat_ends TEXT NOT NULL DEFAULT '[0,0,0]';

-- A report's branch or trial, as intake/branch.rs spells it. Other farms than poudriere's had it as
-- their flavor.
ALTER TABLE report ADD COLUMN branch TEXT NOT NULL DEFAULT '';
UPDATE report SET branch = flavor, flavor = '' WHERE system != 'poudriere';
CREATE TEMP VIEW told_branch AS
SELECT t.failure, t.recipient, CASE
        WHEN NOT standing ->> 'poudriere' THEN coalesce(value ->> 'flavor', '')
        WHEN standing ->> 'farm' LIKE '%-exp' THEN 'exp-run'
        WHEN value ->> 'target' LIKE '%-quarterly%' THEN 'quarterly'
        ELSE 'latest' END AS branch,
    max(value ->> 'end' IS NULL OR waiting_end.report IS NOT NULL) AS is_failing,
    min(waiting_start.report IS NOT NULL) AS is_untold
FROM telling t JOIN failure f ON f.id = t.failure, json_each(standing, '$.spots')
LEFT JOIN mark waiting_start ON waiting_start.report = value ->> 'first'
    AND waiting_start.recipient = t.recipient AND waiting_start.mark = 'waiting'
LEFT JOIN mark waiting_end ON waiting_end.report = value ->> '$.end.report'
    AND waiting_end.recipient = t.recipient AND waiting_end.mark = 'waiting'
GROUP BY 1, 2, 3;

-- JSON of what a recipient knows of a failure on each branch. track/telling.rs has the facts.
ALTER TABLE telling ADD COLUMN facts TEXT NOT NULL DEFAULT '[]';
UPDATE telling SET facts = known.facts FROM (
    SELECT failure, recipient,
        json_group_array(json_object(iif(is_failing, 'FailsOn', 'FixedOn'), branch)) AS facts
    FROM told_branch WHERE NOT (is_untold AND branch = 'quarterly') GROUP BY 1, 2
) AS known WHERE (known.failure, known.recipient) = (telling.failure, telling.recipient);
DROP VIEW told_branch;
UPDATE port_telling SET facts = typed_facts(kind, facts);
UPDATE port_telling SET kind = 'blocked' WHERE kind = 'skipped';

ALTER TABLE good_build RENAME TO old_good_build;
CREATE TABLE good_build (
    port INTEGER NOT NULL,
    target TEXT NOT NULL,
    flavor TEXT NOT NULL,
    -- empty for a poudriere jail, whose name says it
    branch TEXT NOT NULL,
    time INTEGER NOT NULL,
    version TEXT,
    log_url TEXT,
    -- when its log may be asked for; NULL if that is of no use
    log_due INTEGER,
    -- zstd JSON
    inputs BLOB,
    PRIMARY KEY (port, target, flavor, branch)
);
INSERT INTO good_build
SELECT port, target, iif(is_branch, '', flavor), iif(is_branch, flavor, ''), time, version, log_url,
    log_due, inputs
FROM (SELECT *, EXISTS (SELECT 1 FROM report r WHERE r.port = g.port AND r.branch = g.flavor) AS is_branch
      FROM old_good_build g);
DROP TABLE old_good_build;

-- JSON of the problems for which a recipient's last digest had no room.
ALTER TABLE recipient ADD COLUMN left_over TEXT NOT NULL DEFAULT '[]';

-- The commit that a bot built, the dependency that blocked a Nix build, and the failed tests, one
-- on each line.
ALTER TABLE report ADD COLUMN source_commit TEXT;
ALTER TABLE report ADD COLUMN blocker TEXT;
ALTER TABLE report ADD COLUMN failed_tests TEXT NOT NULL DEFAULT '';
CREATE INDEX report_blocked ON report (port) WHERE blocker IS NOT NULL;
UPDATE failure SET standing = json_set(standing, '$.framework', 'Ports') WHERE standing ->> 'poudriere';

-- JSON of what a source that polls remembers of each job, branch, bot or builder. The source is 0
-- for a builder that is asked because its failure came by mail.
CREATE TABLE polled (
    source INTEGER NOT NULL,
    name TEXT NOT NULL,
    seen TEXT NOT NULL,
    PRIMARY KEY (source, name)
) WITHOUT ROWID;

-- JSON of what a report's advice can go by, as diagnose/particulars.rs has it.
ALTER TABLE report ADD COLUMN particulars TEXT NOT NULL DEFAULT '{}';
-- What the ports tree has said of each error, as JSON, and when the tree had last changed by then.
CREATE TABLE tree_advice (question TEXT PRIMARY KEY, answer TEXT NOT NULL, tree_time INTEGER NOT NULL) WITHOUT ROWID;
