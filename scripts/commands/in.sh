#!/usr/bin/env bash
# in STACK COMMAND...         run in a ROCm stack: host, debian13 or rocm7
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

# shellcheck source=scripts/stacks.sh
source "$checkout/scripts/stacks.sh"

(($# >= 2)) || die "usage: ./dev in host|debian13|rocm7 COMMAND..."
stack=$1
shift
case $stack in
host) need hip ;;
debian13 | rocm7) need_root "$stack" ;;
*) die "unknown stack '$stack'; the stacks are host, debian13 and rocm7" ;;
esac
# Installing and compiling work without wavejit, even in a tree that does not build.
if [[ ! $* =~ ^(nice.-n...)?(apt|dpkg|hipcc) ]]; then
    for part in bin/wavejit lib/libwavejit.so libexec/wavejit-compiler; do
        [[ -e $checkout/build/$part ]] || build
    done
fi

if [[ $stack == host ]]; then
    PATH=$checkout/build/bin:$PATH exec "$@"
fi
enter_root "$stack" "$@"
