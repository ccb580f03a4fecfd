"""Points near the surface with their signed distances, to train on: sdf_samples.py SCENE XYZD.npy"""

import sys

import lanepipe as lp
import numpy as np

scene = lp.load(sys.argv[1])
random = np.random.default_rng(0)
low, high = scene.bounds

anywhere = random.uniform(low, high, (50_000, 3))
near = scene.closest(anywhere).point + random.normal(0, 0.01 * (high - low).max(), anywhere.shape)
points = np.concatenate([anywhere, near]).astype(np.float32)
np.save(sys.argv[2], np.column_stack([points, scene.signed_distance(points)]))
