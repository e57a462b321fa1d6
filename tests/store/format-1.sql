-- A database of the first format, made from the tests' model-written captions. Never edit or regenerate it.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'multimon','first_schema','2026-12-25 21:05:00.250180+00:00');
CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            description TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "actions" VALUES(1,1,'reword Direction',0);
INSERT INTO "actions" VALUES(2,1,'keep 1',0);
INSERT INTO "actions" VALUES(3,1,'note',0);
INSERT INTO "actions" VALUES(4,1,'reject 1',0);
INSERT INTO "actions" VALUES(5,1,'off-topic 1',1);
CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            steer TEXT,
            tried INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            on_domain INTEGER
        );
INSERT INTO "batches" VALUES(1,1,'traffic',2,2,2);
INSERT INTO "batches" VALUES(2,1,'traffic',2,2,0);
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
INSERT INTO "calls" VALUES(1,1,3,'9c2a17e7395f59aefdb3cf8d','openai:scripted','propose_categories','[{"role": "system", "content": "You analyse the mistakes of a text encoder that image models are built on."}, {"role": "user", "content": "The two captions on each line describe different pictures, yet the encoder gives them nearly the same vector.\n\nTwo cars wait at a traffic light in the rain. / Three cars wait at a traffic light in the rain.\nA passenger is getting on the train. / A passenger is getting off the train.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\nA woman is walking up the stairs. / A woman is walking down the stairs.\nA horse is walking across a green field. / A horse is running across a green field.\nA man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\nFour plates of pasta stand on a wooden table. / Five plates of pasta stand on a wooden table.\n\nName the general kinds of difference that the encoder overlooks, at most 12 of them. A kind is about how the captions differ, not about their subject, and should cover several lines. Give each a name of one to three words, and a description from which someone could write more such pairs.\n\nAnswer with a JSON list and nothing else: [{\"name\": \"...\", \"description\": \"...\"}]"}]','```json
[{"name": "Direction", "description": "Up or down."}, {"name": "Who", "description": "Man or woman."}]
```',308,28,336,0,1.7982327433580751419e+09);
INSERT INTO "calls" VALUES(2,1,3,'753a7048cd9f91b2fe06364f','openai:scripted','assign_pairs','[{"role": "system", "content": "You sort pairs of captions by the way in which they differ."}, {"role": "user", "content": "The kinds of difference:\n- Direction: Up or down.\n- Who: Man or woman.\n\nThe pairs:\n1. A woman is walking up the stairs. / A woman is walking down the stairs.\n2. A horse is walking across a green field. / A horse is running across a green field.\n3. A man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\n4. A passenger is getting on the train. / A passenger is getting off the train.\n5. Four plates of pasta stand on a wooden table. / Five plates of pasta stand on a wooden table.\n6. A boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n7. Two cars wait at a traffic light in the rain. / Three cars wait at a traffic light in the rain.\n\nGive every pair the name of the one kind that fits its main difference, or \"other\" if none does.\n\nAnswer with a JSON list and nothing else: [{\"pair\": 1, \"category\": \"...\"}]"}]','[{"pair": 1, "category": "Direction"}, {"pair": 2, "category": "other"}, {"pair": 3, "category": "Who"}, {"pair": 4, "category": "other"}, {"pair": 5, "category": "other"}, {"pair": 6, "category": "other"}, {"pair": 7, "category": "other"}]',254,60,314,0,1.79823274342418074609e+09);
INSERT INTO "calls" VALUES(3,1,4,'eaedc341e53aed87c23ec9ab','openai:scripted','write_pairs','[{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Who\nMan or woman.\n\nPairs of this kind that are wanted:\nA man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\nA man is parking a silver car on the street. / A woman is parking a silver car on the street.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\n\nWrite 1 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA police car speeds down a narrow road at night.\nTwo cars wait at a traffic light in the rain.\nA bus is going up the hill.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}]','[{"a": "Tram 5501-0 is going up the hill.", "b": "Tram 5501-0 is going down the hill."}]',301,22,323,0,1.79823275846419525147e+09);
INSERT INTO "calls" VALUES(4,1,4,'1640dbadc10785bb1f8bd9ff','openai:scripted','write_pairs','[{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Direction\nUp or down.\n\nPairs of this kind that are wanted:\nA cat climbs up a tall tree in the garden. / A cat climbs down a tall tree in the garden.\nA bus is going up the hill. / A bus is going down the hill.\nA woman is walking up the stairs. / A woman is walking down the stairs.\n\n\nWrite 1 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nTwo cars wait at a traffic light in the rain.\nTwo buses are stopped at a busy junction.\nA truck is driving up a steep mountain road.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}]','[{"a": "Tram 953-0 is going up the hill.", "b": "Tram 953-0 is going down the hill."}]',294,21,315,0,1.79823275847190761564e+09);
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
INSERT INTO "cases" VALUES(1,1,'pairs','86980d01d11325fcd8227f1e','b8ff0dd0f88fe80cf3323a59','scraped',NULL,2,9.95163798332214355468e-01,1,0,1.99758189916610717773e+00,2,0,'keep','analyst',NULL,'café');
INSERT INTO "cases" VALUES(2,1,'pairs','09b8cc4363eb123711a81af4','7e7b00358d23b1b2ce71d0b0','scraped',NULL,2,9.92580413818359375e-01,1,0,1.9962902069091796875e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,1,'pairs','6a56564012f54ba73319aba8','faeda2953a8525eb44b0dab1','scraped',NULL,2,9.90768194198608398437e-01,1,0,1.99538409709930419921e+00,1,0,'reject','analyst',NULL,NULL);
INSERT INTO "cases" VALUES(4,1,'pairs','c32e937f9fb0e52435ee202a','a1ab0a2df05817ec515dcf42','scraped',NULL,2,9.82257366180419921875e-01,1,0,1.99112868309021,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(5,1,'pairs','e74e1f88277070ed4f7d05ee','c9627cab8325ddb1ea5209cb','scraped',NULL,2,9.68296766281127929687e-01,1,0,1.98414838314056396484e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(6,1,'pairs','660686e5ff043f3406776359','0ca16d9e62c554a945c18449','scraped',NULL,2,9.47492003440856933593e-01,1,0,1.97374600172042846679e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(7,1,'pairs','c47383591d5b0c32e613350f','9de0bef43d18fb43e1958130','scraped',NULL,2,9.38550114631652832031e-01,1,0,1.96927505731582641601e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(8,1,'pairs','b17da4dd6e5c8a485f6535e9','93e347292f66fc11833d8894','scraped',NULL,2,9.38510715961456298828e-01,1,0,1.96925535798072814941e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(9,1,'pairs','814fe0a782c8059336176553','ad2809ab00058ee0ca28fc66','scraped',NULL,2,9.26138997077941894531e-01,1,0,1.96306949853897094726e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(10,1,'pairs','961a3add22cc0bab5ad61dae','7607810dce597b7bfac3ba6b','scraped',NULL,2,9.18436765670776367187e-01,1,0,1.95921838283538818359e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(11,1,'pairs','acde45fac68afb6ce705eef2','acd34f31a99141bd4ac0b510','scraped',NULL,2,9.92427468299865722656e-01,1,0,1.99621373414993286132e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(12,1,'pairs','3f6cae8b5c2ccb724d13c2c0','4efc09e94ff92ec67f4cfb33','edits','traffic',4,9.28169190883636474609e-01,1,0,3.96615728734872385885e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(13,1,'pairs','1fa5c79d0a6eabe22486e17b','d84feee926fcead49f982e12','edits','traffic',4,9.98238086700439453125e-01,1,0,3.85042083494197040494e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(14,1,'pairs','97909ef68e1189920818f4ce','8c7feffc14d2d1f7dfd81b56','edits','traffic',4,8.14052760601043701171e-01,0,1,2.97412885579232355581e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(15,1,'pairs','13b9309089747c083edffa82','161cfeb8b11f1c01d10530ef','edits','traffic',4,8.34592938423156738281e-01,0,1,2.8341928891454157835e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(16,1,'pairs','656606f1d63c96511c923c97','0fcd818ad7a58512c04ceeb3','llm','traffic',4,0.99051833152771,1,0,1.28419562429103195633e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(17,1,'pairs','72e39c732f721f8cb186967f','4fe19c42b12a3f94c482775a','llm','traffic',4,9.92817342281341552734e-01,1,0,1.33992350233430657091e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(18,1,'pairs','79918cebc8c0118046d12ebf','b6aa122a56100427b58f78e7','edits','traffic',4,9.33723866939544677734e-01,0,1,2.62299740953236215634e-01,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(19,1,'pairs','54ee4a74f1017f76bb0b5850','5863992a1a2a35798155e248','edits','traffic',4,9.06196415424346923828e-01,0,1,2.42602737079100044814e-01,4,0,NULL,NULL,NULL,NULL);
CREATE TABLE changes (
            action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
            aspect TEXT NOT NULL,
            row_id INTEGER NOT NULL,
            other TEXT NOT NULL,  -- the values to swap in: the old ones, or after an undo the new ones
            PRIMARY KEY (action_id, aspect, row_id)
        ) WITHOUT ROWID;
INSERT INTO "changes" VALUES(1,'pinned',2,'[0]');
INSERT INTO "changes" VALUES(1,'wording',2,'["Direction","Up or down.","openai:scripted"]');
INSERT INTO "changes" VALUES(2,'label',1,'[null,null]');
INSERT INTO "changes" VALUES(3,'note',1,'[null]');
INSERT INTO "changes" VALUES(4,'label',3,'[null,null]');
INSERT INTO "changes" VALUES(5,'label',6,'["off-topic","analyst"]');
CREATE TABLE corpora (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, size INTEGER NOT NULL);
INSERT INTO "corpora" VALUES(1,'719891693fa684051a5b5b9f809e2400891d42a8e6a78ecd64f7aa6d6e3d23d1',44);
CREATE TABLE corpus_texts (
            corpus_id INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
            position INTEGER NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (corpus_id, position)
        ) WITHOUT ROWID;
INSERT INTO "corpus_texts" VALUES(1,0,'A bus is going up the hill.');
INSERT INTO "corpus_texts" VALUES(1,1,'A bus is going down the hill.');
INSERT INTO "corpus_texts" VALUES(1,2,'A woman is walking up the stairs.');
INSERT INTO "corpus_texts" VALUES(1,3,'A woman is walking down the stairs.');
INSERT INTO "corpus_texts" VALUES(1,4,'A passenger is getting on the train.');
INSERT INTO "corpus_texts" VALUES(1,5,'A passenger is getting off the train.');
INSERT INTO "corpus_texts" VALUES(1,6,'A cat climbs up a tall tree in the garden.');
INSERT INTO "corpus_texts" VALUES(1,7,'A cat climbs down a tall tree in the garden.');
INSERT INTO "corpus_texts" VALUES(1,8,'A man is slicing bread in a small kitchen.');
INSERT INTO "corpus_texts" VALUES(1,9,'A woman is slicing bread in a small kitchen.');
INSERT INTO "corpus_texts" VALUES(1,10,'A boy is flying a kite on the beach.');
INSERT INTO "corpus_texts" VALUES(1,11,'A girl is flying a kite on the beach.');
INSERT INTO "corpus_texts" VALUES(1,12,'A man is parking a silver car on the street.');
INSERT INTO "corpus_texts" VALUES(1,13,'A woman is parking a silver car on the street.');
INSERT INTO "corpus_texts" VALUES(1,14,'A dog is walking along the beach.');
INSERT INTO "corpus_texts" VALUES(1,15,'A dog is running along the beach.');
INSERT INTO "corpus_texts" VALUES(1,16,'A horse is walking across a green field.');
INSERT INTO "corpus_texts" VALUES(1,17,'A horse is running across a green field.');
INSERT INTO "corpus_texts" VALUES(1,18,'Two cars wait at a traffic light in the rain.');
INSERT INTO "corpus_texts" VALUES(1,19,'Three cars wait at a traffic light in the rain.');
INSERT INTO "corpus_texts" VALUES(1,20,'Four plates of pasta stand on a wooden table.');
INSERT INTO "corpus_texts" VALUES(1,21,'Five plates of pasta stand on a wooden table.');
INSERT INTO "corpus_texts" VALUES(1,22,'A chef is cooking soup in a large pot.');
INSERT INTO "corpus_texts" VALUES(1,23,'A chef cooks soup in a large pot.');
INSERT INTO "corpus_texts" VALUES(1,24,'A child is sleeping on a sofa.');
INSERT INTO "corpus_texts" VALUES(1,25,'A kid is sleeping on a couch.');
INSERT INTO "corpus_texts" VALUES(1,26,'A truck is driving up a steep mountain road.');
INSERT INTO "corpus_texts" VALUES(1,27,'A man is steering a taxi through heavy traffic.');
INSERT INTO "corpus_texts" VALUES(1,28,'A woman is driving a red van on the highway.');
INSERT INTO "corpus_texts" VALUES(1,29,'Two buses are stopped at a busy junction.');
INSERT INTO "corpus_texts" VALUES(1,30,'A pedestrian is walking between cars on a city street.');
INSERT INTO "corpus_texts" VALUES(1,31,'A police car speeds down a narrow road at night.');
INSERT INTO "corpus_texts" VALUES(1,32,'A boy is crossing the road in front of a bus.');
INSERT INTO "corpus_texts" VALUES(1,33,'Three motorcycles are parked at the side of the road.');
INSERT INTO "corpus_texts" VALUES(1,34,'A man is changing a tyre on a blue car.');
INSERT INTO "corpus_texts" VALUES(1,35,'A cyclist rides down a street full of cars.');
INSERT INTO "corpus_texts" VALUES(1,36,'A man is frying eggs in a pan on the stove.');
INSERT INTO "corpus_texts" VALUES(1,37,'A woman is baking a cake in a bright kitchen.');
INSERT INTO "corpus_texts" VALUES(1,38,'Two cooks are chopping onions in a restaurant kitchen.');
INSERT INTO "corpus_texts" VALUES(1,39,'A girl is stirring batter in a mixing bowl.');
INSERT INTO "corpus_texts" VALUES(1,40,'A waiter is walking through the kitchen with a tray of food.');
INSERT INTO "corpus_texts" VALUES(1,41,'Three pots are boiling on a kitchen stove.');
INSERT INTO "corpus_texts" VALUES(1,42,'A boy is washing dishes at the kitchen sink.');
INSERT INTO "corpus_texts" VALUES(1,43,'A man is taking a roast chicken out of the oven.');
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
INSERT INTO "findings" VALUES(1,1,'pairs','other','other','Cases that fit no other group.','multimon',0,0,0);
INSERT INTO "findings" VALUES(2,1,'pairs','found','Slope','Up or down.','analyst',1,0,0);
INSERT INTO "findings" VALUES(3,1,'pairs','found','Who','Man or woman.','openai:scripted',0,0,0);
INSERT INTO "findings" VALUES(4,1,'pairs','control','control','A word swapped for an unrelated thing. A sound encoder tells these apart, so this rate should be low.','multimon',0,0,0);
CREATE TABLE job_log (
            job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
            created_at REAL NOT NULL,
            message TEXT NOT NULL,
            notable INTEGER NOT NULL  -- a note for the user, as opposed to a change of stage
        );
INSERT INTO "job_log" VALUES(1,1.79823270028448581694e+09,'starting',0);
INSERT INTO "job_log" VALUES(1,1.79823271594166517262e+09,'done',0);
INSERT INTO "job_log" VALUES(2,1.79823271595122170449e+09,'starting',0);
INSERT INTO "job_log" VALUES(2,1.79823271831334400173e+09,'loading models',0);
INSERT INTO "job_log" VALUES(2,1.79823271832782888412e+09,'loading the encoder',0);
INSERT INTO "job_log" VALUES(2,1.79823272218018794061e+09,'embedding',0);
INSERT INTO "job_log" VALUES(2,1.79823273500771713259e+09,'searching',0);
INSERT INTO "job_log" VALUES(2,1.79823273504544472699e+09,'verifying',0);
INSERT INTO "job_log" VALUES(2,1.79823274124436640738e+09,'done',0);
INSERT INTO "job_log" VALUES(3,1.79823274125688314442e+09,'starting',0);
INSERT INTO "job_log" VALUES(3,1.7982327412584073543e+09,'loading the language model',0);
INSERT INTO "job_log" VALUES(3,1798232743.11696,'finding edits',0);
INSERT INTO "job_log" VALUES(3,1.79823274313221478457e+09,'proposing categories',0);
INSERT INTO "job_log" VALUES(3,1.79823274336481928829e+09,'sorting pairs',0);
INSERT INTO "job_log" VALUES(3,1.79823274720045566559e+09,'done',0);
INSERT INTO "job_log" VALUES(4,1.79823274720314478869e+09,'starting',0);
INSERT INTO "job_log" VALUES(4,1.7982327472040979862e+09,'loading models',0);
INSERT INTO "job_log" VALUES(4,1.79823274721024274833e+09,'generating',0);
INSERT INTO "job_log" VALUES(4,1.79823274722534799576e+09,'reading topics',0);
INSERT INTO "job_log" VALUES(4,1.7982327649727189541e+09,'done',0);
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
            controls TEXT NOT NULL DEFAULT '{}',
            checkpoint TEXT NOT NULL DEFAULT '{}',
            stage TEXT NOT NULL DEFAULT '',
            done INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0,
            seconds_left REAL,
            result TEXT,
            error TEXT,
            created_at REAL NOT NULL,
            finished_at REAL
        );
INSERT INTO "jobs" VALUES(1,1,'calibrate','{"paraphrases": "/data/paraphrases.jsonl"}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}',0,'done','command-deacde80aa884d7abc64a2e56f53f7fc',0,0,'{}','{}','starting',0,0,NULL,'{"paraphrases": 20, "source": "user", "median": 0.9739342033863068}',NULL,1.79823270028337121005e+09,1.79823271594135117527e+09);
INSERT INTO "jobs" VALUES(2,1,'scrape','{"corpus": ["/data/captions.txt"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}',0,'done','command-9f466e5bab1642e19de50f832074c1a1',0,0,'{}','{}','verifying',11,150,NULL,'{"texts": 44, "candidates": 13, "checked": 13, "engine": "exact", "recall": 1.0}',NULL,1.79823271594654798509e+09,1.79823274124428677559e+09);
INSERT INTO "jobs" VALUES(3,1,'categorize','{}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}',0,'done','command-994f13e671184f81a55365734c01134e',0,0,'{}','{}','sorting pairs',1,1,NULL,'{"categories": [{"id": 2, "name": "Direction", "description": "Up or down.", "size": 3, "failures": 3, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 3, "name": "Who", "description": "Man or woman.", "size": 3, "failures": 3, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 1, "name": "other", "description": "Cases that fit no other group.", "size": 5, "failures": 5, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "named_by": "multimon", "discovered": true, "muted": false}]}',NULL,1.79823274124658632274e+09,1.79823274720030713076e+09);
INSERT INTO "jobs" VALUES(4,1,'generate','{"steer": "traffic", "count": 4, "judged": false}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}',0,'done','command-96fd485fbe6940259907e37f3b5b4e8b',1,0,'{}','{"generate": {"batch": 2, "seconds": 17.27224894400024, "controls": 4, "tried": {"edits": 2, "llm": 2}, "empty_batches": {"edits": 0, "llm": 0}, "wasted": {}, "plan": null, "stopped": "pairs"}}','generating',4,4,NULL,'{"categories": [{"id": 2, "name": "Direction", "description": "Up or down.", "size": 5, "failures": 5, "rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 3, "name": "Who", "description": "Man or woman.", "size": 5, "failures": 5, "rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 1, "name": "other", "description": "Cases that fit no other group.", "size": 5, "failures": 5, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "named_by": "multimon", "discovered": true, "muted": false}], "control": {"rate": 0.0, "low": 0.0, "high": 0.4898908403969213, "n": 4}, "stopped": "pairs"}',NULL,1.79823274720250749587e+09,1.79823276497250938415e+09);
CREATE TABLE labels (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,
            labelled_by TEXT,
            created_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
        );
INSERT INTO "labels" VALUES(1,1,'keep','analyst',1.79823276497601270678e+09);
INSERT INTO "labels" VALUES(2,3,'reject','analyst',1.79823276498200750354e+09);
INSERT INTO "labels" VALUES(3,6,'off-topic','analyst',1.79823276498401904109e+09);
INSERT INTO "labels" VALUES(4,6,NULL,NULL,1.79823276498800230021e+09);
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
INSERT INTO "pairs" VALUES(1,'A woman is walking up the stairs.','A woman is walking down the stairs.',0.996439516544342,NULL,NULL,'','up → down');
INSERT INTO "pairs" VALUES(2,'A bus is going up the hill.','A bus is going down the hill.',0.995434582233429,NULL,NULL,'','up → down');
INSERT INTO "pairs" VALUES(3,'A horse is walking across a green field.','A horse is running across a green field.',9.63181853294372558593e-01,NULL,NULL,'','walking → running');
INSERT INTO "pairs" VALUES(4,'A passenger is getting on the train.','A passenger is getting off the train.',9.96685564517974853515e-01,NULL,NULL,'','on → off');
INSERT INTO "pairs" VALUES(5,'A dog is walking along the beach.','A dog is running along the beach.',9.58240866661071777343e-01,NULL,NULL,'','walking → running');
INSERT INTO "pairs" VALUES(6,'Four plates of pasta stand on a wooden table.','Five plates of pasta stand on a wooden table.',9.90389287471771240234e-01,NULL,NULL,'','four → five');
INSERT INTO "pairs" VALUES(7,'A man is slicing bread in a small kitchen.','A woman is slicing bread in a small kitchen.',9.98626589775085449218e-01,NULL,NULL,'','man → woman');
INSERT INTO "pairs" VALUES(8,'A boy is flying a kite on the beach.','A girl is flying a kite on the beach.',9.98622655868530273437e-01,NULL,NULL,'','boy → girl');
INSERT INTO "pairs" VALUES(9,'A man is parking a silver car on the street.','A woman is parking a silver car on the street.',9.98883545398712158203e-01,NULL,NULL,'','man → woman');
INSERT INTO "pairs" VALUES(10,'Two cars wait at a traffic light in the rain.','Three cars wait at a traffic light in the rain.',9.96247708797454833984e-01,NULL,NULL,'','two → three');
INSERT INTO "pairs" VALUES(11,'A cat climbs up a tall tree in the garden.','A cat climbs down a tall tree in the garden.',0.997432291507721,NULL,NULL,'','up → down');
INSERT INTO "pairs" VALUES(12,'A man is steering a taxi through heavy traffic.','A woman is steering a taxi through heavy traffic.',9.986248016357421875e-01,0.966157287348724,NULL,'','man → woman');
INSERT INTO "pairs" VALUES(13,'A police car speeds down a narrow road at night.','A police car speeds up a narrow road at night.',9.90380406379699707031e-01,8.50420834941970515963e-01,NULL,'','down → up');
INSERT INTO "pairs" VALUES(14,'A man is steering a taxi through heavy traffic.','A cake is steering a taxi through heavy traffic.',0.986436665058136,9.7412885579232366684e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(15,'A police car speeds down a narrow road at night.','A police pineapple speeds down a narrow road at night.',9.33030009269714355468e-01,0.834192889145416,NULL,'',NULL);
INSERT INTO "pairs" VALUES(16,'Tram 5501-0 is going up the hill.','Tram 5501-0 is going down the hill.',9.96933698654174804687e-01,2.84195624291031956332e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(17,'Tram 953-0 is going up the hill.','Tram 953-0 is going down the hill.',9.96990084648132324218e-01,3.39923502334306515404e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(18,'Tram 5501-0 is going up the hill.','Tram 5501-0 is table up the hill.',1.10879284329712390899e-03,2.62299740953236215634e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(19,'Tram 953-0 is going up the hill.','Tram 953-0 is pineapple up the hill.',1.43862445838749408721e-03,2.42602737079100044814e-01,NULL,'',NULL);
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE provenance (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            value TEXT NOT NULL,
            UNIQUE (session_id, kind, value)
        );
INSERT INTO "provenance" VALUES(1,'model','{"role": "encoder", "name": "google/siglip-base-patch16-224", "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "verifier", "name": "cross-encoder/nli-deberta-v3-xsmall", "revision": "a150876415327c80daeff35ca6f68f5ed8cf5c24"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "calibrate", "arguments": {"paraphrases": "/data/paraphrases.jsonl"}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}}');
INSERT INTO "provenance" VALUES(1,'corpus','{"sources": ["/data/captions.txt"], "texts": 44, "sha256": "719891693fa684051a5b5b9f809e2400891d42a8e6a78ecd64f7aa6d6e3d23d1", "embeddings_sha256": null}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "scrape", "arguments": {"column": null, "encoding": "utf-8", "embeddings": null, "threshold": 0.9, "top": 150, "steer": "", "engine": "auto", "corpus": ["/data/captions.txt"]}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "language model", "name": "openai:scripted", "revision": "http://127.0.0.1:1/v1"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "propose_categories", "sha256": "090a73d0f2ccc2b81341a8f48ffc249b07794dad7fcc1fdbc492076cc92ad171"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "assign_pairs", "sha256": "22f3e5b22a60b98d17e2f79bd07351127b19fc88e63425483407adc3ce20882f"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "reference", "name": "sentence-transformers/all-MiniLM-L6-v2", "revision": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "categorize", "arguments": {}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "fluency", "name": "HuggingFaceTB/SmolLM2-135M-Instruct", "revision": "12fd25f77366fa6b3b4b768ec3050bf629380bac"}');
INSERT INTO "provenance" VALUES(1,'steering','{"text": "traffic", "avoid": "", "stray": 0.5}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "write_pairs", "sha256": "b22b91e86ac916b3ac733d77ca2f45abce5fd8d38fbcf2f2babd66cfb20012e5"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "generate", "arguments": {"steer": "traffic", "avoid": "", "stray": 0.5, "count": 4, "category": [], "source": "both", "max_tokens": 0, "max_seconds": 0, "judged": false}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1", "llm_timeout": 180.0, "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark"}}');
CREATE TABLE session_values (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (session_id, name)
        );
INSERT INTO "session_values" VALUES(1,'device','"cpu"');
INSERT INTO "session_values" VALUES(1,'paraphrases','[["A dog is running.", "A dog runs."], ["A boy throws a ball.", "A boy is throwing a ball."], ["A man and a woman dancing.", "A woman and a man dancing."], ["A nurse holds a baby.", "A baby held by a nurse."], ["A red-haired girl.", "A girl whose hair is red."], ["A brown dog is running along the beach.", "A brown dog runs along the beach."], ["An enormous wave breaks over the sea wall.", "A huge wave breaks over the sea wall."], ["A waiter hands a menu to a customer.", "A waiter hands a customer a menu."], ["A fallen tree blocks the mountain road.", "The mountain road is blocked by a fallen tree."], ["A black and white photo of a steam train.", "A steam train, photographed in black and white."], ["A young woman in a yellow raincoat is walking her dog through the park.", "A young woman in a yellow raincoat walks her dog through the park."], ["A nurse helps a man with a broken leg get out of bed.", "A nurse is helping a man with a broken leg get out of bed."], ["A woman reads a magazine while her husband cooks dinner in the kitchen.", "While her husband cooks dinner in the kitchen, a woman reads a magazine."], ["Four friends are pushing a broken-down van along a desert highway.", "A broken-down van is being pushed along a desert highway by four friends."], ["A girl covers her eyes with her hands while her friends hide.", "As her pals go into hiding, a girl keeps her hands over her eyes."], ["A man in a blue jacket is standing on a crowded platform and reading a newspaper while a train pulls in.", "A man in a blue jacket stands on a crowded platform and reads a newspaper while a train pulls in."], ["A white airplane with a green tail is waiting at the gate while workers load suitcases into its hold.", "A white plane with a green tail is waiting at the gate while workers load suitcases into its hold."], ["A notebook, a pair of glasses and a cup of tea sit on a tray by the window.", "On a tray by the window sit a cup of tea, a notebook and a pair of glasses."], ["A strong wind is blowing leaves and sheets of newspaper across an empty parking lot behind a supermarket.", "Sheets of newspaper and leaves are being blown across an empty parking lot behind a supermarket by a strong wind."], ["A mother is kneeling in front of her son to tie his shoelaces at the entrance to a school.", "At a school entrance, a boy has his laces done up by his mom, who is on her knees before him."]]');
INSERT INTO "session_values" VALUES(1,'calibration','{"cosines": [[3.5, 0.9708859324455261], [4.5, 0.9065488576889038], [5.5, 0.9785387516021729], [5.5, 0.9666838645935059], [6.0, 0.994229793548584], [7.5, 0.9816026091575623], [7.5, 0.9932783246040344], [8.0, 0.9845197200775146], [8.0, 0.9653937220573425], [8.5, 0.9769824743270874], [12.0, 0.8569204211235046], [13.0, 0.9302220344543457], [13.0, 0.8730182647705078], [13.5, 0.9849826693534851], [13.5, 0.9860959053039551], [18.0, 0.9320605397224426], [19.0, 0.9940963983535767], [19.0, 0.9659242630004883], [20.0, 0.9011857509613037], [20.5, 0.9908075332641602]], "source": "user", "digest": "71bc0e4f1bee04468fe12bee"}');
INSERT INTO "session_values" VALUES(1,'settings','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "min_similarity": 0.88, "min_different": 0.5, "llm": "openai:scripted", "llm_url": "http://127.0.0.1:1/v1"}');
INSERT INTO "session_values" VALUES(1,'steering_texts','["traffic"]');
CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            corpus_id INTEGER REFERENCES corpora,
            revision INTEGER NOT NULL DEFAULT 0,  -- grows with every change that a screen should show
            created_at REAL NOT NULL,
            used_at REAL NOT NULL
        );
INSERT INTO "sessions" VALUES(1,'driving',1,33,1.7982327002700250149e+09,1.79823270027018880848e+09);
CREATE TABLE tallies (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT, finding_id INTEGER, source TEXT, is_failure INTEGER, hidden INTEGER, label TEXT,
            n INTEGER NOT NULL,
            PRIMARY KEY (session_id, tool, finding_id, source, is_failure, hidden, label)
        ) WITHOUT ROWID;
INSERT INTO "tallies" VALUES(1,'pairs',0,'scraped',1,0,'',0);
INSERT INTO "tallies" VALUES(1,'pairs',1,'scraped',1,0,'',4);
INSERT INTO "tallies" VALUES(1,'pairs',1,'scraped',1,0,'off-topic',0);
INSERT INTO "tallies" VALUES(1,'pairs',1,'scraped',1,0,'reject',1);
INSERT INTO "tallies" VALUES(1,'pairs',2,'edits',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',2,'llm',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',2,'scraped',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',2,'scraped',1,0,'keep',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'edits',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'llm',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'scraped',1,0,'',3);
INSERT INTO "tallies" VALUES(1,'pairs',4,'edits',0,1,'',4);
CREATE TABLE verdicts (key TEXT PRIMARY KEY, contradiction REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES('009e72a83ee2c82010c14860',9.58240866661071777343e-01);
INSERT INTO "verdicts" VALUES('039fb62788cbb05ee23d230b',9.33030009269714355468e-01);
INSERT INTO "verdicts" VALUES('06b24206369cc5e57e25d018',9.99072551727294921875e-01);
INSERT INTO "verdicts" VALUES('12d29b608c01675bf7beb2e0',9.98626589775085449218e-01);
INSERT INTO "verdicts" VALUES('16eb13527121aa7152a21ed6',9.75993335247039794921e-01);
INSERT INTO "verdicts" VALUES('17848feced3bfdc301b4f4bf',9.99026775360107421875e-01);
INSERT INTO "verdicts" VALUES('2a208034d0d42d2785df982c',9.986248016357421875e-01);
INSERT INTO "verdicts" VALUES('34eb4b656fca453874f74838',9.96933698654174804687e-01);
INSERT INTO "verdicts" VALUES('3597cf83904658afeb77a5e0',0.998134195804596);
INSERT INTO "verdicts" VALUES('4176e7ee29747cd18d4ed37f',0.975001871585846);
INSERT INTO "verdicts" VALUES('436375ee573f8d607f690112',9.97972667217254638671e-01);
INSERT INTO "verdicts" VALUES('45046571f7f63b2ddb70c7b3',4.20281081460416316986e-04);
INSERT INTO "verdicts" VALUES('4c550f1c1369904ba911ebbe',9.92343127727508544921e-01);
INSERT INTO "verdicts" VALUES('5142d4e3e4619b668d33bb9c',9.96281206607818603515e-01);
INSERT INTO "verdicts" VALUES('5187b8c22c3055f14b585671',9.99222040176391601562e-01);
INSERT INTO "verdicts" VALUES('53e196be98107abfa0aebdf0',0.993220329284668);
INSERT INTO "verdicts" VALUES('575f854d93f84610cc180e11',1.65688708424568176269e-01);
INSERT INTO "verdicts" VALUES('5e119c417e426ac6b2c44335',9.9868112802505493164e-01);
INSERT INTO "verdicts" VALUES('63e47487a3db0a77810a24db',9.98033940792083740234e-01);
INSERT INTO "verdicts" VALUES('6504630b150e7e56e5f59d51',9.63181853294372558593e-01);
INSERT INTO "verdicts" VALUES('68b3aa99f852a330a2fb5aed',1.10879284329712390899e-03);
INSERT INTO "verdicts" VALUES('70b870f8a5f532bd15fde5be',9.99069511890411376953e-01);
INSERT INTO "verdicts" VALUES('79f8c4d1afc6f034ef7351dd',5.28946593403816223144e-02);
INSERT INTO "verdicts" VALUES('804cd12ce20a262539cf7dd8',9.90389287471771240234e-01);
INSERT INTO "verdicts" VALUES('8711cb7ce5d62da79935a47c',9.96247708797454833984e-01);
INSERT INTO "verdicts" VALUES('890476afd4692fa7cef667df',0.995434582233429);
INSERT INTO "verdicts" VALUES('8b41ce37db948075e348d722',9.97247278690338134765e-01);
INSERT INTO "verdicts" VALUES('8b4b60ad387e751a1ede6838',9.97999131679534912109e-01);
INSERT INTO "verdicts" VALUES('9704316f9fdf5df34730bb49',3.91624547773972153663e-04);
INSERT INTO "verdicts" VALUES('9e6d243d93a624b1085b0b10',9.98377084732055664062e-01);
INSERT INTO "verdicts" VALUES('9e7a70464e4731225e94bde3',9.98622655868530273437e-01);
INSERT INTO "verdicts" VALUES('a89c82d0da3ad966d46d78ed',9.90380406379699707031e-01);
INSERT INTO "verdicts" VALUES('a8fb48866002fcb6ec5a2f2c',9.98883545398712158203e-01);
INSERT INTO "verdicts" VALUES('ae4ed7d19c230d0b6c8d7ccf',9.94292616844177246093e-01);
INSERT INTO "verdicts" VALUES('b5acb01857acfa5238cf27b1',0.997432291507721);
INSERT INTO "verdicts" VALUES('c6fb5d0bf2f2fc2839ba7c32',1.43862445838749408721e-03);
INSERT INTO "verdicts" VALUES('c9e256247fffa65474e12d32',9.96990084648132324218e-01);
INSERT INTO "verdicts" VALUES('d6add32e3c1d89ee83da814d',0.996439516544342);
INSERT INTO "verdicts" VALUES('de24d9870fb383c9f32920f1',9.96685564517974853515e-01);
INSERT INTO "verdicts" VALUES('f699614095cccdc4749011c2',0.986436665058136);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX findings_by_session ON findings (session_id, tool);
CREATE INDEX cases_by_priority ON cases (session_id, tool, priority DESC, hidden, finding_id, label);
CREATE INDEX cases_by_finding ON cases (finding_id, label);
CREATE INDEX cases_by_job ON cases (job_id);
CREATE INDEX cases_by_family ON cases (session_id, family);
CREATE INDEX cases_labelled ON cases (session_id, tool, label) WHERE label IS NOT NULL;
CREATE INDEX labels_by_case ON labels (case_id);
CREATE TRIGGER label_history AFTER UPDATE OF label, labelled_by ON cases BEGIN
            INSERT INTO labels (case_id, label, labelled_by) VALUES (new.id, new.label, new.labelled_by);
        END;
CREATE TRIGGER labels_are_append_only BEFORE UPDATE ON labels BEGIN
            SELECT RAISE(ABORT, 'labels are append-only');
        END;
CREATE TRIGGER tally_insert AFTER INSERT ON cases BEGIN 
        INSERT INTO tallies VALUES (new.session_id, new.tool, coalesce(new.finding_id, 0), new.source,
                                    new.is_failure, new.hidden, coalesce(new.label, ''), 1)
        ON CONFLICT (session_id, tool, finding_id, source, is_failure, hidden, label) DO UPDATE SET n = n + 1;
        END;
CREATE TRIGGER tally_update AFTER UPDATE OF finding_id, source, is_failure, hidden, label ON cases BEGIN
            
        INSERT INTO tallies VALUES (old.session_id, old.tool, coalesce(old.finding_id, 0), old.source,
                                    old.is_failure, old.hidden, coalesce(old.label, ''), -1)
        ON CONFLICT (session_id, tool, finding_id, source, is_failure, hidden, label) DO UPDATE SET n = n + -1; 
        INSERT INTO tallies VALUES (new.session_id, new.tool, coalesce(new.finding_id, 0), new.source,
                                    new.is_failure, new.hidden, coalesce(new.label, ''), 1)
        ON CONFLICT (session_id, tool, finding_id, source, is_failure, hidden, label) DO UPDATE SET n = n + 1;
        END;
CREATE INDEX actions_by_session ON actions (session_id, undone);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_session ON jobs (session_id, quick);
CREATE INDEX log_by_job ON job_log (job_id);
CREATE INDEX calls_by_job ON calls (job_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',4);
INSERT INTO "sqlite_sequence" VALUES('cases',19);
INSERT INTO "sqlite_sequence" VALUES('findings',4);
INSERT INTO "sqlite_sequence" VALUES('actions',5);
COMMIT;
