"""The schema, as named steps. A released step is never edited: add another."""

import json
import os
import sqlite3
from typing import Any

from multimon_core.config.environment import worker_name
from multimon_core.config.model_names import parse_model_name
from multimon_core.store.analysts import person
from multimon_core.text.strings import digest

_TALLY_KEY = "session_id, tool, finding_id, source, is_failure, hidden, label"


def _tally(row: str, change: int) -> str:
    return f"""
        INSERT INTO tallies VALUES ({row}.session_id, {row}.tool, coalesce({row}.finding_id, 0), {row}.source,
                                    {row}.is_failure, {row}.hidden, coalesce({row}.label, ''), {change})
        ON CONFLICT ({_TALLY_KEY}) DO UPDATE SET n = n + {change};"""


def _count_pair(case: str, pair: str, rows: str, change: int) -> str:
    """For the step `severity`, whose triggers the step `test_sets` replaces."""
    severity = f"CAST(round(coalesce({pair}.severity, 0) * 10000) AS INTEGER)"
    return f"""
        INSERT INTO pair_tallies
        SELECT {case}.finding_id,
               CASE WHEN {case}.label = 'reject' THEN 'rejected'
                    WHEN {case}.label = 'keep' OR {pair}.verified OR {case}.source = 'probe' THEN 'differing'
                    ELSE 'unjudged' END,
               {change}, {change} * {pair}.collides, {change} * ({pair}.severity IS NOT NULL),
               {change} * {severity}, {change} * {severity} * {severity}
        FROM {rows} AND {case}.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, colliding = colliding + excluded.colliding,
            measured = measured + excluded.measured, total = total + excluded.total,
            squares = squares + excluded.squares;"""


def _tally_pair(case: str, pair: str, rows: str, change: int) -> str:
    """Severities are summed in whole ten-thousandths, so that adding and taking away leaves no rounding behind."""
    severity = f"CAST(round(coalesce({pair}.severity, 0) * 10000) AS INTEGER)"
    return f"""
        INSERT INTO pair_tallies
        SELECT {case}.finding_id, coalesce({case}.label, ''), {case}.source, {pair}.verified, {pair}.collides,
               {case}.is_failure, {change}, {change} * ({pair}.severity IS NOT NULL),
               {change} * {severity}, {change} * {severity} * {severity}
        FROM {rows} AND {case}.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;"""


def _threshold(name: str, default: float) -> str:
    return f"""coalesce((SELECT json_extract(value, '$.{name}') FROM session_values v
                         WHERE v.session_id = cases.session_id AND v.name = 'settings'), {default})"""


