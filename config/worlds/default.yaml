# The world that the simulator uses when none is named. docs/concepts/simulator.md lists every key.
# A key that a world leaves out is as it is here.

# On the table, in the arm's base frame.
blocks:
  - { id: 1, x_m: 0.2, y_m: 0.0, size_m: 0.03 }

# In the room's frame. The car starts at its origin, facing along x, with its nose 1.5 m from a wall.
walls:
  - { from_m: [1.65, -1.65], to_m: [1.65, 1.65] }
  - { from_m: [1.65, 1.65], to_m: [-1.65, 1.65] }
  - { from_m: [-1.65, 1.65], to_m: [-1.65, -1.65] }
  - { from_m: [-1.65, -1.65], to_m: [1.65, -1.65] }
