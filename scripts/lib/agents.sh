# shellcheck shell=bash
# need_agent_tools: installs what the heavy tests drive reins with into .reins/agents, once. It takes about 1 GB.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# OpenClaw needs a newer Node than distributions have.
node_version=26.10.0
agent_packages=(
    openclaw@2026.9.6
    @modelcontextprotocol/conformance@0.1.16
    @modelcontextprotocol/inspector@2.12.0
)

need_agent_tools() {
    local folder=$work/agents key="$work $node_version ${agent_packages[*]}"
    is_done agents "$key" && [[ -x $folder/app/node_modules/.bin/openclaw ]] && return
    say "installing Node $node_version, OpenClaw and MCP's test tools into .reins/agents"
    rm -rf "$folder" "$work/stamps/agents"
    mkdir -p "$folder"
    if [[ $(node --version 2>/dev/null) != "v$node_version" ]]; then
        have micromamba || die "the heavy tests need Node $node_version on the PATH, or micromamba to install it"
        quietly micromamba create --yes --prefix "$folder/node" --channel conda-forge "nodejs=$node_version" ||
            die "micromamba could not install Node"
    fi
    PATH=$folder/node/bin:$PATH quietly npm install --prefix "$folder/app" --ignore-scripts --no-audit --no-fund \
        --save-exact "${agent_packages[@]}" || die "npm could not install them"
    mark_done agents "$key"
}
