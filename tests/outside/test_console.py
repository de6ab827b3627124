"""The console in a real browser, judged by the simulator's trace."""

import http.server
import json
import re
import signal
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browsing import chromium, link, watched
from harness import Server, envelope, tool_call, until, wheels_turn
from playwright.sync_api import Browser, Page, expect

in_browser = pytest.mark.heavy
DESK = Path(__file__).parents[2] / "config/worlds/desk.yaml"
SLOW_MOVE = {"shoulder_pan": 100, "speed_dps": 5}


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with watched(browser.new_page()) as page:
        yield page


def begin_slow_move(server: Server):
    start = server.truth()["joints_deg"]["shoulder_pan"]
    moving = server.send(tool_call("move_joints", SLOW_MOVE))
    until(lambda: server.truth()["joints_deg"]["shoulder_pan"] > start + 1, "the arm to move")
    return moving


@in_browser
def test_a_person_grants_watches_stops_resets_and_switches_off(server: Server, page: Page):
    page.goto(link(server.start()))
    assert "key" not in page.url
    assert server.tool("move_joints", **SLOW_MOVE)["code"] == "no_go"
    expect(page.locator("#requests")).to_contain_text("move_joints shoulder_pan=100 speed_dps=5")
    server.assert_nothing_moved()

    page.get_by_role("button", name="GO for 5 min").press("Enter")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"4:\d\d"))
    caption = page.locator("#view-arm p")
    at_home = caption.inner_text()
    moving = begin_slow_move(server)
    expect(caption).not_to_have_text(at_home)
    expect(page.locator("#calls .running .name")).to_have_text("move_joints")

    # GO still has the focus, and space must stop rather than press it.
    page.keyboard.press("Space")
    assert envelope(moving.getresponse())["code"] == "stopped"
    until(lambda: not server.truth()["torque"], "the arm to go limp")
    assert server.truth()["joints_deg"]["shoulder_pan"] < 90
    expect(page.locator("#latched")).to_contain_text("console · ")

    page.get_by_role("button", name="Reset this stop").click()
    expect(page.locator("#state")).to_have_text("No GO")
    page.get_by_role("button", name="GO for 5 min").click()
    drive = page.get_by_role("switch", name="drive", exact=True)
    drive.click()
    expect(drive).not_to_be_checked()
    assert server.tool("drive", speed=30)["code"] == "disabled"
    server.end()
    assert server.start("--go").tool("drive", speed=30)["code"] == "disabled"
    assert not any(map(wheels_turn, server.trace()))


