"""The state's tables. Entry n of MIGRATIONS takes version n to n + 1; a released entry never changes."""

MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    -- A cache of workflows/, which any command may refresh.
    CREATE TABLE catalog (
        id TEXT PRIMARY KEY,
        file TEXT,                          -- null while the file is missing
        stamp TEXT NOT NULL,
        version TEXT NOT NULL,              -- a digest of the file and its override
        reader TEXT,                        -- the px0 and host that read it
        changed_at REAL NOT NULL,
        dirty INTEGER NOT NULL,             -- changed since a tick last looked
        problems TEXT,                      -- JSON; null unless the file is invalid
        cycle TEXT,
        absent_since REAL,                  -- when it was last found missing or invalid
        -- The rest is from the last version that was valid.
        enabled INTEGER NOT NULL DEFAULT 0, -- and meant for this host
        signature TEXT,
        description TEXT,
        tags TEXT NOT NULL DEFAULT '[]',
        timing TEXT NOT NULL DEFAULT '',
        upstream TEXT,
        next_fire REAL,                     -- for display, while no tick keeps the cursor
        spec TEXT,
        source TEXT
    );
    CREATE INDEX catalog_stamps ON catalog (id, stamp) WHERE file IS NOT NULL;
    CREATE INDEX catalog_dirty ON catalog (id) WHERE dirty;
    CREATE INDEX catalog_invalid ON catalog (id) WHERE problems IS NOT NULL OR cycle IS NOT NULL;
    CREATE INDEX catalog_upstream ON catalog (upstream) WHERE upstream IS NOT NULL;

    -- The text of each version that has run, without its override.
    CREATE TABLE versions (version TEXT PRIMARY KEY, source TEXT NOT NULL);

    -- How far each triggered workflow has been dealt with.
    CREATE TABLE cursors (
        workflow TEXT PRIMARY KEY,
        signature TEXT NOT NULL,
        active INTEGER NOT NULL,
        since REAL NOT NULL,                -- nothing is owed from before
        anchor REAL NOT NULL,               -- where `every` counts from
        real REAL NOT NULL,
        wall REAL NOT NULL,
        due_at REAL,
        on_start INTEGER NOT NULL,
        on_wakeup INTEGER NOT NULL,
        done INTEGER NOT NULL,              -- `once`, and it has succeeded
        completed_at REAL
    ) WITHOUT ROWID;
    CREATE INDEX cursors_due ON cursors (due_at) WHERE due_at IS NOT NULL;
    CREATE INDEX cursors_events ON cursors (workflow) WHERE on_start OR on_wakeup;

    -- What a workflow remembers from run to run, which retention never removes.
    CREATE TABLE memory (
        workflow TEXT PRIMARY KEY,
        last_started_at REAL,
        last_version TEXT,
        failures INTEGER NOT NULL DEFAULT 0,
        failed_run TEXT,
        alerted_at REAL,
        pausing INTEGER NOT NULL DEFAULT 0,
        stuck_alerted INTEGER NOT NULL DEFAULT 0,
        broken_alerted INTEGER NOT NULL DEFAULT 0,
        succeeded_at REAL,
        success_version TEXT,
        attention_run TEXT,
        since_time REAL,
        since_commit TEXT,
        carry BLOB,
        session TEXT,
        skips_left INTEGER NOT NULL DEFAULT 0,
        skips_from REAL,                    -- when they were asked for
        boot TEXT                           -- the last one that on_start fired for
    );
    CREATE INDEX memory_alerted ON memory (alerted_at) WHERE alerted_at IS NOT NULL;
    CREATE INDEX memory_broken ON memory (workflow) WHERE broken_alerted;

    CREATE TABLE runs (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        workflow TEXT NOT NULL,
        trigger TEXT NOT NULL,
        occurrence NOT NULL,                -- the nominal due time, upstream run, batch or boot
        status TEXT NOT NULL,
        reason TEXT,
        detail TEXT,
        due_at REAL NOT NULL,
        claimed_at REAL NOT NULL,
        started_at REAL,
        ended_at REAL,
        late INTEGER NOT NULL DEFAULT 0,
        missed INTEGER NOT NULL DEFAULT 0,
        attempts INTEGER NOT NULL DEFAULT 0,
        exit_code INTEGER,
        summary TEXT,
        version TEXT,
        log TEXT,                           -- the path of its files, less their extensions
        lock_group TEXT,
        stuck INTEGER NOT NULL DEFAULT 0,
        busy REAL NOT NULL DEFAULT 0,       -- awake seconds spent in attempts
        cost REAL,
        notes TEXT NOT NULL DEFAULT '{}',
        open INTEGER NOT NULL DEFAULT 0,    -- pending, running, or its job outlives its supervisor
        followed INTEGER NOT NULL DEFAULT 1,-- 0 until `after` triggers have seen its end
        plan TEXT,
        UNIQUE (workflow, trigger, occurrence)
    );
    CREATE INDEX runs_by_workflow ON runs (workflow);
    CREATE INDEX runs_by_time ON runs (claimed_at);
    CREATE INDEX runs_open ON runs (reason) WHERE open;
    CREATE INDEX runs_open_by_workflow ON runs (workflow, status) WHERE open;
    CREATE INDEX runs_unfollowed ON runs (seq) WHERE NOT followed;
    -- For an IN of three, each write of a run would build a temporary table.
    CREATE INDEX runs_failed ON runs (seq) WHERE (status = 'failed' OR status = 'timeout' OR status = 'interrupted');

    -- Alerts, hooks and pings that are owed.
    CREATE TABLE deliveries (
        id INTEGER PRIMARY KEY,
        workflow TEXT,
        run TEXT,
        kind TEXT NOT NULL,
        payload TEXT NOT NULL,
        created_at REAL NOT NULL,
        next_at REAL,                       -- null once delivered or given up
        tries INTEGER NOT NULL DEFAULT 0,
        error TEXT
    );
    CREATE INDEX deliveries_due ON deliveries (next_at) WHERE next_at IS NOT NULL;
    CREATE INDEX deliveries_by_run ON deliveries (run);
    CREATE INDEX deliveries_by_kind ON deliveries (workflow, kind);
    CREATE INDEX deliveries_failed ON deliveries (created_at) WHERE error IS NOT NULL;

    -- One row for each `watch` and `files` trigger.
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workflow TEXT NOT NULL,
        trigger TEXT NOT NULL,
        signature TEXT NOT NULL,
        has_baseline INTEGER NOT NULL DEFAULT 0,
        next_poll REAL,
        poller TEXT,                        -- the chore that is polling it
        polled_at REAL,
        failures INTEGER NOT NULL DEFAULT 0,
        error TEXT,
        ready INTEGER NOT NULL DEFAULT 0,   -- it has items for a run
        cache TEXT,
        UNIQUE (workflow, trigger)
    );
    CREATE INDEX sources_due ON sources (next_poll) WHERE next_poll IS NOT NULL;
    CREATE INDEX sources_ready ON sources (id) WHERE ready;
    CREATE TABLE seen (
        source INTEGER NOT NULL,
        key TEXT NOT NULL,
        mark TEXT,
        PRIMARY KEY (source, key)
    ) WITHOUT ROWID;
    CREATE TABLE items (
        seq INTEGER PRIMARY KEY,
        workflow TEXT NOT NULL,
        item TEXT NOT NULL,                 -- JSON
        run TEXT                            -- the run that has it now
    );
    CREATE INDEX items_by_workflow ON items (workflow, run);

    CREATE TABLE probes (name TEXT PRIMARY KEY, passed INTEGER NOT NULL, checked_at REAL NOT NULL);
    CREATE TABLE sleeps (started_at REAL NOT NULL, ended_at REAL NOT NULL);
    """,
)
VERSION = len(MIGRATIONS)
