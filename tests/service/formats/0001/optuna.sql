BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (study_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, study_name VARCHAR(512) NOT NULL UNIQUE);
INSERT INTO "studies" VALUES(1,'85ff2eb72425');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MINIMIZE',1,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_system_attributes" VALUES(1,1,'dashboard:note_ver','1');
INSERT INTO "study_system_attributes" VALUES(2,1,'dashboard:note_str:0','"## Use \u03b3 = 0.08496\n\nTraining diverges at \u03b3 = 0.17. Half of that, 0.085, was run, and no smaller step size did better.\n\n- outcome: `edge_found`\n- recommended: `0.0849559`\n- \u03b3_div: `0.169912`\n- largest stable: `0.168238`\n- \u03b3_div/2: `0.0849559`"');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'kind','"study"');
INSERT INTO "study_user_attributes" VALUES(2,1,'outcome','"edge_found"');
INSERT INTO "study_user_attributes" VALUES(3,1,'recommended','0.08495585228701373');
INSERT INTO "study_user_attributes" VALUES(4,1,'reason','"Training diverges at \u03b3 = 0.17. Half of that, 0.085, was run, and no smaller step size did better."');
INSERT INTO "study_user_attributes" VALUES(5,1,'gamma_div','0.16991170457402746');
INSERT INTO "study_user_attributes" VALUES(6,1,'largest_stable','0.16823752407904452');
INSERT INTO "study_user_attributes" VALUES(7,1,'gamma_half','0.08495585228701373');
INSERT INTO "study_user_attributes" VALUES(8,1,'loss','{"start": 4.437659908605641, "at_half": 0.1942597695828671, "at_recommended": 0.1942597695828671}');
INSERT INTO "study_user_attributes" VALUES(9,1,'trials','6');
INSERT INTO "study_user_attributes" VALUES(10,1,'total_steps','1200');
INSERT INTO "study_user_attributes" VALUES(11,1,'optuna_study','"85ff2eb72425"');
INSERT INTO "study_user_attributes" VALUES(12,1,'approximate','false');
INSERT INTO "study_user_attributes" VALUES(13,1,'complete','true');
INSERT INTO "study_user_attributes" VALUES(14,1,'holds_for','"This holds for 200 steps of gd on the full batch, from this start point."');
INSERT INTO "study_user_attributes" VALUES(15,1,'notes','["The scale of ''a'', with values around 3.4, sets the edge: `standardize` would allow steps about 7.5 times as large."]');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,1.53481397713078271394e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,8.22381505692135084117e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,7,5.48999289932804224179e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,13,4.99406628325150148128e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,20,4.51606665344531921224e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,1,40,3.55100892192002248748e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,1,60,2.95974971365394190492e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,1,80,2.58851564251415200423e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,1,100,2.35332789847944562344e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,1,120,2.20385038027237079027e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,1,140,2.1087391372967143055e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,1,160,2.04819628229384237405e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,1,180,2.00965236857280238336e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,1,200,1.98511259310519161402e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,2,1,5.98210323224224738147e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,2,2,5.76795872805675347017e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,2,7,4.91243588254489271793e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,2,13,4.16399430377139834202e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,2,20,3.54190427026994936188e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,2,40,2.58180496793360469975e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,2,60,2.19982845250283665095e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,2,80,2.04603117755118357745e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,2,100,1.98401850927875239571e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,2,120,1.95901012461272061582e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,2,140,1.94892457527464091349e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,2,160,1.94485719755746966352e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,2,180,1.94321687380502677866e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,2,200,1.94255535124939426872e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,3,1,5.97675417893750227094e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,3,2,5.77194764835332829733e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(31,3,7,4.92272508298260080827e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(32,3,13,4.17775188877668957054e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(33,3,20,3.55679401511859949458e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(34,3,40,2.59352155491107849716e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(35,3,60,2.20692315774676933726e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(36,3,80,2.04986187764120142418e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(37,3,100,0.198595832007044,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(38,3,120,1.95995317376326472214e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(39,3,140,1.94937031375877672934e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(40,3,160,1.94506358075455410006e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(41,3,180,0.194331093968263,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(42,3,200,1.94259769582867086734e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(43,4,1,4.62372984811601206445e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(44,4,2,4.82897878865710428186e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(45,4,7,6.14775112743933682679e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(46,4,13,8.46369329276265602857e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(47,4,20,1.2516038991153799031e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(48,4,40,3.95642566624279510287e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(49,4,60,1.26567423333409294632e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(50,4,80,4.05930088285591466517e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(51,4,100,1.3028711452528430073e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(52,4,120,4182.63960012573,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(53,4,140,1.34285811425213469187e+04,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(54,4,160,4.31141046274849868476e+04,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(55,4,180,138424.063064045,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(56,4,200,4.44431406392282282464e+05,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(57,5,1,4.46843279036008578231e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(58,5,2,4.50593024055580748665e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(59,5,7,4.77001951321372263947e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(60,5,13,5.20934480056080051468e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(61,5,20,5.85204240086228466566e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(62,5,40,8.40017390591841284219e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(63,5,60,1.22030016613713616631e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(64,5,80,1.77856723555195870289e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(65,5,100,2.59664726041773512581e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(66,5,120,3.79521651634334489244e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(67,5,140,5.55120195159570073428e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(68,5,160,8.12383370464210372539e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(69,5,180,1.18929038893911297234e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(70,5,200,1.74148327918906375088e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(71,6,1,4.31767524039611050312e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(72,6,2,4.2044720910319766105e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(73,6,7,3.71449013381874681982e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(74,6,13,3.24092462010253745674e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(75,6,20,2.7921560008986587853e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(76,6,40,1.88525129873992591811e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(77,6,60,1.31066698001722015121e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(78,6,80,9.33960418580020546031e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(79,6,100,6.84798496355538688362e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(80,6,120,5.19631738080046257088e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(81,6,140,4.10083879847631338488e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(82,6,160,3.37415577361887764062e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(83,6,180,2.89209581945968907668e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(84,6,200,2.57230881559703916661e-01,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'step_size',4.29006363314157826427e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(2,2,'step_size',8.58012726628315652854e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(3,3,'step_size',8.49558522870137305949e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(4,4,'step_size',1.7160254532566313057e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(5,5,'step_size',1.69911704574027461189e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(6,6,'step_size',1.6823752407904452033e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 0, "step_size": 0.04290063633141578, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.19851125931051916, "steps": 200, "curve": [[1, 1.5348139771307827], [2, 0.8223815056921351], [7, 0.5489992899328042], [13, 0.49940662832515015], [20, 0.4516066653445319], [40, 0.35510089219200225], [60, 0.2959749713653942], [80, 0.2588515642514152], [100, 0.23533278984794456], [120, 0.22038503802723708], [140, 0.21087391372967143], [160, 0.20481962822938424], [180, 0.20096523685728024], [200, 0.19851125931051916]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 0.19851125931051916, "peak": 1.5348139771307827, "mean": 0.35082000914707145, "tail": 0.1989810800963414, "tail_error": 3.14017928132612e-07, "scatter": 0.04537576482226646, "curve": [[1, 1.5348139771307827], [2, 0.8223815056921351], [7, 0.5489992899328042], [13, 0.49940662832515015], [20, 0.4516066653445319], [40, 0.35510089219200225], [60, 0.2959749713653942], [80, 0.2588515642514152], [100, 0.23533278984794456], [120, 0.22038503802723708], [140, 0.21087391372967143], [160, 0.20481962822938424], [180, 0.20096523685728024], [200, 0.19851125931051916]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(2,2,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 1, "step_size": 0.08580127266283157, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.19425553512493943, "steps": 200, "curve": [[1, 0.5982103232242247], [2, 0.5767958728056753], [7, 0.49124358825448927], [13, 0.41639943037713983], [20, 0.35419042702699494], [40, 0.25818049679336047], [60, 0.21998284525028367], [80, 0.20460311775511836], [100, 0.19840185092787524], [120, 0.19590101246127206], [140, 0.1948924575274641], [160, 0.19448571975574697], [180, 0.19432168738050268], [200, 0.19425553512493943]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 0.19425553512493943, "peak": 0.5982103232242247, "mean": 0.27415306280859475, "tail": 0.19426613801476197, "tail_error": 1.4757819550711764e-08, "scatter": 0.006935285227911003, "curve": [[1, 0.5982103232242247], [2, 0.5767958728056753], [7, 0.49124358825448927], [13, 0.41639943037713983], [20, 0.35419042702699494], [40, 0.25818049679336047], [60, 0.21998284525028367], [80, 0.20460311775511836], [100, 0.19840185092787524], [120, 0.19590101246127206], [140, 0.1948924575274641], [160, 0.19448571975574697], [180, 0.19432168738050268], [200, 0.19425553512493943]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(3,3,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 2, "step_size": 0.08495585228701373, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.1942597695828671, "steps": 200, "curve": [[1, 0.5976754178937502], [2, 0.5771947648353328], [7, 0.4922725082982601], [13, 0.41777518887766896], [20, 0.35567940151185995], [40, 0.25935215549110785], [60, 0.22069231577467693], [80, 0.20498618776412014], [100, 0.198595832007044], [120, 0.19599531737632647], [140, 0.19493703137587767], [160, 0.1945063580754554], [180, 0.194331093968263], [200, 0.1942597695828671]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 0.1942597695828671, "peak": 0.5976754178937502, "mean": 0.2744505222884148, "tail": 0.19427124337578736, "tail_error": 1.5799561759309988e-08, "scatter": 0.006954511902017054, "curve": [[1, 0.5976754178937502], [2, 0.5771947648353328], [7, 0.4922725082982601], [13, 0.41777518887766896], [20, 0.35567940151185995], [40, 0.25935215549110785], [60, 0.22069231577467693], [80, 0.20498618776412014], [100, 0.198595832007044], [120, 0.19599531737632647], [140, 0.19493703137587767], [160, 0.1945063580754554], [180, 0.194331093968263], [200, 0.1942597695828671]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(4,4,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 3, "step_size": 0.17160254532566313, "seed": 0, "purpose": "search", "verdict": "diverged", "loss": 444431.4063922823, "steps": 200, "curve": [[1, 4.623729848116012], [2, 4.828978788657104], [7, 6.147751127439337], [13, 8.463693292762656], [20, 12.516038991153799], [40, 39.56425666242795], [60, 126.5674233334093], [80, 405.93008828559147], [100, 1302.871145252843], [120, 4182.63960012573], [140, 13428.581142521347], [160, 43114.10462748499], [180, 138424.063064045], [200, 444431.4063922823]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 444431.4063922823, "peak": 444431.4063922823, "mean": 152817.46504683845, "tail": 346655.2962660599, "tail_error": 152.84764873606815, "scatter": 11498.1516145882, "curve": [[1, 4.623729848116012], [2, 4.828978788657104], [7, 6.147751127439337], [13, 8.463693292762656], [20, 12.516038991153799], [40, 39.56425666242795], [60, 126.5674233334093], [80, 405.93008828559147], [100, 1302.871145252843], [120, 4182.63960012573], [140, 13428.581142521347], [160, 43114.10462748499], [180, 138424.063064045], [200, 444431.4063922823]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(5,5,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 4, "step_size": 0.16991170457402746, "seed": 0, "purpose": "search", "verdict": "diverged", "loss": 174.14832791890638, "steps": 200, "curve": [[1, 4.468432790360086], [2, 4.5059302405558075], [7, 4.770019513213723], [13, 5.2093448005608005], [20, 5.852042400862285], [40, 8.400173905918413], [60, 12.203001661371362], [80, 17.785672355519587], [100, 25.96647260417735], [120, 37.95216516343345], [140, 55.51201951595701], [160, 81.23833704642104], [180, 118.9290388939113], [200, 174.14832791890638]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 174.14832791890638, "peak": 174.14832791890638, "mean": 82.83515288691497, "tail": 160.06531647652503, "tail_error": 0.007528735847632679, "scatter": 2.7397831614342367, "curve": [[1, 4.468432790360086], [2, 4.5059302405558075], [7, 4.770019513213723], [13, 5.2093448005608005], [20, 5.852042400862285], [40, 8.400173905918413], [60, 12.203001661371362], [80, 17.785672355519587], [100, 25.96647260417735], [120, 37.95216516343345], [140, 55.51201951595701], [160, 81.23833704642104], [180, 118.9290388939113], [200, 174.14832791890638]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(6,6,'halfstep','{"trial": {"study": "85ff2eb72425", "number": 5, "step_size": 0.16823752407904452, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.2572308815597039, "steps": 200, "curve": [[1, 4.3176752403961105], [2, 4.204472091031977], [7, 3.714490133818747], [13, 3.2409246201025375], [20, 2.792156000898659], [40, 1.885251298739926], [60, 1.3106669800172202], [80, 0.9339604185800205], [100, 0.6847984963555387], [120, 0.5196317380800463], [140, 0.41008387984763134], [160, 0.33741557736188776], [180, 0.2892095819459689], [200, 0.2572308815597039]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "spent": 200, "count": 24, "start": 4.437659908605641, "final": 0.2572308815597039, "peak": 4.3176752403961105, "mean": 1.3029262600883629, "tail": 0.263447577089618, "tail_error": 3.76581863467891e-06, "scatter": 0.05781391689626471, "curve": [[1, 4.3176752403961105], [2, 4.204472091031977], [7, 3.714490133818747], [13, 3.2409246201025375], [20, 2.792156000898659], [40, 1.885251298739926], [60, 1.3106669800172202], [80, 0.9339604185800205], [100, 0.6847984963555387], [120, 0.5196317380800463], [140, 0.41008387984763134], [160, 0.33741557736188776], [180, 0.2892095819459689], [200, 0.2572308815597039]], "message": null, "saturated": false}]}');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(3,1,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(4,1,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(5,2,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(6,2,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(7,2,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(8,2,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(9,3,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(10,3,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(11,3,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(12,3,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(13,4,'verdict','"diverged"');
INSERT INTO "trial_user_attributes" VALUES(14,4,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(15,4,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(16,4,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(17,5,'verdict','"diverged"');
INSERT INTO "trial_user_attributes" VALUES(18,5,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(19,5,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(20,5,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(21,6,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(22,6,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(23,6,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(24,6,'steps','200');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,1.98511259310519161402e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,1.94255535124939426872e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,1.94259769582867086734e-01,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(5,5,0,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(6,6,0,2.57230881559703916661e-01,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 10:36:54.251433','2027-01-02 10:36:54.285553');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 10:36:54.285924','2027-01-02 10:36:54.287131');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 10:36:54.287336','2027-01-02 10:36:54.288346');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 10:36:54.288519','2027-01-02 10:36:54.289533');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-02 10:36:54.289719','2027-01-02 10:36:54.290672');
INSERT INTO "trials" VALUES(6,5,1,'COMPLETE','2027-01-02 10:36:54.290823','2027-01-02 10:36:54.291753');
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE INDEX ix_trials_study_id ON trials (study_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',1);
COMMIT;
