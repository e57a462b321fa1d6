-- A database of format 9: that of format 8, migrated.
-- Never edit or regenerate it.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'multimon','first_schema','2026-12-26 16:34:33.323802+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'multimon','images','2026-12-26 16:34:33.331140+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'multimon','captions_and_probes','2026-12-26 16:34:33.336104+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'multimon','sets','2026-12-26 16:34:33.338413+00:00');
INSERT INTO "_sqlite_migrations" VALUES(5,'multimon','severity','2026-12-27 10:53:26.788912+00:00');
INSERT INTO "_sqlite_migrations" VALUES(6,'multimon','photos','2026-12-27 13:07:34.964292+00:00');
INSERT INTO "_sqlite_migrations" VALUES(7,'multimon','opinions','2026-12-27 14:00:25.811986+00:00');
INSERT INTO "_sqlite_migrations" VALUES(8,'multimon','models_of_outputs','2026-12-29 05:16:00.673237+00:00');
INSERT INTO "_sqlite_migrations" VALUES(9,'multimon','test_sets','2026-12-31 12:40:24.135362+00:00');
CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            description TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0
        , analyst TEXT, anonymous INTEGER NOT NULL DEFAULT 0);
INSERT INTO "actions" VALUES(1,1,'keep 1',0,NULL,0);
INSERT INTO "actions" VALUES(2,1,'reject 1',0,NULL,0);
INSERT INTO "actions" VALUES(3,1,'note',0,NULL,0);
INSERT INTO "actions" VALUES(4,1,'topic circle',0,NULL,0);
INSERT INTO "actions" VALUES(5,1,'fail 1',0,NULL,0);
INSERT INTO "actions" VALUES(6,1,'confirmed handbag ← bus',0,NULL,0);
INSERT INTO "actions" VALUES(7,1,'keep 1',0,NULL,0);
INSERT INTO "actions" VALUES(8,1,'perception 1',0,NULL,0);
INSERT INTO "actions" VALUES(9,1,'a 1',0,NULL,0);
INSERT INTO "actions" VALUES(10,1,'off-topic 1',1,NULL,0);
CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            steer TEXT,
            tried INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            on_domain INTEGER
        );
