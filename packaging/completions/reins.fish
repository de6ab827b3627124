reins completions fish | source
