-- Jobs of release 0.1.0, stopped halfway, on the tests' model-written captions and drawn images.
-- Never edit or regenerate it. stopped.py explains the placeholders.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'multimon','first_schema','2026-12-27 08:00:25.323856+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'multimon','images','2026-12-27 08:00:25.328409+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'multimon','captions_and_probes','2026-12-27 08:00:25.334745+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'multimon','sets','2026-12-27 08:00:25.337154+00:00');
CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            description TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "actions" VALUES(1,1,'keep 1',0);
CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            steer TEXT,
            tried INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            on_domain INTEGER
        );
INSERT INTO "batches" VALUES(1,1,'traffic',7,7,7);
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
INSERT INTO "calls" VALUES(1,1,2,'35e631579bda984fecf51aa7','openai:scripted','propose_categories','[{"role": "system", "content": "You analyse the mistakes of a text encoder that image models are built on."}, {"role": "user", "content": "The two captions on each line describe different pictures, yet the encoder gives them nearly the same vector.\n\nA passenger is getting on the train. / A passenger is getting off the train.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\nA bus is going up the hill. / A bus is going down the hill.\nA horse is walking across a green field. / A horse is running across a green field.\nTwo cars wait at a traffic light in the rain. / Three cars wait at a traffic light in the rain.\nA man is parking a silver car on the street. / A woman is parking a silver car on the street.\n\nName the general kinds of difference that the encoder overlooks, at most 12 of them. A kind is about how the captions differ, not about their subject, and should cover several lines. Give each a name of one to three words, and a description from which someone could write more such pairs.\n\nAnswer with a JSON list and nothing else: [{\"name\": \"...\", \"description\": \"...\"}]"}]','```json
[{"name": "Direction", "description": "Up or down."}, {"name": "Who", "description": "Man or woman."}]
```',283,28,311,0,1.79835846028139853484e+09);
INSERT INTO "calls" VALUES(2,1,2,'ddc73cc2729c6bfc3202ff22','openai:scripted','assign_pairs','[{"role": "system", "content": "You sort pairs of captions by the way in which they differ."}, {"role": "user", "content": "The kinds of difference:\n- Direction: Up or down.\n- Who: Man or woman.\n\nThe pairs:\n1. A bus is going up the hill. / A bus is going down the hill.\n2. A horse is walking across a green field. / A horse is running across a green field.\n3. Two cars wait at a traffic light in the rain. / Three cars wait at a traffic light in the rain.\n4. A passenger is getting on the train. / A passenger is getting off the train.\n5. A man is parking a silver car on the street. / A woman is parking a silver car on the street.\n6. A boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\nGive every pair the name of the one kind that fits its main difference, or \"other\" if none does.\n\nAnswer with a JSON list and nothing else: [{\"pair\": 1, \"category\": \"...\"}]"}]','[{"pair": 1, "category": "Direction"}, {"pair": 2, "category": "other"}, {"pair": 3, "category": "other"}, {"pair": 4, "category": "other"}, {"pair": 5, "category": "Who"}, {"pair": 6, "category": "other"}]',227,51,278,0,1.79835846032502293589e+09);
INSERT INTO "calls" VALUES(3,1,2,'082cccbc37c2cd8a6f3eaf1e','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A police car speeds down a narrow road at night. / A police car speeds up a narrow road at night."}]','Yes.',248,1,249,0,1.79835846861217212673e+09);
INSERT INTO "calls" VALUES(4,1,2,'8fe5263d9f47eb3e9a763014','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A cyclist rides down a street full of cars. / A cyclist rides up a street full of cars."}]','Yes.',246,1,247,0,1.79835846861604142189e+09);
INSERT INTO "calls" VALUES(5,1,2,'e9070e050510462bdca7e0c7','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: Two buses are stopped at a busy junction. / Three buses are stopped at a busy junction."}]','Yes.',246,1,247,0,1.79835846862301111225e+09);
INSERT INTO "calls" VALUES(6,1,2,'bc7cef0935d734e7dd8ccf64','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A pedestrian is walking between cars on a city street. / A pedestrian is running between cars on a city street."}]','Yes.',252,1,253,0,1798358468.62546);
INSERT INTO "calls" VALUES(7,1,2,'525fe60b8be4a52fa61efe09','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A truck is driving up a steep mountain road. / A truck is driving down a steep mountain road."}]','Yes.',247,1,248,0,1.79835846862662672995e+09);
INSERT INTO "calls" VALUES(8,1,2,'3b21ab36b0d196e6755e52b4','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A man is steering a taxi through heavy traffic. / A woman is steering a taxi through heavy traffic."}]','Yes.',249,1,250,0,1.79835846862960457804e+09);
INSERT INTO "calls" VALUES(9,1,2,'cdc56b2b7482e5e27124ef95','openai:scripted','judge_difference','[{"role": "system", "content": "Someone builds a vision system for a given field. You decide whether confusing two scenes could make that system act wrongly. Answer yes or no."}, {"role": "user", "content": "Field: hospital care\nScenes: A patient lies on the bed. / A patient lies under the bed."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: hospital care\nScenes: A nurse with a blue pen checks a chart. / A nurse with a black pen checks a chart."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Two boys play chess. / Two girls play chess."}, {"role": "assistant", "content": "no"}, {"role": "user", "content": "Field: crop farming\nScenes: Rows of wilted corn in a field. / Rows of healthy corn in a field."}, {"role": "assistant", "content": "yes"}, {"role": "user", "content": "Field: traffic\nScenes: A boy is crossing the road in front of a bus. / A girl is crossing the road in front of a bus."}]','Yes.',247,1,248,0,1.79835846863268256187e+09);
INSERT INTO "calls" VALUES(10,1,2,'30df810fb2e682b13941999d','openai:scripted','write_pairs','[{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Who\nMan or woman.\n\nPairs of this kind that are wanted:\nA man is parking a silver car on the street. / A woman is parking a silver car on the street.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\n\nWrite 4 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA man is steering a taxi through heavy traffic.\nA boy is crossing the road in front of a bus.\nA cyclist rides down a street full of cars.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}]','[{"a": "Tram 5815-0 is going up the hill.", "b": "Tram 5815-0 is going down the hill."}, {"a": "Tram 5815-1 is going up the hill.", "b": "Tram 5815-1 is going down the hill."}, {"a": "Tram 5815-2 is going up the hill.", "b": "Tram 5815-2 is going down the hill."}, {"a": "Tram 5815-3 is going up the hill.", "b": "Tram 5815-3 is going down the hill."}]',282,88,370,0,1.79835847051192641255e+09);
INSERT INTO "calls" VALUES(11,2,3,'@KEY["openai:eye", "@SERVER@", "Is there a dog in the image?", ["956488e2e47ac20a412193a3"], 300]@','openai:eye','ask_yes_no','[{"role": "user", "content": "@FOLDER@/images/0.bmp\nIs there a dog in the image?"}]','No',NULL,NULL,412,0,1.79835848018588280675e+09);
INSERT INTO "calls" VALUES(12,2,3,'@KEY["openai:eye", "@SERVER@", "Is there a bus in the image?", ["956488e2e47ac20a412193a3"], 300]@','openai:eye','ask_yes_no','[{"role": "user", "content": "@FOLDER@/images/0.bmp\nIs there a bus in the image?"}]','Yes',NULL,NULL,412,0,1.79835848018937635422e+09);
INSERT INTO "calls" VALUES(13,2,3,'@KEY["openai:eye", "@SERVER@", "Is there a bus in the image?", ["bfdb99b4e6d04ea104e995a7"], 300]@','openai:eye','ask_yes_no','[{"role": "user", "content": "@FOLDER@/images/1.bmp\nIs there a bus in the image?"}]','Yes',NULL,NULL,412,0,1.79835848019243860242e+09);
INSERT INTO "calls" VALUES(14,2,3,'@KEY["openai:eye", "@SERVER@", "Is there a dog in the image?", ["bfdb99b4e6d04ea104e995a7"], 300]@','openai:eye','ask_yes_no','[{"role": "user", "content": "@FOLDER@/images/1.bmp\nIs there a dog in the image?"}]','No',NULL,NULL,412,0,1.79835848019664645194e+09);
INSERT INTO "calls" VALUES(15,2,3,'@KEY["openai:eye", "@SERVER@", "Is there a bus in the image?", ["68fefebf5843949a7d72247e"], 300]@','openai:eye','ask_yes_no','[{"role": "user", "content": "@FOLDER@/images/2.bmp\nIs there a bus in the image?"}]','Yes',NULL,NULL,412,0,1.79835848020298194886e+09);
INSERT INTO "calls" VALUES(16,3,4,'@KEY["openai:eye", "@SERVER@", "Describe this image in one sentence.", ["956488e2e47ac20a412193a3"], 120]@','openai:eye','caption','[{"role": "user", "content": "@FOLDER@/images/0.bmp\nDescribe this image in one sentence."}]','A plain colour.',254,3,257,0,1.79835849059936571121e+09);
INSERT INTO "calls" VALUES(17,3,4,'@KEY["openai:eye", "@SERVER@", "Describe this image in one sentence.", ["86b5613003bf16d73c6bc541"], 120]@','openai:eye','caption','[{"role": "user", "content": "@FOLDER@/images/3.bmp\nDescribe this image in one sentence."}]','A plain colour.',253,3,256,0,1.79835849060458660125e+09);
CREATE TABLE caption_errors (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER NOT NULL,
            image_name TEXT NOT NULL,
            caption TEXT NOT NULL,
            places TEXT NOT NULL,  -- of the sentence and of the claim, in characters
            checked_by TEXT NOT NULL
        );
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
INSERT INTO "cases" VALUES(1,1,'pairs','09b8cc4363eb123711a81af4','7e7b00358d23b1b2ce71d0b0','scraped','traffic',2,9.92580294609069824218e-01,1,0,1.45866584283596956161e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(2,1,'pairs','961a3add22cc0bab5ad61dae','7607810dce597b7bfac3ba6b','scraped','traffic',2,9.18436944484710693359e-01,1,0,3.84911407297773555669e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,1,'pairs','c32e937f9fb0e52435ee202a','a1ab0a2df05817ec515dcf42','scraped','traffic',2,9.82257366180419921875e-01,1,0,1.20979494540141740976e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(4,1,'pairs','814fe0a782c8059336176553','ad2809ab00058ee0ca28fc66','scraped','traffic',2,9.26139473915100097656e-01,1,0,1.22914412995285,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(5,1,'pairs','6a56564012f54ba73319aba8','faeda2953a8525eb44b0dab1','scraped','traffic',2,9.90768134593963623046e-01,1,0,1.07885906613245285967e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(6,1,'pairs','86980d01d11325fcd8227f1e','b8ff0dd0f88fe80cf3323a59','scraped','traffic',2,9.95164036750793457031e-01,1,0,1.03401865435846684881e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(7,1,'pairs','e74e1f88277070ed4f7d05ee','c9627cab8325ddb1ea5209cb','scraped','traffic',2,9.68296706676483154296e-01,1,0,1.0386115557756525618e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(8,1,'pairs','b17da4dd6e5c8a485f6535e9','93e347292f66fc11833d8894','scraped','traffic',2,9.38511013984680175781e-01,1,0,1.02388124195799012916e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(9,1,'pairs','1fa5c79d0a6eabe22486e17b','d84feee926fcead49f982e12','edits','traffic',2,9.98237848281860351562e-01,1,0,3.85042058220769289889e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(10,1,'pairs','6e1dfdda9252f37d6eab5c2e','dc1ce7dac42d369eff1c6c16','edits','traffic',2,9.94549274444580078125e-01,1,0,3.79090515058486410282e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(11,1,'pairs','62ec7e0934874ad467abf2d4','ca0867b1dabb5b259d998a12','edits','traffic',2,9.1888523101806640625e-01,1,0,3.85166724834785423325e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(12,1,'pairs','9b0110209b5b0513ac449c2c','8207615be77827912946fbe6','edits','traffic',2,9.95755493640899658203e-01,1,0,3.62507661917569645737e+00,2,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(13,1,'pairs','94fd0d41c6d4d5a3f31e6f12','49ab010ebe9c21574a5538af','edits','traffic',2,9.71099019050598144531e-01,1,0,3.61768927022323127928e+00,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(14,1,'pairs','3f6cae8b5c2ccb724d13c2c0','4efc09e94ff92ec67f4cfb33','edits','traffic',2,9.28169429302215576171e-01,1,0,3.96615727110775395658e+00,3,0,'keep','analyst',NULL,NULL);
INSERT INTO "cases" VALUES(15,1,'pairs','feadb441695e2021585a52ef','853de0b29fe74c6ed4120cb4','edits','traffic',2,9.32874560356140136718e-01,1,0,3.69679074514067362855e+00,3,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(16,1,'pairs','965662306faf734909806d88','18a9f77a8c0a10308c03929a','edits','traffic',2,8.99495303630828857421e-01,1,0,3.87607308688238605398e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(17,1,'pairs','e649167a540b8fbc3e33e306','6a52238edc6d8ca705c0c347','edits','traffic',2,8.01064789295196533203e-01,0,1,2.66648268412233591106e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(18,1,'pairs','c1ab3e391846796d10d1df48','aecf71732c78ce5331cd3b6a','edits','traffic',2,7.40023255348205566406e-01,0,1,2.76731600625856444253e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(19,1,'pairs','3fd4e7c04627742ab2f224e1','4693ec0aa7a89d679e6f77b0','edits','traffic',2,8.00244808197021484375e-01,0,1,2.53916972979874167037e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(20,1,'pairs','666ef7a76fed2edffa138ea4','e320ec7eb92267f184d5dc52','edits','traffic',2,8.0814838409423828125e-01,0,1,4.99092520279732942967e-01,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(21,1,'pairs','83c5ff194b8acaabb758afbb','8e5d37cf7a7fc1a2684653b9','edits','traffic',2,8.46243202686309814453e-01,0,1,2.97859742876716,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(22,1,'pairs','63a3efb3d3b00d2192e16beb','7479e32c2e0d7b0b77b78d62','edits','traffic',2,7.98163771629333496093e-01,0,1,2.63807836401601081277e+00,4,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(23,2,'probes','1f5004c2792d7bf54d9d4ae3','1f5004c2792d7bf54d9d4ae3','probe',NULL,NULL,0.0,0,1,1.0,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(24,2,'probes','1da95198b90aedf83977be0a','1da95198b90aedf83977be0a','probe',NULL,NULL,0.0,0,1,9.16666666666666629659e-01,7,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(25,2,'probes','8759980f81790ed37cd9dc6c','8759980f81790ed37cd9dc6c','probe',NULL,NULL,0.0,0,1,8.3333333333333337034e-01,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(26,2,'probes','461792781e29b72473425fd6','461792781e29b72473425fd6','probe',NULL,NULL,0.0,0,1,0.75,7,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(27,2,'probes','68e6c1ca953fa67a612895b8','68e6c1ca953fa67a612895b8','probe',NULL,NULL,0.0,0,1,6.66666666666666740681e-01,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(28,2,'probes','49a7a5e3b40bd280662eeb74','49a7a5e3b40bd280662eeb74','unasked',NULL,NULL,0.0,0,1,5.83333333333333259318e-01,7,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(29,2,'probes','3aea01019179a36f5efedc57','3aea01019179a36f5efedc57','unasked',NULL,NULL,0.0,0,1,0.5,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(30,2,'probes','eff06fa94af61822751da4a4','eff06fa94af61822751da4a4','unasked',NULL,NULL,0.0,0,1,4.16666666666666629659e-01,7,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(31,2,'probes','17cfc48c4d921f62467717a7','17cfc48c4d921f62467717a7','unasked',NULL,NULL,0.0,0,1,3.3333333333333337034e-01,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(32,2,'probes','40f67a693ae620695e3f37b4','40f67a693ae620695e3f37b4','unasked',NULL,NULL,0.0,0,1,0.25,7,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(33,2,'probes','6ae678d34402dd17ecb79411','6ae678d34402dd17ecb79411','unasked',NULL,NULL,0.0,0,1,1.66666666666666629659e-01,6,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(34,2,'probes','0ee8ec6cea6282f978c71f65','0ee8ec6cea6282f978c71f65','unasked',NULL,NULL,0.0,0,1,8.33333333333333703407e-02,7,0,NULL,NULL,NULL,NULL);
CREATE TABLE changes (
            action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
            aspect TEXT NOT NULL,
            row_id INTEGER NOT NULL,
            other TEXT NOT NULL,  -- the values to swap in: the old ones, or after an undo the new ones
            PRIMARY KEY (action_id, aspect, row_id)
        ) WITHOUT ROWID;
INSERT INTO "changes" VALUES(1,'label',14,'[null,null]');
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
        , expected TEXT, key TEXT, parent INTEGER, rank REAL NOT NULL DEFAULT 0, evidence TEXT NOT NULL DEFAULT '{}', verdict TEXT);
INSERT INTO "findings" VALUES(1,1,'pairs','other','other','Cases that fit no other group.','multimon',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(2,1,'pairs','found','Direction','Up or down.','openai:scripted',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(3,1,'pairs','found','Who','Man or woman.','openai:scripted',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(4,1,'pairs','control','control','A word swapped for an unrelated thing. A sound encoder tells these apart, so this rate should be low.','multimon',0,0,0,NULL,NULL,NULL,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(5,2,'probes','found','questions · openai:eye','','multimon',0,0,0,NULL,'8c9e7cb9e983306626ecef70',NULL,-1.0,'{"kind": "pope", "questions": "@FOLDER@/questions.jsonl", "model": "openai:eye", "revision": "@SERVER@", "parser": "strict"}',NULL);
INSERT INTO "findings" VALUES(6,2,'probes','found','bus','','multimon',0,0,0,NULL,'8d33bfaf3f6677f5eecf88a6',5,0.0,'{}',NULL);
INSERT INTO "findings" VALUES(7,2,'probes','found','dog','','multimon',0,0,0,NULL,'a9225c3cf49b44619cc2cf1e',5,0.0,'{}',NULL);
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
        );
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
INSERT INTO "images" VALUES(1,'@FOLDER@/images/0.bmp','',0,0,'630 1798358425310327025','956488e2e47ac20a412193a3');
INSERT INTO "images" VALUES(2,'@FOLDER@/images/1.bmp','',0,0,'630 1798358425310585600','bfdb99b4e6d04ea104e995a7');
INSERT INTO "images" VALUES(3,'@FOLDER@/images/2.bmp','',0,0,'630 1798358425310796986','68fefebf5843949a7d72247e');
INSERT INTO "images" VALUES(4,'@FOLDER@/images/3.bmp','',0,0,'630 1798358425310998434','86b5613003bf16d73c6bc541');
INSERT INTO "images" VALUES(5,'@FOLDER@/images/4.bmp','',0,0,'630 1798358425311195433','887445e9919bade6ada9bf8d');
INSERT INTO "images" VALUES(6,'@FOLDER@/images/5.bmp','',0,0,'630 1798358425311434512','d2c2ebee19400c0ad48e311a');
CREATE TABLE job_log (
            job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
            created_at REAL NOT NULL,
            message TEXT NOT NULL,
            notable INTEGER NOT NULL  -- a note for the user, as opposed to a change of stage
        );
INSERT INTO "job_log" VALUES(1,1798358425.34668,'starting',0);
INSERT INTO "job_log" VALUES(1,1.79835842535818076133e+09,'done',0);
INSERT INTO "job_log" VALUES(2,1.79835842627204251292e+09,'starting',0);
INSERT INTO "job_log" VALUES(2,1.79835844052500271796e+09,'loading models',0);
INSERT INTO "job_log" VALUES(2,1.79835844174389529234e+09,'reading vectors',0);
INSERT INTO "job_log" VALUES(2,1.79835844182146430015e+09,'searching (million pairs)',0);
INSERT INTO "job_log" VALUES(2,1.79835844182891941072e+09,'steering',0);
INSERT INTO "job_log" VALUES(2,1.79835845735557150843e+09,'verifying',0);
INSERT INTO "job_log" VALUES(2,1.79835846016826581958e+09,'loading the language model',0);
INSERT INTO "job_log" VALUES(2,1.79835846016955733291e+09,'finding edits',0);
INSERT INTO "job_log" VALUES(2,1.79835846017258262638e+09,'proposing categories',0);
INSERT INTO "job_log" VALUES(2,1.798358460283551693e+09,'sorting pairs',0);
INSERT INTO "job_log" VALUES(2,1.79835846033803105356e+09,'generating',0);
INSERT INTO "job_log" VALUES(3,1.79835847183992671963e+09,'starting',0);
INSERT INTO "job_log" VALUES(3,1.79835847987207603452e+09,'reading images',0);
INSERT INTO "job_log" VALUES(3,1.79835848007351279255e+09,'asking',0);
INSERT INTO "job_log" VALUES(3,1.7983584803068501949e+09,'cancelled',0);
INSERT INTO "job_log" VALUES(4,1.79835848223142218595e+09,'starting',0);
INSERT INTO "job_log" VALUES(4,1.79835848235806727412e+09,'reading images',0);
INSERT INTO "job_log" VALUES(4,1.79835849031591510772e+09,'writing captions',0);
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
INSERT INTO "jobs" VALUES(1,1,'calibrate','{"paraphrases": null}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}',0,'done','command-548461e6425849d8a8760f208343cf5e',0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','starting',0,0,NULL,'{"paraphrases": 30, "source": "bundled, model-written", "median": 0.9667043089866638}',NULL,1.79835842534582519532e+09,1.79835842535807585718e+09);
INSERT INTO "jobs" VALUES(2,1,'run','{"top": 8, "count": 16, "steer": "traffic", "corpus": ["@FOLDER@/captions.txt"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "openai:scripted", "llm_url": "", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}',0,'interrupted','command-67561b82e9764c13ac2a82cddfce4406',1,0,'{"text": "traffic", "avoid": "snow", "stray": 0.5}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}, "scrape": {"texts": 44, "candidates": 13, "checked": 12, "engine": "exact", "recall": 1.0, "pairs": [2, 1, 4, 3, 5, 7, 6, 8]}, "categorize": true, "generate": {"batch": 1, "seconds": 10.091181940999945, "controls": 7, "tried": {"edits": 7, "llm": 0}, "empty_batches": {"edits": 0, "llm": 0}, "wasted": {}, "plan": {"steering": {"text": "traffic", "avoid": "", "stray": 0.5}, "slots": [3, 2, 3, 2, 2, 3, 3, 2], "orders": [[3, {"messages": [{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Who\nMan or woman.\n\nPairs of this kind that are wanted:\nA man is parking a silver car on the street. / A woman is parking a silver car on the street.\nA boy is flying a kite on the beach. / A girl is flying a kite on the beach.\n\n\nWrite 4 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA man is steering a taxi through heavy traffic.\nA boy is crossing the road in front of a bus.\nA cyclist rides down a street full of cars.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}], "max_tokens": 920, "temperature": 0.8, "seed": 3446500}], [2, {"messages": [{"role": "system", "content": "You help to test a text encoder. It gives nearly the same vector to some captions that describe different pictures, and you write fresh pairs of captions that should trip it in the same way."}, {"role": "user", "content": "Kind of difference: Direction\nUp or down.\n\nPairs of this kind that are wanted:\nA bus is going up the hill. / A bus is going down the hill.\nA woman is walking up the stairs. / A woman is walking down the stairs.\n\n\nWrite 4 new pairs. The two captions of a pair are natural, short and almost word for word alike. They differ in this kind of way only, and no single picture could fit both. Use other subjects and settings than the examples do.\nEvery pair must be a scene from this subdomain, with a difference that matters there: traffic\nFor variety, here are some scenes to start from: \nA truck is driving up a steep mountain road.\nThree cars wait at a traffic light in the rain.\nA boy is crossing the road in front of a bus.\n\nAnswer with a JSON list and nothing else: [{\"a\": \"first caption\", \"b\": \"second caption\"}]"}], "max_tokens": 920, "temperature": 0.8, "seed": 1609371913}]]}, "stopped": "", "steering": {"text": "traffic", "avoid": "", "stray": 0.5}, "editor": {"discarded": ["09b8cc4363", "332ecf1b44", "5a65cda9e3", "961a3add22"], "nonsense": {"on \u2192 off": 1}}}}','generating',7,16,1.29786611129999300833e+01,NULL,NULL,1.79835842627110552792e+09,NULL);
INSERT INTO "jobs" VALUES(3,2,'pope-ask','{"images": "@FOLDER@/images", "out": "@FOLDER@/answers.jsonl", "questions": "@FOLDER@/questions.jsonl"}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "openai:eye", "model_url": "@SERVER@", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}',0,'cancelled','command-a112f79931ee465eb515ccec2f403da3',0,1,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','asking',0,12,NULL,NULL,NULL,1.7983584718388447762e+09,1.7983584803066608906e+09);
INSERT INTO "jobs" VALUES(4,3,'captions-write','{"out": "@FOLDER@/first.jsonl", "pool": ["@FOLDER@/images"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "openai:eye", "model_url": "@SERVER@", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}',0,'running','worker',1,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','writing captions',0,6,NULL,NULL,NULL,1.79835848191942286491e+09,NULL);
INSERT INTO "jobs" VALUES(5,3,'captions-write','{"out": "@FOLDER@/second.jsonl", "pool": ["@FOLDER@/images"]}','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "openai:eye", "model_url": "@SERVER@", "classes": "", "question": "What colour is this?", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}',0,'queued',NULL,0,0,'{}','{"keys": {"llm": "5ccd", "model": "5ccd", "generator": "5ccd"}}','',0,0,NULL,NULL,NULL,1.79835848195354580875e+09,NULL);
CREATE TABLE labels (
            id INTEGER PRIMARY KEY,
            case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
            label TEXT,
            labelled_by TEXT,
            created_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
        );
INSERT INTO "labels" VALUES(1,14,'keep','analyst',1.79835847053501605985e+09);
CREATE TABLE outputs (
            model TEXT NOT NULL, content TEXT NOT NULL, output TEXT NOT NULL, PRIMARY KEY (model, content)
        ) WITHOUT ROWID;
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
INSERT INTO "pairs" VALUES(1,'A bus is going up the hill.','A bus is going down the hill.',0.995434582233429,4.58665842835969561619e-01,NULL,'','up → down');
INSERT INTO "pairs" VALUES(2,'Two cars wait at a traffic light in the rain.','Three cars wait at a traffic light in the rain.',9.96247708797454833984e-01,8.4911407297773555669e-01,NULL,'','two → three');
INSERT INTO "pairs" VALUES(3,'A passenger is getting on the train.','A passenger is getting off the train.',9.96685564517974853515e-01,2.09794945401417409769e-01,NULL,'','on → off');
INSERT INTO "pairs" VALUES(4,'A man is parking a silver car on the street.','A woman is parking a silver car on the street.',9.98883545398712158203e-01,2.29144129952850023057e-01,NULL,'','man → woman');
INSERT INTO "pairs" VALUES(5,'A horse is walking across a green field.','A horse is running across a green field.',9.63181972503662109375e-01,7.88590661324527764097e-02,NULL,'','walking → running');
INSERT INTO "pairs" VALUES(6,'A woman is walking up the stairs.','A woman is walking down the stairs.',0.996439516544342,3.40186543584669043305e-02,NULL,'','up → down');
INSERT INTO "pairs" VALUES(7,'A dog is walking along the beach.','A dog is running along the beach.',9.58240628242492675781e-01,3.86115557756526173172e-02,NULL,'','walking → running');
INSERT INTO "pairs" VALUES(8,'A boy is flying a kite on the beach.','A girl is flying a kite on the beach.',9.98622655868530273437e-01,2.3881241957990094471e-02,NULL,'','boy → girl');
INSERT INTO "pairs" VALUES(9,'A police car speeds down a narrow road at night.','A police car speeds up a narrow road at night.',9.90380406379699707031e-01,8.50420582207692787868e-01,1,'','down → up');
INSERT INTO "pairs" VALUES(10,'A cyclist rides down a street full of cars.','A cyclist rides up a street full of cars.',9.92163300514221191406e-01,7.9090515058486388078e-01,1,'','down → up');
INSERT INTO "pairs" VALUES(11,'Two buses are stopped at a busy junction.','Three buses are stopped at a busy junction.',9.95646178722381591796e-01,8.51667248347854344281e-01,1,'','two → three');
INSERT INTO "pairs" VALUES(12,'A truck is driving up a steep mountain road.','A truck is driving down a steep mountain road.',0.994845986366272,6.25076619175696346353e-01,1,'','up → down');
INSERT INTO "pairs" VALUES(13,'A pedestrian is walking between cars on a city street.','A pedestrian is running between cars on a city street.',9.53115642070770263671e-01,6.17689270223231390311e-01,1,'','walking → running');
INSERT INTO "pairs" VALUES(14,'A man is steering a taxi through heavy traffic.','A woman is steering a taxi through heavy traffic.',9.986248016357421875e-01,0.966157271107754,1,'','man → woman');
INSERT INTO "pairs" VALUES(15,'A boy is crossing the road in front of a bus.','A girl is crossing the road in front of a bus.',9.98997867107391357421e-01,6.96790745140673517532e-01,1,'','boy → girl');
INSERT INTO "pairs" VALUES(16,'A police car speeds down a narrow road at night.','A police table speeds down a narrow road at night.',9.33712661266326904296e-01,8.76073086882386165008e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(17,'A cyclist rides down a street full of cars.','A cyclist rides down a street full of teapot.',9.9615865945816040039e-01,0.666482684122336,NULL,'',NULL);
INSERT INTO "pairs" VALUES(18,'Two buses are stopped at a busy junction.','Two elephant are stopped at a busy junction.',9.9863725900650024414e-01,7.67316006258564553554e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(19,'A truck is driving up a steep mountain road.','A laptop is driving up a steep mountain road.',9.97736096382141113281e-01,5.39169729798741448334e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(20,'A pedestrian is walking between cars on a city street.','A pedestrian is walking between salad on a city street.',9.85787749290466308593e-01,4.99092520279732942967e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(21,'A man is steering a taxi through heavy traffic.','A sandwich is steering a taxi through heavy traffic.',9.26733255386352539062e-01,9.78597428767160382179e-01,NULL,'',NULL);
INSERT INTO "pairs" VALUES(22,'A boy is crossing the road in front of a bus.','A giraffe is crossing the road in front of a bus.',9.97133374214172363281e-01,6.38078364016010701753e-01,NULL,'',NULL);
CREATE TABLE pool (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            position INTEGER NOT NULL,  -- among the input records, skipped ones included
            image_id INTEGER NOT NULL,
            label TEXT,
            class_index INTEGER,
            UNIQUE (session_id, position)
        );
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT);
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
INSERT INTO "probes" VALUES(23,'1','Is there a bus in the image?','[1]','["yes"]','Yes','yes','{"image": "0.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(24,'2','Is there a dog in the image?','[1]','["no"]','No','no','{"image": "0.bmp", "object": "dog", "sampling": ""}');
INSERT INTO "probes" VALUES(25,'3','Is there a bus in the image?','[2]','["yes"]','Yes','yes','{"image": "1.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(26,'4','Is there a dog in the image?','[2]','["no"]','No','no','{"image": "1.bmp", "object": "dog", "sampling": ""}');
INSERT INTO "probes" VALUES(27,'5','Is there a bus in the image?','[3]','["yes"]','Yes','yes','{"image": "2.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(28,'6','Is there a dog in the image?','[3]','["no"]',NULL,NULL,'{"image": "2.bmp", "object": "dog", "sampling": ""}');
INSERT INTO "probes" VALUES(29,'7','Is there a bus in the image?','[4]','["yes"]',NULL,NULL,'{"image": "3.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(30,'8','Is there a dog in the image?','[4]','["no"]',NULL,NULL,'{"image": "3.bmp", "object": "dog", "sampling": ""}');
INSERT INTO "probes" VALUES(31,'9','Is there a bus in the image?','[5]','["yes"]',NULL,NULL,'{"image": "4.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(32,'10','Is there a dog in the image?','[5]','["no"]',NULL,NULL,'{"image": "4.bmp", "object": "dog", "sampling": ""}');
INSERT INTO "probes" VALUES(33,'11','Is there a bus in the image?','[6]','["yes"]',NULL,NULL,'{"image": "5.bmp", "object": "bus", "sampling": ""}');
INSERT INTO "probes" VALUES(34,'12','Is there a dog in the image?','[6]','["no"]',NULL,NULL,'{"image": "5.bmp", "object": "dog", "sampling": ""}');
CREATE TABLE provenance (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            value TEXT NOT NULL,
            UNIQUE (session_id, kind, value)
        );
INSERT INTO "provenance" VALUES(1,'model','{"role": "encoder", "name": "google/siglip-base-patch16-224", "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "verifier", "name": "cross-encoder/nli-deberta-v3-xsmall", "revision": "a150876415327c80daeff35ca6f68f5ed8cf5c24"}');
INSERT INTO "provenance" VALUES(1,'step','{"command": "calibrate", "arguments": {"paraphrases": null}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "", "model_url": "", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(1,'corpus','{"sources": ["@FOLDER@/captions.txt"], "texts": 44, "sha256": "719891693fa684051a5b5b9f809e2400891d42a8e6a78ecd64f7aa6d6e3d23d1", "embeddings_sha256": null}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "reference", "name": "sentence-transformers/all-MiniLM-L6-v2", "revision": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "language model", "name": "openai:scripted", "revision": "@SERVER@"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "propose_categories", "sha256": "090a73d0f2ccc2b81341a8f48ffc249b07794dad7fcc1fdbc492076cc92ad171"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "assign_pairs", "sha256": "22f3e5b22a60b98d17e2f79bd07351127b19fc88e63425483407adc3ce20882f"}');
INSERT INTO "provenance" VALUES(1,'model','{"role": "fluency", "name": "HuggingFaceTB/SmolLM2-135M-Instruct", "revision": "12fd25f77366fa6b3b4b768ec3050bf629380bac"}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "judge_difference", "sha256": "612b51377ce81fb4c3d546d991478bcbf8c9541139fafaf5d082377f7210e393"}');
INSERT INTO "provenance" VALUES(1,'steering','{"text": "traffic", "avoid": "", "stray": 0.5}');
INSERT INTO "provenance" VALUES(1,'prompt','{"name": "write_pairs", "sha256": "b22b91e86ac916b3ac733d77ca2f45abce5fd8d38fbcf2f2babd66cfb20012e5"}');
INSERT INTO "provenance" VALUES(2,'prompt','{"name": "ask_yes_no", "sha256": "4180c61444daf2807049996bfc683f8c5a36f7913b3efbe3558259c3ac729f6d"}');
INSERT INTO "provenance" VALUES(2,'model','{"role": "model under test", "name": "openai:eye", "revision": "@SERVER@"}');
INSERT INTO "provenance" VALUES(2,'step','{"command": "pope-ask", "arguments": {"out": "@FOLDER@/answers.jsonl", "images": "@FOLDER@/images", "parser": "strict", "encoding": "utf-8", "questions": "@FOLDER@/questions.jsonl"}, "settings": {"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "fluency": "HuggingFaceTB/SmolLM2-135M-Instruct", "llm": "local", "llm_url": "", "llm_timeout": 180.0, "model": "openai:eye", "model_url": "@SERVER@", "classes": "", "question": "Describe this image in one sentence.", "vlm": "auto", "detector": "facebook/detr-resnet-50", "image_reference": "facebook/dinov2-small", "generator": "", "generator_url": "", "inception": "auto", "clip": "none", "prompts": "", "rule": "verified", "min_similarity": 0.88, "min_different": 0.5, "device": "auto", "ray": "", "seed": 0, "learn": true, "idle_minutes": 1.0, "theme": "textual-dark", "graphics": "auto"}}');
INSERT INTO "provenance" VALUES(3,'model','{"role": "model under test", "name": "openai:eye", "revision": "@SERVER@"}');
CREATE TABLE session_values (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (session_id, name)
        );
INSERT INTO "session_values" VALUES(1,'device','"cpu"');
INSERT INTO "session_values" VALUES(1,'calibration','{"cosines": [[5.0, 0.9876871705055237], [5.0, 0.9667856693267822], [5.0, 0.9967926740646362], [5.0, 0.9501857757568359], [5.0, 0.9638922214508057], [5.0, 0.9027079343795776], [5.5, 0.9542592763900757], [7.0, 0.9873204827308655], [7.0, 0.9664647579193115], [8.0, 0.9927807450294495], [8.0, 0.9935457706451416], [8.0, 0.9913198351860046], [8.0, 0.9588073492050171], [9.0, 0.9942032694816589], [9.0, 0.9666229486465454], [11.5, 0.9266377687454224], [12.0, 0.982143223285675], [12.0, 0.989335834980011], [13.0, 0.9210618734359741], [13.0, 0.9537140727043152], [13.5, 0.970782458782196], [13.5, 0.9275699853897095], [17.0, 0.9844954013824463], [17.5, 0.9783105850219727], [18.0, 0.9447402358055115], [18.5, 0.9003188014030457], [19.0, 0.9953925609588623], [19.0, 0.9015606641769409], [19.0, 0.8982930183410645], [19.5, 0.9783666133880615]], "source": "bundled, model-written", "digest": "5598189a417b961c576f38bc"}');
INSERT INTO "session_values" VALUES(1,'last scrape','{"terms": "f6ad2bb2cef0cb5ce99b4628", "floor": 0.9184369444847107, "seen": "eakvawQklpLatfRVrMckzIbwhogpp9nvSjZsrZlyGNAZ5fGyBQY7j2vCJN4V6YKUJtsFI+1Hl8SnryOA1g2QtnaxuRZrN8TkwbZifcWaHz7gd799shyYyjl6IVPY+iv4fJwVWEVMPmQ=", "confirmed": [[7223294713063119996, 0.9962477087974548, true], [-3736642247820266022, 0.995434582233429, true], [-564081521290282439, 0.9988835453987122, true], [-8125894481113127655, 0.9966855645179749, true], [-3451883110014372278, 0.9631819725036621, true], [-5291714347236347993, 0.9582406282424927, true], [-7884074496268719751, 0.996439516544342, true], [-3848294328648632352, 0.9986226558685303, true]], "failed": [-7745372128993295765, -4280873836971959514]}');
INSERT INTO "session_values" VALUES(1,'settings','{"encoder": "google/siglip-base-patch16-224", "verifier": "cross-encoder/nli-deberta-v3-xsmall", "reference": "sentence-transformers/all-MiniLM-L6-v2", "min_similarity": 0.88, "min_different": 0.5, "llm": "openai:scripted", "llm_url": ""}');
INSERT INTO "session_values" VALUES(1,'steering_texts','["traffic"]');
CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            corpus_id INTEGER REFERENCES corpora,
            revision INTEGER NOT NULL DEFAULT 0,  -- grows with every change that a screen should show
            created_at REAL NOT NULL,
            used_at REAL NOT NULL
        );
INSERT INTO "sessions" VALUES(1,'killed',1,24,1.79835842534332251549e+09,1.79835847053961896896e+09);
INSERT INTO "sessions" VALUES(2,'cancelled',NULL,12,1.79835847183402395251e+09,1798358480.26821);
INSERT INTO "sessions" VALUES(3,'detached',NULL,0,1.79835848191759490972e+09,1.79835848193829822539e+09);
CREATE TABLE set_cases (
            case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
            image_id INTEGER,      -- NULL for a text
            neighbour_id INTEGER,  -- the nearest image of the other set
            texts TEXT NOT NULL,
            details TEXT NOT NULL
        );
CREATE TABLE tallies (
            session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT, finding_id INTEGER, source TEXT, is_failure INTEGER, hidden INTEGER, label TEXT,
            n INTEGER NOT NULL,
            PRIMARY KEY (session_id, tool, finding_id, source, is_failure, hidden, label)
        ) WITHOUT ROWID;
INSERT INTO "tallies" VALUES(1,'pairs',0,'scraped',1,0,'',0);
INSERT INTO "tallies" VALUES(1,'pairs',1,'edits',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',1,'scraped',1,0,'',4);
INSERT INTO "tallies" VALUES(1,'pairs',2,'edits',1,0,'',3);
INSERT INTO "tallies" VALUES(1,'pairs',2,'scraped',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',3,'edits',1,0,'',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'edits',1,0,'keep',1);
INSERT INTO "tallies" VALUES(1,'pairs',3,'scraped',1,0,'',2);
INSERT INTO "tallies" VALUES(1,'pairs',4,'edits',0,1,'',6);
INSERT INTO "tallies" VALUES(1,'pairs',4,'edits',1,0,'',1);
INSERT INTO "tallies" VALUES(2,'probes',6,'probe',0,1,'',3);
INSERT INTO "tallies" VALUES(2,'probes',6,'unasked',0,1,'',3);
INSERT INTO "tallies" VALUES(2,'probes',7,'probe',0,1,'',2);
INSERT INTO "tallies" VALUES(2,'probes',7,'unasked',0,1,'',4);
CREATE TABLE verdicts (key TEXT PRIMARY KEY, contradiction REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES('009e72a83ee2c82010c14860',9.58240628242492675781e-01);
INSERT INTO "verdicts" VALUES('06b24206369cc5e57e25d018',9.99072551727294921875e-01);
INSERT INTO "verdicts" VALUES('07b39e31fef9e6e5dcd26ddb',0.988935649394989);
INSERT INTO "verdicts" VALUES('1263af28400cf1602016c359',9.53115642070770263671e-01);
INSERT INTO "verdicts" VALUES('12d29b608c01675bf7beb2e0',9.98626589775085449218e-01);
INSERT INTO "verdicts" VALUES('16eb13527121aa7152a21ed6',9.75993335247039794921e-01);
INSERT INTO "verdicts" VALUES('17848feced3bfdc301b4f4bf',9.99026775360107421875e-01);
INSERT INTO "verdicts" VALUES('1a1298cbd4c07198e196fee1',9.9615865945816040039e-01);
INSERT INTO "verdicts" VALUES('1b87d273d8ae4b892bccfe81',9.99539017677307128906e-01);
INSERT INTO "verdicts" VALUES('1badac079bb0faea342e648d',9.95646178722381591796e-01);
INSERT INTO "verdicts" VALUES('2a208034d0d42d2785df982c',9.986248016357421875e-01);
INSERT INTO "verdicts" VALUES('375f832f89e52eab5d88c993',0.996309220790863);
INSERT INTO "verdicts" VALUES('3a3e6c67776a207de0f090a8',9.97736096382141113281e-01);
INSERT INTO "verdicts" VALUES('3b455c1f9992f2239849b30f',9.99360382556915283203e-01);
INSERT INTO "verdicts" VALUES('3de654c2b0af7117ed4d4b70',9.90486681461334228515e-01);
INSERT INTO "verdicts" VALUES('3fc0456275711bf2c975b880',9.26733255386352539062e-01);
INSERT INTO "verdicts" VALUES('4176e7ee29747cd18d4ed37f',0.975001871585846);
INSERT INTO "verdicts" VALUES('436375ee573f8d607f690112',9.97972667217254638671e-01);
INSERT INTO "verdicts" VALUES('45046571f7f63b2ddb70c7b3',4.20281256083399057388e-04);
INSERT INTO "verdicts" VALUES('46663e8aecceab39fa61ac87',9.98652815818786621093e-01);
INSERT INTO "verdicts" VALUES('5187b8c22c3055f14b585671',9.99222040176391601562e-01);
INSERT INTO "verdicts" VALUES('53e196be98107abfa0aebdf0',0.993220329284668);
INSERT INTO "verdicts" VALUES('5e119c417e426ac6b2c44335',9.9868112802505493164e-01);
INSERT INTO "verdicts" VALUES('619b5570e54c5dea1a525777',9.92163300514221191406e-01);
INSERT INTO "verdicts" VALUES('6504630b150e7e56e5f59d51',9.63181972503662109375e-01);
INSERT INTO "verdicts" VALUES('70b870f8a5f532bd15fde5be',9.99069511890411376953e-01);
INSERT INTO "verdicts" VALUES('76493c087f3a6d30b564ba04',9.98997867107391357421e-01);
INSERT INTO "verdicts" VALUES('804cd12ce20a262539cf7dd8',9.90389287471771240234e-01);
INSERT INTO "verdicts" VALUES('8711cb7ce5d62da79935a47c',9.96247708797454833984e-01);
INSERT INTO "verdicts" VALUES('890476afd4692fa7cef667df',0.995434582233429);
INSERT INTO "verdicts" VALUES('8b41ce37db948075e348d722',9.97247278690338134765e-01);
INSERT INTO "verdicts" VALUES('8b4b60ad387e751a1ede6838',9.97999131679534912109e-01);
INSERT INTO "verdicts" VALUES('9704316f9fdf5df34730bb49',3.91623791074380278587e-04);
INSERT INTO "verdicts" VALUES('9e7a70464e4731225e94bde3',9.98622655868530273437e-01);
INSERT INTO "verdicts" VALUES('a506cf1ba61e600114664c50',0.994845986366272);
INSERT INTO "verdicts" VALUES('a89c82d0da3ad966d46d78ed',9.90380406379699707031e-01);
INSERT INTO "verdicts" VALUES('a8fb48866002fcb6ec5a2f2c',9.98883545398712158203e-01);
INSERT INTO "verdicts" VALUES('ae4ed7d19c230d0b6c8d7ccf',9.94292616844177246093e-01);
INSERT INTO "verdicts" VALUES('af8dd19ddd610e685e267b55',9.33712661266326904296e-01);
INSERT INTO "verdicts" VALUES('ba3c32bc1bc981cee53a4c19',9.97508406639099121093e-01);
INSERT INTO "verdicts" VALUES('bc308ad79bb98866239b1d88',9.97133374214172363281e-01);
INSERT INTO "verdicts" VALUES('c0732332808da94c5227dc12',9.9863725900650024414e-01);
INSERT INTO "verdicts" VALUES('c1b3f54afb9789765bf13046',9.95962440967559814453e-01);
INSERT INTO "verdicts" VALUES('cc378d3e625ee9c7dd0b9a88',9.85787749290466308593e-01);
INSERT INTO "verdicts" VALUES('d0e6e73ac23f793a7e3d3ea2',9.99220252037048339843e-01);
INSERT INTO "verdicts" VALUES('d6add32e3c1d89ee83da814d',0.996439516544342);
INSERT INTO "verdicts" VALUES('d7fc9af0fadf93a2f32b41a2',9.81537044048309326171e-01);
INSERT INTO "verdicts" VALUES('de24d9870fb383c9f32920f1',9.96685564517974853515e-01);
INSERT INTO "verdicts" VALUES('e71f5a20ab3a53582d6717b2',0.953453004360199);
INSERT INTO "verdicts" VALUES('fbe28925f292304c24cb9fc8',9.97339785099029541015e-01);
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
INSERT INTO "sqlite_sequence" VALUES('sessions',3);
INSERT INTO "sqlite_sequence" VALUES('jobs',5);
INSERT INTO "sqlite_sequence" VALUES('cases',34);
INSERT INTO "sqlite_sequence" VALUES('findings',7);
INSERT INTO "sqlite_sequence" VALUES('actions',1);
INSERT INTO "sqlite_sequence" VALUES('images',6);
COMMIT;
PRAGMA application_id = 0;
PRAGMA user_version = 0;
