PRAGMA application_id = 1801612899;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    id          INTEGER PRIMARY KEY,
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    point_key   INTEGER NOT NULL,
    occurrence  INTEGER NOT NULL,
    build       INTEGER,          -- builds.id
    phase       TEXT NOT NULL,    -- warm-up, sample or final
    status      TEXT NOT NULL,
    error       TEXT,
    command     TEXT,
    dir         TEXT,
    device      TEXT,
    exit_status INTEGER NOT NULL, -- 128 + N after signal N
    started     REAL,
    wall_ms     REAL,
    verified    INTEGER,          -- NULL if that is unknown
    flags       TEXT,
    readings    TEXT,             -- list of {"input_id", "samples", "metrics"}
    reports     TEXT,             -- list: the CSV files that it wrote, one a rank
    artifacts   TEXT,             -- list: the paths of the files that were kept
    out         TEXT,             -- the head and tail of its standard output and error
    err         TEXT
);
INSERT INTO "attempts" VALUES(1,1,8216120803314183198,0,1,'sample','ok',NULL,'@cache@/kbench/builds/92e9bed0bde59dfd2d92f21346ebad06/61c15e93/bin/program -o @dir@/out/out_0/output.csv','@dir@/out/out_0','cpu',0,1.79869641347935938836e+09,1.86158399992564227432e+00,NULL,NULL,'[{"samples":[11.0],"metrics":{}}]','[]','[]','Time: 11 ms
','');
INSERT INTO "attempts" VALUES(2,1,8216120803314183198,0,1,'sample','ok',NULL,'@cache@/kbench/builds/92e9bed0bde59dfd2d92f21346ebad06/61c15e93/bin/program -o @dir@/out/out_0/output.csv','@dir@/out/out_0','cpu',0,1.79869641348146510123e+09,4.600591000098575023e+00,NULL,NULL,'[{"samples":[11.0],"metrics":{}}]','[]','[]','Time: 11 ms
','');
INSERT INTO "attempts" VALUES(3,1,4770604837342670447,0,2,'sample','ok',NULL,'@cache@/kbench/builds/25ebabcdfe46661dd210150dbf5c26a9/8485767c/bin/program -o @dir@/out/out_1/output.csv','@dir@/out/out_1','cpu',0,1.79869641348645305633e+09,2.17003200009457941632e+00,NULL,NULL,'[{"samples":[12.0],"metrics":{}}]','[]','[]','Time: 12 ms
','');
INSERT INTO "attempts" VALUES(4,1,4770604837342670447,0,2,'sample','ok',NULL,'@cache@/kbench/builds/25ebabcdfe46661dd210150dbf5c26a9/8485767c/bin/program -o @dir@/out/out_1/output.csv','@dir@/out/out_1','cpu',0,1.79869641348877215385e+09,1.57693200003450328949e+00,NULL,NULL,'[{"samples":[12.0],"metrics":{}}]','[]','[]','Time: 12 ms
','');
INSERT INTO "attempts" VALUES(5,2,-9010881083807680313,0,5,'sample','ok',NULL,'twice(i32 n=64, f32 x[64], out f32 y[64]), against reference',NULL,'cpu',0,1.79869641490888118747e+09,1.61743000035130535252e-01,1,NULL,'[{"samples":[1.0657911194496561e-05],"metrics":{}}]','[]','[]','',NULL);
INSERT INTO "attempts" VALUES(6,2,642356264667217634,0,5,'sample','ok',NULL,'twice(i32 n=128, f32 x[128], out f32 y[128]), against reference',NULL,'cpu',0,1.79869641490931677814e+09,0.987668999869129,1,NULL,'[{"samples":[1.816294227188082e-05],"metrics":{}}]','[]','[]','',NULL);
INSERT INTO "attempts" VALUES(7,2,-9010881083807680313,0,5,'sample','ok',NULL,'twice(i32 n=64, f32 x[64], out f32 y[64]), against reference',NULL,'cpu',0,1.79869641491041660306e+09,2.78922000006787129677e-01,1,NULL,'[{"samples":[1.0131332082551594e-05],"metrics":{}}]','[]','[]','',NULL);
INSERT INTO "attempts" VALUES(8,2,642356264667217634,0,5,'sample','ok',NULL,'twice(i32 n=128, f32 x[128], out f32 y[128]), against reference',NULL,'cpu',0,1.79869641491102099416e+09,3.19676399999480054248e+00,1,NULL,'[{"samples":[2.091433891992551e-05],"metrics":{}}]','[]','[]','',NULL);
INSERT INTO "attempts" VALUES(9,2,5990347023930358552,0,6,'sample','ok',NULL,'twice(i32 n=64, f32 x[64], out f32 y[64]), against reference',NULL,'cpu',0,1.79869641491439032554e+09,1.24847699999008909799e+00,1,NULL,'[{"samples":[1.3544250871080138e-05],"metrics":{}}]','[]','[]','',NULL);
INSERT INTO "attempts" VALUES(10,3,3730972420942185208,0,NULL,'sample','ok',NULL,'cd @dir@ && sh search.sh 6','@dir@/kbench-output/out_0','cpu',0,1.79869641559973931317e+09,1.77905309999459859682e+01,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(11,3,-2212127489000977493,0,NULL,'sample','ok',NULL,'cd @dir@ && sh search.sh 7','@dir@/kbench-output/out_1','cpu',0,1.79869641561802935604e+09,3.36757300010503968223e+00,NULL,NULL,'[{"samples":[7.0],"metrics":{}}]','[]','[]','Time: 7 ms
','');
INSERT INTO "attempts" VALUES(12,3,7565416553117763094,0,NULL,'sample','ok',NULL,'cd @dir@ && sh search.sh 14','@dir@/kbench-output/out_2','cpu',0,1.79869641562164545058e+09,1.05348189999858732335e+01,NULL,NULL,'[{"samples":[14.0],"metrics":{}}]','[]','[]','Time: 14 ms
','');
CREATE TABLE bindings (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id    INTEGER NOT NULL, -- from 1, with no gap
    name  TEXT NOT NULL,    -- without its $
    flags INTEGER NOT NULL, -- 1 written with a $, 2 derived, 4 from --shapes
    type  TEXT NOT NULL,    -- missing, none, bool, int, float or text
    value,                  -- a float that is NULL is NaN
    PRIMARY KEY (run, id)
) WITHOUT ROWID;
INSERT INTO "bindings" VALUES(1,1,'T',0,'int',1);
INSERT INTO "bindings" VALUES(1,2,'T',0,'int',2);
INSERT INTO "bindings" VALUES(2,1,'N',1,'int',64);
INSERT INTO "bindings" VALUES(2,2,'T',0,'int',1);
INSERT INTO "bindings" VALUES(2,3,'N',1,'int',128);
INSERT INTO "bindings" VALUES(3,1,'T',1,'int',6);
INSERT INTO "bindings" VALUES(3,2,'T',1,'int',7);
INSERT INTO "bindings" VALUES(3,3,'T',1,'int',14);
CREATE TABLE builds (
    id      INTEGER PRIMARY KEY,
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key     TEXT,             -- in the build cache
    command TEXT,
    status  TEXT NOT NULL,    -- built, build-failed or timeout
    error   TEXT,
    path    TEXT,
    cached  INTEGER NOT NULL,
    wall_ms REAL,
    metrics TEXT,             -- JSON object: name to number
    log     TEXT
);
INSERT INTO "builds" VALUES(1,1,'92e9bed0bde59dfd2d92f21346ebad06','cc -O1 -DT=1 @dir@/program.c -o @cache@/kbench/builds/92e9bed0bde59dfd2d92f21346ebad06/61c15e93/bin/program -Iinc ''-DWHO=a b'' -I@cache@/kbench/include -lm','built',NULL,'@cache@/kbench/builds/92e9bed0bde59dfd2d92f21346ebad06/61c15e93/bin/program',0,2.17378315999894766719e+02,NULL,'');
INSERT INTO "builds" VALUES(2,1,'25ebabcdfe46661dd210150dbf5c26a9','cc -O1 -DT=2 @dir@/program.c -o @cache@/kbench/builds/25ebabcdfe46661dd210150dbf5c26a9/8485767c/bin/program -Iinc ''-DWHO=a b'' -I@cache@/kbench/include -lm','built',NULL,'@cache@/kbench/builds/25ebabcdfe46661dd210150dbf5c26a9/8485767c/bin/program',0,2.22091578000117806368e+02,NULL,'');
INSERT INTO "builds" VALUES(3,1,'4cb0d9725ba804bdea5bf0f9124a7566','cc -O1 -DT=3 @dir@/program.c -o @cache@/kbench/builds/4cb0d9725ba804bdea5bf0f9124a7566/37e85cb2/bin/program -Iinc ''-DWHO=a b'' -I@cache@/kbench/include -lm','built',NULL,'@cache@/kbench/builds/4cb0d9725ba804bdea5bf0f9124a7566/37e85cb2/bin/program',0,1.96693138000000544707e+02,NULL,'');
INSERT INTO "builds" VALUES(4,1,'38e6643e2bd67bc38cdb1bd94de0fa82','cc -O1 -DT=4 @dir@/program.c -o @cache@/kbench/builds/38e6643e2bd67bc38cdb1bd94de0fa82/969ac23d/bin/program -Iinc ''-DWHO=a b'' -I@cache@/kbench/include -lm','built',NULL,'@cache@/kbench/builds/38e6643e2bd67bc38cdb1bd94de0fa82/969ac23d/bin/program',0,1.90670082999986334471e+02,NULL,'');
INSERT INTO "builds" VALUES(5,2,'18a37fd4365fb63b1f3c12ea701886e1','cc -O3 -DT=1 @cache@/kbench/include/kbench_entry.c -o @cache@/kbench/builds/18a37fd4365fb63b1f3c12ea701886e1/e4741895/bin/kernel -I@cache@/kbench/include -lm -shared -fPIC -fvisibility=hidden -include @dir@/kernel.c -Werror=implicit-function-declaration -Werror=int-conversion -Werror=incompatible-pointer-types ''-DKBENCH_CALL=twice(*(int32_t*)kbench_v[0],*(float**)kbench_v[1],*(float**)kbench_v[2])''','built',NULL,'@cache@/kbench/builds/18a37fd4365fb63b1f3c12ea701886e1/e4741895/bin/kernel',0,2.72777480999820909346e+02,NULL,'');
INSERT INTO "builds" VALUES(6,2,'6642bdacfed93584589239de98368916','cc -O3 -DT=2 @cache@/kbench/include/kbench_entry.c -o @cache@/kbench/builds/6642bdacfed93584589239de98368916/913b1640/bin/kernel -I@cache@/kbench/include -lm -shared -fPIC -fvisibility=hidden -include @dir@/kernel.c -Werror=implicit-function-declaration -Werror=int-conversion -Werror=incompatible-pointer-types ''-DKBENCH_CALL=twice(*(int32_t*)kbench_v[0],*(float**)kbench_v[1],*(float**)kbench_v[2])''','built',NULL,'@cache@/kbench/builds/6642bdacfed93584589239de98368916/913b1640/bin/kernel',0,3.11925086999963241396e+02,NULL,'');
CREATE TABLE facts (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
INSERT INTO "facts" VALUES(1,'compiler','@compiler@');
INSERT INTO "facts" VALUES(1,'cpu','@cpu@');
INSERT INTO "facts" VALUES(1,'device','@device@');
INSERT INTO "facts" VALUES(1,'flags','cc -O1 {defines} {file} -o {out} -Iinc -DWHO=a b -I{kbench.h} -lm');
INSERT INTO "facts" VALUES(1,'host','@host@');
INSERT INTO "facts" VALUES(1,'kbench','0.1.0');
INSERT INTO "facts" VALUES(1,'measure','lines');
INSERT INTO "facts" VALUES(2,'cache','warm');
INSERT INTO "facts" VALUES(2,'compiler','@compiler@');
INSERT INTO "facts" VALUES(2,'cpu','@cpu@');
INSERT INTO "facts" VALUES(2,'device','@device@');
INSERT INTO "facts" VALUES(2,'flags','cc -O3 {defines} {kbench.h}/kbench_entry.c -o {out} -I{kbench.h} -lm -shared -fPIC -fvisibility=hidden -include {file} -Werror=implicit-function-declaration -Werror=int-conversion -Werror=incompatible-pointer-types -DKBENCH_CALL=twice(*(int32_t*)kbench_v[0],*(float**)kbench_v[1],*(float**)kbench_v[2])');
INSERT INTO "facts" VALUES(2,'host','@host@');
INSERT INTO "facts" VALUES(2,'kbench','0.1.0');
INSERT INTO "facts" VALUES(2,'measure','kernel');
INSERT INTO "facts" VALUES(2,'seed','1572805965');
INSERT INTO "facts" VALUES(3,'cpu','@cpu@');
INSERT INTO "facts" VALUES(3,'device','@device@');
INSERT INTO "facts" VALUES(3,'host','@host@');
INSERT INTO "facts" VALUES(3,'kbench','0.1.0');
INSERT INTO "facts" VALUES(3,'measure','lines');
INSERT INTO "facts" VALUES(3,'search','random');
INSERT INTO "facts" VALUES(3,'search lag','1');
INSERT INTO "facts" VALUES(3,'seed','7');
CREATE TABLE inputs (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path   TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run, path)
) WITHOUT ROWID;
INSERT INTO "inputs" VALUES(1,'@dir@/base.h','absent');
INSERT INTO "inputs" VALUES(1,'@dir@/inc/base.h','7c6cf8b86288fda770dffa103a6f8a050f3d92e9db410bf4b1a18728f0870e73');
INSERT INTO "inputs" VALUES(1,'@dir@/program.c','5eb7ec3d3a82b3e7446075a048d5026d3c12e00e8497044a3652a50331f8fd65');
INSERT INTO "inputs" VALUES(2,'@cache@/kbench/include/kbench_entry.c','e2ef46f5f05c7e32b16bd25dd8e4802defc4698bf72f9f518f5c7a3e7d639d75');
INSERT INTO "inputs" VALUES(2,'@dir@/kbench_entry.c','absent');
INSERT INTO "inputs" VALUES(2,'@dir@/kernel.c','291fadb42f8cd17baa70e12ca3477dc07153ec9ba22237605c6b1a19ff397455');
INSERT INTO "inputs" VALUES(3,'@dir@/search.sh','f93179d0fa2afbbe35396438fb0fbd8e6814f903bf3738d62e8237539757cde4');
CREATE TABLE metrics (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id   INTEGER NOT NULL, -- from 1, with no gap
    name TEXT NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;
CREATE TABLE proposals (
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    point_key INTEGER NOT NULL,
    position  INTEGER NOT NULL, -- the order in which it was asked for
    cost      REAL,             -- the objective, made so that lower is better; NULL if it failed
    PRIMARY KEY (run, point_key)
) WITHOUT ROWID;
INSERT INTO "proposals" VALUES(3,-2212127489000977493,1,7.0);
INSERT INTO "proposals" VALUES(3,3730972420942185208,0,6.0);
INSERT INTO "proposals" VALUES(3,7565416553117763094,2,14.0);
CREATE TABLE results (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq         INTEGER NOT NULL, -- from 0, with no gap, in order of arrival
    change      INTEGER,          -- the run's change number at its last revision; NULL if none
    point_key   INTEGER NOT NULL, -- of the mesh's point, without input_id
    occurrence  INTEGER NOT NULL, -- a mesh may repeat a point
    part        INTEGER NOT NULL, -- one execution may give several results
    position    INTEGER NOT NULL, -- in the mesh; only for display
    point       TEXT NOT NULL,    -- list of bindings.id
    status      TEXT NOT NULL,    -- ok, built, build-failed, run-failed, timeout, wrong,
                                  -- no-result or skipped
    stage       TEXT NOT NULL,    -- finalist, measured or eliminated
    verified    INTEGER,          -- NULL if that is unknown
    time_ms     REAL,
    samples     TEXT,             -- list: those that count, in ms
    metrics     TEXT,             -- JSON object: metrics.id to number
    error       TEXT,
    device      TEXT,
    flags       TEXT,             -- warnings, with a space between
    build       INTEGER,          -- builds.id
    reuse_key   TEXT,             -- equal where build, arguments and device model are
    reused_from TEXT,             -- the uuid of the run that measured it, if another did
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
INSERT INTO "results" VALUES(1,0,NULL,8216120803314183198,0,0,0,'[1]','ok','measured',NULL,11.0,'[11.0,11.0]',NULL,NULL,'cpu',NULL,1,'81967a9c85cef40d4e9b5447842efa0d',NULL);
INSERT INTO "results" VALUES(1,1,NULL,4770604837342670447,0,0,1,'[2]','ok','measured',NULL,12.0,'[12.0,12.0]',NULL,NULL,'cpu',NULL,2,'96770d45ea5d35d7240cf6b1a28bcc85',NULL);
INSERT INTO "results" VALUES(2,0,NULL,-9010881083807680313,0,0,0,'[1,2]','ok','measured',1,1.03946216385240773963e-05,'[1.0657911194496561e-05,1.0131332082551594e-05]',NULL,NULL,'cpu','racing',5,'42683b1baf632ccfe9d4fe6801434f93',NULL);
INSERT INTO "results" VALUES(2,1,NULL,642356264667217634,0,0,3,'[3,2]','ok','measured',1,1.9538640595903164536e-05,'[1.816294227188082e-05,2.091433891992551e-05]',NULL,NULL,'cpu','racing',5,'50df7d8cd6dde8f038d331c994c4adb3',NULL);
INSERT INTO "results" VALUES(3,0,NULL,3730972420942185208,0,0,0,'[1]','ok','measured',NULL,6.0,'[6.0]',NULL,NULL,'cpu',NULL,NULL,'bc45d5742545cd2e0da3c17fd1214849',NULL);
INSERT INTO "results" VALUES(3,1,NULL,-2212127489000977493,0,0,1,'[2]','ok','measured',NULL,7.0,'[7.0]',NULL,NULL,'cpu',NULL,NULL,'49900757c2df1c4b3fe59abf9f6e887a',NULL);
INSERT INTO "results" VALUES(3,2,NULL,7565416553117763094,0,0,2,'[3]','ok','measured',NULL,14.0,'[14.0]',NULL,NULL,'cpu',NULL,NULL,'6d8bffdb6256e1ae60a3bd044954744e',NULL);
CREATE TABLE runs (
    id            INTEGER PRIMARY KEY AUTOINCREMENT, -- never used twice; its byte in the lock file
    uuid          TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    stem          TEXT NOT NULL,              -- begins the labels of its points
    state         TEXT NOT NULL,              -- running, paused, done, stopped or died; one that is
                                              -- running or paused with its lock free has also died
    request       TEXT NOT NULL DEFAULT 'run', -- to its engine: run, pause or stop
    change        INTEGER NOT NULL DEFAULT 0, -- grows with each commit and each revised result
    started       REAL NOT NULL,
    ended         REAL,
    dir           TEXT,                       -- the working directory, with links resolved
    args          TEXT NOT NULL,              -- list: the command line after `kbench run`
    problem       TEXT NOT NULL,              -- list: the parameters that make up the problem
    guessed       INTEGER NOT NULL,           -- 1 if nobody gave that split
    plain         INTEGER NOT NULL,           -- 1 if it leaves nothing to tune
    objective     TEXT,                       -- the metric to rank by; NULL for time
    maximise      INTEGER NOT NULL,
    results       INTEGER NOT NULL DEFAULT 0, -- these three count its rows in `results`
    ok            INTEGER NOT NULL DEFAULT 0,
    failed        INTEGER NOT NULL DEFAULT 0,
    total         INTEGER,                    -- points in the mesh; NULL while that is unknown
    finished      INTEGER NOT NULL DEFAULT 0, -- points that have their results
    builds        INTEGER NOT NULL DEFAULT 0,
    builds_done   INTEGER NOT NULL DEFAULT 0,
    builds_cached INTEGER NOT NULL DEFAULT 0,
    elapsed_s     REAL NOT NULL DEFAULT 0,    -- over all its resumptions
    note          TEXT,                       -- what it waits for, or why it stopped
    import_hash   TEXT UNIQUE,                -- of the file that it was imported from
    sweep_key     TEXT,                       -- equal in all partitions of one sweep
    rerun_of      TEXT                        -- the uuid of the run whose builds it measured again
);
INSERT INTO "runs" VALUES(1,'2c137fd7-d02e-43d8-bde6-deab950e5fdc','program','program','stopped','run',20,1.79869641323766946789e+09,1.79869641431777834892e+09,'@dir@','["--param","T:4","-O1","--build-opts","-Iinc -DWHO=\"a b\"","--repeat=2","--output-dir","out","-o","merged","--timeout-secs","10m","--num-cpu","-1","-f","--strict","--tag","program","--","program.yaml"]','[]',1,0,NULL,0,2,2,0,4,2,4,4,0,1.06400998900016929837e+00,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(2,'4102dd68-dff4-482e-a228-338d44fb1d08','kernel','kernel','stopped','run',20,1.79869641437651968003e+09,1.7986964155376574993e+09,'@dir@','["--tag","kernel","--","kernel.yaml"]','["N"]',0,0,NULL,0,2,2,0,6,2,3,2,0,1.14857865399994807376e+00,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(3,'eb3e0ff4-1aaa-411a-9756-01a1616d4a44','search','search','stopped','run',10,1.79869641558869123457e+09,1.79869641619896864894e+09,'@dir@','["--search","random","--budget","6","--seed","7","--repeat","1","--num-cpu","1","--tag","search","--","search.yaml"]','[]',0,0,NULL,0,3,3,0,6,3,0,0,0,5.9936240900015036459e-01,NULL,NULL,NULL,NULL);
CREATE TABLE spec_files (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq  INTEGER NOT NULL,
    path TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, seq)
);
INSERT INTO "spec_files" VALUES(1,0,'program.yaml','file: program.c
measure: lines
params: {T: [1, 2, 3]}
');
INSERT INTO "spec_files" VALUES(2,0,'kernel.yaml','file: kernel.c
params: {$N: [64, 128], T: [1, 2, 3]}
problem: [N]
kernel:
  name: twice
  args:
  - {name: n, type: i32, value: N}
  - {name: x, type: f32, size: N}
  - {name: y, type: f32, size: N, role: out}
  reference: {name: reference}
');
INSERT INTO "spec_files" VALUES(3,0,'search.yaml','run: sh search.sh {T}
measure: lines
params: {$T: "range(1, 21)"}
problem: []
');
CREATE TABLE tags (
    name TEXT PRIMARY KEY NOT NULL,
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE
);
INSERT INTO "tags" VALUES('program',1);
INSERT INTO "tags" VALUES('kernel',2);
INSERT INTO "tags" VALUES('search',3);
CREATE TABLE tasks (
    uuid     TEXT PRIMARY KEY NOT NULL,  -- of the run in that file
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number   INTEGER NOT NULL,           -- m and n of its partition m:n
    count    INTEGER NOT NULL,
    host     TEXT,
    state    TEXT NOT NULL,
    change   INTEGER NOT NULL,           -- these three say how much of that file has been merged,
    results  INTEGER NOT NULL,           -- so that merging twice adds nothing
    attempts INTEGER NOT NULL            -- the id of the last
);
CREATE TABLE timings (
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name    TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
INSERT INTO "timings" VALUES(1,'building',8.37149381637573242187e-01);
INSERT INTO "timings" VALUES(1,'enumerating',5.51139992239768616855e-05);
INSERT INTO "timings" VALUES(1,'measuring',6.33117198944091796875e-01);
INSERT INTO "timings" VALUES(2,'building',0.84956955909729);
INSERT INTO "timings" VALUES(2,'enumerating',3.50370998830840107984e-04);
INSERT INTO "timings" VALUES(2,'measuring',7.21538066864013671875e-01);
INSERT INTO "timings" VALUES(3,'measuring',5.94463109970092773437e-01);
INSERT INTO "timings" VALUES(3,'searching',1.25553000088984845206e-04);
CREATE TABLE workers (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq      INTEGER NOT NULL,
    name     TEXT NOT NULL,
    activity TEXT, -- NULL when idle
    since    REAL NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
CREATE INDEX tags_by_run ON tags (run);
CREATE INDEX tasks_by_run ON tasks (run);
CREATE INDEX builds_by_run ON builds (run);
CREATE INDEX results_revised ON results (run, change) WHERE change IS NOT NULL;
CREATE INDEX results_to_reuse ON results (reuse_key) WHERE reuse_key IS NOT NULL;
CREATE INDEX attempts_by_point ON attempts (run, point_key, occurrence);
CREATE VIEW result_rows AS
SELECT r.run, r.seq,
       (SELECT json_group_object(b.name, CASE
                   WHEN b.type = 'bool' THEN json(CASE WHEN b.value THEN 'true' ELSE 'false' END)
                   WHEN b.value IN (9e999, -9e999) THEN NULL
                   ELSE b.value END)
        FROM json_each(r.point) AS e
        CROSS JOIN bindings AS b ON b.run = r.run AND b.id = e.value) AS params,
       r.status, r.stage, r.verified, r.time_ms, r.samples AS samples_ms,
       (SELECT json_group_object(m.name, CASE WHEN abs(e.value) < 9e999 THEN e.value END)
        FROM json_each(r.metrics) AS e
        CROSS JOIN metrics AS m ON m.run = r.run AND m.id = CAST(e.key AS INTEGER)) AS metrics,
       r.error, r.device, r.flags
FROM results AS r;
CREATE VIEW sample_rows AS
SELECT r.run, r.seq, e.key AS sample, e.value AS time_ms
FROM results AS r, json_each(r.samples) AS e;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',3);
COMMIT;
