image_width: 640
image_height: 480
camera_name: table
camera_matrix:
  rows: 3
  cols: 3
  data: [520.5, 0.0, 315.25, 0.0, 525.0, 244.0, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.3, 0.1, 0.002, -0.001, 0.0]
