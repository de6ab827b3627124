// Runs `reins` from an argument list, with no shell.

import { execFile } from "node:child_process";

const PATIENCE_MS = 20_000;

/** Gives a function from a command's words to its answer. Failing to run it is an answer too. */
export function reinsAt({ command, args, env }) {
  const findingTheServer = args.slice(0, args.indexOf("mcp"));
  const options = { env: { ...process.env, ...env }, timeout: PATIENCE_MS };
  return (...words) =>
    new Promise((resolve) => {
      execFile(command, [...findingTheServer, ...words], options, (failure, output) => {
        try {
          resolve(JSON.parse(output));
        } catch {
          const cause = failure?.killed ? "it took too long" : (failure?.code ?? "no output");
          resolve({ ok: false, error: `${command} gave no answer (${cause}). Cut the robot's power if it moves.` });
        }
      });
    });
}
