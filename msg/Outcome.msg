# How a command ended. A refused goal is accepted and at once aborted with one of these,
# because ROS cannot attach a reason to a rejection.
bool ok
string code     # empty when ok; otherwise such as "no_go" or "collision"
string message  # what happened, or what was wrong and what to do next
