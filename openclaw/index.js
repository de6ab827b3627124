// The plugin's code. Its tools and skills come from openclaw.plugin.json.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { operatorCommands, safeCommands } from "./commands.js";
import { reinsAt } from "./program.js";

export default {
  id: "reins",
  name: "reins",
  register(api) {
    const read = (name) => JSON.parse(readFileSync(join(api.rootDir, name), "utf8"));
    // The commands reach the robot by the same program and server as the tools.
    const reins = reinsAt(read("openclaw.plugin.json").mcpServers.reins);
    const question = { open: undefined };
    const commands = safeCommands(reins, question);
    if (read("installed.json").operator_commands === true) {
      commands.push(...operatorCommands(reins, question));
    }
    commands.forEach((command) => api.registerCommand(command));
  },
};
