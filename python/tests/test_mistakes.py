"""Bad input is a ValueError that names its argument."""

import random

import numpy as np
import pytest
import zstencil
from conftest import FACES, SIZE, VERTICES, K

NAN_POSE = np.where(np.eye(4, k=3), np.nan, np.eye(4))
LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"K": np.eye(4)}, r"K must have the shape \(3, 3\) or \(N, 3, 3\), and has \(4, 4\)"),
        ({"K": K.T}, r"K must be \[\[fx, 0, cx\]"),
        ({"K": "K"}, "K must be an array of numbers"),
        ({"K": [[1, 2, 3], [4]]}, "K must be an array of numbers"),
        ({"extrinsics": NAN_POSE}, r"extrinsics\[0\] holds NaN"),
        ({"extrinsics": np.diag([2, 1, 1, 1])}, "scaled, sheared or mirrored by `extrinsics`"),
        ({"poses": {"part": [np.eye(4), NAN_POSE]}}, r'poses\["part"\]\[1\] holds NaN'),
        ({"poses": {"prat": np.eye(4)}}, 'did you mean "part"'),
        ({"poses": np.eye(4)}, "poses must be a dict"),
        ({"K": [K] * 2, "poses": {"part": [np.eye(4)] * 3}}, "is for 3 frames, but K for 2"),
        ({"K": K, "cameras": [{}]}, "either cameras, or K"),
        ({"cameras": [{"fow": 3}]}, r'cameras\[0\].*did you mean "fov"'),
        ({"cameras": [{"size": [2, 2]}, {}], "size": None}, "differ in size"),
        ({"size": (0, 4)}, "size must be"),
        ({"size": (-1, 4)}, r"size\[0\]"),
        ({"size": (10**6, 10**6)}, "choose a size"),
        ({"msaa": 3}, "msaa must be"),
        ({"outputs": ["dept"]}, r'outputs\[0\].*did you mean "depth"'),
        ({"hide": "part"}, "hide"),
        ({"alpha_cutoff": 2}, "alpha_cutoff"),
    ],
)
def test_render(renderer, cube, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        renderer.render(cube, **{"size": SIZE} | arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"vertices": VERTICES[:, :2]}, r"vertices must have the shape \(N, 3\)"),
        ({"vertices": np.where(VERTICES > 0, np.inf, 0)}, r"vertices\[1\] holds inf"),
        ({"vertices": VERTICES * 1e30}, "vertices"),
        ({"faces": FACES + 1}, r"faces\[1\].*from 0 to 7"),
        ({"faces": FACES - 1}, r"faces\[0\]"),
        ({"normals": VERTICES[:4]}, r"normals must have the shape \(8, 3\)"),
        ({"colors": np.full((8, 3), 255.0)}, "colors must hold integers from 0 to 255, or floats"),
        ({"colors": np.full((8, 3), np.nan)}, "colors must hold"),
        ({"texture": np.zeros((2, 2, 3))}, "texture needs uv"),
        ({"texture": np.zeros((2, 2)), "uv": VERTICES[:, :2]}, "texture must have the shape"),
    ],
)
def test_mesh(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        zstencil.Mesh(**{"vertices": VERTICES, "faces": FACES} | arguments)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("nowhere.toml", "nowhere.toml: cannot be read"),
        (3, "source is a int"),
        ({"object": [{"shape": "box", "colour": "#fff"}]}, r'object\[0\].*did you mean "color"'),
        ({"object": [{"shape": "box", "position": [0, np.nan, 0]}]}, r"object\[0\].position\[1\] is nan"),
        ({"object": [{"shape": "box", "mirror": 0.5}]}, "is not flat, which `mirror` needs"),
        ({"object": [{"shape": "box", "texture": zstencil.Mesh(VERTICES)}]}, "a Mesh can only be"),
        ({"object": LOOP}, "nested too deeply"),
    ],
)
def test_scene(source, cause):
    with pytest.raises(ValueError, match=cause):
        zstencil.Scene(source)


def test_a_device_that_is_not_there():
    with pytest.raises(ValueError, match='there is no device "abacus"'):
        zstencil.Renderer(device="abacus")


@pytest.mark.filterwarnings("ignore")
def test_no_argument_makes_anything_panic(renderer, cube):
    odd = [0, -1, 1e300, 10**30, True, "", "\0", "\ud800", b"x", [], [[]], {}, {1: 2}, object(), LOOP, np.float32(2)]
    odd += [np.zeros(shape) for shape in [(), (0,), (0, 3), (3, 0), (3, 3), (4, 4), (0, 4, 4), (0, 0, 3), (8, 3)]]
    odd += [np.eye(3) * 1e-300, np.eye(4) * 1e300, np.eye(3, dtype=complex), np.ones((8, 2)), K, SIZE, FACES]
    dice, refused = random.Random(1), 0
    calls = [
        (lambda **it: zstencil.Mesh(**{"vertices": VERTICES} | it), "vertices faces normals colors uv texture"),
        (lambda **it: zstencil.Scene({"object": [{"shape": "box"} | it]}), "scale pose color model section name"),
        (lambda **it: renderer.render(cube, **{"size": SIZE} | it), "K extrinsics cameras hide msaa outputs"),
        (lambda **it: renderer.render(cube, size=SIZE, poses=it), "part other"),
    ]
    for call, names in calls * 400:
        try:
            call(**{name: dice.choice(odd) for name in dice.choices(names.split(), k=2)})
        except ValueError:
            refused += 1
    assert refused > 1200
