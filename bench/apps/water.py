"""Molecular dynamics of about 1,500 atoms of rigid water with PME, in OpenMM."""

import openmm
from openmm import app, unit

from bench.apps import arguments, report, timed

BOX_NM = 2.5
STEPS = 50


def main() -> None:
    on_gpu, rounds = arguments()
    field = app.ForceField("tip3p.xml")
    water = app.Modeller(app.Topology(), [])
    water.addSolvent(field, boxSize=openmm.Vec3(BOX_NM, BOX_NM, BOX_NM))
    system = field.createSystem(water.topology, nonbondedMethod=app.PME, nonbondedCutoff=1.0)
    integrator = openmm.VerletIntegrator(2 * unit.femtoseconds)
    platform = openmm.Platform.getPlatformByName("HIP" if on_gpu else "CPU")
    context = openmm.Context(system, integrator, platform)
    seconds = []

    def simulate() -> None:
        integrator.step(STEPS)
        context.getState(positions=True)  # Waits for the device.

    for _ in range(rounds):
        context.setPositions(water.positions)
        context.setVelocities([openmm.Vec3(0, 0, 0)] * system.getNumParticles())
        seconds.append(timed(simulate))
    velocities = context.getState(velocities=True).getVelocities(asNumpy=True)
    speeds = velocities.value_in_unit(unit.nanometer / unit.picosecond).ravel().tolist()
    report({f"{STEPS} steps": seconds}, {"velocities": speeds})


main()
