/* The Python back end. Its worker is python/kbench.py, which imports, checks and times a kernel. */
#include "backends/backend.h"

/* The build turns python/kbench.py into this string. */
extern const char kbench_python[];

static const WorkerScript worker = {
    .variable = "PYTHON",
    .program = "python3",
    .file = "kbench.py",
    .text = kbench_python,
};

const Backend backend_python = {
    .name = "python",
    .language = "Python",
    .extensions = {".py"},
    .makes_inputs = true,
    .script = &worker,
};
