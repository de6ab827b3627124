# shellcheck shell=bash
# What every script here needs: the folders, progress, and the tools that are not ROS.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$root/.reins
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR

say() { printf 'reins: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null; }

# prepend NAME FOLDER: puts FOLDER first in the search path NAME, once.
prepend() {
    local rest=":${!1:-}:"
    rest=${rest//":$2:"/:}
    rest=${rest#:}
    rest=${rest%:}
    export "$1=$2${rest:+:$rest}"
}

# A step is done when its stamp holds the key that it would be done with now.
is_done() { [[ -f $work/stamps/$1 && $(<"$work/stamps/$1") == "$2" ]]; }

mark_done() {
    mkdir -p "$work/stamps"
    printf '%s\n' "$2" >"$work/stamps/$1"
}

# quietly COMMAND...: shows the command's output only if it fails. Commands that run side by side each set $step_name.
quietly() {
    local log=$work/${step_name:-step}.log
    "$@" >"$log" 2>&1 </dev/null && return
    tail -n 40 "$log" >&2
    return 1
}

# apt_install PACKAGE...: fails, with the cure in $problem, where that cannot be done.
apt_install() {
    (($#)) || return 0
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    problem="missing: $* (on Debian or Ubuntu: sudo apt install $*)"
    have apt-get || return
    say "installing $* with apt"
    if ((EUID != 0)); then
        have sudo || return
        if [[ -t 0 ]]; then sudo --validate || return; fi
        as_root=(sudo --non-interactive "${as_root[@]}")
    fi
    # One broken source fails the update, yet the packages may well be at hand.
    "${as_root[@]}" apt-get update >/dev/null 2>&1 || true
    quietly "${as_root[@]}" apt-get install --yes --no-install-recommends "$@"
}

# make_venv PYTHON FOLDER [OPTION...]
make_venv() {
    "$1" -c 'import ensurepip' 2>/dev/null || apt_install "$1-venv" || return
    problem="$1 could not make a virtual environment"
    quietly "$1" -m venv --clear "${@:2}"
}

# Puts a Rust that rustup installed on the path, for shells that have not read their profile.
find_rust() {
    if [[ -x $work/rust/bin/cargo ]]; then
        export RUSTUP_HOME=$work/rust CARGO_HOME=$work/rust
    fi
    local folder=${CARGO_HOME:-~/.cargo}/bin
    if [[ -x $folder/cargo ]]; then prepend PATH "$folder"; fi
}

rust_is_new_enough() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    found=$(cargo --version 2>/dev/null) || return
    printf '%s\n' "$needed" "${found#cargo }" | sort --version-sort --check=quiet
}

need_rust() {
    have cc || apt_install build-essential || die "$problem"
    rust_is_new_enough && return
    have curl || apt_install curl ca-certificates || die "$problem"
    say "Rust is missing or too old: installing it into .reins/rust with rustup"
    curl --proto '=https' --silent --show-error --fail https://sh.rustup.rs |
        RUSTUP_HOME=$work/rust CARGO_HOME=$work/rust RUSTUP_INIT_SKIP_PATH_CHECK=yes \
            sh -s -- -y --quiet --no-modify-path --profile minimal --component clippy,rustfmt >&2 ||
        die "could not install Rust. Get a current one from https://rustup.rs and run this again."
    find_rust
}
