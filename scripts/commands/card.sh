#!/usr/bin/env bash
# card FOLDER [PART...]       pack the CUDA back end's tests, for a machine with an NVIDIA card
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip llvm python roots
need_python_tools
build -DWAVEJIT_TESTS=ON
run_python card "$@"
