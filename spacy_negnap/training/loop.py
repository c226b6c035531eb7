"""A plain training loop, for workflows whose losses `spacy train` cannot express."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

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
_MAX_GRADIENT_NORM = 1.0


def length_batches(
    items: Sequence[ItemT], size: int, length: Callable[[ItemT], int], rng: random.Random
) -> list[list[ItemT]]:
    """Cut items into shuffled batches, each of items of about the same length.

    items: One epoch's items.
    size: The number of items in a batch.
    length: Gives an item's length.
    rng: The generator that shuffles the items and the batches.
    """
    shuffled = rng.sample(list(items), len(items))
    batches: list[list[ItemT]] = []
    for group in minibatch(shuffled, size * _BATCHES_SORTED_TOGETHER):
        batches += minibatch(sorted(group, key=length), size)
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
    """Train a network in place, to minimize the sum of some losses.

    network: The network to train.
    items: The training examples, of any type that `length` and `prepare` take.
    losses: Takes what `prepare` makes of a batch, and gives the batch's losses by name.
    length: Gives an item's length, so that a batch can hold items of about one length.
    epochs: The number of passes over the items.
    batch_size: The number of items in each step.
    learn_rate: The highest learning rate.
    seed: The seed for the batches and for dropout.
    title: The label of the progress bar.
    extra_groups: PyTorch's parameter groups for any trained layers outside the network.
    before_epoch: Is called before each epoch with the epoch's index.
    stop_after: Is called after each epoch with the epoch's index. True ends the training.
    plain_adam: Whether to do without warm-up, linear decay, weight decay and gradient clipping.
    prepare: The work on a batch that needs no weights, such as tokenizing.
    workers: The number of processes. All but this one run `prepare` on the coming batches.
    checkpoint: Where the training is saved now and then, and resumed from.
    RETURNS: The losses of each step that this call took, which leaves out any before a checkpoint.
    """
    rng = random.Random(seed)
    torch.manual_seed(seed)
    batches_by_epoch = [length_batches(items, batch_size, length, rng) for _ in range(epochs)]
    step_count = max(1, sum(len(batches) for batches in batches_by_epoch))

    groups = [*network.parameter_groups(learn_rate), *extra_groups]
    optimizer = make_optimizer(groups, weight_decay=0.0 if plain_adam else _WEIGHT_DECAY)
    max_norm = 0.0 if plain_adam else _MAX_GRADIENT_NORM
    first_step = checkpoint.restore(optimizer) if checkpoint else 0
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: 1.0 if plain_adam else _rate_factor(first_step + step, step_count)
    )

    history: list[dict[str, float]] = []
    with tqdm(total=step_count, initial=first_step, desc=title, unit="step", mininterval=2) as bar:
        for epoch, batches in enumerate(_remaining_batches(batches_by_epoch, first_step)):
            network.train()
            if before_epoch:
                before_epoch(epoch)
            for batch in _prepared(batches, prepare, workers):
                step_losses = losses(batch)
                torch.stack(list(step_losses.values())).sum().backward()
                clipped_step(optimizer, max_norm)
                scheduler.step()
                history.append({name: loss.item() for name, loss in step_losses.items()})
                bar.update()
                if checkpoint:
                    checkpoint.save_if_due(optimizer, first_step + len(history))
            if stop_after and stop_after(epoch):
                break
    network.mark_updated()
    network.train(False)
    return history


def _rate_factor(step: int, step_count: int) -> float:
    """A step's share of the highest learning rate. It rises during warm-up, and then falls to 0."""
    warm_up_steps = max(1.0, _WARM_UP_SHARE * step_count)
    rising = (step + 1) / warm_up_steps
    falling = (step_count - step) / max(1, step_count - warm_up_steps)
    return min(rising, falling)


def _remaining_batches(
    batches_by_epoch: list[list[list[ItemT]]], steps_done: int
) -> Iterator[list[list[ItemT]]]:
    """The batches of each epoch that are still to do. A finished epoch gives an empty list."""
    for batches in batches_by_epoch:
        yield batches[steps_done:]
        steps_done = max(0, steps_done - len(batches))


def _prepared(
    batches: list[list[ItemT]], prepare: Callable[[list[ItemT]], Any], workers: int
) -> Iterable[Any]:
    if workers <= 1:
        return map(prepare, batches)
    return DataLoader(
        cast(Any, batches),  # A list serves as a dataset.
        batch_size=None,
        num_workers=workers - 1,
        collate_fn=prepare,
        # With a generator of its own, the loader leaves dropout's random numbers alone.
        generator=torch.Generator(),
    )
