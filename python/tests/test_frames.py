"""The arrays that come back."""

import json

import numpy as np
import pytest
import zstencil
from conftest import FACES, SIZE, VERTICES, K, cast_at_cube, random_poses

EVERY = ["color", "depth", "ids", "stencil", "normals", "amodal"]


def test_depth_normals_and_masks_are_what_rays_find(renderer, cube):
    poses = random_poses(1, 20)
    frames = renderer.render(cube, K=K, poses={"part": poses}, size=SIZE, outputs=EVERY)
    depth, normals = map(np.array, zip(*map(cast_at_cube, poses), strict=True))
    # A pixel whose centre lies within 1/256 of a pixel of an edge may fall either way.
    assert (np.abs(frames.depth - depth) > 1e-3 * depth).sum() <= 10
    assert (np.abs(frames.normals - normals).max(-1) > 1e-4).sum() <= 15
    assert np.array_equal(frames.ids == 1, frames.depth > 0)
    assert np.array_equal(frames.amodal[:, 0], frames.depth > 0)


def test_arrays_have_a_leading_axis_only_if_an_argument_has_one(renderer, cube):
    pose = random_poses(2, 1)[0]
    for leading, arguments in [
        ((), {"K": K, "extrinsics": pose}),
        ((), {"cameras": {"eye": [0, 0, 3]}}),
        ((), {}),
        ((1,), {"K": K[None], "extrinsics": pose}),
        ((3,), {"K": K[None], "extrinsics": [pose[:3]] * 3}),
        ((2,), {"cameras": [{"eye": (0, 0, 3)}, {"eye": np.ones(3), "fov": None}]}),
        ((0,), {"K": K, "poses": {"part": np.zeros((0, 4, 4))}}),
    ]:
        frames = renderer.render(cube, size=SIZE, outputs=EVERY, **arguments)
        found = {name: (getattr(frames, name).shape, getattr(frames, name).dtype) for name in EVERY}
        assert found == {
            "color": ((*leading, 48, 64, 4), np.uint8),
            "depth": ((*leading, 48, 64), np.float32),
            "ids": ((*leading, 48, 64), np.uint32),
            "stencil": ((*leading, 48, 64), np.uint8),
            "normals": ((*leading, 48, 64, 3), np.float32),
            "amodal": ((*leading, 1, 48, 64), bool),
        }
    frames = renderer.render(cube)
    assert frames.color.shape == (720, 1280, 4) and frames.depth.flags.owndata and frames.ids is None


def test_moving_the_camera_is_moving_the_object(renderer, cube):
    poses = random_poses(3, 4)
    moved = renderer.render(cube, K=K, poses={"part": poses}, size=SIZE, msaa=1)
    watched = renderer.render(cube, K=K, extrinsics=poses, size=SIZE, msaa=1)
    assert np.allclose(moved.depth, watched.depth, rtol=1e-4)
    assert np.abs(moved.color.astype(int) - watched.color).max() <= 1


def unaligned(array):
    return np.frombuffer(b"-" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        unaligned,
        np.ndarray.tolist,
        lambda array: np.repeat(array[..., ::-1], 2, -1)[..., ::-2],
        lambda array: array.astype(array.dtype.newbyteorder()),
        lambda array: array.astype(np.float16),
        lambda array: array.astype(np.longdouble),
    ],
)
def test_any_layout_and_type_gives_the_same_frame(renderer, layout):
    pose, k = np.array([[[0, 1, 0, 0.25], [-1, 0, 0, 0.75], [0, 0, 1, 3], [0, 0, 0, 1]]]), K.round()

    def render(given):
        mesh = zstencil.Mesh(given(VERTICES), given(FACES))
        scene = zstencil.Scene({"object": [{"name": "part", "model": mesh, "scale": given(np.array([1.0, 2, 1]))}]})
        return renderer.render(scene, K=given(k), poses={"part": given(pose)}, size=SIZE).depth

    assert np.array_equal(render(layout), expected := render(np.array)) and expected.any()


