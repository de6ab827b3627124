// The chat commands. OpenClaw runs them itself: none is a tool, and no model sees them.

const ANSWER_WITHIN_MS = 60_000;
const NOT_THE_OWNER = "Only an owner in commands.ownerAllowFrom may do this, from a chat channel.";

/** For every sender whom OpenClaw allows commands, so that a stop never fails for want of a proven owner. */
export function safeCommands(reins, question) {
  return [
    {
      name: "robot_stop",
      description: "Stop the robot until a person resets it",
      acceptsArgs: true,
      async handler({ channel }) {
        question.open = undefined;
        return reply(await reins("stop", `--reason=the chat command /robot_stop (${channel})`));
      },
    },
    {
      name: "robot_status",
      description: "Show whether the robot is stopped, and whether it may move",
      handler: async () => reply(await reins("status")),
    },
  ];
}

/**
 * A chat service may deliver a message hours late, and a command is not told its age.
 * So GO and reset only ask, and it is a prompt /robot_yes from the same person that acts.
 */
export function operatorCommands(reins, question) {
  const ask = (context, deed, words) => {
    question.open = { sender: senderOf(context), until: Date.now() + ANSWER_WITHIN_MS, words };
    return { text: `${plain(deed)}? If you can see that it is safe, send /robot_yes within a minute.` };
  };
  const go = (context) => {
    const minutes = context.args?.trim();
    if (!minutes) return ask(context, "Let the robot move", ["go"]);
    if (!/^\d{1,4}(\.\d{1,3})?$/.test(minutes)) return { text: "Give only the minutes, such as /robot_go 10" };
    return ask(context, `Let the robot move for ${minutes} min`, ["go", `--minutes=${minutes}`]);
  };
  const reset = async (context) => {
    const status = await reins("status");
    if (!status.stopped) return reply(status);
    return ask(context, `Clear the stop "${status.stop_reason}"`, ["reset", `--stop-id=${status.stop_id}`]);
  };
  const yes = async (context) => {
    const asked = question.open;
    if (asked?.sender !== senderOf(context) || Date.now() > asked.until) {
      return { text: "Nothing waits for your yes. Send /robot_go or /robot_reset first." };
    }
    question.open = undefined;
    return reply(await reins(...asked.words));
  };
  return [
    { name: "robot_go", description: "Let the robot move for some minutes", acceptsArgs: true, handler: go },
    { name: "robot_reset", description: "Clear the robot's stop", handler: reset },
    { name: "robot_yes", description: "Confirm /robot_go or /robot_reset", handler: yes },
  ].map(forTheOwner);
}

function forTheOwner(command) {
  // OpenClaw also calls any administrator of its Gateway an owner, and an agent can get hold of that token.
  const isOwner = (context) => context.senderIsOwner === true && context.gatewayClientScopes === undefined;
  return {
    ...command,
    // Without a scope, OpenClaw does not tell a plugin who the owner is.
    requiredScopes: ["operator.admin"],
    handler: (context) => (isOwner(context) ? command.handler(context) : { text: NOT_THE_OWNER }),
  };
}

function senderOf({ channel, senderId }) {
  return `${channel}:${senderId}`;
}

function reply({ ok, message, error }) {
  return { text: plain(ok ? `Robot: ${message}` : `FAILED: ${error}`) };
}

/** A stop's reason is an agent's text, and OpenClaw finds files to attach in a reply's lines and brackets. */
function plain(text) {
  return text.replace(/[\s\\]+/g, " ").replaceAll("[", "(").replaceAll("]", ")");
}
