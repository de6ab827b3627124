// The chat commands. OpenClaw runs them itself: none is a tool, and no model sees them.

const ANSWER_WITHIN_MS = 60_000;
const NOT_THE_OWNER = "Only an owner in commands.ownerAllowFrom may do this, from a chat channel.";
const NUMBER = String.raw`\d{1,4}(?:\.\d{1,3})?`;
const NAME = String.raw`\w[\w-]*`;
/** What /robot_go takes: each word's form, its flag, and how the question tells it. */
const GO_WORDS = [
  [`(?:minutes=)?(${NUMBER})`, "minutes", (minutes) => ` for ${minutes} min`],
  [`only=(${NAME}(?:,${NAME})*)`, "only", (names) => `, only for ${names}`],
  [`zone=(${NAME})`, "zone", (zone) => `, with the gripper in the zone ${zone}`],
  [`(?:speed|max[-_]speed[-_]dps)=(${NUMBER})`, "max-speed-dps", (dps) => `, with the arm at up to ${dps} degrees a second`],
];
const GO_USAGE = "Give the minutes and any limits, such as /robot_go 10 or /robot_go 10 only=arm zone=left speed=15";
const MAX_LISTED = 10;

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
 * So GO, approval and reset only ask, and it is a prompt /robot_yes from the same person that acts.
 */
export function operatorCommands(reins, question) {
  const ask = (context, deed, words) => {
    question.open = { sender: senderOf(context), until: Date.now() + ANSWER_WITHIN_MS, words };
    return { text: `${plain(deed)}? If you can see that it is safe, send /robot_yes within a minute.` };
  };
  const go = (context) => {
    const given = goWords(context.args ?? "");
    if (!given) return { text: GO_USAGE };
    const deed = `Let the robot move${given.map(({ told }) => told).join("")}`;
    return ask(context, deed, ["go", ...given.map(({ flag }) => flag)]);
  };
  // The yes names the request that was shown, so none that comes meanwhile can take its place.
  const approve = async (context, id) => {
    question.open = undefined;
    const answer = await reins("requests", ...id);
    if (!answer.ok) return reply(answer);
    const waiting = answer.requests.filter(({ state }) => state !== "approved");
    if (waiting.length !== 1) return { text: listOf(waiting) };
    const [{ request_id, state, plan, steps, call }] = waiting;
    const shown = `request ${request_id}. Its plan: ${[plan ?? "none yet", ...steps].join("; ")}. It was sent as: ${call}`;
    const asked =
      state === "waiting"
        ? ask(context, `This is ${shown}. Allow it, once`, ["approve", String(request_id)])
        : { text: plain(`It cannot be approved: ${shown}`) };
    return answer.artifacts ? { ...asked, mediaUrl: answer.artifacts[0] } : asked;
  };
  const deny = async (_, id) => {
    question.open = undefined;
    return reply(await reins("deny", ...id));
  };
  const reset = async (context) => {
    const status = await reins("status");
    if (!status.stopped) return reply(status);
    const causes = status.stop_causes.map(({ reason, source, ts }) => `"${reason}" (${source}, ${ts})`);
    return ask(context, `Clear the stop ${causes.join(" and ")}`, ["reset", `--stop-id=${status.stop_id}`]);
  };
  const yes = async (context) => {
    const asked = question.open;
    if (asked?.sender !== senderOf(context) || Date.now() > asked.until) {
      return { text: "Nothing waits for your yes. Send /robot_go, /robot_approve or /robot_reset first." };
    }
    question.open = undefined;
    return reply(await reins(...asked.words));
  };
  return [
    { name: "robot_go", description: "Let the robot move for some minutes", acceptsArgs: true, handler: go },
    { name: "robot_approve", description: "Show a waiting call, to allow it once", acceptsArgs: true, handler: byId(approve) },
    { name: "robot_deny", description: "Turn down a waiting call, or all", acceptsArgs: true, handler: byId(deny) },
    { name: "robot_reset", description: "Clear the robot's stop", handler: reset },
    { name: "robot_yes", description: "Confirm /robot_go, /robot_approve or /robot_reset", handler: yes },
  ].map(forTheOwner);
}

/** Nothing if any word is not understood, or comes twice: a limit must never be dropped. */
function goWords(text) {
  // The command line's spelling works too. A phone makes a dash of two hyphens.
  const words = text.replace(/(?:--|[–—])([\w-]+)[ =]+/g, "$1=").replace(/\s*([=,])\s*/g, "$1").match(/\S+/g) ?? [];
  const given = GO_WORDS.flatMap(([form, flag, tell]) => {
    const value = words.map((word) => new RegExp(`^${form}$`, "i").exec(word)?.[1]).find(Boolean);
    return value ? [{ flag: `--${flag}=${value}`, told: tell(value) }] : [];
  });
  return given.length === words.length ? given : undefined;
}

/** Hands the command a request's number as a list of none or one. */
function byId(handler) {
  return (context) => {
    const id = context.args?.trim() ?? "";
    return /^\d{0,15}$/.test(id) ? handler(context, id ? [id] : []) : { text: "Give only the request's number." };
  };
}

function listOf(waiting) {
  if (waiting.length === 0) return "No call waits for approval.";
  const lines = waiting.slice(0, MAX_LISTED).map(({ request_id, call }) => `${request_id}: ${plain(call).slice(0, 120)}`);
  return [`${waiting.length} calls wait. Send /robot_approve with a number. The oldest are:`, ...lines].join("\n");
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