def facing(renderer, mesh, **arguments):
    """The frame of an unlit mesh in the xy plane that fills the image, with y up."""
    scene = zstencil.Scene({"background": "#000000", "object": [{"model": mesh, "unlit": True}]})
    camera = {"eye": [0, 0, 1], "target": [0, 0, 0], "height": 1}
    return renderer.render(scene, cameras=camera, size=(40, 40), msaa=1, **arguments)


def test_colours_are_srgb_and_a_textures_first_row_is_at_v_1(renderer):
    uv = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    square = np.column_stack([uv - 0.5, np.zeros(4)]), [[0, 1, 2], [0, 2, 3]]
    for colors in np.full((4, 3), [200, 100, 0], np.uint8), np.full((4, 4), [200 / 255, 100 / 255, 0, 1]):
        assert facing(renderer, zstencil.Mesh(*square, colors=colors)).color[20, 20].tolist() == [200, 100, 0, 255]
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[:4, :4] = 255, 0, 0
    red = facing(renderer, zstencil.Mesh(*square, uv=uv, texture=texture)).color[10::20, 10::20, 0]
    assert red.tolist() == [[255, 0], [0, 0]]


def test_vertices_alone_are_a_point_cloud(renderer):
    grid = np.mgrid[-0.6:0.6:30j, -0.6:0.6:30j, 0:0:1j].reshape(3, -1).T
    frames = facing(renderer, zstencil.Mesh(grid), outputs=["depth", "normals"])
    assert np.allclose(frames.depth, 1) and np.allclose(frames.normals, [0, 0, 1], atol=1e-4)


def test_vertices_far_from_the_origin_keep_their_detail(renderer):
    scene = zstencil.Scene({"object": [{"model": zstencil.Mesh(VERTICES * 0.01 + 5e6, FACES)}]})
    camera = {"eye": [5e6, 5e6, 5e6 + 0.1], "target": [5e6] * 3}
    assert renderer.render(scene, cameras=camera, size=SIZE).depth[24, 32] == pytest.approx(0.095, abs=1e-6)


def test_a_scene_comes_from_a_file_a_model_or_a_name_and_cameras_from_a_file(renderer, tmp_path):
    (tmp_path / "t.obj").write_text("v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n")
    (tmp_path / "s.toml").write_text("object = [{ name = 'model', model = 't.obj' }]")
    camera = {"extrinsics": np.eye(4).tolist(), "size": [6, 4]}
    (tmp_path / "c.json").write_text(json.dumps([camera] * 2))
    ahead = np.eye(4) + np.eye(4, k=1) * [0, 0, 0, 2]
    for source in tmp_path / "t.obj", str(tmp_path / "s.toml"):
        frames = renderer.render(zstencil.Scene(source), cameras=tmp_path / "c.json", poses={"model": ahead})
        assert frames.depth.shape == (2, 4, 6) and np.allclose(frames.depth, 2)
    assert "stage" in zstencil.Scene("showcase").names


def test_hidden_objects_keep_their_ids(renderer):
    boxes = [{"name": name, "shape": "box", "position": [0, 0, z]} for name, z in [("near", 2), ("far", 4)]]
    scene = zstencil.Scene({"object": boxes})
    frames = renderer.render(scene, K=K, hide=["near"], size=SIZE, outputs=["ids", "amodal"])
    assert scene.names == ["near", "far"] and frames.ids.max() == 2 and not frames.amodal[0].any()


def test_warnings_are_pythons_own(renderer, cube):
    behind = np.eye(4) + np.eye(4, k=1) * [0, 0, 0, -3]
    with pytest.warns(UserWarning, match="nothing shows in frame 1; `extrinsics` is OpenCV's"):
        renderer.render(cube, K=K, extrinsics=[np.linalg.inv(behind), behind], size=SIZE)
    glass = zstencil.Scene({"object": [{"name": "pane", "shape": "box", "color": "#ffffff80"}]})
    with pytest.warns(UserWarning, match='translucent: "pane"'):
        renderer.render(glass, size=SIZE)
    assert renderer.render(glass, size=SIZE, alpha_cutoff=0.5).depth.any()
