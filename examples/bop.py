"""Writes one scene of a BOP dataset: random poses of some models, with all their ground truth.

    python3 bop.py out/000000 20 obj_000001.ply obj_000002.ply

The models are in millimetres, as BOP has them, and get the obj_id 1, 2 and so on. It needs zstencil and Pillow.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import zstencil
from numpy.typing import NDArray
from PIL import Image

WIDTH, HEIGHT = 640, 480
K = np.array([[572.4, 0, 325.3], [0, 573.6, 242.0], [0, 0, 1]])
DEPTH_SCALE = 0.1  # millimetres in one step of a depth image


def random_pose(rng: np.random.Generator, diameter: float) -> NDArray[np.float64]:
    """From model to camera. Objects lie close enough to hide each other, and some reach out of the image."""
    rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    pose = np.eye(4)
    pose[:3, :3] = rotation * np.linalg.det(rotation)
    pose[:3, 3] = diameter * rng.uniform([-1.1, -0.8, 2], [1.1, 0.8, 3.5])
    return pose


def box(mask: NDArray[np.bool_], corner: tuple[int, int] = (0, 0)) -> list[int]:
    """x, y, width and height, measured from a corner as the BOP toolkit does; -1 for an empty mask."""
    rows, columns = np.nonzero(mask)
    if not len(rows):
        return [-1] * 4
    left, top = columns.min() - corner[0], rows.min() - corner[1]
    return [int(value) for value in (left, top, np.ptp(columns), np.ptp(rows))]


def save(path: Path, image: NDArray[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def write_scene(folder: Path, frames: int, models: list[str]) -> None:
    scene = zstencil.Scene({"object": [{"name": str(index), "model": path} for index, path in enumerate(models)]})
    renderer, rng = zstencil.Renderer(), np.random.default_rng(0)
    diameter = float(np.linalg.norm(np.subtract(*scene.bounds)))
    # BOP counts the pixels of an object that lie outside the image too, so those masks are three images wide.
    wide_k = K + [[0, 0, WIDTH], [0, 0, HEIGHT], [0, 0, 0]]
    tables: dict[str, dict[int, Any]] = {"scene_camera": {}, "scene_gt": {}, "scene_gt_info": {}}

    for frame in range(frames):
        # With K and no extrinsics the world is the camera's frame, so a pose is BOP's cam_R_m2c and cam_t_m2c.
        poses = {name: random_pose(rng, diameter) for name in scene.names}
        seen = renderer.render(scene, K=K, poses=poses, size=(WIDTH, HEIGHT), outputs=["color", "depth", "ids"])
        wide = renderer.render(scene, K=wide_k, poses=poses, size=(3 * WIDTH, 3 * HEIGHT), outputs=["amodal"])
        steps = np.rint(seen.depth / DEPTH_SCALE)
        if steps.max() > 65535:
            sys.exit("the models are too large for 16-bit depth images; raise DEPTH_SCALE")
        save(folder / f"rgb/{frame:06}.png", seen.color[..., :3])
        save(folder / f"depth/{frame:06}.png", steps.astype(np.uint16))
        tables["scene_camera"][frame] = {"cam_K": K.ravel().tolist(), "depth_scale": DEPTH_SCALE}
        truth, info = (tables[name].setdefault(frame, []) for name in ("scene_gt", "scene_gt_info"))

        for index, (pose, whole) in enumerate(zip(poses.values(), wide.amodal, strict=True)):
            visible = seen.ids == index + 1
            # Two sizes of image may round a pixel on an edge differently, and what is visible is in the mask.
            amodal = whole[HEIGHT:-HEIGHT, WIDTH:-WIDTH]
            amodal |= visible
            save(folder / f"mask/{frame:06}_{index:06}.png", amodal.astype(np.uint8) * 255)
            save(folder / f"mask_visib/{frame:06}_{index:06}.png", visible.astype(np.uint8) * 255)
            rotation, translation = pose[:3, :3].ravel().tolist(), pose[:3, 3].tolist()
            truth.append({"cam_R_m2c": rotation, "cam_t_m2c": translation, "obj_id": index + 1})
            info.append(
                {
                    "bbox_obj": box(whole, (WIDTH, HEIGHT)) if visible.any() else [-1] * 4,
                    "bbox_visib": box(visible),
                    "px_count_all": int(whole.sum()),
                    "px_count_valid": int((amodal & (steps > 0)).sum()),
                    "px_count_visib": int(visible.sum()),
                    "visib_fract": float(visible.sum() / max(whole.sum(), 1)),
                }
            )

    for name, table in tables.items():
        (folder / f"{name}.json").write_text(json.dumps(table, indent=1))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    write_scene(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
