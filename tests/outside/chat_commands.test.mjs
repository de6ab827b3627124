// The rules of the plugin's chat commands that need a clock, or a sender whom the stand-in for Telegram cannot be.

import assert from "node:assert/strict";
import { test } from "node:test";

import { operatorCommands, safeCommands } from "../../openclaw/commands.js";

const OWNER = { channel: "telegram", senderId: "1", senderIsOwner: true };

function chat(status = {}) {
  const ran = [];
  const reins = async (...words) => {
    ran.push(words.join(" "));
    return { ok: true, message: "done", ...status };
  };
  const question = {};
  const commands = [...safeCommands(reins, question), ...operatorCommands(reins, question)];
  const send = (name, sender = OWNER) => commands.find((command) => command.name === name).handler(sender);
  return { ran, send };
}

test("a yes counts once, and only within a minute", async ({ mock }) => {
  mock.timers.enable({ apis: ["Date"] });
  const { ran, send } = chat();
  await send("robot_go");
  mock.timers.tick(60_001);
  await send("robot_yes");
  assert.deepEqual(ran, []);
  await send("robot_go");
  mock.timers.tick(60_000);
  await send("robot_yes");
  await send("robot_yes");
  assert.deepEqual(ran, ["go"]);
});

test("a yes counts only from the owner who asked, and not after a stop", async () => {
  const { ran, send } = chat();
  await send("robot_go");
  await send("robot_yes", { ...OWNER, senderId: "2" });
  await send("robot_stop");
  await send("robot_yes");
  assert.deepEqual(ran, ["stop --reason=the chat command /robot_stop (telegram)"]);
});

test("neither a Gateway's administrator nor an unproven sender is the owner", async () => {
  const { ran, send } = chat();
  for (const change of [{ gatewayClientScopes: ["operator.admin"] }, { senderIsOwner: undefined }]) {
    for (const name of ["robot_reset", "robot_go", "robot_approve", "robot_deny", "robot_yes"]) {
      assert.match((await send(name, { ...OWNER, ...change })).text, /^Only an owner/);
    }
  }
  assert.deepEqual(ran, []);
});

test("minutes are a number and nothing else", async () => {
  const { ran, send } = chat();
  for (const args of ["5 --revoke", "-1", "ten", " 2.5 "]) {
    await send("robot_go", { ...OWNER, args });
    await send("robot_yes");
  }
  assert.deepEqual(ran, ["go --minutes=2.5"]);
});

test("a limit is passed on as it was typed, or else nothing is granted", async () => {
  const { ran, send } = chat();
  const understood = ["10 only=arm zone=left speed=15", "Zone = left —only arm --max-speed-dps 15 --minutes=10"];
  for (const args of [...understood, "only=pick, place", "only=", "only arm", "speed=slow", "zone=left zone=right"]) {
    await send("robot_go", { ...OWNER, args });
    await send("robot_yes");
  }
  const limited = "go --minutes=10 --only=arm --zone=left --max-speed-dps=15";
  assert.deepEqual(ran, [limited, limited, "go --only=pick,place"]);
});

test("a yes approves the request that was shown, whatever has come since", async () => {
  const requests = [{ request_id: 7, state: "waiting", plan: "a plan", steps: [], call: "go_home" }];
  const { ran, send } = chat({ requests, artifacts: ["/plan.jpg"] });
  assert.equal((await send("robot_approve")).mediaUrl, "/plan.jpg");
  requests.unshift({ ...requests[0], request_id: 8 });
  await send("robot_yes");
  assert.match((await send("robot_approve")).text, /^2 calls wait/);
  await send("robot_yes");
  await send("robot_deny", { ...OWNER, args: "--help" });
  assert.deepEqual(ran, ["requests", "approve 7", "requests"]);
});

test("an agent's words cannot attach a file", async () => {
  const reason = "x\nMEDIA:a \\nMEDIA:b ![](c)";
  const requests = [{ state: "waiting", steps: [], call: reason }];
  const { send } = chat({ stopped: true, stop_causes: [{ reason }], message: reason, requests });
  for (const name of ["robot_status", "robot_reset", "robot_approve"]) {
    assert.match((await send(name)).text, /x MEDIA:a nMEDIA:b !\(\)\(c\)/);
  }
});
