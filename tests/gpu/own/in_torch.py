"""PyTorch programs, by name. A backward kernel's line is that of the call of backward()."""

import sys
from concurrent.futures import ThreadPoolExecutor

import bits
import gpt
import torch
from torch import nn
from torch.nn import functional

GPU = torch.device("cuda")


def normal(*shape, **options):
    return torch.randn(shape, device=GPU, **options)


def indices(limit, *shape):
    return torch.randint(limit, shape, device=GPU)


def print_bits(*tensors):
    flat = [tensor.detach().cpu().contiguous().flatten() for tensor in tensors]
    bits.print_bits(*(tensor.view(torch.uint8).numpy() for tensor in flat))


def small_network():
    return nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 64)).to(GPU)


# Operations that torch.use_deterministic_algorithms lists as nondeterministic


def index_add_in_training():
    network, edges, nodes = small_network(), normal(20000, 64), indices(100, 20000)
    optimizer = torch.optim.AdamW(network.parameters())
    for _ in range(5):
        messages, sums = network(edges), edges.new_zeros(100, 64)
        sums = sums.index_add(0, nodes, messages)  # launch: index_add_in_training
        optimizer.zero_grad()
        sums.square().mean().backward()
        optimizer.step()
    print_bits(sums, *network.parameters())


def index_add_bf16():
    rows, nodes = normal(4096, 64).bfloat16(), indices(256, 4096)
    sums = rows.new_zeros(256, 64)
    sums.index_add_(0, nodes, rows)  # launch: index_add_bf16
    print_bits(sums * 2)


def scatter_add():
    values, places, sums = normal(1 << 20), indices(1000, 1 << 20), normal(1000)
    sums.scatter_add_(0, places, values)  # launch: scatter_add
    print_bits(sums.tanh(), sums)


def interpolate_backward():
    images = normal(4, 8, 32, 32, requires_grad=True)
    loss = functional.interpolate(images, scale_factor=7, mode="bilinear").sin().sum()
    loss.backward()  # launch: interpolate_backward
    print_bits(images.grad)


def grid_sample_backward():
    images, grid = normal(4, 8, 16, 16, requires_grad=True), normal(4, 128, 128, 2).tanh()
    loss = functional.grid_sample(images, grid, align_corners=False).sin().sum()
    loss.backward()  # launch: grid_sample_backward
    print_bits(images.grad)


def weighted_bincount():
    places, weights = indices(1000, 1 << 20), normal(1 << 20)
    sums = torch.bincount(places, weights)  # launch: weighted_bincount
    print_bits(sums)


def float_cumsum():
    values = normal(1 << 24).abs()
    sums = values.cumsum(0)  # launch: float_cumsum
    print_bits(sums)


def repeated_indices():
    table, places, values = normal(1 << 14), indices(1 << 14, 1 << 20), normal(1 << 20)
    table[places] = values  # launch: repeated_indices
    print_bits(table)


# Repeatable


def deterministic_transformer():
    torch.use_deterministic_algorithms(True)
    model = gpt.Gpt().to(GPU)
    print_bits(gpt.train(model, 3), *model.parameters())


