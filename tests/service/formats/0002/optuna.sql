BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (study_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, study_name VARCHAR(512) NOT NULL UNIQUE);
INSERT INTO "studies" VALUES(1,'09c2ad496988');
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
INSERT INTO "study_system_attributes" VALUES(2,1,'dashboard:note_str:0','"## Use \u03b3 = 0.125\n\nTraining collapses at \u03b3 = 0.25. Half of that, 0.125, was run, and no smaller step size did better.\n\n- outcome: `edge_found`\n- recommended: `0.125`\n- \u03b3_div: `0.25`\n- largest stable: `0.247537`\n- \u03b3_div/2: `0.125`\n\nThe lowest value need not be the answer: it may lie too near the edge."');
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
INSERT INTO "study_user_attributes" VALUES(3,1,'recommended','0.125');
INSERT INTO "study_user_attributes" VALUES(4,1,'reason','"Training collapses at \u03b3 = 0.25. Half of that, 0.125, was run, and no smaller step size did better."');
INSERT INTO "study_user_attributes" VALUES(5,1,'gamma_div','0.25');
INSERT INTO "study_user_attributes" VALUES(6,1,'cause','"collapsed"');
INSERT INTO "study_user_attributes" VALUES(7,1,'largest_stable','0.24753669045463916');
INSERT INTO "study_user_attributes" VALUES(8,1,'gamma_half','0.125');
INSERT INTO "study_user_attributes" VALUES(9,1,'loss','{"start": 5.970556930329969, "at_half": 0.45985520270243474, "at_recommended": 0.45985520270243474}');
INSERT INTO "study_user_attributes" VALUES(10,1,'score','{"name": "loss", "maximize": false, "at_recommended": 0.4598552027024347, "spread": null}');
INSERT INTO "study_user_attributes" VALUES(11,1,'good_range','[0.063, 0.125]');
INSERT INTO "study_user_attributes" VALUES(12,1,'current','null');
INSERT INTO "study_user_attributes" VALUES(13,1,'best_measured','null');
INSERT INTO "study_user_attributes" VALUES(14,1,'trials','6');
INSERT INTO "study_user_attributes" VALUES(15,1,'total_steps','1200');
INSERT INTO "study_user_attributes" VALUES(16,1,'runs','6.0');
INSERT INTO "study_user_attributes" VALUES(17,1,'optuna_study','"09c2ad496988"');
INSERT INTO "study_user_attributes" VALUES(18,1,'approximate','false');
INSERT INTO "study_user_attributes" VALUES(19,1,'complete','true');
INSERT INTO "study_user_attributes" VALUES(20,1,'ended_by','null');
INSERT INTO "study_user_attributes" VALUES(21,1,'holds_for','"This holds for 200 steps of gd on the full batch, from this start point."');
INSERT INTO "study_user_attributes" VALUES(22,1,'notes','["The scale of ''a'', with values around 2.8, sets the edge: `standardize` would allow steps about 7.1 times as large."]');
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
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,1.89483776670826875587e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,4,1.32386019724801595742e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,7,8.70325471309501774719e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,13,5.57656935033960743375e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,1,20,4.79570413089239866444e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,1,40,4.60106888885130904665e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,1,60,4.59858741808895854497e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,1,80,4.59855253225479210232e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,1,100,4.59855203425282077489e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,1,120,0.45985520271278,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,1,140,4.59855202702582677165e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,1,160,4.59855202702436682837e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,1,180,4.59855202702434795458e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,1,195,4.59855202702434684436e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,2,1,2.3206309495120822639e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,2,2,1.90259434269134497519e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,2,4,1.33304807635091693285e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,2,7,0.877781788592462,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,2,13,5.60818378055945476745e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,2,20,4.80516743449602157234e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,2,40,4.60130356888677094495e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,2,60,4.59859243485260471562e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,2,80,4.5985526297945034102e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,2,100,4.59855203603707074488e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,2,120,4.59855202715915400979e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,2,140,4.59855202702636300937e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,2,160,4.59855202702437626527e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,2,180,4.59855202702434795458e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,2,195,4.59855202702434684436e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(31,3,1,5.05736734060567538762e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(32,3,2,4.5955210390108547358e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(33,3,4,4.32017585250970714838e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(34,3,7,4.50597109258052075375e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(35,3,13,5.39568098486992653306e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(36,3,20,6.78752127679467953669e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(37,3,40,1.33531104606047321679e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(38,3,60,2.67317825139945064449e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(39,3,80,5.39928188979231364879e+01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(40,3,100,1.09541239603546230801e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(41,3,120,2.22729417757613674662e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(42,3,140,4.53367184072003851728e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(43,3,160,9.23325974097635480616e+02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(44,3,180,1.88093698400176253925e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(45,3,195,3.28224409106405755668e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(46,4,1,4.94155903270843843699e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(47,4,2,4.35238015332335859142e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(48,4,4,3.80407581574252695588e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(49,4,7,3.54706427452583605841e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(50,4,13,3.41700546295508900129e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(51,4,20,3.33449269056840291725e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(52,4,40,3.1206541617085910012e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(53,4,60,2.92286506596399098256e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(54,4,80,2.73977853818507322003e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(55,4,100,2.57030165004285038321e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(56,4,120,2.41342273621290859253e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(57,4,140,2.2682053329773155248e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(58,4,160,2.13378258815037114004e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(59,4,180,2.00935208654241925785e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(60,4,195,1.91940645554473965361e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(61,5,1,4.82933918476549184362e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(62,5,2,4.12619097037929538629e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(63,5,4,3.36025029857815793477e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(64,5,7,2.81389987173859479341e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(65,5,13,2.22332601108838234793e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(66,5,20,1.75562337733310269705e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(67,5,40,1.00039507887095791005e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(68,5,60,6.85377578157644551382e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(69,5,80,5.53946955485734471302e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(70,5,100,4.99111874791511700433e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(71,5,120,0.476233750852755,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(72,5,140,4.66688610254243241293e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(73,5,160,4.62706216012073068277e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(74,5,180,4.61044693718462683662e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(75,5,195,4.60464120233933182912e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(76,6,1,3.3436540687463955912e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(77,6,2,2.51885625677104796338e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(78,6,4,1.93067237808236646934e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(79,6,7,1.46878799160159201342e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(80,6,13,9.48196010393341559563e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(81,6,20,6.73815691399233807068e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(82,6,40,4.82294973635248147569e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(83,6,60,4.62457345951805043338e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(84,6,80,4.60172343530374228226e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(85,6,100,4.59894716481819787468e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(86,6,120,0.4598601717681,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(87,6,140,4.59855829979644914473e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(88,6,160,4.59855282011105592765e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(89,6,180,4.59855212736031138121e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(90,6,195,4.5985520481427644146e-01,'FINITE');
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
INSERT INTO "trial_system_attributes" VALUES(1,1,'halfstep','{"trial": {"study": "09c2ad496988", "number": 0, "step_size": 0.12624391132726456, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.4598552027024347, "steps": 200, "curve": [[1, 2.3158215165978238], [2, 1.8948377667082688], [4, 1.323860197248016], [7, 0.8703254713095018], [13, 0.5576569350339607], [20, 0.47957041308923987], [40, 0.4601068888851309], [60, 0.45985874180889585], [80, 0.4598552532254792], [100, 0.4598552034252821], [120, 0.45985520271278], [140, 0.4598552027025827], [160, 0.4598552027024367], [180, 0.4598552027024348], [195, 0.4598552027024347]], "bracket": null, "rung": null, "message": null, "cause": null, "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.12624391132726456, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 0, "step_size": 0.12624391132726456, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [2.3158215165978238, 1.8948377667082688, 1.323860197248016, 0.8703254713095018], "opening": 2.3158215165978238, "opening_error": 0.02951231364648164, "final": 0.4598552027024347, "peak": 2.3158215165978238, "mean": 0.6549883843823407, "tail": 0.4598552027024347, "tail_error": 1.5202354861220296e-17, "scatter": 0.02951231364648164, "curve": [[1, 2.3158215165978238], [2, 1.8948377667082688], [4, 1.323860197248016], [7, 0.8703254713095018], [13, 0.5576569350339607], [20, 0.47957041308923987], [40, 0.4601068888851309], [60, 0.45985874180889585], [80, 0.4598552532254792], [100, 0.4598552034252821], [120, 0.45985520271278], [140, 0.4598552027025827], [160, 0.4598552027024367], [180, 0.4598552027024348], [195, 0.4598552027024347]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
INSERT INTO "trial_system_attributes" VALUES(2,2,'halfstep','{"trial": {"study": "09c2ad496988", "number": 1, "step_size": 0.125, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.45985520270243474, "steps": 200, "curve": [[1, 2.3206309495120823], [2, 1.902594342691345], [4, 1.333048076350917], [7, 0.877781788592462], [13, 0.5608183780559455], [20, 0.48051674344960216], [40, 0.4601303568886771], [60, 0.45985924348526047], [80, 0.45985526297945034], [100, 0.4598552036037071], [120, 0.4598552027159154], [140, 0.4598552027026363], [160, 0.4598552027024376], [180, 0.4598552027024348], [195, 0.4598552027024347]], "bracket": null, "rung": null, "message": null, "cause": null, "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.125, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 1, "step_size": 0.125, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [2.3206309495120823, 1.902594342691345, 1.333048076350917, 0.877781788592462], "opening": 2.3206309495120823, "opening_error": 0.02953504659397187, "final": 0.45985520270243474, "peak": 2.3206309495120823, "mean": 0.6563776326440508, "tail": 0.4598552027024347, "tail_error": 2.2943863045830894e-17, "scatter": 0.02953504659397187, "curve": [[1, 2.3206309495120823], [2, 1.902594342691345], [4, 1.333048076350917], [7, 0.877781788592462], [13, 0.5608183780559455], [20, 0.48051674344960216], [40, 0.4601303568886771], [60, 0.45985924348526047], [80, 0.45985526297945034], [100, 0.4598552036037071], [120, 0.4598552027159154], [140, 0.4598552027026363], [160, 0.4598552027024376], [180, 0.4598552027024348], [195, 0.4598552027024347]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
INSERT INTO "trial_system_attributes" VALUES(3,3,'halfstep','{"trial": {"study": "09c2ad496988", "number": 2, "step_size": 0.2524878226545291, "seed": 0, "purpose": "search", "verdict": "diverged", "loss": 3832.2120016253134, "steps": 200, "curve": [[1, 5.057367340605675], [2, 4.595521039010855], [4, 4.320175852509707], [7, 4.505971092580521], [13, 5.3956809848699265], [20, 6.7875212767946795], [40, 13.353110460604732], [60, 26.731782513994506], [80, 53.99281889792314], [100, 109.54123960354623], [120, 222.72941775761367], [140, 453.36718407200385], [160, 923.3259740976355], [180, 1880.9369840017625], [195, 3282.2440910640576]], "bracket": null, "rung": null, "message": null, "cause": "blew_up", "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.2524878226545291, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 2, "step_size": 0.2524878226545291, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [5.057367340605675, 4.595521039010855, 4.320175852509707, 4.505971092580521], "opening": 4.8264441898082655, "opening_error": 60.21087135932318, "final": 3832.2120016253134, "peak": 3832.2120016253134, "mean": 1522.3784024846682, "tail": 3282.2440910640576, "tail_error": 0.5374592001369859, "scatter": 85.1510308786566, "curve": [[1, 5.057367340605675], [2, 4.595521039010855], [4, 4.320175852509707], [7, 4.505971092580521], [13, 5.3956809848699265], [20, 6.7875212767946795], [40, 13.353110460604732], [60, 26.731782513994506], [80, 53.99281889792314], [100, 109.54123960354623], [120, 222.72941775761367], [140, 453.36718407200385], [160, 923.3259740976355], [180, 1880.9369840017625], [195, 3282.2440910640576]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
INSERT INTO "trial_system_attributes" VALUES(4,4,'halfstep','{"trial": {"study": "09c2ad496988", "number": 3, "step_size": 0.25, "seed": 0, "purpose": "search", "verdict": "diverged", "loss": 1.8941710600700148, "steps": 200, "curve": [[1, 4.941559032708438], [2, 4.352380153323359], [4, 3.804075815742527], [7, 3.547064274525836], [13, 3.417005462955089], [20, 3.334492690568403], [40, 3.120654161708591], [60, 2.922865065963991], [80, 2.739778538185073], [100, 2.5703016500428504], [120, 2.4134227362129086], [140, 2.2682053329773155], [160, 2.133782588150371], [180, 2.0093520865424193], [195, 1.9194064555447397]], "bracket": null, "rung": null, "message": null, "cause": "collapsed", "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.25, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 3, "step_size": 0.25, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [4.941559032708438, 4.352380153323359, 3.804075815742527, 3.547064274525836], "opening": 4.941559032708438, "opening_error": 0.03142604421427389, "final": 1.8941710600700148, "peak": 4.941559032708438, "mean": 2.615375172710607, "tail": 1.9194064555447397, "tail_error": 2.810619291146988e-06, "scatter": 0.03142604421427389, "curve": [[1, 4.941559032708438], [2, 4.352380153323359], [4, 3.804075815742527], [7, 3.547064274525836], [13, 3.417005462955089], [20, 3.334492690568403], [40, 3.120654161708591], [60, 2.922865065963991], [80, 2.739778538185073], [100, 2.5703016500428504], [120, 2.4134227362129086], [140, 2.2682053329773155], [160, 2.133782588150371], [180, 2.0093520865424193], [195, 1.9194064555447397]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
INSERT INTO "trial_system_attributes" VALUES(5,5,'halfstep','{"trial": {"study": "09c2ad496988", "number": 4, "step_size": 0.24753669045463916, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.4603514784905653, "steps": 200, "curve": [[1, 4.829339184765492], [2, 4.126190970379295], [4, 3.360250298578158], [7, 2.813899871738595], [13, 2.2233260110883823], [20, 1.7556233773331027], [40, 1.000395078870958], [60, 0.6853775781576446], [80, 0.5539469554857345], [100, 0.4991118747915117], [120, 0.476233750852755], [140, 0.46668861025424324], [160, 0.46270621601207307], [180, 0.4610446937184627], [195, 0.4604641202339332]], "bracket": null, "rung": null, "message": null, "cause": null, "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.24753669045463916, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 4, "step_size": 0.24753669045463916, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [4.829339184765492, 4.126190970379295, 3.360250298578158, 2.813899871738595], "opening": 4.829339184765492, "opening_error": 0.05410990322676834, "final": 0.4603514784905653, "peak": 4.829339184765492, "mean": 1.179948986431906, "tail": 0.4604641202339332, "tail_error": 1.5051641366676217e-07, "scatter": 0.05410990322676834, "curve": [[1, 4.829339184765492], [2, 4.126190970379295], [4, 3.360250298578158], [7, 2.813899871738595], [13, 2.2233260110883823], [20, 1.7556233773331027], [40, 1.000395078870958], [60, 0.6853775781576446], [80, 0.5539469554857345], [100, 0.4991118747915117], [120, 0.476233750852755], [140, 0.46668861025424324], [160, 0.46270621601207307], [180, 0.4610446937184627], [195, 0.4604641202339332]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
INSERT INTO "trial_system_attributes" VALUES(6,6,'halfstep','{"trial": {"study": "09c2ad496988", "number": 5, "step_size": 0.06312195566363228, "seed": 0, "purpose": "search", "verdict": "stable", "loss": 0.4598552039721433, "steps": 200, "curve": [[1, 3.3436540687463956], [2, 2.518856256771048], [4, 1.9306723780823665], [7, 1.468787991601592], [13, 0.9481960103933416], [20, 0.6738156913992338], [40, 0.48229497363524815], [60, 0.46245734595180504], [80, 0.46017234353037423], [100, 0.4598947164818198], [120, 0.4598601717681], [140, 0.4598558299796449], [160, 0.4598552820111056], [180, 0.45985521273603114], [195, 0.45985520481427644]], "bracket": null, "rung": null, "message": null, "cause": null, "score": null, "score_curve": []}, "origin": "7c59336358363314", "state": {"proposal": {"purpose": "search", "step_size": 0.06312195566363228, "seed": null, "max_losses": null, "prunable": false, "bracket": null}, "task": {"number": 5, "step_size": 0.06312195566363228, "seed": 0, "steps": 200, "ceiling": null, "max_losses": null, "checkpoints": [], "judged_by": null, "current": null, "sources": ["", ""]}, "losses": {"ending": "complete", "steps": 200, "count": 24, "start": 5.970556930329969, "head": [3.3436540687463956, 2.518856256771048, 1.9306723780823665, 1.468787991601592], "opening": 3.3436540687463956, "opening_error": 0.036166435616556136, "final": 0.4598552039721433, "peak": 3.3436540687463956, "mean": 0.7994491800512862, "tail": 0.45985520481427644, "tail_error": 2.9478249701836136e-12, "scatter": 0.036166435616556136, "curve": [[1, 3.3436540687463956], [2, 2.518856256771048], [4, 1.9306723780823665], [7, 1.468787991601592], [13, 0.9481960103933416], [20, 0.6738156913992338], [40, 0.48229497363524815], [60, 0.46245734595180504], [80, 0.46017234353037423], [100, 0.4598947164818198], [120, 0.4598601717681], [140, 0.4598558299796449], [160, 0.4598552820111056], [180, 0.45985521273603114], [195, 0.45985520481427644]], "zero_from": null, "name": "loss", "source": "", "maximized": false, "held_out": false, "score": null, "message": null, "own_step_size": null, "saturated": false}, "reports": [], "told_to_stop": false}}');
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
INSERT INTO "trial_user_attributes" VALUES(10,3,'cause','"blew_up"');
INSERT INTO "trial_user_attributes" VALUES(11,3,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(12,3,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(13,3,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(14,4,'verdict','"diverged"');
INSERT INTO "trial_user_attributes" VALUES(15,4,'cause','"collapsed"');
INSERT INTO "trial_user_attributes" VALUES(16,4,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(17,4,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(18,4,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(19,5,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(20,5,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(21,5,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(22,5,'steps','200');
INSERT INTO "trial_user_attributes" VALUES(23,6,'verdict','"stable"');
INSERT INTO "trial_user_attributes" VALUES(24,6,'purpose','"search"');
INSERT INTO "trial_user_attributes" VALUES(25,6,'seed','0');
INSERT INTO "trial_user_attributes" VALUES(26,6,'steps','200');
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
INSERT INTO "trial_values" VALUES(1,1,0,4.59855202702434684436e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,4.59855202702434739947e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(4,4,0,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(5,5,0,4.60351478490565291235e-01,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,4.59855203972143300461e-01,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 15:51:39.011330','2027-01-02 15:51:39.071969');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 15:51:39.011400','2027-01-02 15:51:39.071996');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 15:51:39.011463','2027-01-02 15:51:39.072005');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 15:51:39.011517','2027-01-02 15:51:39.072011');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-02 15:51:39.011571','2027-01-02 15:51:39.072016');
INSERT INTO "trials" VALUES(6,5,1,'COMPLETE','2027-01-02 15:51:39.011619','2027-01-02 15:51:39.072021');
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
