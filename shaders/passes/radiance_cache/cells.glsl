// The radiance cache: the mean light that paths have found beyond their second rough vertex, in a hashed grid
// (after Binder et al. 2019, "Massively Parallel Path Space Filtering"). A few paths go on and train it, and
// the rest end there.
//
// A cell's light is relative to the level of the pixels that use it. Pixels of very different levels have
// different cells, so a dark room takes nothing from a bright one, however thin the wall.
#include "lib/packing.glsl"
#include "lib/random.glsl"

const uint PROBES = 4u;
const float STEPS_A_LEVEL = 64.0;      // in the sums, which are whole numbers so that no order changes them
const float MOST_STEPS = 131072.0;     // of one sample
const uint MOST_CELL_SAMPLES = 32767u; // in one frame

struct Cell {
    uint key; // 0 where the slot is free
    vec3 light;
    float samples;
    float idleFrames;
};

// Each slot has four words in `cacheSums`: red, green, blue and this. A free slot has the highest key that
// has asked for it there instead.
uint cellCountAt(uint slot) { return 4u * slot + 3u; }

ivec2 texelOfSlot(uint slot) { return ivec2(slot % CACHE_WIDTH, slot / CACHE_WIDTH); }

Cell loadCell(uint slot) {
    uvec4 words = imageLoad(radianceCacheImage, texelOfSlot(slot));
    return Cell(words.x, unpackColor(words.yz), unpackPair(words.w).x, unpackPair(words.w).y);
}

void storeCell(uint slot, Cell cell) {
    imageStore(radianceCacheImage, texelOfSlot(slot),
               uvec4(cell.key, packColor(cell.light), packPair(cell.samples, cell.idleFrames)));
}

// Gives the key's slot, or else the first that is free for it, or else NONE.
uint findCell(uint key, uint slots, out Cell cell) {
    uint free = NONE, first = hash(key);
    for (uint probe = 0u; probe < PROBES; probe++) {
        uint slot = (first ^ probe) & slots - 1u;
        cell = loadCell(slot);
        if (cell.key == key) return slot;
        if (cell.key == 0u && free == NONE) free = slot;
    }
    cell = Cell(0u, vec3(0.0), 0.0, 0.0);
    return free;
}
