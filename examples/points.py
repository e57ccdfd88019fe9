"""Turns depth and saved cameras into points in world space.

    zstencil render part.glb --orbit 8 --depth depth%d.npy --save-cameras cameras.json
    python3 points.py cameras.json depth%d.npy points.npy
"""

import json
import sys

import numpy as np

cameras, pattern, output = sys.argv[1:]
points = []
with open(cameras) as file:
    for frame, camera in enumerate(json.load(file)):
        depth = np.load(pattern % frame).astype(float)
        row, column = np.nonzero(depth)
        z, k, pose = depth[row, column], camera["intrinsics"], np.array(camera["pose"])
        # The camera looks along -z with y up, and rows count downward.
        eye = np.stack([(column - k["cx"]) / k["fx"] * z, (k["cy"] - row) / k["fy"] * z, -z], axis=1)
        points.append(eye @ pose[:3, :3].T + pose[:3, 3])
np.save(output, np.concatenate(points))
