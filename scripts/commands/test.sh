#!/usr/bin/env bash
# test [PYTEST_ARG...]        lint and run every test, or those selected
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip llvm test lint python shmem
need_python_tools
build -DWAVEJIT_TESTS=ON
cd "$checkout"
(($#)) || set -- --numprocesses "$(nproc)" --dist worksteal
exec pytest "$@"