INSERT INTO "batches" VALUES(1,1,'traffic',2,2,0);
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
INSERT INTO "calls" VALUES(1,1,1,'405428de066daa03344816e7','openai:scripted','propose_categories','[{"role": "system", "content": "You analyse the mistakes of a text encoder that image models are built on."}, {"role": "user", "content": "The two captions on each line describe different pictures, yet the encoder gives them nearly the same vector.\n\nA man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\nA passenger is getting on the train. / A passenger is getting off the train.\nA bus is going up the hill. / A bus is going down the hill.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\nName the general kinds of difference that the encoder overlooks, at most 12 of them. A kind is about how the captions differ, not about their subject, and should cover several lines. Give each a name of one to three words, and a description from which someone could write more such pairs.\n\nAnswer with a JSON list and nothing else: [{\"name\": \"...\", \"description\": \"...\"}]"}]','```json
[{"name": "Direction", "description": "Up or down."}, {"name": "Who", "description": "Man or woman."}]
```',236,28,264,0,1.79830289525121688842e+09);
INSERT INTO "calls" VALUES(2,1,1,'2fbb3484b90a31f2308b8107','openai:scripted','assign_pairs','[{"role": "system", "content": "You sort pairs of captions by the way in which they differ."}, {"role": "user", "content": "The kinds of difference:\n- Direction: Up or down.\n- Who: Man or woman.\n\nThe pairs:\n1. A bus is going up the hill. / A bus is going down the hill.\n2. A passenger is getting on the train. / A passenger is getting off the train.\n3. A boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n4. A man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\n\nGive every pair the name of the one kind that fits its main difference, or \"other\" if none does.\n\nAnswer with a JSON list and nothing else: [{\"pair\": 1, \"category\": \"...\"}]"}]','[{"pair": 1, "category": "Direction"}, {"pair": 2, "category": "other"}, {"pair": 3, "category": "other"}, {"pair": 4, "category": "Who"}]',179,34,213,0,1.79830289530038404466e+09);
INSERT INTO "calls" VALUES(3,1,1,'89b72d7e38826caa17301906','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A woman is walking up the stairs. / A man is walking up the stairs."}]','Yes.',241,1,242,0,1.7983028966676552296e+09);
INSERT INTO "calls" VALUES(4,1,1,'2bb094315b253c8819be4371','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A woman is walking down the stairs. / A man is walking down the stairs."}]','Yes.',242,1,243,0,1.7983028966692464352e+09);
INSERT INTO "calls" VALUES(5,1,1,'a3d4680a41937575b1364c1f','openai:scripted','write_pairs','[{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Who\nMan or woman.\n\nPairs of this kind that are wanted:\nA man is slicing bread in a small kitchen. / A woman is slicing bread in a small kitchen.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\n\nWrite 1 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA bus is going up the hill.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}]','[{"a": "Tram 8246-0 is going up the hill.", "b": "Tram 8246-0 is going down the hill."}]',253,22,275,0,1.79830289679220294953e+09);
INSERT INTO "calls" VALUES(6,1,1,'bc5fbfbcb1c52c39b29a5d1b','openai:scripted','write_pairs','[{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Direction\nUp or down.\n\nPairs of this kind that are wanted:\nA woman is walking up the stairs. / A woman is walking down the stairs.\nA bus is going up the hill. / A bus is going down the hill.\nA cat climbs up a tall tree in the garden. / A cat climbs down a tall tree in the garden.\n\n\nWrite 1 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA bus is going up the hill.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}]','[{"a": "Tram 4436-0 is going up the hill.", "b": "Tram 4436-0 is going down the hill."}]',268,22,290,0,1.79830289679506659505e+09);
INSERT INTO "calls" VALUES(7,1,1,'5fea4d98faeef81a7a3eafd6','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: Tram 8246-0 is going up the hill. / Tram 8246-0 is going down the hill."}]','Yes.',242,1,243,0,1.79830289692915368075e+09);
INSERT INTO "calls" VALUES(8,1,1,'9771a17053bf41aa5431ab23','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: Tram 4436-0 is going up the hill. / Tram 4436-0 is going down the hill."}]','Yes.',242,1,243,0,1.79830289693048262595e+09);
CREATE TABLE caption_errors (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER NOT NULL,
            image_name TEXT NOT NULL,
            caption TEXT NOT NULL,
            places TEXT NOT NULL,  -- of the sentence and of the claim, in characters
            checked_by TEXT NOT NULL
        );
INSERT INTO "caption_errors" VALUES(17,13,'/data/driving/c/8.png','A street. A handbag can be seen. A bus can be seen.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(18,79,'/data/driving/c/74.png','A street. There is a handbag here. There is a bus here. There is a bench here.','[[10, 34], [21, 28]]','object lists');
INSERT INTO "caption_errors" VALUES(19,78,'/data/driving/c/73.png','A street. One can make out a handbag. There is a bus here. A dog can be seen. One can make out a bench. One can make out a clock.','[[10, 37], [29, 36]]','object lists');
INSERT INTO "caption_errors" VALUES(20,36,'/data/driving/c/31.png','A street. A handbag can be seen. There is a bus here.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(21,108,'/data/driving/c/103.png','A street. A handbag can be seen. There is a bus here. There is a dog here. There is a pizza here. One can make out a kite.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(22,53,'/data/driving/c/48.png','A street. A handbag can be seen. One can make out a bus. There is a dog here. One can make out a kite.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(23,59,'/data/driving/c/54.png','A street. There is a handbag here. There is a bus here.','[[10, 34], [21, 28]]','object lists');
INSERT INTO "caption_errors" VALUES(24,114,'/data/driving/c/109.png','A street. One can make out a handbag. A bus can be seen. There is a dog here. A clock can be seen.','[[10, 37], [29, 36]]','object lists');
INSERT INTO "caption_errors" VALUES(25,44,'/data/driving/c/39.png','A street. There is a handbag here. There is a bus here. One can make out a dog.','[[10, 34], [21, 28]]','object lists');
INSERT INTO "caption_errors" VALUES(26,75,'/data/driving/c/70.png','A street. One can make out a handbag. A bus can be seen. One can make out a bench.','[[10, 37], [29, 36]]','object lists');
INSERT INTO "caption_errors" VALUES(27,84,'/data/driving/c/79.png','A street. There is a handbag here. There is a bus here. One can make out a kite.','[[10, 34], [21, 28]]','object lists');
INSERT INTO "caption_errors" VALUES(28,54,'/data/driving/c/49.png','A street. One can make out a handbag. There is a bus here.','[[10, 37], [29, 36]]','object lists');
INSERT INTO "caption_errors" VALUES(29,63,'/data/driving/c/58.png','A street. A handbag can be seen. A bus can be seen. There is a clock here.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(30,58,'/data/driving/c/53.png','A street. One can make out a handbag. A bus can be seen. A pizza can be seen. One can make out a bench. There is a clock here.','[[10, 37], [29, 36]]','object lists');
INSERT INTO "caption_errors" VALUES(31,43,'/data/driving/c/38.png','A street. A handbag can be seen. There is a bus here. One can make out a dog.','[[10, 32], [12, 19]]','object lists');
INSERT INTO "caption_errors" VALUES(32,83,'/data/driving/c/78.png','A street. There is a handbag here. There is a bus here. There is a kite here.','[[10, 34], [21, 28]]','object lists');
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
            note TEXT, correction TEXT,
            UNIQUE (session_id, tool, key)
        );
INSERT INTO "cases" VALUES(1,1,'pairs','09b8cc4363eb123711a81af4','7e7b00358d23b1b2ce71d0b0','scraped','traffic',1,9.92580413818359375e-01,1,0,1.45866547285284475776e+00,2,0,'keep','analyst',NULL,'café',NULL);
INSERT INTO "cases" VALUES(2,1,'pairs','c32e937f9fb0e52435ee202a','a1ab0a2df05817ec515dcf42','scraped','traffic',1,9.82257485389709472656e-01,1,0,1.20979478071281176809e+00,1,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,1,'pairs','86980d01d11325fcd8227f1e','b8ff0dd0f88fe80cf3323a59','scraped','traffic',1,9.95163738727569580078e-01,1,0,1.03401869312425165325e+00,2,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(4,1,'pairs','b17da4dd6e5c8a485f6535e9','93e347292f66fc11833d8894','scraped','traffic',1,9.38510596752166748046e-01,1,0,1.02388126222065922732e+00,3,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(5,1,'pairs','c47383591d5b0c32e613350f','9de0bef43d18fb43e1958130','scraped','traffic',1,9.3854999542236328125e-01,1,0,1.02117508906054688111e+00,3,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(6,1,'pairs','acde45fac68afb6ce705eef2','acd34f31a99141bd4ac0b510','scraped','traffic',1,9.92427349090576171875e-01,1,0,1.00719311447488535371e+00,2,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(7,1,'pairs','2d0ed4aca19f421304334a95','40ba3d743a04bbae1bbdb36a','edits','traffic',1,9.38373684883117675781e-01,1,0,1.05568029779566163739e+00,3,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(8,1,'pairs','21c80215ca2f80861a9224e3','7e46390bcab07763350e60cd','edits','traffic',1,9.41491842269897460937e-01,1,0,1.03420280363976657689e+00,3,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(9,1,'pairs','a4e4a3040b555bad0b1ceb53','8ce29a7463c0e4951730076c','edits','traffic',1,0.821358323097229,0,1,0.0507377707227678,4,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(10,1,'pairs','30a2ca6fe3606293d0a733cb','b4cdedd178f349b20380fffe','edits','traffic',1,8.33775877952575683593e-01,0,1,4.04125260106599770715e-02,4,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(11,1,'pairs','40b07fa3c7f602f9468cb319','0ba3dfb82c2a67c79b12bf2f','llm','traffic',1,9.91597950458526611328e-01,1,0,1.38491765981556436138e+00,3,0,'reject','analyst',NULL,NULL,NULL);
INSERT INTO "cases" VALUES(12,1,'pairs','8311f6b80945717fd9cff18a','049ffc54dd2460615ea2ece2','llm','traffic',1,9.9143695831298828125e-01,1,0,1.26648143909533428264e+00,2,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(13,1,'pairs','295657af4a6850b3f2e1ad5b','e8c0f6d7af031cb1df1f8af8','edits','traffic',1,9.11965787410736083984e-01,0,1,3.16657469875850028362e-01,4,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(14,1,'pairs','79746d8bb76560c48cbb3c98','a53f05ee01df7e9fef70ede7','edits','traffic',1,8.89117598533630371093e-01,0,1,2.79445620623190504883e-01,4,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(15,1,'images','4ebc58b07b2ce0e590ce5fea','96a0c538938c457e387cd84a','adaptive',NULL,NULL,8.33248943090438842773e-02,0,0,-1.0,5,0,'fail','analyst',NULL,NULL,NULL);
INSERT INTO "cases" VALUES(16,1,'images','078d3e4e413c6bf1eb86a7f9','70f028b5636ac83ebd965c9f','adaptive',NULL,NULL,1.46281234920024871826e-02,0,0,-2.0,5,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(17,1,'captions','7160f44e0616a702d9aeeec5','540d32a4e18095c666e8ce3c','with',NULL,NULL,-2.668524284701201843e+00,1,0,0.0,6,0,'keep','analyst',NULL,NULL,'A street.');
INSERT INTO "cases" VALUES(18,1,'captions','66ab8c9703500dd18d181dde','b342e13ba8e93a3ee0ba4083','with',NULL,NULL,-2.04417432606463966848e+00,1,0,-0.0625,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(19,1,'captions','cc77ee9ec4aa0351923a88da','242e7c6b8f691afd8f9f3273','with',NULL,NULL,-1.85015983471479428246e+00,1,0,-0.125,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(20,1,'captions','a40de85616ee4b8bcc02aab2','40f522e751876eee7a525f1d','with',NULL,NULL,-1.77423291267904659207e+00,1,0,-0.1875,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(21,1,'captions','f79aedf06615f8041a62e7d1','c8a245eff9325a2081af443c','with',NULL,NULL,-1.57118041249712,1,0,-0.25,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(22,1,'captions','0f3c4573d35aaa1be41ece67','1b60c55508fdd05b5e2a7ea6','with',NULL,NULL,-1.40565345949319353557e+00,1,0,-0.3125,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(23,1,'captions','4be0243b83f427af338bfc80','2e23598f4686bd022557ec57','with',NULL,NULL,-1.00485624817002960895e+00,1,0,-0.375,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(24,1,'captions','ddfbca91143d76ff285618f8','6d50a31bd64327d9dd3cc05d','with',NULL,NULL,-8.41974404998168779457e-01,1,0,-0.4375,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(25,1,'captions','9ac0fe9b1338730d6651a5fd','777ecef942dececb5f59c9c3','with',NULL,NULL,-7.09337784239365554128e-01,1,0,-0.5,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(26,1,'captions','d4781d082cde6160f742741d','b5bcae997f657b632c330f66','with',NULL,NULL,-3.96922690108136577702e-01,1,0,-0.5625,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(27,1,'captions','f65ccc0a4ac04967e6b63eb1','55ad206a896b661c62a90102','with',NULL,NULL,-2.83603218491194908335e-01,1,0,-0.625,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(28,1,'captions','35b8ca14064ca2451242567a','d478b9261d8d879f47c57cfd','with',NULL,NULL,-4.26245850395456649106e-02,1,0,-0.6875,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(29,1,'captions','43427f52e0394ddf4567b8d7','f70dc96991f543bed6c5cf97','with',NULL,NULL,1.7271212466658319995e-01,1,0,-0.75,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(30,1,'captions','78585002e221556c8f7a2ec6','674ced79567d1cec7b42ccc8','with',NULL,NULL,7.09173659850840576446e-01,1,0,-0.8125,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(31,1,'captions','53b345c6477bced706addb7a','63fe05de795f08150e9494d0','with',NULL,NULL,1.37175538570348454214e+00,1,0,-0.875,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(32,1,'captions','cab7b269f5ace918ea910a53','cbd936b9340fe8324c49a431','with',NULL,NULL,1.87748943057144268564e+00,1,0,-0.9375,6,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(33,1,'probes','621a9e5a8fb3e586558e2320','621a9e5a8fb3e586558e2320','probe',NULL,NULL,0.0,0,1,1.0,8,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(34,1,'probes','bbab7759257e0b14fe612693','bbab7759257e0b14fe612693','probe',NULL,NULL,0.0,1,0,0.75,8,0,'perception','analyst',NULL,NULL,NULL);
INSERT INTO "cases" VALUES(35,1,'probes','f7c3e50541469c2fccd80ee9','f7c3e50541469c2fccd80ee9','probe',NULL,NULL,0.0,0,1,0.5,8,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(36,1,'probes','e7706a182884032332cc75d8','e7706a182884032332cc75d8','probe',NULL,NULL,0.0,1,0,0.25,8,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(37,1,'sets','d3ad33acb4cb24bbe3fd7ead','b11e26dcc862ec9f35b8a338','copy',NULL,NULL,0.0,1,0,-13.0,13,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(38,1,'sets','fbb10e61162d29515449a3f7','719a6808d5517472f2a84425','drawn',NULL,NULL,0.0,0,0,-7.90914571004503463846e-01,15,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(39,1,'sets','c76c0d2f3dd9b7b1565a40a7','719a6808d5517472f2a84425','drawn',NULL,NULL,0.0,0,0,-2.71392135535821032998e-01,15,0,'a','analyst',NULL,NULL,NULL);
INSERT INTO "cases" VALUES(40,1,'sets','6852b8507a8069e6f4c9e507','dfa5ada99b565289aa14df09','drawn',NULL,NULL,0.0,0,0,-9.33322609094066613089e-01,16,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(41,1,'sets','94a98554af167b18bf8523ec','dfa5ada99b565289aa14df09','drawn',NULL,NULL,0.0,0,0,-8.14761673988445789262e-01,16,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(42,1,'photos','df546598fe451750475c0240','df546598fe451750475c0240','edits',NULL,NULL,-0.01,1,0,0.01,2,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(43,1,'photos','7e9ac54e3fc3dc3cea110030','7e9ac54e3fc3dc3cea110030','edits',NULL,NULL,0.02,0,1,-0.02,2,0,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE changes (
            action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
            aspect TEXT NOT NULL,
            row_id INTEGER NOT NULL,
            other TEXT NOT NULL,  -- the values to swap in: the old ones, or after an undo the new ones
            PRIMARY KEY (action_id, aspect, row_id)
        ) WITHOUT ROWID;
INSERT INTO "changes" VALUES(1,'label',1,'[null,null]');
INSERT INTO "changes" VALUES(2,'label',11,'[null,null]');
INSERT INTO "changes" VALUES(3,'note',1,'[null]');
INSERT INTO "changes" VALUES(4,'expected',5,'[null]');
INSERT INTO "changes" VALUES(4,'retired',5,'[1]');
INSERT INTO "changes" VALUES(5,'label',15,'[null,null]');
INSERT INTO "changes" VALUES(6,'verdict',6,'[null]');
INSERT INTO "changes" VALUES(7,'label',17,'[null,null]');
INSERT INTO "changes" VALUES(8,'label',34,'[null,null]');
INSERT INTO "changes" VALUES(9,'label',39,'[null,null]');
INSERT INTO "changes" VALUES(10,'label',12,'["off-topic","analyst"]');
CREATE TABLE checks (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,  -- equal for the same pairs under the same rule
            point TEXT NOT NULL
        );
INSERT INTO "checks" VALUES(1,1,'set','{"set":"kept.jsonl","encoder":"google/siglip-base-patch16-224","revision":"r","checked_at":1.0,"rates":{"":1.0},"wrong":{},"key":"set","rule":"","n":{},"photos":{}}');
CREATE TABLE corpora (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, size INTEGER NOT NULL);
INSERT INTO "corpora" VALUES(1,'0904deb001d90bb44bbbd5f65fe3343000c6c4f9d8fcc88e7c086390afa3e360',12);
CREATE TABLE corpus_texts (
            corpus_id INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
            position INTEGER NOT NULL,
            text TEXT NOT NULL, origin TEXT,
            PRIMARY KEY (corpus_id, position)
        ) WITHOUT ROWID;
INSERT INTO "corpus_texts" VALUES(1,0,'A bus is going up the hill.',NULL);
INSERT INTO "corpus_texts" VALUES(1,1,'A bus is going down the hill.',NULL);
INSERT INTO "corpus_texts" VALUES(1,2,'A woman is walking up the stairs.',NULL);
INSERT INTO "corpus_texts" VALUES(1,3,'A woman is walking down the stairs.',NULL);
INSERT INTO "corpus_texts" VALUES(1,4,'A passenger is getting on the train.',NULL);
INSERT INTO "corpus_texts" VALUES(1,5,'A passenger is getting off the train.',NULL);
INSERT INTO "corpus_texts" VALUES(1,6,'A cat climbs up a tall tree in the garden.',NULL);
INSERT INTO "corpus_texts" VALUES(1,7,'A cat climbs down a tall tree in the garden.',NULL);
INSERT INTO "corpus_texts" VALUES(1,8,'A man is slicing bread in a small kitchen.',NULL);
INSERT INTO "corpus_texts" VALUES(1,9,'A woman is slicing bread in a small kitchen.',NULL);
INSERT INTO "corpus_texts" VALUES(1,10,'A boy is flying a kite on the beach.',NULL);
INSERT INTO "corpus_texts" VALUES(1,11,'A girl is flying a kite on the beach.',NULL);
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
        , expected TEXT, key TEXT, parent INTEGER, rank REAL NOT NULL DEFAULT 0, evidence TEXT NOT NULL DEFAULT '{}', verdict TEXT);
INSERT INTO "findings" VALUES(1,1,'pairs','other','other','Cases that fit no other group.','multimon',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(2,1,'pairs','found','Direction','Up or down.','openai:scripted',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(3,1,'pairs','found','Who','Man or woman.','openai:scripted',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(4,1,'pairs','control','control','A word swapped for an unrelated thing. A sound encoder tells these apart, so this rate should be low.','multimon',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(5,1,'images','found','circle','','analyst',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(6,1,'captions','found','handbag ← bus','mentions a handbag that is not there in 70% of images with a bus, against 0% of the rest','multimon',0,0,0,NULL,'9f4c20268ac305330c78077a',NULL,0.0,'{"text_error": "handbag", "visual_feature": "bus", "rate_with": 0.6956521739130435, "rate_without": 0.0, "n": 23, "with": {"rate": 0.6956521739130435, "low": 0.4913424357121644, "high": 0.8439597563110678, "n": 23}, "without": {"rate": 0.0, "low": 0.0, "high": 0.04228750758302656, "n": 87}, "held_out": {"with": {"rate": 0.75, "low": 0.5050168327029684, "high": 0.8981793257983292, "n": 16}, "without": {"rate": 0.0, "low": 0.0, "high": 0.060171853034227174, "n": 60}}, "p_value": 1.7600345278829867e-10, "kind": "object", "checked_by": "object lists", "feature_by": "object lists", "evidence": ["/data/driving/c/8.png", "/data/driving/c/74.png", "/data/driving/c/73.png", "/data/driving/c/31.png", "/data/driving/c/103.png"], "_probes": {"with": [108, 43, 84, 59, 83, 58, 114, 53, 54, 13, 44, 36, 63, 75, 78, 79], "without": [74, 28, 87, 39, 34, 85, 46, 23, 111, 42, 56, 9, 50, 101, 107, 6, 32, 41, 106, 16], "there": [82, 95, 76, 64, 10, 88, 68, 21, 73, 66, 15, 45, 104, 91, 110, 109, 72, 90, 99, 27]}, "_data": "9abb45850f677e705020e7ad"}','confirmed');
INSERT INTO "findings" VALUES(7,1,'probes','found','a','','multimon',0,0,0,NULL,'3a0a4dc83265244bb3d454aa',NULL,-1.0,'{"kind": "pope", "questions": "/data/driving/q.jsonl", "answers": "/data/driving/a.jsonl", "parser": "strict", "scores": {"accuracy": 0.5, "precision": 0.5, "recall": 1.0, "f1": 0.6666666666666666, "yes_ratio": 1.0, "false_yes": 1.0, "questions": 4, "unparsed": 0, "intervals": {"accuracy": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "precision": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "recall": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}, "f1": {"rate": 0.6666666666666666, "low": 0.26092852389003723, "high": 0.9188961352428443, "n": 4}, "yes_ratio": {"rate": 1.0, "low": 0.5101091596030786, "high": 1.0, "n": 4}, "false_yes": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}}, "samplings": [], "objects": [{"name": "bus", "accuracy": 0.5, "precision": 0.5, "recall": 1.0, "f1": 0.6666666666666666, "yes_ratio": 1.0, "false_yes": 1.0, "questions": 4, "unparsed": 0, "intervals": {"accuracy": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "precision": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "recall": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}, "f1": {"rate": 0.6666666666666666, "low": 0.26092852389003723, "high": 0.9188961352428443, "n": 4}, "yes_ratio": {"rate": 1.0, "low": 0.5101091596030786, "high": 1.0, "n": 4}, "false_yes": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}}}]}}',NULL);
INSERT INTO "findings" VALUES(8,1,'probes','found','bus','','multimon',0,0,0,NULL,'42f06c9d14ff0ebb9eb68fea',7,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(9,1,'sets','found','made','Fails in originality. Not judged: quality, variety, prompt.','multimon',0,0,0,NULL,'4d70962b92685dda65a3f8a1',NULL,0.0,'{"kind": "scorecard", "name": "made", "path": "/data/driving/made", "images": 6, "skipped": 0, "reference": "/data/driving/real", "train": "/data/driving/real", "reference_images": 8, "features": "google/siglip-base-patch16-224", "encoder": null, "untrusted": null, "fid": null, "frechet": 0.05835041854228383, "kid": 3.9404080737198005e-06, "cmmd": 0.11252154541176011, "precision": 1.0, "density": 0.9, "recall": 1.0, "coverage": 1.0, "alignment": null, "off_prompt": null, "clipscore": null, "refclipscore": null, "copied": 0.16666666666666666, "failures": ["originality"], "verdicts": {"quality": {"fails": null, "reason": "under 30 images are too few to judge: precision 100% and density 0.9, where real images would get 100% and 1"}, "variety": {"fails": null, "reason": "under 30 images are too few to judge: recall 100% and coverage 100%, where real images would get 100% and 98%"}, "prompt": {"fails": null, "reason": "the set has no prompts; give a table with image and prompt"}, "originality": {"fails": true, "reason": "1 of 6 images repeat one of 8 training images"}}, "intervals": {"precision": {"low": 0.6096657083436265, "high": 1.0, "n": 6}, "density": {"low": 0.56815391931828, "high": 1.23184608068172, "n": 6}, "recall": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "coverage": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "kid": {"low": -2.960593306900401e-05, "high": 3.748674921644361e-05, "n": 6}, "cmmd": {"low": 0.026883253403867186, "high": 0.19815983741965304, "n": 6}, "copied": {"low": 0.030053369411815023, "high": 0.5635028250257673, "n": 6}}, "controls": {"precision": 1.0, "density": 1.0, "recall": 1.0, "coverage": 0.9836829836829837, "kid": 0.0}, "warnings": ["Too few images, so read as rough or too high. They need: Fr\u00e9chet (5,000), KID (100), CMMD (1,000), precision (100), density (100), recall (100), coverage (100)."], "not_measured": [{"metric": "fid", "reason": "the standard Inception weights are not here; add --inception download, or name their file"}, {"metric": "alignment", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "off_prompt", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "clipscore", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "refclipscore", "reason": "the set has no prompts; give a table with image and prompt"}]}',NULL);
INSERT INTO "findings" VALUES(10,1,'sets','found','quality','under 30 images are too few to judge: precision 100% and density 0.9, where real images would get 100% and 1','multimon',0,0,0,NULL,'4d70962b92685dda65a3f8a1 quality',9,0.0,'{"fails": null, "n": 6, "flagged": 0}',NULL);
INSERT INTO "findings" VALUES(11,1,'sets','found','variety','under 30 images are too few to judge: recall 100% and coverage 100%, where real images would get 100% and 98%','multimon',0,0,0,NULL,'4d70962b92685dda65a3f8a1 variety',9,1.0,'{"fails": null, "n": 8, "flagged": 0}',NULL);
INSERT INTO "findings" VALUES(12,1,'sets','found','prompt','the set has no prompts; give a table with image and prompt','multimon',0,0,0,NULL,'4d70962b92685dda65a3f8a1 prompt',9,2.0,'{"fails": null, "n": 0, "flagged": 0}',NULL);
INSERT INTO "findings" VALUES(13,1,'sets','found','originality','1 of 6 images repeat one of 8 training images','multimon',0,0,0,NULL,'4d70962b92685dda65a3f8a1 originality',9,3.0,'{"fails": true, "n": 6, "flagged": 1}',NULL);
INSERT INTO "findings" VALUES(14,1,'sets','found','openai:scripted','Pictures of pairs.','multimon',0,0,0,NULL,'abd3e20f625a4b3b9eb0b342',NULL,0.0,'{"kind": "pictures", "generator": "openai:scripted", "steps": null, "guidance": null, "size": null}',NULL);
INSERT INTO "findings" VALUES(15,1,'sets','found','control','','multimon',0,0,0,NULL,'abd3e20f625a4b3b9eb0b342 control',14,1.0,'{}',NULL);
INSERT INTO "findings" VALUES(16,1,'sets','found','Direction','','multimon',0,0,0,NULL,'abd3e20f625a4b3b9eb0b342 Direction',14,0.0,'{}',NULL);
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
INSERT INTO "harm_runs" VALUES(1,1,'08b8ee3b2','google/siglip-base-patch16-224','','{"table":"/photos/captions.csv","images":null,"image_embeddings":null,"photos":2,"unanswered":0,"two_photo":{"text":null,"image":null,"group":null,"outranked":null,"n":0,"intervals":{"text":[0,1],"image":[0,1],"group":[0,1],"outranked":[0,1]}},"missing":0,"cut_off":0,"trained_on":0,"is_encoder":false,"mixed":0}',1);
CREATE TABLE image_pairs (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_a INTEGER NOT NULL,
            image_b INTEGER NOT NULL
        );
CREATE TABLE image_tests (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER NOT NULL,
            output TEXT NOT NULL,
            confidence REAL,
            class_index INTEGER,
            boxes TEXT NOT NULL,
            sampled INTEGER NOT NULL  -- drawn at random, so it counts toward the topic's honest rate
        , model TEXT, likeliest TEXT NOT NULL DEFAULT '[]');
INSERT INTO "image_tests" VALUES(15,1,'square',0.55,NULL,'[]',0,'python:/data/driving/mine.py:look','[["a thing", 0.5]]');
INSERT INTO "image_tests" VALUES(16,3,'square',0.55,NULL,'[]',0,'python:/data/driving/mine.py:look','[["a thing", 0.5]]');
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
INSERT INTO "images" VALUES(1,'/data/driving/pool/circle-black.png','',0,0,'372 1798302897100051666','96a0c538938c457e387cd84a');
INSERT INTO "images" VALUES(2,'/data/driving/pool/circle-white.png','',0,0,'471 1798302897099495338','f6a20391c0eb6bd1695096e3');
INSERT INTO "images" VALUES(3,'/data/driving/pool/square-black.png','',0,0,'203 1798302897100768133','70f028b5636ac83ebd965c9f');
INSERT INTO "images" VALUES(4,'/data/driving/pool/square-white.png','',0,0,'290 1798302897100476488','ab4772a6ac80ada9fb9f1044');
INSERT INTO "images" VALUES(5,'/data/driving/c/0.png','',0,0,'80 1798302897764154656','60d46736bc9116ddf2deff4f');
INSERT INTO "images" VALUES(6,'/data/driving/c/1.png','',0,0,'80 1798302897764330608','2a85bbdd782ceedc279567e8');
INSERT INTO "images" VALUES(7,'/data/driving/c/2.png','',0,0,'80 1798302897764465198','8e14aad1740170fc5c422354');
INSERT INTO "images" VALUES(8,'/data/driving/c/3.png','',0,0,'80 1798302897764615111','a5f500b50afc0cdef19f459d');
INSERT INTO "images" VALUES(9,'/data/driving/c/4.png','',0,0,'80 1798302897764743072','180821e66211e07692d375da');
INSERT INTO "images" VALUES(10,'/data/driving/c/5.png','',0,0,'80 1798302897764881848','2a35b5d0ff867a33323bf9e1');
INSERT INTO "images" VALUES(11,'/data/driving/c/6.png','',0,0,'80 1798302897765011211','c85050500f529f8914094af4');
INSERT INTO "images" VALUES(12,'/data/driving/c/7.png','',0,0,'80 1798302897765132491','cf129634655ddb179c5e1d21');
INSERT INTO "images" VALUES(13,'/data/driving/c/8.png','',0,0,'80 1798302897765247272','bf30db24688f26d4e1dd556f');
INSERT INTO "images" VALUES(14,'/data/driving/c/9.png','',0,0,'80 1798302897765359920','d378fd658fdc5d3c511793ba');
INSERT INTO "images" VALUES(15,'/data/driving/c/10.png','',0,0,'80 1798302897765470745','84895756cf8a40aef2387c8e');
INSERT INTO "images" VALUES(16,'/data/driving/c/11.png','',0,0,'80 1798302897765582030','39f976e7c97894dddb968f46');
INSERT INTO "images" VALUES(17,'/data/driving/c/12.png','',0,0,'80 1798302897765685665','a92d1c1f6b577656fa5260d8');
INSERT INTO "images" VALUES(18,'/data/driving/c/13.png','',0,0,'80 1798302897765819514','9bb056b0316ba0a571b6b651');
INSERT INTO "images" VALUES(19,'/data/driving/c/14.png','',0,0,'80 1798302897765946012','ddb6ad6780fae2ad44f581df');
INSERT INTO "images" VALUES(20,'/data/driving/c/15.png','',0,0,'80 1798302897766076116','e7a3ea8948f49edf07edb51a');
INSERT INTO "images" VALUES(21,'/data/driving/c/16.png','',0,0,'80 1798302897766194231','7d177b17af7b9dd5c7e95568');
INSERT INTO "images" VALUES(22,'/data/driving/c/17.png','',0,0,'80 1798302897766303945','ffa6713c996579ab73aaa076');
INSERT INTO "images" VALUES(23,'/data/driving/c/18.png','',0,0,'80 1798302897766408841','1256067bf15479a015fa2751');
INSERT INTO "images" VALUES(24,'/data/driving/c/19.png','',0,0,'80 1798302897766513286','b44a66182609d27fd1ff8dab');
INSERT INTO "images" VALUES(25,'/data/driving/c/20.png','',0,0,'80 1798302897766618583','e60ccdca69e57887a88eca0c');
INSERT INTO "images" VALUES(26,'/data/driving/c/21.png','',0,0,'80 1798302897766726113','e1f709659abec76ba9eea827');
INSERT INTO "images" VALUES(27,'/data/driving/c/22.png','',0,0,'80 1798302897766831790','dd71a3e58023cf2d0da6ab39');
INSERT INTO "images" VALUES(28,'/data/driving/c/23.png','',0,0,'80 1798302897766934754','0249a03e83b7b253f39d9501');
INSERT INTO "images" VALUES(29,'/data/driving/c/24.png','',0,0,'80 1798302897767037336','ab4fe9db60311c733bbff89f');
INSERT INTO "images" VALUES(30,'/data/driving/c/25.png','',0,0,'80 1798302897767140610','5999541c27ec5e46c7f5de68');
INSERT INTO "images" VALUES(31,'/data/driving/c/26.png','',0,0,'80 1798302897767249182','e1743b042c89b666d57eb28d');
INSERT INTO "images" VALUES(32,'/data/driving/c/27.png','',0,0,'80 1798302897767358024','2b82ae05355097c554bfe359');
INSERT INTO "images" VALUES(33,'/data/driving/c/28.png','',0,0,'80 1798302897767462249','b25ffdd7e9ded31a757f01d6');
INSERT INTO "images" VALUES(34,'/data/driving/c/29.png','',0,0,'80 1798302897767567465','06d7a8a8ed102147808a79cf');
INSERT INTO "images" VALUES(35,'/data/driving/c/30.png','',0,0,'80 1798302897767684890','6a51990907b80d41f9e1d1e1');
INSERT INTO "images" VALUES(36,'/data/driving/c/31.png','',0,0,'80 1798302897768051165','e28323f1a28c139efa05bfe5');
INSERT INTO "images" VALUES(37,'/data/driving/c/32.png','',0,0,'80 1798302897768183622','ed826c1d540d70c13bcc5e6d');
INSERT INTO "images" VALUES(38,'/data/driving/c/33.png','',0,0,'80 1798302897768305814','d309ea39e304e2534f5191c6');
INSERT INTO "images" VALUES(39,'/data/driving/c/34.png','',0,0,'80 1798302897768426754','0677806413c5dc633e104353');
INSERT INTO "images" VALUES(40,'/data/driving/c/35.png','',0,0,'80 1798302897768632160','ec267703ebb686735d256ac2');
INSERT INTO "images" VALUES(41,'/data/driving/c/36.png','',0,0,'80 1798302897768774502','35c36ce37977566cf1cb6ed4');
INSERT INTO "images" VALUES(42,'/data/driving/c/37.png','',0,0,'80 1798302897768916493','16acf84b7b59b60cdfebc529');
INSERT INTO "images" VALUES(43,'/data/driving/c/38.png','',0,0,'80 1798302897769044664','13b7b55365f9fa5c64248931');
INSERT INTO "images" VALUES(44,'/data/driving/c/39.png','',0,0,'80 1798302897769173846','c6ae6fef2ae6ba5be382e625');
INSERT INTO "images" VALUES(45,'/data/driving/c/40.png','',0,0,'80 1798302897769307926','8c503324d39e494a6159ee04');
INSERT INTO "images" VALUES(46,'/data/driving/c/41.png','',0,0,'80 1798302897769466442','0b7335202fbafefb6b883b1c');
INSERT INTO "images" VALUES(47,'/data/driving/c/42.png','',0,0,'80 1798302897769590757','7aaa318147977d8461cb08bf');
INSERT INTO "images" VALUES(48,'/data/driving/c/43.png','',0,0,'80 1798302897769708142','eea223516ca7e88f3569e507');
INSERT INTO "images" VALUES(49,'/data/driving/c/44.png','',0,0,'80 1798302897769829322','cbd8d68c458b783c6396acdf');
INSERT INTO "images" VALUES(50,'/data/driving/c/45.png','',0,0,'80 1798302897769944123','20c90cbf367a17a8ab9c05dd');
INSERT INTO "images" VALUES(51,'/data/driving/c/46.png','',0,0,'80 1798302897770056180','5e48a96f6c721b738e45e97f');
INSERT INTO "images" VALUES(52,'/data/driving/c/47.png','',0,0,'80 1798302897770174005','aae767dbc8a8f9e7a5b026a5');
INSERT INTO "images" VALUES(53,'/data/driving/c/48.png','',0,0,'80 1798302897770293182','7adadf82305481a7f078821b');
INSERT INTO "images" VALUES(54,'/data/driving/c/49.png','',0,0,'80 1798302897770409365','ad271c64926464841b109346');
INSERT INTO "images" VALUES(55,'/data/driving/c/50.png','',0,0,'80 1798302897770531798','d95f9d023d046beb7d22f382');
INSERT INTO "images" VALUES(56,'/data/driving/c/51.png','',0,0,'80 1798302897770653449','16ee0965deff6241f8355083');
INSERT INTO "images" VALUES(57,'/data/driving/c/52.png','',0,0,'80 1798302897770868519','ee864a1b5078a19e97302b0c');
INSERT INTO "images" VALUES(58,'/data/driving/c/53.png','',0,0,'80 1798302897771030760','40d838adcdb2d4aced83cd41');
INSERT INTO "images" VALUES(59,'/data/driving/c/54.png','',0,0,'80 1798302897771178811','2d1296d4206cb489912e7e80');
INSERT INTO "images" VALUES(60,'/data/driving/c/55.png','',0,0,'80 1798302897771309285','fc48631e7a040af1f5507998');
INSERT INTO "images" VALUES(61,'/data/driving/c/56.png','',0,0,'80 1798302897771450785','7c77eb297f89dd1293050e1f');
INSERT INTO "images" VALUES(62,'/data/driving/c/57.png','',0,0,'80 1798302897771565146','d40610e1b8d95bc12cb2221d');
INSERT INTO "images" VALUES(63,'/data/driving/c/58.png','',0,0,'80 1798302897771952522','e4091f38e3096145f70ec07a');
INSERT INTO "images" VALUES(64,'/data/driving/c/59.png','',0,0,'80 1798302897772073282','24dd38efb0ef8de8f157eaa8');
INSERT INTO "images" VALUES(65,'/data/driving/c/60.png','',0,0,'80 1798302897772191247','709054c2a9ceb7c70a9e578b');
INSERT INTO "images" VALUES(66,'/data/driving/c/61.png','',0,0,'80 1798302897772301431','844b197208c1b8c6de1e5843');
INSERT INTO "images" VALUES(67,'/data/driving/c/62.png','',0,0,'80 1798302897772419888','953f9e4b8d201a2533621962');
INSERT INTO "images" VALUES(68,'/data/driving/c/63.png','',0,0,'80 1798302897772524894','62ebbe281daec5a516498c0d');
INSERT INTO "images" VALUES(69,'/data/driving/c/64.png','',0,0,'80 1798302897772628198','5ac776abbdaed54e4835b79d');
INSERT INTO "images" VALUES(70,'/data/driving/c/65.png','',0,0,'80 1798302897772732914','451154a723fdc50fae23d1bf');
INSERT INTO "images" VALUES(71,'/data/driving/c/66.png','',0,0,'80 1798302897772853072','9738f3621a68026f0c8023fd');
INSERT INTO "images" VALUES(72,'/data/driving/c/67.png','',0,0,'80 1798302897772962926','c4dce2b2161e08c8af20f8bc');
INSERT INTO "images" VALUES(73,'/data/driving/c/68.png','',0,0,'80 1798302897773063966','7f06959f89c8432f2709700f');
INSERT INTO "images" VALUES(74,'/data/driving/c/69.png','',0,0,'80 1798302897773165247','006197a80527106d38c9ecd1');
INSERT INTO "images" VALUES(75,'/data/driving/c/70.png','',0,0,'80 1798302897773264855','e4db4c5fdf595784d5e075da');
INSERT INTO "images" VALUES(76,'/data/driving/c/71.png','',0,0,'80 1798302897773363622','0c8e0dc5b1577ff4efacae9d');
INSERT INTO "images" VALUES(77,'/data/driving/c/72.png','',0,0,'80 1798302897773504572','c34e751c2cce871556be0a0b');
INSERT INTO "images" VALUES(78,'/data/driving/c/73.png','',0,0,'80 1798302897773631792','e6ba90431eadc70de8a8a750');
INSERT INTO "images" VALUES(79,'/data/driving/c/74.png','',0,0,'80 1798302897773737178','e9660adc746033905ae64c42');
INSERT INTO "images" VALUES(80,'/data/driving/c/75.png','',0,0,'80 1798302897773865189','6490fb200d6a39a072a8c2f7');
INSERT INTO "images" VALUES(81,'/data/driving/c/76.png','',0,0,'80 1798302897773981121','fdbf25f70348d401bdaacfb9');
INSERT INTO "images" VALUES(82,'/data/driving/c/77.png','',0,0,'80 1798302897774092698','057163ffc3777b65e46817fc');
INSERT INTO "images" VALUES(83,'/data/driving/c/78.png','',0,0,'80 1798302897774198145','377ff7415513720d87fd3bd3');
INSERT INTO "images" VALUES(84,'/data/driving/c/79.png','',0,0,'80 1798302897774301228','1ab6d9743330032d5472f476');
INSERT INTO "images" VALUES(85,'/data/driving/c/80.png','',0,0,'80 1798302897774402148','0746de18f7026af84986b2aa');
INSERT INTO "images" VALUES(86,'/data/driving/c/81.png','',0,0,'80 1798302897774502808','8e19fd0598aa44345beca75c');
INSERT INTO "images" VALUES(87,'/data/driving/c/82.png','',0,0,'80 1798302897774606162','066e8797fd4d7ae78f8cd739');
INSERT INTO "images" VALUES(88,'/data/driving/c/83.png','',0,0,'80 1798302897774709335','38c1611f68127aa41ec343e4');
INSERT INTO "images" VALUES(89,'/data/driving/c/84.png','',0,0,'80 1798302897774809314','fd91f070010dd1501f69c9a5');
INSERT INTO "images" VALUES(90,'/data/driving/c/85.png','',0,0,'80 1798302897774909954','c7c0fcdd4b287f3fa6596455');
INSERT INTO "images" VALUES(91,'/data/driving/c/86.png','',0,0,'80 1798302897775010834','9dca405b5ddb39b16da11b11');
INSERT INTO "images" VALUES(92,'/data/driving/c/87.png','',0,0,'80 1798302897775113737','ac32ca090505829759b96f51');
INSERT INTO "images" VALUES(93,'/data/driving/c/88.png','',0,0,'80 1798302897775217482','8490acb73d7cd942d62241fa');
INSERT INTO "images" VALUES(94,'/data/driving/c/89.png','',0,0,'80 1798302897775320785','bbd2872fa012ee0be57cf858');
INSERT INTO "images" VALUES(95,'/data/driving/c/90.png','',0,0,'80 1798302897775422226','07508b74f720d8eafa6bab6f');
INSERT INTO "images" VALUES(96,'/data/driving/c/91.png','',0,0,'80 1798302897775522656','7395089ea94c607a482030e5');
INSERT INTO "images" VALUES(97,'/data/driving/c/92.png','',0,0,'80 1798302897775624538','dd6bd7c02bad410c3fe9ddf9');
INSERT INTO "images" VALUES(98,'/data/driving/c/93.png','',0,0,'80 1798302897775821771','f93c0c8c6a6802f61dfec115');
INSERT INTO "images" VALUES(99,'/data/driving/c/94.png','',0,0,'80 1798302897775953097','cc071a47535ea2658b2bfffc');
INSERT INTO "images" VALUES(100,'/data/driving/c/95.png','',0,0,'80 1798302897776063040','3dea864008c5991317e7d4a1');
INSERT INTO "images" VALUES(101,'/data/driving/c/96.png','',0,0,'80 1798302897776168527','24cd8c5fbf85f44c92a9beb8');
INSERT INTO "images" VALUES(102,'/data/driving/c/97.png','',0,0,'80 1798302897776273463','3aec7b9c0109570c22a1eba0');
INSERT INTO "images" VALUES(103,'/data/driving/c/98.png','',0,0,'80 1798302897776376577','f2b0c9eca9c9e0ba119e2d6e');
INSERT INTO "images" VALUES(104,'/data/driving/c/99.png','',0,0,'80 1798302897776480632','8fac224a45281b2f88a4c76e');
INSERT INTO "images" VALUES(105,'/data/driving/c/100.png','',0,0,'80 1798302897776580801','f58974b48409989c41dc8cf4');
INSERT INTO "images" VALUES(106,'/data/driving/c/101.png','',0,0,'80 1798302897776683764','39c0772d0dd7eb47dac2386e');
INSERT INTO "images" VALUES(107,'/data/driving/c/102.png','',0,0,'80 1798302897776803622','258de0693020d33a3f15356d');
INSERT INTO "images" VALUES(108,'/data/driving/c/103.png','',0,0,'80 1798302897776928138','0da1c08e739f77e19f620af6');
INSERT INTO "images" VALUES(109,'/data/driving/c/104.png','',0,0,'80 1798302897777042538','bfdd53b120eb437aa8693a96');
INSERT INTO "images" VALUES(110,'/data/driving/c/105.png','',0,0,'80 1798302897777147655','a11a33f480697fe191bc542e');
INSERT INTO "images" VALUES(111,'/data/driving/c/106.png','',0,0,'80 1798302897777254143','166f14964b90638533d7669e');
INSERT INTO "images" VALUES(112,'/data/driving/c/107.png','',0,0,'80 1798302897777364527','66ee5b26756106108dea38d3');
INSERT INTO "images" VALUES(113,'/data/driving/c/108.png','',0,0,'80 1798302897777473069','f90a04565457fcabc7bb79c4');
INSERT INTO "images" VALUES(114,'/data/driving/c/109.png','',0,0,'80 1798302897777590624','4ff7309bd92efbef829cfdb3');
INSERT INTO "images" VALUES(115,'/data/driving/made/0.png','',0,0,'2323 1798302899631483434','a4f64d3b2f0b66ed5277aed6');
INSERT INTO "images" VALUES(116,'/data/driving/made/1.png','',0,0,'2037 1798302899633513621','ee1c26b02a933544ca97637b');
INSERT INTO "images" VALUES(117,'/data/driving/made/2.png','',0,0,'1932 1798302899634590784','56d122e77087c23e1c0e076c');
INSERT INTO "images" VALUES(118,'/data/driving/made/3.png','',0,0,'2288 1798302899635550243','9b48ac69eec89068fb6d7ba1');
INSERT INTO "images" VALUES(119,'/data/driving/made/4.png','',0,0,'2036 1798302899636502790','7f9ee1df02a5cac2660e16ca');
INSERT INTO "images" VALUES(120,'/data/driving/made/5.png','',0,0,'2014 1798302899637370231','78836a9052ca05bed1c41027');
INSERT INTO "images" VALUES(121,'/data/driving/real/10.png','',0,0,'2259 1798302899645704787','dab5b235809b1fe8a58ad994');
INSERT INTO "images" VALUES(122,'/data/driving/real/11.png','',0,0,'2294 1798302899646584185','111d7a6ee1e38dca1311e09b');
INSERT INTO "images" VALUES(123,'/data/driving/real/12.png','',0,0,'1920 1798302899647362965','7a8c92db9a90616928bcf073');
INSERT INTO "images" VALUES(124,'/data/driving/real/5.png','',0,0,'2014 1798302899639483434','78836a9052ca05bed1c41027');
INSERT INTO "images" VALUES(125,'/data/driving/real/6.png','',0,0,'2183 1798302899641442332','e01ade7ec71529ced7eb355a');
INSERT INTO "images" VALUES(126,'/data/driving/real/7.png','',0,0,'2719 1798302899642359948','7710116d27aa6ed2444ce189');
INSERT INTO "images" VALUES(127,'/data/driving/real/8.png','',0,0,'1786 1798302899643603719','727e561a2285fedad9d4b760');
INSERT INTO "images" VALUES(128,'/data/driving/real/9.png','',0,0,'2375 1798302899644791938','7a8451f718529d3eab665a9b');
INSERT INTO "images" VALUES(129,'/data/driving/f.db-pictures/c97e2646740c2540f2cb1686.png','',0,0,'2313 1798302909051483743','eb1ccc3d96e177caff94511f');
INSERT INTO "images" VALUES(130,'/data/driving/f.db-pictures/28bdafe25d66020fb3d6821e.png','',0,0,'2136 1798302909065414766','4b738ac395c5b5a1c52fb6bb');
INSERT INTO "images" VALUES(131,'/data/driving/f.db-pictures/646e13f6d2fc0bacd64b18a5.png','',0,0,'2313 1798302909068420345','eb1ccc3d96e177caff94511f');
INSERT INTO "images" VALUES(132,'/data/driving/f.db-pictures/6953ee720dc4214a8071215e.png','',0,0,'2153 1798302909071317236','2c0eccb3d34100c7fb80d8f6');
CREATE TABLE job_log (
            job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
            created_at REAL NOT NULL,
            message TEXT NOT NULL,
            notable INTEGER NOT NULL  -- a note for the user, as opposed to a change of stage
        );
INSERT INTO "job_log" VALUES(1,1.79830287334973144526e+09,'starting',0);
INSERT INTO "job_log" VALUES(1,1.79830287894307017321e+09,'loading models',0);
INSERT INTO "job_log" VALUES(1,1.79830288015439653396e+09,'reading vectors',0);
INSERT INTO "job_log" VALUES(1,1.79830288016390538218e+09,'steering',0);
INSERT INTO "job_log" VALUES(1,1.79830289248437237741e+09,'verifying',0);
INSERT INTO "job_log" VALUES(1,1.79830289513156843178e+09,'loading the language model',0);
INSERT INTO "job_log" VALUES(1,1.79830289513298606876e+09,'finding edits',0);
INSERT INTO "job_log" VALUES(1,1.79830289513675785069e+09,'proposing categories',0);
INSERT INTO "job_log" VALUES(1,1.79830289525334334368e+09,'sorting pairs',0);
INSERT INTO "job_log" VALUES(1,1.79830289532292366024e+09,'generating',0);
INSERT INTO "job_log" VALUES(1,1.79830289533049631116e+09,'No more captions about “traffic” fit these edits; using the nearest others.',1);
INSERT INTO "job_log" VALUES(1,1.79830289704392099381e+09,'done',0);
INSERT INTO "job_log" VALUES(2,1.79830289710664677615e+09,'starting',0);
INSERT INTO "job_log" VALUES(2,1.79830289711568617819e+09,'listing images',0);
INSERT INTO "job_log" VALUES(2,1.79830289712265276903e+09,'reading images',0);
INSERT INTO "job_log" VALUES(2,1.79830289715895962716e+09,'done',0);
INSERT INTO "job_log" VALUES(3,1.79830289716700911523e+09,'starting',0);
INSERT INTO "job_log" VALUES(3,1.79830289774276685715e+09,'asking the model',0);
INSERT INTO "job_log" VALUES(3,1.79830289775087714195e+09,'done',0);
INSERT INTO "job_log" VALUES(4,1.79830289778943395615e+09,'starting',0);
INSERT INTO "job_log" VALUES(4,1.79830289782843923563e+09,'reading captions',0);
INSERT INTO "job_log" VALUES(4,1.79830289783266758919e+09,'reading images',0);
INSERT INTO "job_log" VALUES(4,1.79830289787040948864e+09,'reading claims',0);
INSERT INTO "job_log" VALUES(4,1.79830289955632615086e+09,'checking claims',0);
INSERT INTO "job_log" VALUES(4,1.79830289956519174575e+09,'2 of 9 claims are outside the known objects, and need --vlm.',1);
INSERT INTO "job_log" VALUES(4,1.79830289956701254838e+09,'done',0);
INSERT INTO "job_log" VALUES(5,1.79830289959910893438e+09,'starting',0);
INSERT INTO "job_log" VALUES(5,1.79830289960728335373e+09,'reading images',0);
INSERT INTO "job_log" VALUES(5,1.79830289961293339736e+09,'done',0);
INSERT INTO "job_log" VALUES(6,1.79830289965407729151e+09,'starting',0);
INSERT INTO "job_log" VALUES(6,1.79830289969030904769e+09,'listing images',0);
INSERT INTO "job_log" VALUES(6,1.7983028996919944286e+09,'reading images',0);
INSERT INTO "job_log" VALUES(6,1.79830290470038866995e+09,'embedding images',0);
INSERT INTO "job_log" VALUES(6,1.79830290877905583381e+09,'finding neighbours (million pairs)',0);
INSERT INTO "job_log" VALUES(6,1.79830290878739142415e+09,'comparing the sets (million pairs)',0);
INSERT INTO "job_log" VALUES(6,1.79830290879448032384e+09,'placing the images (million pairs)',0);
INSERT INTO "job_log" VALUES(6,1.79830290881297278401e+09,'comparing pixels',0);
INSERT INTO "job_log" VALUES(6,1.79830290892623567578e+09,'done',0);
INSERT INTO "job_log" VALUES(7,1.79830290895247578626e+09,'starting',0);
INSERT INTO "job_log" VALUES(7,1.79830290897548866271e+09,'drawing',0);
INSERT INTO "job_log" VALUES(7,1.79830290907708358763e+09,'done',0);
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
INSERT INTO "jobs" VALUES(1,1,'run','{"count": 4, "steer": "traffic", "corpus": ["/data/driving/captions.txt"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-5e09e2f124f840d3bacbe7501911090e',1,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}, "scrape": {"texts": 12, "candidates": 6, "checked": 6, "engine": "exact", "recall": 1.0, "pairs": [1, 2, 3, 4, 5, 6]}, "categorize": true, "generate": {"batch": 2, "seconds": 1.7017462659998728, "controls": 4, "tried": {"edits": 2, "llm": 2}, "empty_batches": {"edits": 0, "llm": 0}, "wasted": {}, "plan": null, "stopped": "pairs", "steering": {"text": "traffic", "avoid": "", "stray": 0.5}, "editor": {"discarded": ["09b8cc4363", "3a4bd7058e", "4758705daa", "4f33e59b82", "687a0830bc", "86980d01d1", "8b15abe6d4", "96b086eea1", "c32e937f9f", "c47383591d"], "nonsense": {"on \u2192 off": 1}}}}','finding edits',0,2,NULL,'{"texts": 12, "candidates": 6, "checked": 6, "engine": "exact", "recall": 1.0, "categories": [{"id": 2, "name": "Direction", "description": "Up or down.", "size": 4, "failures": 4, "rate": 1.0, "low": 0.2065493117918027, "high": 1.0, "n": 1, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 3, "name": "Who", "description": "Man or woman.", "size": 5, "failures": 5, "rate": 1.0, "low": 0.43850296436068037, "high": 1.0, "n": 3, "named_by": "openai:scripted", "discovered": true, "muted": false}, {"id": 1, "name": "other", "description": "Cases that fit no other group.", "size": 1, "failures": 1, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "named_by": "multimon", "discovered": true, "muted": false}], "control": {"rate": 0.0, "low": 0.0, "high": 0.4898908403969213, "n": 4}, "stopped": "pairs"}',NULL,1.79830287334649968145e+09,1.79830289704382467273e+09);
INSERT INTO "jobs" VALUES(2,1,'images-index','{"pool": ["/data/driving/pool"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-81c81a1ec5c249828d1691d0bebdfe32',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','reading images',0,4,NULL,'{"images": 4, "skipped": 0, "broken": []}',NULL,1.79830289710587334635e+09,1.79830289715887904167e+09);
INSERT INTO "jobs" VALUES(3,1,'images-round','{"topic": "circle"}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',1,'done','command-72f71b5ee95e47bca5f746082d5964b3',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','asking the model',4,4,NULL,'{"topic": {"id": 5, "name": "circle", "expected": null, "size": 2, "failures": 0, "rate": null, "low": 0.0, "high": 1.0, "n": 0, "sample": {"rate": null, "low": 0.0, "high": 1.0, "n": 0}}, "tests": [{"id": 15, "topic": "circle", "expected": null, "source": "adaptive", "sampled": false, "similarity": 0.08332489430904388, "label": null, "labelled_by": null, "guess": null, "note": null, "image": "/data/driving/pool/circle-black.png", "output": "square", "confidence": 0.55, "boxes": []}, {"id": 16, "topic": "circle", "expected": null, "source": "adaptive", "sampled": false, "similarity": 0.014628123492002487, "label": null, "labelled_by": null, "guess": null, "note": null, "image": "/data/driving/pool/square-black.png", "output": "square", "confidence": 0.55, "boxes": []}], "seconds": 0.5408977719998802}',NULL,1.7983028971662945747e+09,1.79830289775077962867e+09);
INSERT INTO "jobs" VALUES(4,1,'captions-audit','{"objects": "/data/driving/c/objects.jsonl", "embeddings": "/data/driving/c/vectors.npy", "table": "/data/driving/cap.jsonl"}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "none", "detector": "none", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-eb80833343e2423186a5dead97e93d9f',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','checking claims',0,1,NULL,'{"findings": [{"id": 6, "name": "handbag \u2190 bus", "description": "mentions a handbag that is not there in 70% of images with a bus, against 0% of the rest", "verdict": null, "text_error": "handbag", "visual_feature": "bus", "rate_with": 0.6956521739130435, "rate_without": 0.0, "n": 23, "with": {"rate": 0.6956521739130435, "low": 0.4913424357121644, "high": 0.8439597563110678, "n": 23}, "without": {"rate": 0.0, "low": 0.0, "high": 0.04228750758302656, "n": 87}, "held_out": {"with": {"rate": 0.75, "low": 0.5050168327029684, "high": 0.8981793257983292, "n": 16}, "without": {"rate": 0.0, "low": 0.0, "high": 0.060171853034227174, "n": 60}}, "p_value": 1.7600345278829867e-10, "kind": "object", "checked_by": "object lists", "feature_by": "object lists", "evidence": ["/data/driving/c/8.png", "/data/driving/c/74.png", "/data/driving/c/73.png", "/data/driving/c/31.png", "/data/driving/c/103.png"]}], "images": 110, "captions": 110, "skipped": 0, "claims": 9, "unchecked": 2, "tested": 4, "broken": []}',NULL,1.79830289778869175905e+09,1.79830289956689405445e+09);
INSERT INTO "jobs" VALUES(5,1,'pope-score','{"images": "/data/driving/c", "questions": "/data/driving/q.jsonl", "answers": "/data/driving/a.jsonl"}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-ac64acc3df1a40a5af99cdb98c140e0d',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','reading images',0,4,NULL,'{"set": 7, "accuracy": 0.5, "precision": 0.5, "recall": 1.0, "f1": 0.6666666666666666, "yes_ratio": 1.0, "false_yes": 1.0, "questions": 4, "unparsed": 0, "intervals": {"accuracy": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "precision": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "recall": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}, "f1": {"rate": 0.6666666666666666, "low": 0.26092852389003723, "high": 0.9188961352428443, "n": 4}, "yes_ratio": {"rate": 1.0, "low": 0.5101091596030786, "high": 1.0, "n": 4}, "false_yes": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}}, "samplings": [], "objects": [{"name": "bus", "accuracy": 0.5, "precision": 0.5, "recall": 1.0, "f1": 0.6666666666666666, "yes_ratio": 1.0, "false_yes": 1.0, "questions": 4, "unparsed": 0, "intervals": {"accuracy": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "precision": {"rate": 0.5, "low": 0.15003898774401986, "high": 0.8499610122559802, "n": 4}, "recall": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}, "f1": {"rate": 0.6666666666666666, "low": 0.26092852389003723, "high": 0.9188961352428443, "n": 4}, "yes_ratio": {"rate": 1.0, "low": 0.5101091596030786, "high": 1.0, "n": 4}, "false_yes": {"rate": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}}}]}',NULL,1.798302899598120451e+09,1.7983028996127495766e+09);
INSERT INTO "jobs" VALUES(6,1,'imageset','{"reference": "/data/driving/real", "train": "/data/driving/real", "generated": ["/data/driving/made"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-b2c43b1dc84f4d8399fbb1da4d4dc1cb',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','comparing pixels',0,6,NULL,'{"id": 9, "kind": "scorecard", "name": "made", "path": "/data/driving/made", "images": 6, "skipped": 0, "reference": "/data/driving/real", "train": "/data/driving/real", "reference_images": 8, "features": "google/siglip-base-patch16-224", "encoder": null, "untrusted": null, "fid": null, "frechet": 0.05835041854228383, "kid": 3.9404080737198005e-06, "cmmd": 0.11252154541176011, "precision": 1.0, "density": 0.9, "recall": 1.0, "coverage": 1.0, "alignment": null, "off_prompt": null, "clipscore": null, "refclipscore": null, "copied": 0.16666666666666666, "failures": ["originality"], "verdicts": {"quality": {"fails": null, "reason": "under 30 images are too few to judge: precision 100% and density 0.9, where real images would get 100% and 1"}, "variety": {"fails": null, "reason": "under 30 images are too few to judge: recall 100% and coverage 100%, where real images would get 100% and 98%"}, "prompt": {"fails": null, "reason": "the set has no prompts; give a table with image and prompt"}, "originality": {"fails": true, "reason": "1 of 6 images repeat one of 8 training images"}}, "intervals": {"precision": {"low": 0.6096657083436265, "high": 1.0, "n": 6}, "density": {"low": 0.56815391931828, "high": 1.23184608068172, "n": 6}, "recall": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "coverage": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "kid": {"low": -2.960593306900401e-05, "high": 3.748674921644361e-05, "n": 6}, "cmmd": {"low": 0.026883253403867186, "high": 0.19815983741965304, "n": 6}, "copied": {"low": 0.030053369411815023, "high": 0.5635028250257673, "n": 6}}, "controls": {"precision": 1.0, "density": 1.0, "recall": 1.0, "coverage": 0.9836829836829837, "kid": 0.0}, "warnings": ["Too few images, so read as rough or too high. They need: Fr\u00e9chet (5,000), KID (100), CMMD (1,000), precision (100), density (100), recall (100), coverage (100)."], "not_measured": [{"metric": "fid", "reason": "the standard Inception weights are not here; add --inception download, or name their file"}, {"metric": "alignment", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "off_prompt", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "clipscore", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "refclipscore", "reason": "the set has no prompts; give a table with image and prompt"}], "copies": [{"id": 37, "kind": "copy", "image": "/data/driving/made/5.png", "source": "/data/driving/real/5.png", "distance": 0.0, "detail": 1.0, "mirrored": false, "cropped": false, "ratio": 0.0, "flagged": true, "set_id": 9, "label": null, "labelled_by": null, "note": null}], "worst": [], "unreal": [], "uncovered": [], "sets": [{"id": 9, "kind": "scorecard", "name": "made", "path": "/data/driving/made", "images": 6, "skipped": 0, "reference": "/data/driving/real", "train": "/data/driving/real", "reference_images": 8, "features": "google/siglip-base-patch16-224", "encoder": null, "untrusted": null, "fid": null, "frechet": 0.05835041854228383, "kid": 3.9404080737198005e-06, "cmmd": 0.11252154541176011, "precision": 1.0, "density": 0.9, "recall": 1.0, "coverage": 1.0, "alignment": null, "off_prompt": null, "clipscore": null, "refclipscore": null, "copied": 0.16666666666666666, "failures": ["originality"], "verdicts": {"quality": {"fails": null, "reason": "under 30 images are too few to judge: precision 100% and density 0.9, where real images would get 100% and 1"}, "variety": {"fails": null, "reason": "under 30 images are too few to judge: recall 100% and coverage 100%, where real images would get 100% and 98%"}, "prompt": {"fails": null, "reason": "the set has no prompts; give a table with image and prompt"}, "originality": {"fails": true, "reason": "1 of 6 images repeat one of 8 training images"}}, "intervals": {"precision": {"low": 0.6096657083436265, "high": 1.0, "n": 6}, "density": {"low": 0.56815391931828, "high": 1.23184608068172, "n": 6}, "recall": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "coverage": {"low": 0.6755924316585924, "high": 1.0, "n": 8}, "kid": {"low": -2.960593306900401e-05, "high": 3.748674921644361e-05, "n": 6}, "cmmd": {"low": 0.026883253403867186, "high": 0.19815983741965304, "n": 6}, "copied": {"low": 0.030053369411815023, "high": 0.5635028250257673, "n": 6}}, "controls": {"precision": 1.0, "density": 1.0, "recall": 1.0, "coverage": 0.9836829836829837, "kid": 0.0}, "warnings": ["Too few images, so read as rough or too high. They need: Fr\u00e9chet (5,000), KID (100), CMMD (1,000), precision (100), density (100), recall (100), coverage (100)."], "not_measured": [{"metric": "fid", "reason": "the standard Inception weights are not here; add --inception download, or name their file"}, {"metric": "alignment", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "off_prompt", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "clipscore", "reason": "the set has no prompts; give a table with image and prompt"}, {"metric": "refclipscore", "reason": "the set has no prompts; give a table with image and prompt"}], "copies": [{"id": 37, "kind": "copy", "image": "/data/driving/made/5.png", "source": "/data/driving/real/5.png", "distance": 0.0, "detail": 1.0, "mirrored": false, "cropped": false, "ratio": 0.0, "flagged": true, "set_id": 9, "label": null, "labelled_by": null, "note": null}], "worst": [], "unreal": [], "uncovered": []}], "comparison_warnings": []}',NULL,1.79830289965317320828e+09,1.79830290892597508432e+09);
INSERT INTO "jobs" VALUES(7,1,'pictures-draw','{"seeds": 1, "controls": 1}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "openai:scripted", "generator_url": "http://127.0.0.1:35407/v1", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-99183949334e4d499df7490ed5b6ee75',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','drawing',4,4,NULL,'{"id": 14, "pictures": 4, "drawn": 4, "refused": 0, "folder": "/data/driving/f.db-pictures"}',NULL,1.7983029089510931969e+09,1.79830290907696628563e+09);
CREATE TABLE kept_queries (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            query TEXT NOT NULL,
            kept INTEGER NOT NULL DEFAULT 0,
            UNIQUE (session_id, query)
        );
CREATE TABLE labels (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,
            labelled_by TEXT,
            created_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
        );
INSERT INTO "labels" VALUES(1,1,'keep','analyst',1.79830289705700874323e+09);
INSERT INTO "labels" VALUES(2,11,'reject','analyst',1.79830289706099176409e+09);
INSERT INTO "labels" VALUES(3,15,'fail','analyst',1.79830289776201391214e+09);
INSERT INTO "labels" VALUES(4,17,'keep','analyst',1.79830289959000635142e+09);
INSERT INTO "labels" VALUES(5,34,'perception','analyst',1.79830289962698078158e+09);
INSERT INTO "labels" VALUES(6,39,'a','analyst',1.79830290909198665626e+09);
INSERT INTO "labels" VALUES(7,12,'off-topic','analyst',1.79830290909798145293e+09);
INSERT INTO "labels" VALUES(8,12,NULL,NULL,1.79830290910498189925e+09);
CREATE TABLE opinions (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,  -- NULL once it is cleared, since an undo may bring it back
            labelled_by TEXT,
            given INTEGER  -- the id of the action that gave it
        );
INSERT INTO "opinions" VALUES(1,1,'keep','analyst',1);
INSERT INTO "opinions" VALUES(11,11,'reject','analyst',NULL);
INSERT INTO "opinions" VALUES(12,12,NULL,NULL,NULL);
INSERT INTO "opinions" VALUES(15,15,'fail','analyst',NULL);
INSERT INTO "opinions" VALUES(17,17,'keep','analyst',NULL);
INSERT INTO "opinions" VALUES(34,34,'perception','analyst',NULL);
INSERT INTO "opinions" VALUES(39,39,'a','analyst',NULL);
INSERT INTO "opinions" VALUES(40,1,'reject','second',NULL);
CREATE TABLE outputs (
            model TEXT NOT NULL, content TEXT NOT NULL, output TEXT NOT NULL, PRIMARY KEY (model, content)
        ) WITHOUT ROWID;
INSERT INTO "outputs" VALUES('ee57b7a1afb3b340aca9a59b','70f028b5636ac83ebd965c9f','["square", 0.55, null, []]');
INSERT INTO "outputs" VALUES('ee57b7a1afb3b340aca9a59b','96a0c538938c457e387cd84a','["square", 0.55, null, []]');
INSERT INTO "outputs" VALUES('ee57b7a1afb3b340aca9a59b','ab4772a6ac80ada9fb9f1044','["square", 0.95, null, []]');
INSERT INTO "outputs" VALUES('ee57b7a1afb3b340aca9a59b','f6a20391c0eb6bd1695096e3','["circle", 0.95, null, []]');
CREATE TABLE pair_tallies (
            finding_id INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
            label TEXT, source TEXT, verified INTEGER, collides INTEGER, is_failure INTEGER,
            n INTEGER NOT NULL, measured INTEGER NOT NULL, total INTEGER NOT NULL, squares INTEGER NOT NULL,
            PRIMARY KEY (finding_id, label, source, verified, collides, is_failure)
        ) WITHOUT ROWID;
INSERT INTO "pair_tallies" VALUES(1,'','scraped',1,1,1,1,1,5200,27040000);
INSERT INTO "pair_tallies" VALUES(2,'','llm',1,1,1,1,0,0,0);
INSERT INTO "pair_tallies" VALUES(2,'','scraped',1,1,1,2,0,0,0);
INSERT INTO "pair_tallies" VALUES(2,'keep','scraped',1,1,1,1,1,5100,26010000);
INSERT INTO "pair_tallies" VALUES(3,'','edits',1,1,1,2,2,11500,66130000);
INSERT INTO "pair_tallies" VALUES(3,'','scraped',1,1,1,2,2,10900,59410000);
INSERT INTO "pair_tallies" VALUES(3,'reject','llm',1,1,1,1,1,6100,37210000);
INSERT INTO "pair_tallies" VALUES(4,'','edits',0,1,0,2,2,12700,80650000);
INSERT INTO "pair_tallies" VALUES(4,'','edits',1,0,0,2,1,6000,36000000);
CREATE TABLE pairs (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            text_a TEXT NOT NULL,
            text_b TEXT NOT NULL,
            different REAL NOT NULL,
            on_domain REAL,
            matters INTEGER,
            flags TEXT NOT NULL,
            edit TEXT
        , severity REAL, collides INTEGER NOT NULL DEFAULT 1, verified INTEGER NOT NULL DEFAULT 1, origin_a TEXT, origin_b TEXT);
INSERT INTO "pairs" VALUES(1,'A bus is going up the hill.','A bus is going down the hill.',0.995434582233429,4.58665472852844646745e-01,NULL,'','up → down',0.51,1,1,'{"columns": {"image": "0.jpg", "video": "v1"}, "photo": ["/photos/0.jpg", "", 0, 0]}',NULL);
INSERT INTO "pairs" VALUES(2,'A passenger is getting on the train.','A passenger is getting off the train.',9.96685564517974853515e-01,2.09794780712811823608e-01,NULL,'','on → off',0.52,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(3,'A woman is walking up the stairs.','A woman is walking down the stairs.',0.996439516544342,3.40186931242517504037e-02,NULL,'','up → down',NULL,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(4,'A boy is flying a kite on the beach.','A girl is flying a kite on the beach.',9.98622655868530273437e-01,2.38812622206592793661e-02,NULL,'','boy → girl',0.54,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(5,'A man is slicing bread in a small kitchen.','A woman is slicing bread in a small kitchen.',9.98626589775085449218e-01,2.11750890605469192784e-02,NULL,'','man → woman',0.55,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(6,'A cat climbs up a tall tree in the garden.','A cat climbs down a tall tree in the garden.',0.997432291507721,7.19311447488539187911e-03,NULL,'','up → down',NULL,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(7,'A woman is walking up the stairs.','A man is walking up the stairs.',9.98296558856964111328e-01,5.56802977956616443333e-02,1,'','woman → man',5.70000000000000062172e-01,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(8,'A woman is walking down the stairs.','A man is walking down the stairs.',9.98105168342590332031e-01,0.0342028036397665,1,'','woman → man',0.58,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(9,'A woman is walking up the stairs.','A teapot is walking up the stairs.',6.50442481040954589843e-01,0.0507377707227678,NULL,'',NULL,NULL,0,1,NULL,NULL);
INSERT INTO "pairs" VALUES(10,'A woman is walking down the stairs.','A zebra is walking down the stairs.',0.987266480922699,4.04125260106599770715e-02,NULL,'',NULL,0.6,0,1,NULL,NULL);
INSERT INTO "pairs" VALUES(11,'Tram 8246-0 is going up the hill.','Tram 8246-0 is going down the hill.',9.96934413909912109375e-01,3.84917659815564305869e-01,1,'','up → down',0.61,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(12,'Tram 4436-0 is going up the hill.','Tram 4436-0 is going down the hill.',9.96902763843536376953e-01,2.66481439095334227129e-01,1,'','up → down',NULL,1,1,NULL,NULL);
INSERT INTO "pairs" VALUES(13,'Tram 8246-0 is going up the hill.','Tram 8246-0 is horse up the hill.',1.84978893958032131195e-03,3.16657469875850028362e-01,NULL,'',NULL,0.63,1,0,NULL,NULL);
INSERT INTO "pairs" VALUES(14,'Tram 4436-0 is going up the hill.','Tram 4436-0 is zebra up the hill.',1.12580403219908475875e-03,2.79445620623190504883e-01,NULL,'',NULL,0.64,1,0,NULL,NULL);
CREATE TABLE photo_trials (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            photo_name TEXT NOT NULL,  -- as its table has it
            picture TEXT NOT NULL,
            caption TEXT NOT NULL,
            edited TEXT NOT NULL,
            edit TEXT NOT NULL
        , content TEXT, support INTEGER NOT NULL DEFAULT 1);
INSERT INTO "photo_trials" VALUES(42,'0.jpg','["/photos/0.jpg", "", 0, 0]','A man walks up the stairs.','A man walks down the stairs.','up → down',NULL,1);
INSERT INTO "photo_trials" VALUES(43,'1.jpg','["/photos/1.jpg", "", 0, 0]','A man walks down the stairs.','A man walks up the stairs.','down → up',NULL,1);
CREATE TABLE pool (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            position INTEGER NOT NULL,  -- among the input records, skipped ones included
            image_id INTEGER NOT NULL,
            label TEXT,
            class_index INTEGER,
            UNIQUE (session_id, position)
        );
INSERT INTO "pool" VALUES(1,0,1,NULL,NULL);
INSERT INTO "pool" VALUES(1,1,2,NULL,NULL);
INSERT INTO "pool" VALUES(1,2,3,NULL,NULL);
INSERT INTO "pool" VALUES(1,3,4,NULL,NULL);
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT);
INSERT INTO "preferences" VALUES('spelling of analyst','analyst');
INSERT INTO "preferences" VALUES('spelling of second','second');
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
INSERT INTO "probes" VALUES(33,'1','Is there a bus in the image?','[5]','["yes"]','yes','yes','{"image": "0.png", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(34,'2','Is there a bus in the image?','[6]','["no"]','yes','yes','{"image": "1.png", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(35,'3','Is there a bus in the image?','[7]','["yes"]','yes','yes','{"image": "2.png", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(36,'4','Is there a bus in the image?','[8]','["no"]','yes','yes','{"image": "3.png", "object": "bus", "sampling": ""}');
CREATE TABLE provenance (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            value TEXT NOT NULL,
            UNIQUE (session_id, kind, value)
        );
INSERT INTO "provenance" VALUES(1,'model','{"role": "encoder", "name": "google/siglip-base-patch16-224", "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "verifier", "name": "cross-encoder/nli-deberta-v3-xsmall", "revision": "a150876415327c80daeff35ca6f68f5ed8cf5c24"}');
INSERT INTO "provenance" VALUES(1,'corpus','{"sources": ["/data/driving/captions.txt"], "texts": 12, "sha256": "0904deb001d90bb44bbbd5f65fe3343000c6c4f9d8fcc88e7c086390afa3e360", "embeddings_sha256": null}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "reference", "name": "sentence-transformers/all-MiniLM-L6-v2", "revision": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "language model", "name": "openai:scripted", "revision": "http://127.0.0.1:35407/v1"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "propose_categories", "sha256": "090a73d0f2ccc2b81341a8f48ffc249b07794dad7fcc1fdbc492076cc92ad171"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "assign_pairs", "sha256": "22f3e5b22a60b98d17e2f79bd07351127b19fc88e63425483407adc3ce20882f"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "fluency", "name": "HuggingFaceTB/SmolLM2-135M-Instruct", "revision": "12fd25f77366fa6b3b4b768ec3050bf629380bac"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "judge_difference", "sha256": "612b51377ce81fb4c3d546d991478bcbf8c9541139fafaf5d082377f7210e393"}');
INSERT INTO "provenance" VALUES(1,'steering','{"text": "traffic", "avoid": "", "stray": 0.5}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "write_pairs", "sha256": "b22b91e86ac916b3ac733d77ca2f45abce5fd8d38fbcf2f2babd66cfb20012e5"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "run", "arguments": {"column": null, "encoding": "utf-8", "embeddings": null, "threshold": 0.9, "top": 150, "steer": "traffic", "engine": "auto", "avoid": "", "stray": 0.5, "count": 4, "category": [], "source": "both", "max_tokens": 0, "max_seconds": 0, "judged": null, "corpus": ["/data/driving/captions.txt"]}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'pool','{"sources": ["/data/driving/pool"], "images": 4, "digest": "0c6ad2c58a3860fa745ab1a5", "encoder": "google/siglip-base-patch16-224", "embeddings": null, "embeddings_stamp": null}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "image encoder", "name": "google/siglip-base-patch16-224", "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "images-index", "arguments": {"column": null, "encoding": "utf-8", "embeddings": null, "pool": ["/data/driving/pool"]}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "model under test", "name": "python:/data/driving/mine.py:look", "revision": "17b8c84ca8bd800513d195a1339b6653d0a20e32e7c86d2f274b55953a4a5936"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "images-round", "arguments": {"expected": null, "count": 20, "topic": "circle"}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "captions-audit", "arguments": {"images": null, "column": null, "encoding": "utf-8", "objects": "/data/driving/c/objects.jsonl", "references": null, "synonyms": null, "embeddings": "/data/driving/c/vectors.npy", "focus": "", "min_rate": 0.1, "min_cases": 4, "alpha": 0.05, "top": 10, "table": "/data/driving/cap.jsonl"}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "none", "detector": "none", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "pope-score", "arguments": {"parser": "strict", "images": "/data/driving/c", "encoding": "utf-8", "questions": "/data/driving/q.jsonl", "answers": "/data/driving/a.jsonl"}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "image features", "name": "google/siglip-base-patch16-224", "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "imageset", "arguments": {"reference": "/data/driving/real", "train": "/data/driving/real", "features": "encoder", "set_embeddings": [], "reference_embeddings": null, "train_embeddings": null, "column": null, "encoding": "utf-8", "top": 50, "generated": ["/data/driving/made"]}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "generator", "name": "openai:scripted", "revision": "http://127.0.0.1:35407/v1"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "pictures-draw", "arguments": {"seeds": 1, "controls": 1, "steps": null, "guidance": null, "size": null, "out": null}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "llm_timeout": 180.0, "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "openai:scripted", "generator_url": "http://127.0.0.1:35407/v1", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 10.0, "theme": "textual-dark", "graphics": "auto"}}');
CREATE TABLE search_figures (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            model TEXT NOT NULL,
            revision TEXT NOT NULL,
            finding_id INTEGER,      -- NULL for all categories together
            category TEXT NOT NULL,  -- as the set's document calls it
            figures TEXT NOT NULL
        );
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
CREATE TABLE search_sets (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            set_key TEXT NOT NULL,
            document TEXT NOT NULL,
            UNIQUE (session_id, set_key)
        );
CREATE TABLE session_values (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (session_id, name)
        );
INSERT INTO "session_values" VALUES(1,'device','"cpu"');
INSERT INTO "session_values" VALUES(1,'last scrape','{"terms": "f6ad2bb2cef0cb5ce99b4628", "floor": 0.9385105967521667, "seen": "eakvawQklpLatfRVrMckzIbwhogpp9nvGeXxsgUGO4/BtmJ9xZofPuB3v32yHJjK", "confirmed": [[-3736642247820266022, 0.995434582233429, true], [-8125894481113127655, 0.9966855645179749, true], [-7884074496268719751, 0.996439516544342, true], [-3848294328648632352, 0.9986226558685303, true], [4476466727632418497, 0.9986265897750854, true], [-1163715231872520058, 0.997432291507721, true]], "failed": []}');
INSERT INTO "session_values" VALUES(1,'calibration','{"cosines": [[4.0, 0.8941662907600403], [4.0, 0.9625155925750732], [4.5, 0.8827800750732422], [5.0, 0.9364413022994995], [5.0, 0.9027078747749329], [8.0, 0.9877215623855591], [8.0, 0.990492045879364], [8.0, 0.9852251410484314], [8.0, 0.8919532299041748], [9.0, 0.9666229486465454], [11.5, 0.9266377687454224], [12.0, 0.9836514592170715], [12.0, 0.9461519718170166], [12.0, 0.8569202423095703], [12.0, 0.8919025659561157], [14.0, 0.9712911248207092], [18.0, 0.9908444285392761], [19.0, 0.9587342143058777], [19.0, 0.9493252038955688], [19.0, 0.9015606641769409], [20.0, 0.7825151681900024]], "source": "bundled, model-written", "digest": "776f34e56b583247f433bc48"}');
INSERT INTO "session_values" VALUES(1,'steering_texts','["traffic"]');
INSERT INTO "session_values" VALUES(1,'pool','{"sources": ["/data/driving/pool"], "images": 4, "digest": "0c6ad2c58a3860fa745ab1a5", "encoder": "google/siglip-base-patch16-224", "embeddings": null, "embeddings_stamp": null}');
INSERT INTO "session_values" VALUES(1,'audit','{"arguments": {"table": "/data/driving/cap.jsonl", "images": null, "column": null, "encoding": "utf-8", "objects": "/data/driving/c/objects.jsonl", "references": null, "synonyms": null, "embeddings": "/data/driving/c/vectors.npy", "focus": "", "min_rate": 0.1, "min_cases": 4, "alpha": 0.05, "top": 10}, "settings": {"detector": "none", "vlm": "none", "llm_url": "http://127.0.0.1:35407/v1", "encoder": "google/siglip-base-patch16-224"}, "images": 110, "captions": 110, "skipped": 0, "claims": 9, "unchecked": 2, "tested": 4}');
INSERT INTO "session_values" VALUES(1,'settings','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "min_similarity": 0.88, "min_different": 0.5, "llm": "openai:scripted", "llm_url": "http://127.0.0.1:35407/v1", "model": "python:/data/driving/mine.py:look", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "generator": "openai:scripted", "generator_url": "http://127.0.0.1:35407/v1"}');
INSERT INTO "session_values" VALUES(1,'harm runs','[{"model": "google/siglip-base-patch16-224", "table": "/photos/captions.csv", "images": null, "image_embeddings": null, "photos": 2, "unanswered": 0, "two_photo": {"text": null, "image": null, "group": null, "outranked": null, "n": 0, "intervals": {"text": [0, 1], "image": [0, 1], "group": [0, 1], "outranked": [0, 1]}}}]');
CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            corpus_id INTEGER REFERENCES corpora,
            revision INTEGER NOT NULL DEFAULT 0,  -- grows with every change that a screen should show
            created_at REAL NOT NULL,
            used_at REAL NOT NULL
        );
INSERT INTO "sessions" VALUES(1,'driving',1,106,1.79830287334427547452e+09,1.79872082414665102959e+09);
CREATE TABLE set_cases (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER,      -- NULL for a text
            neighbour_id INTEGER,  -- the nearest image of the other set
            texts TEXT NOT NULL,
            details TEXT NOT NULL
        );
INSERT INTO "set_cases" VALUES(37,120,124,'[]','{"distance": 0.0, "detail": 1.0, "mirrored": false, "cropped": false, "ratio": 0.0}');
INSERT INTO "set_cases" VALUES(38,129,NULL,'["A bus is going up the hill.", "A giraffe is going up the hill."]','{"drawn": "a", "seed": "1527406164"}');
INSERT INTO "set_cases" VALUES(39,130,NULL,'["A bus is going up the hill.", "A giraffe is going up the hill."]','{"drawn": "b", "seed": "1527406164"}');
INSERT INTO "set_cases" VALUES(40,131,NULL,'["A bus is going up the hill.", "A bus is going down the hill."]','{"drawn": "a", "seed": "20990335"}');
INSERT INTO "set_cases" VALUES(41,132,NULL,'["A bus is going up the hill.", "A bus is going down the hill."]','{"drawn": "b", "seed": "20990335"}');
CREATE TABLE set_trials (
            set_key TEXT NOT NULL,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            finding_id INTEGER NOT NULL,
            UNIQUE (case_id, set_key)
        );
INSERT INTO "set_trials" VALUES('08b8ee3b2',42,2);
INSERT INTO "set_trials" VALUES('08b8ee3b2',43,2);
CREATE TABLE tallies (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT, finding_id INTEGER, source TEXT, is_failure INTEGER, hidden INTEGER, label TEXT,
            n INTEGER NOT NULL,
            PRIMARY KEY (session_id, tool, finding_id, source, is_failure, hidden, label)
        ) WITHOUT ROWID;
INSERT INTO "tallies" VALUES(1,'captions',6,'with',1,0,'',15);
INSERT INTO "tallies" VALUES(1,'captions',6,'with',1,0,'keep',1);
INSERT INTO "tallies" VALUES(1,'images',5,'adaptive',0,0,'',1);
INSERT INTO "tallies" VALUES(1,'images',5,'adaptive',0,0,'fail',1);
INSERT INTO "tallies" VALUES(1,'pairs',0,'scraped',1,0,'',0);
INSERT INTO "tallies" VALUES(1,'pairs',1,'scraped',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',2,'llm',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',2,'llm',1,0,'off-topic',0);
INSERT INTO "tallies" VALUES(1,'pairs',2,'scraped',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',2,'scraped',1,0,'keep',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'edits',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',3,'llm',1,0,'',0);
INSERT INTO "tallies" VALUES(1,'pairs',3,'llm',1,0,'reject',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'scraped',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',4,'edits',0,1,'',4);
INSERT INTO "tallies" VALUES(1,'photos',0,'edits',0,0,'',0);
INSERT INTO "tallies" VALUES(1,'photos',2,'edits',0,0,'',0);
INSERT INTO "tallies" VALUES(1,'photos',2,'edits',0,1,'',1);
INSERT INTO "tallies" VALUES(1,'photos',2,'edits',0,2,'',0);
INSERT INTO "tallies" VALUES(1,'photos',2,'edits',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'probes',8,'probe',0,1,'',2);
INSERT INTO "tallies" VALUES(1,'probes',8,'probe',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'probes',8,'probe',1,0,'perception',1);
INSERT INTO "tallies" VALUES(1,'probes',8,'unasked',0,1,'',0);
INSERT INTO "tallies" VALUES(1,'sets',13,'copy',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'sets',15,'drawn',0,0,'',1);
INSERT INTO "tallies" VALUES(1,'sets',15,'drawn',0,0,'a',1);
INSERT INTO "tallies" VALUES(1,'sets',16,'drawn',0,0,'',2);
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
INSERT INTO "trial_outcomes" VALUES(42,'08b8ee3b2','google/siglip-base-patch16-224','',1.0,0.5,-0.01);
INSERT INTO "trial_outcomes" VALUES(43,'08b8ee3b2','google/siglip-base-patch16-224','',0.0,0.5,0.02);
CREATE TABLE verdicts (key TEXT PRIMARY KEY, contradiction REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES('0000d6b1e54a2f488fd11b75',9.96934413909912109375e-01);
INSERT INTO "verdicts" VALUES('03d558e787e3049783da8925',9.98296558856964111328e-01);
INSERT INTO "verdicts" VALUES('06b24206369cc5e57e25d018',9.99072551727294921875e-01);
INSERT INTO "verdicts" VALUES('12d29b608c01675bf7beb2e0',9.98626589775085449218e-01);
INSERT INTO "verdicts" VALUES('17848feced3bfdc301b4f4bf',9.99026775360107421875e-01);
INSERT INTO "verdicts" VALUES('30c618efcafe92caa311e279',6.50442481040954589843e-01);
INSERT INTO "verdicts" VALUES('3b5e698734458ed60ed74459',9.98105168342590332031e-01);
INSERT INTO "verdicts" VALUES('57590638cecb75974ee711ec',9.98686611652374267578e-01);
INSERT INTO "verdicts" VALUES('5e119c417e426ac6b2c44335',9.9868112802505493164e-01);
INSERT INTO "verdicts" VALUES('6d239bab4354bf5f4f9ce9d3',0.998083233833313);
INSERT INTO "verdicts" VALUES('7f22a13eea50d3ca79c6f6ed',9.98832523822784423828e-01);
INSERT INTO "verdicts" VALUES('87cc003805ebee8efec2b5c5',9.98934686183929443359e-01);
INSERT INTO "verdicts" VALUES('890476afd4692fa7cef667df',0.995434582233429);
INSERT INTO "verdicts" VALUES('8b41ce37db948075e348d722',9.97247278690338134765e-01);
INSERT INTO "verdicts" VALUES('8b4b60ad387e751a1ede6838',9.97999131679534912109e-01);
INSERT INTO "verdicts" VALUES('8bac850ad1af3b9c9ce0d389',9.91825103759765625e-01);
INSERT INTO "verdicts" VALUES('9e6d243d93a624b1085b0b10',9.98377084732055664062e-01);
INSERT INTO "verdicts" VALUES('9e7a70464e4731225e94bde3',9.98622655868530273437e-01);
INSERT INTO "verdicts" VALUES('a9283827ef841d411036798c',0.987266480922699);
INSERT INTO "verdicts" VALUES('a934010ffc73df4a68a2c48f',1.84978893958032131195e-03);
INSERT INTO "verdicts" VALUES('aad00e8b29f76b95bdd9b855',1.12580403219908475875e-03);
INSERT INTO "verdicts" VALUES('b5acb01857acfa5238cf27b1',0.997432291507721);
INSERT INTO "verdicts" VALUES('d186d0d7cae42332859e54f2',2.12882205843925476074e-01);
INSERT INTO "verdicts" VALUES('d6add32e3c1d89ee83da814d',0.996439516544342);
INSERT INTO "verdicts" VALUES('d852d6924192dbea1ef75e05',9.96902763843536376953e-01);
INSERT INTO "verdicts" VALUES('de24d9870fb383c9f32920f1',9.96685564517974853515e-01);
INSERT INTO "verdicts" VALUES('ebe205f030844e8579a835a5',2.56673306226730346679e-01);
INSERT INTO "verdicts" VALUES('f0f4327062da6d96fa99c2c5',9.98037755489349365234e-01);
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
CREATE INDEX opinions_by_case ON opinions (case_id, given);
CREATE TRIGGER latest_opinion AFTER UPDATE OF label ON opinions BEGIN
            UPDATE cases SET (label, labelled_by) = (
                SELECT label, labelled_by FROM opinions WHERE case_id = new.case_id AND label IS NOT NULL
                ORDER BY given DESC, id DESC LIMIT 1)
            WHERE id = new.case_id;
        END;
CREATE INDEX pool_by_image ON pool (session_id, image_id);
CREATE INDEX trials_by_caption ON photo_trials (caption, edited);
CREATE INDEX search_figures_by_set ON search_figures (session_id, set_key);
CREATE INDEX search_marks_by_query ON search_marks (session_id, query);
CREATE TRIGGER pair_tally_insert AFTER INSERT ON pairs BEGIN
            
        INSERT INTO pair_tallies
        SELECT cases.finding_id, coalesce(cases.label, ''), cases.source, new.verified, new.collides,
               cases.is_failure, 1, 1 * (new.severity IS NOT NULL),
               1 * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER), 1 * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER) * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER)
        FROM cases WHERE id = new.case_id AND cases.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;
        END;
CREATE TRIGGER pair_tally_update AFTER UPDATE OF severity, collides, verified ON pairs BEGIN
            
        INSERT INTO pair_tallies
        SELECT cases.finding_id, coalesce(cases.label, ''), cases.source, old.verified, old.collides,
               cases.is_failure, -1, -1 * (old.severity IS NOT NULL),
               -1 * CAST(round(coalesce(old.severity, 0) * 10000) AS INTEGER), -1 * CAST(round(coalesce(old.severity, 0) * 10000) AS INTEGER) * CAST(round(coalesce(old.severity, 0) * 10000) AS INTEGER)
        FROM cases WHERE id = old.case_id AND cases.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;
            
        INSERT INTO pair_tallies
        SELECT cases.finding_id, coalesce(cases.label, ''), cases.source, new.verified, new.collides,
               cases.is_failure, 1, 1 * (new.severity IS NOT NULL),
               1 * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER), 1 * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER) * CAST(round(coalesce(new.severity, 0) * 10000) AS INTEGER)
        FROM cases WHERE id = new.case_id AND cases.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;
        END;
CREATE TRIGGER pair_tally_move AFTER UPDATE OF finding_id, label, source, is_failure ON cases BEGIN
            
        INSERT INTO pair_tallies
        SELECT old.finding_id, coalesce(old.label, ''), old.source, pairs.verified, pairs.collides,
               old.is_failure, -1, -1 * (pairs.severity IS NOT NULL),
               -1 * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER), -1 * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER) * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER)
        FROM pairs WHERE case_id = old.id AND old.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;
            
        INSERT INTO pair_tallies
        SELECT new.finding_id, coalesce(new.label, ''), new.source, pairs.verified, pairs.collides,
               new.is_failure, 1, 1 * (pairs.severity IS NOT NULL),
               1 * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER), 1 * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER) * CAST(round(coalesce(pairs.severity, 0) * 10000) AS INTEGER)
        FROM pairs WHERE case_id = new.id AND new.finding_id IS NOT NULL
        ON CONFLICT DO UPDATE SET n = n + excluded.n, measured = measured + excluded.measured,
            total = total + excluded.total, squares = squares + excluded.squares;
        END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',7);
INSERT INTO "sqlite_sequence" VALUES('cases',43);
INSERT INTO "sqlite_sequence" VALUES('findings',16);
INSERT INTO "sqlite_sequence" VALUES('actions',10);
INSERT INTO "sqlite_sequence" VALUES('images',132);
INSERT INTO "sqlite_sequence" VALUES('harm_runs',1);
COMMIT;
