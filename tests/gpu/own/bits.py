"""What the Python programs of this folder share."""

import hashlib

import numpy as np

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def indices(limit, *shape):
    return RANDOM.integers(limit, size=shape, dtype=np.int32)


def print_bits(*arrays):
    print("bits", hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16])