def cudnn_convolutions():
    torch.backends.cudnn.deterministic = True
    layers = [nn.Conv2d(8, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.Conv2d(32, 32, 3, stride=2)]
    network = nn.Sequential(*layers).to(GPU)
    for is_mixed in (False, True):
        with torch.autocast(GPU.type, torch.bfloat16, enabled=is_mixed):
            loss = network(normal(16, 8, 32, 32)).float().square().mean()
        loss.backward()
    print_bits(*(weight.grad for weight in network.parameters()), *network.buffers())


def compiled():
    # Otherwise a reduction's order is chosen by timing.
    @torch.compile(options={"deterministic": True})
    def loss_of(x, weight):
        return functional.gelu(x @ weight).softmax(-1).square().sum()

    weight = normal(64, 64, requires_grad=True)
    for _ in range(3):
        loss_of(normal(256, 64), weight).backward()
    print_bits(weight.grad)


@torch.no_grad()
def cuda_graph():
    network, state = small_network(), normal(128, 64)
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        network(state)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        state += network(state).tanh()
    for _ in range(5):
        graph.replay()
    print_bits(state * 2)


def streams_in_threads():
    def work(state):
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(30):
                state += (state @ state).tanh() / 16
            return state.cpu()

    states = normal(4, 128, 128)
    torch.cuda.synchronize()
    with ThreadPoolExecutor(4) as pool:
        print_bits(*pool.map(work, states))


def nccl_one_rank():
    group = torch.distributed
    group.init_process_group("nccl", store=group.HashStore(), rank=0, world_size=1)
    values, received = normal(1 << 18), normal(1 << 18)
    for _ in range(3):
        # A plain sum over one rank is no kernel. An average is, and so is a send to oneself.
        group.all_reduce(values, group.ReduceOp.AVG)
        group.all_to_all([received], [values])
        values += received
    print_bits(values)
    group.destroy_process_group()


def sort_and_select():
    values, labels = normal(1 << 20), indices(5000, 1 << 20)
    largest = values.topk(100).values
    unique = labels.unique(return_counts=True)
    print_bits(*values.sort(stable=True), largest, (values > 1).nonzero(), *unique)


def adamw():
    for option in ("foreach", "fused"):
        network = small_network()
        optimizer = torch.optim.AdamW(network.parameters(), **{option: True})
        for _ in range(5):
            optimizer.zero_grad()
            functional.dropout(network(normal(512, 64))).square().mean().backward()
            optimizer.step()
        print_bits(*network.parameters())


def linalg():
    square, batch = normal(96, 96), normal(8, 16, 16)
    positive = square @ square.T + torch.eye(96, device=GPU)
    print_bits(torch.linalg.cholesky(positive), torch.linalg.solve(positive, square))
    print_bits(*torch.linalg.qr(square), torch.linalg.eigvalsh(positive), torch.linalg.inv(batch))


def fft():
    spectrum = torch.fft.rfft2(normal(8, 256, 250))
    print_bits(torch.fft.irfft2(spectrum * spectrum), torch.fft.fft(normal(1009)))


def growing_tensors():
    state = normal(1 << 20)
    for _ in range(5):
        state = torch.cat([state, state.sin()]).mul_(1.5)
        torch.cuda.empty_cache()
    print_bits(state[::64], state.sum())


# Faults


def embedding_index():
    table, tokens = nn.Embedding(100, 64).to(GPU), indices(100, 8)
    tokens[3] = 100
    vectors = table(tokens)  # launch: embedding_index
    print_bits(vectors.relu().sum())


def class_out_of_range():
    logits, labels = normal(32, 10), indices(10, 32) + 1
    labels[0] = 10
    loss = functional.cross_entropy(logits, labels)  # launch: class_out_of_range
    print_bits(loss * 2)


# NaNs


def fp16_product():
    rows = (normal(256, 256) * 20).half()
    scores = rows @ rows.T  # launch: fp16_product
    print_bits(scores.softmax(-1).sum())


def log_of_zero():
    shares = normal(64, 256).relu()
    logs = shares.log()  # launch: log_of_zero
    print_bits((shares * logs).sum())


def sqrt_backward():
    points = normal(64, 3, requires_grad=True)
    loss = (points[:, None] - points).square().sum(-1).sqrt().mean()
    loss.backward()  # launch: sqrt_backward
    print_bits(points.grad)


def fully_masked_row():
    is_padding = normal(64, 128) > 1
    is_padding[17] = True
    scores = normal(64, 128).masked_fill(is_padding, -torch.inf)
    weights = scores.softmax(-1)  # launch: fully_masked_row
    print_bits(weights @ normal(128, 32))


# Healthy, though they hold infinities


def bf16_explicit_mask():
    print_bits(gpt.train(gpt.Gpt(gpt.masked_attention).to(GPU), 3))


def bf16_sdpa():
    for attention in (gpt.fused_attention, gpt.biased_attention):
        print_bits(gpt.train(gpt.Gpt(attention).to(GPU), 2))


def fp16_scaler():
    for attention in (gpt.masked_attention, gpt.fused_attention):
        print_bits(gpt.train(gpt.Gpt(attention).to(GPU), 2, torch.float16))


def fp16_scaler_backs_off():
    """The first steps overflow and are skipped, as at the start of most such trainings."""
    model = gpt.Gpt(gpt.masked_attention).to(GPU)
    before = model.places.detach().clone()
    print_bits(gpt.train(model, 8, torch.float16, 2.0**24))
    assert not torch.equal(before, model.places)


torch.manual_seed(0)
globals()[sys.argv[1]]()
