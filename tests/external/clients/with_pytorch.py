"""Trains a model for three steps on the GPU and on the CPU, and compares the losses.

MODEL PRECISION [WEIGHTS]. Under torchrun, each rank has a GPU and a batch of its own.
"""

import contextlib
import copy
import itertools
import os
import sys

import torch
import transformers
from torch import distributed
from torch.utils._python_dispatch import TorchDispatchMode

STEPS = 3
RANK, RANKS = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
# Fractions of the first loss: for autocast the type's epsilon, and for float32 room for long sums.
TOLERANCES = {torch.float32: 1e-4, torch.float16: 2**-10, torch.bfloat16: 2**-7}
PRODUCTS = (torch.ops.aten.mm, torch.ops.aten.addmm, torch.ops.aten.bmm)


def resnet18():
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    batches = [
        {"pixel_values": torch.randn(8, 3, 64, 64), "labels": torch.randint(1000, (8,))}
        for _ in range(RANKS)
    ]
    return transformers.ResNetForImageClassification(config), batches, 1e-3


def distilgpt2(folder):
    # The GPU's random numbers are not the CPU's, so there is no dropout.
    config = transformers.GPT2Config(n_layer=6, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0)
    model, loading = transformers.GPT2LMHeadModel.from_pretrained(
        folder, config=config, output_loading_info=True
    )
    assert not loading["missing_keys"], loading
    texts = torch.randint(config.vocab_size, (RANKS, 2, 32))
    return model, [{"input_ids": text, "labels": text} for text in texts], 3e-3


def reference_losses(model, batches, rate):
    """This rank's, when each step follows the mean gradient of all ranks' batches.

    It is in float64, since in float32 one ReLU that rounds to the other side can use the tolerance.
    """
    model = copy.deepcopy(model).double()
    batches = [
        {name: each.double() if each.is_floating_point() else each for name, each in batch.items()}
        for batch in batches
    ]
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9)
    for _ in range(STEPS):
        optimizer.zero_grad()
        losses = [model(**batch).loss for batch in batches]
        torch.stack(losses).mean().backward()
        optimizer.step()
        yield losses[RANK].item()


class FlushingProducts(TorchDispatchMode):
    """PyTorch's notes on accuracy say that gfx90a's matrix instructions flush float16's subnormals.

    That moves distilgpt2's third loss by three times the tolerance, so the CPU has to do it too.
    """

    def __torch_dispatch__(self, operator, _types, arguments=(), options=None):
        if operator.overloadpacket in PRODUCTS and arguments[0].dtype == torch.float16:
            smallest = torch.finfo(torch.float16).smallest_normal
            flushed = [each.masked_fill(each.abs() < smallest, 0).float() for each in arguments]
            return operator(*flushed, **(options or {})).half()
        return operator(*arguments, **(options or {}))


def train(model, batch, rate, precision, device):
    model = copy.deepcopy(model).to(device)
    if RANKS > 1:
        model = torch.nn.parallel.DistributedDataParallel(model)
    batch = {name: tensor.to(device) for name, tensor in batch.items()}
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9)
    scaler = torch.amp.GradScaler(device, enabled=precision == torch.float16)
    losses = []
    while len(losses) < STEPS and (scale := scaler.get_scale()) >= 1:
        optimizer.zero_grad()
        with (
            contextlib.nullcontext()
            if precision == torch.float32
            else torch.autocast(device, precision)
        ):
            output = model(**batch)
        assert (output.logits.device.type, output.logits.dtype) == (device, precision)
        scaler.scale(output.loss).backward()
        scaler.step(optimizer)
        scaler.update()
        if scaler.get_scale() == scale:  # Else the gradients overflowed, and it took no step.
            losses.append(output.loss.item())
    return losses


def main(name, type_name, *weights):
    precision = getattr(torch, type_name)
    torch.manual_seed(1)
    model, batches, rate = {"resnet18": resnet18, "distilgpt2": distilgpt2}[name](*weights)
    model.train()
    if precision == torch.float16:
        assert RANKS == 1, "float16 has a reference only for one rank"
        with FlushingProducts():
            expected = train(model, batches[0], rate, precision, "cpu")
    else:
        expected = list(reference_losses(model, batches, rate))
    tolerance = TOLERANCES[precision] * expected[0]
    falls = [before - after for before, after in itertools.pairwise(expected)]
    assert len(expected) == STEPS, expected
    assert min(falls) > 4 * tolerance, f"a step that did nothing could pass: {expected}"

    torch.cuda.set_device(RANK)
    if RANKS > 1:
        distributed.init_process_group("nccl")
    found = train(model, batches[RANK], rate, precision, "cuda")
    if RANKS > 1:
        distributed.destroy_process_group()
    sys.stdout.write(f"rank {RANK}: {found} on the GPU, and {expected} on the CPU\n")
    torch.testing.assert_close(found, expected, rtol=0, atol=tolerance)
    sys.stdout.write(f"rank {RANK} matches the host's\n")


main(*sys.argv[1:])