@in_browser
def test_without_the_key_a_phone_can_watch_and_stop_and_no_more(server: Server, page: Page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(server.start("--go").url.removesuffix("mcp"))
    server.tool("drive", speed=100, seconds=0.1)
    expect(page.locator("#calls li").first).to_contain_text(re.compile("asked.*speed=100.*applied.*speed=60"))
    page.locator("#cameras").scroll_into_view_if_needed()
    page.wait_for_function("() => document.querySelector('#cameras img').naturalWidth > 0")
    expect(page.get_by_role("switch").first).to_be_disabled()
    expect(page.locator("#grants")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    moving = begin_slow_move(server)
    expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    page.locator("#stop").click()
    assert envelope(moving.getresponse())["code"] == "stopped"
    expect(page.locator("#latched")).to_be_visible()
    expect(page.locator("#reset")).to_be_hidden()


@in_browser
def test_the_operator_makes_an_arm_limp_that_a_stop_left_holding(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    expect(page.locator("#release")).to_be_hidden()
    assert server.tool("move_joints", shoulder_lift=0, elbow_flex=0, speed_dps=60)["ok"] and server.tool("stop")["ok"]
    expect(page.locator("#stop-arm")).to_contain_text("keeps holding")
    assert server.post({}, "/operator/release").status in (401, 403) and server.truth()["torque"]
    page.get_by_role("button", name="Make the arm limp").click()
    until(lambda: not server.truth()["torque"], "the arm to go limp")


@in_browser
def test_the_operator_sees_the_objects_and_makes_reins_forget_them(server: Server, page: Page):
    def arm_view() -> dict:
        return dict(json.load(server.get("/console/state"))["views"][0])

    def labels() -> set[str]:
        return {stroke["label"] for stroke in arm_view()["above"]} - {None}

    page.goto(link(server.start("--set", f"sim.world={DESK}")))
    expect(page.locator("#view-arm p")).to_contain_text("Tip at")
    forget = page.get_by_role("button", name="Forget objects")
    expect(forget).to_be_hidden()
    colours = {solid["form"]: solid["rgb"] for solid in arm_view()["solids"]}
    assert [max(range(3), key=colours[form].__getitem__) for form in ("wheel", "cup")] == [1, 2], "green and blue"
    assert "ball" in colours and not labels()

    names = {each["name"] for each in server.tool("find_objects")["objects"]}
    assert labels() == names and len(names) == 6
    forget.click()
    expect(forget).to_be_hidden()
    assert not labels()
    assert any(line.get("message") == "forgot 6 objects" for line in server.audit())


@in_browser
def test_markup_shows_as_text(server: Server, page: Page):
    page.goto(link(server.start()))
    markup = "<img src=x><b>bold</b>"
    server.tool(markup)
    server.tool("activate_skill", id=markup)
    server.tool("navigate_to", name=markup)
    server.tool("stop", reason=markup)
    expect(page.locator("#stop-causes strong")).to_have_text(markup)
    expect(page.locator("#calls li", has_text=markup)).to_have_count(5)
    assert page.locator("b, img[src=x]").count() == 0


@in_browser
def test_a_lost_connection_is_unmistakable_and_mends_itself(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    expect(page.locator("#state")).to_have_text("GO")
    server.freeze()
    expect(page.locator("#lost")).to_be_in_viewport()
    expect(page.locator("#state")).to_have_text("No connection")
    server.send_signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()


@in_browser
@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_go_or_a_reset_that_the_page_calls_failed_is_not_carried_out_later(
    server: Server, page: Page, is_stopped: bool
):
    page.goto(link(server.start()))
    if is_stopped:
        server.tool("stop")
    button = page.locator("#reset" if is_stopped else "#go")
    button.click(trial=True)
    server.freeze()
    button.click()
    expect(page.locator("#failure")).to_contain_text("That failed")
    server.send_signal(signal.SIGCONT)
    until(lambda: any(line.get("code") == "cancelled" for line in server.audit()), "the request to be withdrawn")
    status = server.tool("get_status")
    assert (status["go"], status["stopped"]) == (False, is_stopped)


@in_browser
def test_a_double_tap_on_reset_grants_no_go(server: Server, page: Page):
    page.goto(link(server.start()))
    server.tool("drive", speed=30)
    server.tool("stop")
    page.locator("#reset").click(trial=True)
    # The second tap comes as soon as the page has changed, and lands on GO wherever that now is.
    page.evaluate("""() => new Promise((done) => {
        const [latched, go] = ["#latched", "#go"].map((id) => document.querySelector(id));
        const tap = (_, watch) => latched.hidden && (watch.disconnect(), done(go.click()));
        new MutationObserver(tap).observe(latched, {attributes: true});
        document.querySelector("#reset").click();
    })""")
    expect(page.locator("#go")).to_be_enabled()
    assert not any(line.get("go") for line in server.audit())


@in_browser
@pytest.mark.parametrize(
    "handicap",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('denied', 'SecurityError') }})",
        "delete AbortSignal.timeout",
    ],
)
def test_stop_and_go_work_in_a_browser_that_lacks_something(server: Server, page: Page, handicap: str):
    page.add_init_script(handicap)
    page.goto(link(server.start()))
    page.locator("#go").click()
    until(lambda: server.tool("get_status")["go"], "GO")
    page.locator("#stop").click()
    until(lambda: server.tool("get_status")["stopped"], "the stop")


@in_browser
def test_a_stop_arrives_after_the_network_has_been_cut_for_seven_seconds(server: Server, page: Page):
    page.goto(link(server.start("--go")))
    expect(page.locator("#state")).to_have_text("GO")
    page.context.set_offline(True)
    page.locator("#stop").click()
    time.sleep(7)
    expect(page.locator("#unstopped")).to_contain_text("STOP has not arrived")
    assert not server.tool("get_status")["stopped"]
    page.context.set_offline(False)
    expect(page.locator("#state")).to_have_text("Stopped")
    expect(page.locator("#unstopped")).to_be_hidden()


@in_browser
def test_the_link_in_a_browsers_history_is_of_no_use_once_the_key_is_forgotten(server: Server, page: Page):
    page.goto(followed := link(server.start()))
    page.locator("#forget").click()
    page.goto("about:blank")
    page.goto(followed)
    expect(page.locator("#failure")).to_contain_text("This link has been used")
    expect(page.locator("#grants")).to_be_hidden()


@in_browser
@pytest.mark.parametrize(
    ("width", "font"), [(280, "15px serif"), (280, "32px monospace"), (360, "24px sans-serif"), (600, "24px monospace")]
)
def test_stop_is_whole_on_a_small_phone_in_any_font(server: Server, browser: Browser, width: int, font: str):
    with browser.new_context(viewport={"width": width, "height": 560}, is_mobile=True, bypass_csp=True) as phone:
        page = phone.new_page()
        page.goto(link(server.start("--go")))
        page.add_style_tag(content=f":root {{ font: {font} }}")
        server.tool("x" * 60, name="y" * 200)
        _moving = begin_slow_move(server)
        expect(page.locator("#grants")).to_be_visible()
        expect(page.locator("#tool-move_joints")).to_be_attached()
        box = page.locator("#stop").bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= width and 0 <= box["y"] <= 560 - box["height"], box
        assert page.evaluate("innerWidth") == width and page.locator("#stop").evaluate(
            "it => it.scrollWidth <= it.clientWidth"
        )


