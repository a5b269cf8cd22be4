// The layouts and tile sizes that the kernels and their workloads share.
#pragma once
#include <stdint.h>

// A real card needs this many times the work to be busy for a millisecond.
#ifndef SCALE
#define SCALE 1
#endif

enum { GROUP = 256 };

// A block of quantised numbers shares one scale.
enum { BLOCK = 32, ROW_GROUP = 128 };

typedef struct {
    _Float16 scale;
    int8_t values[BLOCK];
} block_q8;

// Byte i holds numbers i and i + 16, each with 8 added.
typedef struct {
    _Float16 scale;
    uint8_t values[BLOCK / 2];
} block_q4;

typedef struct {
    _Float16 scale;
    int16_t sum;
    int8_t values[BLOCK];
} block_activations;

enum { HEAD_SIZE = 64, ATTENTION_TILE = 32 };

enum { FFT_POINTS = 4 * GROUP };

enum { DIGITS = GROUP, KEYS_PER_ITEM = 8, SORT_TILE = KEYS_PER_ITEM * GROUP };

// A periodic box with one atom for each unit of volume. Lists reach as far as a cell is wide, and
// entry k of atom i's list is at k * LIST_PITCH + i.
enum {
    BOX = SCALE > 1 ? 120 : 24,
    ATOMS = BOX * BOX * BOX,
    CELL_SIDE = 2,
    CELLS_ACROSS = BOX / CELL_SIDE
};
enum { CELLS = CELLS_ACROSS * CELLS_ACROSS * CELLS_ACROSS, CELL_CAPACITY = 32 };
enum { LIST_CAPACITY = 64, LIST_PITCH = ATOMS + 32 };
#define CUTOFF_SQUARED 3.0625f
#define SIGMA_SQUARED 0.625f
