"""An rclpy node that plays the outside world."""

import gc
from collections.abc import Callable
from threading import Lock, Thread
from typing import Any

import rclpy
from harness import Server, until
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger

# The numbers of action_msgs/GoalStatus.
EXECUTING, SUCCEEDED, CANCELED, ABORTED = 2, 4, 5, 6
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def answer(future: Any) -> Any:
    until(future.done, "an answer over ROS")
    return future.result()


class Client(ActionClient):
    """rclpy sends a request before it notes it down, and drops an answer that comes in between."""

    noting = Lock()

    def ask(self, send: Callable[[], Any]) -> Any:
        with self.noting:
            return send()

    async def execute(self, taken_data: Any) -> None:
        with self.noting:
            await super().execute(taken_data)


class Goal:
    """A goal that has been sent, with the feedback that it has had."""

    def __init__(self, client: Client, goal: Any) -> None:
        self.feedback: list[Any] = []
        self.ask = client.ask
        self.sent = self.ask(
            lambda: client.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        )

    @property
    def handle(self) -> Any:
        return answer(self.sent)

    def cancel(self) -> None:
        assert answer(self.ask(self.handle.cancel_goal_async)).goals_canceling

    def ends(self, status: int) -> Any:
        """Waits for the result, which must come with this status."""
        assert self.handle.accepted
        ended = answer(self.ask(self.handle.get_result_async))
        assert ended.status == status, ended
        return ended.result


class Peer:
    """A node in a server's namespace, which spins on a thread of its own."""

    def __init__(self, server: Server) -> None:
        # An earlier test's node stays in DDS until it is collected.
        gc.collect()
        self.context = rclpy.Context()
        self.context.init()
        self.node = rclpy.create_node(
            "peer", namespace=server.namespace, context=self.context, start_parameter_services=False
        )
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.made: dict[str, Any] = {}
        self.spinning = True
        self.thread = Thread(target=self.spin)
        self.thread.start()

    def spin(self) -> None:
        while self.spinning:
            self.executor.spin_once(timeout_sec=0.1)

    def close(self) -> None:
        self.spinning = False
        self.thread.join()
        self.node.destroy_node()
        self.context.shutdown()

    def once(self, name: str, make: Callable[[], Any], is_ready: Callable[[Any], bool]) -> Any:
        if name not in self.made:
            self.made[name] = make()
            until(lambda: is_ready(self.made[name]), name)
        return self.made[name]

    def action(self, kind: Any, name: str) -> Client:
        return self.once(name, lambda: Client(self.node, kind, name), Client.server_is_ready)

    def send(self, kind: Any, name: str, **fields: Any) -> Goal:
        return Goal(self.action(kind, name), kind.Goal(**fields))

    def service(self, kind: Any, name: str) -> Any:
        return self.once(name, lambda: self.node.create_client(kind, name), lambda client: client.service_is_ready())

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        return answer(self.service(kind, name).call_async(kind.Request(**fields)))

    def trigger(self, name: str) -> Any:
        return self.call(Trigger, name)

    def publisher(self, kind: Any, topic: str, qos: QoSProfile | int = 10) -> Any:
        return self.once(
            topic, lambda: self.node.create_publisher(kind, topic, qos), lambda made: made.get_subscription_count() > 0
        )

    def listen(self, kind: Any, topic: str, qos: QoSProfile | int = 100) -> list[Any]:
        """A list that grows with each message."""
        heard: list[Any] = []
        subscription = self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        until(lambda: subscription.get_publisher_count() > 0, f"a publisher on {topic}")
        return heard

    def services(self, node: str = "reins") -> set[str]:
        """A node's services, relative to the namespace."""
        namespace = self.node.get_namespace()
        until(lambda: (node, namespace) in self.node.get_node_names_and_namespaces(), f"the node {node}")
        listed = self.node.get_service_names_and_types_by_node(node, namespace)
        return {name.removeprefix(f"{namespace}/") for name, _ in listed}
