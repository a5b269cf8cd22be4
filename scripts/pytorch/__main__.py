"""Builds what `./dev pytorch` needs, and prints the folder of its commands."""

import sys

import harness
from pytorch import build

try:
    print(build.commands())
except harness.CommandError as error:
    sys.exit(f"dev: PyTorch could not be built: {error}")
