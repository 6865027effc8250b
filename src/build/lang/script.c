/* The toolchains of the languages that need no build. */
#include "build/lang/toolchain.h"

const Toolchain toolchain_python = {
    .extensions = {".py"},
    .variable = "PYTHON",
    .program = "python3",
};

const Toolchain toolchain_shell = {
    .extensions = {".sh", ".bash"},
    .variable = "BASH",
    .program = "bash",
};
