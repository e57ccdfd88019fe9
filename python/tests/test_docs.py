"""The example and the manual run as they are written."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from conftest import FACES, VERTICES, cast_at_cube
from PIL import Image

ROOT = Path(__file__).parents[2]


def write_cube(path, side):
    lines = [f"v {x} {y} {z}" for x, y, z in VERTICES * side] + [f"f {a} {b} {c}" for a, b, c in FACES + 1]
    path.write_text("\n".join(lines))
    return path


def test_the_bop_scene_is_what_rays_find_from_its_own_tables(tmp_path):
    sides, out = [100, 80, 60], tmp_path / "000000"
    models = [write_cube(tmp_path / f"{side}.obj", side) for side in sides]
    subprocess.run([sys.executable, ROOT / "examples/bop.py", out, "4", *models], check=True)
    cameras, truths, infos = (json.loads((out / f"scene_{it}.json").read_text()) for it in ("camera", "gt", "gt_info"))
    fractions = []
    for frame in range(4):
        camera, depths = cameras[str(frame)], []
        k = np.reshape(camera["cam_K"], (3, 3))
        for truth in truths[str(frame)]:
            pose = np.column_stack([np.reshape(truth["cam_R_m2c"], (3, 3)), truth["cam_t_m2c"]])
            depths.append(cast_at_cube(pose, k, (640, 480), sides[truth["obj_id"] - 1])[0])
        nearest = np.where(depths, depths, np.inf).min(0)
        depth = np.array(Image.open(out / f"depth/{frame:06}.png")) * camera["depth_scale"]
        assert (np.abs(depth - np.nan_to_num(nearest, posinf=0)) > 0.2).sum() < 20
        assert np.array(Image.open(out / f"rgb/{frame:06}.png")).shape == (480, 640, 3)
        for index, (own, info) in enumerate(zip(depths, infos[str(frame)], strict=True)):
            name = f"{frame:06}_{index:06}.png"
            amodal, visible = (np.array(Image.open(out / it / name)) == 255 for it in ("mask", "mask_visib"))
            assert (amodal != (own > 0)).sum() < 10 and (visible != (own == nearest)).sum() < 10
            assert info["px_count_visib"] == visible.sum() <= info["px_count_valid"] <= info["px_count_all"]
            if visible.any():
                left, top, width, height = info["bbox_visib"]
                assert visible[top : top + height + 1, left : left + width + 1].sum() == visible.sum()
            fractions.append(info["visib_fract"])
    assert min(fractions) < 0.9 and max(fractions) == 1


def test_the_manuals_code_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    write_cube(tmp_path / "part.obj", 1)
    assert blocks
    subprocess.run([sys.executable, "-W", "error", "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
