BEGIN TRANSACTION;
CREATE TABLE account (
	id INTEGER NOT NULL, 
	username TEXT NOT NULL, 
	folded_username TEXT NOT NULL, 
	role VARCHAR(24) NOT NULL, 
	created_at TEXT NOT NULL, 
	closed_at TEXT, imported_as TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT account_username UNIQUE (folded_username)
);
INSERT INTO "account" VALUES(1,'operator','operator','OPERATOR','2027-01-04T17:52:48.194735+00:00',NULL,NULL);
INSERT INTO "account" VALUES(2,'driver','driver','DRIVER','2027-01-04T17:52:48.202377+00:00',NULL,NULL);
INSERT INTO "account" VALUES(3,'reviewer-1','reviewer-1','REVIEWER','2027-01-04T17:52:48.233628+00:00',NULL,NULL);
INSERT INTO "account" VALUES(4,'reviewer-2','reviewer-2','REVIEWER','2027-01-04T17:52:48.253144+00:00','2027-01-04T17:52:48.271673+00:00',NULL);
INSERT INTO "account" VALUES(5,'reviewer-3','reviewer-3','REVIEWER','2027-01-04T17:52:48.261048+00:00',NULL,NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0014');
CREATE TABLE audit_entry (
	id INTEGER NOT NULL, 
	at TEXT NOT NULL, 
	account_id INTEGER, 
	action VARCHAR(24) NOT NULL, 
	run_id TEXT, 
	detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit_entry" VALUES(1,'2027-01-04T17:52:48.196574+00:00',NULL,'ACCOUNT_CREATED',NULL,'operator (operator)');
INSERT INTO "audit_entry" VALUES(2,'2027-01-04T17:52:48.203083+00:00',NULL,'ACCOUNT_CREATED',NULL,'driver (driver)');
INSERT INTO "audit_entry" VALUES(3,'2027-01-04T17:52:48.217465+00:00',2,'RUN_REPORTED','game',NULL);
INSERT INTO "audit_entry" VALUES(4,'2027-01-04T17:52:48.228745+00:00',2,'TREE_UPLOADED','game','6 files, 210 bytes');
INSERT INTO "audit_entry" VALUES(5,'2027-01-04T17:52:48.234227+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-1 (reviewer)');
INSERT INTO "audit_entry" VALUES(6,'2027-01-04T17:52:48.238911+00:00',3,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(7,'2027-01-04T17:52:48.248995+00:00',3,'REVIEW_SUBMITTED','game','revision 2');
INSERT INTO "audit_entry" VALUES(8,'2027-01-04T17:52:48.253694+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-2 (reviewer)');
INSERT INTO "audit_entry" VALUES(9,'2027-01-04T17:52:48.256766+00:00',4,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(10,'2027-01-04T17:52:48.261568+00:00',NULL,'ACCOUNT_CREATED',NULL,'reviewer-3 (reviewer)');
INSERT INTO "audit_entry" VALUES(11,'2027-01-04T17:52:48.264453+00:00',5,'REVIEW_SUBMITTED','game','revision 1');
INSERT INTO "audit_entry" VALUES(12,'2027-01-04T17:52:48.268502+00:00',1,'REVIEW_EXCLUDED','game','reviewer-3: Sample.');
INSERT INTO "audit_entry" VALUES(13,'2027-01-04T17:52:48.272791+00:00',1,'ACCOUNT_CLOSED',NULL,'reviewer-2');
INSERT INTO "audit_entry" VALUES(14,'2027-01-04T17:52:48.276927+00:00',2,'RUN_REPORTED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(15,'2027-01-04T17:52:48.282328+00:00',2,'TREE_UPLOADED','sprite','1 files, 77 bytes');
INSERT INTO "audit_entry" VALUES(16,'2027-01-04T17:52:48.286401+00:00',3,'REVIEW_SUBMITTED','sprite','revision 1');
INSERT INTO "audit_entry" VALUES(17,'2027-01-04T17:52:48.291897+00:00',1,'PUBLISH_REQUESTED','game',NULL);
INSERT INTO "audit_entry" VALUES(18,'2027-01-04T17:52:48.295446+00:00',1,'PUBLISH_REQUESTED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(19,'2027-01-04T17:52:48.300244+00:00',2,'RUN_REPORTED','engine',NULL);
INSERT INTO "audit_entry" VALUES(20,'2027-01-04T17:52:48.306196+00:00',2,'TREE_UPLOADED','engine','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(21,'2027-01-04T17:52:48.309699+00:00',1,'PUBLISH_REQUESTED','engine',NULL);
INSERT INTO "audit_entry" VALUES(22,'2027-01-04T17:52:48.31429+00:00',2,'RUN_REPORTED','hung',NULL);
INSERT INTO "audit_entry" VALUES(23,'2027-01-04T17:52:48.316946+00:00',1,'PUBLISH_REQUESTED','hung',NULL);
INSERT INTO "audit_entry" VALUES(24,'2027-01-04T17:52:48.321001+00:00',2,'RUN_REPORTED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(25,'2027-01-04T17:52:48.326612+00:00',2,'TREE_UPLOADED','withdrawn','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(26,'2027-01-04T17:52:48.329507+00:00',1,'PUBLISH_REQUESTED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(27,'2027-01-04T17:52:48.392567+00:00',1,'RUN_IMPORTED','imported',NULL);
INSERT INTO "audit_entry" VALUES(28,'2027-01-04T17:52:48.412709+00:00',1,'RUN_AMENDED','hung','metrics.cost.comparable: Sample.');
INSERT INTO "audit_entry" VALUES(29,'2027-01-04T17:52:48.714727+00:00',NULL,'RUN_PUBLISHED','sprite',NULL);
INSERT INTO "audit_entry" VALUES(30,'2027-01-04T17:52:48.733646+00:00',NULL,'RUN_PUBLISHED','hung',NULL);
INSERT INTO "audit_entry" VALUES(31,'2027-01-04T17:52:48.934385+00:00',NULL,'RUN_PUBLISHED','engine',NULL);
INSERT INTO "audit_entry" VALUES(32,'2027-01-04T17:52:48.968829+00:00',NULL,'RUN_PUBLISHED','game',NULL);
INSERT INTO "audit_entry" VALUES(33,'2027-01-04T17:52:48.999588+00:00',NULL,'RUN_PUBLISHED','withdrawn',NULL);
INSERT INTO "audit_entry" VALUES(34,'2027-01-04T17:52:49.165113+00:00',1,'WITHDRAWAL_REQUESTED','withdrawn','Sample.');
INSERT INTO "audit_entry" VALUES(35,'2027-01-04T17:52:49.496466+00:00',NULL,'RUN_WITHDRAWN','withdrawn','Sample.');
INSERT INTO "audit_entry" VALUES(36,'2027-01-04T17:52:49.604562+00:00',2,'RUN_REPORTED','waiting',NULL);
INSERT INTO "audit_entry" VALUES(37,'2027-01-04T17:52:49.608926+00:00',2,'RUN_REPORTED','dismissed',NULL);
INSERT INTO "audit_entry" VALUES(38,'2027-01-04T17:52:49.610743+00:00',1,'RUN_DISMISSED','dismissed','Sample.');
INSERT INTO "audit_entry" VALUES(39,'2027-01-04T17:52:49.614943+00:00',2,'RUN_REPORTED','queued',NULL);
INSERT INTO "audit_entry" VALUES(40,'2027-01-04T17:52:49.620471+00:00',2,'TREE_UPLOADED','queued','5 files, 133 bytes');
INSERT INTO "audit_entry" VALUES(41,'2027-01-04T17:52:49.62339+00:00',1,'PUBLISH_REQUESTED','queued',NULL);
INSERT INTO "audit_entry" VALUES(42,'2027-01-04T17:52:49.62966+00:00',5,'REVIEW_SUBMITTED','sprite','revision 1');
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
	hung INTEGER NOT NULL, limit_exceeded INTEGER DEFAULT '0' NOT NULL, tier_low DOUBLE, tier_high DOUBLE, 
	PRIMARY KEY (variant_id, model_id), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "board_entry" VALUES(4,'sample/one',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,0,0,0,1,0,NULL,NULL);
INSERT INTO "board_entry" VALUES(1,'sample/one',1,3.0,NULL,NULL,NULL,3.0,NULL,NULL,60.0,1,0,0,0,0,0,0,NULL,NULL);
INSERT INTO "board_entry" VALUES(3,'sample/two',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,0,0,0,1,0,NULL,NULL);
INSERT INTO "board_entry" VALUES(5,'sample/one',1,-1234.0,NULL,NULL,NULL,NULL,1234,0.5,60.0,1,0,0,0,0,0,0,NULL,NULL);
INSERT INTO "board_entry" VALUES(3,'sample/one',1,9.44444444444444419772e-01,9.44444444444444419772e-01,NULL,NULL,2.0,NULL,0.5,60.0,1,0,0,0,0,0,0,NULL,NULL);
CREATE TABLE case_group (
	slug TEXT NOT NULL, 
	name TEXT NOT NULL, 
	summary TEXT, 
	rank INTEGER, 
	cases TEXT NOT NULL, 
	PRIMARY KEY (slug)
);
INSERT INTO "case_group" VALUES('games','Games',NULL,NULL,'["rally"]');
CREATE TABLE case_reference_build (
	slug TEXT NOT NULL, 
	version TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	url TEXT NOT NULL, locked_url TEXT, 
	PRIMARY KEY (slug, version, variant)
);
INSERT INTO "case_reference_build" VALUES('rally','v1.0.0','base','https://rally.example',NULL);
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
	profile TEXT NOT NULL, folder_name TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (slug, version), 
	FOREIGN KEY(slug) REFERENCES test_case (slug)
);
INSERT INTO "case_version" VALUES('gem','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/gem/v1.0.0','ASSET_GENERATION','{"name":"gem","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":"sprite","canvas":{"width":4,"height":4,"background":"transparent"},"frames":[0],"sequences":[],"errata":[]}','gem');
INSERT INTO "case_version" VALUES('ledger','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/ledger/v1.0.0','FULL_STACK','{"name":"ledger","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}','ledger');
INSERT INTO "case_version" VALUES('rally','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/rally/v1.0.0','END_TO_END','{"name":"Rally","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[{"id":"unfair-serve","title":"The brief does not ask for a serve","body":"Sample data.","severity":"minor","date":null,"affects_scoring":false,"resolved_in":null,"variant":null,"review":"serve","exclude_from_score":true}]}','rally');
INSERT INTO "case_version" VALUES('sieve','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/sieve/v1.0.0','PERFORMANCE','{"name":"sieve","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}','sieve');
INSERT INTO "case_version" VALUES('skirmish','v1.0.0','000000000001.000000000000.000000000000 ~','test-cases/skirmish/v1.0.0','ADVERSARIAL','{"name":"skirmish","summary":null,"description":null,"changelog":null,"difficulty":null,"tags":[],"experimental":false,"asset_kind":null,"canvas":null,"frames":[],"sequences":[],"errata":[]}','skirmish');
CREATE TABLE cell_list (
	variant_id INTEGER NOT NULL, 
	by_harness BOOLEAN NOT NULL, 
	cells TEXT NOT NULL, 
	PRIMARY KEY (variant_id, by_harness), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "cell_list" VALUES(4,0,'[{"model_id":"sample/one","harness":null,"completed":0,"failures":1,"mean":null,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":null,"median_cost":null,"median_run_time_seconds":null}]');
INSERT INTO "cell_list" VALUES(4,1,'[{"model_id":"sample/one","harness":"codex","completed":0,"failures":1,"mean":null,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":null,"median_cost":null,"median_run_time_seconds":null}]');
INSERT INTO "cell_list" VALUES(5,0,'[{"model_id":"sample/one","harness":null,"completed":1,"failures":0,"mean":null,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":1234,"median_cost":0.5,"median_run_time_seconds":60.0}]');
INSERT INTO "cell_list" VALUES(5,1,'[{"model_id":"sample/one","harness":"codex","completed":1,"failures":0,"mean":null,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":1234,"median_cost":0.5,"median_run_time_seconds":60.0}]');
INSERT INTO "cell_list" VALUES(3,0,'[{"model_id":"sample/one","harness":null,"completed":1,"failures":0,"mean":0.9444444444444444,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":null,"median_cost":0.5,"median_run_time_seconds":60.0},{"model_id":"sample/two","harness":null,"completed":0,"failures":1,"mean":null,"squares":0.0,"priced":1,"mean_cost":2.0,"fuel":null,"median_cost":null,"median_run_time_seconds":null}]');
INSERT INTO "cell_list" VALUES(3,1,'[{"model_id":"sample/one","harness":"codex","completed":1,"failures":0,"mean":0.9444444444444444,"squares":0.0,"priced":1,"mean_cost":0.5,"fuel":null,"median_cost":0.5,"median_run_time_seconds":60.0},{"model_id":"sample/two","harness":"codex","completed":0,"failures":1,"mean":null,"squares":0.0,"priced":1,"mean_cost":2.0,"fuel":null,"median_cost":null,"median_run_time_seconds":null}]');
INSERT INTO "cell_list" VALUES(1,0,'[{"model_id":"sample/one","harness":null,"completed":1,"failures":0,"mean":0.5,"squares":0.0,"priced":0,"mean_cost":null,"fuel":null,"median_cost":null,"median_run_time_seconds":60.0}]');
INSERT INTO "cell_list" VALUES(1,1,'[{"model_id":"sample/one","harness":"codex","completed":1,"failures":0,"mean":0.5,"squares":0.0,"priced":0,"mean_cost":null,"fuel":null,"median_cost":null,"median_run_time_seconds":60.0}]');
CREATE TABLE declared_model (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "declared_model" VALUES('sample/one','One');
CREATE TABLE job (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR(24) NOT NULL, 
	lane TEXT NOT NULL, 
	task_id INTEGER, 
	created_at TEXT NOT NULL, 
	due_at TEXT NOT NULL, 
	offer_at TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	lease_token TEXT, run_id TEXT, surface VARCHAR(24), 
	FOREIGN KEY(task_id) REFERENCES "release_task" (id)
);
INSERT INTO "job" VALUES(16,'PUBLISH','release:queued',9,'2027-01-04T17:52:49.624214+00:00','2027-01-04T17:52:49.624222+00:00','2027-01-04T17:52:49.624228+00:00',0,NULL,'queued',NULL);
INSERT INTO "job" VALUES(17,'SNAPSHOT','snapshot',NULL,'2027-01-04T17:52:49.635886+00:00','2027-01-04T17:52:49.635634+00:00','2027-01-04T17:52:49.635634+00:00',0,NULL,NULL,NULL);
CREATE TABLE model (
	id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "model" VALUES('sample/one');
INSERT INTO "model" VALUES('sample/two');
CREATE TABLE model_alias (
	alias TEXT NOT NULL, 
	model_id TEXT NOT NULL, 
	PRIMARY KEY (alias)
);
INSERT INTO "model_alias" VALUES('router/sample/one','sample/one');
CREATE TABLE model_tally (
	variant_id INTEGER NOT NULL, 
	model_id TEXT NOT NULL, 
	reported_by INTEGER NOT NULL, 
	tally TEXT NOT NULL, 
	PRIMARY KEY (variant_id, model_id, reported_by), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "model_tally" VALUES(3,'sample/one',2,'{"passing":{"runs":1,"denominator":2,"sums":{"serve":2,"bounce.bottom":2,"bounce.side":2,"tally":2,"bounce.top":1}},"differing":{"runs":1,"denominator":1,"sums":{"bounce.top":1}},"disputed":{"runs":1,"denominator":1,"sums":{"bounce.top":1}}}');
INSERT INTO "model_tally" VALUES(1,'sample/one',2,'{"passing":{"runs":1,"denominator":1,"sums":{}},"differing":{"runs":1,"denominator":1,"sums":{}},"disputed":{"runs":1,"denominator":1,"sums":{}}}');
CREATE TABLE reconciliation (
	id INTEGER NOT NULL, 
	dry_run BOOLEAN NOT NULL, 
	restores BOOLEAN NOT NULL, 
	status VARCHAR(24) NOT NULL, 
	requested_at TEXT NOT NULL, 
	finished_at TEXT, 
	differences TEXT NOT NULL, 
	error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "reconciliation" VALUES(1,1,1,'SUCCEEDED','2027-01-04T17:52:49.171431+00:00','2027-01-04T17:52:49.262168+00:00','[{"subject":"withdrawn","surface":"build","discrepancy":"not_removed","found":["build:withdrawn-28b385745c9a54a0-1151eb2af45a"]}]',NULL);
CREATE TABLE "release_task" (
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
	report TEXT, only_removes BOOLEAN DEFAULT 0 NOT NULL, must_restart BOOLEAN DEFAULT 0 NOT NULL, tree_digest TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(requested_by) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "release_task" VALUES(1,'PUBLISH','game',1,'2027-01-04T17:52:48.292187+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.969101+00:00','{"repository":"tcab-rally-codex-sample-one-game","source_file_count":5,"build_file_count":2,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":[],"files":[],"selection_version":1}',0,0,'41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519');
INSERT INTO "release_task" VALUES(2,'PUBLISH','sprite',1,'2027-01-04T17:52:48.295735+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.715184+00:00','{"repository":null,"source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":[],"files":[],"selection_version":1}',0,0,'44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc');
INSERT INTO "release_task" VALUES(3,'PUBLISH','engine',1,'2027-01-04T17:52:48.309938+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.934703+00:00','{"repository":"tcab-sieve-codex-sample-one-engine","source_file_count":4,"build_file_count":2,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":[],"files":[],"selection_version":1}',0,0,'d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec');
INSERT INTO "release_task" VALUES(4,'PUBLISH','hung',1,'2027-01-04T17:52:48.317162+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.734871+00:00','{"repository":null,"source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":["Only the run''s identity, state and metrics are released."],"files":[],"selection_version":1}',0,0,NULL);
INSERT INTO "release_task" VALUES(5,'PUBLISH','withdrawn',1,'2027-01-04T17:52:48.32973+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.999785+00:00','{"repository":"tcab-rally-codex-sample-one-withdraw","source_file_count":4,"build_file_count":2,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":[],"files":[],"selection_version":1}',0,0,'d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec');
INSERT INTO "release_task" VALUES(6,'PUBLISH','imported',1,'2027-01-04T17:52:48.392544+00:00',NULL,'SUCCEEDED',NULL,0,NULL,'2027-01-04T17:52:48.392523+00:00','{"repository":null,"source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":["This run was imported. Nothing was sent to a host."],"files":[],"selection_version":1}',0,0,NULL);
INSERT INTO "release_task" VALUES(7,'PREVIEW','game',1,'2027-01-04T17:52:48.419507+00:00',NULL,'SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:48.751659+00:00','{"repository":"tcab-rally-codex-sample-one-game","source_file_count":5,"build_file_count":2,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":[],"files":[{"exit":"repository","path":"README.md","size":8},{"exit":"repository","path":"dist/assets/game.js","size":8},{"exit":"repository","path":"dist/index.html","size":54},{"exit":"repository","path":"proof/title.png","size":77},{"exit":"repository","path":"src/game.js","size":8},{"exit":"build","path":"assets/game.js","size":8},{"exit":"build","path":"index.html","size":54},{"exit":"snapshot","path":"events.jsonl","size":52},{"exit":"snapshot","path":"implementation/proof/title.png","size":77}],"selection_version":1}',0,0,'41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519');
INSERT INTO "release_task" VALUES(8,'WITHDRAW','withdrawn',1,'2027-01-04T17:52:49.165382+00:00','Sample.','SUCCEEDED',NULL,1,NULL,'2027-01-04T17:52:49.496434+00:00','{"repository":"tcab-rally-codex-sample-one-withdraw","source_file_count":0,"build_file_count":0,"redacted":[],"withheld":[],"keys_to_rotate":[],"breaches":[],"notes":["Clones and forks of the repository, and copies of the build or the snapshot that others made or cached, cannot be recalled. Revoke any key that was public."],"files":[],"selection_version":0}',0,0,NULL);
INSERT INTO "release_task" VALUES(9,'PUBLISH','queued',1,'2027-01-04T17:52:49.623668+00:00',NULL,'QUEUED',NULL,0,NULL,NULL,NULL,0,0,NULL);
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
	standing_reason TEXT, tree_digest TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account_id) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id), 
	CONSTRAINT review_per_account UNIQUE (run_id, account_id)
);
INSERT INTO "review" VALUES(2,'2027-01-04T17:52:48.248955+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"great"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"fail","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',1,'game',3,'GREAT',2.66666666666666651863e+00,'"8/9"',8.88888888888888839545e-01,'COUNTED',NULL,'41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519');
INSERT INTO "review" VALUES(1,'2027-01-04T17:52:48.256738+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"scuffed"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',2,'game',4,'SCUFFED',3.0,'"1"',1.0,'COUNTED',NULL,'41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519');
INSERT INTO "review" VALUES(1,'2027-01-04T17:52:48.264406+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"broken"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"pass","note":null}]',3,'game',5,'BROKEN',3.0,'"1"',1.0,'EXCLUDED','Sample.','41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519');
INSERT INTO "review" VALUES(1,'2027-01-04T17:52:48.286368+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"overall","rating":"great"}]','[]',4,'sprite',3,'GREAT',NULL,NULL,NULL,'COUNTED',NULL,'44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc');
INSERT INTO "review" VALUES(1,'2027-01-04T17:52:49.629629+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"overall","rating":"passable"}]','[]',5,'sprite',5,'PASSABLE',NULL,NULL,NULL,'COUNTED',NULL,'44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc');
CREATE TABLE "review_progress" (
	run_id TEXT NOT NULL, 
	account_id INTEGER NOT NULL, 
	claimed_until TEXT, 
	skipped BOOLEAN NOT NULL, 
	draft TEXT, draft_tree_digest TEXT, draft_saved_at TEXT, draft_revision INTEGER DEFAULT '0' NOT NULL, draft_is_guarded BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (run_id, account_id), 
	FOREIGN KEY(account_id) REFERENCES account (id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "review_progress" VALUES('game',3,NULL,0,NULL,NULL,NULL,2,0);
INSERT INTO "review_progress" VALUES('game',4,NULL,0,NULL,NULL,NULL,1,0);
INSERT INTO "review_progress" VALUES('game',5,NULL,0,NULL,NULL,NULL,1,0);
INSERT INTO "review_progress" VALUES('sprite',3,NULL,0,'{"writeup":"Half"}','44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc','2027-01-04T17:52:49.626137+00:00',2,0);
INSERT INTO "review_progress" VALUES('sprite',5,NULL,0,NULL,NULL,NULL,1,0);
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
INSERT INTO "review_revision" VALUES(1,'2027-01-04T17:52:48.238874+00:00','Model-labelled sample data. Ünïcödé: 模型.','[{"domain":"solo","rating":"great"}]','[{"id":"serve","outcome":"pass","note":null},{"id":"bounce.top","outcome":"pass","note":null},{"id":"bounce.bottom","outcome":"pass","note":null},{"id":"bounce.side","outcome":"pass","note":null},{"id":"tally","outcome":"fail","note":null}]',1,1);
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
	dismissal_reason TEXT, reported_by INTEGER, policy_version INTEGER, visibility VARCHAR(24) DEFAULT 'PRIVATE' NOT NULL, reported_model_id TEXT DEFAULT '' NOT NULL, preview_outdated BOOLEAN DEFAULT 0 NOT NULL, lacks_source BOOLEAN DEFAULT 0 NOT NULL, imported BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(model_id) REFERENCES model (id), 
	FOREIGN KEY(variant_id) REFERENCES variant (id)
);
INSERT INTO "run" VALUES('game','COMPLETED','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,5000000000,NULL,NULL,3,'END_TO_END',1,1,2,'"17/18"',9.44444444444444419772e-01,'SCUFFED',1,0,'SUCCEEDED',1,'2027-01-04T17:52:48.961657+00:00','source:tcab-rally-codex-sample-one-game','build:game-d1522e066a9494c3-1151eb2af45a','980b9e8fa5db791a2aa55b6c92dcae682a1d9201','1151eb2af45a1a960258528a183a55cdb8f72b5d2faf3e39a162c4d960506e9e',0,0,NULL,2,1,'PUBLIC','sample/one',0,0,0);
INSERT INTO "run" VALUES('sprite','COMPLETED','gem','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,NULL,1000,NULL,NULL,1,'ASSET_GENERATION',1,0,2,NULL,NULL,'PASSABLE',1,0,'SUCCEEDED',1,'2027-01-04T17:52:48.688612+00:00',NULL,NULL,NULL,NULL,0,0,NULL,2,1,'PUBLIC','sample/one',0,0,0);
INSERT INTO "run" VALUES('engine','COMPLETED','sieve','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,1,1234,5,'PERFORMANCE',1,1,0,NULL,NULL,NULL,0,0,'SUCCEEDED',1,'2027-01-04T17:52:48.925541+00:00','source:tcab-sieve-codex-sample-one-engine','build:engine-85aea18cf5c597b4-1151eb2af45a','d9d864986b6be0af0dc297de828980239141e0e9','1151eb2af45a1a960258528a183a55cdb8f72b5d2faf3e39a162c4d960506e9e',0,0,NULL,2,1,'PUBLIC','sample/one',0,0,0);
INSERT INTO "run" VALUES('hung','HUNG','rally','v1.0.0','base','sample/two','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,2.0,1000,NULL,NULL,3,'END_TO_END',0,0,0,NULL,NULL,NULL,0,0,'SUCCEEDED',1,'2027-01-04T17:52:48.721453+00:00',NULL,NULL,NULL,NULL,0,0,NULL,2,1,'PUBLIC','sample/two',0,0,0);
INSERT INTO "run" VALUES('withdrawn','TIMED_OUT','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',1,1,0,NULL,NULL,NULL,0,0,'SUCCEEDED',0,NULL,NULL,NULL,NULL,NULL,1,0,NULL,2,NULL,'WITHDRAWN','sample/one',0,0,0);
INSERT INTO "run" VALUES('imported','HUNG','rally','v1.0.0','duel','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,4,'END_TO_END',1,0,0,NULL,NULL,NULL,0,0,'SUCCEEDED',1,'2026-07-02T09:00:00+00:00',NULL,NULL,NULL,NULL,0,0,NULL,NULL,1,'PUBLIC','sample/one',0,0,1);
INSERT INTO "run" VALUES('waiting','COMPLETED','unknown','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,NULL,NULL,0,0,0,NULL,NULL,NULL,0,0,NULL,0,NULL,NULL,NULL,NULL,NULL,0,0,NULL,2,NULL,'PRIVATE','sample/one',0,0,0);
INSERT INTO "run" VALUES('dismissed','INFRASTRUCTURE','rally','v1.0.0','base','sample/one','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',0,0,0,NULL,NULL,NULL,0,0,NULL,0,NULL,NULL,NULL,NULL,NULL,0,1,'Sample.',2,NULL,'PRIVATE','sample/one',0,0,0);
INSERT INTO "run" VALUES('queued','CATASTROPHIC','rally','v1.0.0','base','sample/two','codex','2026-01-01T00:00:00+00:00','2026-07-01T10:30:00+00:00',60.0,0.5,1000,NULL,NULL,3,'END_TO_END',1,1,0,NULL,NULL,NULL,0,0,'QUEUED',0,NULL,NULL,NULL,NULL,NULL,0,0,NULL,2,NULL,'PUBLISHING','sample/two',0,0,0);
CREATE TABLE run_amendment (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	amended_at TEXT NOT NULL, 
	account_id INTEGER NOT NULL, 
	reason TEXT NOT NULL, 
	earlier_digest TEXT NOT NULL, 
	earlier_record TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES run (id), 
	FOREIGN KEY(account_id) REFERENCES account (id)
);
INSERT INTO "run_amendment" VALUES(1,'hung','2027-01-04T17:52:48.4117+00:00',1,'Sample.','8eb5de82e5176ea61355fdf202fa6afe7ae0a7753c695df991391821c96663db','{"id":"hung","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"hung","detail":null}}');
CREATE TABLE run_import (
	run_id TEXT NOT NULL, 
	imported_at TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	published_at TEXT NOT NULL, 
	source_repo TEXT, 
	playable_build TEXT, 
	tree_key TEXT, 
	tree_digest TEXT NOT NULL, 
	media TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_import" VALUES('imported','2027-01-04T17:52:48.392476+00:00','2a16a9adf2e64b249cb84502b2b493349b4a1ef631e81c5bcdf52153ea5cdf12','2026-07-02T09:00:00+00:00','https://git.example/original/tcab-imported','https://imported.builds.example/','trees/a06789f6941d4f53ac2695e747110000','c8b8a4f1361cc434c4a8952a4de4acfc52daf5c597eed808c1a1a6c44041e855','[]');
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
INSERT INTO "run_report" VALUES('game','2027-01-04T17:52:48.209343+00:00','6bc42c0fb520a808ff1af59e35cef506f7ca7162824b87b372a9e884f5026cb7','r21cab8c384a7fe5d0b684d7f','00000000000000000000000000000001','{"id":"game","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":5000000000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[],"proofs":[{"id":"title","dest":"proof/title.png"}]},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('sprite','2027-01-04T17:52:48.276008+00:00','13ab73d8f2165c9ca077dbfaaa77befb390ebe67e6cc6a5b46f69fcb8bebcba9','re6241585771001c8dc5d9ffe','00000000000000000000000000000002','{"id":"sprite","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"gem","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":null}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('engine','2027-01-04T17:52:48.299364+00:00','3fe332da582eebd4596bd04f0e5ec81218c62935c999c59206f4eaf7cd6284c7','r262f4921009d2e1d89f15292','00000000000000000000000000000003','{"id":"engine","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"sieve","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[],"performance":{"correct":true,"totalFuel":1234}},"links":{},"status":{"state":"completed","detail":null}}');
INSERT INTO "run_report" VALUES('hung','2027-01-04T17:52:48.313091+00:00','e2479a97221fe14aa977dab60234e3ecc0361d40f05713cb1d310fdcf44ae322','r80eb836e79720dd3581bd9ab','00000000000000000000000000000004','{"id":"hung","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":2}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"hung","detail":null}}');
INSERT INTO "run_report" VALUES('withdrawn','2027-01-04T17:52:48.320239+00:00','84619dc694ba372831dbbe878244e2b5a68eb53396fbde0c0a7d510ce6c6c944','r9aeaf2d4a4c74e907ca43e8a','00000000000000000000000000000005','{"id":"withdrawn","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"timed_out","detail":null}}');
INSERT INTO "run_report" VALUES('imported','2027-01-04T17:52:48.39227+00:00','7dff6610ed67882f5dffad37c7ecd6282fbcd708dccd771d53e51223c9099c82','r65174b1984b597858b4f24ae','00000000000000000000000000000006','{"id":"imported","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"duel","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{"sourceRepo":"https://git.example/original/tcab-imported","playableBuild":"https://imported.builds.example/"},"status":{"state":"hung","detail":null}}');
INSERT INTO "run_report" VALUES('waiting','2027-01-04T17:52:49.603205+00:00','c27cdbb76082e6e91814d944e6c426a8d17bfb3d4c19a9398ce13980b4850f35','r1ab619aa07389bd3f8ec45e3','00000000000000000000000000000007','{"id":"waiting","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"unknown","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"completed","detail":"\u0000\ud800"}}');
INSERT INTO "run_report" VALUES('dismissed','2027-01-04T17:52:49.607925+00:00','8ee6e796b700cb3faa131f065563c5da7aee4dbefeecb7d120509aa376d4ac94','r18d268d3c5dda9c16914ed44','00000000000000000000000000000008','{"id":"dismissed","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"infrastructure","detail":null}}');
INSERT INTO "run_report" VALUES('queued','2027-01-04T17:52:49.613995+00:00','f3de5e5a87eb11d180d4facd32a4caf5a46165aecb19ed08e5a7b80fd9623575','r5c4c46f20e8dad0dfc97ff89','00000000000000000000000000000009','{"id":"queued","startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"tooling":{},"environment":{"os":"linux","containerImage":"sample"},"metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"validation":{"loaded":true,"checks":[]},"links":{},"status":{"state":"catastrophic","detail":null}}');
CREATE TABLE run_secret (
	run_id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	value TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	PRIMARY KEY (run_id, digest), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_secret" VALUES('game','7d683faf424c7701f9a2b7aee145343f34b054e6507cdd10543e30c2b535fdcc','a sample password','driver-secret');
CREATE TABLE run_tally (
	run_id TEXT NOT NULL, 
	variant_id INTEGER NOT NULL, 
	model_id TEXT NOT NULL, 
	reported_by INTEGER NOT NULL, 
	tally TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_tally" VALUES('game',3,'sample/one',2,'{"passing":{"runs":1,"denominator":2,"sums":{"serve":2,"bounce.bottom":2,"bounce.side":2,"tally":2,"bounce.top":1}},"differing":{"runs":1,"denominator":1,"sums":{"bounce.top":1}},"disputed":{"runs":1,"denominator":1,"sums":{"bounce.top":1}}}');
INSERT INTO "run_tally" VALUES('sprite',1,'sample/one',2,'{"passing":{"runs":1,"denominator":2,"sums":{}},"differing":{"runs":1,"denominator":1,"sums":{}},"disputed":{"runs":1,"denominator":1,"sums":{}}}');
CREATE TABLE run_tree (
	run_id TEXT NOT NULL, 
	uploaded_at TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	file_count INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	build_root TEXT, 
	dropped TEXT NOT NULL, 
	media TEXT NOT NULL, opened BOOLEAN DEFAULT 0 NOT NULL, replaces_opened BOOLEAN DEFAULT 0 NOT NULL, notes TEXT, imported BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "run_tree" VALUES('game','2027-01-04T17:52:48.224061+00:00','trees/bd695e77540749fe962ac13411042750','41bf6196ca8c7bf669d8bfb2198c32b2bbddde9321cdfc25ff9d1120b5439519',6,210,'implementation/dist','[]','[{"group":"proof","name":"title.png","path":"implementation/proof/title.png","kind":"image","label":"title","proof_id":"title","verdict_id":null,"index":null,"part":null}]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',0);
INSERT INTO "run_tree" VALUES('sprite','2027-01-04T17:52:48.280906+00:00','trees/58a1d9a89cf14f3a823ce9d5862cd521','44d6fa14a312e89a3ef26af29f047d8b3c3c201fc10f9a57f968d376a75780bc',1,77,NULL,'[]','[{"group":"asset","name":"canvas.png","path":"implementation/canvas.png","kind":"image","label":"canvas.png","proof_id":null,"verdict_id":null,"index":null,"part":null}]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',0);
INSERT INTO "run_tree" VALUES('engine','2027-01-04T17:52:48.304842+00:00','trees/5906c1cc5dc64d869f82155d1169e2cc','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',0);
INSERT INTO "run_tree" VALUES('withdrawn','2027-01-04T17:52:48.325345+00:00','trees/4062df95a39e43efa78943a56350d755','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',0);
INSERT INTO "run_tree" VALUES('imported','2027-01-04T17:52:48.392444+00:00','trees/a06789f6941d4f53ac2695e747110000','c8b8a4f1361cc434c4a8952a4de4acfc52daf5c597eed808c1a1a6c44041e855',1,52,NULL,'[]','[]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',1);
INSERT INTO "run_tree" VALUES('queued','2027-01-04T17:52:49.618892+00:00','trees/7784af9a55fc47ac8c6a03ba4757d7ed','d51ccdcd306eb39f13b6fb984cf28960cc1530d587a61ce4b84f882000ab7dec',5,133,'implementation/dist','[]','[]',0,0,'{"upload":[],"build":[],"bookmarks":[]}',0);
CREATE TABLE "shared_value" (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "shared_value" VALUES('reconcile.due_at','2027-01-05T17:52:48.427095+00:00');
INSERT INTO "shared_value" VALUES('snapshot.scheduled_at','2027-01-04T17:52:49.635121+00:00');
INSERT INTO "shared_value" VALUES('snapshot.own_indexes','1b0fb8def4eea1fcbcb820886813e39cae65e7dfe45c8b3d508dd94043d52bbd');
INSERT INTO "shared_value" VALUES('snapshot.basis','d3cb1e081a95cfd7 http://127.0.0.1:8790/public/source/.git http://.localhost:8790/');
INSERT INTO "shared_value" VALUES('snapshot.switched_at','2027-01-04T17:52:49.271523+00:00');
CREATE TABLE snapshot_change (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR(24) NOT NULL, 
	subject TEXT, 
	at TEXT NOT NULL
);
INSERT INTO "snapshot_change" VALUES(10,'RUN','sprite','2027-01-04T17:52:49.633869+00:00');
CREATE TABLE snapshot_object (
	"key" TEXT NOT NULL, 
	slot TEXT NOT NULL, 
	state VARCHAR(24) NOT NULL, 
	parent TEXT, 
	entry TEXT, 
	due_at TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "snapshot_object" VALUES('documents/runs/f7294546626717704bb64b4a17954ef7f7cb533d91ce68442af29f58fa2f7282.json','run:imported','LIVE','shard:5f5','{"startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","reviewCount":0,"imported":true,"id":"imported","publishedAt":"2026-07-02T09:00:00Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","testType":"end-to-end","variant":"duel","harnessSlug":"codex","modelId":"sample/one"},"state":"hung","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"performance":null,"rating":null,"score":null,"links":{"sourceRepo":"https://git.example/original/tcab-imported","playableBuild":"https://imported.builds.example/"},"document":{"key":"documents/runs/f7294546626717704bb64b4a17954ef7f7cb533d91ce68442af29f58fa2f7282.json","sha256":"f7294546626717704bb64b4a17954ef7f7cb533d91ce68442af29f58fa2f7282","size":1187}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/14baa881b1d9c9081a5aea8154c698865acfe287d44961678f6dc859b6597318.json','case:gem/v1.0.0','RETIRED','cases','{"slug":"gem","version":"v1.0.0","name":"gem","summary":null,"testType":"asset-generation","assetKind":"sprite","difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/14baa881b1d9c9081a5aea8154c698865acfe287d44961678f6dc859b6597318.json","sha256":"14baa881b1d9c9081a5aea8154c698865acfe287d44961678f6dc859b6597318","size":740}}','2027-01-04T18:52:48.978434+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/0e2cee445984711ae44be733cccd998a118bc37052707160d0d3cf89bb90bf31.json','case:ledger/v1.0.0','LIVE','cases','{"slug":"ledger","version":"v1.0.0","name":"ledger","summary":null,"testType":"full-stack","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/0e2cee445984711ae44be733cccd998a118bc37052707160d0d3cf89bb90bf31.json","sha256":"0e2cee445984711ae44be733cccd998a118bc37052707160d0d3cf89bb90bf31","size":726}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/a50b17645c3305015e29febd0156b428da71ba63641ea4522d3323fae5d150ec.json','case:sieve/v1.0.0','RETIRED','cases','{"slug":"sieve","version":"v1.0.0","name":"sieve","summary":null,"testType":"performance","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/a50b17645c3305015e29febd0156b428da71ba63641ea4522d3323fae5d150ec.json","sha256":"a50b17645c3305015e29febd0156b428da71ba63641ea4522d3323fae5d150ec","size":476}}','2027-01-04T18:52:49.05113+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/3b66c2e227a3c13333ae116e420d554d4272e3e1f23cfc7094796279ee17b78b.json','case:skirmish/v1.0.0','LIVE','cases','{"slug":"skirmish","version":"v1.0.0","name":"skirmish","summary":null,"testType":"adversarial","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":0,"document":{"key":"documents/cases/3b66c2e227a3c13333ae116e420d554d4272e3e1f23cfc7094796279ee17b78b.json","sha256":"3b66c2e227a3c13333ae116e420d554d4272e3e1f23cfc7094796279ee17b78b","size":731}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/36a85f299601627293b4215116b7283a69b0bc099b65d6ef3361a64df5a8dc23.json','case-list','RETIRED','case-list','{"key":"documents/lists/36a85f299601627293b4215116b7283a69b0bc099b65d6ef3361a64df5a8dc23.json","sha256":"36a85f299601627293b4215116b7283a69b0bc099b65d6ef3361a64df5a8dc23","size":1862}','2027-01-04T18:52:48.978434+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/8232082b5f9cb07203297cedc5a58eb4eeec04a90a72af2368d2c1896657fd29.json','shard:5f5','LIVE','branch:5','{"prefix":"5f5","runCount":1,"document":{"key":"documents/lists/8232082b5f9cb07203297cedc5a58eb4eeec04a90a72af2368d2c1896657fd29.json","sha256":"8232082b5f9cb07203297cedc5a58eb4eeec04a90a72af2368d2c1896657fd29","size":794}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/0bf7ba537dd478780d74540e60f0ca03b4e8086e0e678f0dc6fb5d45cac2f90d.json','branch:5','LIVE','runs','{"prefix":"5","runCount":1,"document":{"key":"documents/lists/0bf7ba537dd478780d74540e60f0ca03b4e8086e0e678f0dc6fb5d45cac2f90d.json","sha256":"0bf7ba537dd478780d74540e60f0ca03b4e8086e0e678f0dc6fb5d45cac2f90d","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/a573913148c886375a111ca96c2b31f7c473c5481e2a5085ee22cfd3309da746.json','run:hung','LIVE','shard:c44','{"startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","reviewCount":0,"imported":false,"id":"hung","publishedAt":"2027-01-04T17:52:48.721453Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","testType":"end-to-end","variant":"base","harnessSlug":"codex","modelId":"sample/two"},"state":"hung","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":2.0}},"performance":null,"rating":null,"score":null,"links":{"sourceRepo":null,"playableBuild":null},"document":{"key":"documents/runs/a573913148c886375a111ca96c2b31f7c473c5481e2a5085ee22cfd3309da746.json","sha256":"a573913148c886375a111ca96c2b31f7c473c5481e2a5085ee22cfd3309da746","size":1107}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/4a046e33ecf7aced9bfd000747bb1fda/0db2e3dc3f34d1084d1116274d997ac86fda652fa092bcbf05736b2fe77359a9.png','run:sprite','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/32c2529a4b9cf81fb6c34421f6f3aee9667b518f5db755b47f67dbbc17167fbb.json','run:sprite','LIVE','shard:4a0','{"startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","reviewCount":1,"imported":false,"id":"sprite","publishedAt":"2027-01-04T17:52:48.688612Z","subject":{"testCaseSlug":"gem","testCaseVersion":"v1.0.0","testType":"asset-generation","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":null}},"performance":null,"rating":"great","score":null,"links":{"sourceRepo":null,"playableBuild":null},"document":{"key":"documents/runs/32c2529a4b9cf81fb6c34421f6f3aee9667b518f5db755b47f67dbbc17167fbb.json","sha256":"32c2529a4b9cf81fb6c34421f6f3aee9667b518f5db755b47f67dbbc17167fbb","size":1731}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/5fa4b04efb50545eac0796f12dd596203cffc451c8a50f6fabf3acda2dc65938.json','case:gem/v1.0.0','LIVE','cases','{"slug":"gem","version":"v1.0.0","name":"gem","summary":null,"testType":"asset-generation","assetKind":"sprite","difficulty":null,"tags":[],"experimental":false,"runCount":1,"document":{"key":"documents/cases/5fa4b04efb50545eac0796f12dd596203cffc451c8a50f6fabf3acda2dc65938.json","sha256":"5fa4b04efb50545eac0796f12dd596203cffc451c8a50f6fabf3acda2dc65938","size":1390}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/d00f71d62163cc99a9bd6222ef3d4743c0293bda3f24212a4ee14b03884a7cd5.json','case-list','RETIRED','case-list','{"key":"documents/lists/d00f71d62163cc99a9bd6222ef3d4743c0293bda3f24212a4ee14b03884a7cd5.json","sha256":"d00f71d62163cc99a9bd6222ef3d4743c0293bda3f24212a4ee14b03884a7cd5","size":1863}','2027-01-04T18:52:49.05113+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/0cf590806e3a27bd5beb3eab647fbd55b2ed7c47530af6cae3f27f6858160a6b.json','shard:4a0','LIVE','branch:4','{"prefix":"4a0","runCount":1,"document":{"key":"documents/lists/0cf590806e3a27bd5beb3eab647fbd55b2ed7c47530af6cae3f27f6858160a6b.json","sha256":"0cf590806e3a27bd5beb3eab647fbd55b2ed7c47530af6cae3f27f6858160a6b","size":743}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/4d38c1411ab1423274103fa53e99a8d51f5e023ffc1d0fb40a026e3bdd0bb715.json','shard:c44','LIVE','branch:c','{"prefix":"c44","runCount":1,"document":{"key":"documents/lists/4d38c1411ab1423274103fa53e99a8d51f5e023ffc1d0fb40a026e3bdd0bb715.json","sha256":"4d38c1411ab1423274103fa53e99a8d51f5e023ffc1d0fb40a026e3bdd0bb715","size":728}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/199bbb92642ce5fbdd22c8cc25bb7e7b95bb1cb0d4b9979c47daee4e22aaf8ce.json','branch:4','LIVE','runs','{"prefix":"4","runCount":1,"document":{"key":"documents/lists/199bbb92642ce5fbdd22c8cc25bb7e7b95bb1cb0d4b9979c47daee4e22aaf8ce.json","sha256":"199bbb92642ce5fbdd22c8cc25bb7e7b95bb1cb0d4b9979c47daee4e22aaf8ce","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/930e59e18627473430c882873891a90f20d7be07cb10688ecfa1e9031dc924a2.json','branch:c','LIVE','runs','{"prefix":"c","runCount":1,"document":{"key":"documents/lists/930e59e18627473430c882873891a90f20d7be07cb10688ecfa1e9031dc924a2.json","sha256":"930e59e18627473430c882873891a90f20d7be07cb10688ecfa1e9031dc924a2","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/ed9f6f25068608efd412958da4dfc193/dab74a4bc431a1c04fa9aa7a1b9ebd19af92bff904b8c5d76815ec26f3525f1d.jsonl','run:engine','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/6c77685022e42d0e01ea0efe5026e7ffed3807d23ed6880fe2ec6164de24f645.json','run:engine','LIVE','shard:ed9','{"startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","reviewCount":0,"imported":false,"id":"engine","publishedAt":"2027-01-04T17:52:48.925541Z","subject":{"testCaseSlug":"sieve","testCaseVersion":"v1.0.0","testType":"performance","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":1000},"cost":{"comparable":0.5}},"performance":{"correct":true,"totalFuel":1234},"rating":null,"score":null,"links":{"sourceRepo":"http://127.0.0.1:8790/public/source/tcab-sieve-codex-sample-one-engine.git","playableBuild":"http://engine-85aea18cf5c597b4-1151eb2af45a.localhost:8790/"},"document":{"key":"documents/runs/6c77685022e42d0e01ea0efe5026e7ffed3807d23ed6880fe2ec6164de24f645.json","sha256":"6c77685022e42d0e01ea0efe5026e7ffed3807d23ed6880fe2ec6164de24f645","size":1836}}',NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/6ca5cab77e702c787b4c14b3d3bf26ba/dab74a4bc431a1c04fa9aa7a1b9ebd19af92bff904b8c5d76815ec26f3525f1d.jsonl','run:game','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('media/runs/6ca5cab77e702c787b4c14b3d3bf26ba/0db2e3dc3f34d1084d1116274d997ac86fda652fa092bcbf05736b2fe77359a9.png','run:game','LIVE',NULL,NULL,NULL);
INSERT INTO "snapshot_object" VALUES('documents/runs/4fea2e7523cc9cf1e6224b6bf78615817fdafd04725ab3045b658f059c5a6461.json','run:game','LIVE','shard:6ca','{"startedAt":"2026-01-01T00:00:00Z","finishedAt":"2026-07-01T10:30:00Z","reviewCount":2,"imported":false,"id":"game","publishedAt":"2027-01-04T17:52:48.961657Z","subject":{"testCaseSlug":"rally","testCaseVersion":"v1.0.0","testType":"end-to-end","variant":"base","harnessSlug":"codex","modelId":"sample/one"},"state":"completed","metrics":{"runTimeSeconds":60.0,"tokens":{"output":5000000000},"cost":{"comparable":0.5}},"performance":null,"rating":"scuffed","score":{"value":0.9444444444444444,"earned":2.8333333333333335,"total":3.0},"links":{"sourceRepo":"http://127.0.0.1:8790/public/source/tcab-rally-codex-sample-one-game.git","playableBuild":"http://game-d1522e066a9494c3-1151eb2af45a.localhost:8790/"},"document":{"key":"documents/runs/4fea2e7523cc9cf1e6224b6bf78615817fdafd04725ab3045b658f059c5a6461.json","sha256":"4fea2e7523cc9cf1e6224b6bf78615817fdafd04725ab3045b658f059c5a6461","size":3202}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/cases/7f78a987139007630b22686bda7c22e0f310ce392b2ee665b350984dc4ba31c4.json','case:sieve/v1.0.0','LIVE','cases','{"slug":"sieve","version":"v1.0.0","name":"sieve","summary":null,"testType":"performance","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":1,"document":{"key":"documents/cases/7f78a987139007630b22686bda7c22e0f310ce392b2ee665b350984dc4ba31c4.json","sha256":"7f78a987139007630b22686bda7c22e0f310ce392b2ee665b350984dc4ba31c4","size":1126}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/261497128b475e87cf1142562be07df53f85d235d8151065ba72b744b7df0af0.json','case-list','RETIRED','case-list','{"key":"documents/lists/261497128b475e87cf1142562be07df53f85d235d8151065ba72b744b7df0af0.json","sha256":"261497128b475e87cf1142562be07df53f85d235d8151065ba72b744b7df0af0","size":1864}','2027-01-04T18:52:49.272857+00:00');
INSERT INTO "snapshot_object" VALUES('documents/lists/b60e4f77257d71e2387b95d09ef9500b0d5a3b527808e2c5b1ae2e21f503b31b.json','shard:6ca','LIVE','branch:6','{"prefix":"6ca","runCount":1,"document":{"key":"documents/lists/b60e4f77257d71e2387b95d09ef9500b0d5a3b527808e2c5b1ae2e21f503b31b.json","sha256":"b60e4f77257d71e2387b95d09ef9500b0d5a3b527808e2c5b1ae2e21f503b31b","size":933}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/91f267970a748de4b9d466303dd2fa7503a8a20b5d0c534e26cc690030222ed6.json','shard:ed9','LIVE','branch:e','{"prefix":"ed9","runCount":1,"document":{"key":"documents/lists/91f267970a748de4b9d466303dd2fa7503a8a20b5d0c534e26cc690030222ed6.json","sha256":"91f267970a748de4b9d466303dd2fa7503a8a20b5d0c534e26cc690030222ed6","size":894}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/7495c5787b68054166c948b4c714387593df9d8f5d7cba300e5109a0808f4e83.json','branch:6','LIVE','runs','{"prefix":"6","runCount":1,"document":{"key":"documents/lists/7495c5787b68054166c948b4c714387593df9d8f5d7cba300e5109a0808f4e83.json","sha256":"7495c5787b68054166c948b4c714387593df9d8f5d7cba300e5109a0808f4e83","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/7932a9c03ba48f9763f6daef736a7efed71ecc0db52e4849f6f98f41a7406506.json','branch:e','LIVE','runs','{"prefix":"e","runCount":1,"document":{"key":"documents/lists/7932a9c03ba48f9763f6daef736a7efed71ecc0db52e4849f6f98f41a7406506.json","sha256":"7932a9c03ba48f9763f6daef736a7efed71ecc0db52e4849f6f98f41a7406506","size":255}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/9f77f946449b7d2fa2c9be5b56f5768da8c590ea8a9f34c81746e6eae6ca1c2f.json','branch:f','RETIRED','runs','{"prefix":"f","runCount":1,"document":{"key":"documents/lists/9f77f946449b7d2fa2c9be5b56f5768da8c590ea8a9f34c81746e6eae6ca1c2f.json","sha256":"9f77f946449b7d2fa2c9be5b56f5768da8c590ea8a9f34c81746e6eae6ca1c2f","size":255}}','2027-01-04T18:52:49.272857+00:00');
INSERT INTO "snapshot_object" VALUES('documents/cases/91ed3ba3ccfd934c9c567c1ddaa0bc9cb766917255d4a653baf2e65d7cf4a5cb.json','case:rally/v1.0.0','LIVE','cases','{"slug":"rally","version":"v1.0.0","name":"Rally","summary":null,"testType":"end-to-end","assetKind":null,"difficulty":null,"tags":[],"experimental":false,"runCount":3,"document":{"key":"documents/cases/91ed3ba3ccfd934c9c567c1ddaa0bc9cb766917255d4a653baf2e65d7cf4a5cb.json","sha256":"91ed3ba3ccfd934c9c567c1ddaa0bc9cb766917255d4a653baf2e65d7cf4a5cb","size":4958}}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/555206045d7e2ef1d2c56e20794178b0cf1a5b872452d0336b56793bfb1db7e9.json','model-list','LIVE','model-list','{"key":"documents/lists/555206045d7e2ef1d2c56e20794178b0cf1a5b872452d0336b56793bfb1db7e9.json","sha256":"555206045d7e2ef1d2c56e20794178b0cf1a5b872452d0336b56793bfb1db7e9","size":353}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/337dc5bcbd374b4d9787106c568628213a24a106369817235c6b249aa403fbd4.json','standings','LIVE','standings','{"key":"documents/lists/337dc5bcbd374b4d9787106c568628213a24a106369817235c6b249aa403fbd4.json","sha256":"337dc5bcbd374b4d9787106c568628213a24a106369817235c6b249aa403fbd4","size":1917}',NULL);
INSERT INTO "snapshot_object" VALUES('documents/lists/63b365c0a0f7fc9786cd174c6649698873cc456eeb133c9cd4b5cb5e11b61aa0.json','case-list','LIVE','case-list','{"key":"documents/lists/63b365c0a0f7fc9786cd174c6649698873cc456eeb133c9cd4b5cb5e11b61aa0.json","sha256":"63b365c0a0f7fc9786cd174c6649698873cc456eeb133c9cd4b5cb5e11b61aa0","size":1864}',NULL);
CREATE TABLE surface (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	kind VARCHAR(24) NOT NULL, 
	state VARCHAR(24) NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	changed_at TEXT NOT NULL, 
	deployed_at TEXT, 
	deleted_links TEXT NOT NULL, 
	needs_retiring BOOLEAN NOT NULL, 
	due_at TEXT, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	stuck BOOLEAN NOT NULL, host_id TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT surface_of_run UNIQUE (run_id, kind)
);
INSERT INTO "surface" VALUES(1,'imported','SNAPSHOT','PUBLIC',NULL,'2027-01-04T17:52:48.392501+00:00','2027-01-04T17:52:48.392507+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(2,'sprite','SNAPSHOT','PUBLIC',NULL,'2027-01-04T17:52:48.712984+00:00','2027-01-04T17:52:48.714668+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(3,'hung','SNAPSHOT','PUBLIC',NULL,'2027-01-04T17:52:48.732866+00:00','2027-01-04T17:52:48.7336+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(4,'game','REPOSITORY','PUBLIC','tcab-rally-codex-sample-one-game','2027-01-04T17:52:48.771325+00:00','2027-01-04T17:52:48.968778+00:00',NULL,'[]',0,NULL,0,NULL,0,'tcab-rally-codex-sample-one-game');
INSERT INTO "surface" VALUES(5,'engine','REPOSITORY','PUBLIC','tcab-sieve-codex-sample-one-engine','2027-01-04T17:52:48.781249+00:00','2027-01-04T17:52:48.934282+00:00',NULL,'[]',0,NULL,0,NULL,0,'tcab-sieve-codex-sample-one-engine');
INSERT INTO "surface" VALUES(6,'engine','BUILD','PUBLIC',NULL,'2027-01-04T17:52:48.856002+00:00','2027-01-04T17:52:48.934301+00:00','2027-01-04T17:52:48.731101+00:00','[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(7,'withdrawn','REPOSITORY','REMOVED','tcab-rally-codex-sample-one-withdraw','2027-01-04T17:52:48.880202+00:00','2027-01-04T17:52:49.242045+00:00',NULL,'[]',0,NULL,0,NULL,0,'tcab-rally-codex-sample-one-withdraw');
INSERT INTO "surface" VALUES(8,'game','BUILD','PUBLIC',NULL,'2027-01-04T17:52:48.889709+00:00','2027-01-04T17:52:48.968795+00:00','2027-01-04T17:52:48.694936+00:00','[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(9,'engine','SNAPSHOT','PUBLIC',NULL,'2027-01-04T17:52:48.93364+00:00','2027-01-04T17:52:48.934308+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(10,'withdrawn','BUILD','REMOVED',NULL,'2027-01-04T17:52:48.959385+00:00','2027-01-04T17:52:49.256494+00:00','2027-01-04T17:52:48.842309+00:00','[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(11,'game','SNAPSHOT','PUBLIC',NULL,'2027-01-04T17:52:48.968191+00:00','2027-01-04T17:52:48.968802+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
INSERT INTO "surface" VALUES(12,'withdrawn','SNAPSHOT','REMOVED',NULL,'2027-01-04T17:52:48.998999+00:00','2027-01-04T17:52:49.495319+00:00',NULL,'[]',0,NULL,0,NULL,0,NULL);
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
INSERT INTO "token" VALUES(1,1,NULL,'BEARER','b857b34cfe31a8fd90c6ff1aa0331b3c447953c56fcb8dd1f9ca025bc0485aa1','2027-01-04T17:52:48.198819+00:00',NULL,NULL);
INSERT INTO "token" VALUES(2,2,NULL,'BEARER','19a3153d7bcb1cf549c879de503c350df2b2c1dc6cf5a47f9d841c475c3b6906','2027-01-04T17:52:48.203429+00:00',NULL,NULL);
INSERT INTO "token" VALUES(3,3,NULL,'BEARER','a8e035f2e4747bf6d13ff594792ec40be6f9afed2598afd88a66c80c75ebf057','2027-01-04T17:52:48.234605+00:00',NULL,NULL);
INSERT INTO "token" VALUES(4,4,NULL,'BEARER','ad6ccaae89312cfe380b7ba18e54584548c6313f101a41d2bd5231db5b832d02','2027-01-04T17:52:48.253964+00:00',NULL,'2027-01-04T17:52:48.271782+00:00');
INSERT INTO "token" VALUES(5,5,NULL,'BEARER','351972fffa57b1a6e3f52dc13fd0eeaec42a5222931469b7f24c5a9895d503d6','2027-01-04T17:52:48.26182+00:00',NULL,NULL);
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
CREATE UNIQUE INDEX ix_run_report_build_label ON run_report (build_label);
CREATE INDEX ix_job_offer_at ON job (offer_at);
CREATE INDEX job_by_lane ON job (lane, id);
CREATE INDEX ix_review_revision_review_id ON review_revision (review_id);
CREATE INDEX run_by_harness_finished_at ON run (harness, finished_at, id);
CREATE INDEX run_by_harness_score_key ON run (harness, score_key, id);
CREATE INDEX run_by_harness_cost_key ON run (harness, cost_key, id);
CREATE INDEX run_by_reporter ON run (reported_by, finished_at, id);
CREATE INDEX run_by_policy ON run (policy_version, id) WHERE published = 1;
CREATE INDEX ix_review_progress_account_id ON review_progress (account_id);
CREATE INDEX release_task_by_run ON release_task (run_id, kind, id);
CREATE UNIQUE INDEX release_task_live ON release_task (run_id, kind) WHERE status IN ('QUEUED', 'RUNNING');
CREATE INDEX ix_surface_due_at ON surface (due_at);
CREATE INDEX ix_surface_state ON surface (state);
CREATE INDEX ix_surface_name ON surface (name);
CREATE INDEX surface_unsettled ON surface (changed_at, id) WHERE state NOT IN ('PUBLIC', 'REMOVED') OR error IS NOT NULL;
CREATE INDEX run_by_visibility ON run (visibility, finished_at, id);
CREATE INDEX ix_model_alias_model_id ON model_alias (model_id);
CREATE INDEX ix_run_import_tree_key ON run_import (tree_key);
CREATE INDEX ix_run_amendment_run_id ON run_amendment (run_id);
CREATE UNIQUE INDEX ix_account_imported_as ON account (imported_as);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('snapshot_change',10);
INSERT INTO "sqlite_sequence" VALUES('job',17);
COMMIT;