MIGRATIONS = {
    "first_schema": f"""
        CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT);
        CREATE TABLE corpora (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, size INTEGER NOT NULL);
        CREATE TABLE corpus_texts (
            corpus_id INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
            position INTEGER NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (corpus_id, position)
        ) WITHOUT ROWID;

        CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            corpus_id INTEGER REFERENCES corpora,
            revision INTEGER NOT NULL DEFAULT 0,  -- grows with every change that a screen should show
            created_at REAL NOT NULL,
            used_at REAL NOT NULL
        );
        CREATE TABLE session_values (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (session_id, name)
        );
        CREATE TABLE provenance (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            value TEXT NOT NULL,
            UNIQUE (session_id, kind, value)
        );

        CREATE TABLE findings (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT NOT NULL,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            description TEXT NOT NULL,
            named_by TEXT NOT NULL,
            pinned INTEGER NOT NULL DEFAULT 0,  -- the analyst shaped it, so grouping again leaves it
            muted INTEGER NOT NULL DEFAULT 0,
            retired INTEGER NOT NULL DEFAULT 0  -- kept only so that undo can bring it back
        );
        CREATE INDEX findings_by_session ON findings (session_id, tool);

        CREATE TABLE cases (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT NOT NULL,
            key TEXT NOT NULL,     -- equal for the same case
            family TEXT NOT NULL,  -- equal for near-duplicates
            source TEXT NOT NULL,
            steer TEXT,
            job_id INTEGER,
            score REAL NOT NULL,   -- the tool's main measure: for pairs, the cosine
            is_failure INTEGER NOT NULL,
            hidden INTEGER NOT NULL,
            priority REAL NOT NULL,
            finding_id INTEGER,
            pinned INTEGER NOT NULL DEFAULT 0,  -- the analyst chose its finding
            label TEXT,
            labelled_by TEXT,
            guess TEXT,            -- a model's label, which never counts as a person's
            note TEXT,
            UNIQUE (session_id, tool, key)
        );
        CREATE INDEX cases_by_priority ON cases (session_id, tool, priority DESC, hidden, finding_id, label);
        CREATE INDEX cases_by_finding ON cases (finding_id, label);
        CREATE INDEX cases_by_job ON cases (job_id);
        CREATE INDEX cases_by_family ON cases (session_id, family);
        CREATE INDEX cases_labelled ON cases (session_id, tool, label) WHERE label IS NOT NULL;

        CREATE TABLE pairs (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            text_a TEXT NOT NULL,
            text_b TEXT NOT NULL,
            different REAL NOT NULL,
            on_domain REAL,
            matters INTEGER,
            flags TEXT NOT NULL,
            edit TEXT
        );
        CREATE TABLE verdicts (key TEXT PRIMARY KEY, contradiction REAL NOT NULL) WITHOUT ROWID;

        CREATE TABLE labels (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,
            labelled_by TEXT,
            created_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
        );
        CREATE INDEX labels_by_case ON labels (case_id);
        CREATE TRIGGER label_history AFTER UPDATE OF label, labelled_by ON cases BEGIN
            INSERT INTO labels (case_id, label, labelled_by) VALUES (new.id, new.label, new.labelled_by);
        END;
        CREATE TRIGGER labels_are_append_only BEFORE UPDATE ON labels BEGIN
            SELECT RAISE(ABORT, 'labels are append-only');
        END;

        -- Counts kept up to date, so that no screen has to count a million rows.
        CREATE TABLE tallies (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT, finding_id INTEGER, source TEXT, is_failure INTEGER, hidden INTEGER, label TEXT,
            n INTEGER NOT NULL,
            PRIMARY KEY ({_TALLY_KEY})
        ) WITHOUT ROWID;
        CREATE TRIGGER tally_insert AFTER INSERT ON cases BEGIN {_tally("new", 1)}
        END;
        CREATE TRIGGER tally_update AFTER UPDATE OF finding_id, source, is_failure, hidden, label ON cases BEGIN
            {_tally("old", -1)} {_tally("new", 1)}
        END;

        CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            description TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX actions_by_session ON actions (session_id, undone);
        CREATE TABLE changes (
            action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
            aspect TEXT NOT NULL,
            row_id INTEGER NOT NULL,
            other TEXT NOT NULL,  -- the values to swap in: the old ones, or after an undo the new ones
            PRIMARY KEY (action_id, aspect, row_id)
        ) WITHOUT ROWID;

        CREATE TABLE jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            arguments TEXT NOT NULL,
            settings TEXT NOT NULL,
            quick INTEGER NOT NULL,
            state TEXT NOT NULL,
            runner TEXT,  -- the name of the lock that its process holds
            attempts INTEGER NOT NULL DEFAULT 0,
            cancel INTEGER NOT NULL DEFAULT 0,
            controls TEXT NOT NULL DEFAULT '{{}}',
            checkpoint TEXT NOT NULL DEFAULT '{{}}',
            stage TEXT NOT NULL DEFAULT '',
            done INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0,
            seconds_left REAL,
            result TEXT,
            error TEXT,
            created_at REAL NOT NULL,
            finished_at REAL
        );
        CREATE INDEX jobs_by_state ON jobs (state);
        CREATE INDEX jobs_by_session ON jobs (session_id, quick);
        CREATE TABLE job_log (
            job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
            created_at REAL NOT NULL,
            message TEXT NOT NULL,
            notable INTEGER NOT NULL  -- a note for the user, as opposed to a change of stage
        );
        CREATE INDEX log_by_job ON job_log (job_id);

        CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            job_id INTEGER,
            key TEXT NOT NULL,
            model TEXT NOT NULL,
            purpose TEXT NOT NULL,
            messages TEXT NOT NULL,
            reply TEXT NOT NULL,
            prompt_tokens INTEGER,
            reply_tokens INTEGER,
            cost INTEGER NOT NULL,  -- tokens used or, where the server does not say, the most that it can have been
            cut_off INTEGER NOT NULL,
            created_at REAL NOT NULL,
            UNIQUE (session_id, key)
        );
        CREATE INDEX calls_by_job ON calls (job_id);

        CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            steer TEXT,
            tried INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            on_domain INTEGER
        );
        """,
    "images": """
        -- Shared by the sessions. A file that changes gets a new row.
        CREATE TABLE images (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            path TEXT NOT NULL,
            member TEXT NOT NULL,
            start INTEGER NOT NULL,
            size INTEGER NOT NULL,
            stamp TEXT NOT NULL,    -- the file's size and time, which spare reading it again
            content TEXT NOT NULL,  -- a hash of its bytes
            UNIQUE (path, member, stamp)
        );
        CREATE TABLE pool (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            position INTEGER NOT NULL,  -- among the input records, skipped ones included
            image_id INTEGER NOT NULL,
            label TEXT,
            class_index INTEGER,
            UNIQUE (session_id, position)
        );
        CREATE TABLE outputs (
            model TEXT NOT NULL, content TEXT NOT NULL, output TEXT NOT NULL, PRIMARY KEY (model, content)
        ) WITHOUT ROWID;
        CREATE TABLE image_tests (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER NOT NULL,
            output TEXT NOT NULL,
            confidence REAL,
            class_index INTEGER,
            boxes TEXT NOT NULL,
            sampled INTEGER NOT NULL  -- drawn at random, so it counts toward the topic's honest rate
        );
        CREATE TABLE image_pairs (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_a INTEGER NOT NULL,
            image_b INTEGER NOT NULL
        );
        ALTER TABLE findings ADD COLUMN expected TEXT;  -- the class that a topic's images belong to
        """,
    "captions_and_probes": """
        -- For findings that a job measured.
        ALTER TABLE findings ADD COLUMN key TEXT;
        ALTER TABLE findings ADD COLUMN parent INTEGER;
        ALTER TABLE findings ADD COLUMN rank REAL NOT NULL DEFAULT 0;
        ALTER TABLE findings ADD COLUMN evidence TEXT NOT NULL DEFAULT '{}';
        ALTER TABLE findings ADD COLUMN verdict TEXT;  -- the analyst's
        CREATE TABLE caption_errors (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER NOT NULL,
            image_name TEXT NOT NULL,
            caption TEXT NOT NULL,
            places TEXT NOT NULL,  -- of the sentence and of the claim, in characters
            checked_by TEXT NOT NULL
        );
        CREATE TABLE probes (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            name TEXT NOT NULL,  -- its id in its file
            question TEXT NOT NULL,
            image_ids TEXT NOT NULL,
            truth TEXT NOT NULL,
            response TEXT,       -- NULL until it is asked
            parsed TEXT,
            details TEXT NOT NULL
        );
        """,
    "sets": """
        CREATE TABLE set_cases (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER,      -- NULL for a text
            neighbour_id INTEGER,  -- the nearest image of the other set
            texts TEXT NOT NULL,
            details TEXT NOT NULL
        );
        """,
    "severity": f"""
        ALTER TABLE pairs ADD COLUMN severity REAL;
        ALTER TABLE pairs ADD COLUMN collides INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE pairs ADD COLUMN verified INTEGER NOT NULL DEFAULT 1;
        UPDATE pairs SET collides = score >= {_threshold("min_similarity", 0.88)},
                         verified = different > {_threshold("min_different", 0.5)}
        FROM cases WHERE id = case_id AND NOT is_failure;

        -- What a category's figure is made from, kept up to date as `tallies` is.
        CREATE TABLE pair_tallies (
            finding_id INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
            standing TEXT NOT NULL,
            n INTEGER NOT NULL, colliding INTEGER NOT NULL,
            measured INTEGER NOT NULL, total INTEGER NOT NULL, squares INTEGER NOT NULL,
            PRIMARY KEY (finding_id, standing)
        ) WITHOUT ROWID;
        {_count_pair("cases", "pairs", "cases JOIN pairs WHERE id = case_id", 1)}
        CREATE TRIGGER pair_tally_insert AFTER INSERT ON pairs BEGIN
            {_count_pair("cases", "new", "cases WHERE id = new.case_id", 1)}
        END;
        CREATE TRIGGER pair_tally_update AFTER UPDATE OF severity, collides, verified ON pairs BEGIN
            {_count_pair("cases", "old", "cases WHERE id = old.case_id", -1)}
            {_count_pair("cases", "new", "cases WHERE id = new.case_id", 1)}
        END;
        CREATE TRIGGER pair_tally_move AFTER UPDATE OF finding_id, label ON cases BEGIN
            {_count_pair("old", "pairs", "pairs WHERE case_id = old.id", -1)}
            {_count_pair("new", "pairs", "pairs WHERE case_id = new.id", 1)}
        END;
        """,
    "photos": """
        -- As JSON: a caption's photo, and the other cells of its row.
        ALTER TABLE corpus_texts ADD COLUMN origin TEXT;
        ALTER TABLE pairs ADD COLUMN origin_a TEXT;
        ALTER TABLE pairs ADD COLUMN origin_b TEXT;

        -- A photo with its true caption and an edited one.
        CREATE TABLE photo_trials (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            photo_name TEXT NOT NULL,  -- as its table has it
            picture TEXT NOT NULL,
            caption TEXT NOT NULL,
            edited TEXT NOT NULL,
            edit TEXT NOT NULL
        );
        -- A trial and its label outlast a model, so each model's outcome stands apart.
        CREATE TABLE trial_outcomes (
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            model TEXT NOT NULL,
            wrong REAL NOT NULL,     -- 1 if it prefers the edited caption, and a half for a tie
            shuffled REAL NOT NULL,  -- the same, averaged over other photos
            margin REAL NOT NULL,    -- by how much it prefers the true caption
            UNIQUE (case_id, model)
        );
        CREATE TABLE checks (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,  -- equal for the same pairs under the same rule
            point TEXT NOT NULL
        );
        """,
    "opinions": """
        -- Each person's label of a case. The latest is copied to the case, where every list and count finds it.
        CREATE TABLE opinions (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,  -- NULL once it is cleared, since an undo may bring it back
            labelled_by TEXT,
            given INTEGER  -- the id of the action that gave it
        );
        CREATE INDEX opinions_by_case ON opinions (case_id, given);
        -- A case's first opinion takes the case's id, so the stored steps of undo still point at the right rows.
        INSERT INTO opinions SELECT id, id, label, labelled_by, NULL FROM cases
        WHERE label IS NOT NULL OR id IN (SELECT row_id FROM changes WHERE aspect = 'label');
        CREATE TRIGGER latest_opinion AFTER UPDATE OF label ON opinions BEGIN
            UPDATE cases SET (label, labelled_by) = (
                SELECT label, labelled_by FROM opinions WHERE case_id = new.case_id AND label IS NOT NULL
                ORDER BY given DESC, id DESC LIMIT 1)
            WHERE id = new.case_id;
        END;

        ALTER TABLE actions ADD COLUMN analyst TEXT;  -- NULL if anybody may undo it
        ALTER TABLE actions ADD COLUMN anonymous INTEGER NOT NULL DEFAULT 0;
        """,
    "models_of_outputs": """
        ALTER TABLE image_tests ADD COLUMN model TEXT;  -- whose output it is, or NULL if nobody has said
        ALTER TABLE image_tests ADD COLUMN likeliest TEXT NOT NULL DEFAULT '[]';
        UPDATE image_tests SET model = json_extract(value, '$.model')
        FROM cases c JOIN session_values v ON v.session_id = c.session_id AND v.name = 'settings'
        WHERE c.id = case_id AND (source != 'imported' OR sampled);
        CREATE INDEX pool_by_image ON pool (session_id, image_id);

        -- The analyst's wording of a flagged caption, for the cleaned table.
        ALTER TABLE cases ADD COLUMN correction TEXT;
        """,
    "test_sets": f"""
        ALTER TABLE photo_trials ADD COLUMN content TEXT;  -- a hash of the photo's bytes, unless it was never read
        ALTER TABLE photo_trials ADD COLUMN support INTEGER NOT NULL DEFAULT 1;
        CREATE INDEX trials_by_caption ON photo_trials (caption, edited);

        -- A test set never changes. Its key is a hash of its trials, which it may share with other sets.
        CREATE TABLE set_trials (
            set_key TEXT NOT NULL,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            finding_id INTEGER NOT NULL,
            UNIQUE (case_id, set_key)
        );
        -- A run is one model on one set.
        CREATE TABLE harm_runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            model TEXT NOT NULL,
            revision TEXT NOT NULL,
            facts TEXT NOT NULL,
            shown INTEGER NOT NULL,  -- the session's lists show the run in which this is highest
            UNIQUE (session_id, set_key, model, revision)
        );
        -- A set's search test, if it has one, and each run's figures on it.
        CREATE TABLE search_sets (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            document TEXT NOT NULL,
            UNIQUE (session_id, set_key)
        );
        CREATE TABLE search_figures (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            model TEXT NOT NULL,
            revision TEXT NOT NULL,
            finding_id INTEGER,      -- NULL for all categories together
            category TEXT NOT NULL,  -- as the set's document calls it
            figures TEXT NOT NULL
        );
        CREATE INDEX search_figures_by_set ON search_figures (session_id, set_key);
        -- Every mark ever given to a query's result. An undo changes only `stands`.
        CREATE TABLE search_marks (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            query TEXT NOT NULL,
            photo_name TEXT NOT NULL,  -- as its table has it
            picture TEXT NOT NULL,
            content TEXT,              -- a hash of the photo's bytes, unless they could not be read
            mark TEXT,                 -- NULL clears that person's earlier one
            marked_by TEXT NOT NULL,
            stands INTEGER NOT NULL DEFAULT 0,
            created_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
        );
        CREATE INDEX search_marks_by_query ON search_marks (session_id, query);
        CREATE TABLE kept_queries (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            query TEXT NOT NULL,
            kept INTEGER NOT NULL DEFAULT 0,
            UNIQUE (session_id, query)
        );
        ALTER TABLE trial_outcomes RENAME TO pooled_outcomes;
        CREATE TABLE trial_outcomes (
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            model TEXT NOT NULL,
            revision TEXT NOT NULL,
            wrong REAL NOT NULL,     -- 1 if it prefers the edited caption, and a half for a tie
            shuffled REAL NOT NULL,  -- the same, averaged over other photos
            margin REAL NOT NULL,    -- by how much it prefers the true caption
            UNIQUE (case_id, set_key, model, revision)
        );

        -- Each model had one pool of trials, which becomes a set. Models with the same trials share it.
        -- A test of some categories left the others in the pool, so it may have come from several tables.
        INSERT INTO harm_runs (session_id, set_key, model, revision, facts, shown)
        SELECT v.session_id,
               (SELECT printf('%08x%x', sum(case_id * case_id % 65521 * 40503) % 4294967291, count(*))
                FROM pooled_outcomes JOIN cases c ON c.id = case_id
                WHERE c.session_id = v.session_id AND model = json_extract(run.value, '$.model')),
               json_extract(run.value, '$.model'), '',
               json_set(json_remove(run.value, '$.model'),
                        '$.missing', 0, '$.cut_off', 0, '$.trained_on', 0, '$.is_encoder', json('false'), '$.mixed',
                        (SELECT count(DISTINCT json_extract(p.value, '$.arguments.table')) > 1
                                AND max(json_array_length(p.value, '$.arguments.category')) > 0
                         FROM provenance p WHERE p.session_id = v.session_id AND p.kind = 'step'
                             AND json_extract(p.value, '$.command') = 'harm')),
               run.key + 1
        FROM session_values v, json_each(v.value) run WHERE v.name = 'harm runs';
        INSERT INTO trial_outcomes
        SELECT case_id, set_key, r.model, '', wrong, shuffled, margin
        FROM pooled_outcomes o JOIN cases c ON c.id = case_id
            JOIN harm_runs r ON r.session_id = c.session_id AND r.model = o.model;
        INSERT INTO set_trials
        SELECT DISTINCT set_key, case_id, finding_id FROM trial_outcomes JOIN cases c ON c.id = case_id;
        DROP TABLE pooled_outcomes;
        -- A tie is no longer listed as wrong.
        UPDATE cases SET is_failure = 0, hidden = 1 WHERE tool = 'photos' AND is_failure AND abs(score) < 1e-6;

        -- A category remembers what the last repair called it, so that it can be renamed.
        UPDATE findings SET evidence = json_object('repaired_as', name)
        WHERE tool = 'pairs' AND NOT retired AND name IN (
            SELECT json_extract(one.value, '$.name')
            FROM session_values v, json_each(v.value, '$.before.categories') one
            WHERE v.session_id = findings.session_id AND v.name = 'repair');
        -- These verdicts credited a gain that needs no sight, and their held-out photos may have had copies.
        UPDATE session_values SET value = json_set(value, '$.passed', json('false'), '$.verdict',
            'An earlier release judged this repair, without asking whether its gain needs sight. Repair again.')
        WHERE name = 'repair' AND json_extract(value, '$.passed');
        UPDATE session_values SET value = json_set(value, '$.reasons', json_array(json_extract(value, '$.verdict')),
            '$.gain_by_sight', NULL, '$.method', 'tower', '$.tried', json_array(), '$.untrainable', json_array(),
            '$.search_gain', NULL, '$.before.search', NULL, '$.after.search', NULL, '$.plain.search', NULL)
        WHERE name = 'repair' AND value != 'null';
        UPDATE checks SET point = json_set(point, '$.key', set_key, '$.rule', '',
            '$.n', json_object(), '$.photos', json_object());

        -- There was one worker for every shell. Its unfinished jobs go to this shell's, or else wait to be resumed.
        UPDATE jobs SET runner = CASE WHEN reaches_same_servers(arguments, settings, checkpoint)
                                      THEN worker_name() END
        WHERE coalesce(runner, 'worker') = 'worker' AND state IN ('queued', 'running');
        UPDATE jobs SET runner = 'worker',
                        state = CASE WHEN state IN ('queued', 'running') THEN 'interrupted' ELSE state END
        WHERE runner IS NULL;

        -- A person's labels go on under the spelling that they were first given under.
        INSERT OR IGNORE INTO preferences
        SELECT 'spelling of ' || person(labelled_by), labelled_by FROM opinions
        WHERE labelled_by IS NOT NULL GROUP BY labelled_by ORDER BY min(id);

        -- Scores of MMMU that were never broken down in these two ways.
        UPDATE findings
        SET evidence = json_insert(evidence, '$.scores.disciplines', json('[]'), '$.scores.difficulties', json('[]'))
        WHERE tool = 'probes' AND json_extract(evidence, '$.scores.subjects') IS NOT NULL;

        -- Plain counts and sums of the pairs that are alike in their stored facts. What they mean is for their reader.
        DROP TRIGGER pair_tally_insert;
        DROP TRIGGER pair_tally_update;
        DROP TRIGGER pair_tally_move;
        DROP TABLE pair_tallies;
        CREATE TABLE pair_tallies (
            finding_id INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
            label TEXT, source TEXT, verified INTEGER, collides INTEGER, is_failure INTEGER,
            n INTEGER NOT NULL, measured INTEGER NOT NULL, total INTEGER NOT NULL, squares INTEGER NOT NULL,
            PRIMARY KEY (finding_id, label, source, verified, collides, is_failure)
        ) WITHOUT ROWID;
        {_tally_pair("cases", "pairs", "cases JOIN pairs WHERE id = case_id", 1)}
        CREATE TRIGGER pair_tally_insert AFTER INSERT ON pairs BEGIN
            {_tally_pair("cases", "new", "cases WHERE id = new.case_id", 1)}
        END;
        CREATE TRIGGER pair_tally_update AFTER UPDATE OF severity, collides, verified ON pairs BEGIN
            {_tally_pair("cases", "old", "cases WHERE id = old.case_id", -1)}
            {_tally_pair("cases", "new", "cases WHERE id = new.case_id", 1)}
        END;
        CREATE TRIGGER pair_tally_move AFTER UPDATE OF finding_id, label, source, is_failure ON cases BEGIN
            {_tally_pair("old", "pairs", "pairs WHERE case_id = old.id", -1)}
            {_tally_pair("new", "pairs", "pairs WHERE case_id = new.id", 1)}
        END;
        """,
}


