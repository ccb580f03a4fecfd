"""Ray casts, signed distances, voxels and pictures of meshes, on a CPU or an NVIDIA card.

import lanepipe as lp

scene = lp.load("model.glb")
distances = scene.signed_distance(points)
depth = scene.rasterize().depth
"""

from ._native import __version__
from .camera import Camera, save_poses
from .results import Frame, Hits, Nearest, Voxels
from .scene import Scene, SceneWarning, load

__all__ = [
    "Camera",
    "Frame",
    "Hits",
    "Nearest",
    "Scene",
    "SceneWarning",
    "Voxels",
    "__version__",
    "load",
    "save_poses",
]
