"""A spinning lidar's scan from the middle of a scene: lidar.py SCENE POINTS.npy"""

import sys

import lanepipe as lp
import numpy as np

scene = lp.load(sys.argv[1])
sensor = scene.bounds.mean(axis=0)

azimuth, elevation = np.meshgrid(
    np.radians(np.arange(0, 360, 0.2)), np.radians(np.linspace(-25, 15, 64))
)
flat = np.cos(elevation)
beams = np.stack([flat * np.sin(azimuth), np.sin(elevation), flat * np.cos(azimuth)], axis=-1)

hits = scene.cast(sensor, beams, tmax=100.0)
returned = hits.id >= 0
np.save(sys.argv[2], sensor + beams[returned] * hits.t[returned, None])
