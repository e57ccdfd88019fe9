"""Exact colour, depth, normals and masks from Vulkan, as NumPy arrays."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Frames", "Mesh", "Renderer", "Scene"]

_Path: TypeAlias = str | PathLike[str]
_Table: TypeAlias = Mapping[str, Any]
_Point: TypeAlias = tuple[float, float, float]
_Output: TypeAlias = Literal["color", "depth", "ids", "stencil", "normals", "amodal"]

@final
class Mesh:
    """Triangles, or with no faces a point cloud, that can be an object's "model". The arrays are copied."""

    def __new__(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uv: ArrayLike | None = None,
        texture: ArrayLike | _Path | None = None,
    ) -> Mesh: ...

@final
class Scene:
    """A scene file, a model, a built-in scene's name, or a dict with the keys of a scene file."""

    def __new__(cls, source: _Path | _Table) -> Scene: ...
    @property
    def names(self) -> list[str]:
        """What each id stands for: names[0] has id 1, and layer 0 of the amodal masks."""
    @property
    def bounds(self) -> tuple[_Point, _Point]:
        """The lowest and the highest corner of the box around everything, in world space."""

# `| Any` lets a caller use an array that it asked for with no test for None, as typeshed does for `re.Match.group`.
@final
class Frames:
    """The arrays that were asked for; the others are None. Each has a leading axis N if an argument had one."""

    @property
    def color(self) -> NDArray[np.uint8] | Any:
        """(H, W, 4): sRGB and alpha."""
    @property
    def depth(self) -> NDArray[np.float32] | Any:
        """(H, W): the distance along the view axis, or 0 for nothing."""
    @property
    def ids(self) -> NDArray[np.uint32] | Any:
        """(H, W): each object's number from 1, or 0 for nothing."""
    @property
    def stencil(self) -> NDArray[np.uint8] | Any:
        """(H, W): the stencil buffer."""
    @property
    def normals(self) -> NDArray[np.float32] | Any:
        """(H, W, 3): unit normals in world space, or 0 for nothing."""
    @property
    def amodal(self) -> NDArray[np.bool_] | Any:
        """(ids, H, W): where each object would show if nothing hid it."""

@final
class Renderer:
    """A Vulkan device, which keeps its pipelines and meshes from call to call."""

    def __new__(cls, *, device: str | int | None = None, validate: bool = False) -> Renderer: ...
    @property
    def device(self) -> str:
        """The device's name."""
    def render(
        self,
        scene: Scene,
        *,
        K: ArrayLike | None = None,
        extrinsics: ArrayLike | None = None,
        cameras: _Table | Sequence[_Table] | _Path | None = None,
        poses: Mapping[str, ArrayLike] | None = None,
        hide: Sequence[str] | None = None,
        size: Sequence[int] | None = None,
        msaa: int | None = None,
        outputs: Sequence[_Output] | None = None,
        alpha_cutoff: float | None = None,
    ) -> Frames:
        """Renders one frame, or N if K, extrinsics, cameras or a pose has a leading axis of N.

        The defaults are the scene's camera, (1280, 720), 4x MSAA, colour and depth, and a cutoff of 0.99.
        """
