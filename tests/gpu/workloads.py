"""Small real jobs, by name. Each prints a result that does not change from run to run."""

import os
import sys


def pytorch():
    import torch

    torch.manual_seed(0)
    net = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.Flatten(), torch.nn.Linear(288, 4))
    images = torch.randn(16, 3, 8, 8).pin_memory().cuda(non_blocking=True)
    loss = net.cuda()(images).square().mean()
    loss.backward()
    square = torch.randn(64, 64, device="cuda")
    values = torch.linalg.eigvalsh(square @ square.T)
    print(f"{loss.item():.4f} {values[-1].item():.1f} {torch.fft.rfft(square).abs().sum():.0f}")


def jax():
    import jax
    import jax.numpy as np

    square = jax.random.normal(jax.random.key(0), (64, 64))
    gradient = jax.jit(jax.grad(lambda x: np.tanh(x @ x).sum()))(square)
    print(jax.default_backend(), f"{gradient.sum():.0f} {np.linalg.svd(square)[1][0]:.2f}")


def cupy():
    import cupy as np

    square = np.arange(4096.0).reshape(64, 64)
    print(float((square @ square).sum()), f"{abs(np.fft.fft(square)).sum().item():.0f}")


def mpi_with_gpu_memory():
    import cupy
    from mpi4py import MPI

    numbers = cupy.zeros(16)
    cupy.cuda.Device().synchronize()
    if MPI.COMM_WORLD.rank:
        MPI.COMM_WORLD.Recv(numbers.get(), 0)
    else:
        MPI.COMM_WORLD.Send(numbers, 1)


def mpi_with_host_memory():
    import cupy
    from mpi4py import MPI

    MPI.COMM_WORLD.Bcast(cupy.zeros(16).get())


def nccl():
    import torch

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    torch.distributed.init_process_group("nccl")
    torch.distributed.all_reduce(torch.ones(4, device="cuda"))
    torch.distributed.destroy_process_group()


globals()[sys.argv[1]]()
