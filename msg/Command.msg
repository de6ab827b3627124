# Every command appears twice under one id: when it arrives, and when it ends.
builtin_interfaces/Time stamp
uint64 id
string source    # mcp, cli, ros_action, ros_service, ros_topic, console, ...
string client    # the caller's own name, or the topic
string name      # such as "drive" or "stop"
bool ended
Outcome outcome  # meaningful once ended
string record    # the whole event as JSON, in SI units, as the audit log has it