@in_browser
def test_with_a_token_set_a_guest_sees_the_state_and_stop_and_no_more(server: Server, page: Page):
    server.env["REINS_TOKEN"] = "agent-token"
    page.goto(server.start("--go").url.removesuffix("mcp"))
    expect(page.locator("#state")).to_have_text("GO")
    server.cli("call", "save_skill", json.dumps({"id": "secret", "summary": "secret", "body": "secret"}))
    server.cli("stop", "--reason", "secret")
    expect(page.locator("#state")).to_have_text("Stopped")
    expect(page.locator("#activity")).to_be_hidden()
    state, panel = (json.load(server.get(f"/console/{route}")) for route in ("state", "panel"))
    assert "secret" not in str(state) and not (state["views"] or panel["tools"] or panel["health"]), (state, panel)
    assert "secret" in server.get("/console/state", Authorization="Bearer agent-token").read().decode()


@in_browser
def test_a_page_of_another_origin_cannot_grant_go_even_with_the_key(server: Server, page: Page):
    go = server.start().url.replace("/mcp", "/operator/go")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/pytest.ini/..")
        tries = [{"mode": "no-cors"}, {"headers": {"Authorization": f"Bearer {server.operator_key()}"}}]
        for options in tries:
            page.evaluate("([url, options]) => fetch(url, {method: 'POST', ...options}).catch(() => {})", [go, options])
        other.shutdown()
    assert server.tool("get_status")["go"] is False


def test_only_the_key_from_the_same_origin_opens_the_operators_routes(server: Server):
    server.env["REINS_TOKEN"] = "agent-token"
    server.start()
    agent, operator = "Bearer agent-token", f"Bearer {server.operator_key()}"
    assert json.load(server.post(b"not JSON", "/console/stop"))["ok"]
    bodies = {
        "go": {},
        "requests": {},
        "approve": {},
        "deny": {},
        "reset": {},
        "forget": {},
        "switch": {"tool": "drive", "on": False},
    }
    for action, body in bodies.items():
        path = f"/operator/{action}"
        assert server.post(body, path).status == 401
        assert server.post(body, path, Authorization=agent).status == 401
        assert server.post(body, path, Authorization=operator, Origin="http://127.0.0.1:1").status == 403
    assert server.cli("status")["stopped"]

    picture = "/console/picture?camera=head"
    assert [server.get(picture, Authorization=who).status for who in ["", agent, operator]] == [401, 200, 200]
    assert [server.get(f"/console/{route}").status for route in ("log", "saved?file=a", "plan")] == [401] * 3
    assert server.get("/console/saved?file=..%2Foperator.key", Authorization=operator).status == 404
    assert "frame-ancestors 'none'" in server.get("/").headers["Content-Security-Policy"]
    assert server.get("/console/..%2Fmod.rs").status == 404


def test_a_reset_cannot_clear_a_newer_stop(server: Server):
    def stop() -> int:
        server.post(None, "/console/stop").read()
        return int(json.load(server.get("/console/state"))["stop"]["id"])

    def reset(stop_id: int) -> bool:
        answer = server.post({"stop_id": stop_id}, "/operator/reset", Authorization=f"Bearer {server.operator_key()}")
        return bool(json.load(answer)["ok"])

    server.start()
    older, newer = stop(), stop()
    assert not reset(older)
    assert server.tool("get_status")["stopped"]
    assert reset(newer)


def test_the_key_is_never_shown_or_logged(server: Server, capfd: pytest.CaptureFixture[str]):
    printed = server.start().run("console").stdout
    assert re.fullmatch(f"{server.url.removesuffix('mcp')}#code=[0-9a-f]{{32}}\n", printed)
    shown = [server.cli("go"), server.tool("get_status"), server.tool("health"), server.cli("reset"), server.ready]
    shown += [server.get(path).read() for path in ["/", "/console/state", "/console/panel"]]
    server.end()
    stored = [file.read_text() for file in server.state.glob("*.*") if file.name != "operator.key"]
    assert server.operator_key() not in str([printed, shown, stored, capfd.readouterr()])


def test_twenty_consoles_and_a_stalled_one_hold_up_no_stop(server: Server):
    address = urlsplit(server.start("--go").url)
    stalled = socket.socket()
    stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    stalled.connect((address.hostname, address.port))
    stalled.sendall(b"GET /console/state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500)
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            server.get("/console/state").read()

    watchers = [threading.Thread(target=watch) for _ in range(20)]
    try:
        for watcher in watchers:
            watcher.start()
        moving = begin_slow_move(server)
        assert json.load(server.post(None, "/console/stop"))["ok"]
        assert envelope(moving.getresponse())["code"] == "stopped"
        assert server.truth()["joints_deg"]["shoulder_pan"] < 90
    finally:
        done.set()
        for watcher in watchers:
            watcher.join()
        stalled.close()
