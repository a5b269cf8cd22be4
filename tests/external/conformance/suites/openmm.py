"""OpenMM's energies after 100 steps, against its CPU platform"""

import clients
from conformance import client_scripts

STACKS = ("rocm7",)
KERNELS = ["computeNonbonded", "gridSpreadCharge", "integrateVerlet"]


def cases(stack, _seed):
    for gpu in "gfx90a", "gfx942", "gfx1100":
        yield client_scripts.case(clients.openmm, stack, "with_openmm.py", "HIP", gpu, KERNELS)
