-- An account exists once it has had a token, so revoked ones stay.
CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    account    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);

CREATE TABLE preferences (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
);

CREATE TABLE plans (
    id         TEXT PRIMARY KEY,
    account    TEXT NOT NULL,
    directory  TEXT NOT NULL,
    created_at BIGINT NOT NULL,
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
    updated_at BIGINT NOT NULL,
    archived   BOOLEAN NOT NULL,
    running    BOOLEAN NOT NULL DEFAULT FALSE,
    row_bytes  BIGINT NOT NULL DEFAULT 0,
    body       TEXT NOT NULL,
    -- The running turn's lease; see Queue.
    lease_run   BIGINT,
    lease_taken BOOLEAN,
    lease_until TIMESTAMPTZ,
    UNIQUE (account, start_key)
) WITH (fillfactor = 70); -- a running turn rewrites its row many times a second
CREATE INDEX conversations_by_account ON conversations (account, updated_at);
CREATE INDEX conversations_by_plan ON conversations (plan_id, updated_at);
CREATE INDEX conversations_running ON conversations (account) WHERE running;

-- body is a wire.Message whose files are references; see postgresTx.pack.
CREATE TABLE messages (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    id              TEXT NOT NULL,
    revision        BIGINT NOT NULL,
    queued          BOOLEAN NOT NULL,
    client_key      TEXT,
    body            JSONB NOT NULL,
    PRIMARY KEY (conversation_id, seq),
    UNIQUE (conversation_id, id),
    UNIQUE (conversation_id, client_key)
);
CREATE INDEX messages_by_revision ON messages (conversation_id, revision);
CREATE INDEX messages_queued ON messages (conversation_id, seq) WHERE queued;

-- What the running turn has added to its row. It is folded in when the turn rests.
CREATE TABLE deltas (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    revision        BIGINT NOT NULL,
    body            TEXT NOT NULL,
    PRIMARY KEY (conversation_id, revision)
);

-- A blob lives while a conversation holds it or an upload pins it.
CREATE TABLE holds (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    hash            TEXT NOT NULL,
    bytes           BIGINT NOT NULL,
    PRIMARY KEY (conversation_id, hash)
);
CREATE INDEX holds_by_hash ON holds (hash);

CREATE TABLE pins (
    hash       TEXT NOT NULL,
    account    TEXT NOT NULL,
    bytes      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (hash, account)
);

-- body is a wire.Image.
CREATE TABLE images (
    id              BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    body            TEXT NOT NULL
);
CREATE INDEX images_by_conversation ON images (conversation_id, seq);

-- What search can find: one row for each message, and seq 0 for the title.
CREATE TABLE texts (
    id              BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    message_id      TEXT NOT NULL,
    body            TEXT NOT NULL
);
CREATE INDEX texts_by_conversation ON texts (conversation_id, seq);

-- Terms are made in Go, so no dictionary or parser of Postgres's is used.
CREATE TABLE terms (
    text_id BIGINT PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    words   TSVECTOR NOT NULL
);
CREATE INDEX terms_by_word ON terms USING gin (words);
