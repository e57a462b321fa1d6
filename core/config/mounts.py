"""Which folders other machines may be writing to, and this machine's name among them."""

import hashlib
import platform
import uuid
from pathlib import Path

import psutil

# Every storage vendor has a network file system of its own, so it is the local ones that are listed.
_LOCAL = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs", "nilfs2"),
    *("tmpfs", "ramfs", "rootfs", "overlay", "aufs", "fuse.fuse-overlayfs", "ecryptfs"),
    *("apfs", "hfs", "hfsplus", "ufs", "vfat", "msdos", "exfat", "ntfs", "ntfs3", "fuseblk", "wslfs", "lxfs"),
}
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def on_network(path: Path) -> bool:
    """There a lock may bind only this machine, and a file's size and contents may be out of date."""
    try:
        mounts = psutil.disk_partitions(all=True)
    except OSError:
        return False
    place = path.resolve()
    above = [mount for mount in mounts if place.is_relative_to(mount.mountpoint)]
    # Of two mounts on one point, the later is the one in use.
    return bool(above) and max(reversed(above), key=lambda mount: len(mount.mountpoint)).fstype not in _LOCAL


def machine_id() -> str:
    """Equal for processes under one running kernel. Cloned machines share a host name, and containers make one up."""
    try:
        known_by = _BOOT_ID.read_text()
    except OSError:
        known_by = f"{platform.node()} {uuid.getnode()}"
    return hashlib.sha256(known_by.encode()).hexdigest()[:16]
