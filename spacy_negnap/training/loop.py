"""A plain training loop, for workflows whose losses `spacy train` cannot express."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from spacy.util import minibatch
from torch.utils.data import DataLoader
from tqdm import tqdm

from ..ml.network import Network
from ..ml.optimizer import clipped_step, make_optimizer
from .checkpoints import Checkpoint

ItemT = TypeVar("ItemT")

_BATCHES_SORTED_TOGETHER = 16
_WARM_UP_SHARE = 0.1
_WEIGHT_DECAY = 0.01


def length_batches(
    items: Sequence[ItemT], size: int, length: Callable[[ItemT], int], rng: random.Random
) -> list[list[ItemT]]:
    """Shuffled batches of items of about the same length."""
    shuffled = rng.sample(list(items), len(items))
    batches: list[list[ItemT]] = []
    for pool in minibatch(shuffled, size * _BATCHES_SORTED_TOGETHER):
        batches += minibatch(sorted(pool, key=length), size)
    rng.shuffle(batches)
    return batches


def fit(
    network: Network,
    items: Sequence[ItemT],
    losses: Callable[[Any], dict[str, torch.Tensor]],
    *,
    length: Callable[[ItemT], int],
    epochs: int,
    batch_size: int,
    learn_rate: float,
    seed: int,
    title: str,
    extra_groups: Iterable[dict[str, Any]] = (),
    before_epoch: Callable[[int], None] | None = None,
    stop_after: Callable[[int], bool] | None = None,
    plain_adam: bool = False,
    prepare: Callable[[list[ItemT]], Any] = list,
    workers: int = 1,
    checkpoint: Checkpoint | None = None,
) -> list[dict[str, float]]:
    """Minimize the sum of `losses`, and return each step's. `stop_after` is asked after an epoch.

    Unless `plain_adam`, there is warm-up, linear decay, weight decay and clipping. `losses` is
    given what `prepare` makes of a batch. With several `workers`, all but this one prepare batches
    ahead. A run goes on from its `checkpoint`, and then returns only the steps that were left.
    """
    rng = random.Random(seed)
    torch.manual_seed(seed)
    groups = [*network.parameter_groups(learn_rate), *extra_groups]
    optimizer = make_optimizer(groups, weight_decay=0.0 if plain_adam else _WEIGHT_DECAY)
    schedule = [length_batches(items, batch_size, length, rng) for _ in range(epochs)]
    steps = max(1, sum(map(len, schedule)))
    warm_up = max(1.0, _WARM_UP_SHARE * steps)

    def share(step: int) -> float:
        return min((step + 1) / warm_up, (steps - step) / max(1, steps - warm_up))

    done = checkpoint.restore(optimizer) if checkpoint else 0
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: 1.0 if plain_adam else share(done + step)
    )
    history: list[dict[str, float]] = []
    with tqdm(total=steps, initial=done, desc=title, unit="step", mininterval=2) as progress:
        for epoch, batches in enumerate(_after(done, schedule)):
            network.train()
            if before_epoch:
                before_epoch(epoch)
            for batch in _prepared(batches, prepare, workers):
                parts = losses(batch)
                torch.stack(list(parts.values())).sum().backward()
                clipped_step(optimizer, 0.0 if plain_adam else 1.0)
                rates.step()
                history.append({name: loss.item() for name, loss in parts.items()})
                progress.update()
                if checkpoint:
                    checkpoint.save_if_due(optimizer, done + len(history))
            if stop_after and stop_after(epoch):
                break
    network.mark_updated()
    network.train(False)
    return history


def _after(steps_done: int, schedule: list[list[list[ItemT]]]) -> Iterator[list[list[ItemT]]]:
    """The batches of each epoch that are still to do."""
    for batches in schedule:
        yield batches[steps_done:]
        steps_done = max(0, steps_done - len(batches))


def _prepared(batches: Any, prepare: Callable[[list[ItemT]], Any], workers: int) -> Iterable[Any]:
    if workers <= 1:
        return map(prepare, batches)
    # With a generator of its own, the loader leaves dropout's random numbers alone.
    return DataLoader(
        batches, None, num_workers=workers - 1, collate_fn=prepare, generator=torch.Generator()
    )
