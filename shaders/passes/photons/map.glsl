// The photon map: a hashed grid whose cells are about a pixel wide wherever they are.
//
// A slot keeps one of its photons, chosen at random, and counts them all (Hachisuka and Jensen 2010). So a
// merge takes the same time in a caustic's focus as anywhere, and no order of threads changes the picture.
#include "lib/camera.glsl"
#include "lib/packing.glsl"
#include "lib/random.glsl"

const uint SLOTS_A_CELL = 4u;
const float UNSEEN_CELL_GROWTH = 4.0; // outside the view, where only mirrors and glass look
const float MOST_FOG_CELL_GROWTH = 8.0;

// Sizes are powers of two, times a factor that each map has, so that neighbours agree on the grid.
float cellSize(vec3 position, bool isInFog) {
    vec3 inView = (position - eye()) * mat3(camera.inverseView);
    float distance = max(length(inView), 0.02 * camera.focusDistance),
          size = integrator.photons.cellPixels * pixelWidth(distance);
    vec2 edge = 0.6 * abs(camera.extent) * (isOrthographic() ? 1.0 : -inView.z);
    if (!isPanorama() && any(greaterThan(abs(inView.xy), edge))) size *= UNSEEN_CELL_GROWTH;
    if (HAS_FOG && isInFog)
        size = clamp(pow(square(size) / scene.fogDensity, 1.0 / 3.0), size, MOST_FOG_CELL_GROWTH * size);
    return exp2(floor(log2(size) + integrator.photons.gridShift.w) - integrator.photons.gridShift.w + 0.5);
}

vec3 inCells(vec3 position, float size) {
    return (position - eye()) / size + integrator.photons.gridShift.xyz;
}

// Light that has met a rough surface is smooth. A caustic can have edges, so it is also kept in finer cells.
const uint BOUNCED_GRID = 0u, CAUSTIC_GRID = 1u, FINE_GRID = 2u, FOG_GRID = 3u;
const float FINE_CELLS = 4.0; // each way, in a coarse one

uint cellKey(vec3 cell, float size, uint grid) {
    uvec3 whole = uvec3(ivec3(cell));
    return hash(hash(hash(hash(floatBitsToUint(size) >> 20 << 2 | grid) + whole.x) + whole.y) + whole.z +
                integrator.photons.seed);
}

uint firstSlot(uint key) { return key % (integrator.photons.slots / SLOTS_A_CELL) * SLOTS_A_CELL; }

// Tells a cell from the others that share its slots.
uint checksumOf(uint key) { return hash(key + 1u) >> 8; }

struct StoredPhoton {
    vec3 flux;     // on a surface, over the cosine at which it arrived
    float density; // as photonDensity gives it
    vec3 toLight;
    vec3 normal; // of the side that it met, within 10 degrees
    uint bounces;
    uint component; // which target, for which kind of light
    uint checksum;
};

// `dither` keeps the rounding from shifting a light whose photons all have the same flux.
uvec4 packPhoton(StoredPhoton photon, float dither) {
    vec3 flux = uintBitsToFloat(floatBitsToUint(photon.flux) + uint(dither * 65535.0) & 0xffff0000u);
    uint directions =
        packDirection(photon.toLight) & 0xff00ff00u | packDirection(photon.normal) >> 12 & 0x000f000fu;
    uint bounces = (photon.bounces & 15u) << 4 | photon.bounces >> 4 << 20;
    return uvec4(packFour(flux, photon.density), directions | bounces,
                 photon.checksum << 8 | photon.component);
}

StoredPhoton unpackPhoton(uvec4 words) {
    vec4 first = unpackFour(words.xy);
    vec3 toLight = unpackDirection(words.z & 0xff00ff00u | 0x00800080u);
    vec3 normal = unpackDirection(words.z << 12 & 0xf000f000u | 0x08000800u);
    uint bounces = words.z >> 4 & 15u | words.z >> 16 & 0xf0u;
    return StoredPhoton(first.rgb, first.a, toLight, normal, bounces, words.w & 255u, words.w >> 8);
}

// Each slot has three more words: the highest ticket that a photon has drawn, how many there have been, and
// where the winner is.
uint ticketAt(uint slot) { return 3u * slot; }
uint countAt(uint slot) { return 3u * slot + 1u; }
uint placeAt(uint slot) { return 3u * slot + 2u; }

// From half a cell before the cell's corner to half a cell past its end.
uint packPlace(vec3 inCell) {
    uvec3 steps = uvec3(512.0 * inCell + 256.0);
    return steps.x | steps.y << 10 | steps.z << 20;
}

vec3 placeInCell(uint slot) {
    return (vec3(uvec3(photonTallies[placeAt(slot)]) >> uvec3(0u, 10u, 20u) & 1023u) - 255.5) / 512.0;
}
