"""How many cores this process gives to a model."""

import multiprocessing
import os
from contextlib import AbstractContextManager
from functools import cache

from thinc.compat import has_torch, torch
from threadpoolctl import ThreadpoolController

from ..errors import NegnapError

# By process id, so that a forked worker does not take its parent's choice for its own.
_chosen_by_process: dict[int, int] = {}


def set_threads(count: int) -> None:
    """Set the number of threads that every model in this process uses.

    count: 1 or more.
    """
    if count < 1:
        raise NegnapError(f"The number of threads is {count}. Give 1 or more.")
    if has_torch:
        torch.set_num_threads(count)
    _chosen_by_process[os.getpid()] = count


def get_threads() -> int:
    """How many threads a model uses. A worker process that has made no choice is set to one."""
    is_worker = multiprocessing.parent_process() is not None
    if is_worker and os.getpid() not in _chosen_by_process:
        set_threads(1)
    return available_threads()


def available_threads() -> int:
    """The user's choice, or else PyTorch's default, OMP_NUM_THREADS or every core.

    Unlike `get_threads`, it does not take a worker process to share the machine with others.
    """
    if has_torch:
        return torch.get_num_threads()
    if os.getpid() in _chosen_by_process:
        return _chosen_by_process[os.getpid()]
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit():
        return max(1, int(limit))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """A context in which NumPy's matrix products use one thread.

    After each product, its other threads would spin on the cores that the encoder needs. The limit
    is lifted afterwards, since the process may be a user's program. Our own commands also stop
    those threads from starting, with an environment variable that is set before NumPy is imported.
    """
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def guard_forks() -> None:
    """Keep PyTorch to one thread in any child that this process forks.

    A child that used its parent's OpenMP pool would wait for threads that it lacks.
    """
    if has_torch and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
