"""An owner's jobs on the console, each on a desktop and on a phone."""

import json
import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from browsing import chromium, link, watched
from harness import Json, Server, envelope, tool_call, until, wheels_turn
from playwright.sync_api import Browser, Locator, Page, expect

pytestmark = pytest.mark.heavy
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 860}},
    "phone": {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True},
}
INKS = {
    "go": [18, 120, 61],
    "bad": [192, 23, 35],
    "guide": [47, 111, 214],
    "wait": [154, 91, 0],
    "fence": [140, 60, 190],
}
FENCE = "arm.fence={x: [-0.1, 0.33], y: [-0.12, 0.25], z: [0, 0.5]}"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture(params=SCREENS)
def page(browser: Browser, request: pytest.FixtureRequest) -> Iterator[Page]:
    with watched(browser.new_page(**SCREENS[request.param])) as page:
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def in_world(server: Server, world: Json, *arguments: str) -> Server:
    file = server.state.with_name("world.yaml")
    file.write_text(json.dumps(world))
    return server.start("--set", f"sim.world={file}", *arguments)


def by(client: str, server: Server, tool: str, **arguments: object) -> Json:
    return envelope(server.post(tool_call(tool, arguments), User_Agent=client))


def painted(canvas: Locator) -> Json:
    """How many pixels have each ink, and how many on the picture's edge have anything but the grid."""
    return canvas.evaluate(
        """(canvas, inks) => {
            const { width, height, data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const counts = { edge: 0, ...Object.fromEntries(Object.keys(inks).map((ink) => [ink, 0])) };
            for (let at = 0; at < width * height; at++) {
                const is = (rgb, within) => rgb.every((level, index) => Math.abs(level - data[4 * at + index]) < within);
                if (data[4 * at + 3] < 100) continue;
                for (const ink in inks) counts[ink] += is(inks[ink], 8);
                counts.edge += (at < width || at % width === 0 || at % width === width - 1) && !is([222, 220, 213], 8);
            }
            return counts;
        }""",
        INKS,
    )


def test_a_go_is_limited_to_the_arm_on_the_left_and_slowly(server: Server, page: Page):
    page.goto(link(server.start()))
    page.get_by_text("Limit the next GO").click()
    page.get_by_role("button", name="arm", exact=True).click()
    page.get_by_label("Zone").select_option("left")
    page.get_by_label("Top speed").fill("15")
    page.get_by_role("button", name="GO for 5 min").click()
    expect(page.locator("#state")).to_have_text("Limited GO")
    expect(page.locator("#summary")).to_contain_text(re.compile("only for arm.*zone left.*15 degrees"))
    outside = [("drive", {"speed": 30}), ("move_joints", {"shoulder_pan": 20})]
    for tool, arguments in [*outside, ("move_joints", {"shoulder_pan": -20, "speed_dps": 30})]:
        assert server.tool(tool, **arguments)["code"] == "no_go"
    server.assert_nothing_moved()
    assert server.tool("move_joints", shoulder_pan=-20)["ok"]

    # More time, from a page that has been loaded anew, is no more leave.
    page.reload()
    expect(page.locator("#scope-words")).to_contain_text("only arm")
    page.get_by_role("button", name="GO for 30 minutes").click()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"29:\d\d"))
    assert server.tool("drive", speed=30)["code"] == "no_go"


def test_one_request_is_approved_and_one_denied_in_a_flood(server: Server, page: Page):
    page.goto(link(server.start()))
    assert by("helper", server, "move_joints", shoulder_pan=25)["code"] == "no_go"
    card = page.locator("#requests > li", has_text="move_joints shoulder_pan=25")
    expect(card).to_contain_text(re.compile("helper.*the arm would move", re.DOTALL))
    expect(page).to_have_title(re.compile("^1 to approve"))
    card.get_by_role("button", name="Approve once").click(trial=True)
    until(lambda: card.get_by_role("img").evaluate("it => it.naturalWidth"), "the plan's picture")
    card.get_by_role("button", name="Approve once").click(trial=True)
    place = card.get_by_role("button", name="Approve once").bounding_box()

    for degrees in range(60):
        by("helper", server, "move_joints", shoulder_pan=-degrees)
    by("driver", server, "drive", speed=30)
    expect(page.locator("#more-requests")).to_have_text("Show 30 more")
    page.mouse.click(place["x"] + 9, place["y"] + 9)
    expect(card).to_contain_text("approved")
    page.locator("#requests > li", has_text="drive speed=30").get_by_role("button", name="Deny").click()
    expect(page.locator("#requests")).not_to_contain_text("drive speed=30")

    assert "denied" in by("driver", server, "drive", speed=30)["error"]
    assert by("helper", server, "move_joints", shoulder_pan=-1)["code"] == "no_go"
    server.assert_nothing_moved()
    assert by("helper", server, "move_joints", shoulder_pan=25)["ok"]
    assert server.truth()["joints_deg"]["shoulder_pan"] == pytest.approx(25, abs=1)


