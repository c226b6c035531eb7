"""An encoder in PyTorch: for training, for GPUs, and for shapes that have no int8 graph."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ..devices import mixed_precision
from ..threads import get_threads
from . import huggingface
from .wordpieces import EncoderInput

_PIECES_PER_BATCH_ON_CPU = 2048
_PIECES_PER_BATCH_ON_GPU = 32768
# To estimate a batch's padding, it is taken to get at most this many more sequences.
_MOST_SEQUENCES_TO_COME = 32


class TorchEncoder(torch.nn.Module):
    """A Hugging Face backbone with feature embeddings, and with random weights at first.

    Word embeddings are never trained. That is quicker, keeps unseen words in step with seen ones,
    and leaves no trace in them of which words the training notes held.

    settings: An `Encoder`'s settings.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self.pad_id = settings["pad_id"]
        self.classifies = settings["classifies"]
        self.features = torch.nn.Embedding(
            settings["feature_count"], settings["embedding_width"], padding_idx=0
        )
        torch.nn.init.zeros_(self.features.weight)
        self.backbone = huggingface.build_backbone(settings["config"], classifies=self.classifies)
        self.backbone.get_input_embeddings().requires_grad_(False)

    def forward(self, inputs: Sequence[EncoderInput]) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Run the encoder, in batches of sequences of about one length.

        inputs: At least one sequence.
        RETURNS: The hidden states end to end, without padding. Then a row of logits for each
            sequence, or None if the backbone has no sequence head.
        """
        get_threads()  # In a worker process, this limits PyTorch to one thread.
        lengths = [len(sequence.ids) for sequence in inputs]
        states: dict[int, torch.Tensor] = {}
        logits: dict[int, torch.Tensor] = {}
        for batch in self._batches(lengths):
            ids, features, mask = self._pad([inputs[index] for index in batch])
            embedded = self.backbone.get_input_embeddings()(ids) + self.features(features).sum(2)
            with mixed_precision(ids.device, training=self.training):
                output = self.backbone(
                    inputs_embeds=embedded, attention_mask=mask.long(), output_hidden_states=True
                )
            # The output of a sequence head has no `last_hidden_state`.
            padded = output.get("last_hidden_state", output.hidden_states[-1])
            unpadded = padded[mask].float().split([lengths[index] for index in batch])
            states.update(zip(batch, unpadded, strict=True))
            if self.classifies:
                logits.update(zip(batch, output.logits.float(), strict=True))

        all_states = torch.cat([states[index] for index in range(len(inputs))])
        if not self.classifies:
            return all_states, None
        return all_states, torch.stack([logits[index] for index in range(len(inputs))])

    @torch.no_grad()
    def predict(self, inputs: Sequence[EncoderInput]) -> tuple[torch.Tensor, torch.Tensor | None]:
        """As `forward`, with no dropout and no gradients, even in the middle of training.

        inputs: At least one sequence.
        """
        was_training = self.training
        try:
            self.eval()
            return self(inputs)
        finally:
            self.train(was_training)

    def switch_off_dropout(self) -> None:
        """Set every dropout rate to 0, which makes training on a CPU much quicker."""
        for module in self.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """The sequences' indices in batches, the longest first.

        A batch ends when it is full, or when its padding would cost more than a second pass.
        """
        on_cpu = self.features.weight.device.type == "cpu"
        most_pieces = _PIECES_PER_BATCH_ON_CPU if on_cpu else _PIECES_PER_BATCH_ON_GPU
        most_padding = most_pieces // 8
        order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        batch: list[int] = []
        for position, index in enumerate(order):
            if batch:
                longest = lengths[batch[0]]
                to_come = min(len(order) - position, _MOST_SEQUENCES_TO_COME)
                padding = (longest - lengths[index]) * to_come
                if longest * (len(batch) + 1) > most_pieces or padding > most_padding:
                    yield batch
                    batch = []
            batch.append(index)
        yield batch

    def _pad(self, inputs: list[EncoderInput]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """A batch's ids, its features, and a mask that is False for padding, on the device."""
        ids = [torch.as_tensor(sequence.ids) for sequence in inputs]
        features = [torch.as_tensor(sequence.features) for sequence in inputs]
        masks = [torch.ones(len(sequence.ids), dtype=torch.bool) for sequence in inputs]
        device = self.features.weight.device
        return (
            pad_sequence(ids, batch_first=True, padding_value=self.pad_id).to(device),
            pad_sequence(features, batch_first=True).to(device),
            pad_sequence(masks, batch_first=True).to(device),
        )
