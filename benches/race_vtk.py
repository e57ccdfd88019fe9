#!/usr/bin/env python3
"""Races zstencil against VTK: the same mesh, cameras and size, with colour and depth read back in every frame.

usage: race_vtk.py [ZSTENCIL]     It needs `pip install vtk numpy`, and Mesa's EGL to run without a display.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from vtkmodules import vtkRenderingCore as core
from vtkmodules.vtkCommonCore import vtkFloatArray, vtkUnsignedCharArray
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkRenderingOpenGL2 import vtkEGLRenderWindow

WIDTH, HEIGHT, FOV, NEAR, FAR = 1280, 720, 40, 0.1, 20
ROUNDS = 3
EYES = [[3 * np.sin(angle), 2, 3 * np.cos(angle)] for angle in np.linspace(0, 6, 16)]
# Each race's samples in a pixel, and the keys of its object in zstencil.
RACES = {"plain": (1, ""), "4x MSAA": (4, ""), "wireframe": (1, "lines = {}"), "glass": (1, "color = '#e7e7e780'")}


def ring(side: int) -> NDArray[np.float64]:
    """The corners of the `4 * side * side` triangles of a bumpy ring."""
    u, v = np.meshgrid(*(np.arange(count) * 2 * np.pi / count for count in (2 * side, side)), indexing="ij")
    tube = 0.35 + 0.02 * np.sin(9 * u + 4 * v)
    reach = 1 + tube * np.cos(v)
    a = np.stack([reach * np.cos(u), tube * np.sin(v) + 0.2 * np.sin(3 * u), reach * np.sin(u)], axis=-1)
    b, c, d = (np.roll(a, shift, axis=(0, 1)) for shift in [(0, -1), (-1, -1), (-1, 0)])
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def write_stl(path: Path, corners: NDArray[np.float64]) -> None:
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = corners
    path.write_bytes(bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


def time_zstencil(program: str, model: Path, race: str) -> float:
    samples, keys = RACES[race]
    scene, cameras = model.with_name("scene.toml"), model.with_name("cameras.json")
    scene.write_text(f"[[object]]\nmodel = '{model.name}'\n{keys}")
    lens = {"target": [0, 0, 0], "fov": FOV, "near": NEAR, "far": FAR}
    cameras.write_text(json.dumps([{"eye": eye, **lens} for eye in EYES]))
    flags = ["--cameras", str(cameras), "--size", f"{WIDTH}x{HEIGHT}", "--msaa", str(samples), "--json"]
    return float(json.loads(subprocess.check_output([program, "bench", str(scene), *flags]))["ms_per_frame"])


def time_vtk(model: Path, race: str) -> float:
    samples, is_glass = RACES[race][0], race == "glass"
    window = vtkEGLRenderWindow(off_screen_rendering=True, size=(WIDTH, HEIGHT))
    window.SetMultiSamples(samples if samples > 1 else 0)
    window.SwapBuffersOff()
    # Peeling until no layer is left gives the exact order, as zstencil does.
    renderer = core.vtkRenderer(use_depth_peeling=is_glass, maximum_number_of_peels=100, occlusion_ratio=0)
    window.AddRenderer(renderer)
    mapper = core.vtkPolyDataMapper()
    vtkSTLReader(file_name=str(model)) >> vtkPolyDataNormals() >> mapper
    look = core.vtkProperty(opacity=0.5 if is_glass else 1, backface_culling=not is_glass)
    look.SetEdgeVisibility(race == "wireframe")
    renderer.AddActor(core.vtkActor(mapper=mapper, property=look))

    camera, color, depth, times = renderer.GetActiveCamera(), vtkUnsignedCharArray(), vtkFloatArray(), []
    for eye in EYES[:3] + EYES:
        start = time.perf_counter()
        camera.position, camera.view_angle, camera.clipping_range = eye, FOV, (NEAR, FAR)
        window.Render()
        window.GetRGBACharPixelData(0, 0, WIDTH - 1, HEIGHT - 1, 0, color, 0)
        window.GetZbufferData(0, 0, WIDTH - 1, HEIGHT - 1, depth)
        times.append(1000 * (time.perf_counter() - start))
    # The first frames upload the mesh and compile shaders.
    return statistics.mean(times[3:])


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "zstencil"
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "ring.stl")
        for side, races in [(130, list(RACES)), (500, ["plain"])]:
            write_stl(model, ring(side))
            for race in races:
                pairs = [(time_zstencil(program, model, race), time_vtk(model, race)) for _ in range(ROUNDS)]
                ours, theirs = np.median(pairs, axis=0)
                ratio = statistics.median(vtk / zstencil for zstencil, vtk in pairs)
                title = f"{race}, {4 * side * side:,} triangles"
                print(f"{title:32} zstencil {ours:6.1f} ms   VTK {theirs:6.1f} ms   {ratio:4.1f} times", flush=True)


if __name__ == "__main__":
    main()
