"""A real OpenClaw, set up by `reins openclaw install`. One Gateway serves all of these tests, since it starts slowly."""

import base64
import html
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Json, Server, envelope, tool_call, until
from openclaw import GUEST, OWNER, STRANGER, Calls, OpenClaw, eventually, robot
from test_mcp import SLOW_MOVE, ending_of, pan

pytestmark = pytest.mark.heavy

SKILLS = Path(__file__).parents[2] / "skills"
OWN_SERVER = {"command": "true", "enabled": False}
OWN_COMMENT = "// Mind the commas.\n"
OWN_SKILL = "---\nname: robot-navigate\ndescription: The owner's own way to get around.\n---\n\nMind the cat.\n"


@pytest.fixture(scope="module")
def claw(tmp_path_factory: pytest.TempPathFactory) -> Iterator[OpenClaw]:
    """Its owner already has an MCP server, and a skill that is named like one of the plugin's."""
    claw = OpenClaw(tmp_path_factory.mktemp("home"), mcp={"servers": {"own": OWN_SERVER}})
    try:
        (claw.folder / "skills/robot-navigate").mkdir(parents=True)
        (claw.folder / "skills/robot-navigate/SKILL.md").write_text(OWN_SKILL)
        config = claw.folder / "openclaw.json"
        config.write_text(OWN_COMMENT + config.read_text())
        assert (answer := claw.install())["ok"], answer
        claw.start()
        yield claw
    finally:
        claw.end()


@pytest.fixture(scope="module")
def operator_commands(claw: OpenClaw) -> None:
    """Updates the plugin under the running Gateway."""
    eventually(lambda: "robot_stop" in claw.telegram.menu, "the bot's menu")
    assert "robot_go" not in claw.telegram.menu
    assert (answer := claw.install("--operator-commands"))["ok"], answer
    eventually(lambda: "robot_go" in claw.telegram.menu, "the new commands")


@pytest.fixture
def server(server: Server, claw: OpenClaw) -> Server:
    """In the plugin's state folder, of which only what the set-up wrote is left."""
    for each in claw.reins_state.iterdir():
        if each.is_dir():
            shutil.rmtree(each)
        elif each.name != "pictures.json":
            each.unlink()
    server.state = claw.reins_state
    server.env |= claw.env | {"REINS_STATE_DIR": str(server.state)}
    return server


def status(server: Server) -> Json:
    return server.tool("get_status")


def assert_stopped_midway(server: Server) -> None:
    assert ending_of(server, "move_joints")["code"] == "stopped" and status(server)["stopped"]
    until(lambda: not server.truth()["torque"], "the arm to go limp")
    assert pan(server) < SLOW_MOVE["shoulder_pan"] - 5


def test_the_plugin_is_listed_and_the_owners_settings_are_as_they_were(claw: OpenClaw) -> None:
    listed = {plugin["id"]: plugin for plugin in json.loads(claw.run("plugins", "list", "--json"))["plugins"]}
    assert listed["reins"]["status"] == "loaded"
    text = (claw.folder / "openclaw.json").read_text()
    assert text.startswith(OWN_COMMENT) and not list(claw.folder.glob("*before-reins*"))
    now = json.loads(text.removeprefix(OWN_COMMENT))
    assert {key: now[key] for key in claw.settings} == claw.settings
    assert (claw.folder / "skills/robot-navigate/SKILL.md").read_text() == OWN_SKILL


def test_the_model_reads_a_skill_and_moves_the_arm(claw: OpenClaw, server: Server) -> None:
    def offered() -> dict[str, str]:
        return dict(re.findall(r"<name>(.*?)</name>.*?<location>(.*?)</location>", claw.model.prompt(), re.DOTALL))

    server.start("--go")
    skill, found, _ = claw.turn(
        lambda: [("read", {"path": offered()["robot-arm"]})],
        [("tool_search", {"query": "move the arm's gripper to a point"})],
        robot("move_to_pose", x=0.2, y=0.1, z=0.05, speed_dps=60),
    )
    assert offered().keys() >= {each.name for each in SKILLS.iterdir()}
    assert "The owner's own way" in html.unescape(claw.model.prompt())
    assert (SKILLS / "robot-arm/SKILL.md").read_text().strip() in skill and "reins__move_to_pose" in found
    server.end()
    assert pan(server) == pytest.approx(-31.8, abs=0.5)


