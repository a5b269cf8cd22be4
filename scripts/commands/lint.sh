#!/usr/bin/env bash
# lint [--fix] [FILE...]      check format and lint, of all files by default
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip test lint python
need_python_tools
run_python lint "$@"
