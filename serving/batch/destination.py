"""The place where a job's result or report goes, which is a path or an fsspec URL."""

import hashlib
from pathlib import Path, PurePosixPath

from fsspec.implementations.local import LocalFileSystem

from jsgate.errors import InputError
from jsgate.files.streams import open_filesystem
from jsgate.serving.batch.inputs import RESUME_SUFFIX


class Destination:
    def __init__(self, location: str) -> None:
        self.name = location
        self._filesystem, self._path = open_filesystem(location)
        self.local_path = Path(self._path) if isinstance(self._filesystem, LocalFileSystem) else None
        if self._filesystem.isdir(self._path):
            raise InputError(f"{location} is a folder; name a file")

    @property
    def resume_folder(self) -> Path:
        """The journal's folder: beside a local result, and in the working folder for a remote one."""
        if self.local_path:
            return Path(self._path + RESUME_SUFFIX)
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return Path(f"{PurePosixPath(self._path).name}-{digest}{RESUME_SUFFIX}")

    def exists(self) -> bool:
        return bool(self._filesystem.exists(self._path))

    def is_at(self, location: str) -> bool:
        filesystem, path = open_filesystem(location)
        if self.local_path and isinstance(filesystem, LocalFileSystem):
            return self.local_path.resolve() == Path(path).resolve()
        return location == self.name

    def publish(self, finished: Path) -> None:
        """Move a complete file into place."""
        if self.local_path:
            self.local_path.parent.mkdir(parents=True, exist_ok=True)
            self._filesystem.mv(str(finished), self._path)
        else:
            self._filesystem.put_file(str(finished), self._path)
