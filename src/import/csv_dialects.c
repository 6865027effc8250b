/* The tables that other tools write, as data. To read another, add it here and to the man page. */
#include "import/csv_header.h"

static const CsvOutcome cutlass_dispositions[] = {
    {"passed", STATUS_OK, VERIFIED_YES},
    {"not_verified", STATUS_OK, VERIFIED_NO},
    {"incorrect", .status = STATUS_WRONG},
    {"not_run|not_supported|invalid_problem", .status = STATUS_SKIPPED},
    {.status = STATUS_RUN_FAILED},
};
static const CsvOutcome cutlass_statuses[] = {
    {"success", .status = STATUS_OK},
    {.status = STATUS_RUN_FAILED},
};
static const CsvOutcome ktt_statuses[] = {
    {"ok", .status = STATUS_OK},
    {"ValidationFailed|Results differ", .status = STATUS_WRONG},
    {"CompilationFailed", .status = STATUS_BUILD_FAILED},
    {.status = STATUS_RUN_FAILED},
};
static const CsvOutcome nvbench_skipped[] = {
    {"no|false", .status = STATUS_OK},
    {.status = STATUS_SKIPPED},
};

const CsvDialect csv_dialects[] = {
    {
        .name = "cutlass",
        .signature = {"Provider", "Operation", "Disposition"},
        .measure = "device",
        .role = CSV_ROLE_PARAM,
        .rules =
            {
                {"Problem", .role = CSV_ROLE_NONE},
                {"Disposition", CSV_ROLE_OUTCOME, .outcomes = cutlass_dispositions},
                {"Status", CSV_ROLE_OUTCOME, .outcomes = cutlass_statuses},
                {"Runtime( \\(.*\\))?", CSV_ROLE_TIME, .unit = "ms"},
                {"Bytes|Flops|Flops/Byte|GB/s|GFLOPs|Runtime.+", .role = CSV_ROLE_METRIC},
                {"OperationKind|conv_kind|[a-z]|(pad|stride|dilation)_[dhw]|Activation|Filter|"
                 "Output|"
                 "alpha|beta|batch_count|accum|(conv|side|fill|blas)_mode|diag_type|num_groups|"
                 "problem.sizes",
                 .role = CSV_ROLE_PROBLEM},
            },
    },
    {
        .name = "aiter",
        .signature = {"us", "errRatio|err_ratio|err1|cu_num"},
        .measure = "device",
        .role = CSV_ROLE_PROBLEM,
        .rules =
            {
                {"us", CSV_ROLE_TIME, .role_after = CSV_ROLE_PARAM},
                {"err_?ratio", CSV_ROLE_METRIC, .wrong_above = 0.05}, /* its tuners' own default */
                {"gfx|cu_num|[BMNK]", .role = CSV_ROLE_PROBLEM},
                {"tflops|bw|us\\d|err\\d?", .role = CSV_ROLE_METRIC},
                {"libtype|kernelId|solidx|splitK|block_m|ksplit|kernelName\\d?", CSV_ROLE_PARAM,
                 .role_after = CSV_ROLE_PARAM},
            },
    },
    {
        .name = "ktt",
        .signature = {"Kernel name", "Global size|Global size 0|Computation duration (us)"},
        .measure = "device",
        .role = CSV_ROLE_PARAM,
        .rules =
            {
                {"Kernel name", CSV_ROLE_PROBLEM_IF_VARIED, .name = "kernel"},
                {"(Computation|Total) duration \\(.*\\)", .role = CSV_ROLE_TIME},
                {"Kernel duration.* \\(.*\\)", .role = CSV_ROLE_SPARE_TIME},
                {"(Global|Local) size.*", .role = CSV_ROLE_NONE},
                {"Status", CSV_ROLE_OUTCOME, .outcomes = ktt_statuses},
                {".*overhead \\(.*\\)", .role = CSV_ROLE_METRIC},
                /* The profiling counters and the compiler's figures follow the parameters. */
                {"\\w+__\\w+\\..*|(?-i)achieved_occupancy|\\w+_(utilization|efficiency|"
                 "transactions)|"
                 "Maximum work-group size",
                 CSV_ROLE_METRIC, .role_after = CSV_ROLE_METRIC},
            },
    },
    {
        .name = "nvbench",
        .signature = {"Benchmark", "Device", "Skipped"},
        .measure = "device",
        .role = CSV_ROLE_PROBLEM,
        .rules =
            {
                {"Benchmark", CSV_ROLE_PROBLEM, .name = "benchmark"},
                {"Device", .role = CSV_ROLE_PROBLEM_IF_VARIED},
                {"Device Name", .role = CSV_ROLE_DEVICE},
                {".* \\(pow2\\)", .role = CSV_ROLE_NONE},
                /* The axes of later benchmarks follow the summaries of the first. */
                {"Skipped", CSV_ROLE_OUTCOME, CSV_ROLE_PROBLEM_OR_METRIC,
                 .outcomes = nvbench_skipped},
                {"GPU Time \\(.*\\)", .role = CSV_ROLE_TIME},
                {"CPU Time \\(.*\\)", .role = CSV_ROLE_SPARE_TIME},
                {"Samples|Noise|BWUtil|.*IQR|Clock .*|.* \\((.*sec|bytes)\\)",
                 .role = CSV_ROLE_METRIC},
            },
    },
    {
        .name = "hyperfine",
        .signature = {"command", "mean", "stddev", "median"},
        .measure = "wall",
        .role = CSV_ROLE_PROBLEM,
        .rules =
            {
                {"median", CSV_ROLE_TIME, .unit = "s"},
                {"(user|system)", CSV_ROLE_METRIC, .name = "time_\\L\\1\\E_ms", .unit = "s"},
                {"mean|stddev|min|max", .role = CSV_ROLE_NONE},
                {"command", CSV_ROLE_PROBLEM, .name = "command"},
                {"parameter_(.+)", CSV_ROLE_PROBLEM, .name = "\\1"},
            },
    },
    {
        .name = "tunableop", /* as tunableop_make_table gives it */
        .signature = {"op", "layout", "variant", "solution"},
        .measure = "device",
        .role = CSV_ROLE_PROBLEM,
        .rules =
            {
                {"device", .role = CSV_ROLE_DEVICE},
                {"solution", .role = CSV_ROLE_PARAM},
                {"time_ms", .role = CSV_ROLE_TIME},
            },
    },
    {.name = NULL},
};
