SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA maestro;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE maestro.accounts (
    node bigint NOT NULL,
    sender integer NOT NULL,
    account jsonb NOT NULL
);
CREATE TABLE maestro.call_records (
    node bigint NOT NULL,
    "time" bigint NOT NULL,
    sender integer NOT NULL,
    "position" integer NOT NULL,
    input bigint NOT NULL,
    output bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    cache_write_1h bigint NOT NULL,
    cost bigint,
    rank smallint NOT NULL,
    estimated boolean NOT NULL,
    inferred boolean NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL,
    branch text NOT NULL,
    basis text NOT NULL,
    reader integer DEFAULT 0 NOT NULL,
    file bigint DEFAULT 0 NOT NULL,
    duration bigint DEFAULT 0 NOT NULL,
    reasoning bigint DEFAULT 0 NOT NULL,
    web_searches bigint DEFAULT 0 NOT NULL,
    aside boolean DEFAULT false NOT NULL,
    summed boolean DEFAULT false NOT NULL,
    tier text DEFAULT ''::text NOT NULL,
    region text DEFAULT ''::text NOT NULL
);
CREATE TABLE maestro.nodes (
    handle bigint NOT NULL,
    id text NOT NULL,
    parent text,
    task text NOT NULL,
    source text NOT NULL,
    kind text NOT NULL,
    agent text,
    project text,
    entity text,
    label text,
    started bigint NOT NULL,
    ended bigint NOT NULL,
    began bigint NOT NULL,
    absent boolean NOT NULL,
    sender integer NOT NULL
);
CREATE TABLE maestro.senders (
    id integer NOT NULL,
    user_name text NOT NULL,
    machine text NOT NULL,
    index_identity text NOT NULL,
    revision bigint NOT NULL,
    with_text boolean NOT NULL,
    pushed timestamp with time zone NOT NULL
);
CREATE VIEW maestro.calls AS
 SELECT c.key AS call_id,
    to_timestamp((((NULLIF(c."time", 0))::numeric / 1000.0))::double precision) AS "time",
    c.model,
    c.input,
    c.cache_read,
    c.cache_write,
    c.output,
    (((c.input + c.cache_read) + c.cache_write) + c.output) AS total,
    ((c.cost)::numeric / '1000000000'::numeric) AS cost_usd,
        CASE
            WHEN (c.cost IS NOT NULL) THEN c.basis
            ELSE NULL::text
        END AS cost_basis,
    c.estimated,
    n.id AS node_id,
    n.task AS root_id,
    n.source,
    n.agent,
    n.project,
    NULLIF(c.branch, ''::text) AS branch,
    n.entity,
    s.user_name,
    s.machine,
    c.reasoning,
    NULLIF(c.tier, ''::text) AS tier,
    NULLIF(c.duration, 0) AS duration_ms
   FROM ((maestro.call_records c
     JOIN maestro.nodes n ON ((n.handle = c.node)))
     JOIN maestro.senders s ON ((s.id = c.sender)));
CREATE TABLE maestro.copies (
    node bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    contested boolean NOT NULL
);
CREATE VIEW maestro.daily_usage AS
 SELECT ((calls."time" AT TIME ZONE 'UTC'::text))::date AS day,
    calls.user_name,
    calls.source,
    calls.project,
    calls.model,
    count(*) AS calls,
    sum(calls.input) AS input,
    sum(calls.cache_read) AS cache_read,
    sum(calls.cache_write) AS cache_write,
    sum(calls.output) AS output,
    sum(calls.total) AS total,
    sum(calls.cost_usd) AS cost_usd,
    (count(*) - count(calls.cost_usd)) AS unpriced_calls
   FROM maestro.calls
  GROUP BY (((calls."time" AT TIME ZONE 'UTC'::text))::date), calls.user_name, calls.source, calls.project, calls.model;
CREATE TABLE maestro.prompt_records (
    node bigint NOT NULL,
    "time" bigint NOT NULL,
    "position" integer NOT NULL,
    text text NOT NULL
);
CREATE VIEW maestro.prompts AS
 SELECT nodes.id AS node_id,
    nodes.task AS root_id,
    to_timestamp((((NULLIF(prompt_records."time", 0))::numeric / 1000.0))::double precision) AS "time",
    prompt_records.text
   FROM (maestro.prompt_records
     JOIN maestro.nodes ON ((nodes.handle = prompt_records.node)));
