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
UPDATE report SET is_listed = 1;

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

-- The good builds whose fixing commits git has yet to name, each with the question as JSON.
CREATE TABLE git_question (report INTEGER PRIMARY KEY, is_asked INTEGER NOT NULL, question TEXT NOT NULL);
