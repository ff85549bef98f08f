"""CuPy programs, by name."""

import sys

import cupy
import numpy as np
from bits import indices, normal, print_bits
from cupy_backends.cuda.libs import cublas

POKE = """extern "C" __global__ void poke(float *values, long long offset)
{
    values[threadIdx.x + offset] = 1;
}"""


def add_at():
    values, places = cupy.asarray(normal(1 << 20)), cupy.asarray(indices(1000, 1 << 20))
    sums = cupy.zeros(1000, np.float32)
    cupy.add.at(sums, places, values)  # launch: add_at
    print_bits((sums * 2).get())


def arithmetic():
    square = cupy.asarray(normal(256, 256))
    for _ in range(3):
        square += cupy.tanh(square @ square)
    print_bits(square.sum(axis=0).get(), cupy.fft.fft(square).get())


def batched_gemm():
    """C += A B, where the kernel is given only tables of the matrices' addresses."""
    side, count = 512, 4
    matrices = [[cupy.asarray(normal(side, side)) for _ in range(count)] for _ in "abc"]
    tables = [cupy.array([each.data.ptr for each in group], np.uintp) for group in matrices]
    a, b, c = (table.data.ptr for table in tables)
    handle, one = cupy.cuda.device.get_cublas_handle(), np.ones(1, np.float32)
    shape, factor = (cublas.CUBLAS_OP_N, cublas.CUBLAS_OP_N, side, side, side), one.ctypes.data
    for _ in range(3):
        cublas.sgemmBatched(handle, *shape, factor, a, side, b, side, factor, c, side, count)
    print_bits(*(each.get() for each in matrices[2]))


def wild_store():
    values, poke = cupy.asarray(normal(256)) * 2, cupy.RawKernel(POKE, "poke")
    poke((1,), (256,), (values, np.int64(-(1 << 38))))  # launch: wild_store
    print_bits((values + 1).get())


globals()[sys.argv[1]]()
