"""The result files of other tools. The samples are written here, in those tools' layouts."""

import json
import struct

import pytest


def show(kb, content, *args):
    kb.write("given", content if isinstance(content, (str, bytes)) else json.dumps(content))
    return kb.rows("show", "given", *args)


def refusal(kb, content):
    kb.write("given", content)
    return kb("show", "given", status=2).stderr


def brief(rows):
    return [
        (row["params"], row["time_ms"] and round(row["time_ms"], 9), row["status"]) for row in rows
    ]


CUTLASS = """\
   Runtime: 0.5  ms
 Arguments: --m=64 "
CSV Results:

Problem,Provider,OperationKind,Operation,Disposition,Status,m,n,k,A,cta_m,Bytes,Flops,Runtime,GB/s,GFLOPs
1,CUTLASS,gemm,wide,passed,success,64,64,32,f16:row,128,900,800,2.5,1,10
1,CUTLASS,gemm,broken,incorrect,success,64,64,32,f16:row,64,900,800,0.5,5,50
1,CUTLASS,gemm,narrow,not_verified,success,64,64,32,f16:row,32,900,800,1.5,2,20
1,CUTLASS,gemm,unfit,not_supported,not_supported,64,64,32,f16:row,16,900,800,0,,
1,CUTLASS,gemm,lost,passed,internal,64,64,32,f16:row,8,900,800,0.1,,
"""


def test_cutlass_ranks_only_what_is_usable(kb):
    rows = {row["params"]["Operation"]: row for row in show(kb, CUTLASS)}
    assert {
        name: (row["rank"], row["time_ms"], row["status"], row["verified"])
        for name, row in rows.items()
    } == {
        "narrow": (1, 1.5, "ok", False),
        "wide": (2, 2.5, "ok", True),
        "broken": (None, None, "wrong", None),
        "unfit": (None, None, "skipped", None),
        "lost": (None, None, "run-failed", True),
    }
    assert rows["wide"]["problem"] == ["OperationKind", "m", "n", "k", "A"]
    assert rows["wide"]["metrics"] == {"Bytes": 900, "Flops": 800, "GB/s": 1, "GFLOPs": 10}


def test_aiter(kb):
    rows = show(
        kb,
        "cu_num,M,N,kernelId,splitK,us,kernelName,tflops,errRatio\n"
        "80,1,128,3,0,20.5,a,1.5,0.01\n80,1,128,4,0,2,b,9,0.4\n80,1,128,5,0,-1,None,0,0\n",
    )
    assert [(row["params"]["kernelId"], row["time_ms"], row["status"]) for row in rows] == [
        (3, pytest.approx(0.0205), "ok"),
        (4, None, "wrong"),
        (5, None, "no-result"),
    ]
    assert (rows[0]["problem"], rows[0]["params"]["kernelName"]) == (["cu_num", "M", "N"], "a")


def test_ktt_csv_with_its_table_of_failures(kb):
    rows = show(
        kb,
        "Kernel name,Computation duration (us),Global size,Local size,TILE,dram__bytes.sum,"
        "Registers count\n"
        "add,70,1024,32,32,5,12\nadd,60,1024,64,64,6,12\n\n"
        "Kernel name,Status,Global size,Local size,TILE\nadd,Results differ,1024,8,8\n",
    )
    assert brief(rows) == [
        ({"TILE": 64}, 0.06, "ok"),
        ({"TILE": 32}, 0.07, "ok"),
        ({"TILE": 8}, None, "wrong"),
    ]
    assert rows[0]["metrics"] == {"dram__bytes.sum": 6, "Registers count": 12}


def test_ktt_json(kb):
    def result(tile, status, duration):
        pairs = [{"Name": "TILE", "Value": tile}]
        return {
            "KernelName": "add",
            "Status": status,
            "TotalDuration": duration,
            "Configuration": pairs,
        }

    results = [result(8, "Ok", 50.0), result(16, "ValidationFailed", 1.0)]
    rows = show(kb, {"Metadata": {"TimeUnit": "Microseconds"}, "Results": results})
    assert brief(rows) == [({"TILE": 8}, 0.05, "ok"), ({"TILE": 16}, None, "wrong")]