ALTER TABLE maestro.senders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME maestro.senders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW maestro.sessions AS
 SELECT n.id AS node_id,
    n.parent AS parent_id,
    n.task AS root_id,
    n.source,
    n.kind,
    n.agent,
    n.project,
    n.entity,
    n.label,
    to_timestamp((((NULLIF(n.started, 0))::numeric / 1000.0))::double precision) AS started,
    to_timestamp((((NULLIF(n.ended, 0))::numeric / 1000.0))::double precision) AS ended,
    s.user_name,
    s.machine
   FROM (maestro.nodes n
     JOIN maestro.senders s ON ((s.id = n.sender)));
CREATE TABLE maestro.tool_records (
    node bigint NOT NULL,
    "time" bigint NOT NULL,
    sender integer NOT NULL,
    "position" integer NOT NULL,
    rank smallint NOT NULL,
    status smallint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL,
    branch text NOT NULL,
    name text NOT NULL,
    reader integer DEFAULT 0 NOT NULL,
    file bigint DEFAULT 0 NOT NULL,
    duration bigint DEFAULT 0 NOT NULL,
    kind text DEFAULT 'other'::text NOT NULL
);
CREATE VIEW maestro.tool_calls AS
 SELECT t.key AS tool_call_id,
    to_timestamp((((NULLIF(t."time", 0))::numeric / 1000.0))::double precision) AS "time",
    t.name AS tool,
    (t.status = 2) AS failed,
    n.id AS node_id,
    n.task AS root_id,
    n.source,
    n.project,
    s.user_name,
    s.machine,
    t.kind,
    NULLIF(t.duration, 0) AS duration_ms
   FROM ((maestro.tool_records t
     JOIN maestro.nodes n ON ((n.handle = t.node)))
     JOIN maestro.senders s ON ((s.id = t.sender)));
