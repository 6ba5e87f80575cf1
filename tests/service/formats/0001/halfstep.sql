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
	info JSON NOT NULL, 
	PRIMARY KEY (name, version)
);
INSERT INTO "datasets" VALUES('table',1,'datasets/68f8efabb8c0983c84fea6ff',619,'fa21e6320b58c1d67d2d1294a3e16e4fb9117b6130f344a68d9bdd17f7968722',1.79888621421004509925e+09,'{"format": "csv", "rows": 8, "unit": "line", "sparse_features": null}','{"format": "csv", "rows": 8, "unit": "line", "columns": [{"name": "a", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}, {"name": "b", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}, {"name": "y", "kind": "number", "why": "", "categories": [], "missing": 0, "missing_lines": []}], "sparse_features": null, "preview": [["0.37719066328018", "-0.132104863291302", "0.0971414070054738"], ["1.92126795132985", "0.10490011715304", "1.39516756065461"], ["-1.60700811948333", "0.361595054909485", "-1.91856769292817"], ["3.91200013539041", "0.947080963129242", "3.0603515785746"], ["-2.11120570742098", "-1.26542147104605", "0.291102571727093"]], "notes": [], "faults": []}');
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
INSERT INTO "halfstep_version" VALUES('0001');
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
	result JSON, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "jobs" VALUES(1,'85ff2eb72425','succeeded','server','study','least_squares',NULL,1.798886214245105505e+09,1.79888621424701404573e+09,1.79888621430150818817e+09,0.016695,1.798886214245105505e+09,1,NULL,0,0,0,NULL,NULL,'table',1,'datasets/68f8efabb8c0983c84fea6ff','nightly','acdae16d7f39',NULL,'{"message": "done", "fraction": 1.0, "trials": 6, "total_steps": 1200, "gamma_div": 0.16991170457402746, "largest_stable": 0.08580127266283157}','{"kind": "study", "outcome": "edge_found", "recommended": 0.08495585228701373, "reason": "Training diverges at \u03b3 = 0.17. Half of that, 0.085, was run, and no smaller step size did better.", "gamma_div": 0.16991170457402746, "largest_stable": 0.16823752407904452, "gamma_half": 0.08495585228701373, "loss": {"start": 4.437659908605641, "at_half": 0.1942597695828671, "at_recommended": 0.1942597695828671}, "trials": 6, "total_steps": 1200, "optuna_study": "85ff2eb72425", "approximate": false, "complete": true, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "drift": null}','{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": null, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}','{"kind": "study", "outcome": "edge_found", "recommended": 0.08495585228701373, "reason": "Training diverges at \u03b3 = 0.17. Half of that, 0.085, was run, and no smaller step size did better.", "gamma_div": 0.16991170457402746, "largest_stable": 0.16823752407904452, "gamma_half": 0.08495585228701373, "loss": {"start": 4.437659908605641, "at_half": 0.1942597695828671, "at_recommended": 0.1942597695828671}, "trials": 6, "total_steps": 1200, "optuna_study": "85ff2eb72425", "approximate": false, "complete": true, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "notes": ["The scale of ''a'', with values around 3.4, sets the edge: `standardize` would allow steps about 7.5 times as large."], "details": {"data": {"format": "csv", "rows_read": 8, "rows": 8, "features": 2, "target": "y", "classes": {}, "standardized": false, "columns": [], "dropped_rows": [], "skipped_lines": []}, "parabola": {"gamma_opt": 0.09369439451563354, "alignment": 8.486898164934344, "gradient_square": 90.58063941614189, "step_size": [0.0, 0.009369439451563353, 0.018738878903126706, 0.02810831835469006, 0.03747775780625341, 0.04684719725781676, 0.05621663670938012, 0.06558607616094347, 0.07495551561250682, 0.08432495506407017, 0.09369439451563352, 0.10306383396719687, 0.11243327341876024, 0.12180271287032358, 0.13117215232188695, 0.1405415917734503, 0.14991103122501365, 0.159280470676577, 0.16864991012814035, 0.17801934957970372, 0.18738878903126704, 0.1967582284828304, 0.20612766793439374, 0.21549710738595712, 0.22486654683752047], "progress": [0.0, 0.15108320912707926, 0.28626292255657126, 0.405539140288476, 0.5089118623227934, 0.5963810886595234, 0.6679468192986663, 0.7236090542402218, 0.7633677934841901, 0.7872230370305711, 0.7951747848793645, 0.7872230370305711, 0.76336779348419, 0.7236090542402219, 0.6679468192986664, 0.5963810886595237, 0.5089118623227935, 0.405539140288476, 0.2862629225565715, 0.15108320912707943, 3.531285419097705e-16, -0.16698670482466596, -0.3498769053469199, -0.5486706015667612, -0.7633677934841898]}}, "drift": null}');
