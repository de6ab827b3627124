# A desk with things to pick up, stack and put away. The car's room is as in the default world.

blocks:
  - { id: 1, x_m: 0.225, y_m: 0.065, colour: red }
  - { id: 2, x_m: 0.225, y_m: -0.065, colour: pink }
  - { id: 3, x_m: 0.105, y_m: -0.165, colour: orange }

objects:
  - { name: cup, shape: cup, size_m: [0.08, 0.08, 0.05], x_m: 0.105, y_m: 0.18, colour: blue }
  - { name: ball, shape: ball, size_m: [0.028, 0.028, 0.028], x_m: 0.185, y_m: 0.13, colour: purple }
  - { name: cylinder, shape: cylinder, size_m: [0.025, 0.025, 0.035], x_m: 0.18, y_m: -0.13, colour: green }
