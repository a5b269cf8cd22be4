#!/usr/bin/env bash
# build [CMAKE_OPTION...]     make build/bin/wavejit and build/lib/libwavejit.so
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

build "$@"
