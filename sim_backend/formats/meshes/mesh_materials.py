"""The colours and textures that a mesh file gives its triangles."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from sim_backend.formats import limits
from sim_backend.formats.meshes.readers.obj import read_materials
from sim_backend.formats.meshes.readers.submeshes import MeshMaterial
from sim_backend.formats.meshes.store import MeshFile, keyed_image, load_image
from sim_backend.formats.storage.dependencies import collecting, depends_on
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.model.shapes import Appearance
from sim_backend.model.source import LinkworkError

_NO_MATERIAL = ("none", "(null)", "default")
"""Exporters write these names after `usemtl` for a face that has no material."""
_TEXTURE_FOLDERS = ("", "textures/", "../textures/", "../materials/textures/", "../../materials/textures/")


class MaterialResolver:
    """Reads each material library and texture once, and collects the images."""

    def __init__(self, images: dict[str, bytes]) -> None:
        self._images = images
        self._libraries: dict[Path, dict[str, MeshMaterial]] = {}
        self._textures: dict[Path, str] = {}

    def of(
        self, mesh: MeshFile, path: Path, warn: Callable[[str], None], *, has_material: bool = False
    ) -> list[Appearance | None]:
        """Return the appearance of each of the mesh's `mesh_materials`, or None for one that says nothing.

        Where the robot's own file `has_material` for the mesh, a missing library loses nothing, and gets no warning.
        """
        found = [self._looked_up(mesh_material, path) for mesh_material in mesh.mesh_materials]
        lacking = [it for it, _ in found if it.libraries and it.name.lower() not in _NO_MATERIAL]
        if lacking and not has_material:
            cause = f'"{lacking[0].libraries[0][:200]}" is missing, or does not define "{lacking[0].name[:60]}"'
            warn(f'"{path.name}" is drawn without its material: {cause}.')
        return [self._appearance(mesh_material, file, warn) for mesh_material, file in found]

    def texture(self, file: Path) -> str:
        """Return the key of an image, or raise `LinkworkError`."""
        if file not in self._textures:
            self._textures[file], data = load_image(file)
            self._images[self._textures[file]] = data
        return self._textures[file]

    def _looked_up(self, mesh_material: MeshMaterial, path: Path) -> tuple[MeshMaterial, Path]:
        """Return the look in full, and the file that states it."""
        for name in (*mesh_material.libraries, f"{path.stem}.mtl") if mesh_material.name else ():
            file = resolve_relative(str(path), name)
            with contextlib.suppress(LinkworkError):
                return self._material(file, mesh_material.name), file
        return mesh_material, path

    @collecting()
    def _material(self, library: Path, name: str) -> MeshMaterial:
        """Return a material of a library.

        The library becomes a dependency only if it defines that material, since a mesh can name any file.
        """
        if library not in self._libraries:
            self._libraries[library] = {}
            self._libraries[library] = read_materials(read_bytes(library, limits.TEXT_BYTES))
        if name not in self._libraries[library]:
            raise LinkworkError(f'"{library.name}" does not define "{name}".')
        depends_on(library)
        return self._libraries[library][name]

    def _appearance(self, mesh_material: MeshMaterial, file: Path, warn: Callable[[str], None]) -> Appearance | None:
        texture = None
        if mesh_material.image:
            texture, self._images[texture] = keyed_image(mesh_material.image)
        elif mesh_material.texture:
            name = unquote(mesh_material.texture.removeprefix("file://")).replace("\\", "/")
            names = (mesh_material.texture, name, *(folder + name.rpartition("/")[2] for folder in _TEXTURE_FOLDERS))
            found = next((it for it in (resolve_relative(str(file), it) for it in names) if it.is_file()), None)
            try:
                texture = self.texture(found or resolve_relative(str(file), name))
            except LinkworkError as error:
                warn(f'"{file.name}" is drawn without its texture. {error}')
                return None
        return mesh_material.color and Appearance(
            mesh_material.color[:3], alpha=mesh_material.color[3], texture=texture
        )
