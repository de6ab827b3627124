"""Runs ros-mcp as its own command does, but against the rosbridge on a given port: peer.py PORT ARGUMENT..."""

import sys

from ros_mcp.main import main, ws_manager
from ros_mcp.utils.rosapi_types import detect_rosapi_types

# What its tool connect_to_robot does, less a ping.
ws_manager.set_ip("127.0.0.1", int(sys.argv.pop(1)))
detect_rosapi_types(ws_manager)
main()
