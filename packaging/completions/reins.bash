# shellcheck shell=bash
eval "$(reins completions bash)"
