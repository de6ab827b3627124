#compdef reins reins-agent
eval "$(reins completions zsh)"
"_$service" "$@"
