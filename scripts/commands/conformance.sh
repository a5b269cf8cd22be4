#!/usr/bin/env bash
# conformance [SUITE...]      run the long suites; --help lists the options
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip llvm test python roots shmem
build -DWAVEJIT_TESTS=ON
run_python conformance "$@"