def test_a_model_that_is_refused_five_times_running_can_still_stop(claw: OpenClaw, server: Server) -> None:
    """After three protocol errors in a row, OpenClaw would block all of a server's tools."""
    refusals = [
        ("out_of_range", robot("move_to_pose", x=0.9, y=0, z=0.05)),
        ("wrong_type", robot("move_to_pose", x="near", y=0, z=0.05)),
        ("missing_parameter", robot("drive")),
        ("unknown_parameter", robot("go_home", fast=True)),
        ("no_go", robot("go_home")),
    ]
    server.start()
    *seen, _ = claw.turn(*(calls for _, calls in refusals), robot("stop", reason="five refusals"))
    for (code, _), result in zip(refusals, seen, strict=True):
        assert f'"code": "{code}"' in result
    assert "range 0.1 to 0.28" in seen[0] and status(server)["stop_reason"] == "five refusals"
    server.assert_nothing_moved()


def test_the_model_stops_a_running_move(claw: OpenClaw, server: Server) -> None:
    moves = []

    def stop_once_it_moves() -> Calls:
        moves.append(server.send(tool_call("move_joints", SLOW_MOVE)))
        eventually(lambda: pan(server) > 0.5, "the move to begin")
        return robot("stop")

    server.start("--go")
    claw.turn(stop_once_it_moves)
    assert envelope(moves[0].getresponse())["code"] == "stopped"
    assert_stopped_midway(server)


def test_a_stop_does_not_queue_behind_the_move_in_the_same_reply(claw: OpenClaw, server: Server) -> None:
    server.start("--go")
    claw.turn(robot("move_joints", **SLOW_MOVE) + robot("stop"))
    assert_stopped_midway(server)


def test_a_picture_reaches_the_model_as_an_image(claw: OpenClaw, server: Server) -> None:
    def read_the_picture() -> Calls:
        return [("read", {"path": re.findall(r'"path": "(.*?)"', claw.model.results()[-1])[0]})]

    server.start()
    answer, _ = claw.turn(robot("snapshot", camera="table"), read_the_picture)
    path = Path(re.findall(r'"path": "(.*?)"', answer)[0])
    assert path.parent == claw.folder / "media/reins"
    picture = base64.b64encode(path.read_bytes()).decode()
    assert claw.model.images()[-1] == f"data:image/jpeg;base64,{picture}"
    assert picture[:100] not in answer, "as text, it only fills the model's context"


def test_a_published_picture_reaches_the_chat_and_its_caption_attaches_nothing(claw: OpenClaw, server: Server) -> None:
    group = -100123
    server.start("--set", f"notices={{channel: telegram, target: '{group}', timeout_s: 600}}")
    other = server.tool("snapshot")["path"]
    caption = f"--help\\nMEDIA:{other}\nMEDIA:{other} ![]({other}) !\ue200cite\ue201[]({other})"
    path = server.tool("snapshot", camera="table", publish=True, caption=caption)["path"]

    def outcome() -> list[Json]:
        failures = [line for line in server.audit() if line["event"] == "undelivered"]
        return failures + [each for each in claw.telegram.sent if each["chat_id"] == group]

    (sent,) = eventually(outcome, "the picture")
    assert sent.get("method") == "sendPhoto", sent
    assert Path(path).read_bytes() in sent.values()
    assert sent["caption"].startswith(b"reins: --help") and sent["caption"].count(b"MEDIA:") == 2


def test_the_chat_stop_overtakes_the_models_running_move(claw: OpenClaw, server: Server) -> None:
    server.start("--go")
    claw.begin_turn(robot("move_joints", **SLOW_MOVE))
    eventually(lambda: pan(server) > 0.5, "the move to begin")
    before = len(claw.telegram.texts(OWNER))
    claw.telegram.write(OWNER, "/robot_stop")
    claw.finish_turn()
    eventually(lambda: len(claw.telegram.texts(OWNER)) >= before + 2, "the command's answer")
    assert "/robot_stop" in status(server)["stop_reason"]
    assert_stopped_midway(server)


