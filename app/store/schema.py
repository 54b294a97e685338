"""The database's tables and bounds. Times are Unix seconds, but for the `steady_` columns (see store.clock)."""

DATABASE = "lanwarden.db"
SPARE = "standing.db"  # a second copy of blocks, strikes and exceptions, which outlives a corrupt database

MAX_INCIDENTS = 20_000
MAX_HISTORY = 5_000
MAX_DEVICES = 1_024
TRAFFIC_SECONDS = 300  # one row of `traffic`
TRAFFIC_DAYS = 8

# Entry n turns version n into version n + 1. A released entry never changes.
MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE incidents (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        last_time REAL NOT NULL,
        source TEXT,
        mac TEXT,                   -- of the LAN device that is the source
        target TEXT,
        attack TEXT NOT NULL,
        confidence REAL NOT NULL,
        action TEXT NOT NULL,       -- block, limit or alert
        seconds INTEGER,            -- the length of the block or limit
        reason TEXT NOT NULL,       -- what was seen
        why TEXT NOT NULL,          -- what was done, and why no more
        count INTEGER NOT NULL      -- verdicts merged
    );
    CREATE INDEX incidents_time ON incidents (time);
    CREATE INDEX incidents_attack ON incidents (attack, time);
    CREATE INDEX incidents_mac ON incidents (mac, time);
    CREATE INDEX incidents_source ON incidents (source, time);
    CREATE INDEX incidents_target ON incidents (target, time);
    CREATE INDEX incidents_action ON incidents (action, time);
    CREATE TABLE evidence (incident_id INTEGER PRIMARY KEY, pcap BLOB NOT NULL);
    CREATE TABLE history (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        who TEXT NOT NULL,
        what TEXT NOT NULL,
        subject TEXT NOT NULL,
        detail TEXT NOT NULL
    );
    CREATE INDEX history_time ON history (time);
    CREATE TABLE devices (
        mac TEXT PRIMARY KEY,
        dhcp_name TEXT,
        owner_name TEXT,
        addresses TEXT NOT NULL,    -- separated by spaces
        first_seen REAL NOT NULL,
        last_seen REAL NOT NULL
    );
    CREATE TABLE traffic (time INTEGER PRIMARY KEY, packets INTEGER NOT NULL, bytes INTEGER NOT NULL);
    CREATE TABLE resources (
        hour INTEGER PRIMARY KEY,   -- its start
        samples INTEGER, own_cpu REAL, system_cpu REAL, own_memory REAL, system_memory REAL, own_iops REAL,
        system_iops REAL, own_mbps REAL, system_mbps REAL, own_watts REAL, system_watts REAL,
        watts_measured INTEGER, temperature REAL, drops INTEGER
    );

    CREATE TABLE blocks (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        source TEXT,
        mac TEXT,
        target TEXT,
        measures TEXT NOT NULL,     -- one a line
        attack TEXT,                -- NULL for a block by hand
        incident_id INTEGER,
        reason TEXT NOT NULL,
        strikes INTEGER NOT NULL,
        steady_start REAL NOT NULL,
        steady_end REAL NOT NULL
    );
    CREATE TABLE strikes (
        id TEXT PRIMARY KEY,        -- that of the offender's blocks
        count INTEGER NOT NULL,
        delay REAL NOT NULL,
        ceiling REAL NOT NULL,
        last_ceiling REAL NOT NULL,
        steady_quiet REAL NOT NULL
    );
    CREATE TABLE allowlist (entry TEXT PRIMARY KEY, mac TEXT, added REAL NOT NULL);
    CREATE TABLE expected (device TEXT, attack TEXT, added REAL NOT NULL, PRIMARY KEY (device, attack));
    CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)