def test_a_second_tap_does_not_approve_the_request_that_moves_up(server: Server, page: Page):
    page.goto(link(server.start()))
    for angle in (10, 20):
        server.tool("steer", angle=angle)
    page.get_by_role("button", name="Approve once").nth(1).click(trial=True)
    page.evaluate("""() => new Promise((done) => {
        const [first, second] = document.querySelectorAll("#requests > li");
        new MutationObserver(() => done(second.querySelector(".approve").click())).observe(first.parentNode, {childList: true});
        first.querySelector(".choice").lastChild.click();
    })""")
    expect(page.get_by_role("button", name="Approve once")).to_be_enabled()
    assert server.tool("steer", angle=20)["code"] == "no_go"


@pytest.mark.parametrize(
    ("fault", "headline"),
    [
        ({"battery_v": 6.0}, "Battery flat"),
        ({"servos_hot": ["elbow_flex"]}, "Servo too hot"),
        ({"bus_gone": True}, "Arm not answering"),
    ],
)
def test_trouble_shows_in_the_header_and_the_title(server: Server, page: Page, fault: Json, headline: str):
    page.goto(link(in_world(server, {"faults": [{"from_s": 2, **fault}]}, "--go")))
    expect(page.locator("header").get_by_text(headline)).to_be_in_viewport(ratio=1)
    expect(page).to_have_title(re.compile(f"^{headline}"))
    expect(page.locator("body")).not_to_have_attribute("data-state", "go")
    expect(page.locator("#permission")).not_to_contain_text("Agents may move")
    if "bus_gone" in fault:
        expect(page.locator("#view-arm.old p")).to_contain_text(re.compile(r"Last reading, \d+ s old"))
        expect(page.locator("#health")).to_contain_text("Servosno reading")


def test_the_whole_log_is_there_after_a_restart_and_stays_under_the_reader(server: Server, page: Page):
    by("watcher", server.start(), "snapshot", camera="head")
    by("mover", server, "move_joints", shoulder_pan=500)
    for number in range(120):
        server.tool("save_skill", id=f"skill-{number}", summary="A skill.", body="Its body.")
    server.end()
    page.goto(link(server.start()))
    calls, earlier = page.locator("#calls"), page.get_by_role("button", name="Show earlier calls")
    for reached in ("skill-80", "skill-30"):
        expect(calls).to_contain_text(reached)
        earlier.click()
    first = calls.locator("li", has_text="watcher")
    first.scroll_into_view_if_needed()
    until(lambda: first.get_by_role("img").evaluate("it => it.naturalWidth"), "the call's picture")
    expect(calls.locator("li", has_text="save_skill")).to_have_count(120)

    read = calls.locator("li", has_text='"skill-60"')
    read.scroll_into_view_if_needed()
    place = read.bounding_box()["y"]
    for number in range(5):
        server.tool(f"newer_{number}")
    expect(calls).to_contain_text("newer_4")
    assert read.bounding_box()["y"] == pytest.approx(place, abs=2)

    page.get_by_role("button", name="Only trouble").click()
    expect(calls.locator("li:visible")).to_have_count(6)
    expect(calls.locator("li:visible").last).to_contain_text(re.compile("move_joints.*out_of_range.*mover"))


