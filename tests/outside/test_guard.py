"""Wheels stop when the server cannot stop them. Order and outcome are judged here, and speed in benches/guard.py."""

import os
import select
import shutil
import signal
import socket
import time
from collections.abc import Callable

import pytest
from harness import Server, envelope, tool_call, until, wheels_turn
from stand_in import StandIn, has_ended


@pytest.fixture
def car(stand_in: Callable[..., StandIn]) -> StandIn:
    car = stand_in("picarx")
    car.serve()
    return car


def guard_of(car: StandIn) -> int:
    return until(car.guard, "a guard") or 0


@pytest.mark.parametrize("whom", ["server", "process group"])
def test_after_kill_9_the_guard_stops_the_wheels_latches_and_leaves(car: StandIn, server: Server, whom: str) -> None:
    guard, send = guard_of(car), server.send_signal if whom == "server" else car.signal_group
    car.rest_after(car.interrupt_drive(lambda: send(signal.SIGKILL)))
    until(lambda: has_ended(guard), "the guard to leave")
    assert server.end() == -signal.SIGKILL
    restarted = time.monotonic()
    status = car.serve().cli("status")
    assert status["stopped"] and "the guard stopped the wheels" in status["stop_reason"]
    assert not any(map(wheels_turn, [server.truth(), *car.since(restarted)]))


def test_the_guard_raises_no_alarm_when_the_car_is_switched_off_after_it_has_stopped(
    stand_in: Callable[..., StandIn], server: Server, capfd: pytest.CaptureFixture[str]
) -> None:
    car = stand_in("picarx")
    car.serve()
    guard = guard_of(car)
    car.interrupt_drive(lambda: server.send_signal(signal.SIGKILL))
    until((server.state / "latch.json").exists, "the guard's stop, which follows its first zero")
    car.process.kill()
    car.process.wait()
    hat = car.config.with_name("hat")
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(f"{hat}.new")
        deaf.listen()
        os.replace(f"{hat}.new", hat)
        until(lambda: has_ended(guard) or select.select([deaf], [], [], 0)[0], "a zero that fails")
        shutil.rmtree(hat.parent)
    until(lambda: has_ended(guard), "the guard to leave")
    assert "cut the power" not in capfd.readouterr().err


def test_a_server_that_is_killed_at_rest_leaves_no_stop(car: StandIn, server: Server) -> None:
    guard = guard_of(car)
    assert car.patiently("drive", "--speed", "30", "--seconds", "0.1")["ok"]
    server.end(signal.SIGKILL)
    until(lambda: has_ended(guard), "the guard to leave")
    assert not car.serve().cli("status")["stopped"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_to_every_process_does_not_take_the_guard_first(car: StandIn, ending: signal.Signals) -> None:
    guard = guard_of(car)

    def as_a_service_manager_does() -> None:
        # The server is held, so that only the guard can stop the wheels.
        os.kill(guard, ending)
        car.signal_group(signal.SIGSTOP)

    car.rest_after(car.interrupt_drive(as_a_service_manager_does))
    assert not has_ended(guard)
    car.server.end(signal.SIGKILL)


def test_ctrl_c_stops_the_wheels_and_leaves_no_guard_behind(car: StandIn, server: Server) -> None:
    guard = guard_of(car)
    car.rest_after(car.interrupt_drive(lambda: car.signal_group(signal.SIGINT)))
    assert server.end() == 0
    until(lambda: has_ended(guard), "the guard to leave")


def test_a_frozen_servers_wheels_stop_and_its_drive_does_not_resume(car: StandIn, server: Server) -> None:
    car.rest_after(car.interrupt_drive(server.freeze))
    for _ in range(3):
        written = time.monotonic()
        car.write_stale()
        until(lambda since=written: any(map(wheels_turn, car.since(since))), "the stale write to land")
        car.rest_after(written)
    server.send_signal(signal.SIGCONT)
    assert car.call and envelope(car.call.getresponse())["code"] in ("device", "stopped")
    answered = time.monotonic()
    status = server.cli("status")
    assert status["stopped"] and "stalled" in status["stop_reason"]
    assert server.cli("drive", "--speed", "30")["code"] == "stopped"
    assert not any(map(wheels_turn, car.since(answered)))

    # The guard lets go again, or it would zero each write of this drive.
    before = server.truth()["car"]["x"]
    assert car.patiently("drive", "--speed", "1", "--seconds", "1")["ok"]
    until(lambda: server.truth()["car"]["x"] > before + 0.1, "the car to drive again")


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_drive_ends_with_its_guard_and_a_new_guard_takes_over(car: StandIn, server: Server, fate: int) -> None:
    lost = guard_of(car)
    car.rest_after(car.interrupt_drive(lambda: os.kill(lost, fate)))
    assert car.call
    answer = envelope(car.call.getresponse())
    assert not answer["ok"] and server.cli("status")["stopped"], answer
    until(lambda: has_ended(lost) and car.guard(), "a new guard")
    car.rest_after(car.interrupt_drive(lambda: server.send_signal(signal.SIGKILL)))


def test_without_a_living_guard_the_car_does_not_drive(car: StandIn, server: Server) -> None:
    # The server keeps its connections, but no new guard can reach the HAT.
    guard = guard_of(car)
    (car.config.parent / "hat").rename(car.config.parent / "hidden")
    os.kill(guard, signal.SIGKILL)
    until(lambda: has_ended(guard), "the guard to die")

    def is_refused_for_that() -> bool:
        assert server.cli("reset")["ok"] and server.cli("go")["ok"]
        answer = envelope(server.post(tool_call("drive", {"speed": 30})))
        assert not answer["ok"]
        return "the guard, which stops the wheels if the server dies, is not running" in answer["error"]

    until(is_refused_for_that, "a refusal that names the guard")
    assert not any(map(wheels_turn, server.trace()))
