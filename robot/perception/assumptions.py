"""What detection, tracking and prediction assume about walkers. The bundled agents were trained with these values."""

STRIDE = 0.5  # s between a tracker's detections, and between the steps of a forecast
WALKER_RADIUS = 0.22  # m
SLOWEST, FASTEST = 0.3, 0.8  # m/s
PERSONAL_SPACE = 1.2  # m from the robot's centre, within which a walker slows down and veers
