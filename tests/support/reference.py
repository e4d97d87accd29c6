"""Plain float64 geometry, against which the kernels are checked."""

import numpy as np


def scan(world, pose, lidar, segments=None):
    """Every beam against every obstacle."""
    mount = complex(*lidar.pose[:2]) * np.exp(1j * pose[2])
    pose = np.add(pose, (mount.real, mount.imag, lidar.pose[2]))
    angles = pose[2] + lidar.angles
    dx, dy = np.cos(angles)[:, None], np.sin(angles)[:, None]
    x1, y1, x2, y2 = ((world.segments if segments is None else segments) - np.tile(pose[:2], 2)).T
    ex, ey = x2 - x1, y2 - y1
    with np.errstate(all="ignore"):
        cross = dx * ey - dy * ex
        along, share = (x1 * ey - y1 * ex) / cross, (x1 * dy - y1 * dx) / cross
        walls = np.where(
            (np.abs(cross) > 1e-12) & (along >= 0) & (share >= -1e-12) & (share <= 1 + 1e-12), along, np.inf
        )
        for x, y in ((x1, y1), (x2, y2)):  # a beam along a wall stops at its end
            walls = np.minimum(
                walls, np.where((np.abs(x * dy - y * dx) < 1e-12) & (x * dx + y * dy > 0), x * dx + y * dy, np.inf)
            )
        cx, cy, radius = (world.circles - (*pose[:2], 0)).T
        near = cx * dx + cy * dy - np.sqrt(radius**2 - (cx * dy - cy * dx) ** 2)
    nearest = np.minimum(walls.min(axis=1), np.where(near > 0, near, np.inf).min(axis=1, initial=np.inf))
    return nearest.clip(lidar.min_range, lidar.max_range)


def clearance(world, points):
    """(K,) the distance from each point to the nearest obstacle."""
    points = np.asarray(points)[:, None, :2]
    start, along = world.segments[:, :2], world.segments[:, 2:] - world.segments[:, :2]
    share = (((points - start) * along).sum(axis=2) / (along**2).sum(axis=1)).clip(0, 1)
    walls = np.linalg.norm(start + share[..., None] * along - points, axis=2).min(axis=1)
    circles = np.linalg.norm(world.circles[:, :2] - points, axis=2) - world.circles[:, 2]
    return np.minimum(walls, circles.min(axis=1, initial=np.inf))


def arc(pose, speed, turn_rate, seconds):
    """(K, 2) points at the given times, by the textbook formula."""
    x, y, heading = pose
    if turn_rate == 0:
        return np.column_stack([x + speed * seconds * np.cos(heading), y + speed * seconds * np.sin(heading)])
    radius, angles = speed / turn_rate, heading + turn_rate * seconds
    return np.column_stack(
        [x + radius * (np.sin(angles) - np.sin(heading)), y - radius * (np.cos(angles) - np.cos(heading))]
    )


def free_poses(world, count, rng, room=0.2):
    left, bottom, right, top = world.bounds
    poses = []
    while len(poses) < count:
        pose = rng.uniform((left, bottom, -np.pi), (right, top, np.pi))
        if not world.is_solid(*pose[:2]) and clearance(world, [pose])[0] > room:
            poses.append(pose)
    return np.array(poses)
