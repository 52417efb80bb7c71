BEGIN TRANSACTION;
CREATE TABLE account (
	id INTEGER NOT NULL, 
	username TEXT NOT NULL, 
	folded_username TEXT NOT NULL, 
	role VARCHAR(24) NOT NULL, 
	created_at TEXT NOT NULL, 
	closed_at TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT account_username UNIQUE (folded_username)
);
INSERT INTO "account" VALUES(1,'operator','operator','OPERATOR','2027-01-02T12:16:27.875555+00:00',NULL);
INSERT INTO "account" VALUES(2,'driver','driver','DRIVER','2027-01-02T12:16:27.886032+00:00',NULL);
INSERT INTO "account" VALUES(3,'reviewer-1','reviewer-1','REVIEWER','2027-01-02T12:16:27.924455+00:00',NULL);
INSERT INTO "account" VALUES(4,'reviewer-2','reviewer-2','REVIEWER','2027-01-02T12:16:27.943711+00:00','2027-01-02T12:16:27.964272+00:00');
INSERT INTO "account" VALUES(5,'reviewer-3','reviewer-3','REVIEWER','2027-01-02T12:16:27.950632+00:00',NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audit_entry (
	id INTEGER NOT NULL, 
	at TEXT NOT NULL, 
	account_id INTEGER, 
	action VARCHAR(24) NOT NULL, 
	run_id TEXT, 
	detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit_entry" VALUES(1,'2027-01-02T12:16:27.878592+00:00',NULL,'ACCOUNT_CREATED',NULL,'operator (operator)');
INSERT INTO "audit_entry" VALUES(2,'2027-01-02T12:16:27.887238+00:00',NULL,'ACCOUNT_CREATED',NULL,'driver (driver)');
INSERT INTO "audit_entry" VALUES(3,'2027-01-02T12:16:27.902125+00:00',2,'RUN_REPORTED','game',NULL);
INSERT INTO "audit_entry" VALUES(4,'2027-01-02T12:16:27.918555+00:00',2,'TREE_UPLOADED','game','6 files, 210 bytes');
INSERT INTO "audit_entry" VALUES(5,'2027-01-02T12:16:27.92546+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-1 (reviewer)');
INSERT INTO "audit_entry" VALUES(6,'2027-01-02T12:16:27.93424+00:00',3,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(7,'2027-01-02T12:16:27.94118+00:00',3,'REVIEW_SUBMITTED','game','revision 2');
INSERT INTO "audit_entry" VALUES(8,'2027-01-02T12:16:27.944727+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-2 (reviewer)');
INSERT INTO "audit_entry" VALUES(9,'2027-01-02T12:16:27.948469+00:00',4,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(10,'2027-01-02T12:16:27.951443+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-3 (reviewer)');
INSERT INTO "audit_entry" VALUES(11,'2027-01-02T12:16:27.954864+00:00',5,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(12,'2027-01-02T12:16:27.959422+00:00',1,'REVIEW_EXCLUDED','game','reviewer-3: Sample.');
INSERT INTO "audit_entry" VALUES(13,'2027-01-02T12:16:27.96666+00:00',1,'ACCOUNT_CLOSED',NULL,'reviewer-2');
INSERT INTO "audit_entry" VALUES(14,'2027-01-02T12:16:27.972519+00:00',2,'RUN_REPORTED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(15,'2027-01-02T12:16:27.981486+00:00',2,'TREE_UPLOADED','sprite','1 files, 77 bytes');
INSERT INTO "audit_entry" VALUES(16,'2027-01-02T12:16:27.987097+00:00',3,'REVIEW_SUBMITTED','sprite','revision 1');
INSERT INTO "audit_entry" VALUES(17,'2027-01-02T12:16:27.991596+00:00',1,'PUBLISH_REQUESTED','game',NULL);
INSERT INTO "audit_entry" VALUES(18,'2027-01-02T12:16:27.996588+00:00',1,'PUBLISH_REQUESTED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(19,'2027-01-02T12:16:28.003164+00:00',2,'RUN_REPORTED','engine',NULL);
INSERT INTO "audit_entry" VALUES(20,'2027-01-02T12:16:28.011937+00:00',2,'TREE_UPLOADED','engine','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(21,'2027-01-02T12:16:28.016869+00:00',1,'PUBLISH_REQUESTED','engine',NULL);
INSERT INTO "audit_entry" VALUES(22,'2027-01-02T12:16:28.023238+00:00',2,'RUN_REPORTED','hung',NULL);
INSERT INTO "audit_entry" VALUES(23,'2027-01-02T12:16:28.027878+00:00',1,'PUBLISH_REQUESTED','hung',NULL);
INSERT INTO "audit_entry" VALUES(24,'2027-01-02T12:16:28.033894+00:00',2,'RUN_REPORTED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(25,'2027-01-02T12:16:28.042937+00:00',2,'TREE_UPLOADED','withdrawn','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(26,'2027-01-02T12:16:28.047428+00:00',1,'PUBLISH_REQUESTED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(27,'2027-01-02T12:16:28.294832+00:00',NULL,'RUN_PUBLISHED','hung',NULL);
INSERT INTO "audit_entry" VALUES(28,'2027-01-02T12:16:28.312972+00:00',NULL,'RUN_PUBLISHED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(29,'2027-01-02T12:16:28.686046+00:00',NULL,'RUN_PUBLISHED','game',NULL);
INSERT INTO "audit_entry" VALUES(30,'2027-01-02T12:16:28.696962+00:00',NULL,'RUN_PUBLISHED','engine',NULL);
INSERT INTO "audit_entry" VALUES(31,'2027-01-02T12:16:28.759447+00:00',NULL,'RUN_PUBLISHED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(32,'2027-01-02T12:16:28.997129+00:00',1,'WITHDRAWAL_REQUESTED','withdrawn','Sample.');
INSERT INTO "audit_entry" VALUES(33,'2027-01-02T12:16:29.301722+00:00',NULL,'RUN_WITHDRAWN','withdrawn','Sample.');
INSERT INTO "audit_entry" VALUES(34,'2027-01-02T12:16:29.414444+00:00',2,'RUN_REPORTED','waiting',NULL);
INSERT INTO "audit_entry" VALUES(35,'2027-01-02T12:16:29.420103+00:00',2,'RUN_REPORTED','dismissed',NULL);
INSERT INTO "audit_entry" VALUES(36,'2027-01-02T12:16:29.423581+00:00',1,'RUN_DISMISSED','dismissed','Sample.');
INSERT INTO "audit_entry" VALUES(37,'2027-01-02T12:16:29.429971+00:00',2,'RUN_REPORTED','queued',NULL);
INSERT INTO "audit_entry" VALUES(38,'2027-01-02T12:16:29.437901+00:00',2,'TREE_UPLOADED','queued','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(39,'2027-01-02T12:16:29.442417+00:00',1,'PUBLISH_REQUESTED','queued',NULL);
INSERT INTO "audit_entry" VALUES(40,'2027-01-02T12:16:29.453321+00:00',5,'REVIEW_SUBMITTED','sprite','revision 1');
CREATE TABLE board_entry (
	variant_id INTEGER NOT NULL, 
	model_id TEXT NOT NULL, 
	rank INTEGER, 
	merit DOUBLE, 
	score DOUBLE, 
	score_low DOUBLE, 
	score_high DOUBLE, 
	tier DOUBLE, 
	fuel BIGINT, 
	median_cost DOUBLE, 
	median_run_time_seconds DOUBLE, 
	completed INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	catastrophic INTEGER NOT NULL, 
	timed_out INTEGER NOT NULL, 
	harness_error INTEGER NOT NULL, 
	hung INTEGER NOT NULL, 
	PRIMARY KEY (variant_id, model_id), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "board_entry" VALUES(3,'sample/two',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,0,0,0,1);
INSERT INTO "board_entry" VALUES(1,'sample/one',1,3.0,NULL,NULL,NULL,3.0,NULL,NULL,60.0,1,0,0,0,0,0);
INSERT INTO "board_entry" VALUES(3,'sample/one',1,9.44444444444444419772e-01,9.44444444444444419772e-01,NULL,NULL,2.0,NULL,0.5,60.0,1,0,0,0,0,0);
INSERT INTO "board_entry" VALUES(5,'sample/one',1,-1234.0,NULL,NULL,NULL,NULL,1234,0.5,60.0,1,0,0,0,0,0);
CREATE TABLE case_reference_build (
	slug TEXT NOT NULL, 
	version TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	url TEXT NOT NULL, 
	PRIMARY KEY (slug, version, variant)
);
INSERT INTO "case_reference_build" VALUES('rally','v1.0.0','base','https://rally.example');
CREATE TABLE case_reference_sheet (
	slug TEXT NOT NULL, 
	version TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	frames TEXT NOT NULL, 
	PRIMARY KEY (slug, version, variant)
);
INSERT INTO "case_reference_sheet" VALUES('gem','v1.0.0','base','[0]');
CREATE TABLE case_version (
	slug TEXT NOT NULL, 
	version TEXT NOT NULL, 
	order_key TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	test_type VARCHAR(24) NOT NULL, 
	profile TEXT NOT NULL, 
	PRIMARY KEY (slug, version), 
	FOREIGN KEY(slug) REFERENCES test_case (slug)
);
INSERT INTO "case_version" VALUES('gem','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/gem/v1.0.0','ASSET_GENERATION','{"name":"gem","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":"sprite","canvas":{"width":4,"height":4,"background":"transparent"},"frames":[0],"sequences":[],"errata":[]}');
INSERT INTO "case_version" VALUES('ledger','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/ledger/v1.0.0','FULL_STACK','{"name":"ledger","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}');
INSERT INTO "case_version" VALUES('rally','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/rally/v1.0.0','END_TO_END','{"name":"Rally","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[{"id":"unfair-serve","title":"The brief does not ask for a serve","body":"Sample data.","severity":"minor","date":null,"affects_scoring":false,"resolved_in":null,"variant":null,"review":"serve","exclude_from_score":true}]}');
INSERT INTO "case_version" VALUES('sieve','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/sieve/v1.0.0','PERFORMANCE','{"name":"sieve","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}');
INSERT INTO "case_version" VALUES('skirmish','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/skirmish/v1.0.0','ADVERSARIAL','{"name":"skirmish","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}');
CREATE TABLE errand (
	id INTEGER NOT NULL, 
	kind VARCHAR(24) NOT NULL, 
	run_id TEXT NOT NULL, 
	requested_by INTEGER NOT NULL, 
	requested_at TEXT NOT NULL, 
	reason TEXT, 
	status VARCHAR(24) NOT NULL, 
	step TEXT, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	finished_at TEXT, 
	report TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(requested_by) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "errand" VALUES(1,'PUBLISH','game',1,'2027-01-02T12:16:27.991908+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.686278+00:00','{"repository":"tcab-rally-codex-sample-one-game","source_file_count":5,"build_file_count":2,"redacted":[],"withheld":[],"breaches":[],"notes":[],"files":[]}');
INSERT INTO "errand" VALUES(2,'PUBLISH','sprite',1,'2027-01-02T12:16:27.996807+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.313201+00:00','{"repository":null,"source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"breaches":[],"notes":[],"files":[]}');
INSERT INTO "errand" VALUES(3,'PUBLISH','engine',1,'2027-01-02T12:16:28.017107+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.697115+00:00','{"repository":"tcab-sieve-codex-sample-one-engine","source_file_count":4,"build_file_count":2,"redacted":[],"withheld":[],"breaches":[],"notes":[],"files":[]}');
INSERT INTO "errand" VALUES(4,'PUBLISH','hung',1,'2027-01-02T12:16:28.028092+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.29574+00:00','{"repository":null,"source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"breaches":[],"notes":["Only the run''s identity, state and metrics are released."],"files":[]}');
INSERT INTO "errand" VALUES(5,'PUBLISH','withdrawn',1,'2027-01-02T12:16:28.04767+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.759607+00:00','{"repository":"tcab-rally-codex-sample-one-withdraw","source_file_count":4,"build_file_count":2,"redacted":[],"withheld":[],"breaches":[],"notes":[],"files":[]}');
INSERT INTO "errand" VALUES(6,'PREVIEW','game',1,'2027-01-02T12:16:28.050972+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:28.344864+00:00','{"repository":"tcab-rally-codex-sample-one-game","source_file_count":5,"build_file_count":2,"redacted":[],"withheld":[],"breaches":[],"notes":[],"files":[{"exit":"repository","path":"README.md","size":8},{"exit":"repository","path":"dist/assets/game.js","size":8},{"exit":"repository","path":"dist/index.html","size":54},{"exit":"repository","path":"proof/title.png","size":77},{"exit":"repository","path":"src/game.js","size":8},{"exit":"build","path":"assets/game.js","size":8},{"exit":"build","path":"index.html","size":54},{"exit":"snapshot","path":"events.jsonl","size":52},{"exit":"snapshot","path":"implementation/proof/title.png","size":77}]}');
INSERT INTO "errand" VALUES(7,'WITHDRAW','withdrawn',1,'2027-01-02T12:16:28.997332+00:00','Sample.','SUCCEEDED',NULL,1,NULL,'2027-01-02T12:16:29.301915+00:00','{"repository":"tcab-rally-codex-sample-one-withdraw","source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"breaches":[],"notes":["tcab-rally-codex-sample-one-withdraw is no longer public.","Deployments deleted: 1. None is left.","Clones and forks of the repository, and copies of the build or the snapshot that others made or cached, cannot be recalled. Revoke any key that was public."],"files":[]}');
INSERT INTO "errand" VALUES(8,'PUBLISH','queued',1,'2027-01-02T12:16:29.442674+00:00',NULL,'QUEUED',NULL,0,NULL,NULL,NULL);
CREATE TABLE fact (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "fact" VALUES('snapshot.scheduled_at','2027-01-02T12:16:29.456214+00:00');
INSERT INTO "fact" VALUES('snapshot.own_indexes','9db9f49188b0a47496e44fd34913e30d752d2bd8156516303e1c0fcb9e7e53a9');
INSERT INTO "fact" VALUES('snapshot.address','http://127.0.0.1:8790/public/source/.git http://.localhost:8790/');
INSERT INTO "fact" VALUES('snapshot.switched_at','2027-01-02T12:16:29.065586+00:00');
CREATE TABLE job (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR(24) NOT NULL, 
	lane TEXT NOT NULL, 
	errand_id INTEGER, 
	created_at TEXT NOT NULL, 
	due_at TEXT NOT NULL, 
	offer_at TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	lease_token TEXT, 
	FOREIGN KEY(errand_id) REFERENCES errand (id)
);
INSERT INTO "job" VALUES(13,'PUBLISH','release:queued',8,'2027-01-02T12:16:29.443627+00:00','2027-01-02T12:16:29.443644+00:00','2027-01-02T12:16:29.443656+00:00',0,NULL);
INSERT INTO "job" VALUES(14,'SNAPSHOT','snapshot',NULL,'2027-01-02T12:16:29.45744+00:00','2027-01-02T12:16:29.45701+00:00','2027-01-02T12:16:29.45701+00:00',0,NULL);
CREATE TABLE model (
	id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "model" VALUES('sample/one');
INSERT INTO "model" VALUES('sample/two');
CREATE TABLE placement (
	run_id TEXT NOT NULL, 
	repository TEXT, 
	deploying_since TEXT, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "placement" VALUES('game','tcab-rally-codex-sample-one-game','2027-01-02T12:16:28.44081+00:00');
INSERT INTO "placement" VALUES('engine','tcab-sieve-codex-sample-one-engine','2027-01-02T12:16:28.610785+00:00');
INSERT INTO "placement" VALUES('withdrawn','tcab-rally-codex-sample-one-withdraw','2027-01-02T12:16:28.711524+00:00');
CREATE TABLE review (
	revision INTEGER NOT NULL, 
	reviewed_at TEXT NOT NULL, 
	writeup TEXT NOT NULL, 
	ratings TEXT NOT NULL, 
	verdicts TEXT NOT NULL, 
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	account_id INTEGER NOT NULL, 
	rating VARCHAR(24) NOT NULL, 
	earned_weight DOUBLE, 
	exact_score TEXT, 
	score DOUBLE, 
	standing VARCHAR(24) NOT NULL, 
	standing_reason TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account_id) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id), 
	CONSTRAINT review_per_account UNIQUE (run_id, account_id)
);
INSERT INTO "review" VALUES(2,'2027-01-02T12:16:27.939902+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"great"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"fail","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',1,'game',3,'GREAT',2.66666666666666651863e+00,'"8/9"',8.88888888888888839545e-01,'COUNTED',NULL);
INSERT INTO "review" VALUES(1,'2027-01-02T12:16:27.947935+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"scuffed"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',2,'game',4,'SCUFFED',3.0,'"1"',1.0,'COUNTED',NULL);
INSERT INTO "review" VALUES(1,'2027-01-02T12:16:27.954367+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"broken"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',3,'game',5,'BROKEN',3.0,'"1"',1.0,'EXCLUDED','Sample.');
INSERT INTO "review" VALUES(1,'2027-01-02T12:16:27.986628+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"overall","rating":"great"}]','[]',4,'sprite',3,'GREAT',NULL,NULL,NULL,'COUNTED',NULL);
INSERT INTO "review" VALUES(1,'2027-01-02T12:16:29.452727+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"overall","rating":"passable"}]','[]',5,'sprite',5,'PASSABLE',NULL,NULL,NULL,'COUNTED',NULL);
CREATE TABLE review_desk (
	run_id TEXT NOT NULL, 
	account_id INTEGER NOT NULL, 
	claimed_until TEXT, 
	skipped BOOLEAN NOT NULL, 
	draft TEXT, 
	PRIMARY KEY (run_id, account_id), 
	FOREIGN KEY(account_id) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "review_desk" VALUES('sprite',3,NULL,0,'{"writeup": "Half"}');
CREATE TABLE review_revision (
	revision INTEGER NOT NULL, 
	reviewed_at TEXT NOT NULL, 
	writeup TEXT NOT NULL, 
	ratings TEXT NOT NULL, 
	verdicts TEXT NOT NULL, 
	id INTEGER NOT NULL, 
	review_id INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(review_id) REFERENCES review (id)
);
INSERT INTO "review_revision" VALUES(1,'2027-01-02T12:16:27.930942+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"great"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"fail","note":null}]',1,1);
CREATE TABLE run (
	id TEXT NOT NULL, 
	state VARCHAR(24) NOT NULL, 
	case_slug TEXT NOT NULL, 
	case_version TEXT NOT NULL, 
	variant_slug TEXT NOT NULL, 
	model_id TEXT NOT NULL, 
	harness TEXT NOT NULL, 
	started_at TEXT NOT NULL, 
	finished_at TEXT NOT NULL, 
	run_time_seconds DOUBLE, 
	cost DOUBLE, 
	output_tokens BIGINT, 
	correct BOOLEAN, 
	fuel BIGINT, 
	variant_id INTEGER, 
	test_type VARCHAR(24), 
	has_tree BOOLEAN NOT NULL, 
	has_build BOOLEAN NOT NULL, 
	review_count INTEGER NOT NULL, 
	exact_score TEXT, 
	score DOUBLE, 
	rating VARCHAR(24), 
	score_key DOUBLE NOT NULL GENERATED ALWAYS AS (coalesce(score, -1)) STORED, 
	cost_key DOUBLE NOT NULL GENERATED ALWAYS AS (coalesce(-cost, -1.7976931348623e308)) STORED, 
	wants_reviews BOOLEAN NOT NULL, 
	ready BOOLEAN NOT NULL, 
	publication_status VARCHAR(24), 
	published BOOLEAN NOT NULL, 
	published_at TEXT, 
	source_repo TEXT, 
	playable_build TEXT, 
	commit_id TEXT, 
	build_digest TEXT, 
	withdrawn BOOLEAN NOT NULL, 
	dismissed BOOLEAN NOT NULL, 
	dismissal_reason TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(model_id) REFERENCES model (id), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "run" VALUES('game','COMPLETED','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,5000000000,NULL,NULL,3,'END_TO_END',1,1,2,'"17/18"',9.44444444444444419772e-01,'SCUFFED',1,0,'SUCCEEDED',1,'2027-01-02T12:16:28.681981+00:00','source:tcab-rally-codex-sample-one-game','build:game-d1522e066a9494c3-1151eb2af45a','980b9e8fa5db791a2aa55b6c92dcae682a1d9201','1151eb2af45a1a960258528a183a55cdb8f72b5d2faf3e39a162c4d960506e9e',0,0,NULL);
INSERT INTO "run" VALUES('sprite','COMPLETED','gem','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,NULL,1000,NULL,NULL,1,'ASSET_GENERATION',1,0,2,NULL,NULL,'PASSABLE',1,0,'SUCCEEDED',1,'2027-01-02T12:16:28.308476+00:00',NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO "run" VALUES('engine','COMPLETED','sieve','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,1,1234,5,'PERFORMANCE',1,1,0,NULL,NULL,NULL,0,0,'SUCCEEDED',1,'2027-01-02T12:16:28.694568+00:00','source:tcab-sieve-codex-sample-one-engine','build:engine-85aea18cf5c597b4-1151eb2af45a','d9d864986b6be0af0dc297de828980239141e0e9','1151eb2af45a1a960258528a183a55cdb8f72b5d2faf3e39a162c4d960506e9e',0,0,NULL);
INSERT INTO "run" VALUES('hung','HUNG','rally','v1.0.0','base','sample/two','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',0,0,0,NULL,NULL,NULL,0,0,'SUCCEEDED',1,'2027-01-02T12:16:28.27889+00:00',NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO "run" VALUES('withdrawn','TIMED_OUT','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',1,1,0,NULL,NULL,NULL,0,0,'SUCCEEDED',0,NULL,NULL,NULL,NULL,NULL,1,0,NULL);
INSERT INTO "run" VALUES('waiting','COMPLETED','unknown','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,NULL,NULL,0,0,0,NULL,NULL,NULL,0,0,NULL,0,NULL,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO "run" VALUES('dismissed','INFRASTRUCTURE','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',0,0,0,NULL,NULL,NULL,0,0,NULL,0,NULL,NULL,NULL,NULL,NULL,0,1,'Sample.');
INSERT INTO "run" VALUES('queued','CATASTROPHIC','rally','v1.0.0','base','sample/two','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',1,1,0,NULL,NULL,NULL,0,0,'QUEUED',0,NULL,NULL,NULL,NULL,NULL,0,0,NULL);
CREATE TABLE run_report (
	run_id TEXT NOT NULL, 
	reported_at TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	build_label TEXT NOT NULL, 
	access_key TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_report" VALUES('game','2027-01-02T12:16:27.893942+00:00','6bc42c0fb520a808ff1af59e35cef506f7ca7162824b87b372a9e884f5026cb7','r6f8caad3e6b799c530251094','00000000000000000000000000000001','{"id":"game","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":5000000000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[],"proofs":[{"id":"title","dest":"proof/title.png"}]},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('sprite','2027-01-02T12:16:27.970952+00:00','13ab73d8f2165c9ca077dbfaaa77befb390ebe67e6cc6a5b46f69fcb8bebcba9','r13a7089bd7c0f3e4d54d551c','00000000000000000000000000000002','{"id":"sprite","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"gem","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":null}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('engine','2027-01-02T12:16:28.001735+00:00','3fe332da582eebd4596bd04f0e5ec81218c62935c999c59206f4eaf7cd6284c7','re5ad0ce02af6827f216d0eb3','00000000000000000000000000000003','{"id":"engine","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"sieve","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[],"performance":{"correct":true,"totalFuel":1234}},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('hung','2027-01-02T12:16:28.02185+00:00','8eb5de82e5176ea61355fdf202fa6afe7ae0a7753c695df991391821c96663db','rca0a19b1ebc2f9875b5a1629','00000000000000000000000000000004','{"id":"hung","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"hung","detail":null}}');
INSERT INTO "run_report" VALUES('withdrawn','2027-01-02T12:16:28.0326+00:00','84619dc694ba372831dbbe878244e2b5a68eb53396fbde0c0a7d510ce6c6c944','rfb47a6d532e6cda7c664df0d','00000000000000000000000000000005','{"id":"withdrawn","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"timed_out","detail":null}}');
INSERT INTO "run_report" VALUES('waiting','2027-01-02T12:16:29.412699+00:00','c27cdbb76082e6e91814d944e6c426a8d17bfb3d4c19a9398ce13980b4850f35','r251cb89a538b76a56b231da0','00000000000000000000000000000006','{"id":"waiting","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"unknown","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"completed","detail":"\u0000\ud800"}}');
INSERT INTO "run_report" VALUES('dismissed','2027-01-02T12:16:29.41853+00:00','8ee6e796b700cb3faa131f065563c5da7aee4dbefeecb7d120509aa376d4ac94','recde4b9b3a7af4ae9244440a','00000000000000000000000000000007','{"id":"dismissed","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"infrastructure","detail":null}}');
INSERT INTO "run_report" VALUES('queued','2027-01-02T12:16:29.428538+00:00','f3de5e5a87eb11d180d4facd32a4caf5a46165aecb19ed08e5a7b80fd9623575','r32f3864a75765f0ea7531482','00000000000000000000000000000008','{"id":"queued","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"catastrophic","detail":null}}');
CREATE TABLE run_tree (
	run_id TEXT NOT NULL, 
	uploaded_at TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	file_count INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	build_root TEXT, 
	dropped TEXT NOT NULL, 
	media TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_tree" VALUES('game','2027-01-02T12:16:27.915355+00:00','trees/d59544f6dbc34a9da3af124f0ad6622f','41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519',6,210,'implementation/dist','[]','[{"group":"proof","name":"title.png","path":"implementation/proof/title.png","kind":"image","label":"title","proof_id":"title","verdict_id":null,"index":null,"part":null}]');
INSERT INTO "run_tree" VALUES('sprite','2027-01-02T12:16:27.98001+00:00','trees/b27154d095a64227b802c984fe775a1d','44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc',1,77,NULL,'[]','[{"group":"asset","name":"canvas.png","path":"implementation/canvas.png","kind":"image","label":"canvas.png","proof_id":null,"verdict_id":null,"index":null,"part":null}]');
INSERT INTO "run_tree" VALUES('engine','2027-01-02T12:16:28.010441+00:00','trees/facef337129b452eb0220e78e1663869','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]');
INSERT INTO "run_tree" VALUES('withdrawn','2027-01-02T12:16:28.041535+00:00','trees/7e300ce84c33407e99942199e91ed9af','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]');
INSERT INTO "run_tree" VALUES('queued','2027-01-02T12:16:29.436666+00:00','trees/b1c63995f8ab45049fe4e28892594364','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]');
CREATE TABLE snapshot_change (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR(24) NOT NULL, 
	subject TEXT, 
	at TEXT NOT NULL
);
INSERT INTO "snapshot_change" VALUES(9,'RUN','sprite','2027-01-02T12:16:29.454578+00:00');
CREATE TABLE snapshot_object (
	"key" TEXT NOT NULL, 
	slot TEXT NOT NULL, 
	state VARCHAR(24) NOT NULL, 
	parent TEXT, 
	entry TEXT, 
	due_at TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "snapshot_object" VALUES('documents/cases/2fdc37e3b5a62e20358663c8c285bde8625373da30b16d98a9507520c3e4a44c.json','case:gem/v1.0.0','RETIRED','cases','{"slug":"gem","version":"v1.0.0","name":"gem","summary":null,"testType":"asset-generation","assetKind":"sprite","difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/2fdc37e3b5a62e20358663c8c285bde8625373da30b16d98a9507520c3e4a44c.json","sha256":"2fdc37e3b5a62e20358663c8c285bde8625373da30b16d98a9507520c3e4a44c","size":729}}','2027-01-02T13:16:28.708532+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/8e5192675caabec7ab6ea4bf8d73a5a35ed8e19d54f14a47a4b6eb2cad988c11.json','case:ledger/v1.0.0','LIVE','cases','{"slug":"ledger","version":"v1.0.0","name":"ledger","summary":null,"testType":"full-stack","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/8e5192675caabec7ab6ea4bf8d73a5a35ed8e19d54f14a47a4b6eb2cad988c11.json","sha256":"8e5192675caabec7ab6ea4bf8d73a5a35ed8e19d54f14a47a4b6eb2cad988c11","size":715}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/d9baff3b0f2afb4b1ddf6efa730761e5ee41b8d6a1bbcc1143debe8a34508b2d.json','case:rally/v1.0.0','RETIRED','cases','{"slug":"rally","version":"v1.0.0","name":"Rally","summary":null,"testType":"end-to-end","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/d9baff3b0f2afb4b1ddf6efa730761e5ee41b8d6a1bbcc1143debe8a34508b2d.json","sha256":"d9baff3b0f2afb4b1ddf6efa730761e5ee41b8d6a1bbcc1143debe8a34508b2d","size":2926}}','2027-01-02T13:16:28.708532+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/6ad7f2bc423a8746dd24a417d983243bc698281ba6be6879ba32e539c877ba19.json','case:sieve/v1.0.0','RETIRED','cases','{"slug":"sieve","version":"v1.0.0","name":"sieve","summary":null,"testType":"performance","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/6ad7f2bc423a8746dd24a417d983243bc698281ba6be6879ba32e539c877ba19.json","sha256":"6ad7f2bc423a8746dd24a417d983243bc698281ba6be6879ba32e539c877ba19","size":465}}','2027-01-02T13:16:28.811643+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/f8758db838ae7ed278b51dd1d466da0e48fae79014048a901db44784137a1ee7.json','case:skirmish/v1.0.0','LIVE','cases','{"slug":"skirmish","version":"v1.0.0","name":"skirmish","summary":null,"testType":"adversarial","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/f8758db838ae7ed278b51dd1d466da0e48fae79014048a901db44784137a1ee7.json","sha256":"f8758db838ae7ed278b51dd1d466da0e48fae79014048a901db44784137a1ee7","size":720}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/b10fafc0c7ecea7a2b031b9b0f5eabbc5c0d0f701abf80e4c05ab07306d72af7.json','model-list','RETIRED','model-list','{"key":"documents/lists/b10fafc0c7ecea7a2b031b9b0f5eabbc5c0d0f701abf80e4c05ab07306d72af7.json","sha256":"b10fafc0c7ecea7a2b031b9b0f5eabbc5c0d0f701abf80e4c05ab07306d72af7","size":32}','2027-01-02T13:16:28.708532+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/5a50d1227c03bd0afd5928710745d6073b33c635fe4a89a0996602947b03fad7.json','case-list','RETIRED','case-list','{"key":"documents/lists/5a50d1227c03bd0afd5928710745d6073b33c635fe4a89a0996602947b03fad7.json","sha256":"5a50d1227c03bd0afd5928710745d6073b33c635fe4a89a0996602947b03fad7","size":1862}','2027-01-02T13:16:28.708532+00:00');
INSERT INTO "snapshot_object" VALUES('documents/runs/18e9ea23ebbbe9802c288a23e6df61cab71d07420f69d6e4b372456e6cd9d1fe.json','run:hung','LIVE','shard:c44','{"id":"hung","publishedAt":"2027-01-02T12:16:28.278890Z","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","testType":"end-to-end","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"state":"hung","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"performance":null,"rating":null,"score":null,"reviewCount":0,"links":{"sourceRepo":null,"playableBuild":null},"document":{"key":"documents/runs/18e9ea23ebbbe9802c288a23e6df61cab71d07420f69d6e4b372456e6cd9d1fe.json","sha256":"18e9ea23ebbbe9802c288a23e6df61cab71d07420f69d6e4b372456e6cd9d1fe","size":1014}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/4a046e33ecf7aced9bfd000747bb1fda/0db2e3dc3f34d1084d1116274d997ac86fda652fa092bcbf05736b2fe77359a9.png','run:sprite','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/339d9ba86aa80908f04b7ad2b0dc7aa1825e1d16ff760639ee684799c150731d.json','run:sprite','LIVE','shard:4a0','{"id":"sprite","publishedAt":"2027-01-02T12:16:28.308476Z","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"gem","testCaseVersion":"v1.0.0","testType":"asset-generation","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":null}},"performance":null,"rating":"great","score":null,"reviewCount":1,"links":{"sourceRepo":null,"playableBuild":null},"document":{"key":"documents/runs/339d9ba86aa80908f04b7ad2b0dc7aa1825e1d16ff760639ee684799c150731d.json","sha256":"339d9ba86aa80908f04b7ad2b0dc7aa1825e1d16ff760639ee684799c150731d","size":1698}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/1d48274c876295432eedc392fb6eeadf8fdc12ea31867ae0afe593d8dcb466e6.json','case:gem/v1.0.0','LIVE','cases','{"slug":"gem","version":"v1.0.0","name":"gem","summary":null,"testType":"asset-generation","assetKind":"sprite","difficulty":null,"tags":[],"experimental":false,"runCount":1,"document":{"key":"documents/cases/1d48274c876295432eedc392fb6eeadf8fdc12ea31867ae0afe593d8dcb466e6.json","sha256":"1d48274c876295432eedc392fb6eeadf8fdc12ea31867ae0afe593d8dcb466e6","size":972}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/ac4c1b33d6d6a06583b8105e56f1eaa97b0c927de7baec0eaf609e73e4cd8a56.json','case:rally/v1.0.0','RETIRED','cases','{"slug":"rally","version":"v1.0.0","name":"Rally","summary":null,"testType":"end-to-end","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":1,"document":{"key":"documents/cases/ac4c1b33d6d6a06583b8105e56f1eaa97b0c927de7baec0eaf609e73e4cd8a56.json","sha256":"ac4c1b33d6d6a06583b8105e56f1eaa97b0c927de7baec0eaf609e73e4cd8a56","size":3174}}','2027-01-02T13:16:28.811643+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/82c2b4f53e26eb39127883bba673aa67d0925c015203288efca20fe96421028b.json','model-list','RETIRED','model-list','{"key":"documents/lists/82c2b4f53e26eb39127883bba673aa67d0925c015203288efca20fe96421028b.json","sha256":"82c2b4f53e26eb39127883bba673aa67d0925c015203288efca20fe96421028b","size":247}','2027-01-02T13:16:28.811643+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/d3c02cd8781aea5bdd8701bc649d27cc30407580a63b89efd5f1aad2b8514107.json','case-list','RETIRED','case-list','{"key":"documents/lists/d3c02cd8781aea5bdd8701bc649d27cc30407580a63b89efd5f1aad2b8514107.json","sha256":"d3c02cd8781aea5bdd8701bc649d27cc30407580a63b89efd5f1aad2b8514107","size":1862}','2027-01-02T13:16:28.811643+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/40cf25a8bc12aa55aefd6ff5d1e769004fc726bb50e5e94dae62373b0d1d44ab.json','shard:4a0','LIVE','branch:4','{"prefix":"4a0","runCount":1,"document":{"key":"documents/lists/40cf25a8bc12aa55aefd6ff5d1e769004fc726bb50e5e94dae62373b0d1d44ab.json","sha256":"40cf25a8bc12aa55aefd6ff5d1e769004fc726bb50e5e94dae62373b0d1d44ab","size":726}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/67db42623b368142a179685620cd4569d38ac3e28978a1fcc3a1d558ec781c01.json','shard:c44','LIVE','branch:c','{"prefix":"c44","runCount":1,"document":{"key":"documents/lists/67db42623b368142a179685620cd4569d38ac3e28978a1fcc3a1d558ec781c01.json","sha256":"67db42623b368142a179685620cd4569d38ac3e28978a1fcc3a1d558ec781c01","size":711}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/636ebae0c5934f765c2af7709b3e9bf8641b2d635cfd328667ca22e85f05e1d2.json','branch:4','LIVE','runs','{"prefix":"4","runCount":1,"document":{"key":"documents/lists/636ebae0c5934f765c2af7709b3e9bf8641b2d635cfd328667ca22e85f05e1d2.json","sha256":"636ebae0c5934f765c2af7709b3e9bf8641b2d635cfd328667ca22e85f05e1d2","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/01d2f701558809f52dcb30f96d066be80d0400d8c10d93838832982667d3e210.json','branch:c','LIVE','runs','{"prefix":"c","runCount":1,"document":{"key":"documents/lists/01d2f701558809f52dcb30f96d066be80d0400d8c10d93838832982667d3e210.json","sha256":"01d2f701558809f52dcb30f96d066be80d0400d8c10d93838832982667d3e210","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/ed9f6f25068608efd412958da4dfc193/dab74a4bc431a1c04fa9aa7a1b9ebd19af92bff904b8c5d76815ec26f3525f1d.jsonl','run:engine','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/a210d1a9c7704d91977a4514cd60ee6b4bb2153c35263e62a9aba6269956fa46.json','run:engine','LIVE','shard:ed9','{"id":"engine","publishedAt":"2027-01-02T12:16:28.694568Z","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"sieve","testCaseVersion":"v1.0.0","testType":"performance","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"performance":{"correct":true,"totalFuel":1234},"rating":null,"score":null,"reviewCount":0,"links":{"sourceRepo":"http://127.0.0.1:8790/public/source/tcab-sieve-codex-sample-one-engine.git","playableBuild":"http://engine-85aea18cf5c597b4-1151eb2af45a.localhost:8790/"},"document":{"key":"documents/runs/a210d1a9c7704d91977a4514cd60ee6b4bb2153c35263e62a9aba6269956fa46.json","sha256":"a210d1a9c7704d91977a4514cd60ee6b4bb2153c35263e62a9aba6269956fa46","size":1803}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/6ca5cab77e702c787b4c14b3d3bf26ba/dab74a4bc431a1c04fa9aa7a1b9ebd19af92bff904b8c5d76815ec26f3525f1d.jsonl','run:game','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/6ca5cab77e702c787b4c14b3d3bf26ba/0db2e3dc3f34d1084d1116274d997ac86fda652fa092bcbf05736b2fe77359a9.png','run:game','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/b4eee0f6e5d31deb5a7b357b391956e9429f74158e72c55cd131c1ce16d31785.json','run:game','LIVE','shard:6ca','{"id":"game","publishedAt":"2027-01-02T12:16:28.681981Z","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","testType":"end-to-end","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":5000000000},"cost":{"comparable":0.5}},"performance":null,"rating":"scuffed","score":{"value":0.9444444444444444,"earned":2.8333333333333335,"total":3.0},"reviewCount":2,"links":{"sourceRepo":"http://127.0.0.1:8790/public/source/tcab-rally-codex-sample-one-game.git","playableBuild":"http://game-d1522e066a9494c3-1151eb2af45a.localhost:8790/"},"document":{"key":"documents/runs/b4eee0f6e5d31deb5a7b357b391956e9429f74158e72c55cd131c1ce16d31785.json","sha256":"b4eee0f6e5d31deb5a7b357b391956e9429f74158e72c55cd131c1ce16d31785","size":3169}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/df082e510f6183a5c3e4d1881d5dbf65a4b95bac457e8df3118efc1ca7caf7cb.json','case:rally/v1.0.0','LIVE','cases','{"slug":"rally","version":"v1.0.0","name":"Rally","summary":null,"testType":"end-to-end","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":2,"document":{"key":"documents/cases/df082e510f6183a5c3e4d1881d5dbf65a4b95bac457e8df3118efc1ca7caf7cb.json","sha256":"df082e510f6183a5c3e4d1881d5dbf65a4b95bac457e8df3118efc1ca7caf7cb","size":3446}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/26543bfd0b3fc1eb496f08efb26d91ccd1b69b002e292607ae7178804c82f408.json','case:sieve/v1.0.0','LIVE','cases','{"slug":"sieve","version":"v1.0.0","name":"sieve","summary":null,"testType":"performance","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":1,"document":{"key":"documents/cases/26543bfd0b3fc1eb496f08efb26d91ccd1b69b002e292607ae7178804c82f408.json","sha256":"26543bfd0b3fc1eb496f08efb26d91ccd1b69b002e292607ae7178804c82f408","size":712}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/96b165e30880f52239d599b2b37cde28a77ec9a71f6440953c1a38244f4a874a.json','model-list','LIVE','model-list','{"key":"documents/lists/96b165e30880f52239d599b2b37cde28a77ec9a71f6440953c1a38244f4a874a.json","sha256":"96b165e30880f52239d599b2b37cde28a77ec9a71f6440953c1a38244f4a874a","size":247}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/283d5db651521a5d099f4a2b4f23fdf7cf4c196e241ca4d1252d87ce65bece54.json','case-list','LIVE','case-list','{"key":"documents/lists/283d5db651521a5d099f4a2b4f23fdf7cf4c196e241ca4d1252d87ce65bece54.json","sha256":"283d5db651521a5d099f4a2b4f23fdf7cf4c196e241ca4d1252d87ce65bece54","size":1862}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/6ebee4005472268c09e8121f2010aff0641fb7425c92d3b23e715cba4dda225e.json','shard:6ca','LIVE','branch:6','{"prefix":"6ca","runCount":1,"document":{"key":"documents/lists/6ebee4005472268c09e8121f2010aff0641fb7425c92d3b23e715cba4dda225e.json","sha256":"6ebee4005472268c09e8121f2010aff0641fb7425c92d3b23e715cba4dda225e","size":916}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/f5366f7ac8fafc02ab0b75d103e181f663f8e79813aaef2cc750a38b9a9ff725.json','shard:ed9','LIVE','branch:e','{"prefix":"ed9","runCount":1,"document":{"key":"documents/lists/f5366f7ac8fafc02ab0b75d103e181f663f8e79813aaef2cc750a38b9a9ff725.json","sha256":"f5366f7ac8fafc02ab0b75d103e181f663f8e79813aaef2cc750a38b9a9ff725","size":877}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/ff8dfed866baf0dbff653335b85410824a1ec03dc1eb0138271f823331cdadce.json','branch:6','LIVE','runs','{"prefix":"6","runCount":1,"document":{"key":"documents/lists/ff8dfed866baf0dbff653335b85410824a1ec03dc1eb0138271f823331cdadce.json","sha256":"ff8dfed866baf0dbff653335b85410824a1ec03dc1eb0138271f823331cdadce","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/a50be6eeb9b3e33040cbd52dbdde2c43dc39452d2b979fc8745358a2dba3dd74.json','branch:e','LIVE','runs','{"prefix":"e","runCount":1,"document":{"key":"documents/lists/a50be6eeb9b3e33040cbd52dbdde2c43dc39452d2b979fc8745358a2dba3dd74.json","sha256":"a50be6eeb9b3e33040cbd52dbdde2c43dc39452d2b979fc8745358a2dba3dd74","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/77f04056a3776c194f86715592f510368f97ba0835a98682ed08fad0e72a3fc3.json','case:rally/v1.0.0','RETIRED','cases','{"slug":"rally","version":"v1.0.0","name":"Rally","summary":null,"testType":"end-to-end","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":3,"document":{"key":"documents/cases/77f04056a3776c194f86715592f510368f97ba0835a98682ed08fad0e72a3fc3.json","sha256":"77f04056a3776c194f86715592f510368f97ba0835a98682ed08fad0e72a3fc3","size":3446}}','2027-01-02T13:16:29.066289+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/d6c72938839ab7e27ab8effe53a4c822966cf803f6d2c9f0ce260ab7a64a94df.json','model-list','RETIRED','model-list','{"key":"documents/lists/d6c72938839ab7e27ab8effe53a4c822966cf803f6d2c9f0ce260ab7a64a94df.json","sha256":"d6c72938839ab7e27ab8effe53a4c822966cf803f6d2c9f0ce260ab7a64a94df","size":247}','2027-01-02T13:16:29.066289+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/61bcb2276ab94fa9c75db77c683a4bf5b849a3df442e888a03f085cb8fc89e22.json','case-list','RETIRED','case-list','{"key":"documents/lists/61bcb2276ab94fa9c75db77c683a4bf5b849a3df442e888a03f085cb8fc89e22.json","sha256":"61bcb2276ab94fa9c75db77c683a4bf5b849a3df442e888a03f085cb8fc89e22","size":1862}','2027-01-02T13:16:29.066289+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/bcd6a347eef95216277dd12b90d59c983b53315b41980ce4ace4295b412b81fc.json','branch:f','RETIRED','runs','{"prefix":"f","runCount":1,"document":{"key":"documents/lists/bcd6a347eef95216277dd12b90d59c983b53315b41980ce4ace4295b412b81fc.json","sha256":"bcd6a347eef95216277dd12b90d59c983b53315b41980ce4ace4295b412b81fc","size":255}}','2027-01-02T13:16:29.066289+00:00');
CREATE TABLE test_case (
	slug TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (slug)
);
INSERT INTO "test_case" VALUES('gem','gem');
INSERT INTO "test_case" VALUES('ledger','ledger');
INSERT INTO "test_case" VALUES('rally','Rally');
INSERT INTO "test_case" VALUES('sieve','sieve');
INSERT INTO "test_case" VALUES('skirmish','skirmish');
CREATE TABLE token (
	id INTEGER NOT NULL, 
	account_id INTEGER NOT NULL, 
	parent_id INTEGER, 
	kind VARCHAR(24) NOT NULL, 
	digest TEXT NOT NULL, 
	created_at TEXT NOT NULL, 
	expires_at TEXT, 
	revoked_at TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account_id) REFERENCES account (id), 
	FOREIGN KEY(parent_id) REFERENCES token (id)
);
INSERT INTO "token" VALUES(1,1,NULL,'BEARER','0c36f04ce9ee85089ec7941b75b0542ab4d451b01e68b0e6cab9b9b41c8b2c12','2027-01-02T12:16:27.879967+00:00',NULL,NULL);
INSERT INTO "token" VALUES(2,2,NULL,'BEARER','06312cdd24283976848f2a595568e8466e1c0b378607c447b269eb4b18906570','2027-01-02T12:16:27.887543+00:00',NULL,NULL);
INSERT INTO "token" VALUES(3,3,NULL,'BEARER','6b66238e4d9fa2264e6ec4a797f21c1fe942ca541cad9f243634867b103df72e','2027-01-02T12:16:27.925771+00:00',NULL,NULL);
INSERT INTO "token" VALUES(4,4,NULL,'BEARER','8059b4b9d6bbaf69ffb1f7d5521bf1880bd00d66b720fb13b067923179f2b682','2027-01-02T12:16:27.944993+00:00',NULL,'2027-01-02T12:16:27.964512+00:00');
INSERT INTO "token" VALUES(5,5,NULL,'BEARER','187aed0ef2c5cb794aade6ba96b61a66bc7eed4e54a2a28ff62891df1f55ab06','2027-01-02T12:16:27.951672+00:00',NULL,NULL);
CREATE TABLE variant (
	id INTEGER NOT NULL, 
	case_slug TEXT NOT NULL, 
	case_version TEXT NOT NULL, 
	slug TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	description TEXT, 
	measure VARCHAR(24) NOT NULL, 
	total_weight DOUBLE NOT NULL, 
	rubric TEXT NOT NULL, 
	proofs TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(case_slug, case_version) REFERENCES case_version (slug, version), 
	CONSTRAINT variant_identity UNIQUE (case_slug, case_version, slug)
);
INSERT INTO "variant" VALUES(1,'gem','v1.0.0','base',0,'Base',NULL,'TIER',0.0,'{"domains":[{"id":"overall","name":"Overall","description":null}],"checklist":[]}','[]');
INSERT INTO "variant" VALUES(2,'ledger','v1.0.0','base',0,'Base',NULL,'SCORE',1.0,'{"domains":[{"id":"overall","name":"Overall","description":null}],"checklist":[{"id":"works","title":"It works","points":[{"id":"works","title":"It works","weight":"1","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]}]}','[]');
INSERT INTO "variant" VALUES(3,'rally','v1.0.0','base',0,'Base',NULL,'SCORE',3.0,'{"domains":[{"id":"solo","name":"Solo","description":"One player."}],"checklist":[{"id":"serve","title":"The ball is served","points":[{"id":"serve","title":"The ball is served","weight":"1","text":null,"proof":null,"scored":false}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]},{"id":"bounce","title":"The ball bounces","points":[{"id":"bounce.top","title":"Top","weight":"1/3","text":null,"proof":null,"scored":true},{"id":"bounce.bottom","title":"Bottom","weight":"1/3","text":null,"proof":null,"scored":true},{"id":"bounce.side","title":"Side","weight":"1/3","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]},{"id":"tally","title":"Points are counted","points":[{"id":"tally","title":"Points are counted","weight":"2","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]}]}','[{"id":"title","name":"Title","dest":"proof/title.png"}]');
INSERT INTO "variant" VALUES(4,'rally','v1.0.0','duel',1,'Duel',NULL,'SCORE',5.0,'{"domains":[{"id":"solo","name":"Solo","description":"One player."},{"id":"versus","name":"Versus","description":"Two players."}],"checklist":[{"id":"serve","title":"The ball is served","points":[{"id":"serve","title":"The ball is served","weight":"1","text":null,"proof":null,"scored":false}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]},{"id":"bounce","title":"The ball bounces","points":[{"id":"bounce.top","title":"Top","weight":"1/3","text":null,"proof":null,"scored":true},{"id":"bounce.bottom","title":"Bottom","weight":"1/3","text":null,"proof":null,"scored":true},{"id":"bounce.side","title":"Side","weight":"1/3","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]},{"id":"tally","title":"Points are counted","points":[{"id":"tally","title":"Points are counted","weight":"2","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]},{"id":"second-paddle","title":"A second paddle","points":[{"id":"second-paddle","title":"A second paddle","weight":"2","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]}]}','[{"id":"title","name":"Title","dest":"proof/title.png"}]');
INSERT INTO "variant" VALUES(5,'sieve','v1.0.0','base',0,'Base',NULL,'FUEL',0.0,'{"domains":[],"checklist":[]}','[]');
INSERT INTO "variant" VALUES(6,'skirmish','v1.0.0','base',0,'Base',NULL,'SCORE',1.0,'{"domains":[{"id":"overall","name":"Overall","description":null}],"checklist":[{"id":"works","title":"It works","points":[{"id":"works","title":"It works","weight":"1","text":null,"proof":null,"scored":true}],"text":null,"domain":null,"proof":null,"sequences":[],"frames":[]}]}','[]');
CREATE INDEX audit_entry_run ON audit_entry (run_id, id);
CREATE INDEX snapshot_object_by_parent ON snapshot_object (parent, state);
CREATE INDEX snapshot_object_by_slot ON snapshot_object (slot, state);
CREATE INDEX snapshot_object_by_state ON snapshot_object (state, due_at);
CREATE INDEX ix_token_account_id ON token (account_id);
CREATE UNIQUE INDEX ix_token_digest ON token (digest);
CREATE INDEX ix_board_entry_model_id ON board_entry (model_id);
CREATE INDEX run_by_case_slug_cost_key ON run (case_slug, cost_key, id);
CREATE INDEX run_by_case_slug_finished_at ON run (case_slug, finished_at, id);
CREATE INDEX run_by_case_slug_score_key ON run (case_slug, score_key, id);
CREATE INDEX run_by_cost_key ON run (cost_key, id);
CREATE INDEX run_by_finished_at ON run (finished_at, id);
CREATE INDEX run_by_model_id_cost_key ON run (model_id, cost_key, id);
CREATE INDEX run_by_model_id_finished_at ON run (model_id, finished_at, id);
CREATE INDEX run_by_model_id_score_key ON run (model_id, score_key, id);
CREATE INDEX run_by_score_key ON run (score_key, id);
CREATE INDEX run_by_variant ON run (variant_id, model_id);
CREATE INDEX run_dismissed ON run (finished_at, id) WHERE dismissed = 1;
CREATE INDEX run_failed ON run (finished_at, id) WHERE publication_status = 'FAILED';
CREATE INDEX run_queue ON run (review_count, published, finished_at, id) WHERE wants_reviews = 1;
CREATE INDEX run_ready ON run (finished_at, id) WHERE ready = 1;
CREATE INDEX run_unfinished ON run (state) WHERE state <> 'COMPLETED';
CREATE INDEX run_unfinished_by_score ON run (score_key, id) WHERE state <> 'COMPLETED';
CREATE INDEX errand_by_run ON errand (run_id, kind, id);
CREATE UNIQUE INDEX errand_live ON errand (run_id, kind) WHERE status IN ('QUEUED', 'RUNNING');
CREATE INDEX ix_placement_repository ON placement (repository);
CREATE INDEX ix_review_desk_account_id ON review_desk (account_id);
CREATE UNIQUE INDEX ix_run_report_build_label ON run_report (build_label);
CREATE INDEX ix_job_offer_at ON job (offer_at);
CREATE INDEX job_by_lane ON job (lane, id);
CREATE INDEX ix_review_revision_review_id ON review_revision (review_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('snapshot_change',9);
INSERT INTO "sqlite_sequence" VALUES('job',14);
COMMIT;
