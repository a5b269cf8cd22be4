# shellcheck shell=bash
# What every command needs: paths, installing on demand, and building.
set -euo pipefail

checkout=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${WAVEJIT_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wavejit-dev}
mkdir -p "$cache"
export WAVEJIT_DEV_CACHE=$cache
# Debian's hipcc targets NVIDIA when it finds nvcc.
export HIP_PLATFORM=amd

die() {
    echo "dev: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "'$*' needs root, and sudo is not installed"
        sudo "$@"
    fi
}

# locked PATH COMMAND...: runs it while holding PATH.lock, as harness.locked does.
locked() {
    mkdir -p "$(dirname "$1")"
    (
        flock 9
        "${@:2}" 9>&-
    ) 9>"$1.lock"
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

# A broken source of someone else's must not stop us, so only the installation decides.
apt_update() {
    apt_get update || echo "dev: some package indexes could not be updated" >&2
}

install_packages() {
    echo "dev: installing $*" >&2
    apt_update
    apt_get install -y --no-install-recommends "$@"
}

# need GROUP...: installs what is missing of those groups in packages.txt.
need() {
    local group package installed missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "dev: not Debian; assuming that '$*' of scripts/packages.txt are installed" >&2
        return
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
    while read -r group package _; do
        if [[ -n $group && " $* " == *" $group "* ]] &&
            ! grep -qxF "installed $package" <<<"$installed"; then
            missing+=("$package")
        fi
    done <"$checkout/scripts/packages.txt"
    ((${#missing[@]})) || return 0
    # apt waits for dpkg's lock, but not for those of its indexes and downloads.
    locked "$cache/apt-host" install_packages "${missing[@]}"
}

# make_venv FOLDER PIP_ARGUMENT...
make_venv() {
    [[ ! -e $1/complete ]] || return 0
    echo "dev: installing Python tools in $1" >&2
    /usr/bin/python3 -m venv --clear "$1"
    "$1/bin/pip" install -q "${@:2}" >&2
    touch "$1/complete"
}

# Puts the pinned Python tools on PATH. Each set of pins has an environment of its own.
need_python_tools() {
    local requirements=$checkout/scripts/requirements.txt venv
    venv=$cache/venv-$(sha256sum <"$requirements" | cut -c1-12)
    need python
    locked "$venv" make_venv "$venv" -r "$requirements"
    export PATH=$venv/bin:$PATH
}

# with_build_locked COMMAND...: for whatever runs CMake or ninja in build/, which two at once corrupt.
with_build_locked() {
    locked "$checkout/build/ninja" "$@"
}

configure_and_compile() {
    if (($#)) || [[ ! -e $checkout/build/build.ninja ]]; then
        cmake -S "$checkout" -B "$checkout/build" -G Ninja --log-level=WARNING "$@" >/dev/null
    fi
    ninja -C "$checkout/build" --quiet -j "$(nproc)" >&2
}

# build [CMAKE_OPTION...]: brings build/ up to date.
build() {
    need build
    with_build_locked configure_and_compile "$@"
}

# run_python MODULE [ARGS...]: runs tooling that needs only the standard library.
run_python() {
    local tests=$checkout/tests
    PYTHONPATH=$checkout/scripts:$tests:$tests/system:$tests/external:$tests/hardening:$checkout \
        exec python3 -m "$@"
}
