#!/usr/bin/env bash
# pytorch COMMAND...          run in rocm7, with a python and a torchrun that have PyTorch for ROCm
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

(($#)) || die "usage: ./dev pytorch COMMAND..."
need build
build
folder=$(run_python pytorch)
# shellcheck disable=SC2016  # the stack's shell expands it
exec "$checkout/dev" in rocm7 sh -c 'PATH=$0:$PATH exec "$@"' "$folder" "$@"
