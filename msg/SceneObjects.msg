# Every object that reins knows of, in the arm's base frame. The held one comes last.
std_msgs/Header header
SceneObject[] objects
