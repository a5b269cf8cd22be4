#include "native.h"

#include <float.h>

enum { BODIES = 4096, CHARGES = 3000, POINTS = 100000, CENTRES = 32, FEATURES = 16 };

static void nbody_prepare(void) {
    launch("nbody", line(BODIES, 256), "bbi", output(4 * BODIES, F32, 1e-3),
           random_floats(4 * BODIES, 0, 4), BODIES);
}

static void nbody_native(void *out, void *const *in) {
    const float(*bodies)[4] = in[0];
    static float x[BODIES], y[BODIES], z[BODIES], mass[BODIES];
    for (int i = 0; i < BODIES; i++)
        x[i] = bodies[i][0], y[i] = bodies[i][1], z[i] = bodies[i][2], mass[i] = bodies[i][3];
    PARALLEL
    for (int i = 0; i < BODIES; i++) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < BODIES; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = mass[j] * inverse * inverse * inverse;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        memcpy((float *)out + 4 * i, (float[]){ax, ay, az, 0}, sizeof bodies[i]);
    }
}

static void nbody_reference(double *want, void *const *in) {
    const float(*bodies)[4] = in[0];
    for (int i = 0; i < BODIES; i++) {
        double sum[4] = {0};
        for (int j = 0; j < BODIES; j++) {
            double d[3], squared = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                d[axis] = (double)bodies[j][axis] - bodies[i][axis];
                squared += d[axis] * d[axis];
            }
            for (int axis = 0; axis < 3; axis++)
                sum[axis] += d[axis] * bodies[j][3] / (squared * sqrt(squared));
        }
        memcpy(want + 4 * i, sum, sizeof sum);
    }
}

static void coulomb_prepare(void) {
    double *x = random_doubles(CHARGES, 0, 1), *y = random_doubles(CHARGES, 0, 1);
    launch("coulomb_double", line(CHARGES, 64), "bbbbi", output(CHARGES, F64, 1e-12), x, y,
           random_doubles(CHARGES, 0, 1), CHARGES);
}

static double potential(void *const *in, int i, int start, int end) {
    const double *x = in[0], *y = in[1], *charges = in[2];
    double sum = 0;
    for (int j = start; j < end; j++)
        sum += charges[j] / sqrt((x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i]));
    return sum;
}

static void coulomb_native(void *out, void *const *in) {
    PARALLEL
    for (int i = 0; i < CHARGES; i++)
        ((double *)out)[i] = potential(in, i, 0, i) + potential(in, i, i + 1, CHARGES);
}

static void coulomb_reference(double *want, void *const *in) {
    const double *x = in[0], *y = in[1], *charges = in[2];
    memset(want, 0, CHARGES * sizeof *want);
    for (int i = 0; i < CHARGES; i++)
        for (int j = 0; j < i; j++) {
            double distance = hypot(x[i] - x[j], y[i] - y[j]);
            want[i] += charges[j] / distance;
            want[j] += charges[i] / distance;
        }
}

static void nearest_prepare(void) {
    float *points = random_floats(FEATURES * POINTS, -1, 1);
    launch("nearest_centre", line(POINTS, 128), "bbbiii", output(POINTS, F32, 1e-5), points,
           random_floats(CENTRES * FEATURES, -1, 1), POINTS, CENTRES, FEATURES);
}

static void nearest_native(void *out, void *const *in) {
    const float *points = in[0], *centres = in[1];
    PARALLEL
    for (int i = 0; i < POINTS; i += LANES) {
        floats best = (floats){0} + FLT_MAX;
        for (int centre = 0; centre < CENTRES; centre++) {
            floats sum = {0};
            UNROLLED
            for (int f = 0; f < FEATURES; f++) {
                floats d = *(floats *)&points[f * POINTS + i] - centres[centre * FEATURES + f];
                sum += d * d;
            }
            best = INTRINSIC(min_ps)(best, sum);
        }
        *(floats *)((float *)out + i) = best;
    }
}

static void nearest_reference(double *want, void *const *in) {
    const float *points = in[0], *centres = in[1];
    for (int i = 0; i < POINTS; i++) {
        want[i] = DBL_MAX;
        for (int centre = 0; centre < CENTRES; centre++) {
            double sum = 0;
            for (int f = 0; f < FEATURES; f++)
                sum += pow((double)points[f * POINTS + i] - centres[centre * FEATURES + f], 2);
            want[i] = fmin(want[i], sum);
        }
    }
}

const workload particle_workloads[] = {
    {"nbody", nbody_prepare, nbody_native, nbody_reference},
    {"coulomb_double", coulomb_prepare, coulomb_native, coulomb_reference},
    {"nearest_centre", nearest_prepare, nearest_native, nearest_reference},
    {0},
};
