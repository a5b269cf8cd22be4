"""100 steps of rigid water with PME, on the OpenMM platform that the argument names and the CPU."""

import sys

import numpy as np
import openmm
from openmm import app, unit

STEPS = 100
TOLERANCE = 1e-4  # Both platforms find forces in single precision.

field = app.ForceField("tip3p.xml")
water = app.Modeller(app.Topology(), [])
water.addSolvent(field, boxSize=openmm.Vec3(2, 2, 2))
system = field.createSystem(water.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)
# Each platform would round the grid up to a size that suits its own transform.
[nonbonded] = [force for force in system.getForces() if isinstance(force, openmm.NonbondedForce)]
nonbonded.setPMEParameters(2.92, 20, 20, 20)


def energies_on(platform):
    integrator = openmm.VerletIntegrator(1 * unit.femtoseconds)
    integrator.setConstraintTolerance(1e-7)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(water.positions)
    integrator.step(STEPS)
    state = context.getState(energy=True)
    energies = state.getPotentialEnergy(), state.getKineticEnergy()
    return [energy.value_in_unit(unit.kilojoule_per_mole) for energy in energies]


found, expected = energies_on(sys.argv[1]), energies_on("CPU")
print("potential and kinetic energy:", found, expected)
np.testing.assert_allclose(found, expected, rtol=TOLERANCE)
print("matches the host's")
