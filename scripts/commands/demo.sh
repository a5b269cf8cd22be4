#!/usr/bin/env bash
# demo                        build, then run a HIP example on an emulated GPU
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build hip
build

show() {
    local gpu
    gpu=$(build/bin/wavejit gpus | awk 'NR == 2 { print $1 }') # The default.
    set -x
    hipcc -O3 --offload-arch="$gpu" examples/matmul.hip -o build/examples/matmul
    build/bin/wavejit -- build/examples/matmul
}

cd "$checkout"
locked build/examples/matmul show
