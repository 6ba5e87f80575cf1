BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (study_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, study_name VARCHAR(512) NOT NULL UNIQUE);
INSERT INTO "studies" VALUES(1,'c96cbea7e3c8');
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
INSERT INTO "study_system_attributes" VALUES(2,1,'dashboard:note_str:0','"## Use \u03b3 = 0.1262\n\nTraining diverges at \u03b3 = 0.252. Half of that, 0.126, was run, and no smaller step size did better.\n\n- outcome: `edge_found`\n- recommended: `0.126244`\n- \u03b3_div: `0.252488`\n- largest stable: `0.25`\n- \u03b3_div/2: `0.126244`"');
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
INSERT INTO "study_user_attributes" VALUES(3,1,'recommended','0.12624391132726456');
INSERT INTO "study_user_attributes" VALUES(4,1,'reason','"Training diverges at \u03b3 = 0.252. Half of that, 0.126, was run, and no smaller step size did better."');
INSERT INTO "study_user_attributes" VALUES(5,1,'gamma_div','0.2524878226545291');
INSERT INTO "study_user_attributes" VALUES(6,1,'largest_stable','0.25');
INSERT INTO "study_user_attributes" VALUES(7,1,'gamma_half','0.12624391132726456');
INSERT INTO "study_user_attributes" VALUES(8,1,'loss','{"start": 5.970556930329969, "at_half": 0.4598552027024346, "at_recommended": 0.4598552027024346}');
INSERT INTO "study_user_attributes" VALUES(9,1,'trials','6');
INSERT INTO "study_user_attributes" VALUES(10,1,'total_steps','1200');
INSERT INTO "study_user_attributes" VALUES(11,1,'optuna_study','"c96cbea7e3c8"');
INSERT INTO "study_user_attributes" VALUES(12,1,'approximate','false');
INSERT INTO "study_user_attributes" VALUES(13,1,'complete','true');
INSERT INTO "study_user_attributes" VALUES(14,1,'holds_for','"This holds for 200 steps of gd on the full batch, from this start point."');
INSERT INTO "study_user_attributes" VALUES(15,1,'notes','["The scale of ''a'', with values around 2.8, sets the edge: `standardize` would allow steps about 7.1 times as large."]');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,2.31582151659782375929e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,1.89483776670826897792e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,7,8.70325471309501552674e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,13,5.57656935033960632353e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,20,0.47957041308924,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,1,40,4.60106888885130849153e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,1,60,4.59858741808895798985e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,1,80,4.59855253225479210232e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,1,100,4.59855203425282077489e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,1,120,0.45985520271278,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,1,140,4.5985520270258289921e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,1,160,4.59855202702436738348e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,1,180,4.59855202702434795458e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,1,200,4.59855202702434573414e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,2,1,2.3206309495120822639e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,2,2,1.90259434269134497519e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,2,7,0.877781788592462,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,2,13,5.60818378055945476745e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,2,20,4.80516743449602101723e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,2,40,4.60130356888677038984e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,2,60,4.59859243485260471562e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,2,80,4.59855262979450396532e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,2,100,4.59855203603707074488e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,2,120,4.59855202715915345468e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,2,140,4.59855202702636189915e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,2,160,4.59855202702437626527e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,2,180,4.59855202702434795458e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,2,200,4.59855202702434739947e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,3,1,5.05736734060567538762e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,3,2,4.5955210390108547358e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(31,3,7,4.50597109258051897739e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(32,3,13,5.39568098486992298035e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(33,3,20,6.7875212767946750958e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(34,3,40,1.33531104606047161813e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(35,3,60,2.67317825139944851295e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(36,3,80,5.39928188979231080688e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(37,3,100,1.09541239603546202373e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(38,3,120,2.22729417757613674662e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(39,3,140,4.53367184072003851728e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(40,3,160,9.23325974097634571101e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(41,3,180,1.8809369840017614024e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(42,3,200,3.83221200162531204112e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(43,4,1,4.94155903270843843699e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(44,4,2,4.35238015332335859142e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(45,4,7,3.54706427452583605841e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(46,4,13,3.41700546295508900129e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(47,4,20,3.33449269056840291725e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(48,4,40,3.12065416170859055711e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(49,4,60,2.92286506596399453528e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(50,4,80,2.73977853818507410821e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(51,4,100,2.57030165004284949503e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(52,4,120,2.41342273621290726026e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(53,4,140,2.26820533297731197208e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(54,4,160,2.13378258815036803142e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(55,4,180,2.00935208654241970194e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(56,4,200,1.89417106007001501133e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(57,5,1,4.82933918476549184362e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(58,5,2,4.12619097037929538629e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(59,5,7,2.81389987173859479341e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(60,5,13,2.22332601108838234793e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(61,5,20,1.75562337733310269705e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(62,5,40,1.00039507887095835414e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(63,5,60,6.85377578157645328538e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(64,5,80,5.53946955485735137436e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(65,5,100,4.99111874791511700433e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(66,5,120,4.76233750852755266524e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(67,5,140,0.466688610254243,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(68,5,160,4.62706216012072790721e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(69,5,180,4.6104469371846257264e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(70,5,200,4.60351478490565124701e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(71,6,1,3.3436540687463955912e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(72,6,2,2.51885625677104796338e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(73,6,7,1.46878799160159179137e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(74,6,13,9.48196010393341559563e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(75,6,20,6.73815691399233807068e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(76,6,40,4.82294973635248147569e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(77,6,60,0.462457345951805,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(78,6,80,4.60172343530374117204e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(79,6,100,4.59894716481819676445e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(80,6,120,0.4598601717681,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(81,6,140,4.59855829979644914473e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(82,6,160,4.59855282011105648276e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(83,6,180,4.59855212736031193632e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(84,6,200,4.59855203972143355972e-01,'FINITE');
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
INSERT INTO "trial_params" VALUES(1,1,'step_size',1.26243911327264562993e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(2,2,'step_size',0.125,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(3,3,'step_size',2.52487822654529125987e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(4,4,'step_size',0.25,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(5,5,'step_size',2.47536690454639163316e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
INSERT INTO "trial_params" VALUES(6,6,'step_size',6.31219556636322814968e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-30, "high": 1e+30, "log": true}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 0, "step_size": 0.12624391132726456, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.4598552027024346, "steps": 200, "curve": [[1, 2.3158215165978238], [2, 1.894837766708269], [7, 0.8703254713095016], [13, 0.5576569350339606], [20, 0.47957041308924], [40, 0.46010688888513085], [60, 0.4598587418088958], [80, 0.4598552532254792], [100, 0.4598552034252821], [120, 0.45985520271278], [140, 0.4598552027025829], [160, 0.45985520270243674], [180, 0.4598552027024348], [200, 0.4598552027024346]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 0.4598552027024346, "peak": 2.3158215165978238, "mean": 0.6549883843823409, "tail": 0.45985520270243474, "tail_error": 2.997944808332385e-17, "scatter": 0.029512313646481665, "curve": [[1, 2.3158215165978238], [2, 1.894837766708269], [7, 0.8703254713095016], [13, 0.5576569350339606], [20, 0.47957041308924], [40, 0.46010688888513085], [60, 0.4598587418088958], [80, 0.4598552532254792], [100, 0.4598552034252821], [120, 0.45985520271278], [140, 0.4598552027025829], [160, 0.45985520270243674], [180, 0.4598552027024348], [200, 0.4598552027024346]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(2,2,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 1, "step_size": 0.125, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.45985520270243474, "steps": 200, "curve": [[1, 2.3206309495120823], [2, 1.902594342691345], [7, 0.877781788592462], [13, 0.5608183780559455], [20, 0.4805167434496021], [40, 0.46013035688867704], [60, 0.45985924348526047], [80, 0.4598552629794504], [100, 0.4598552036037071], [120, 0.45985520271591535], [140, 0.4598552027026362], [160, 0.4598552027024376], [180, 0.4598552027024348], [200, 0.45985520270243474]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 0.45985520270243474, "peak": 2.3206309495120823, "mean": 0.6563776326440508, "tail": 0.45985520270243474, "tail_error": 1.7184564531560762e-17, "scatter": 0.029535046593971867, "curve": [[1, 2.3206309495120823], [2, 1.902594342691345], [7, 0.877781788592462], [13, 0.5608183780559455], [20, 0.4805167434496021], [40, 0.46013035688867704], [60, 0.45985924348526047], [80, 0.4598552629794504], [100, 0.4598552036037071], [120, 0.45985520271591535], [140, 0.4598552027026362], [160, 0.4598552027024376], [180, 0.4598552027024348], [200, 0.45985520270243474]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(3,3,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 2, "step_size": 0.2524878226545291, "seed": 0, "purpose": "search", "verdict": "diverged", "loss": 3832.212001625312, "steps": 200, "curve": [[1, 5.057367340605675], [2, 4.595521039010855], [7, 4.505971092580519], [13, 5.395680984869923], [20, 6.787521276794675], [40, 13.353110460604716], [60, 26.731782513994485], [80, 53.99281889792311], [100, 109.5412396035462], [120, 222.72941775761367], [140, 453.36718407200385], [160, 923.3259740976346], [180, 1880.9369840017614], [200, 3832.212001625312]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 3832.212001625312, "peak": 3832.212001625312, "mean": 1522.3784024846673, "tail": 3282.244091064056, "tail_error": 0.5374592001369968, "scatter": 85.15103087865654, "curve": [[1, 5.057367340605675], [2, 4.595521039010855], [7, 4.505971092580519], [13, 5.395680984869923], [20, 6.787521276794675], [40, 13.353110460604716], [60, 26.731782513994485], [80, 53.99281889792311], [100, 109.5412396035462], [120, 222.72941775761367], [140, 453.36718407200385], [160, 923.3259740976346], [180, 1880.9369840017614], [200, 3832.212001625312]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(4,4,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 3, "step_size": 0.25, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 1.894171060070015, "steps": 200, "curve": [[1, 4.941559032708438], [2, 4.352380153323359], [7, 3.547064274525836], [13, 3.417005462955089], [20, 3.334492690568403], [40, 3.1206541617085906], [60, 2.9228650659639945], [80, 2.739778538185074], [100, 2.5703016500428495], [120, 2.4134227362129073], [140, 2.268205332977312], [160, 2.133782588150368], [180, 2.0093520865424197], [200, 1.894171060070015]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 1.894171060070015, "peak": 4.941559032708438, "mean": 2.615375172710607, "tail": 1.9194064555447397, "tail_error": 2.8106192911541693e-06, "scatter": 0.03142604421427386, "curve": [[1, 4.941559032708438], [2, 4.352380153323359], [7, 3.547064274525836], [13, 3.417005462955089], [20, 3.334492690568403], [40, 3.1206541617085906], [60, 2.9228650659639945], [80, 2.739778538185074], [100, 2.5703016500428495], [120, 2.4134227362129073], [140, 2.268205332977312], [160, 2.133782588150368], [180, 2.0093520865424197], [200, 1.894171060070015]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(5,5,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 4, "step_size": 0.24753669045463916, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.4603514784905651, "steps": 200, "curve": [[1, 4.829339184765492], [2, 4.126190970379295], [7, 2.813899871738595], [13, 2.2233260110883823], [20, 1.7556233773331027], [40, 1.0003950788709584], [60, 0.6853775781576453], [80, 0.5539469554857351], [100, 0.4991118747915117], [120, 0.47623375085275527], [140, 0.466688610254243], [160, 0.4627062160120728], [180, 0.4610446937184626], [200, 0.4603514784905651]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 0.4603514784905651, "peak": 4.829339184765492, "mean": 1.179948986431906, "tail": 0.4604641202339331, "tail_error": 1.5051641366166792e-07, "scatter": 0.0541099032267683, "curve": [[1, 4.829339184765492], [2, 4.126190970379295], [7, 2.813899871738595], [13, 2.2233260110883823], [20, 1.7556233773331027], [40, 1.0003950788709584], [60, 0.6853775781576453], [80, 0.5539469554857351], [100, 0.4991118747915117], [120, 0.47623375085275527], [140, 0.466688610254243], [160, 0.4627062160120728], [180, 0.4610446937184626], [200, 0.4603514784905651]], "message": null, "saturated": false}]}');
INSERT INTO "trial_system_attributes" VALUES(6,6,'halfstep','{"trial": {"study": "c96cbea7e3c8", "number": 5, "step_size": 0.06312195566363228, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.45985520397214336, "steps": 200, "curve": [[1, 3.3436540687463956], [2, 2.518856256771048], [7, 1.4687879916015918], [13, 0.9481960103933416], [20, 0.6738156913992338], [40, 0.48229497363524815], [60, 0.462457345951805], [80, 0.4601723435303741], [100, 0.4598947164818197], [120, 0.4598601717681], [140, 0.4598558299796449], [160, 0.45985528201110565], [180, 0.4598552127360312], [200, 0.45985520397214336]], "bracket": null, "rung": null, "message": null}, "rungs": [{"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "final": 0.45985520397214336, "peak": 3.3436540687463956, "mean": 0.7994491800512863, "tail": 0.45985520481427644, "tail_error": 2.9478248506344942e-12, "scatter": 0.0361664356165561, "curve": [[1, 3.3436540687463956], [2, 2.518856256771048], [7, 1.4687879916015918], [13, 0.9481960103933416], [20, 0.6738156913992338], [40, 0.48229497363524815], [60, 0.462457345951805], [80, 0.4601723435303741], [100, 0.4598947164818197], [120, 0.4598601717681], [140, 0.4598558299796449], [160, 0.45985528201110565], [180, 0.4598552127360312], [200, 0.45985520397214336]], "message": null, "saturated": false}]}');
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
INSERT INTO "trial_user_attributes" VALUES(9,3,'verdict','"diverged"');
INSERT INTO "trial_user_attributes" VALUES(10,3,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(11,3,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(12,3,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(13,4,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(14,4,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(15,4,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(16,4,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(17,5,'verdict','"stable"');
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
INSERT INTO "trial_values" VALUES(1,1,0,4.59855202702434573414e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,4.59855202702434739947e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(4,4,0,1.89417106007001501133e+00,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,4.60351478490565124701e-01,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,4.59855203972143355972e-01,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 14:34:35.415429','2027-01-02 14:34:35.439888');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 14:34:35.440332','2027-01-02 14:34:35.446657');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 14:34:35.447000','2027-01-02 14:34:35.450986');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 14:34:35.451322','2027-01-02 14:34:35.459664');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-02 14:34:35.460022','2027-01-02 14:34:35.462252');
INSERT INTO "trials" VALUES(6,5,1,'COMPLETE','2027-01-02 14:34:35.462654','2027-01-02 14:34:35.464837');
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
