import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from confined import Confined
from harness import Server
from physics import PhysicsDesk
from providers import Provider, give_only_our_key
from stand_in import StandIn

if TYPE_CHECKING:
    from ros_peer import Peer

# Fast DDS's shared memory reaches out of a network namespace, and holds up every send while it meets a new process.
if "fastrtps" in os.environ.get("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp"):
    os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).parents[2] / "config/fastdds-localhost.xml")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"


@pytest.fixture
def servers(tmp_path: Path) -> Iterator[Callable[[], Server]]:
    """Makes servers that have not been started, and ends them after the test."""
    made: list[Server] = []

    def make() -> Server:
        folder = tmp_path / f"server{len(made)}"
        folder.mkdir()
        made.append(Server(folder))
        return made[-1]

    yield make
    for each in made:
        each.end()


@pytest.fixture
def server(servers: Callable[[], Server]) -> Server:
    return servers()


@pytest.fixture
def confined(tmp_path: Path) -> Iterator[Confined]:
    made = Confined(tmp_path)
    yield made
    made.close()


@pytest.fixture
def stand_in(server: Server) -> Iterator[Callable[..., StandIn]]:
    """Starts `reins sim` for the test's server, given a config's name, a world's text and settings."""
    made: list[StandIn] = []

    def make(*arguments: str) -> StandIn:
        made.append(StandIn(server, *arguments))
        return made[-1]

    yield make
    for each in made:
        each.end()


@pytest.fixture
def physics(server: Server) -> Iterator[Callable[..., PhysicsDesk]]:
    """Starts the physics arm for the test's server, given a scene."""
    made: list[PhysicsDesk] = []

    def make(*arguments: Any, **options: Any) -> PhysicsDesk:
        made.append(PhysicsDesk(server, *arguments, **options))
        return made[-1]

    yield make
    for each in made:
        each.end()


@pytest.fixture
def peers() -> Iterator[Callable[[Server], "Peer"]]:
    """Makes rclpy nodes, each in a server's namespace."""
    from ros_peer import Peer  # Only a build with ROS has rclpy.

    made: list[Peer] = []

    def make(server: Server) -> Peer:
        made.append(Peer(server))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def peer(peers: Callable[[Server], "Peer"], server: Server) -> "Peer":
    return peers(server)


@pytest.fixture(params=["anthropic", "openai", "responses"])
def provider(request: pytest.FixtureRequest, server: Server) -> Iterator[Provider]:
    give_only_our_key(server)
    made = Provider(request.param)
    yield made
    made.close()