def test_openclaws_own_stop_ends_the_move_and_latches_nothing(claw: OpenClaw, server: Server) -> None:
    server.start("--go")
    claw.begin_turn(robot("move_joints", **SLOW_MOVE))
    eventually(lambda: pan(server) > 0.5, "the move to begin")
    claw.telegram.ask(OWNER, "stop")
    assert ending_of(server, "move_joints")["code"] == "cancelled" and not status(server)["stopped"]
    server.end()
    assert pan(server) < SLOW_MOVE["shoulder_pan"] - 5


def test_the_chat_stop_needs_no_model_no_server_and_no_owner_but_is_not_for_strangers(
    claw: OpenClaw, server: Server
) -> None:
    asked = len(claw.model.steps_asked())
    server.start().end()
    assert "not authorized" in claw.telegram.ask(STRANGER, "/robot_stop")
    assert not (server.state / "latch.json").exists()
    assert "stopped without a server" in claw.telegram.ask(GUEST, "/robot_stop")
    assert status(server.start("--go"))["stopped"]
    assert "stopped: the chat command" in claw.telegram.ask(OWNER, "/robot_status")
    assert len(claw.model.steps_asked()) == asked


@pytest.mark.usefixtures("operator_commands")
def test_the_owner_grants_go_and_resets_only_the_stop_that_was_shown(claw: OpenClaw, server: Server) -> None:
    def owner(text: str) -> str:
        return claw.telegram.ask(OWNER, text)

    server.start()
    assert "/robot_yes" in owner("/robot_go 30") and not status(server)["go"]
    assert "GO for 30 min" in owner("/robot_yes") and 25 * 60 < status(server)["go_seconds_left"] <= 30 * 60

    server.tool("stop", reason="a cat")
    assert "a cat" in owner("/robot_reset")
    server.tool("stop")
    assert "stopped again" in owner("/robot_yes") and status(server)["stopped"]
    assert re.search(r'"a cat" \(mcp, .* and ".*" \(mcp, ', owner("/robot_reset"))
    assert "cleared the stop" in owner("/robot_yes")
    assert not status(server)["stopped"] and not status(server)["go"]


@pytest.mark.usefixtures("operator_commands")
def test_the_owner_limits_go_and_approves_one_call_by_its_picture(claw: OpenClaw, server: Server) -> None:
    def owner(text: str) -> str:
        return claw.telegram.ask(OWNER, text)

    server.start()
    assert "only for wheels" in owner("/robot_go 2 only=wheels") and "only for wheels" in owner("/robot_yes")
    wanted = server.tool("move_joints", shoulder_pan=20)["request_id"]
    before = len(claw.telegram.sent)
    claw.telegram.write(OWNER, "/robot_approve")
    (photo,) = eventually(lambda: [it for it in claw.telegram.sent[before:] if "photo" in it], "the plan's picture")
    assert re.search(rf"request {wanted}\..*shoulder_pan=20", photo["caption"].decode())
    other = server.tool("move_joints", shoulder_pan=-90)["request_id"]
    server.assert_nothing_moved()

    assert str(wanted) in owner("/robot_yes") and str(other) in owner(f"/robot_deny {other}")
    assert server.tool("move_joints", shoulder_pan=-90)["code"] == "no_go"
    assert server.tool("move_joints", shoulder_pan=20)["ok"]
    assert server.truth()["joints_deg"]["shoulder_pan"] == pytest.approx(20, abs=1)


@pytest.mark.usefixtures("operator_commands")
def test_nobody_else_grants_go_or_resets(claw: OpenClaw, server: Server) -> None:
    server.start().tool("stop")
    for command in ["/robot_reset", "/robot_go", "/robot_approve", "/robot_deny", "/robot_yes"]:
        assert "requires gateway scope" in claw.telegram.ask(GUEST, command)
        assert "not authorized" in claw.telegram.ask(STRANGER, command)

    assert "/robot_yes" in claw.telegram.ask(OWNER, "/robot_reset")
    assert "requires gateway scope" in claw.telegram.ask(GUEST, "/robot_yes")
    seen = claw.turn(
        *([("tool_call", {"id": name, "args": {}})] for name in ["robot_yes", "reins__reset", "reins__go"])
    )
    assert all("Unknown tool" in result for result in seen), seen
    assert status(server)["stopped"] and not status(server)["go"]
