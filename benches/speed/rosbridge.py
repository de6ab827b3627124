"""A stand-in for rosbridge, which answers at once with no ROS behind it. Prints its port."""

import asyncio
import json

from websockets.asyncio.server import ServerConnection, serve

VALUES = {
    "/rosapi/get_ros_version": {"version": 2, "distro": "jazzy"},
    "/rosapi/nodes": {"nodes": ["/robot"]},
}


async def answer(client: ServerConnection) -> None:
    async for text in client:
        call = json.loads(text)
        reply = {"op": "service_response", "id": call["id"], "result": True, "values": VALUES[call["service"]]}
        await client.send(json.dumps(reply))


async def main() -> None:
    async with serve(answer, "127.0.0.1", 0, compression=None) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await server.serve_forever()


asyncio.run(main())
