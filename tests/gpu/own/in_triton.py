"""Triton programs, by name."""

import sys

import torch
import triton
import triton.language as tl
from bits import normal, print_bits

ROWS, WIDTH = 4096, 256


def matrix():
    return torch.from_numpy(normal(ROWS, WIDTH)).cuda()


@triton.jit
def add_rows(rows, sums, width: tl.constexpr):
    columns = tl.arange(0, width)
    tl.atomic_add(sums + columns, tl.load(rows + tl.program_id(0) * width + columns))


def atomic_add():
    rows, sums = matrix(), torch.zeros(WIDTH).cuda()
    add_rows[(ROWS,)](rows, sums, WIDTH)  # launch: atomic_add
    print_bits((sums * 2).cpu().numpy())


@triton.jit
def normalize_rows(rows, width: tl.constexpr):
    places = rows + tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(places)
    tl.store(places, row / tl.sum(tl.abs(row), 0) * 3 + row)


def in_place():
    rows = matrix()
    for _ in range(3):
        normalize_rows[(ROWS,)](rows, WIDTH)
    print_bits(rows.cpu().numpy())


def row_of_zeros():
    rows = matrix()
    rows[1234] = 0
    normalize_rows[(ROWS,)](rows, WIDTH)  # launch: row_of_zeros
    print_bits((rows * 2).cpu().numpy())


@triton.jit
def clear_row(rows, offset, width: tl.constexpr):
    places = rows + offset + tl.arange(0, width)
    tl.store(places, 0.0)  # device: wild_store


def wild_store():
    rows = matrix() * 2
    clear_row[(1,)](rows, -(1 << 38), WIDTH)  # launch: wild_store
    print_bits((rows + 1).cpu().numpy())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
