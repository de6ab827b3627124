# Published on every change, and latched.
builtin_interfaces/Time stamp
bool stopped
string stop_reason       # empty unless stopped
string stop_source       # who stopped it; empty unless stopped
bool go
float64 go_seconds_left  # as of the stamp; 0 without GO, infinity for a GO with no expiry
