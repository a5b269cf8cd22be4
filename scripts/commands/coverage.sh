#!/usr/bin/env bash
# coverage [--check]          write docs/coverage.md, or check that it is current
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build llvm test python
need_python_tools
build -DWAVEJIT_TESTS=ON
run_python instructions.coverage "$@"
