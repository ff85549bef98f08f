"""A command on a pseudo-terminal of its own, with someone who types."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

from . import runs

PATIENCE = float(os.environ.get("CUWHY_TERMINAL_PATIENCE", "60"))


class Terminal:
    def __init__(self, *command, env=runs.ENV, cwd=None):
        self.master, slave = pty.openpty()
        self.resize(31, 97)
        self.seen = b""
        self.position = 0
        self.process = subprocess.Popen(
            ["setsid", "-c", *command], env=env, cwd=cwd, stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master)
        self.process.kill()
        self.process.wait()

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys)

    def modes(self):
        return termios.tcgetattr(self.master)

    def _read(self, deadline):
        is_ready = select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0]
        assert is_ready, f"nothing follows {self.seen[-600:]!r}"
        self.seen += os.read(self.master, 4096)

    def read_until(self, text):
        """Each call goes on from the text of the one before."""
        deadline = time.monotonic() + PATIENCE
        while text not in self.seen[self.position :]:
            self._read(deadline)
        self.position = self.seen.index(text, self.position) + len(text)
        return self.seen

    def finish(self):
        """Reads to the end, and gives the exit status."""
        deadline = time.monotonic() + PATIENCE
        with contextlib.suppress(OSError):
            while True:
                self._read(deadline)
        return self.process.wait(PATIENCE)
