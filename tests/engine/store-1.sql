-- Dumped from a store that stepstone 0.1.0 wrote for the project in test_upgrade.py.
-- Run 1 finished, with --exclude c.old. Run 2 was killed in its second layer, after a reply was stored.
BEGIN TRANSACTION;
CREATE TABLE attempt (
	id INTEGER NOT NULL, 
	run INTEGER NOT NULL, 
	unit VARCHAR NOT NULL, 
	worker VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	brief VARCHAR NOT NULL, 
	reply VARCHAR, 
	started FLOAT NOT NULL, 
	ended FLOAT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "attempt" VALUES(1,1,'a.old','tests.engine.toy:Worker','f07f099753f8715a491ee04223fca61c60ab080ade128d398b6acf4ede533dac','replied','{"unit": "a.old", "sources": {"a.old": "module a\nuntyped a\nend of a\n"}, "targets": {"a.old": "a.new"}, "declarations": {}, "evidence": {"a.old": 0}, "findings": []}','{"files": {"a.new": "module a\ntyped a\nend of a\n# saw [] {}\n"}, "done": true, "findings": []}',1.79820135124746489528e+09,1.79820135126169300086e+09);
INSERT INTO "attempt" VALUES(2,1,'d.old','tests.engine.toy:Worker','aa23ac94d2d4f131952ae64862ef8b2410ebd09f38af5ab00953f8ab8f176c53','replied','{"unit": "d.old", "sources": {"d.old": "module d\nuntyped d\nworker: refuses\nend of d\n"}, "targets": {"d.old": "d.new"}, "declarations": {}, "evidence": {"d.old": 0}, "findings": []}','{"files": {}, "done": false, "findings": [{"file": "d.old", "line": 3, "reason": "relies on magic"}]}',1.79820135125707030298e+09,1.79820135126888704297e+09);
INSERT INTO "attempt" VALUES(3,1,'b.old','tests.engine.toy:Worker','7371aa9a9675a300da110b3411204fc8acabb668be93bf0ba7cc5dfc22b62bf8','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {"a.old": "narrow"}, "evidence": {"b.old": 0}, "findings": []}','{"files": {"b.new": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "done": true, "findings": []}',1.79820135166780638693e+09,1.7982013516762609482e+09);
INSERT INTO "attempt" VALUES(4,1,'b.old','tests.engine.toy:Worker','af5f8d05dd2a536103239684bbd77bdbbcf0b3b3c6b7d2dd8ee03713e5d439fc','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {"a.old": "narrow"}, "evidence": {"b.old": 0}, "findings": [{"file": "b.new", "line": 2, "reason": "still untyped"}]}','{"files": {"b.new": "module b\ntyped b\nuse a\nworker: learns\nend of b\n# saw [''a.new''] {''a.old'': ''narrow''}\n"}, "done": true, "findings": []}',1.79820135170304322242e+09,1.79820135170898318293e+09);
INSERT INTO "attempt" VALUES(5,2,'a.old','tests.engine.toy:Worker','f07f099753f8715a491ee04223fca61c60ab080ade128d398b6acf4ede533dac','replied','{"unit": "a.old", "sources": {"a.old": "module a\nuntyped a\nend of a\n"}, "targets": {"a.old": "a.new"}, "declarations": {}, "evidence": {"a.old": 0}, "findings": []}','{"files": {"a.new": "module a\ntyped a\nend of a\n# saw [] {}\n"}, "done": true, "findings": []}',1.79820135400288796424e+09,1.79820135402088308331e+09);
INSERT INTO "attempt" VALUES(6,2,'d.old','tests.engine.toy:Worker','aa23ac94d2d4f131952ae64862ef8b2410ebd09f38af5ab00953f8ab8f176c53','replied','{"unit": "d.old", "sources": {"d.old": "module d\nuntyped d\nworker: refuses\nend of d\n"}, "targets": {"d.old": "d.new"}, "declarations": {}, "evidence": {"d.old": 0}, "findings": []}','{"files": {}, "done": false, "findings": [{"file": "d.old", "line": 3, "reason": "relies on magic"}]}',1.798201354043049097e+09,1.79820135405224251746e+09);
INSERT INTO "attempt" VALUES(7,2,'b.old','tests.engine.toy:Worker','7371aa9a9675a300da110b3411204fc8acabb668be93bf0ba7cc5dfc22b62bf8','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {"a.old": "narrow"}, "evidence": {"b.old": 0}, "findings": []}','{"files": {"b.new": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "done": true, "findings": []}',1.79820135444327902792e+09,1.79820135445249080661e+09);
INSERT INTO "attempt" VALUES(8,2,'b.old','tests.engine.toy:Worker','af5f8d05dd2a536103239684bbd77bdbbcf0b3b3c6b7d2dd8ee03713e5d439fc','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nworker: learns\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {"a.old": "narrow"}, "evidence": {"b.old": 0}, "findings": [{"file": "b.new", "line": 2, "reason": "still untyped"}]}','{"files": {"b.new": "module b\ntyped b\nuse a\nworker: learns\nend of b\n# saw [''a.new''] {''a.old'': ''narrow''}\n"}, "done": true, "findings": []}',1.79820135449529218676e+09,1.79820135450000452995e+09);
CREATE TABLE branch (
	name VARCHAR NOT NULL, 
	project VARCHAR NOT NULL, 
	tip VARCHAR, 
	moving_to VARCHAR, 
	PRIMARY KEY (name)
);
INSERT INTO "branch" VALUES('stepstone/tests-engine-toy-Task','','778a8dc0c46dcb3c1ebef4e4588b6ea35c4ed70f',NULL);
CREATE TABLE checkpoint (
	run INTEGER NOT NULL, 
	layer INTEGER NOT NULL, 
	rename_message VARCHAR NOT NULL, 
	edit_message VARCHAR NOT NULL, 
	tip VARCHAR NOT NULL, 
	PRIMARY KEY (run, layer), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "checkpoint" VALUES(1,0,'Rename 1 file (layer 1 of 2)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 1 of 2)

- a.new','d768b78de53c68bbc46e70f2563b63510e248223');
INSERT INTO "checkpoint" VALUES(1,1,'Rename 1 file (layer 2 of 2)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 2 of 2)

- b.new','daa49b4f29bf87670cdef6a65da08bd8cd427bed');
INSERT INTO "checkpoint" VALUES(2,0,'Rename 1 file (layer 1 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 1 of 3)

- a.new','778a8dc0c46dcb3c1ebef4e4588b6ea35c4ed70f');
CREATE TABLE edit (
	run INTEGER NOT NULL, 
	layer INTEGER NOT NULL, 
	path VARCHAR NOT NULL, 
	content BLOB, 
	mode VARCHAR NOT NULL, 
	renamed_from VARCHAR, 
	PRIMARY KEY (run, layer, path), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "edit" VALUES(1,0,'a.new',X'6D6F64756C6520610A747970656420610A656E64206F6620610A2320736177205B5D207B7D0A','100644','a.old');
INSERT INTO "edit" VALUES(1,0,'a.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(1,0,'project.cfg',X'612E6F6C640A','100644',NULL);
INSERT INTO "edit" VALUES(1,1,'b.new',X'6D6F64756C6520620A747970656420620A75736520610A776F726B65723A206C6561726E730A656E64206F6620620A2320736177205B27612E6E6577275D207B27612E6F6C64273A20276E6172726F77277D0A','100644','b.old');
INSERT INTO "edit" VALUES(1,1,'b.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(1,1,'project.cfg',X'612E6F6C640A622E6F6C640A','100644',NULL);
INSERT INTO "edit" VALUES(2,0,'a.new',X'6D6F64756C6520610A747970656420610A656E64206F6620610A2320736177205B5D207B7D0A','100644','a.old');
INSERT INTO "edit" VALUES(2,0,'a.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(2,0,'project.cfg',X'612E6F6C640A','100644',NULL);
CREATE TABLE event (
	id INTEGER NOT NULL, 
	run INTEGER NOT NULL, 
	time FLOAT NOT NULL, 
	kind VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	progress VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "event" VALUES(1,1,1.79820135106706762316e+09,'start','Starting run 1 of f901312',NULL);
INSERT INTO "event" VALUES(2,1,1.79820135109122824666e+09,'step','Test command: built in',NULL);
INSERT INTO "event" VALUES(3,1,1.79820135119315338131e+09,'layer','Layer 1 of 2: 2 units','{"layer": 1, "layers": 2, "done": 0, "total": 3}');
INSERT INTO "event" VALUES(4,1,1798201351.33596,'unit','Accepted a.old','{"layer": 1, "layers": 2, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(5,1,1.79820135135357069963e+09,'unit','Blocked d.old: relies on magic','{"layer": 1, "layers": 2, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(6,1,1.79820135164091873172e+09,'checkpoint','Layer 1 of 2: checkpoint d768b78','{"layer": 1, "layers": 2, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(7,1,1.79820135165108871454e+09,'layer','Layer 2 of 2: 1 unit','{"layer": 2, "layers": 2, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(8,1,1.79820135173025751115e+09,'unit','Accepted b.old','{"layer": 2, "layers": 2, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(9,1,1.79820135208043313025e+09,'checkpoint','Layer 2 of 2: checkpoint daa49b4','{"layer": 2, "layers": 2, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(10,1,1.79820135208851432798e+09,'step','Running every gate on the result','{"layer": 2, "layers": 2, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(11,2,1.79820135380616450302e+09,'start','Starting run 2 of f901312: the settings differ from those of run 1 (exclude)',NULL);
INSERT INTO "event" VALUES(12,2,1.79820135383472824103e+09,'step','Test command: built in',NULL);
INSERT INTO "event" VALUES(13,2,1.79820135396447491641e+09,'layer','Layer 1 of 3: 2 units','{"layer": 1, "layers": 3, "done": 0, "total": 4}');
INSERT INTO "event" VALUES(14,2,1.79820135407509469984e+09,'unit','Accepted a.old','{"layer": 1, "layers": 3, "done": 1, "total": 4}');
INSERT INTO "event" VALUES(15,2,1.79820135408969116212e+09,'unit','Blocked d.old: relies on magic','{"layer": 1, "layers": 3, "done": 2, "total": 4}');
INSERT INTO "event" VALUES(16,2,1.79820135440952825547e+09,'checkpoint','Layer 1 of 3: checkpoint 778a8dc','{"layer": 1, "layers": 3, "done": 2, "total": 4}');
INSERT INTO "event" VALUES(17,2,1.79820135442340707778e+09,'layer','Layer 2 of 3: 1 unit','{"layer": 2, "layers": 3, "done": 2, "total": 4}');
CREATE TABLE judgement (
	run INTEGER NOT NULL, 
	digest VARCHAR NOT NULL, 
	stage VARCHAR NOT NULL, 
	attempt INTEGER, 
	passed BOOLEAN NOT NULL, 
	verdict VARCHAR NOT NULL, 
	started FLOAT NOT NULL, 
	ended FLOAT NOT NULL, 
	PRIMARY KEY (run, digest), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "judgement" VALUES(1,'d664ed5daec4fa3afceabb97c4ef9d27295245b9cf9c9f674fc18a6cff434f55','unit',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": []}',1.7982013513038330078e+09,1.79820135132477140421e+09);
INSERT INTO "judgement" VALUES(1,'8fd90ca68a27fa3e2f7b04c59df7519db333987459b1db6363026bae1bc40dce','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": []}',1.79820135136900234227e+09,1.79820135137449979784e+09);
INSERT INTO "judgement" VALUES(1,'fcfcfb895eaa7301b1fb194c64be0ad3f7bef386a9b14ece5d4568e070e57c92','unit',NULL,0,'{"gates": [{"name": "typed", "result": "fail", "findings": [{"file": "b.new", "line": 2, "reason": "still untyped"}], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"b.old": {"shape": "narrow"}}, "bugs": []}',1.79820135168366312984e+09,1.79820135168811964993e+09);
INSERT INTO "judgement" VALUES(1,'cbcbdd88415cca5aa0dd8564977d622c1f0ff37415c11e0dbd8b99ce8b232ba8','unit',4,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"b.old": {"shape": "narrow"}}, "bugs": []}',1.79820135171503114697e+09,1.79820135171695518489e+09);
INSERT INTO "judgement" VALUES(1,'213df15c393f7beb90b9f0d90f4d4cda50def4fef355e87797fc5752c942b01c','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 2.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}}, "bugs": []}',1.7982013517434308529e+09,1.79820135174499297139e+09);
INSERT INTO "judgement" VALUES(1,'46ae43eb6489606b7bf51b63af8e7dc9e64cecdfc8aafbacc89a99932ef13aba','final',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "tests", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 2.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}}, "bugs": []}',1.79820135209941506389e+09,1.79820135210104298587e+09);
INSERT INTO "judgement" VALUES(2,'d664ed5daec4fa3afceabb97c4ef9d27295245b9cf9c9f674fc18a6cff434f55','unit',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": []}',1.79820135406398773194e+09,1.79820135406819224359e+09);
INSERT INTO "judgement" VALUES(2,'8fd90ca68a27fa3e2f7b04c59df7519db333987459b1db6363026bae1bc40dce','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": []}',1.79820135410195016865e+09,1.79820135410381078721e+09);
INSERT INTO "judgement" VALUES(2,'fcfcfb895eaa7301b1fb194c64be0ad3f7bef386a9b14ece5d4568e070e57c92','unit',NULL,0,'{"gates": [{"name": "typed", "result": "fail", "findings": [{"file": "b.new", "line": 2, "reason": "still untyped"}], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 1.0}, "facts": {"b.old": {"shape": "narrow"}}, "bugs": []}',1.79820135445783805842e+09,1.79820135446810388567e+09);
CREATE TABLE memory (
	run INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (run, "key"), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "memory" VALUES(1,'baseline','0');
INSERT INTO "memory" VALUES(2,'baseline','0');
CREATE TABLE outcome (
	run INTEGER NOT NULL, 
	layer INTEGER NOT NULL, 
	file VARCHAR NOT NULL, 
	attempt INTEGER, 
	facts VARCHAR NOT NULL, 
	findings VARCHAR NOT NULL, 
	PRIMARY KEY (run, layer, file), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "outcome" VALUES(1,0,'a.old',1,'{"shape": "narrow"}','[]');
INSERT INTO "outcome" VALUES(1,0,'d.old',NULL,'{}','[{"file": "d.old", "line": 3, "reason": "relies on magic"}]');
INSERT INTO "outcome" VALUES(1,1,'b.old',4,'{"shape": "narrow"}','[]');
INSERT INTO "outcome" VALUES(2,0,'a.old',5,'{"shape": "narrow"}','[]');
INSERT INTO "outcome" VALUES(2,0,'d.old',NULL,'{}','[{"file": "d.old", "line": 3, "reason": "relies on magic"}]');
CREATE TABLE run (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project VARCHAR NOT NULL, 
	base VARCHAR NOT NULL, 
	identity VARCHAR NOT NULL, 
	settings VARCHAR NOT NULL, 
	"plan" VARCHAR NOT NULL, 
	branch VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	email VARCHAR NOT NULL, 
	date VARCHAR NOT NULL, 
	started FLOAT NOT NULL, 
	state VARCHAR NOT NULL, 
	stopped_by VARCHAR, 
	verdict VARCHAR, 
	obstacle VARCHAR, 
	remedy VARCHAR, 
	seconds FLOAT NOT NULL, 
	install_seconds FLOAT NOT NULL, 
	test_seconds FLOAT NOT NULL
);
INSERT INTO "run" VALUES(1,'','f9013120aaa5fa901c28feeacd27309aa126e500','a1641175bdd2c6bd1b5951b2eb27ab9b0176abd2af90fabb6ee108336ddf35f7','{"task": "tests.engine.toy:Task", "arm": "durable", "workers": ["tests.engine.toy:Worker"], "source": [], "exclude": ["c.old"], "test": null, "no_tests": false, "test_timeout": 600, "jobs": 2}','{"layers": [[{"name": "a.old", "files": ["a.old"], "dependencies": []}, {"name": "d.old", "files": ["d.old"], "dependencies": []}], [{"name": "b.old", "files": ["b.old"], "dependencies": []}]], "targets": {"a.old": "a.new", "b.old": "b.new", "d.old": "d.new"}, "cycles": [], "skipped": [{"file": "c.old", "reason": "excluded"}], "tests": [], "blocked": [], "chosen": {"test command": "built in"}, "notes": []}','stepstone/tests-engine-toy-Task','Test User','test@example.com','@1798201351 +0000',1.79820135105886745457e+09,'failed',NULL,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "tests", "result": "pass", "findings": [], "notes": []}], "figures": {"files": 2.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}}, "bugs": []}',NULL,NULL,1.27154847200017684372e+00,0.0,4.12069998674269299954e-05);
INSERT INTO "run" VALUES(2,'','f9013120aaa5fa901c28feeacd27309aa126e500','fcebef3cb081bcca9b4726249220593f9967eb9999bec94cfa7fc1a6b8a1848b','{"task": "tests.engine.toy:Task", "arm": "durable", "workers": ["tests.engine.toy:Worker"], "source": [], "exclude": [], "test": null, "no_tests": false, "test_timeout": 600, "jobs": 1}','{"layers": [[{"name": "a.old", "files": ["a.old"], "dependencies": []}, {"name": "d.old", "files": ["d.old"], "dependencies": []}], [{"name": "b.old", "files": ["b.old"], "dependencies": []}], [{"name": "c.old", "files": ["c.old"], "dependencies": []}]], "targets": {"a.old": "a.new", "b.old": "b.new", "c.old": "c.new", "d.old": "d.new"}, "cycles": [], "skipped": [], "tests": [], "blocked": [], "chosen": {"test command": "built in"}, "notes": []}','stepstone/tests-engine-toy-Task','Test User','test@example.com','@1798201353 +0000',1.79820135379523706438e+09,'running',NULL,NULL,NULL,NULL,7.41966423000121721997e-01,0.0,4.77090002277691382914e-05);
CREATE UNIQUE INDEX once ON attempt (run, worker, digest) WHERE state != 'lost';
CREATE INDEX ix_event_run ON event (run);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('run',2);
COMMIT;
PRAGMA user_version = 1;