def test_a_running_call_shows_what_was_sent(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    running = page.locator("#calls .running")
    _turning = server.send(tool_call("move_joints", {"shoulder_pan": 100, "speed_dps": 5}))
    _driving = server.send(tool_call("drive_step", {"distance_cm": 90, "steer": 12, "speed": 1}))
    expect(running).to_contain_text([re.compile("shoulder_pan=100 speed_dps=5")])
    expect(running).to_contain_text([re.compile("drive_step.*steer=12")])


def test_choosing_a_refused_grasp_shows_its_path_after_another_move(server: Server, page: Page):
    wall = "arm.keep_out=[{name: shelf, x: [0.2, 0.28], y: [0.03, 0.1], z: [0.04, 0.05]}]"
    world = {"blocks": [{"id": 1, "x_m": 0.22, "y_m": 0.05}]}
    page.goto(link(in_world(server, world, "--go", "--set", wall, "--set", FENCE)))
    assert server.tool("grasp_marker", id=1)["code"] == "collision"
    assert server.tool("move_joints", shoulder_pan=10)["ok"]
    canvas = page.locator("#view-arm canvas")
    until(lambda: not painted(canvas)["bad"] and painted(canvas)["fence"] and painted(canvas)["wait"], "the boxes")
    page.get_by_role("button", name="grasp_marker").click()
    expect(page.locator("#view-arm p")).to_contain_text("The path of grasp_marker")
    expect(canvas).to_be_in_viewport()
    assert painted(canvas)["bad"] > 100


def test_a_raised_arm_stays_in_view_until_the_owner_zooms_in(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    assert server.tool("move_joints", shoulder_lift=0, elbow_flex=-85, wrist_flex=0, speed_dps=60)["ok"]
    expect(page.locator("#view-arm p")).to_contain_text(re.compile(r", 0\.[45]\d* m"))
    canvas = page.locator("#view-arm canvas")
    assert not (whole := painted(canvas))["edge"]
    page.get_by_role("button", name="Zoom in on the arm").click(click_count=3)
    assert painted(canvas)["guide"] == 0 < whole["guide"]
    page.get_by_role("button", name="Show all around the arm").click()
    assert painted(canvas)["guide"] and not painted(canvas)["edge"]


def test_the_map_has_the_trail_the_places_the_keep_outs_and_the_cliff(server: Server, page: Page):
    room = "room.keep_out=[{x_m: [0.3, 0.8], y_m: [0.8, 1.1]}]"
    world = {"cliffs": [{"x_m": [0.75, 1.2], "y_m": [-0.4, 0.4]}]}
    page.goto(link(in_world(server, world, "--go", "--set", room)))
    assert server.tool("save_place", name="desk")["ok"]
    assert server.tool("drive_distance", distance_m=1.0)["code"] == "obstacle"
    expect(page.locator("#view-car p")).to_contain_text("a cliff is ahead")
    counts = painted(page.locator("#view-car canvas"))
    assert counts["guide"] > 20 and counts["wait"] > 50 and counts["bad"] > 50 and not counts["edge"], counts
    until(lambda: '"label":"desk"' in server.get("/console/state").read().decode(), "the place")


def test_the_first_switches_are_for_the_arm_and_the_wheels(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    switches = page.get_by_role("switch")
    expect(switches.first).to_have_text("arm")
    switches.nth(1).click()
    expect(page.locator("#tool-drive_distance")).not_to_be_checked()
    server.end()
    server.start("--go")
    for tool in ("drive", "drive_distance", "navigate_to", "steer"):
        assert server.tool(tool)["code"] == "disabled"
    assert not any(map(wheels_turn, server.trace()))


def test_an_alarm_ends_with_its_cause_and_every_stop_tells_its_own(server: Server, page: Page):
    page.goto(link(in_world(server, {"faults": [{"from_s": 2, "until_s": 9, "i2c_gone": True}]})))
    expect(page.locator("#headline")).to_have_text("Car not answering")
    page.locator("#stop").click()
    expect(page.locator("#unstopped")).to_contain_text("Cut the robot's power")
    expect(page.locator("#unstopped")).to_be_hidden()
    expect(page.locator("#headline")).to_be_hidden()
    by("helper", server, "stop", reason="smoke")
    told = [r"STOP was pressed.*console · \d\d:\d\d", r"smoke.*helper · mcp · \d\d:\d\d"]
    expect(page.locator("#stop-causes li")).to_contain_text([re.compile(each) for each in told])


def test_a_wrong_key_an_ended_go_and_an_arm_alone_each_say_what_they_are(server: Server, page: Page):
    address = link(server.start("--set", "base.driver=none"))
    page.goto(address)
    expect(page.locator("#health")).to_contain_text("elbow_flex")
    expect(page.locator("#health")).not_to_contain_text("Battery")
    server.cli("go", "--minutes", "0.01")
    expect(page.locator("#state")).to_have_text("GO ran out")

    page.goto(address[:-1] + "x")
    expect(page.locator("#failure")).to_contain_text("This link")
    page.get_by_role("button", name="GO for 5 min").click()
    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("#summary")).to_contain_text("GO was revoked")

    server.end(signal.SIGINT)
    Path(server.state, "operator.key").unlink()
    server.start("--listen", address.split("/")[2])
    expect(page.get_by_text("does not accept the key")).to_be_visible()


def test_it_shows_who_is_streaming_and_what_holds_that_back(server: Server, page: Page):
    def dive() -> str:
        server.post({"shoulder_lift": 40, "elbow_flex": 10}, "/stream", User_Agent="leader").read()
        return str(page.locator("#stream").text_content())

    page.goto(link(server.start("--go", "--set", "arm.speed_dps=60")))
    # A stream that begins within a lease of the start could be an old one, and is ignored until it pauses.
    time.sleep(0.25)
    until(lambda: re.search("leader.* is streaming.*Held back by the table", dive()), "the notice")
    expect(page.locator("#stream")).to_be_hidden()
    expect(page.locator("#calls li").first).to_contain_text(re.compile("joint_stream.*followed.*clamped for"))
    expect(page.get_by_role("switch", name="stream")).to_be_checked()
