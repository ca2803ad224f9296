-- Dumped from a store of version 2 for the project in test_upgrade.py, with the project's folder replaced.
-- Run 1 passed, with a scripted model. Run 2 is the one trial of comparison 1.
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
INSERT INTO "attempt" VALUES(1,1,'a.old','anthropic','e5be06a1a367cb166ec52504936a8fd8fbdb78bee69fde51ff8a73ba65a00b9c','replied','{"unit": "a.old", "sources": {"a.old": "module a\nuntyped a\nend of a\n"}, "targets": {"a.old": "a.new"}, "declarations": {}, "evidence": {"a.old": 0}, "findings": [], "instructions": "", "goal": "", "passages": [], "draft": {}, "retry": 0, "stale": false, "figures": {}, "runtime_edits": false}','{"files": {"a.new": "module a\ntyped a\nend of a\n"}, "done": true, "findings": []}',1.79822230268897032736e+09,1.79822230290766310687e+09);
INSERT INTO "attempt" VALUES(2,1,'b.old','anthropic','de261a469134af76f50c03783e84a8e4c2120a6897b935619e41c658977b73b9','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {"a.old": "narrow"}, "evidence": {"b.old": 0}, "findings": [], "instructions": "", "goal": "", "passages": [], "draft": {}, "retry": 0, "stale": false, "figures": {}, "runtime_edits": false}','{"files": {"b.new": "module b\ntyped b\nuse a\nend of b\n"}, "done": true, "findings": []}',1.79822230316551971438e+09,1.79822230319246959689e+09);
INSERT INTO "attempt" VALUES(3,1,'c.old','anthropic','b4c4dbba943b7ee79ff69fa484b736875f935c8155536a24e53f20d9cc6a5bd5','replied','{"unit": "c.old", "sources": {"c.old": "module c\nuntyped c\nuse b\nend of c\n"}, "targets": {"c.old": "c.new"}, "declarations": {"b.old": "narrow"}, "evidence": {"c.old": 0}, "findings": [], "instructions": "", "goal": "", "passages": [], "draft": {}, "retry": 0, "stale": false, "figures": {}, "runtime_edits": false}','{"files": {"c.new": "module c\ntyped c\nuse b\nend of c\n"}, "done": true, "findings": []}',1.79822230344992494582e+09,1.79822230349168300624e+09);
INSERT INTO "attempt" VALUES(4,2,'a.old','tests.engine.toy:Worker','f07f099753f8715a491ee04223fca61c60ab080ade128d398b6acf4ede533dac','replied','{"unit": "a.old", "sources": {"a.old": "module a\nuntyped a\nend of a\n"}, "targets": {"a.old": "a.new"}, "declarations": {}, "evidence": {"a.old": 0}, "findings": []}','{"files": {"a.new": "module a\ntyped a\nend of a\n# saw [] {}\n"}, "done": true, "findings": []}',1.79822230434489250183e+09,1.79822230435536026954e+09);
INSERT INTO "attempt" VALUES(5,2,'a.old','tests.engine.toy:Worker','59412955ea7f62d19dc62cfb2c75071ea4eaebb416d64356a84daeb4277ee8f7','replied','{"unit": "a.old", "sources": {"a.old": "module a\nuntyped a\nend of a\n"}, "targets": {"a.old": "a.new"}, "declarations": {}, "evidence": {"a.old": 0}, "findings": [{"file": "a.new", "line": 4, "reason": "`# saw [] {}` is new"}]}','{"files": {"a.new": "module a\ntyped a\nend of a\n# saw [] {}\n"}, "done": true, "findings": []}',1.7982223043953931332e+09,1.79822230440430808062e+09);
INSERT INTO "attempt" VALUES(6,2,'b.old','tests.engine.toy:Worker','cd6870ae46a196fa3dee535598cd7bf59fe016cc9b35692eb48b23823bc1d46e','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {}, "evidence": {"b.old": 0}, "findings": []}','{"files": {"b.new": "module b\ntyped b\nuse a\nend of b\n# saw [] {}\n"}, "done": true, "findings": []}',1.79822230447552132608e+09,1.79822230447914528845e+09);
INSERT INTO "attempt" VALUES(7,2,'b.old','tests.engine.toy:Worker','c0f2fbf20d1d8a90795248107e8c08a2c60c04f8d0c8481988040c9d060bc171','replied','{"unit": "b.old", "sources": {"b.old": "module b\nuntyped b\nuse a\nend of b\n"}, "targets": {"b.old": "b.new"}, "declarations": {}, "evidence": {"b.old": 0}, "findings": [{"file": "b.new", "line": 5, "reason": "`# saw [] {}` is new"}]}','{"files": {"b.new": "module b\ntyped b\nuse a\nend of b\n# saw [] {}\n"}, "done": true, "findings": []}',1.79822230451070857052e+09,1.79822230451850152014e+09);
INSERT INTO "attempt" VALUES(8,2,'c.old','tests.engine.toy:Worker','e48e0883582d6c4d990c5fe2e700d779bc1c2e7007f3be7900d9b0360d632661','replied','{"unit": "c.old", "sources": {"c.old": "module c\nuntyped c\nuse b\nend of c\n"}, "targets": {"c.old": "c.new"}, "declarations": {}, "evidence": {"c.old": 0}, "findings": []}','{"files": {"c.new": "module c\ntyped c\nuse b\nend of c\n# saw [] {}\n"}, "done": true, "findings": []}',1.79822230457235741614e+09,1.79822230457604479792e+09);
INSERT INTO "attempt" VALUES(9,2,'c.old','tests.engine.toy:Worker','e3dccfe4908f956cf666cabb439ee058f6fda63bc4eab5eefeb8c805278c48f5','replied','{"unit": "c.old", "sources": {"c.old": "module c\nuntyped c\nuse b\nend of c\n"}, "targets": {"c.old": "c.new"}, "declarations": {}, "evidence": {"c.old": 0}, "findings": [{"file": "c.new", "line": 5, "reason": "`# saw [] {}` is new"}]}','{"files": {"c.new": "module c\ntyped c\nuse b\nend of c\n# saw [] {}\n"}, "done": true, "findings": []}',1798222304.60288,1.7982223046088962555e+09);
CREATE TABLE branch (
	name VARCHAR NOT NULL, 
	project VARCHAR NOT NULL, 
	tip VARCHAR, 
	moving_to VARCHAR, 
	PRIMARY KEY (name)
);
INSERT INTO "branch" VALUES('stepstone/tests-agents-toy-Task','','9d172b54c265a38731e0a0e5d59dbbd64e235730',NULL);
CREATE TABLE call (
	id INTEGER NOT NULL, 
	run INTEGER NOT NULL, 
	unit VARCHAR NOT NULL, 
	worker VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	attempt VARCHAR NOT NULL, 
	step INTEGER NOT NULL, 
	digest VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	worst_usd FLOAT, 
	cost_usd FLOAT, 
	input_tokens INTEGER, 
	output_tokens INTEGER, 
	cache_write_tokens INTEGER, 
	cache_read_tokens INTEGER, 
	started FLOAT NOT NULL, 
	ended FLOAT, 
	reply VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "call" VALUES(1,1,'a.old','anthropic','claude-sonnet-5-6','e5be06a1a367cb166ec52504936a8fd8fbdb78bee69fde51ff8a73ba65a00b9c',1,'0000b0ca6a5427ce45e04f48965c5eef1edf267db81305d64758bedf68059351','answered',0.05052,0.00362,0,203,636,NULL,1.79822230276987218853e+09,1.7982223028988211155e+09,'{"content": [{"signature": "9acbae83c94d25b20d0b7596fd0c1afbf6cc8d26f9c74f8bfc50b44fd0fad7c4", "thinking": "Let me see.", "type": "thinking"}, {"text": "", "type": "text"}, {"id": "toolu_1_0", "input": {}, "name": "write", "type": "tool_use", "partial_json": "{\"path\": \"a.new\", \"content\": \"module a\\ntyped a\\nend of a\\n\"}"}, {"id": "toolu_1_1", "input": {}, "name": "finish", "type": "tool_use", "partial_json": "{\"done\": true}"}], "stop_reason": "tool_use", "explanation": "", "counts": {"input_tokens": 0, "output_tokens": 203, "cache_creation_input_tokens": 636}}');
INSERT INTO "call" VALUES(2,1,'b.old','anthropic','claude-sonnet-5-6','de261a469134af76f50c03783e84a8e4c2120a6897b935619e41c658977b73b9',1,'35cf85c46a4f60f7233f480cd7ac37ecadce6816577940c39813b56c6f9f9b53','answered',0.0506975,0.0023341,0,205,67,583,1.79822230317680859567e+09,1.79822230318981599811e+09,'{"content": [{"signature": "eabe11f87390f08b113d725e7c92f446bd907dbaf821f4daf7f737534b67bc61", "thinking": "Let me see.", "type": "thinking"}, {"text": "", "type": "text"}, {"id": "toolu_1_0", "input": {}, "name": "write", "type": "tool_use", "partial_json": "{\"path\": \"b.new\", \"content\": \"module b\\ntyped b\\nuse a\\nend of b\\n\"}"}, {"id": "toolu_1_1", "input": {}, "name": "finish", "type": "tool_use", "partial_json": "{\"done\": true}"}], "stop_reason": "tool_use", "explanation": "", "counts": {"input_tokens": 0, "output_tokens": 205, "cache_creation_input_tokens": 67, "cache_read_input_tokens": 583}}');
INSERT INTO "call" VALUES(3,1,'c.old','anthropic','claude-sonnet-5-6','b4c4dbba943b7ee79ff69fa484b736875f935c8155536a24e53f20d9cc6a5bd5',1,'f36cf8563830946dafc79c2ffc76f9629be1341f850e1e4be2a71e6e4fe413a0','answered',0.0506975,0.0023341,0,205,67,583,1.79822230346915698049e+09,1.79822230348787164685e+09,'{"content": [{"signature": "761afbbb31942117c69f3e03b39f56e1a40dd7e833af8641aef3bcd0bc604177", "thinking": "Let me see.", "type": "thinking"}, {"text": "", "type": "text"}, {"id": "toolu_1_0", "input": {}, "name": "write", "type": "tool_use", "partial_json": "{\"path\": \"c.new\", \"content\": \"module c\\ntyped c\\nuse b\\nend of c\\n\"}"}, {"id": "toolu_1_1", "input": {}, "name": "finish", "type": "tool_use", "partial_json": "{\"done\": true}"}], "stop_reason": "tool_use", "explanation": "", "counts": {"input_tokens": 0, "output_tokens": 205, "cache_creation_input_tokens": 67, "cache_read_input_tokens": 583}}');
CREATE TABLE checkpoint (
	run INTEGER NOT NULL, 
	layer INTEGER NOT NULL, 
	rename_message VARCHAR NOT NULL, 
	edit_message VARCHAR NOT NULL, 
	tip VARCHAR NOT NULL, 
	PRIMARY KEY (run, layer), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "checkpoint" VALUES(1,0,'Rename 1 file (layer 1 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 1 of 3)

- a.new','79585d243ec132416396c780e6cd7b010cdb0bd3');
INSERT INTO "checkpoint" VALUES(1,1,'Rename 1 file (layer 2 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 2 of 3)

- b.new','8aa508cc00d09536393ff9d80dc3fca68a531cf2');
INSERT INTO "checkpoint" VALUES(1,2,'Rename 1 file (layer 3 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Migrate 1 file (layer 3 of 3)

- c.new','9d172b54c265a38731e0a0e5d59dbbd64e235730');
INSERT INTO "checkpoint" VALUES(2,0,'Rename 0 files (layer 1 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Write 0 files (layer 1 of 3)

','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb');
INSERT INTO "checkpoint" VALUES(2,1,'Rename 0 files (layer 2 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Write 0 files (layer 2 of 3)

','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb');
INSERT INTO "checkpoint" VALUES(2,2,'Rename 0 files (layer 3 of 3)

No content changes here, so that git blame follows each file.
Do not squash this into the next commit.','Write 0 files (layer 3 of 3)

','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb');
CREATE TABLE claim (
	attempt INTEGER NOT NULL, 
	done BOOLEAN NOT NULL, 
	passed BOOLEAN NOT NULL, 
	findings VARCHAR NOT NULL, 
	cause VARCHAR, 
	drift BOOLEAN NOT NULL, 
	PRIMARY KEY (attempt), 
	FOREIGN KEY(attempt) REFERENCES attempt (id) ON DELETE CASCADE
);
INSERT INTO "claim" VALUES(1,1,1,'[]',NULL,0);
INSERT INTO "claim" VALUES(2,1,1,'[]',NULL,0);
INSERT INTO "claim" VALUES(3,1,1,'[]',NULL,0);
INSERT INTO "claim" VALUES(4,1,0,'[{"file": "a.new", "line": 4, "reason": "`# saw [] {}` is new"}]',NULL,0);
INSERT INTO "claim" VALUES(6,1,0,'[{"file": "b.new", "line": 5, "reason": "`# saw [] {}` is new"}]',NULL,0);
INSERT INTO "claim" VALUES(8,1,0,'[{"file": "c.new", "line": 5, "reason": "`# saw [] {}` is new"}]',NULL,0);
CREATE TABLE comparison (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project VARCHAR NOT NULL, 
	base VARCHAR NOT NULL, 
	identity VARCHAR NOT NULL, 
	result VARCHAR
);
INSERT INTO "comparison" VALUES(1,'','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb','3bf54c0a9ef59a59843436d8035eb16a15f612c351dc5c87b63c745d0b874dcf','{"comparison": 1, "state": "failed", "folder": "/project", "base": "adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb", "trials": [{"errors_before_repair": 3, "errors": 3, "error_classes_before_repair": {"conflict": 0, "capacity": 0, "wiring": 0, "untyped": 0, "other": 3}, "error_classes": {"conflict": 0, "capacity": 0, "wiring": 0, "untyped": 0, "other": 3}, "peak_context_tokens": 18, "peak_context_files": 1, "discovery_reuse_rate": 0.0, "worker_seconds": 0.041, "headroom": 1.0, "tree": "e10808d43975", "score": null, "arm": "durable", "size": "all", "replicate": 0, "scope": ["a.old", "b.old", "c.old"], "run": 2, "state": "failed", "passed": false, "stopped_by": null, "files": {"total": 3, "migrated": 0, "partial": 0, "reused": 0, "blocked": 3, "skipped": 0}, "figures": {}, "worker_calls": 6, "model_calls": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0.0, "seconds": {"total": 0.45, "install": 0.0, "tests": 0.0}, "problem": null}], "summaries": [{"size": "all", "arm": "durable", "measures": {"passed": {"count": 1, "mean": 0.0, "low": null, "high": null}, "errors_before_repair": {"count": 1, "mean": 3.0, "low": null, "high": null}, "errors": {"count": 1, "mean": 3.0, "low": null, "high": null}, "tokens": {"count": 1, "mean": 0.0, "low": null, "high": null}, "cost_usd": {"count": 1, "mean": 0.0, "low": null, "high": null}, "seconds": {"count": 1, "mean": 0.45, "low": null, "high": null}}}], "differences": [], "interruptions": [], "sweep": [], "model_calls": 0, "cost_usd": 0.0, "handoffs": [], "notes": []}');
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
INSERT INTO "edit" VALUES(1,0,'a.new',X'6D6F64756C6520610A747970656420610A656E64206F6620610A','100644','a.old');
INSERT INTO "edit" VALUES(1,0,'a.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(1,0,'project.cfg',X'612E6F6C640A','100644',NULL);
INSERT INTO "edit" VALUES(1,1,'b.new',X'6D6F64756C6520620A747970656420620A75736520610A656E64206F6620620A','100644','b.old');
INSERT INTO "edit" VALUES(1,1,'b.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(1,1,'project.cfg',X'612E6F6C640A622E6F6C640A','100644',NULL);
INSERT INTO "edit" VALUES(1,2,'c.new',X'6D6F64756C6520630A747970656420630A75736520620A656E64206F6620630A','100644','c.old');
INSERT INTO "edit" VALUES(1,2,'c.old',NULL,'100644',NULL);
INSERT INTO "edit" VALUES(1,2,'project.cfg',X'612E6F6C640A622E6F6C640A632E6F6C640A','100644',NULL);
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
INSERT INTO "event" VALUES(1,1,1.79822230251945519444e+09,'start','Starting run 1 of adbd32d',NULL);
INSERT INTO "event" VALUES(2,1,1.79822230254189181332e+09,'step','Test command: built in',NULL);
INSERT INTO "event" VALUES(3,1,1.79822230264614605905e+09,'layer','Layer 1 of 3: 1 unit','{"layer": 1, "layers": 3, "done": 0, "total": 3}');
INSERT INTO "event" VALUES(4,1,1.79822230297143459323e+09,'unit','Accepted a.old','{"layer": 1, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(5,1,1.79822230314514756206e+09,'checkpoint','Layer 1 of 3: checkpoint 79585d2','{"layer": 1, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(6,1,1.79822230315544772153e+09,'layer','Layer 2 of 3: 1 unit','{"layer": 2, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(7,1,1.79822230320432496072e+09,'unit','Accepted b.old','{"layer": 2, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(8,1,1.79822230343476080894e+09,'checkpoint','Layer 2 of 3: checkpoint 8aa508c','{"layer": 2, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(9,1,1.79822230343757176397e+09,'layer','Layer 3 of 3: 1 unit','{"layer": 3, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(10,1,1.79822230351303577423e+09,'unit','Accepted c.old','{"layer": 3, "layers": 3, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(11,1,1.79822230372681784622e+09,'checkpoint','Layer 3 of 3: checkpoint 9d172b5','{"layer": 3, "layers": 3, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(12,1,1.79822230373398828508e+09,'step','Running every gate on the result','{"layer": 3, "layers": 3, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(13,2,1.79822230423109984402e+09,'start','Starting run 2 of adbd32d',NULL);
INSERT INTO "event" VALUES(14,2,1.79822230424382662776e+09,'step','Test command: built in',NULL);
INSERT INTO "event" VALUES(15,2,1.79822230431083083159e+09,'layer','Layer 1 of 3: 1 unit','{"layer": 1, "layers": 3, "done": 0, "total": 3}');
INSERT INTO "event" VALUES(16,2,1.79822230440748882297e+09,'unit','Blocked a.old: `# saw [] {}` is new','{"layer": 1, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(17,2,1.79822230444665384294e+09,'checkpoint','Layer 1 of 3: checkpoint adbd32d','{"layer": 1, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(18,2,1.79822230445535469062e+09,'layer','Layer 2 of 3: 1 unit','{"layer": 2, "layers": 3, "done": 1, "total": 3}');
INSERT INTO "event" VALUES(19,2,1.7982223045200526714e+09,'unit','Blocked b.old: `# saw [] {}` is new','{"layer": 2, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(20,2,1.79822230455216193196e+09,'checkpoint','Layer 2 of 3: checkpoint adbd32d','{"layer": 2, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(21,2,1.79822230455634808543e+09,'layer','Layer 3 of 3: 1 unit','{"layer": 3, "layers": 3, "done": 2, "total": 3}');
INSERT INTO "event" VALUES(22,2,1.79822230461065697671e+09,'unit','Blocked c.old: `# saw [] {}` is new','{"layer": 3, "layers": 3, "done": 3, "total": 3}');
INSERT INTO "event" VALUES(23,2,1.79822230464333486553e+09,'checkpoint','Layer 3 of 3: checkpoint adbd32d','{"layer": 3, "layers": 3, "done": 3, "total": 3}');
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
INSERT INTO "judgement" VALUES(1,'98031d57ea034f4666db044d703e1deb74ecbfa2d24606b393d3190a23bd86d3','unit',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230292334747309e+09,1.79822230294798350328e+09);
INSERT INTO "judgement" VALUES(1,'4484f784a33f71c771c04b0ab3514bb88597eda7ec65fe62236bd632386827ea','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230297982263566e+09,1.79822230298109412196e+09);
INSERT INTO "judgement" VALUES(1,'c62d814923d41ec5bc5c554e1a6c0c6b90fa44e9f9951e0793e0a0bfbe7d129b','unit',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"b.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230319704174997e+09,1.79822230319908881184e+09);
INSERT INTO "judgement" VALUES(1,'27aef9c02fbc53465df57a0da504970e70b2837312e6120404b9f6013027c463','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230321258044239e+09,1.79822230321342039103e+09);
INSERT INTO "judgement" VALUES(1,'3ace11a603eab706f409b0698f4ce0e671f18d97b8f0f4ab2b9d048ccd846eb8','unit',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230349885582925e+09,1.79822230350380682945e+09);
INSERT INTO "judgement" VALUES(1,'baafc25396eddd1592e277877569332071a931775a8097933b4361fb7ea31d08','layer',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}, "c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230351786184312e+09,1.79822230352154541015e+09);
INSERT INTO "judgement" VALUES(1,'131ad47a06ebf87b009305c15823dec83a0ceb0d5ea63d065b6482caf7f47b7f','final',NULL,1,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "tests", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}, "c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230374103975299e+09,1.79822230374226951603e+09);
INSERT INTO "judgement" VALUES(2,'d664ed5daec4fa3afceabb97c4ef9d27295245b9cf9c9f674fc18a6cff434f55','unit',NULL,0,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "fail", "findings": [{"file": "a.new", "line": 4, "reason": "`# saw [] {}` is new"}], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230436200189594e+09,1.79822230437215089798e+09);
INSERT INTO "judgement" VALUES(2,'ff6e44073fea409e81420f205891edbb35525f5821de9c2729bfa5c6ce2082a7','unit',NULL,0,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "fail", "findings": [{"file": "b.new", "line": 5, "reason": "`# saw [] {}` is new"}], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"b.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230448885250092e+09,1.7982223044909207821e+09);
INSERT INTO "judgement" VALUES(2,'00ebf27442900d75072e1a983cb4a46fd545c52bf618a0a7a817e4fc420b67a7','unit',NULL,0,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "apart", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "fail", "findings": [{"file": "c.new", "line": 5, "reason": "`# saw [] {}` is new"}], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230458370804781e+09,1.79822230458596515651e+09);
INSERT INTO "judgement" VALUES(2,'95b31e9ef08010f52cfd9458d421c1460d091109e6b0abd2df229b1b835f326c','layer',NULL,0,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "fail", "findings": [{"file": "a.new", "line": 4, "reason": "`# saw [] {}` is new"}, {"file": "b.new", "line": 5, "reason": "`# saw [] {}` is new"}, {"file": "c.new", "line": 5, "reason": "`# saw [] {}` is new"}], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}, "c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',1.79822230466232848167e+09,1.79822230466687917709e+09);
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
	runtime_edits VARCHAR, 
	PRIMARY KEY (run, layer, file), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "outcome" VALUES(1,0,'a.old',1,'{"shape": "narrow"}','[]','[]');
INSERT INTO "outcome" VALUES(1,1,'b.old',2,'{"shape": "narrow"}','[]','[]');
INSERT INTO "outcome" VALUES(1,2,'c.old',3,'{"shape": "narrow"}','[]','[]');
INSERT INTO "outcome" VALUES(2,0,'a.old',NULL,'{}','[{"file": "a.old", "line": 4, "reason": "`# saw [] {}` is new"}]',NULL);
INSERT INTO "outcome" VALUES(2,1,'b.old',NULL,'{}','[{"file": "b.old", "line": 5, "reason": "`# saw [] {}` is new"}]',NULL);
INSERT INTO "outcome" VALUES(2,2,'c.old',NULL,'{}','[{"file": "c.old", "line": 5, "reason": "`# saw [] {}` is new"}]',NULL);
CREATE TABLE review (
	run INTEGER NOT NULL, 
	layer INTEGER NOT NULL, 
	path VARCHAR NOT NULL, 
	content BLOB NOT NULL, 
	mode VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	findings VARCHAR NOT NULL, 
	tip VARCHAR NOT NULL, 
	PRIMARY KEY (run, layer, path), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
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
	test_seconds FLOAT NOT NULL, 
	handoffs VARCHAR
);
INSERT INTO "run" VALUES(1,'','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb','565500b5c81bcca78b8d1cd1d9f7e7e52c33471923cfdba332a3db9ea72d4ab1','{"task": "tests.agents.toy:Task", "arm": "durable", "workers": ["anthropic"], "source": [], "exclude": [], "test": null, "no_tests": false, "test_timeout": 600, "python": null, "spec": null, "jobs": 2, "model": null, "stronger_model": null, "provider": null, "base_url": null, "budget": 5.0, "price": [], "command": null, "command_timeout": 900, "outage_timeout": 90, "attempts": 3, "brief_tokens": 40000, "reply_tokens": 32000, "polish": false, "allow_runtime_edits": false}','{"layers": [[{"name": "a.old", "files": ["a.old"], "dependencies": []}], [{"name": "b.old", "files": ["b.old"], "dependencies": []}], [{"name": "c.old", "files": ["c.old"], "dependencies": []}]], "targets": {"a.old": "a.new", "b.old": "b.new", "c.old": "c.new"}, "cycles": [], "skipped": [], "tests": ["test.txt"], "blocked": [], "chosen": {"test command": "built in"}, "notes": [], "outline": [], "companions": {}, "imports": {"a.old": [], "b.old": ["a.old"], "c.old": ["b.old"]}}','stepstone/tests-agents-toy-Task','Test User','test@example.com','@1798222302 +0000',1.79822230250649762149e+09,'passed',NULL,'{"gates": [{"name": "typed", "result": "pass", "findings": [], "notes": []}, {"name": "merged", "result": "pass", "findings": [], "notes": []}, {"name": "tests", "result": "pass", "findings": [], "notes": []}, {"name": "strict", "result": "pass", "findings": [], "notes": []}, {"name": "no hatches", "result": "pass", "findings": [], "notes": []}, {"name": "same program", "result": "pass", "findings": [], "notes": []}], "figures": {"assertions": 0.0, "vague_parameters": 0.0}, "facts": {"a.old": {"shape": "narrow"}, "b.old": {"shape": "narrow"}, "c.old": {"shape": "narrow"}}, "bugs": [], "partial": []}',NULL,NULL,4.59078543000032368581e+00,0.0,4.92530016344971954822e-05,NULL);
INSERT INTO "run" VALUES(2,'','adbd32d163d9e43b78ba2cb7cacd087a9d7ab4eb','55ce6ab5f9678ead1ff44637c64dd4607098c3cb94ce78191c923e2b293a2152','{"task": "tests.agents.toy:Task", "arm": "durable", "workers": ["tests.engine.toy:Worker"], "source": [], "exclude": [], "test": null, "no_tests": false, "test_timeout": 600, "python": null, "spec": null, "jobs": 2, "model": null, "stronger_model": null, "provider": null, "base_url": null, "budget": null, "price": [], "command": null, "command_timeout": 900, "outage_timeout": 90, "attempts": 3, "brief_tokens": 40000, "reply_tokens": 32000, "polish": false, "allow_runtime_edits": false}','{"layers": [[{"name": "a.old", "files": ["a.old"], "dependencies": []}], [{"name": "b.old", "files": ["b.old"], "dependencies": []}], [{"name": "c.old", "files": ["c.old"], "dependencies": []}]], "targets": {"a.old": "a.new", "b.old": "b.new", "c.old": "c.new"}, "cycles": [], "skipped": [], "tests": ["test.txt"], "blocked": [], "chosen": {"test command": "built in"}, "notes": [], "outline": [], "companions": {}, "imports": {"a.old": [], "b.old": ["a.old"], "c.old": ["b.old"]}}','','Test User','test@example.com','@1798222304 +0000',1.79822230422152709965e+09,'failed',NULL,'{"gates": [], "figures": {}, "facts": {}, "bugs": [], "partial": []}',NULL,'stepstone compare --task tests.agents.toy:Task --worker tests.engine.toy:Worker --arm durable',4.50875513000937644392e-01,0.0,0.0,NULL);
CREATE TABLE trial (
	comparison INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	run INTEGER NOT NULL, 
	scope VARCHAR NOT NULL, 
	measures VARCHAR, 
	kill VARCHAR, 
	PRIMARY KEY (comparison, "key"), 
	FOREIGN KEY(comparison) REFERENCES comparison (id) ON DELETE CASCADE, 
	UNIQUE (run), 
	FOREIGN KEY(run) REFERENCES run (id) ON DELETE CASCADE
);
INSERT INTO "trial" VALUES(1,'7114a869d3189b77cf208e8107f1594ff51b0fda9f7845622a3e7e5a4ac3bf8d',2,'d17612e0c6bdf733170b048a25d40b03c8c41420c4f76f096f74553dd89e984d','{"errors_before_repair": 3, "errors": 3, "error_classes_before_repair": {"conflict": 0, "capacity": 0, "wiring": 0, "untyped": 0, "other": 3}, "error_classes": {"conflict": 0, "capacity": 0, "wiring": 0, "untyped": 0, "other": 3}, "peak_context_tokens": 18, "peak_context_files": 1, "discovery_reuse_rate": 0.0, "worker_seconds": 0.041, "headroom": 1.0, "tree": "e10808d43975", "score": null}',NULL);
CREATE UNIQUE INDEX once ON attempt (run, worker, digest) WHERE state != 'lost';
CREATE INDEX ix_call_run ON call (run);
CREATE INDEX ix_call_digest ON call (digest);
CREATE UNIQUE INDEX answered_once ON call (run, digest) WHERE state = 'answered';
CREATE INDEX ix_event_run ON event (run);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('run',2);
INSERT INTO "sqlite_sequence" VALUES('comparison',1);
COMMIT;
PRAGMA user_version = 2;