INSERT INTO "jobs" VALUES(2,'abaf348b2744','queued','server','study','least_squares',NULL,1.79888621430357217791e+09,NULL,NULL,0.016695,1.79888621430357217791e+09,0,NULL,0,0,0,NULL,NULL,'table',1,'datasets/68f8efabb8c0983c84fea6ff','nightly','acdae16d7f39',NULL,'{"message": "waiting for its turn", "fraction": 0.0, "trials": 0, "total_steps": 0, "gamma_div": null, "largest_stable": null}',NULL,'{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": 0.08495585228701373, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}',NULL);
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
	answer JSON, 
	PRIMARY KEY (name)
);
INSERT INTO "schedules" VALUES('nightly','acdae16d7f39','30 2 * * *','UTC',0,1798943400.0,1.79888621424096369744e+09,'table','{"kind": "study", "name": null, "problem": {"name": "least_squares", "skip_rows": null, "header": null, "delimiter": null, "decimal": null, "sheet": null, "missing": [], "categorical": [], "target": "y", "features": null, "drop": [], "standardize": false, "dataset": "table", "l2": 0.0, "l1": 0.0, "intercept": true}, "optimizer": {"name": "gd", "step_size": null, "decay": "none", "warmup": 0, "average": false}, "search": {"name": "edge", "low": null, "high": null, "refine": true, "tolerance": null, "width": 1, "start": null, "max_trials": 10000, "budget": null}, "constraint": null, "steps": 200, "batch_size": null, "seed": 0, "hyperparameters": null, "validation": null}','{"kind": "study", "outcome": "edge_found", "recommended": 0.08495585228701373, "reason": "Training diverges at \u03b3 = 0.17. Half of that, 0.085, was run, and no smaller step size did better.", "gamma_div": 0.16991170457402746, "largest_stable": 0.16823752407904452, "gamma_half": 0.08495585228701373, "loss": {"start": 4.437659908605641, "at_half": 0.1942597695828671, "at_recommended": 0.1942597695828671}, "trials": 6, "total_steps": 1200, "optuna_study": "85ff2eb72425", "approximate": false, "complete": true, "holds_for": "This holds for 200 steps of gd on the full batch, from this start point.", "notes": ["The scale of ''a'', with values around 3.4, sets the edge: `standardize` would allow steps about 7.5 times as large."], "details": {"data": {"format": "csv", "rows_read": 8, "rows": 8, "features": 2, "target": "y", "classes": {}, "standardized": false, "columns": [], "dropped_rows": [], "skipped_lines": []}, "parabola": {"gamma_opt": 0.09369439451563354, "alignment": 8.486898164934344, "gradient_square": 90.58063941614189, "step_size": [0.0, 0.009369439451563353, 0.018738878903126706, 0.02810831835469006, 0.03747775780625341, 0.04684719725781676, 0.05621663670938012, 0.06558607616094347, 0.07495551561250682, 0.08432495506407017, 0.09369439451563352, 0.10306383396719687, 0.11243327341876024, 0.12180271287032358, 0.13117215232188695, 0.1405415917734503, 0.14991103122501365, 0.159280470676577, 0.16864991012814035, 0.17801934957970372, 0.18738878903126704, 0.1967582284828304, 0.20612766793439374, 0.21549710738595712, 0.22486654683752047], "progress": [0.0, 0.15108320912707926, 0.28626292255657126, 0.405539140288476, 0.5089118623227934, 0.5963810886595234, 0.6679468192986663, 0.7236090542402218, 0.7633677934841901, 0.7872230370305711, 0.7951747848793645, 0.7872230370305711, 0.76336779348419, 0.7236090542402219, 0.6679468192986664, 0.5963810886595237, 0.5089118623227935, 0.405539140288476, 0.2862629225565715, 0.15108320912707943, 3.531285419097705e-16, -0.16698670482466596, -0.3498769053469199, -0.5486706015667612, -0.7633677934841898]}}, "drift": null, "job": "85ff2eb72425", "dataset_version": 1, "finished_at": 1798886214.3011932}');
CREATE INDEX jobs_by_kind ON jobs (kind, number);
CREATE INDEX jobs_by_schedule ON jobs (schedule, number);
CREATE INDEX jobs_by_dataset ON jobs (dataset, number);
CREATE INDEX jobs_by_turn ON jobs (state, turn);
CREATE INDEX jobs_by_lease ON jobs (lease_until);
CREATE INDEX ix_jobs_fingerprint ON jobs (fingerprint);
CREATE INDEX jobs_by_state ON jobs (state, number);
CREATE INDEX leases_by_job ON leases (job, state);
CREATE INDEX ix_deliveries_due_at ON deliveries (due_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',2);
COMMIT;
