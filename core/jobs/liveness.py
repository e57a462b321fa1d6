"""Whether a process is alive, told by the file lock that it holds. The system frees it however the process ends."""

from filelock import FileLock, Timeout

from multimon_core.store.connection import Store


def lock(store: Store, name: str) -> FileLock:
    return FileLock(store.lock_path(name), mode=0o600)


def is_held(store: Store, name: str) -> bool:
    try:
        with lock(store, name).acquire(blocking=False):
            return False
    except Timeout:
        return True