@pytest.mark.parametrize(
    ("metadata", "name", "unit"),
    [
        ({}, "TotalDuration", "Microseconds"),
        ({}, "time", "us"),
        ({}, "span", "us"),
        ({"TimeUnit": "Microseconds"}, "time", ""),
    ],
)
def test_t4_takes_its_unit_from_wherever_it_is_given(kb, metadata, name, unit):
    result = {
        "configuration": {"T": 8},
        "invalidity": "correct",
        "objectives": [name],
        "times": {"runtimes": [40, 60], "compilation_time": 2000},
        "measurements": [{"name": name, "value": 50, "unit": unit}],
    }
    (row,) = show(kb, {"metadata": metadata, "results": [result]})
    assert (row["time_ms"], row["samples_ms"], row["metrics"]) == (
        0.05,
        [0.04, 0.06],
        {"compile_time": 2},
    )


GOOGLE_HEADER = (
    "name,iterations,real_time,cpu_time,time_unit,label,error_occurred,error_message,hits\n"
)


def test_google_benchmark_csv(kb):
    times = [
        ("copy/8", 1),
        ("copy/8", 3),
        ("copy/8_mean", 2),
        ("copy/8_stddev", 1),
        ("copy/8_max", 3),
    ]
    times += [("copy/8", 9), ("fill", 4), ("fill", 400), ("rolling_mean", 5)]
    lines = "".join(f'"{name}",7,{us}000,1,us,,,,6\n' for name, us in times)
    lines += '"copy_BigO",,1,1,lgN,,,,\n"bad",,,,,,true,"no room"\n'
    rows = show(kb, "Running ./bench\nLoad Average: 1.0, 2.0\n" + GOOGLE_HEADER + lines)
    assert [(*row["params"].values(), row["samples_ms"]) for row in rows] == [
        ("copy", 8, [1, 3]),
        ("copy", 8, 2, [9]),
        ("fill", [4]),
        ("fill", 2, [400]),
        ("rolling_mean", [5]),
        ("bad", []),
    ]
    assert (rows[0]["metrics"]["hits"], rows[-1]["error"]) == (6, "no room")


def test_google_benchmark_families_of_one_name_stay_apart(kb):
    def write(name, *families):
        rows = [
            {"name": "f", "run_name": "f", "family_index": i, "real_time": ms, "time_unit": "ms"}
            for i, ms in families
        ]
        kb.write(name, json.dumps({"context": {}, "benchmarks": rows}))

    write("a.json", (0, 90), (1, 4))
    write("b.json", (1, 40), (0, 90))
    assert sorted(row["ratio"] for row in kb.rows("diff", "a.json", "b.json")) == pytest.approx(
        [1, 10]
    )


def test_hyperfine_csv(kb):
    (row,) = show(
        kb,
        "command,mean,stddev,median,user,system,min,max,parameter_n\n"
        "ls 4,0.3,0.1,0.25,0.002,0,0.2,0.5,4\n",
    )
    assert (row["params"], row["time_ms"], row["metrics"]["time_user_ms"]) == (
        {"command": "ls 4", "n": 4},
        250,
        2,
    )


def test_nvbench_csv(kb):
    rows = show(
        kb,
        "Benchmark,Device,Device Name,N (pow2),N,Skipped,Samples,CPU Time (sec),Noise,"
        "GPU Time (sec),Noise,T\n"
        "copy,0,Card,2^4,16,No,99,0.003,0.1,0.002,0.2,\n"
        "sort,0,Card,,,No,99,0.005,0.1,0.004,0.2,I8\n"
        "sort,0,Card,,,Yes,,,,,,F8\n",
    )
    assert brief(rows) == [
        ({"benchmark": "copy", "N": 16}, 2, "ok"),
        ({"benchmark": "sort", "T": "I8"}, 4, "ok"),
        ({"benchmark": "sort", "T": "F8"}, None, "skipped"),
    ]
    assert rows[0]["device"] == "Card"


def test_nvbench_median_and_sample_file(kb):
    def summary(tag, **data):
        return {
            "tag": tag,
            "data": [{"name": name, "value": str(value)} for name, value in data.items()],
        }

    summaries = [
        summary("nv/cold/time/gpu/mean", value=1),
        summary("nv/cold/time/gpu/median", value=0.5),
        summary("nv/json/bin:nv/cold/sample_times", filename="/moved/r.json-bin/0.bin", size=3),
    ]
    report = {"devices": [], "benchmarks": [{"name": "b", "states": [{"summaries": summaries}]}]}
    for seconds, samples in [([0.25, 0.5, 2.25], [250, 500, 2250]), ([7, 8, 9], [])]:
        kb.write("r.json-bin/0.bin", struct.pack("<3f", *seconds))
        (row,) = show(kb, report)
        assert (row["time_ms"], row["samples_ms"]) == (500, samples)


