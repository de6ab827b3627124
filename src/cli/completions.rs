//! `reins completions`: one script that completes both programs.

use std::io::Write;

use clap_complete::{Shell, generate};

pub fn print(shell: Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    generate(shell, &mut super::reins(), "reins", &mut script);
    // For bash, clap_complete finds no subcommand of a program whose name has a hyphen.
    let name = if shell == Shell::Bash { "reins_agent" } else { "reins-agent" };
    generate(shell, &mut super::reins_agent(), name, &mut script);
    let script = String::from_utf8(script)?.replace(" reins_agent\n", " reins-agent\n");
    Ok(std::io::stdout().write_all(script.as_bytes())?)
}
