"""Rules that combine drivers, and the driver that applies them."""
