BEGIN TRANSACTION;
CREATE TABLE guessed (
	note_id TEXT, 
	start INTEGER, 
	"end" INTEGER, 
	text TEXT, 
	label TEXT, 
	negated BOOLEAN, 
	score DOUBLE, 
	cue TEXT, 
	cue_start INTEGER, 
	cue_end INTEGER
);
INSERT INTO "guessed" VALUES('007',10,15,'cough','COUGH',0,0.0,NULL,NULL,NULL);
CREATE TABLE guessed_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "guessed_negnap" VALUES(' run','cd63f70f16cc4d9c929e6ba60bf28120','b2690c9223939e05e1f59a83b78e163f70198dcdc1ed25dcc7609440810734de',NULL,NULL,NULL);
INSERT INTO "guessed_negnap" VALUES('007','cd63f70f16cc4d9c929e6ba60bf28120','f2b91d2c9217adc55d76f6ade99faa77346c9dbd4530a0ce621ef6ff79bf83a4',1,NULL,NULL);
CREATE TABLE mentions (
	note_id TEXT, 
	start INTEGER, 
	"end" INTEGER, 
	text TEXT, 
	label TEXT, 
	negated BOOLEAN, 
	score DOUBLE, 
	cue TEXT, 
	cue_start INTEGER, 
	cue_end INTEGER
);
INSERT INTO "mentions" VALUES('1',7,12,'fever','FEVER',1,1.0,'Denies',0,6);
INSERT INTO "mentions" VALUES('1',24,29,'cough','COUGH',0,0.0,NULL,NULL,NULL);
INSERT INTO "mentions" VALUES('3',9,14,'fever','FEVER',0,0.0,NULL,NULL,NULL);
CREATE TABLE mentions_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "mentions_negnap" VALUES(' run','aed545ba36a44f5dacc9b4812c3cc5e7','b2690c9223939e05e1f59a83b78e163f70198dcdc1ed25dcc7609440810734de',NULL,NULL,NULL);
INSERT INTO "mentions_negnap" VALUES('1','aed545ba36a44f5dacc9b4812c3cc5e7','209a6a571b68c2db25b77624648557e847e0a50ee40ecb0cf29f1b5c58d14c9d',2,NULL,NULL);
INSERT INTO "mentions_negnap" VALUES('2','aed545ba36a44f5dacc9b4812c3cc5e7','9ffd74ef0a21b9e9d0b8aea09b119b7f859e18c25cc884406fa09fbbafe25a51',0,NULL,NULL);
INSERT INTO "mentions_negnap" VALUES('3','aed545ba36a44f5dacc9b4812c3cc5e7','0aa756128b3e0be93336c6254121d8ed33b477f32aa14deacbb51b65f537ba3f',1,NULL,'He has a fever.');
CREATE TABLE note_nlp (
	note_nlp_id INTEGER NOT NULL, 
	note_id INTEGER NOT NULL, 
	section_concept_id INTEGER, 
	snippet VARCHAR(250), 
	"offset" VARCHAR(50), 
	lexical_variant VARCHAR(250) NOT NULL, 
	note_nlp_concept_id INTEGER, 
	note_nlp_source_concept_id INTEGER, 
	nlp_system VARCHAR(250), 
	nlp_date DATE NOT NULL, 
	nlp_datetime DATETIME, 
	term_exists VARCHAR(1), 
	term_temporal VARCHAR(50), 
	term_modifiers VARCHAR(2000), 
	PRIMARY KEY (note_nlp_id)
);
INSERT INTO "note_nlp" VALUES(1,1,NULL,'Denies fever. She has a cough.','7','fever',0,NULL,'spacy_negnap 0.1.0, model bundled (en)','2026-12-29','2026-12-29 23:57:23.000000','N','present','assertion=absent,negated=true,uncertain=false,hypothetical=false,historical=false,family=false,label=FEVER');
INSERT INTO "note_nlp" VALUES(2,1,NULL,'Denies fever. She has a cough.','24','cough',0,NULL,'spacy_negnap 0.1.0, model bundled (en)','2026-12-29','2026-12-29 23:57:23.000000','Y','present','assertion=present,negated=false,uncertain=false,hypothetical=false,historical=false,family=false,label=COUGH');
INSERT INTO "note_nlp" VALUES(3,3,NULL,'He has a fever.','9','fever',0,NULL,'spacy_negnap 0.1.0, model bundled (en)','2026-12-29','2026-12-29 23:57:23.000000','Y','present','assertion=present,negated=false,uncertain=false,hypothetical=false,historical=false,family=false,label=FEVER');
CREATE TABLE note_nlp_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "note_nlp_negnap" VALUES(' run','14b2c39d69144084a5b7463164eafe5f','c30f2c2f171a690494cc26f4a26cc7f5fb3c66c32f63b3f6c32e8d9fb20b7bb3',NULL,NULL,NULL);
INSERT INTO "note_nlp_negnap" VALUES('1','14b2c39d69144084a5b7463164eafe5f','209a6a571b68c2db25b77624648557e847e0a50ee40ecb0cf29f1b5c58d14c9d',2,NULL,NULL);
INSERT INTO "note_nlp_negnap" VALUES('2','14b2c39d69144084a5b7463164eafe5f','9ffd74ef0a21b9e9d0b8aea09b119b7f859e18c25cc884406fa09fbbafe25a51',0,NULL,NULL);
INSERT INTO "note_nlp_negnap" VALUES('3','14b2c39d69144084a5b7463164eafe5f','0aa756128b3e0be93336c6254121d8ed33b477f32aa14deacbb51b65f537ba3f',1,NULL,'He has a fever.');
CREATE TABLE numbered (
	note_id TEXT, 
	start INTEGER, 
	"end" INTEGER, 
	text TEXT, 
	label TEXT, 
	negated BOOLEAN, 
	score DOUBLE, 
	cue TEXT, 
	cue_start INTEGER, 
	cue_end INTEGER
);
INSERT INTO "numbered" VALUES('no-ids-1',10,15,'cough','COUGH',0,0.0,NULL,NULL,NULL);
CREATE TABLE numbered_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "numbered_negnap" VALUES(' run','88db79f4e3c2480c9573c825993cf31f','b2690c9223939e05e1f59a83b78e163f70198dcdc1ed25dcc7609440810734de',NULL,NULL,NULL);
INSERT INTO "numbered_negnap" VALUES('no-ids-1','88db79f4e3c2480c9573c825993cf31f','f2b91d2c9217adc55d76f6ade99faa77346c9dbd4530a0ce621ef6ff79bf83a4',1,NULL,NULL);
CREATE TABLE patients (
	mrn TEXT, 
	"FEVER" TEXT, 
	"COUGH" TEXT
);
INSERT INTO "patients" VALUES('007','absent','present');
INSERT INTO "patients" VALUES('008','present',NULL);
CREATE TABLE patients_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "patients_negnap" VALUES(' run','9efa2d0cd472483ebe996b3078c8868e','59e4bc34872bac99df9c13efeaabc827941e055356a08b0fee5889fbc744dbc1',NULL,NULL,NULL);
INSERT INTO "patients_negnap" VALUES('1','9efa2d0cd472483ebe996b3078c8868e','209a6a571b68c2db25b77624648557e847e0a50ee40ecb0cf29f1b5c58d14c9d',1,'["007", [], {"FEVER": 3, "COUGH": 0}]',NULL);
INSERT INTO "patients_negnap" VALUES('2','9efa2d0cd472483ebe996b3078c8868e','9ffd74ef0a21b9e9d0b8aea09b119b7f859e18c25cc884406fa09fbbafe25a51',1,'["007", [], {}]',NULL);
INSERT INTO "patients_negnap" VALUES('3','9efa2d0cd472483ebe996b3078c8868e','0aa756128b3e0be93336c6254121d8ed33b477f32aa14deacbb51b65f537ba3f',1,'["008", [], {"FEVER": 0}]',NULL);
CREATE TABLE unlabelled (
	mrn TEXT, 
	"MENTION" TEXT
);
INSERT INTO "unlabelled" VALUES('007','present');
INSERT INTO "unlabelled" VALUES('008','present');
CREATE TABLE unlabelled_negnap (
	note_id VARCHAR(255) NOT NULL, 
	run VARCHAR(32), 
	digest VARCHAR(64), 
	records INTEGER, 
	statuses TEXT, 
	note_text TEXT, 
	PRIMARY KEY (note_id)
);
INSERT INTO "unlabelled_negnap" VALUES(' run','78e0b1dee7d64bad963de66ebb664408','b699bb6fcecb9ce7d1dc282b9da043c8948e737731ce3d4a4cc2050770070895',NULL,NULL,NULL);
INSERT INTO "unlabelled_negnap" VALUES('1','78e0b1dee7d64bad963de66ebb664408','209a6a571b68c2db25b77624648557e847e0a50ee40ecb0cf29f1b5c58d14c9d',1,'["007", [], {"MENTION": 0}]',NULL);
INSERT INTO "unlabelled_negnap" VALUES('2','78e0b1dee7d64bad963de66ebb664408','9ffd74ef0a21b9e9d0b8aea09b119b7f859e18c25cc884406fa09fbbafe25a51',1,'["007", [], {}]',NULL);
INSERT INTO "unlabelled_negnap" VALUES('3','78e0b1dee7d64bad963de66ebb664408','0aa756128b3e0be93336c6254121d8ed33b477f32aa14deacbb51b65f537ba3f',1,'["008", [], {"MENTION": 0}]',NULL);
COMMIT;
