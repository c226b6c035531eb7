"""How many cores this process gives to a model."""

import multiprocessing
import os
from contextlib import AbstractContextManager
from functools import cache

from thinc.compat import has_torch, torch
from threadpoolctl import ThreadpoolController

from ..errors import NegnapError

_chosen_by_process: dict[int, int] = {}


def set_threads(count: int) -> None:
    """Set the number of threads that every model in this process uses."""
    if count < 1:
        raise NegnapError(f"The number of threads is {count}. Give 1 or more.")
    if has_torch:
        torch.set_num_threads(count)
    _chosen_by_process[os.getpid()] = count


def get_threads() -> int:
    """The user's choice, else one in a worker process, else PyTorch's default or every core."""
    if os.getpid() not in _chosen_by_process and multiprocessing.parent_process() is not None:
        set_threads(1)
    return available_threads()


def available_threads() -> int:
    """As `get_threads`, for a process that need not share the machine with other workers."""
    if has_torch:
        return torch.get_num_threads()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _chosen_by_process.get(os.getpid()) or (int(limit) if limit.isdigit() else cores) or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """After each product, NumPy's other threads would spin on the cores that the encoder needs."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def guard_forks() -> None:
    """A forked child that uses its parent's OpenMP pool waits for threads that it lacks."""
    if has_torch and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
