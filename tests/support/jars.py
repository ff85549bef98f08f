"""Writes jars, wheels and POMs."""

import io
import zipfile
from pathlib import Path


def write_zip(target, entries, root=None, method=zipfile.ZIP_DEFLATED):
    """A value is text, a Path, "@file" in the root, or a table for a nested archive."""
    with zipfile.ZipFile(target, "w", method) as archive:
        for name, content in entries.items():
            if name == "maven":
                for coordinates in content.split():
                    group, artifact, version = coordinates.split(":")
                    archive.writestr(
                        f"META-INF/maven/{group}/{artifact}/pom.properties",
                        f"groupId={group}\nartifactId={artifact}\nversion={version}\n",
                    )
            elif isinstance(content, dict):
                nested = io.BytesIO()
                write_zip(nested, content, root)
                # Spring Boot stores its jars, and a war deflates them.
                is_stored = name.startswith("BOOT-INF")
                archive.writestr(
                    name, nested.getvalue(), zipfile.ZIP_STORED if is_stored else method
                )
            elif isinstance(content, Path):
                archive.write(content, name)
            elif content.startswith("@"):
                archive.write(root / content[1:], name)
            else:
                archive.writestr(name, content)


def _coordinates(text):
    tags = ("groupId", "artifactId", "version", "classifier", "scope")
    return "".join(
        f"<{tag}>{value}</{tag}>"
        for tag, value in zip(tags, text.split(":"), strict=False)
        if value
    )


def dependencies(lines):
    """Each is GROUP:NAME:VERSION:CLASSIFIER:SCOPE, then a space and any further XML."""
    parts = (line.partition(" ") for line in lines)
    each = "".join(
        f"<dependency>{_coordinates(text)}{more}</dependency>" for text, _, more in parts
    )
    return f"<dependencies>{each}</dependencies>"


def pom_text(coordinates, depends=(), xml=""):
    return (
        '<?xml version="1.0"?>\n<project xmlns="http://maven.apache.org/POM/4.0.0">'
        f"<modelVersion>4.0.0</modelVersion>{_coordinates(coordinates)}{xml}{dependencies(depends)}</project>"
    )
