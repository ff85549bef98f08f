"""A program and a log whose names try to be markup."""

from .root import Root
from .scenario import add_file

MARK = "pwned"
NAME = f"<img src=x onerror=alert('{MARK}')>```[{MARK}](x) @{MARK} &amp;'\"\n# {MARK}\n```\033[2J"


def program(folder):
    root = Root(folder / NAME)
    add_file(root, "libgone.so", {"soname": f"<script>{MARK}()</script>.so"})
    add_file(root, "app", {"needs": "libgone.so"})
    return root / "app"


def log(folder):
    path = folder / f"{NAME}.log"
    path.write_text(
        f"</pre>`````<b>{MARK}</b> CUDA error: no kernel image is available for execution on the device\n"
    )
    return path


def nodes(folder, saved):
    """Snapshots of three hosts; the last has another driver."""
    (folder / "nodes").mkdir()
    for number, host in enumerate(["node1", "node2", f"<i onclick='{MARK}'>"]):
        text = saved.replace("HOST", host)
        text = text.replace("550.54.15", "535.104.05") if number == 2 else text
        (folder / f"nodes/{number}.json").write_text(text)
    return folder / "nodes"


def commands(folder):
    saved = '{"cuwhy_snapshot":1,"host":"HOST","target":"x","subject":"folder","environment":{"working_folder":"/"},"machine":{"driver":"550.54.15"}}'
    return [["tree", program(folder)], ["explain", log(folder)], ["diff", nodes(folder, saved)]]
