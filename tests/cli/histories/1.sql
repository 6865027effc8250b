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
INSERT INTO "attempts" VALUES(1,1,2217652808469470842,0,2,'sample','ok',NULL,'/tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_0/output.csv','/tuning/kbench-output/out_0','cpu',0,1.7981765041938061714e+09,1.38916380001319339498e+01,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(2,1,2217652808469470842,0,2,'sample','ok',NULL,'/tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_0/output.csv','/tuning/kbench-output/out_0','cpu',0,1.79817650420858359339e+09,2.46075500035658478736e+00,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(3,1,-1227863157502041909,0,1,'sample','ok',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_1/output.csv','/tuning/kbench-output/out_1','cpu',0,1.79817650421246099474e+09,1.10968319995663478039e+01,NULL,NULL,'[{"samples":[3.0],"metrics":{}}]','[]','[]','Time: 3 ms
','');
INSERT INTO "attempts" VALUES(4,1,-1227863157502041909,0,1,'sample','ok',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_1/output.csv','/tuning/kbench-output/out_1','cpu',0,1.79817650422710013395e+09,5.29410900071525247767e+00,NULL,NULL,'[{"samples":[3.0],"metrics":{}}]','[]','[]','Time: 3 ms
','');
INSERT INTO "attempts" VALUES(5,1,-2905651523938466580,0,4,'sample','run-failed','exit status 1: Time: 12 ms','/tuning/cache/kbench/builds/1bf446e35f69f114426c7809535a8d97/0bda9c44/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_3/output.csv','/tuning/kbench-output/out_3','cpu',1,1.79817650495640873908e+09,1.2035261000164609868e+01,NULL,NULL,NULL,'[]','[]','Time: 12 ms
','');
INSERT INTO "attempts" VALUES(6,1,-6351167489909979331,0,6,'sample','ok',NULL,'/tuning/cache/kbench/builds/78193ce6bdceb96e0b9a2cfca5205447/3f6393f8/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_4/output.csv','/tuning/kbench-output/out_4','cpu',0,1.79817650496900725363e+09,2.63149199963663704693e+00,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(7,1,-6351167489909979331,0,6,'sample','ok',NULL,'/tuning/cache/kbench/builds/78193ce6bdceb96e0b9a2cfca5205447/3f6393f8/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_4/output.csv','/tuning/kbench-output/out_4','cpu',0,1.79817650497267270083e+09,2.43407500056491699069e+00,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(8,2,2217652808469470842,0,7,'sample','ok',NULL,'/tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_0/output.csv','/tuning/kbench-output/out_0','cpu',0,1.79817650510901069641e+09,0.86749299953226,NULL,NULL,'[{"samples":[6.0],"metrics":{}}]','[]','[]','Time: 6 ms
','');
INSERT INTO "attempts" VALUES(9,2,-1227863157502041909,0,8,'sample','ok',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_1/output.csv','/tuning/kbench-output/out_1','cpu',0,1.79817650511463141436e+09,1.30078820002381689846e+01,NULL,NULL,'[{"samples":[3.0],"metrics":{}}]','[]','[]','Time: 3 ms
','');
INSERT INTO "attempts" VALUES(10,3,-1227863157502041909,131072,9,'sample','ok',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t ''--mode=naïve'' --scale=0.5 --fast=True -o /tuning/kbench-output/out_0/output.csv','/tuning/kbench-output/out_0','cpu',0,1.79817650537159395224e+09,1.58255330006795702502e+01,NULL,NULL,'[{"samples":[3.0],"metrics":{}}]','[]','[]','Time: 3 ms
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
INSERT INTO "bindings" VALUES(1,1,'M',0,'int',4);
INSERT INTO "bindings" VALUES(1,2,'T',0,'int',1);
INSERT INTO "bindings" VALUES(1,3,'mode',1,'text','naïve');
INSERT INTO "bindings" VALUES(1,4,'scale',1,'float',0.5);
INSERT INTO "bindings" VALUES(1,5,'fast',1,'bool',1);
INSERT INTO "bindings" VALUES(1,6,'T',0,'int',2);
INSERT INTO "bindings" VALUES(1,7,'T',0,'int',3);
INSERT INTO "bindings" VALUES(1,8,'M',0,'int',8);
INSERT INTO "bindings" VALUES(2,1,'M',0,'int',4);
INSERT INTO "bindings" VALUES(2,2,'T',0,'int',1);
INSERT INTO "bindings" VALUES(2,3,'mode',1,'text','naïve');
INSERT INTO "bindings" VALUES(2,4,'scale',1,'float',0.5);
INSERT INTO "bindings" VALUES(2,5,'fast',1,'bool',1);
INSERT INTO "bindings" VALUES(2,6,'T',0,'int',2);
INSERT INTO "bindings" VALUES(3,1,'M',0,'int',4);
INSERT INTO "bindings" VALUES(3,2,'T',0,'int',2);
INSERT INTO "bindings" VALUES(3,3,'mode',1,'text','naïve');
INSERT INTO "bindings" VALUES(3,4,'scale',1,'float',0.5);
INSERT INTO "bindings" VALUES(3,5,'fast',1,'bool',1);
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
INSERT INTO "builds" VALUES(1,1,'af5756789a26fa9badc04a42a6f87795','cc -O3 -DM=4 -DT=2 /tuning/t.c -o /tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t',0,3.10182635999808553606e+02,NULL,'');
INSERT INTO "builds" VALUES(2,1,'0e70313f4ee2a464cd6c0ddd88c80c35','cc -O3 -DM=4 -DT=1 /tuning/t.c -o /tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t',0,6.32735936000244691967e+02,NULL,'');
INSERT INTO "builds" VALUES(3,1,'bb7871eb3049d01aeeb77d2f964a9999','cc -O3 -DM=4 -DT=3 /tuning/t.c -o /tuning/cache/kbench/builds/bb7871eb3049d01aeeb77d2f964a9999/77d6a2a7/bin/t -I/tuning/cache/kbench/include -lm','build-failed','t.c:3:2: error: #error no such tile',NULL,0,1.23216312999829824548e+02,NULL,'/tuning/t.c:3:2: error: #error no such tile
    3 | #error no such tile
      |  ^~~~~
');
INSERT INTO "builds" VALUES(4,1,'1bf446e35f69f114426c7809535a8d97','cc -O3 -DM=8 -DT=1 /tuning/t.c -o /tuning/cache/kbench/builds/1bf446e35f69f114426c7809535a8d97/0bda9c44/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/1bf446e35f69f114426c7809535a8d97/0bda9c44/bin/t',0,4.0772851699966849992e+02,NULL,'');
INSERT INTO "builds" VALUES(5,1,'a44a867c24bf68ead03264a216488f68','cc -O3 -DM=8 -DT=3 /tuning/t.c -o /tuning/cache/kbench/builds/a44a867c24bf68ead03264a216488f68/c2b114ed/bin/t -I/tuning/cache/kbench/include -lm','build-failed','t.c:3:2: error: #error no such tile',NULL,0,1.48444274000212317332e+02,NULL,'/tuning/t.c:3:2: error: #error no such tile
    3 | #error no such tile
      |  ^~~~~
');
INSERT INTO "builds" VALUES(6,1,'78193ce6bdceb96e0b9a2cfca5205447','cc -O3 -DM=8 -DT=2 /tuning/t.c -o /tuning/cache/kbench/builds/78193ce6bdceb96e0b9a2cfca5205447/3f6393f8/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/78193ce6bdceb96e0b9a2cfca5205447/3f6393f8/bin/t',0,5.92318494999744871165e+02,NULL,'');
INSERT INTO "builds" VALUES(7,2,'0e70313f4ee2a464cd6c0ddd88c80c35','cc -O3 -DM=4 -DT=1 /tuning/t.c -o /tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/0e70313f4ee2a464cd6c0ddd88c80c35/05283baa/bin/t',1,6.32735936000244691967e+02,NULL,'');
INSERT INTO "builds" VALUES(8,2,'af5756789a26fa9badc04a42a6f87795','cc -O3 -DM=4 -DT=2 /tuning/t.c -o /tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t',1,3.10182635999808553606e+02,NULL,'');
INSERT INTO "builds" VALUES(9,3,'af5756789a26fa9badc04a42a6f87795','cc -O3 -DM=4 -DT=2 /tuning/t.c -o /tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t -I/tuning/cache/kbench/include -lm','built',NULL,'/tuning/cache/kbench/builds/af5756789a26fa9badc04a42a6f87795/4cb041e6/bin/t',1,3.10182635999808553606e+02,NULL,'');
CREATE TABLE facts (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
INSERT INTO "facts" VALUES(1,'compiler','cc (Debian 12.2.0-14+deb12u1) 12.2.0');
INSERT INTO "facts" VALUES(1,'cpu','a CPU');
INSERT INTO "facts" VALUES(1,'device','a CPU');
INSERT INTO "facts" VALUES(1,'flags','cc -O3 {defines} {file} -o {out} -I{kbench.h} -lm');
INSERT INTO "facts" VALUES(1,'host','host');
INSERT INTO "facts" VALUES(1,'kbench','0.1.0');
INSERT INTO "facts" VALUES(1,'measure','lines');
INSERT INTO "facts" VALUES(2,'compiler','cc (Debian 12.2.0-14+deb12u1) 12.2.0');
INSERT INTO "facts" VALUES(2,'cpu','a CPU');
INSERT INTO "facts" VALUES(2,'device','a CPU');
INSERT INTO "facts" VALUES(2,'flags','cc -O3 {defines} {file} -o {out} -I{kbench.h} -lm');
INSERT INTO "facts" VALUES(2,'host','host');
INSERT INTO "facts" VALUES(2,'kbench','0.1.0');
INSERT INTO "facts" VALUES(2,'measure','lines');
INSERT INTO "facts" VALUES(2,'search','random');
INSERT INTO "facts" VALUES(2,'search lag','2');
INSERT INTO "facts" VALUES(2,'seed','1');
INSERT INTO "facts" VALUES(3,'compiler','cc (Debian 12.2.0-14+deb12u1) 12.2.0');
INSERT INTO "facts" VALUES(3,'cpu','a CPU');
INSERT INTO "facts" VALUES(3,'device','a CPU');
INSERT INTO "facts" VALUES(3,'flags','cc -O3 {defines} {file} -o {out} -I{kbench.h} -lm');
INSERT INTO "facts" VALUES(3,'host','host');
INSERT INTO "facts" VALUES(3,'kbench','0.1.0');
INSERT INTO "facts" VALUES(3,'measure','lines');
CREATE TABLE inputs (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path   TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run, path)
) WITHOUT ROWID;
INSERT INTO "inputs" VALUES(1,'/tuning/t.c','b7bc2cee678e51d25b3d6892f929e085a9f569860a407018561eb39fbf4e5bd1');
INSERT INTO "inputs" VALUES(1,'/usr/include/features-time64.h','f204758482abaeaf9a9c49f0054c1ac19c5804c82b6d4d249ae0329ec293c973');
INSERT INTO "inputs" VALUES(1,'/usr/include/features.h','a43c1fcf40f4585ab05a92a262d06417e4711474b2a2d6b3205f15cc2a7a07eb');
INSERT INTO "inputs" VALUES(1,'/usr/include/stdc-predef.h','cb08cd5d4cc059a90833ac48a284d25016e8d56ded8ad4cd98d8ac59cc5053f3');
INSERT INTO "inputs" VALUES(1,'/usr/include/stdio.h','cf8eec642c164a95d6ffcdbea90db9e277c204532989492b0e9c0b4f55659d57');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/floatn-common.h','34470310bc42f4ed4a8790ca3f33d1a11878a583561d51ad324ef5fb925d5493');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/floatn.h','3d4345a5968836e9223ecb41753075921bedbfd20785b13bee4482dee7c7bbc5');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/libc-header-start.h','2f1c081f8d5940640addc9daaf9552f65e38f86eac744e6d7c76bddb0f7969f2');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/long-double.h','de8ef43fbb73a2525346914ce91fd9e72bb5c1040ae2ac739569001220e2da8d');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/stdio.h','c44a0a54387001b123e6e2dbe8172fda2a217ab06094a99eeaa6f54b511dae2c');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/stdio_lim.h','31afdb7f07448d50082123a6a4c6bdf104d841b48038a79fbf85507476466acf');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/time64.h','5f423dcbb2c2969085506456ff16788d8d7d0a430d994fc18fec4780e68dba39');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/timesize.h','b675674807d56aa8b0c97ce136e70bfc27bf49c72ec49f4de9f273202604c0ef');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types.h','cd152b6a5b70db5ff301e428b13e7a02d64dde93c4ae0a7879378dc04fd4fbcd');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/FILE.h','37515f78be386f2edad4746f2947c928f480728c56d9a94e25302ebbdaef3c96');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/__FILE.h','26c909942e8a6bc82725e9c402f393aed9e32d94190257ddf71e1b5f819b4e5e');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/__fpos64_t.h','8afae3abf006beb39fd9d4d4bae38745cdf08a91e6217ddf25833c8d4b04751b');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/__fpos_t.h','603e58ab31ed75b7e0ab09a2ca94e99955f7fbc63310466321ce27c906227eb4');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/__mbstate_t.h','c561df72d5b987ccbd022059fdb1bcb6899c3e94b403997a0576ef3e1afb0f94');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/types/struct_FILE.h','c746e2ecb48cc2a1b7b4c63ff30e471569ad5bde1464a72c4aa1cadddb4dc113');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/typesizes.h','5663fc72923363ef9bffe3fbbafa3ca9b94da2d5aadae781dd6f6da5e435a9c6');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/bits/wordsize.h','948177c0fc84c4746588f62252029880ec4c6f88b743ba55d952f980303ebfbb');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/gnu/stubs-64.h','0b6ab3e2ed3ba79b30fe6ba81a68fc41f57965b8d56662763633431b703c9289');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/gnu/stubs.h','ef444295a0a9e8f5c40918399a00cc91ba0bd79774110cdf6e652baa6cfadb2e');
INSERT INTO "inputs" VALUES(1,'/usr/include/x86_64-linux-gnu/sys/cdefs.h','6b6f6ebc94fed6ad6cee59558f803c3d436ca97f0a4fcc72a9a30cfef99ca87c');
INSERT INTO "inputs" VALUES(1,'/usr/lib/gcc/x86_64-linux-gnu/12/include/stdarg.h','6e286946d75ea3241b6e2141a6754b1d873e126ea3c6ac93d7ffeb2e7ec5e0b9');
INSERT INTO "inputs" VALUES(1,'/usr/lib/gcc/x86_64-linux-gnu/12/include/stddef.h','192c28ec66b877fbfdceb84b28aceda2577e5dd46e32370f0c27be10dc0291ad');
INSERT INTO "inputs" VALUES(2,'/tuning/t.c','b7bc2cee678e51d25b3d6892f929e085a9f569860a407018561eb39fbf4e5bd1');
INSERT INTO "inputs" VALUES(2,'/usr/include/features-time64.h','f204758482abaeaf9a9c49f0054c1ac19c5804c82b6d4d249ae0329ec293c973');
INSERT INTO "inputs" VALUES(2,'/usr/include/features.h','a43c1fcf40f4585ab05a92a262d06417e4711474b2a2d6b3205f15cc2a7a07eb');
INSERT INTO "inputs" VALUES(2,'/usr/include/stdc-predef.h','cb08cd5d4cc059a90833ac48a284d25016e8d56ded8ad4cd98d8ac59cc5053f3');
INSERT INTO "inputs" VALUES(2,'/usr/include/stdio.h','cf8eec642c164a95d6ffcdbea90db9e277c204532989492b0e9c0b4f55659d57');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/floatn-common.h','34470310bc42f4ed4a8790ca3f33d1a11878a583561d51ad324ef5fb925d5493');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/floatn.h','3d4345a5968836e9223ecb41753075921bedbfd20785b13bee4482dee7c7bbc5');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/libc-header-start.h','2f1c081f8d5940640addc9daaf9552f65e38f86eac744e6d7c76bddb0f7969f2');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/long-double.h','de8ef43fbb73a2525346914ce91fd9e72bb5c1040ae2ac739569001220e2da8d');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/stdio.h','c44a0a54387001b123e6e2dbe8172fda2a217ab06094a99eeaa6f54b511dae2c');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/stdio_lim.h','31afdb7f07448d50082123a6a4c6bdf104d841b48038a79fbf85507476466acf');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/time64.h','5f423dcbb2c2969085506456ff16788d8d7d0a430d994fc18fec4780e68dba39');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/timesize.h','b675674807d56aa8b0c97ce136e70bfc27bf49c72ec49f4de9f273202604c0ef');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types.h','cd152b6a5b70db5ff301e428b13e7a02d64dde93c4ae0a7879378dc04fd4fbcd');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/FILE.h','37515f78be386f2edad4746f2947c928f480728c56d9a94e25302ebbdaef3c96');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/__FILE.h','26c909942e8a6bc82725e9c402f393aed9e32d94190257ddf71e1b5f819b4e5e');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/__fpos64_t.h','8afae3abf006beb39fd9d4d4bae38745cdf08a91e6217ddf25833c8d4b04751b');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/__fpos_t.h','603e58ab31ed75b7e0ab09a2ca94e99955f7fbc63310466321ce27c906227eb4');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/__mbstate_t.h','c561df72d5b987ccbd022059fdb1bcb6899c3e94b403997a0576ef3e1afb0f94');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/types/struct_FILE.h','c746e2ecb48cc2a1b7b4c63ff30e471569ad5bde1464a72c4aa1cadddb4dc113');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/typesizes.h','5663fc72923363ef9bffe3fbbafa3ca9b94da2d5aadae781dd6f6da5e435a9c6');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/bits/wordsize.h','948177c0fc84c4746588f62252029880ec4c6f88b743ba55d952f980303ebfbb');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/gnu/stubs-64.h','0b6ab3e2ed3ba79b30fe6ba81a68fc41f57965b8d56662763633431b703c9289');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/gnu/stubs.h','ef444295a0a9e8f5c40918399a00cc91ba0bd79774110cdf6e652baa6cfadb2e');
INSERT INTO "inputs" VALUES(2,'/usr/include/x86_64-linux-gnu/sys/cdefs.h','6b6f6ebc94fed6ad6cee59558f803c3d436ca97f0a4fcc72a9a30cfef99ca87c');
INSERT INTO "inputs" VALUES(2,'/usr/lib/gcc/x86_64-linux-gnu/12/include/stdarg.h','6e286946d75ea3241b6e2141a6754b1d873e126ea3c6ac93d7ffeb2e7ec5e0b9');
INSERT INTO "inputs" VALUES(2,'/usr/lib/gcc/x86_64-linux-gnu/12/include/stddef.h','192c28ec66b877fbfdceb84b28aceda2577e5dd46e32370f0c27be10dc0291ad');
CREATE TABLE metrics (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id   INTEGER NOT NULL, -- from 1, with no gap
    name TEXT NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;
INSERT INTO "metrics" VALUES(1,1,'GFLOP/s');
INSERT INTO "metrics" VALUES(2,1,'GFLOP/s');
INSERT INTO "metrics" VALUES(3,1,'GFLOP/s');
CREATE TABLE proposals (
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    point_key INTEGER NOT NULL,
    position  INTEGER NOT NULL, -- the order in which it was asked for
    cost      REAL,             -- the objective, made so that lower is better; NULL if it failed
    PRIMARY KEY (run, point_key)
) WITHOUT ROWID;
INSERT INTO "proposals" VALUES(2,-1227863157502041909,1,3.0);
INSERT INTO "proposals" VALUES(2,2217652808469470842,0,6.0);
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
INSERT INTO "results" VALUES(1,0,NULL,2217652808469470842,0,0,0,'[1,2,3,4,5]','ok','measured',NULL,6.0,'[6.0,6.0]','{"1":1.3333333333333332e-06}',NULL,'cpu',NULL,2,'68dd5d76de8eafad365bb0c34c9afd24',NULL);
INSERT INTO "results" VALUES(1,1,NULL,-1227863157502041909,0,0,1,'[1,6,3,4,5]','ok','measured',NULL,3.0,'[3.0,3.0]','{"1":2.6666666666666664e-06}',NULL,'cpu',NULL,1,'50b55072a5c23d9c1afbc2b7eeee90d9',NULL);
INSERT INTO "results" VALUES(1,2,NULL,3046327048838213388,0,0,2,'[1,7,3,4,5]','build-failed','measured',NULL,NULL,NULL,NULL,'t.c:3:2: error: #error no such tile',NULL,NULL,3,NULL,NULL);
INSERT INTO "results" VALUES(1,3,NULL,-2076977283569724034,0,0,5,'[8,7,3,4,5]','build-failed','measured',NULL,NULL,NULL,NULL,'t.c:3:2: error: #error no such tile',NULL,NULL,5,NULL,NULL);
INSERT INTO "results" VALUES(1,4,NULL,-2905651523938466580,0,0,3,'[8,2,3,4,5]','run-failed','measured',NULL,NULL,NULL,NULL,'exit status 1: Time: 12 ms','cpu',NULL,4,NULL,NULL);
INSERT INTO "results" VALUES(1,5,NULL,-6351167489909979331,0,0,4,'[8,6,3,4,5]','ok','measured',NULL,6.0,'[6.0,6.0]','{"1":2.6666666666666664e-06}',NULL,'cpu',NULL,6,'ae11cf368147a637cbb406debf43ed09',NULL);
INSERT INTO "results" VALUES(2,0,NULL,2217652808469470842,0,0,0,'[1,2,3,4,5]','ok','measured',NULL,6.0,'[6.0]','{"1":1.3333333333333332e-06}',NULL,'cpu',NULL,7,'68dd5d76de8eafad365bb0c34c9afd24',NULL);
INSERT INTO "results" VALUES(2,1,NULL,-1227863157502041909,0,0,1,'[1,6,3,4,5]','ok','measured',NULL,3.0,'[3.0]','{"1":2.6666666666666664e-06}',NULL,'cpu',NULL,8,'50b55072a5c23d9c1afbc2b7eeee90d9',NULL);
INSERT INTO "results" VALUES(3,0,NULL,-1227863157502041909,131072,0,1,'[1,2,3,4,5]','ok','measured',NULL,3.0,'[3.0]','{"1":2.6666666666666664e-06}',NULL,'cpu',NULL,9,'50b55072a5c23d9c1afbc2b7eeee90d9',NULL);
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
INSERT INTO "runs" VALUES(1,'7828477c-5fd2-4374-ac52-553d7f3093a8','tiles','t','done','run',27,1.79817650350491785998e+09,1.79817650497563958169e+09,'/tuning','["--repeat","2","--tag","first","--","t.yaml"]','["M"]',0,0,NULL,0,6,3,3,6,6,6,6,0,1.42285252100009529385e+00,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(2,'6317da29-db7a-4471-ba39-09632e2bf65e','tiles','t','done','run',6,1.79817650506741809847e+09,1.79817650513820958138e+09,'/tuning','["--filter","M=4","--search","random","--budget","2","--seed","1","--tag","searched","--","t.yaml"]','["M"]',0,0,NULL,0,2,2,0,2,2,2,2,2,4.51918110002225148491e-02,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(3,'6a56d03f-03ce-45ac-8da9-ae6897f8b26f','tiles','t','stopped','run',1,1.79817650529144740104e+09,1.79817650538983178146e+09,'/tuning','["--filter","M=4","--repeat","1","--partition","1:2","--db","b.db","--","t.yaml"]','["M"]',0,0,NULL,0,1,1,0,NULL,1,0,0,0,5.00602170004640356637e-02,'1 of 2 parts are done',NULL,'8a08add4417bb42ff81ee758252c58cdb56ec77221356734d3dd34bf9f88c012/2',NULL);
CREATE TABLE spec_files (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq  INTEGER NOT NULL,
    path TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, seq)
);
INSERT INTO "spec_files" VALUES(1,0,'t.yaml','name: tiles
file: t.c
measure: lines
params:
- {M: [4, 8], T: [1, 2, 3], $mode: "naïve", $scale: 0.5, $fast: true}
problem: [M]
flops: 2 * M
');
INSERT INTO "spec_files" VALUES(2,0,'t.yaml','name: tiles
file: t.c
measure: lines
params:
- {M: [4, 8], T: [1, 2, 3], $mode: "naïve", $scale: 0.5, $fast: true}
problem: [M]
flops: 2 * M
');
CREATE TABLE tags (
    name TEXT PRIMARY KEY NOT NULL,
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE
);
INSERT INTO "tags" VALUES('first',1);
INSERT INTO "tags" VALUES('searched',2);
INSERT INTO "tags" VALUES('merged',3);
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
INSERT INTO "tasks" VALUES('6322d501-ff95-4fd2-b35a-75fe93897c9e',3,1,2,'host','done',4,1,1);
CREATE TABLE timings (
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name    TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
INSERT INTO "timings" VALUES(1,'building',2.27715396881103515625e+00);
INSERT INTO "timings" VALUES(1,'enumerating',9.44969997362932190299e-05);
INSERT INTO "timings" VALUES(1,'measuring',5.89845180511474609375e-02);
INSERT INTO "timings" VALUES(2,'building',1.96349620819091796875e-02);
INSERT INTO "timings" VALUES(2,'measuring',2.84993648529052734375e-02);
INSERT INTO "timings" VALUES(2,'searching',1.52690000504662748426e-04);
INSERT INTO "timings" VALUES(3,'building',0.0302736759185791);
INSERT INTO "timings" VALUES(3,'enumerating',8.48670006234897300601e-05);
INSERT INTO "timings" VALUES(3,'measuring',1.82168483734130859375e-02);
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