def migrate(connection: sqlite3.Connection) -> None:
    # Imported here, so that an up-to-date database opens without it.
    from sqlite_utils import Database, Migrations

    connection.create_function("person", 1, person)
    connection.create_function("worker_name", 0, worker_name)
    connection.create_function("reaches_same_servers", 3, _reaches_same_servers)
    migrations = Migrations("multimon")
    for name, script in MIGRATIONS.items():
        migrations(name=name)(lambda db, script=script: _run(script, db))
    migrations.apply(Database(connection))


def _reaches_same_servers(arguments: str, settings: str, checkpoint: str) -> bool:
    """Whether a job of the one worker would reach the same servers from this shell, with the same keys.

    It holds a tag of each MULTIMON_*_KEY, and nothing of OpenAI's key and address.
    """
    setting = json.loads(settings)
    for role, tag in json.loads(checkpoint).get("keys", {}).items():
        key = os.environ.get(f"MULTIMON_{role.upper()}_KEY", "").strip()
        if setting.get(f"{role}_url") and tag != digest(key)[:4]:
            return False
    # The addresses to which this shell would send OpenAI's key, or that its variables would choose.
    openai_urls = ["", "https://api.openai.com/v1"]
    if os.environ.get("OPENAI_API_KEY"):
        openai_urls.append(os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
    models = [(role, setting.get(role)) for role in ("llm", "model", "generator")]
    # The helping vision-language model is on the language model's server.
    models += [("llm", setting.get("vlm")), ("llm", json.loads(arguments).get("vlm"))]
    return not any(
        name and parse_model_name(name).is_served and setting.get(f"{role}_url", "").rstrip("/") in openai_urls
        for role, name in models
    )


def _run(script: str, db: Any) -> None:
    """`executescript` would commit, and a migration must be all or nothing."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
