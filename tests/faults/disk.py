"""A small file system that can be filled."""

import os
import shutil
import subprocess


class Disk:
    """A tmpfs where mounting one is allowed, and otherwise a plain folder that is never filled."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder]
        allowed = os.geteuid() == 0 and shutil.which("mount")
        self.mounted = bool(allowed) and not subprocess.run(command, capture_output=True).returncode

    def fill(self, leaving=0):
        assert self.mounted
        self.free()
        with (self.folder / "ballast").open("wb") as ballast:
            while (room := shutil.disk_usage(self.folder).free - leaving) > 0:
                try:
                    os.posix_fallocate(ballast.fileno(), ballast.seek(0, os.SEEK_END), room)
                except OSError:  # Someone has written meanwhile.
                    continue

    def free(self):
        (self.folder / "ballast").unlink(missing_ok=True)

    def close(self):
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
