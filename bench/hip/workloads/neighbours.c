#include "../../opencl/workloads/native.h"
#include "../shapes.h"

typedef float atom[4];

enum { STEPS = 8 }; // That one list serves.

// Atoms lie within an eighth of the points of a lattice, so a cell holds 1 to 27 and a list at most
// 56. Positions are multiples of 1/256, so that every platform finds the same pairs.
static atom *random_atoms(void) {
    atom *atoms = (atom *)random_floats(4 * ATOMS, -32, 32);
    for (int i = 0; i < ATOMS; i++)
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= BOX)
            atoms[i][axis] = fmodf(BOX + rest % BOX + rintf(atoms[i][axis]) / 256, BOX);
    return atoms;
}

// Lists are checked by the forces that they give, since their order varies.
static void launch_forces(atom *atoms, int *lists, int *lengths, int steps) {
    float *forces = output(3 * ATOMS, F32, 2e-4);
    for (int step = 0; step < steps; step++)
        launch("pair_forces", line(ATOMS, GROUP), "bbbb", forces, atoms, lists, lengths);
}

static void list_prepare(void) {
    atom *atoms = random_atoms();
    int *cells = temporary(4 * CELLS * CELL_CAPACITY),
        *sizes = temporary(4 * round_up(CELLS, GROUP));
    int *lists = temporary(4 * LIST_CAPACITY * LIST_PITCH), *lengths = temporary(4 * ATOMS);
    launch("clear", line(CELLS, GROUP), "b", sizes);
    launch("fill_cells", line(ATOMS, GROUP), "bbb", cells, sizes, atoms);
    launch("find_neighbours", line(ATOMS, GROUP), "bbbbb", lists, lengths, cells, sizes, atoms);
    launch_forces(atoms, lists, lengths, 1);
}

// For separations of less than the box.
static inline floats wrap(floats d) {
    ints side = (ints)((floats){0} + (float)BOX);
    return d - (floats)(side & (d > (float)BOX / 2)) + (floats)(side & (d < (float)-BOX / 2));
}

static inline int cell_near(const atom position, int near) {
    int cell = 0;
    UNROLLED
    for (int axis = 0, step = 1; axis < 3; axis++, near /= 3, step *= CELLS_ACROSS)
        cell += step *
                (((int)(position[axis] / CELL_SIDE) + near % 3 - 1u + CELLS_ACROSS) % CELLS_ACROSS);
    return cell;
}

static void find_neighbours(int *lists, int *lengths, atom *atoms) {
    enum { OWN_CELL = 13 };
    static int sizes[CELLS], members[CELLS][CELL_CAPACITY];
    static _Alignas(64) float positions[CELLS][3][CELL_CAPACITY];
    memset(sizes, 0, sizeof sizes);
    for (int i = 0; i < ATOMS; i++) {
        int cell = cell_near(atoms[i], OWN_CELL), slot = sizes[cell]++;
        members[cell][slot] = i;
        for (int axis = 0; axis < 3; axis++)
            positions[cell][axis][slot] = atoms[i][axis];
    }
    // A vector has the atoms of one cell, since they search the same cells.
    PARALLEL
    for (int own = 0; own < CELLS; own++)
        for (int first = 0; first < sizes[own]; first += LANES) {
            int found[27 * CELL_CAPACITY], count = 0;
            unsigned masks[27 * CELL_CAPACITY], live = (1ull << (sizes[own] - first)) - 1;
            for (int near = 0; near < 27; near++) {
                int cell = cell_near(atoms[members[own][0]], near);
                for (int slot = 0; slot < sizes[cell]; slot++) {
                    floats squared = {0};
                    for (int axis = 0; axis < 3; axis++) {
                        floats d = wrap(*(floats *)&positions[own][axis][first] -
                                        positions[cell][axis][slot]);
                        squared += d * d;
                    }
                    int other = found[count] = members[cell][slot];
                    masks[count] = live & mask_bits((squared < (float)(CELL_SIDE * CELL_SIDE)) &
                                                    (*(ints *)&members[own][first] != other));
                    count += masks[count] != 0;
                }
            }
            for (int lane = 0; lane < LANES && first + lane < sizes[own]; lane++) {
                int i = members[own][first + lane], length = 0;
                for (int k = 0; k < count; k++) {
                    lists[length * LIST_PITCH + i] = found[k];
                    length += masks[k] >> lane & 1;
                }
                lengths[i] = length;
            }
        }
}

