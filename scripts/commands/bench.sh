#!/usr/bin/env bash
# bench [NAME...]             measure speed, and compare it with the targets
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip llvm shmem
build
run_python bench "$@"
