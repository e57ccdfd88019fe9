"""What the tests share. They run on a real driver with validation on."""

import numpy as np
import pytest
import zstencil

VERTICES = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
FACES = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
K = np.array([[60.0, 0, 30.2], [0, 70, 25.7], [0, 0, 1]])
SIZE = (64, 48)


def random_poses(seed, count):
    rng, poses = np.random.default_rng(seed), np.tile(np.eye(4), (count, 1, 1))
    rotations = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0]
    poses[:, :3, :3] = rotations * np.linalg.det(rotations)[:, None, None]
    poses[:, :3, 3] = rng.uniform([-0.4, -0.4, 2.5], [0.4, 0.4, 4], (count, 3))
    return poses


def cast_at_cube(pose, k=K, size=SIZE, side=1.0):
    """Depth and normals of a cube in the camera's frame, by the slab method."""
    columns, rows = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
    rays = np.stack([columns, rows, np.ones_like(rows)], -1) @ np.linalg.inv(k).T @ pose[:3, :3]
    origin = -pose[:3, 3] @ pose[:3, :3]
    planes = np.stack([(-side / 2 - origin) / rays, (side / 2 - origin) / rays])
    entries, hit = planes.min(0), planes.min(0).max(-1) < planes.max(0).min(-1)
    normals = np.eye(3)[entries.argmax(-1)] * -np.sign(rays) @ pose[:3, :3].T
    return entries.max(-1) * hit, normals * hit[..., None]


@pytest.fixture(scope="session")
def renderer():
    return zstencil.Renderer(validate=True)


@pytest.fixture(scope="session")
def cube():
    return zstencil.Scene({"object": [{"name": "part", "model": zstencil.Mesh(VERTICES, FACES)}]})