CREATE TABLE maestro.version (
    version integer NOT NULL
);
INSERT INTO maestro.accounts VALUES (-2987637475376131189, 1, '{"node": {"id": "133bf3caf088e8e16e2459b3bf0b7a3d", "kind": "session", "agent": "lead", "ended": 1777885260000, "source": "otlp", "records": 1, "request": "Can it ship?", "started": 1777885200000}, "edges": [{"end": "e1cb3bbcde67ccca564a23e992d9b130", "via": "call_000000000000000000000002", "kind": "call", "task": "Find the price", "time": 1777885204000, "agent": "researcher", "start": "133bf3caf088e8e16e2459b3bf0b7a3d"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (-4856059748906886332, 1, '{"node": {"id": "e1cb3bbcde67ccca564a23e992d9b130", "via": "call_000000000000000000000002", "kind": "session", "agent": "researcher", "ended": 1777885209000, "label": "researcher", "parent": "133bf3caf088e8e16e2459b3bf0b7a3d", "source": "otlp", "records": 1, "request": "Find the price", "started": 1777885204000}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-1254587229223955233, 1, '{"node": {"id": "34e1a33f-33e8-4255-b618-c72fd91811e5", "kind": "session", "agent": "run", "ended": 1798214664500, "source": "breadcrumbs", "status": "completed", "project": "/tmp/sample/shop", "records": 1, "request": "Look up", "started": 1798214664271}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-922069985066262092, 1, '{"node": {"id": "4b045e7c-03b1-4f19-b8d1-776a1fa39373", "kind": "session", "agent": "fix", "ended": 1798214664246, "entity": "issue_id=42", "source": "breadcrumbs", "status": "completed", "project": "/tmp/sample/shop", "started": 1798214664207}, "edges": [{"end": "30d5d822-79c1-414e-b526-17d15e146e6c", "kind": "call", "time": 1798214664237, "start": "4b045e7c-03b1-4f19-b8d1-776a1fa39373"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (2411810840519558697, 1, '{"node": {"id": "30d5d822-79c1-414e-b526-17d15e146e6c", "kind": "session", "agent": "analyze", "ended": 1798214664245, "parent": "4b045e7c-03b1-4f19-b8d1-776a1fa39373", "source": "breadcrumbs", "status": "completed", "project": "/tmp/sample/shop", "records": 1, "request": "Set x", "started": 1798214664237}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-8607300866980204603, 1, '{"node": {"id": "Shop/plan/d.chat", "kind": "job", "path": "/tmp/sample/.scout/var/jobs/Shop/plan/d.chat", "agent": "Shop/plan", "ended": 1798214664206, "label": "Shop/plan d", "source": "scout", "status": "done", "started": 1798214664206}, "edges": [{"end": "Shop/price/b.chat", "kind": "dependency", "start": "Shop/plan/d.chat"}, {"end": "Shop/price/c.chat", "kind": "dependency", "start": "Shop/plan/d.chat"}, {"end": "Shop/plan/d.chat.files/log/agent.chat", "kind": "log", "start": "Shop/plan/d.chat"}, {"end": "Shop/plan/d.chat#result", "kind": "result", "start": "Shop/plan/d.chat"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (1630769252673196928, 1, '{"node": {"id": "Shop/price/b.chat", "kind": "job", "path": "/tmp/sample/.scout/var/jobs/Shop/price/b.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "Shop/price b", "source": "scout", "status": "done", "started": 1798214664205}, "edges": [{"end": "Shop/stock/a.chat", "kind": "dependency", "start": "Shop/price/b.chat"}, {"end": "Shop/price/b.chat.files/log/agent.chat", "kind": "log", "start": "Shop/price/b.chat"}, {"end": "Shop/price/b.chat#result", "kind": "result", "start": "Shop/price/b.chat"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (-6118094359034014544, 1, '{"node": {"id": "Shop/price/c.chat", "kind": "job", "path": "/tmp/sample/.scout/var/jobs/Shop/price/c.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "Shop/price c", "source": "scout", "status": "done", "started": 1798214664205}, "edges": [{"end": "Shop/stock/a.chat", "kind": "dependency", "start": "Shop/price/c.chat"}, {"end": "Shop/price/c.chat.files/log/agent.chat", "kind": "log", "start": "Shop/price/c.chat"}, {"end": "Shop/price/c.chat#result", "kind": "result", "start": "Shop/price/c.chat"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (-2567708326047796556, 1, '{"node": {"id": "Shop/plan/d.chat.files/log/agent.chat", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/plan/d.chat.files/log/agent.chat", "agent": "Shop/plan", "ended": 1798214664206, "label": "agent.chat", "hidden": true, "source": "scout", "records": 1, "request": "Plan", "started": 1798214664206}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-8765161853318283422, 1, '{"node": {"id": "Shop/plan/d.chat#result", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/plan/d.chat", "agent": "Shop/plan", "ended": 1798214664206, "label": "result of Shop/plan d", "hidden": true, "source": "scout", "started": 1798214664206}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (5780513202382119747, 1, '{"node": {"id": "Shop/stock/a.chat", "kind": "job", "path": "/tmp/sample/.scout/var/jobs/Shop/stock/a.chat", "agent": "Shop/stock", "ended": 1798214664205, "label": "Shop/stock a", "source": "scout", "status": "done", "started": 1798214664204}, "edges": [{"end": "Shop/stock/a.chat.files/log/agent.chat", "kind": "log", "start": "Shop/stock/a.chat"}, {"end": "Shop/stock/a.chat#result", "kind": "result", "start": "Shop/stock/a.chat"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (-3799546241322807837, 1, '{"node": {"id": "Shop/price/b.chat.files/log/agent.chat", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/price/b.chat.files/log/agent.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "agent.chat", "hidden": true, "source": "scout", "records": 1, "request": "Price b", "started": 1798214664205}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (2224737719035598471, 1, '{"node": {"id": "Shop/price/b.chat#result", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/price/b.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "result of Shop/price b", "hidden": true, "source": "scout", "started": 1798214664205}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-2441380382537394667, 1, '{"node": {"id": "Shop/price/c.chat.files/log/agent.chat", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/price/c.chat.files/log/agent.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "agent.chat", "hidden": true, "source": "scout", "records": 1, "request": "Price c", "started": 1798214664205}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-4460843780236772265, 1, '{"node": {"id": "Shop/price/c.chat#result", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/price/c.chat", "agent": "Shop/price", "ended": 1798214664205, "label": "result of Shop/price c", "hidden": true, "source": "scout", "started": 1798214664205}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (777642213987461636, 1, '{"node": {"id": "Shop/stock/a.chat.files/log/agent.chat", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/stock/a.chat.files/log/agent.chat", "agent": "Shop/stock", "ended": 1798214664205, "label": "agent.chat", "hidden": true, "source": "scout", "records": 1, "request": "Count", "started": 1798214664205}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (8841428005011052613, 1, '{"node": {"id": "Shop/stock/a.chat#result", "kind": "chat", "path": "/tmp/sample/.scout/var/jobs/Shop/stock/a.chat", "agent": "Shop/stock", "ended": 1798214664204, "label": "result of Shop/stock a", "hidden": true, "source": "scout", "started": 1798214664204}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (6876473394684352361, 1, '{"node": {"id": "bb42e0b2-0426-465e-be37-952d30bcab0e", "kind": "session", "ended": 1777971618000, "source": "claude", "project": "/tmp/sample/shop", "records": 1, "request": "Release it", "started": 1777971603000}, "edges": [{"end": "bb42e0b2-0426-465e-be37-952d30bcab0e:a0123456789abcdef", "via": "toolu_2ba4b180cb69ca385f3f5638", "kind": "call", "task": "Check the notes", "time": 1777971606000, "start": "bb42e0b2-0426-465e-be37-952d30bcab0e"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (2690883131975089233, 1, '{"node": {"id": "e3e70682-c209-4cac-a29f-6fbed82c07cd", "kind": "session", "ended": 1777885266000, "source": "claude", "project": "/tmp/sample/shop", "records": 1, "request": "Add a cart total", "started": 1777885203000}, "edges": [{"end": "e3e70682-c209-4cac-a29f-6fbed82c07cd:a4f65d4d9259f4329", "via": "toolu_1846d424c17c627923c6612f", "kind": "call", "task": "Write the tax helper", "time": 1777885212000, "agent": "general-purpose", "label": "Tax helper", "start": "e3e70682-c209-4cac-a29f-6fbed82c07cd"}], "notices": []}');
INSERT INTO maestro.accounts VALUES (-3716697755949430655, 1, '{"node": {"id": "e3e70682-c209-4cac-a29f-6fbed82c07cd:a4f65d4d9259f4329", "via": "toolu_1846d424c17c627923c6612f", "kind": "session", "agent": "general-purpose", "ended": 1777885242000, "label": "Tax helper", "parent": "e3e70682-c209-4cac-a29f-6fbed82c07cd", "source": "claude", "project": "/tmp/sample/shop", "records": 1, "request": "Write the tax helper", "started": 1777885215000}, "edges": [], "notices": []}');
INSERT INTO maestro.accounts VALUES (-312338979621630748, 1, '{"node": {"id": "ff0ac0f1-a425-499a-a905-d7507e1ea9c5", "kind": "session", "ended": 1777885332000, "source": "claude", "project": "/tmp/sample/shop", "records": 1, "request": "Again", "started": 1777885329000}, "edges": [{"end": "e3e70682-c209-4cac-a29f-6fbed82c07cd", "kind": "import", "start": "ff0ac0f1-a425-499a-a905-d7507e1ea9c5", "until": 1777885266000, "borrowed": true}], "notices": []}');
INSERT INTO maestro.call_records VALUES (-2987637475376131189, 1777885202000, 1, 2, 100, 20, 0, 0, 0, 360000, -1, false, false, 'chatcmpl-00000000000000000006', 'gpt-4.1', '', 'list', 1, 1, 1000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-4856059748906886332, 1777885205000, 1, 5, 50, 5, 0, 0, 0, 140000, -1, false, false, 'chatcmpl-00000000000000000010', 'gpt-4.1', '', 'list', 1, 1, 1000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-4856059748906886332, 1777885208000, 1, 7, 10, 6, 50, 0, 0, 93000, -1, false, false, 'chatcmpl-00000000000000000013', 'gpt-4.1', '', 'list', 1, 1, 1000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-2987637475376131189, 1777885212000, 1, 8, 100, 20, 0, 0, 0, 360000, -1, false, false, 'chatcmpl-00000000000000000015', 'gpt-4.1', '', 'list', 1, 1, 1000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-312338979621630748, 1777885332000, 1, 14, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_5306f3f5151665705b7c709a', 'claude-sonnet-4-5', 'main', 'list', 2, 2, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885206000, 1, 2, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_d4713d60c8a70639eb1167b3', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885212000, 1, 4, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_40212ef7cca5a5a19e4d6e3c', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885248000, 1, 6, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_98a6416d1775336d71eacd05', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885254000, 1, 8, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_a81ad477fb3675b89cdeb3e6', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885260000, 1, 10, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_d450fe4aec4f217bb306d1a8', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2690883131975089233, 1777885266000, 1, 12, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_adf20806e521460637176e84', 'claude-sonnet-4-5', 'main', 'list', 2, 3, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3716697755949430655, 1777885218000, 1, 2, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_19c78df48f4ff31e78de5857', 'claude-sonnet-4-5', 'main', 'list', 2, 4, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3716697755949430655, 1777885224000, 1, 4, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_eb2083e6ce164dba0ff18e02', 'claude-sonnet-4-5', 'main', 'list', 2, 4, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3716697755949430655, 1777885230000, 1, 6, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_de1b372ad3fbf47a7e5b1e7f', 'claude-sonnet-4-5', 'main', 'list', 2, 4, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3716697755949430655, 1777885236000, 1, 8, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_8b0163c1cd9d2b7d247a8333', 'claude-sonnet-4-5', 'main', 'list', 2, 4, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3716697755949430655, 1777885242000, 1, 10, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_4a84eb038d1fd9b74d2b9deb', 'claude-sonnet-4-5', 'main', 'list', 2, 4, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-1254587229223955233, 1798214664487, 1, 1, 70, 9, 30, 1000, 1000, 6354000, 0, false, false, 'msg_7aaf0e891fb797fab7d6467b', 'claude-sonnet-4-5', '', 'stored', 2, 5, 6, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (2411810840519558697, 1798214664241, 1, 1, 120, 30, 0, 0, 0, 810000, 0, false, false, 'a1a242a1-1af0-47df-a030-59bd6cf42dfa', 'sonnet', '', 'stored', 2, 6, 0, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (6876473394684352361, 1777971606000, 1, 2, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_d0dfae436d16ee18552116dd', 'claude-sonnet-4-5', 'main', 'list', 2, 7, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (6876473394684352361, 1777971612000, 1, 4, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_12f175ffae3b16ec9a27d858', 'claude-sonnet-4-5', 'main', 'list', 2, 7, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (6876473394684352361, 1777971618000, 1, 6, 100, 20, 0, 0, 0, 600000, 0, false, false, 'msg_1db53334fb0323a1d576d415', 'claude-sonnet-4-5', 'main', 'list', 2, 7, 3000, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-3799546241322807837, 1798214664205, 1, 2, 300, 10, 0, 0, 0, NULL, 0, false, false, 'b', 'unknown', '', '', 2, 11, 0, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-2441380382537394667, 1798214664205, 1, 2, 200, 10, 0, 0, 0, NULL, 0, false, false, 'c', 'unknown', '', '', 2, 12, 0, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (-2567708326047796556, 1798214664206, 1, 2, 100, 10, 0, 0, 0, NULL, 0, false, false, 'd', 'unknown', '', '', 2, 13, 0, 0, 0, false, false, '', '');
INSERT INTO maestro.call_records VALUES (777642213987461636, 1798214664205, 1, 2, 400, 10, 0, 0, 0, NULL, 0, false, false, 'a', 'unknown', '', '', 2, 14, 0, 0, 0, false, false, '', '');
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_d450fe4aec4f217bb306d1a8', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'toolu_e5eeac76148b2758d7ab7928', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'toolu_67a9c3787c65c1e582e2e662', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'toolu_49a3e80e966e12778c1745a7', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_adf20806e521460637176e84', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_a81ad477fb3675b89cdeb3e6', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_d4713d60c8a70639eb1167b3', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'toolu_1846d424c17c627923c6612f', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_98a6416d1775336d71eacd05', false);
INSERT INTO maestro.copies VALUES (-312338979621630748, 'msg_40212ef7cca5a5a19e4d6e3c', false);
INSERT INTO maestro.nodes VALUES (-2987637475376131189, '133bf3caf088e8e16e2459b3bf0b7a3d', NULL, '133bf3caf088e8e16e2459b3bf0b7a3d', 'otlp', 'session', 'lead', NULL, NULL, 'Can it ship?', 1777885200000, 1777885260000, 1777885200000, false, 1);
INSERT INTO maestro.nodes VALUES (-4856059748906886332, 'e1cb3bbcde67ccca564a23e992d9b130', '133bf3caf088e8e16e2459b3bf0b7a3d', '133bf3caf088e8e16e2459b3bf0b7a3d', 'otlp', 'session', 'researcher', NULL, NULL, 'researcher', 1777885204000, 1777885209000, 1777885200000, false, 1);
INSERT INTO maestro.nodes VALUES (-1254587229223955233, '34e1a33f-33e8-4255-b618-c72fd91811e5', NULL, '34e1a33f-33e8-4255-b618-c72fd91811e5', 'breadcrumbs', 'session', 'run', '/tmp/sample/shop', NULL, 'Look up', 1798214664271, 1798214664500, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-922069985066262092, '4b045e7c-03b1-4f19-b8d1-776a1fa39373', NULL, '4b045e7c-03b1-4f19-b8d1-776a1fa39373', 'breadcrumbs', 'session', 'fix', '/tmp/sample/shop', 'issue_id=42', NULL, 1798214664207, 1798214664246, 0, false, 1);
INSERT INTO maestro.nodes VALUES (2411810840519558697, '30d5d822-79c1-414e-b526-17d15e146e6c', '4b045e7c-03b1-4f19-b8d1-776a1fa39373', '4b045e7c-03b1-4f19-b8d1-776a1fa39373', 'breadcrumbs', 'session', 'analyze', '/tmp/sample/shop', 'issue_id=42', 'Set x', 1798214664237, 1798214664245, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-8607300866980204603, 'Shop/plan/d.chat', NULL, 'Shop/plan/d.chat', 'scout', 'job', 'Shop/plan', NULL, NULL, 'Shop/plan d', 1798214664206, 1798214664206, 0, false, 1);
INSERT INTO maestro.nodes VALUES (1630769252673196928, 'Shop/price/b.chat', 'Shop/plan/d.chat', 'Shop/plan/d.chat', 'scout', 'job', 'Shop/price', NULL, NULL, 'Shop/price b', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-6118094359034014544, 'Shop/price/c.chat', 'Shop/plan/d.chat', 'Shop/plan/d.chat', 'scout', 'job', 'Shop/price', NULL, NULL, 'Shop/price c', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-2567708326047796556, 'Shop/plan/d.chat.files/log/agent.chat', 'Shop/plan/d.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/plan', NULL, NULL, 'agent.chat', 1798214664206, 1798214664206, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-8765161853318283422, 'Shop/plan/d.chat#result', 'Shop/plan/d.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/plan', NULL, NULL, 'result of Shop/plan d', 1798214664206, 1798214664206, 0, false, 1);
INSERT INTO maestro.nodes VALUES (5780513202382119747, 'Shop/stock/a.chat', 'Shop/price/b.chat', 'Shop/plan/d.chat', 'scout', 'job', 'Shop/stock', NULL, NULL, 'Shop/stock a', 1798214664204, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-3799546241322807837, 'Shop/price/b.chat.files/log/agent.chat', 'Shop/price/b.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/price', NULL, NULL, 'agent.chat', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (2224737719035598471, 'Shop/price/b.chat#result', 'Shop/price/b.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/price', NULL, NULL, 'result of Shop/price b', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-2441380382537394667, 'Shop/price/c.chat.files/log/agent.chat', 'Shop/price/c.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/price', NULL, NULL, 'agent.chat', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (-4460843780236772265, 'Shop/price/c.chat#result', 'Shop/price/c.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/price', NULL, NULL, 'result of Shop/price c', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (777642213987461636, 'Shop/stock/a.chat.files/log/agent.chat', 'Shop/stock/a.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/stock', NULL, NULL, 'agent.chat', 1798214664205, 1798214664205, 0, false, 1);
INSERT INTO maestro.nodes VALUES (8841428005011052613, 'Shop/stock/a.chat#result', 'Shop/stock/a.chat', 'Shop/plan/d.chat', 'scout', 'chat', 'Shop/stock', NULL, NULL, 'result of Shop/stock a', 1798214664204, 1798214664204, 0, false, 1);
INSERT INTO maestro.nodes VALUES (6876473394684352361, 'bb42e0b2-0426-465e-be37-952d30bcab0e', NULL, 'bb42e0b2-0426-465e-be37-952d30bcab0e', 'claude', 'session', NULL, '/tmp/sample/shop', NULL, 'Release it', 1777971603000, 1777971618000, 1777971603000, false, 1);
INSERT INTO maestro.nodes VALUES (2690883131975089233, 'e3e70682-c209-4cac-a29f-6fbed82c07cd', NULL, 'e3e70682-c209-4cac-a29f-6fbed82c07cd', 'claude', 'session', NULL, '/tmp/sample/shop', NULL, 'Add a cart total', 1777885203000, 1777885266000, 1777885203000, false, 1);
INSERT INTO maestro.nodes VALUES (-3716697755949430655, 'e3e70682-c209-4cac-a29f-6fbed82c07cd:a4f65d4d9259f4329', 'e3e70682-c209-4cac-a29f-6fbed82c07cd', 'e3e70682-c209-4cac-a29f-6fbed82c07cd', 'claude', 'session', 'general-purpose', '/tmp/sample/shop', NULL, 'Tax helper', 1777885215000, 1777885242000, 1777885215000, false, 1);
INSERT INTO maestro.nodes VALUES (-312338979621630748, 'ff0ac0f1-a425-499a-a905-d7507e1ea9c5', NULL, 'ff0ac0f1-a425-499a-a905-d7507e1ea9c5', 'claude', 'session', NULL, '/tmp/sample/shop', NULL, 'Again', 1777885329000, 1777885332000, 1777885203000, false, 1);
INSERT INTO maestro.prompt_records VALUES (-4856059748906886332, 1777885204000, 4, 'Find the price');
INSERT INTO maestro.prompt_records VALUES (-3799546241322807837, 1798214664205, 1, 'Price b');
INSERT INTO maestro.prompt_records VALUES (-3716697755949430655, 1777885215000, 1, 'Write the tax helper');
INSERT INTO maestro.prompt_records VALUES (-2987637475376131189, 1777885200000, 1, 'Can it ship?');
INSERT INTO maestro.prompt_records VALUES (-2567708326047796556, 1798214664206, 1, 'Plan');
INSERT INTO maestro.prompt_records VALUES (-2441380382537394667, 1798214664205, 1, 'Price c');
INSERT INTO maestro.prompt_records VALUES (-1254587229223955233, 1798214664487, 1, 'Look up');
INSERT INTO maestro.prompt_records VALUES (-312338979621630748, 1777885203000, 1, 'Add a cart total');
INSERT INTO maestro.prompt_records VALUES (-312338979621630748, 1777885257000, 9, 'Round the total');
INSERT INTO maestro.prompt_records VALUES (-312338979621630748, 1777885329000, 13, 'Again');
INSERT INTO maestro.prompt_records VALUES (777642213987461636, 1798214664205, 1, 'Count');
INSERT INTO maestro.prompt_records VALUES (2411810840519558697, 1798214664241, 1, 'Set x');
INSERT INTO maestro.prompt_records VALUES (2690883131975089233, 1777885203000, 1, 'Add a cart total');
INSERT INTO maestro.prompt_records VALUES (2690883131975089233, 1777885257000, 9, 'Round the total');
INSERT INTO maestro.prompt_records VALUES (6876473394684352361, 1777971603000, 1, 'Release it');
INSERT INTO maestro.senders OVERRIDING SYSTEM VALUE VALUES (1, 'sample', 'sample', 'c21f83b498f488dacd8f521939cfde74', 1, true, '2026-12-25 16:04:28.114022+00');
INSERT INTO maestro.tool_records VALUES (-2987637475376131189, 1777885203000, 1, 3, -1, 1, 'call_000000000000000000000002', 'gpt-4.1', '', 'ask', 1, 1, 7000, 'delegate');
INSERT INTO maestro.tool_records VALUES (-4856059748906886332, 1777885205000, 1, 6, -1, 2, 'call_000000000000000000000003', 'gpt-4.1', '', 'web_search', 1, 1, 2000, 'web');
INSERT INTO maestro.tool_records VALUES (2690883131975089233, 1777885206000, 1, 2, 0, 1, 'toolu_67a9c3787c65c1e582e2e662', 'claude-sonnet-4-5', 'main', 'Write', 2, 3, 3000, 'edit');
INSERT INTO maestro.tool_records VALUES (2690883131975089233, 1777885212000, 1, 4, 0, 1, 'toolu_1846d424c17c627923c6612f', 'claude-sonnet-4-5', 'main', 'Agent', 2, 3, 33000, 'delegate');
INSERT INTO maestro.tool_records VALUES (2690883131975089233, 1777885248000, 1, 6, 0, 1, 'toolu_49a3e80e966e12778c1745a7', 'claude-sonnet-4-5', 'main', 'Bash', 2, 3, 3000, 'shell');
INSERT INTO maestro.tool_records VALUES (2690883131975089233, 1777885260000, 1, 10, 0, 1, 'toolu_e5eeac76148b2758d7ab7928', 'claude-sonnet-4-5', 'main', 'Edit', 2, 3, 3000, 'edit');
INSERT INTO maestro.tool_records VALUES (-3716697755949430655, 1777885218000, 1, 2, 0, 1, 'toolu_5487ce1eaf19922ad9b8a714', 'claude-sonnet-4-5', 'main', 'Write', 2, 4, 3000, 'edit');
INSERT INTO maestro.tool_records VALUES (-3716697755949430655, 1777885224000, 1, 4, 0, 2, 'toolu_42af9fc385776e9add84f39e', 'claude-sonnet-4-5', 'main', 'Bash', 2, 4, 3000, 'shell');
INSERT INTO maestro.tool_records VALUES (-3716697755949430655, 1777885230000, 1, 6, 0, 2, 'toolu_9ca5499d004ae545a0116be5', 'claude-sonnet-4-5', 'main', 'Bash', 2, 4, 3000, 'shell');
INSERT INTO maestro.tool_records VALUES (-3716697755949430655, 1777885236000, 1, 8, 0, 2, 'toolu_f7b0b7d2cda8056c3d15eef7', 'claude-sonnet-4-5', 'main', 'Bash', 2, 4, 3000, 'shell');
INSERT INTO maestro.tool_records VALUES (2411810840519558697, 1798214664241, 1, 1, 0, 1, 'a1a242a1-1af0-47df-a030-59bd6cf42dfa/0/', 'sonnet', '', 'write', 2, 6, 0, 'edit');
INSERT INTO maestro.tool_records VALUES (6876473394684352361, 1777971606000, 1, 2, 0, 1, 'toolu_2ba4b180cb69ca385f3f5638', 'claude-sonnet-4-5', 'main', 'Agent', 2, 7, 3000, 'delegate');
INSERT INTO maestro.tool_records VALUES (6876473394684352361, 1777971612000, 1, 4, 0, 1, 'toolu_88c132adefbfc19ee8f6cf32', 'claude-sonnet-4-5', 'main', 'Bash', 2, 7, 3000, 'shell');
INSERT INTO maestro.version VALUES (2);
SELECT pg_catalog.setval('maestro.senders_id_seq', 1, true);
ALTER TABLE ONLY maestro.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (node, sender);
ALTER TABLE ONLY maestro.copies
    ADD CONSTRAINT copies_pkey PRIMARY KEY (node, key);
ALTER TABLE ONLY maestro.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (handle);
ALTER TABLE ONLY maestro.prompt_records
    ADD CONSTRAINT prompt_records_pkey PRIMARY KEY (node, "time", "position");
ALTER TABLE ONLY maestro.senders
    ADD CONSTRAINT senders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY maestro.senders
    ADD CONSTRAINT senders_user_name_machine_index_identity_key UNIQUE (user_name, machine, index_identity);
CREATE INDEX call_records_file ON maestro.call_records USING btree (file);
CREATE UNIQUE INDEX call_records_key ON maestro.call_records USING btree (key);
CREATE INDEX call_records_node ON maestro.call_records USING btree (node);
CREATE INDEX copies_contested ON maestro.copies USING btree (key) WHERE contested;
CREATE INDEX tool_records_file ON maestro.tool_records USING btree (file);
CREATE UNIQUE INDEX tool_records_key ON maestro.tool_records USING btree (key);
CREATE INDEX tool_records_node ON maestro.tool_records USING btree (node);