TUNED = """\
Validator,PT_VERSION,2.9.1
Validator,GCN_ARCH_NAME,gfx942
GemmTunableOp_float_NT,nt_256_128_64,Gemm_Rocblas_7,0.033
GemmStridedBatchedTunableOp_Half_TN,tn_8_16_32_B_3_ld_32_32_8,Default,1.5
"""
UNTUNED = """\
GemmTunableOp_float_NT,nt_256_128_64_ld_256_128_256
GemmTunableOp_Half_TN,tn_256_128_64_ld_64_64_256,{ function: matmul, M: 256 }
ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e4m3fnuz_BFloat16_TN,tn_8_16_32_ld_32_32_8_rw_0_bias_None
"""


def test_tunableop(kb):
    first, second = sorted(show(kb, TUNED), key=lambda row: row["time_ms"])
    sizes = {"layout": "nt", "M": 256, "N": 128, "K": 64}
    assert first["params"] == {
        "op": "GemmTunableOp",
        "dtype": "float",
        **sizes,
        "solution": "Gemm_Rocblas_7",
    }
    assert (first["time_ms"], first["device"], second["params"]["batch"]) == (0.033, "gfx942", 3)
    assert "--shapes" in refusal(kb, UNTUNED)
    assert "line 5" in refusal(kb, TUNED + "GemmTunableOp_float_NT,big,Default,1\n")


def test_untuned_gemms_are_shapes(kb):
    kb.write("untuned.csv", UNTUNED)
    kb.write("s.yaml", "params: {$m: 1, BM: 16}")
    assert kb("mesh", "s.yaml", "--shapes", "untuned.csv").stdout.split() == [
        "s/$m=256/BM=16/N=128/K=64",
        "s/$m=8/BM=16/N=16/K=32",
    ]
    kb.write("s.yaml", "params: {layout: nn}")
    assert [row["layout"] for row in kb.rows("mesh", "s.yaml", "--shapes", "untuned.csv")] == [
        "nt",
        "tn",
        "tn",
    ]


@pytest.mark.parametrize(
    ("long", "short", "size"), [("406,240", "8.50", "1,234.50"), ("406.240", "8,50", "1.234,50")]
)
def test_ncu_details(kb, long, short, size):
    rows = show(
        kb,
        '==PROF== Connected\n'
        '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value","Rule Name"\n'
        f'"0","copy","Duration","nsecond","{long}",\n"0","copy","Read","Kbyte","{size}",\n'
        '"0","copy","","","","Rule"\n'
        f'"1","copy","gpu__time_duration.sum","us","{short}",\n==PROF== Disconnected\n',
    )
    assert brief(rows) == [
        ({"ID": 0, "kernel": "copy"}, 0.40624, "ok"),
        ({"ID": 1, "kernel": "copy"}, 0.0085, "ok"),
    ]
    assert rows[0]["metrics"] == {"Read (byte)": 1234500}


def test_ncu_raw_page(kb):
    text = (
        '"ID","Process ID","Kernel Name","gpu__time_duration.sum"\n"","","","usecond"\n'
        '"0","7","copy","12.5"\n'
    )
    assert brief(show(kb, text)) == [({"ID": 0, "kernel": "copy"}, 0.0125, "ok")]
    assert "no Duration" in refusal(kb, text.replace("gpu__time_duration", "dram__bytes"))


@pytest.mark.parametrize(
    "table",
    [
        "M,us\n8,2000",
        "M,latency_ms\n8,2",
        "M,CPU Time (sec),GPU Time (sec)\n8,1,0.002",
        "M,mean_ms,median_ms,max_ms\n8,3,2,9",
        "M,compile_time_s,kernel_time_us\n8,3,2000",
        "M,DurationNs\n8,2000000",
        "M,ns/op\n8,2000000",
        "M,time\n,us\n8,2000",
        "Kernel time in ms\nDuration,5 s\n\nM,Time (ms)\n8,2",
    ],
)
def test_a_time_column_that_says_its_unit(kb, table):
    assert brief(show(kb, table)) == [({"M": 8}, 2, "ok")]


