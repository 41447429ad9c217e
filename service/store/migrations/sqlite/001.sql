-- An account exists once it has had a token, so revoked ones stay.
CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    account    TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL
);

CREATE TABLE preferences (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
);

CREATE TABLE plans (
    id         TEXT PRIMARY KEY,
    account    TEXT NOT NULL,
    directory  TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    body       TEXT NOT NULL,
    UNIQUE (account, directory)
);

-- body is a store.Conversation; the other columns repeat what queries need.
CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    account    TEXT NOT NULL,
    plan_id    TEXT NOT NULL REFERENCES plans,
    start_key  TEXT NOT NULL,
    family     TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    archived   BOOLEAN NOT NULL,
    running    BOOLEAN NOT NULL DEFAULT FALSE,
    row_bytes  INTEGER NOT NULL DEFAULT 0,
    body       TEXT NOT NULL,
    UNIQUE (account, start_key)
);
CREATE INDEX conversations_by_account ON conversations (account, updated_at);
CREATE INDEX conversations_by_plan ON conversations (plan_id, updated_at);
CREATE INDEX conversations_running ON conversations (account) WHERE running;

-- body is a wire.Message whose files are references.
CREATE TABLE messages (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             INTEGER NOT NULL,
    id              TEXT NOT NULL,
    revision        INTEGER NOT NULL,
    queued          BOOLEAN NOT NULL,
    client_key      TEXT,
    body            TEXT NOT NULL,
    PRIMARY KEY (conversation_id, seq),
    UNIQUE (conversation_id, id),
    UNIQUE (conversation_id, client_key)
);
CREATE INDEX messages_by_revision ON messages (conversation_id, revision);
CREATE INDEX messages_queued ON messages (conversation_id, seq) WHERE queued;

-- What the running turn has added to its row. It is folded in when the turn rests.
CREATE TABLE deltas (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    revision        INTEGER NOT NULL,
    body            TEXT NOT NULL,
    PRIMARY KEY (conversation_id, revision)
);

-- A blob lives while a conversation holds it or an upload pins it.
CREATE TABLE holds (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    hash            TEXT NOT NULL,
    bytes           INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, hash)
);
CREATE INDEX holds_by_hash ON holds (hash);

CREATE TABLE pins (
    hash       TEXT NOT NULL,
    account    TEXT NOT NULL,
    bytes      INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (hash, account)
);

-- body is a wire.Image.
CREATE TABLE images (
    id              INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             INTEGER NOT NULL,
    body            TEXT NOT NULL
);
CREATE INDEX images_by_conversation ON images (conversation_id, seq);

-- What search can find: one row for each message, and seq 0 for the title.
CREATE TABLE texts (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             INTEGER NOT NULL,
    message_id      TEXT NOT NULL,
    body            TEXT NOT NULL
);
CREATE INDEX texts_by_conversation ON texts (conversation_id, seq);
CREATE INDEX texts_owner ON texts (id, conversation_id);

-- Terms are made in Go, so the tokenizer only has to split on spaces.
CREATE VIRTUAL TABLE terms USING fts5 (
    words, content = '', contentless_delete = 1, detail = none, tokenize = ascii, prefix = '1 2 3'
);
CREATE TRIGGER texts_deleted AFTER DELETE ON texts BEGIN
    DELETE FROM terms WHERE rowid = old.id;
END;
