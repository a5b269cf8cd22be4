#!/usr/bin/env bash
# acceptance DIR [SUITE...]   run the outside programs in DIR; --help lists the options
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip
build
run_python acceptance "$@"
