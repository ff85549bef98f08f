"""What the tests of images share."""

from pathlib import Path

from support import images
from support.root import Root
from support.scenario import add_file

CUDART = "libcudart.so.12"


MISSING, MISMATCH = ["error[library-missing]"], ["error[library-version-mismatch]"]


HOST = ["--driver=550.54.15", "--gpu=A100"]


def build_parts(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("base"))
    root.place("bin/sh", Path("/bin/dash").resolve())
    root.place("usr/bin/dirname", "/usr/bin/dirname")
    root.place("usr/bin/env", "/usr/bin/env")
    base = images.files_of(root.folder)
    sdk = Root(tmp_path_factory.mktemp("sdk"))
    add_file(sdk, f"new/{CUDART}", {"version": "12.4", "defines": "cudaNew"})
    add_file(sdk, f"old/{CUDART}", {"version": "12.1"})
    add_file(sdk, "app", {"needs": f"new/{CUDART}", "calls": "cudaNew", "gpu": ["sm_80 sm_90"]})
    add_file(
        sdk,
        "libcuda.so.550.54.15",
        {"version": "550.54.15", "cuda": "12.4", "soname": "libcuda.so.1"},
    )
    add_file(sdk, "python", {"kind": "python"})
    add_file(sdk, "fast.so", {"needs": f"new/{CUDART}", "defines": "PyInit_fast"})
    add_file(sdk, "libnvcuvid.so.1", {})
    add_file(sdk, "video", {"needs": "libnvcuvid.so.1"})
    return base | {"app": sdk / "app"}, sdk


def layers_of(parts, layers):
    base, sdk = parts
    own = {"NEW": sdk / f"new/{CUDART}", "OLD": sdk / f"old/{CUDART}"}
    return [
        base,
        *({name: own.get(value, value) for name, value in layer.items()} for layer in layers),
    ]


LIB = f"usr/lib/{CUDART}"


def healthy(folder, parts, env=(), more=None, command="/app"):
    layers = layers_of(parts, [{LIB: "NEW"} | (more or {})])
    return images.write_folder(
        folder / "oci", images.oci_files(layers, {"Cmd": command.split(), "Env": list(env)})
    )
