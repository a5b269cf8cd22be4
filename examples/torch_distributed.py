"""All-reduces and broadcasts GPU tensors through ProcessGroupNCCL, with a process for each GPU.

./dev pytorch wavejit --gpus 2 -- torchrun --nproc-per-node 2 examples/torch_distributed.py
"""

import os
import sys

import torch
from torch import distributed

torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
distributed.init_process_group("nccl")
rank, size = distributed.get_rank(), distributed.get_world_size()

ramp = torch.arange(100_000, dtype=torch.float32)
sums = (ramp + rank).to("cuda")
distributed.all_reduce(sums)

message = torch.tensor([rank, 7, -rank], device="cuda")
distributed.broadcast(message, src=size - 1)

right = torch.equal(sums.cpu(), size * ramp + sum(range(size)))
right &= message.tolist() == [size - 1, 7, 1 - size]
distributed.destroy_process_group()
sys.stdout.write(f"rank {rank} on {sums.device}: the results are {'right' if right else 'wrong'}\n")
sys.exit(not right)
