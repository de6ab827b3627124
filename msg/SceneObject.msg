# A thing that the arm avoids or holds, as reins believes it to be.
string name                 # as pick and place take it, such as "red-box" or "marker-1"
string colour               # one word; empty if no camera has seen it
int32 marker                # the id of the marker on its top, or -1
string shape                # box, cylinder, ball or cup
geometry_msgs/Pose pose     # the middle of the box around it
geometry_msgs/Vector3 size  # the sides of that box, along its own axes
string on                   # "table", or the object that it stands on or lies in; empty while it is held
float64 confidence          # how well this shape explains the picture, from 0 to 1
float64 height_error        # how much higher than it seems its top may be
bool held