// The atoms of every fourth lane.
static inline floats load_column(atom *atoms, ints index, int first) {
    __m256 low = _mm256_loadu2_m128(atoms[index[first + 4]], atoms[index[first]]);
#ifdef __AVX512F__
    __m256 high = _mm256_loadu2_m128(atoms[index[first + 12]], atoms[index[first + 8]]);
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#else
    return low;
#endif
}

// Loads and shuffles take less time than three gathers.
static inline void load_atoms(floats axes[3], atom *atoms, ints index) {
    floats a = load_column(atoms, index, 0), b = load_column(atoms, index, 1);
    floats c = load_column(atoms, index, 2), d = load_column(atoms, index, 3);
    floats first = INTRINSIC(unpacklo_ps)(a, b), second = INTRINSIC(unpacklo_ps)(c, d);
    axes[0] = INTRINSIC(shuffle_ps)(first, second, 0x44);
    axes[1] = INTRINSIC(shuffle_ps)(first, second, 0xee);
    axes[2] =
        INTRINSIC(shuffle_ps)(INTRINSIC(unpackhi_ps)(a, b), INTRINSIC(unpackhi_ps)(c, d), 0x44);
}

static void add_up_forces(float *forces, atom *atoms, const int *lists, const int *lengths) {
    PARALLEL
    for (int i = 0; i < ATOMS; i += LANES) {
        floats self[3], sums[3] = {0};
        load_atoms(self, atoms, i + lane_numbers());
        ints live;
        for (int k = 0; any(live = k < *(ints *)&lengths[i]); k++) {
            floats d[3], squared = {0};
            load_atoms(d, atoms, *(ints *)&lists[k * LIST_PITCH + i] & live);
            UNROLLED
            for (int axis = 0; axis < 3; axis++) {
                d[axis] = wrap(self[axis] - d[axis]);
                squared += d[axis] * d[axis];
            }
            floats inverse = 1 / squared, second = SIGMA_SQUARED * inverse;
            floats sixth = second * second * second, push = 24 * inverse * sixth * (2 * sixth - 1);
            push = (floats)((ints)push & live & (squared < CUTOFF_SQUARED));
            for (int axis = 0; axis < 3; axis++)
                sums[axis] += push * d[axis];
        }
        for (int axis = 0; axis < 3; axis++)
            *(floats *)&forces[axis * ATOMS + i] = sums[axis];
    }
}

static void list_native(void *out, void *const *in) {
    static int lists[LIST_CAPACITY * LIST_PITCH], lengths[ATOMS];
    find_neighbours(lists, lengths, in[0]);
    add_up_forces(out, in[0], lists, lengths);
}

static void forces_prepare(void) {
    atom *atoms = random_atoms();
    int *lists = random_bytes(4 * LIST_CAPACITY * LIST_PITCH), *lengths = random_bytes(4 * ATOMS);
    find_neighbours(lists, lengths, atoms);
    launch_forces(atoms, lists, lengths, STEPS);
}

static void forces_native(void *out, void *const *in) {
    for (int step = 0; step < STEPS; step++)
        add_up_forces(out, in[0], in[1], in[2]);
}

// It finds the pairs from the lattice, with no cells or lists.
static void forces_reference(double *want, void *const *in) {
    atom *atoms = in[0];
    memset(want, 0, 3 * sizeof *want * ATOMS);
#pragma omp parallel for
    for (int i = 0; i < ATOMS; i++)
        for (int near = 0; near < 5 * 5 * 5; near++) {
            int j = 0;
            for (int step = 1, rest = near; step < ATOMS; step *= BOX, rest /= 5)
                j += (i / step + rest % 5 - 2 + BOX) % BOX * step;
            double d[3], squared = 0;
            for (int axis = 0; axis < 3; axis++) {
                d[axis] = atoms[i][axis] - atoms[j][axis];
                d[axis] -= BOX * rint(d[axis] / BOX);
                squared += d[axis] * d[axis];
            }
            if (j == i || squared >= CUTOFF_SQUARED)
                continue;
            double ratio = SIGMA_SQUARED / squared;
            for (int axis = 0; axis < 3; axis++)
                want[axis * ATOMS + i] +=
                    (48 * pow(ratio, 6) - 24 * pow(ratio, 3)) * d[axis] / squared;
        }
}

const workload neighbour_workloads[] = {
    {"neighbour_list", list_prepare, list_native, forces_reference},
    {"pair_forces", forces_prepare, forces_native, forces_reference},
    {0},
};
