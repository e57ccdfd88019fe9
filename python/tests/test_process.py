"""The GIL, Ctrl-C, fork and memory."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zstencil
from conftest import SIZE, K, random_poses


def test_ctrl_c_stops_a_long_batch_and_the_renderer_lives_on(renderer, cube):
    poses = random_poses(1, 100_000)
    # This thread can only send its signal if the batch has released the GIL.
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        renderer.render(cube, K=K, poses={"part": poses}, size=(32, 32), outputs=["color"])
    assert time.monotonic() - started < 15
    assert renderer.render(cube, size=SIZE).depth.any()


def test_threads_may_share_a_renderer_or_have_their_own(renderer, cube):
    poses = random_poses(2, 24).reshape(6, 4, 4, 4)

    def render(job):
        own = zstencil.Renderer(validate=True) if job % 2 else renderer
        return own.render(cube, K=K, poses={"part": poses[job]}, size=SIZE).depth

    with ThreadPoolExecutor(3) as pool:
        found = np.concatenate(list(pool.map(render, range(6))))
    assert np.array_equal(found, renderer.render(cube, K=K, poses={"part": np.concatenate(poses)}, size=SIZE).depth)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_fork_an_old_renderer_is_an_error_and_a_new_one_works():
    def render(renderer):
        # Enough points for the library's parallel loops, whose threads a fork leaves behind.
        cloud = zstencil.Mesh(np.random.default_rng(3).uniform(-1, 1, (20_000, 3)))
        scene = zstencil.Scene({"object": [{"model": cloud}, {"shape": "torus", "scale": 4}]})
        return renderer.render(scene, K=K, extrinsics=random_poses(3, 4), size=SIZE, msaa=1).depth

    held = [zstencil.Renderer()]
    expected = render(held[0])

    def in_child():
        with pytest.raises(RuntimeError, match="before the process forked"):
            render(held[0])
        held.clear()
        assert np.array_equal(render(zstencil.Renderer()), expected)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0 and np.array_equal(render(held[0]), expected)


def test_a_large_arrays_memory_is_used_again_only_once_every_view_of_it_is_gone(cube):
    renderer = zstencil.Renderer()

    def render(seed):
        poses = {"part": random_poses(seed, 9)}
        return renderer.render(cube, K=K, poses=poses, size=(1024, 1024), outputs=["depth"]).depth

    for hold in (lambda it: it[4, :99].T), memoryview:
        first = render(1)
        address, held = first.ctypes.data, hold(first)
        expected, first = np.array(held), None
        second = render(2)
        assert second.ctypes.data != address and np.array_equal(held, expected)
        held = None
        third = render(2)
        assert third.ctypes.data == address and np.array_equal(third, second)
        second = third = None


def test_memory_stays_flat_over_many_calls(cube):
    """CALLS=100000 runs it for longer. The layer's own memory is left out."""
    renderer, poses, calls = zstencil.Renderer(), random_poses(4, 100), int(os.environ.get("CALLS", "5000"))

    def resident_after(count):
        for call in range(count):
            renderer.render(cube, K=K, poses={"part": poses[call % 100]}, size=SIZE, msaa=1)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    early = resident_after(1000)
    assert resident_after(calls) - early < 2 << 20