@pytest.mark.parametrize(
    "table",
    [
        "M;time_ms\n256;1,25\n1.024;1.250,5",
        'M,time_ms\n256,1.25\n"1,024","1,250.5"',
        "M;time_ms\n256;1,25\n1 024;1 250,5",
    ],
)
def test_thousands_in_a_parameter(kb, table):
    assert brief(show(kb, table)) == [({"M": 256}, 1.25, "ok"), ({"M": 1024}, 1250.5, "ok")]


def test_text_and_verdicts_after_the_time(kb):
    rows = show(kb, "M,us,kernel,correct,error\n8,2000,a,True,0.01\n8,1000,b,False,7\n")
    assert brief(rows) == [
        ({"M": 8, "kernel": "a"}, 2, "ok"),
        ({"M": 8, "kernel": "b"}, None, "wrong"),
    ]
    assert rows[0]["metrics"] == {"error": 0.01}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("M;time_ms\n1.024;2\n", '"1.024" may have a decimal mark or a thousands separator'),
        ('M,time_ms\n64,1.5\n"64,128",2\n', "may be a list or one number"),
        ("M,time_ms\n,us\n1,2\n", "another unit"),
        ('starting\n{"context": {}, "benchmarks": [{"name": "a', "line 2: the JSON is damaged"),
        ('["a", "b"]', "it is JSON, but in no format"),
        ("[]", "it is JSON, but in no format"),
        ('{"context": {}, "benchmarks": []}\n' * 2, "line 2: a second report"),
        ('<?xml version="1.0"?>\n<Root a="1', "XML"),
    ],
)
def test_a_refusal_names_the_true_cause(kb, content, cause):
    assert cause in refusal(kb, content)


def test_our_csv_has_the_rank_the_error_and_the_check(kb):
    text = (
        "M,rank,time_ms,status,samples_ms,error,.rank,.error,verified\n"
        "1,4,2.0,ok,2.0,0.5,1,,True\n"
        '1,5,,run-failed,,,,"exit 1, no room",\n'
    )
    good, bad = show(kb, text, "--tune", "rank")
    assert (good["metrics"], good["verified"], bad["error"]) == (
        {"error": 0.5},
        True,
        "exit 1, no room",
    )
    assert kb("show", "given", "--tune", "rank", "--format", "csv").stdout == text
    kb.write("s.yaml", "params: {M: 8, rank: 0}\npool: given")
    assert kb("mesh", "s.yaml").stdout.split() == ["s/M=8/rank=4", "s/M=8/rank=5"]


def test_a_tools_table_after_a_spreadsheet(kb):
    header = "GFLOPs,Runtime,m,Disposition,Operation,Provider,Remarks\n"
    (row,) = show(kb, header + ',,rows,,,,\n7,1.5,"8,192",passed,wide,CUTLASS,seen\n')
    assert row["params"] == {"m": 8192, "Operation": "wide", "Provider": "CUTLASS"}
    assert (row["time_ms"], row["metrics"]) == (1.5, {"GFLOPs": 7})


def test_an_empty_file_is_called_empty(kb):
    assert "it is empty" in refusal(kb, "\n")


@pytest.mark.parametrize("order", ["0123456", "0145623", "6543210", "4230156"])
def test_nvbench_csv_keeps_its_axes_in_any_order(kb, order):
    lines = ["Benchmark,Device,T,N,Skipped,GPU Time (sec),Noise"]
    lines += ["copy,0,I8,16,No,0.001,0.1", "copy,0,I8,32,No,0.002,0.2"]
    text = "".join(",".join(line.split(",")[int(i)] for i in order) + "\n" for line in lines)
    assert brief(show(kb, text)) == [
        ({"benchmark": "copy", "T": "I8", "N": 16 * ms}, ms, "ok") for ms in (1, 2)
    ]


def test_google_benchmark_csv_needs_its_unit(kb):
    assert "no unit" in refusal(kb, "name,iterations,real_time,cpu_time,label\nf,7,2,2,\n")


@pytest.mark.parametrize(
    "table",
    [
        "BM,passed,time_ms\n16,false,1\n32,true,2\n",
        "BM,time_ms,Verification\n16,1,FAIL\n32,2,PASS\n",
        "BM,check,time_ms\n16,Mismatch,1\n32,fine,2\n",
    ],
)
def test_a_row_that_failed_its_check_does_not_win(kb, table):
    rows = show(kb, table)
    assert [(row["params"]["BM"], row["status"]) for row in rows] == [(32, "ok"), (16, "wrong")]
