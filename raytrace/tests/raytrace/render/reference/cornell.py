"""Renders the Cornell boxes of the path tracer's tests with Mitsuba 3.

    pip install mitsuba numpy
    python cornell.py > cornell.tsv

The boxes are described here anew, so that they owe nothing to lanepipe's code.
"""

from importlib import import_module
from typing import Any

import numpy as np

# Mitsuba's classes appear only once a variant is set, so a type checker cannot see them.
mi: Any = import_module("mitsuba")

Plugin = dict[str, Any]
Vector = tuple[float, float, float]

SIDE = 48
REGIONS = 6
SAMPLES = 16384
BOUNCES = 16


def diffuse(color: Vector) -> Plugin:
    inner = {"type": "diffuse", "reflectance": {"type": "rgb", "value": color}}
    return {"type": "twosided", "inner": inner}


def rectangle(center: Vector, u: Vector, v: Vector, bsdf: Plugin) -> Plugin:
    """The parallelogram center +- u +- v, which faces along u x v."""
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([u, v, np.cross(u, v), center])
    return {"type": "rectangle", "to_world": mi.ScalarTransform4f(matrix), "bsdf": bsdf}


def block(center: Vector, half_size: Vector, degrees: float, bsdf: Plugin) -> Plugin:
    place = mi.ScalarTransform4f().translate(center).rotate([0, 1, 0], degrees)
    return {"type": "cube", "to_world": place.scale(half_size), "bsdf": bsdf}


def lamp() -> Plugin:
    shape = rectangle((0, 1.99, 0), (0.25, 0, 0), (0, 0, 0.2), diffuse((0, 0, 0)))
    radiance = {"type": "rgb", "value": [18 * share for share in (1.0, 0.82, 0.58)]}
    return {**shape, "emitter": {"type": "area", "radiance": radiance}}


def box(tall: Plugin, short: Plugin, lift: float) -> Plugin:
    white = diffuse((0.73, 0.73, 0.73))
    x, y, z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    camera = mi.ScalarTransform4f().look_at([0, 1, 3.8], [0, 1, 0], [0, 1, 0])
    film = {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}}
    return {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": BOUNCES + 1},
        "sensor": {"type": "perspective", "fov": 39, "to_world": camera, "film": film},
        "floor": rectangle((0, 0, 0), z, x, white),
        "ceiling": rectangle((0, 2, 0), x, z, white),
        "back": rectangle((0, 1, -1), x, y, white),
        "left": rectangle((-1, 1, 0), y, z, diffuse((0.65, 0.06, 0.05))),
        "right": rectangle((1, 1, 0), z, y, diffuse((0.12, 0.45, 0.12))),
        "lamp": lamp(),
        "tall": block((-0.34, 0.6 + lift, -0.3), (0.3, 0.6, 0.3), 18, tall),
        "short": block((0.34, 0.3 + lift, 0.36), (0.3, 0.3, 0.3), -17, short),
    }


def main() -> None:
    mi.set_variant("scalar_rgb")
    white = diffuse((0.73, 0.73, 0.73))
    mirror = {"type": "conductor", "material": "none"}
    glass = {"type": "dielectric", "int_ior": 1.5, "ext_ior": 1.0}
    print(f"# Mitsuba {mi.__version__}, {SIDE}x{SIDE} pixels, {SAMPLES} samples each")
    print("# box\tcolumn\trow\tred\tgreen\tblue")
    for name, scene in [("diffuse", box(white, white, 0)), ("shiny", box(mirror, glass, 0.1))]:
        image = np.array(mi.render(mi.load_dict(scene), spp=SAMPLES), dtype=np.float64)
        side = SIDE // REGIONS
        means = image.reshape(REGIONS, side, REGIONS, side, 3).mean(axis=(1, 3))
        for row, column in np.ndindex(REGIONS, REGIONS):
            print(name, column, row, *(f"{value:.5g}" for value in means[row, column]), sep="\t")


if __name__ == "__main__":
    main()
