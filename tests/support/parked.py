"""Parks a thread in each kind of frame, prints the interpreter's own tracebacks, and waits."""

import asyncio
import json
import os
import sys
import threading
import time
import traceback

never = threading.Lock()
never.acquire()


def park(*_):
    never.acquire()


def called_from_c():
    sorted([1], key=lambda item: list(map(park, [item])))


def generator():
    yield [park() for _ in range(1)]


def delegating():
    yield from generator()


async def coroutine():
    await asyncio.sleep(0)
    park()


class Built:
    def __init__(self, parks):
        if parks:
            park()


def specialised():
    """A warm call of a class gets a frame of the interpreter's own."""
    for turn in range(5000):
        Built(turn == 4999)


def handling():
    try:
        raise ValueError
    except ValueError:
        max(
            1,
            park(),
        )


def recursive(depth):
    return recursive(depth - 1) if depth else park()


def compiled(name, file, lines_before):
    """Far from its first line, backwards in a loop, and after much bytecode on one line."""
    body = "\n" * lines_before + f"    for _ in [{'park, ' * 400}] and (park(),\n\n1): pass"
    space = {"park": park}
    exec(compile(f"def {name}():\n    x = 1\n{body}", file, "exec"), space)  # noqa: S102
    return space[name]


TARGETS = [
    called_from_c,
    lambda: next(delegating()),
    lambda: asyncio.run(coroutine()),
    specialised,
    handling,
    lambda: recursive(60),
    compiled("far", "/work/far.py", 70000),
    compiled("caf\xe9", "/work/\xe9t\xe9.py", 130),
    compiled("\u8a13\u7df4", "/work/\U0001f40d.py", 300),
]


def main():
    threads = [threading.Thread(target=target, daemon=True) for target in TARGETS]
    for thread in threads:
        thread.start()
    while any(sys._current_frames()[item.ident].f_code is not park.__code__ for item in threads):
        time.sleep(0.02)
    time.sleep(0.1)
    frames = sys._current_frames()
    stacks = {
        item.native_id: [
            [frame.f_code.co_name, frame.f_code.co_filename, line]
            for frame, line in traceback.walk_stack(frames[item.ident])
        ]
        for item in threads
    }
    os.read(0, os.write(1, json.dumps(stacks).encode() + b"\n"))  # at main


main()
