"""Writes container images from layers, in Docker's legacy form and OCI's."""

import functools
import gzip
import hashlib
import io
import json
import subprocess
import tarfile
from pathlib import Path

PACKERS = {
    "plain": lambda data: data,
    # Most images start with the same layer, which holds libc.
    "gzip": functools.lru_cache(16)(lambda data: gzip.compress(data, compresslevel=1)),
    "zstd": lambda data: subprocess.check_output(["zstd", "-q"], input=data),
}
OCI = "application/vnd.oci.image"


def tar_bytes(entries):
    """A value is bytes, a Path, None for a folder, or "-> link" or "=> hard link"."""
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as archive:
        for name, value in entries.items():
            info = tarfile.TarInfo(name)
            info.mode = 0o755
            content = value.read_bytes() if isinstance(value, Path) else value
            if content is None:
                info.type = tarfile.DIRTYPE
            elif isinstance(content, str):
                info.type = tarfile.SYMTYPE if content.startswith("->") else tarfile.LNKTYPE
                info.linkname = content[3:]
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content) if info.size else None)
    return result.getvalue()


def _digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _config(tars, run, architecture="amd64"):
    history = [{"created_by": "/bin/sh -c #(nop) ENV A=b", "empty_layer": True}]
    history += [{"created_by": f"|1 TOKEN=hush /bin/sh -c step {n + 1}"} for n in range(len(tars))]
    rootfs = {"type": "layers", "diff_ids": [_digest(data) for data in tars]}
    return json.dumps(
        {
            "architecture": architecture,
            "os": "linux",
            "config": run,
            "rootfs": rootfs,
            "history": history,
        }
    ).encode()


def oci_files(layers, run, packing="gzip", other_platform=False):
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(kind, data, **more):
        files[f"blobs/{_digest(data).replace(':', '/')}"] = data
        return {"mediaType": f"{OCI}.{kind}", "digest": _digest(data), "size": len(data), **more}

    def manifest(tars, architecture):
        suffix = "" if packing == "plain" else f"+{packing}"
        content = {
            "schemaVersion": 2,
            "config": blob("config.v1+json", _config(tars, run, architecture)),
            "layers": [blob(f"layer.v1.tar{suffix}", PACKERS[packing](data)) for data in tars],
        }
        return blob(
            "manifest.v1+json",
            json.dumps(content).encode(),
            platform={"os": "linux", "architecture": architecture},
        )

    top = manifest([tar_bytes(layer) for layer in layers], "amd64")
    if other_platform:
        both = [manifest([tar_bytes({"arm": b""})], "arm64"), top]
        top = blob("index.v1+json", json.dumps({"schemaVersion": 2, "manifests": both}).encode())
    top["annotations"] = {"org.opencontainers.image.ref.name": "app"}
    return files | {"index.json": json.dumps({"schemaVersion": 2, "manifests": [top]}).encode()}


def docker_files(layers, run):
    tars = [tar_bytes(layer) for layer in layers]
    files = {f"{n}/layer.tar": data for n, data in enumerate(tars)}
    manifest = [{"Config": "c.json", "Layers": list(files)}]
    return files | {"c.json": _config(tars, run), "manifest.json": json.dumps(manifest).encode()}


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def files_of(folder):
    return {
        str(path.relative_to(folder)): f"-> {path.readlink()}"
        if path.is_symlink()
        else None
        if path.is_dir()
        else path
        for path in sorted(folder.rglob("*"))
    }


def unpack(folder, bundle):
    """With umoci, a real implementation of OCI's rules."""
    subprocess.run(
        ["umoci", "unpack", "--rootless", "--image", f"{folder}:app", bundle],
        check=True,
        capture_output=True,
    )
    return bundle / "rootfs"
