#!/usr/bin/env bash
# acceptance DIR [--stack S] [SUITE...]   run the outside programs in DIR
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip
build
run_python acceptance "$@"
