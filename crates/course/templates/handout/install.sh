#!/usr/bin/env bash
# Usage: install.sh FOLDER
# Builds the oslab source beside this script, and writes FOLDER/env, which puts it in PATH.
# If OSLAB names a program that is built already, that one is used.
set -euo pipefail
mkdir -p "$1/bin"
home=$(realpath "$1")
cd "$(dirname "$0")/oslab"

keep() { printf 'export %s=%q\n' "$1" "$2" >>"$home/env"; }
has_rust() {
    local version
    version=$(cargo --version 2>/dev/null | cut -d' ' -f2) &&
        printf '%s\n' @RUST@ "$version" | sort --check=quiet --version-sort
}
: >"$home/env"

if ! command -v cc >/dev/null || ! { has_rust || command -v curl >/dev/null; }; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ca-certificates curl gcc libc6-dev
fi
if ! has_rust; then
    export RUSTUP_HOME=$home/rustup CARGO_HOME=$home/cargo
    curl --proto =https --tlsv1.2 -sSf https://sh.rustup.rs |
        sh -s -- -y --no-modify-path --profile minimal --default-toolchain @RUST@
    PATH=$CARGO_HOME/bin:$PATH
    keep RUSTUP_HOME "$RUSTUP_HOME"
    keep CARGO_HOME "$CARGO_HOME"
fi

if [ -z "${OSLAB:-}" ]; then
    # Grading spends its time in the compiler and the kernel, so a quick build will do.
    target=${CARGO_TARGET_DIR:-$home/target}
    cargo build --locked --target-dir "$target" --package oslab \
        --no-default-features --features all-commands
    OSLAB=$target/debug/oslab
fi
cp "$OSLAB" "$home/bin/oslab"
rm -rf "$home/target"
keep PATH "$home/bin:$PATH"
keep OSLAB_CACHE "${OSLAB_CACHE:-$home/cache}"

# The crates that answers may use are built on first use. Do that now, while there is a network.
# shellcheck source=/dev/null
. "$home/env"
oslab autograde --prepare
