# shellcheck shell=bash
# need_arms: installs Pinocchio, OptIK and public arms' URDFs into .reins/arms, once.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

arm_packages=(coal==3.0.3 example-robot-data==6.0.0 optik-py==0.5.0 pin==4.1.0 PyYAML==6.0.5)

need_arms() {
    local key="$work ${arm_packages[*]}"
    is_done arms "$key" && return
    say "installing Pinocchio, OptIK and example-robot-data into .reins/arms"
    make_venv python3 "$work/arms" || die "$problem"
    quietly env -u PYTHONPATH -u LD_LIBRARY_PATH "$work/arms/bin/pip" install "${arm_packages[@]}" ||
        die "pip could not install them"
    mark_done arms "$key"
}
