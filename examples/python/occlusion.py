"""Bakes how much of the sky each face sees: occlusion.py SCENE OPENNESS.npy"""

import sys

import lanepipe as lp
import numpy as np

RAYS = 64

scene = lp.load(sys.argv[1])
vertices, faces = scene.mesh()
a, b, c = vertices[faces].transpose(1, 0, 2)
normals = np.cross(b - a, c - a)
normals /= np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-30)

# A normal plus a random unit vector is a cosine-weighted direction.
scatter = np.random.default_rng(0).normal(size=(RAYS, 3))
scatter /= np.linalg.norm(scatter, axis=-1, keepdims=True)
origins = (a + b + c) / 3 + normals * 1e-4 * np.ptp(scene.bounds, axis=0).max()

blocked = scene.occluded(origins[:, None], normals[:, None] + scatter)
np.save(sys.argv[2], 1 - blocked.mean(axis=1))
