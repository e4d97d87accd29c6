"""What the Gymnasium environments render."""

import numpy as np
import pygame

from simulator import drawing
from simulator.simulation import Simulation

SIZE = (640, 480)
FRAMES_A_SECOND = 10


class Viewer:
    """Shows one robot of a simulation, in a window or as an array."""

    def __init__(self, in_window: bool) -> None:
        self._window = pygame.Window("QuorumNav", SIZE) if in_window else None
        self._clock = pygame.Clock()

    def show(self, simulation: Simulation, robot: int) -> np.ndarray | None:
        world = simulation.layout(robot).world
        camera = drawing.Camera.fitting(world.bounds, SIZE)
        surface = drawing.render_world(world, camera)
        drawing.draw_simulation(surface, camera, simulation, robot)
        return self.present(surface)

    def blank(self) -> pygame.Surface:
        return pygame.Surface(SIZE, depth=32)

    def present(self, surface: pygame.Surface) -> np.ndarray | None:
        """(height, width, 3) uint8, or None when it went to the window."""
        if self._window is None:
            return pygame.surfarray.array3d(surface).transpose(1, 0, 2).copy()
        pygame.event.pump()
        self._window.get_surface().blit(surface)
        self._window.flip()
        self._clock.tick(FRAMES_A_SECOND)
        return None

    def close(self) -> None:
        if self._window:
            self._window.destroy()
