# shellcheck shell=bash
# need_lerobot: installs LeRobot into .reins/lerobot, once, and then the plugin from this checkout. It takes about 4 GB.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

lerobot_packages=('lerobot[core_scripts,feetech]==0.7.1' pyzmq)

need_lerobot() {
    local folder=$work/lerobot key="$work ${lerobot_packages[*]}" copy
    local pip=(env -u PYTHONPATH -u LD_LIBRARY_PATH "$folder/bin/pip" install)
    if ! is_done lerobot "$key" || [[ ! -x $folder/bin/lerobot-record ]]; then
        say "installing LeRobot into .reins/lerobot"
        have micromamba || die "LeRobot's tests need micromamba, to install Python 3.12 and PyTorch"
        rm -rf "$folder" "$work/stamps/lerobot"
        quietly micromamba create --yes --prefix "$folder" --channel conda-forge \
            python=3.12 pip pytorch-cpu torchvision ffmpeg || die "micromamba could not install PyTorch"
        quietly "${pip[@]}" "${lerobot_packages[@]}" || die "pip could not install LeRobot"
        mark_done lerobot "$key"
    fi
    # From a copy, because pip leaves its build in the folder that it installs from.
    copy=$(mktemp -d)
    cp -r "$root/lerobot/." "$copy"
    quietly "${pip[@]}" --force-reinstall --no-deps "$copy" || die "pip could not install the plugin"
    rm -rf "$copy"
}
