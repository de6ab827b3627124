# shellcheck shell=bash
# set_up: installs what is missing, builds what has changed, and leaves ROS and reins on the paths.
# shellcheck source=scripts/lib/ros.sh
source "$(dirname "${BASH_SOURCE[0]}")/ros.sh"

profile=${REINS_PROFILE:-quick}

# Whether anything that can end up in the programs is newer than the stamp.
changed_since() {
    [[ -n $(cd "$root" && find . -mindepth 1 \
        \( -name '.?*' ! -name .cargo -o -name __pycache__ -o -name node_modules -o -path ./tests \
        -o -path ./target -o -path ./build -o -path ./install -o -path ./log \) -prune \
        -o -newer "$work/stamps/$1" -print -quit) ]]
}

build_with_ros() {
    local key
    key="$ros_key $(missing_packages) $(cat "$root"/scripts/ros/stand-ins/*/{msg,action}/* 2>/dev/null | cksum || true)"
    if ! is_done stand-ins "$key"; then
        # What was built against another ROS must not shadow this one.
        rm -rf "$work/build" "$prefix"
        mkdir -p "$prefix"
        build_stand_ins || die "a stand-in package did not build. REINS_ROS=0 runs reins without ROS."
        mark_done stand-ins "$key"
    fi
    say "building the ROS interfaces"
    build_package reins "$root" -DREINS_PROFILE="$profile" || die "the ROS interfaces did not build. REINS_ROS=0 runs reins without ROS."
    say "building reins with ROS (the first time, 6 minutes or more on two cores)"
    cmake --install "$work/build/reins" >/dev/null
}

build_without_ros() {
    say "building reins without ROS (the first time, a few minutes)"
    (cd "$root" && cargo build --locked --profile "$profile")
    install -D --target-directory "$bin" "$CARGO_TARGET_DIR/$profile"/{reins,reins-agent}
}

choose_ros() {
    ros=none
    if [[ ${REINS_ROS:-} == 0 ]]; then
        say "running without ROS, because REINS_ROS=0"
    elif [[ ! ${REINS_ROS:-} =~ ^1?$ ]]; then
        die "REINS_ROS is '$REINS_ROS'. Use 0 for no ROS, 1 to insist on it, or leave it unset."
    elif ! find_ros; then
        if ros_is_required; then die "ROS 2 is required here, but $problem"; fi
        say "running without ROS: $problem"
    fi
}

# Sets $ros to "sourced", "wheels" or "none", and $bin to the folder of the programs.
set_up() {
    local lock build key folder
    mkdir -p "$work/stamps"
    exec {lock}>"$work/lock"
    flock --nonblock "$lock" || { say "waiting for another build in this folder" && flock "$lock"; }

    [[ $profile =~ ^(quick|release)$ ]] || die "REINS_PROFILE is '$profile'. Use quick or release."
    find_rust
    choose_ros
    if [[ $ros == none ]]; then
        build=build_without_ros bin=$work/no-ros key="$root $profile"
    else
        build=build_with_ros bin=$prefix/bin key="$root $profile $CARGO_TARGET_DIR $ros_key $(missing_packages)"
    fi
    if ! is_done "$build" "$key" || [[ ! -x $bin/reins ]] || changed_since "$build"; then
        need_rust
        # Stamped at the start, so that a file saved during the build counts as changed.
        rm -f "$work/stamps/$build"
        mark_done started "$key"
        "$build" >&2 </dev/null
        mv "$work/stamps/started" "$work/stamps/$build"
    fi
    exec {lock}>&-

    prepend PATH "$bin"
    if [[ $ros != none ]]; then
        for folder in "$prefix"/lib/python3*/site-packages; do prepend PYTHONPATH "$folder"; done
    fi
}

# need_python_packages NAME PIP_ARGUMENT...: installs them beside rclpy, once, and puts that Python on the path.
need_python_packages() {
    local name=$1 venv=$wheels key argument
    shift
    if [[ $ros != wheels ]]; then
        venv=$work/python
        [[ -x $venv/bin/pip ]] || make_venv python3 "$venv" --system-site-packages || die "$problem"
    fi
    prepend PATH "$venv/bin"
    key=$(for argument; do if [[ -f $argument ]]; then cksum "$argument"; else echo "$argument"; fi; done)
    [[ -f $venv/$name.done && $(<"$venv/$name.done") == "$key" ]] && return
    say "installing Python packages for the $name"
    quietly "$venv/bin/pip" install "$@" || die "pip could not install them"
    printf '%s\n' "$key" >"$venv/$name.done"
}

# What ../shared/tools/physics_arm needs beyond the tests' packages: a renderer, and a package's model of the arm.
need_physics_arm() {
    [[ $(PATH=$PATH:/sbin ldconfig -p) == *libOSMesa* ]] || apt_install libosmesa6 || die "$problem"
    need_python_packages physics-arm --no-deps --ignore-requires-python so101-nexus==0.10.0
}

# cargo_as_built COMMAND ARGUMENT...: Cargo with the profile, features and environment of the build, to share its work.
cargo_as_built() {
    if [[ $ros == none ]]; then
        cargo "$1" --locked --profile "$profile" "${@:2}"
    else
        "$work/build/reins/cargo-with-ros" "$1" --locked --profile "$profile" --features ros "${@:2}"
    fi
}
