BEGIN TRANSACTION;
CREATE TABLE chunks (
	file TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (file, position)
);
CREATE TABLE datasets (
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	file TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	summary JSON NOT NULL, 
	info JSON NOT NULL, corrections JSON DEFAULT '{}' NOT NULL, 
	PRIMARY KEY (name, version)
);
INSERT INTO "datasets" VALUES('table',1,'datasets/afbfadf0146e11834ff3ba46',4592,'c0264690868170cd593e18a1cddbdc5db8d5c9c0143a4dc3653b9ac3d0de3468',1.79890509881092333795e+09,'{"format": "csv", "rows": 60, "unit": "line", "sparse_features": null}','{"format": "csv", "rows": 60, "unit": "line", "columns": [{"name": "a", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}, {"name": "b", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}, {"name": "y", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}], "sparse_features": null, "preview": [["0.37719066328018", "-0.132104863291302", "1.42898861156865"], ["1.92126795132985", "0.10490011715304", "2.55554639760236"], ["-1.60700811948333", "0.361595054909485", "-2.25460461855942"], ["3.91200013539041", "0.947080963129242", "0.591064358142195"], ["-2.11120570742098", "-1.26542147104605", "0.284592134634113"]], "notes": [], "faults": []}','{}');
CREATE TABLE deliveries (
	id TEXT NOT NULL, 
	webhook TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE halfstep_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT halfstep_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "halfstep_version" VALUES('0002');
CREATE TABLE jobs (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	runs_on TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	name TEXT, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	effort DOUBLE NOT NULL, 
	turn DOUBLE NOT NULL, 
	attempts INTEGER NOT NULL, 
	lease_until DOUBLE, 
	strikes INTEGER NOT NULL, 
	trials_seen INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	idempotency_key TEXT, 
	fingerprint TEXT, 
	dataset TEXT, 
	dataset_version INTEGER, 
	dataset_file TEXT, 
	schedule TEXT, 
	schedule_edition TEXT, 
	error TEXT, 
	progress JSON NOT NULL, 
	summary JSON, 
	spec JSON NOT NULL, 
	result JSON, keywords TEXT, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "jobs" VALUES(1,'09c2ad496988','succeeded','server','study','least_squares',NULL,1.79890509894741559022e+09,1.79890509896568942071e+09,1.79890509915220332152e+09,0.020708,1.79890509894741559022e+09,1,NULL,0,0,0,NULL,NULL,'table',1,'datasets/afbfadf0146e11834ff3ba46','nightly','4874f24a3b2d',NULL,'{"message": "done", "fraction": 1.0, "trials": 6, "total_steps": 1200, "runs": 6.0, "recommended": 0.125, "gamma_div": 0.25, "largest_stable": 0.24753669045463916, "length": 200, "outlook": "", "running": []}','{"kind": "study", "outcome": "edge_found", "recommended": 0.125, "reason": "Training collapses at \u03b3 = 0.25. Half of that, 0.125, was run, and no smaller step size did better.", "gamma_div": 0.25, "cause": "collapsed", "largest_stable": 0.24753669045463916, "gamma_half": 0.125, "loss": {"start": 5.970556930329969, "at_half": 0.45985520270243474, "at_recommended": 0.45985520270243474}, "score": {"name": "loss", "maximize": false, "at_recommended": 0.4598552027024347, "spread": null}, "current": null, "best_measured": null, "trials": 6, "total_steps": 1200, "runs": 6.0, "optuna_study": "09c2ad496988", "approximate": false, "complete": true, "ended_by": null, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "drift": null}','{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false, "clip_norm": null}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": null, "current": null, "thorough": false, "max_runs": null, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}','{"kind": "study", "outcome": "edge_found", "recommended": 0.125, "reason": "Training collapses at \u03b3 = 0.25. Half of that, 0.125, was run, and no smaller step size did better.", "gamma_div": 0.25, "cause": "collapsed", "largest_stable": 0.24753669045463916, "gamma_half": 0.125, "loss": {"start": 5.970556930329969, "at_half": 0.45985520270243474, "at_recommended": 0.45985520270243474}, "score": {"name": "loss", "maximize": false, "at_recommended": 0.4598552027024347, "spread": null}, "good_range": [0.063, 0.125], "current": null, "best_measured": null, "trials": 6, "total_steps": 1200, "runs": 6.0, "optuna_study": "09c2ad496988", "approximate": false, "complete": true, "ended_by": null, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "notes": ["The scale of ''a'', with values around 2.8, sets the edge: `standardize` would allow steps about 7.1 times as large."], "details": {"data": {"format": "csv", "rows_read": 60, "rows": 60, "features": 2, "target": "y", "classes": {}, "standardized": false, "columns": [], "dropped_rows": [], "skipped_lines": []}, "parabola": {"gamma_opt": 0.2030366628387552, "alignment": 11.021403455255065, "gradient_square": 54.28282410260007, "step_size": [0.0, 0.02030366628387552, 0.04060733256775104, 0.06091099885162656, 0.08121466513550207, 0.10151833141937759, 0.12182199770325312, 0.14212566398712864, 0.16242933027100415, 0.18273299655487968, 0.20303666283875518, 0.22334032912263072, 0.24364399540650625, 0.26394766169038175, 0.2842513279742573, 0.30455499425813276, 0.3248586605420083, 0.3451623268258838, 0.36546599310975936, 0.3857696593936349, 0.40607332567751037, 0.4263769919613859, 0.44668065824526143, 0.46698432452913696, 0.4872879908130125], "progress": [0.0, 0.4251723056973577, 0.8055896318476252, 1.1412519784508024, 1.4321593455068893, 1.6783117330158857, 1.8797091409777922, 2.036351569392608, 2.148239018260334, 2.215371487580969, 2.237748977354514, 2.215371487580969, 2.148239018260334, 2.0363515693926084, 1.8797091409777924, 1.6783117330158863, 1.4321593455068895, 1.1412519784508024, 0.8055896318476258, 0.42517230569735814, 9.937601751961518e-16, -0.46992728524444627, -0.9846095500359849, -1.544046794374614, -2.1482390182603335]}}, "drift": null}','least_squares on table
least_squares
table');
INSERT INTO "jobs" VALUES(2,'47f20693507d','queued','server','study','least_squares',NULL,1.79890509916808509832e+09,NULL,NULL,0.020708,1.79890509916808509832e+09,0,NULL,0,0,0,NULL,NULL,'table',1,'datasets/afbfadf0146e11834ff3ba46','nightly','4874f24a3b2d',NULL,'{"message": "waiting for its turn", "fraction": 0.0, "trials": 0, "total_steps": 0, "runs": null, "recommended": null, "gamma_div": null, "largest_stable": null, "length": null, "outlook": "", "running": []}',NULL,'{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false, "clip_norm": null}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": 0.125, "current": null, "thorough": false, "max_runs": null, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}',NULL,'least_squares on table
least_squares
table');
CREATE TABLE leases (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	trial INTEGER NOT NULL, 
	steps BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE schedules (
	name TEXT NOT NULL, 
	edition TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	paused BOOLEAN NOT NULL, 
	due_at DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	dataset TEXT, 
	spec JSON NOT NULL, 
	answer JSON, alarm JSON, 
	PRIMARY KEY (name)
);
INSERT INTO "schedules" VALUES('nightly','4874f24a3b2d','30 2 * * *','UTC',0,1798943400.0,1.79890509892539834976e+09,'table','{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false, "clip_norm": null}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": null, "current": null, "thorough": false, "max_runs": null, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}','{"kind": "study", "outcome": "edge_found", "recommended": 0.125, "reason": "Training collapses at \u03b3 = 0.25. Half of that, 0.125, was run, and no smaller step size did better.", "gamma_div": 0.25, "cause": "collapsed", "largest_stable": 0.24753669045463916, "gamma_half": 0.125, "loss": {"start": 5.970556930329969, "at_half": 0.45985520270243474, "at_recommended": 0.45985520270243474}, "score": {"name": "loss", "maximize": false, "at_recommended": 0.4598552027024347, "spread": null}, "good_range": [0.063, 0.125], "current": null, "best_measured": null, "trials": 6, "total_steps": 1200, "runs": 6.0, "optuna_study": "09c2ad496988", "approximate": false, "complete": true, "ended_by": null, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "notes": ["The scale of ''a'', with values around 2.8, sets the edge: `standardize` would allow steps about 7.1 times as large."], "details": {"data": {"format": "csv", "rows_read": 60, "rows": 60, "features": 2, "target": "y", "classes": {}, "standardized": false, "columns": [], "dropped_rows": [], "skipped_lines": []}, "parabola": {"gamma_opt": 0.2030366628387552, "alignment": 11.021403455255065, "gradient_square": 54.28282410260007, "step_size": [0.0, 0.02030366628387552, 0.04060733256775104, 0.06091099885162656, 0.08121466513550207, 0.10151833141937759, 0.12182199770325312, 0.14212566398712864, 0.16242933027100415, 0.18273299655487968, 0.20303666283875518, 0.22334032912263072, 0.24364399540650625, 0.26394766169038175, 0.2842513279742573, 0.30455499425813276, 0.3248586605420083, 0.3451623268258838, 0.36546599310975936, 0.3857696593936349, 0.40607332567751037, 0.4263769919613859, 0.44668065824526143, 0.46698432452913696, 0.4872879908130125], "progress": [0.0, 0.4251723056973577, 0.8055896318476252, 1.1412519784508024, 1.4321593455068893, 1.6783117330158857, 1.8797091409777922, 2.036351569392608, 2.148239018260334, 2.215371487580969, 2.237748977354514, 2.215371487580969, 2.148239018260334, 2.0363515693926084, 1.8797091409777924, 1.6783117330158863, 1.4321593455068895, 1.1412519784508024, 0.8055896318476258, 0.42517230569735814, 9.937601751961518e-16, -0.46992728524444627, -0.9846095500359849, -1.544046794374614, -2.1482390182603335]}}, "drift": null, "job": "09c2ad496988", "dataset_version": 1, "finished_at": 1798905099.151602}',NULL);
CREATE INDEX jobs_by_schedule ON jobs (schedule, number);
CREATE INDEX jobs_by_kind ON jobs (kind, number);
CREATE INDEX jobs_by_lease ON jobs (lease_until);
CREATE INDEX jobs_by_state ON jobs (state, number);
CREATE INDEX ix_jobs_fingerprint ON jobs (fingerprint);
CREATE INDEX jobs_by_turn ON jobs (state, turn);
CREATE INDEX jobs_by_dataset ON jobs (dataset, number);
CREATE INDEX leases_by_job ON leases (job, state);
CREATE INDEX ix_deliveries_due_at ON deliveries (due_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',2);
COMMIT;
