// Owen-scrambled Sobol points, a shuffled pair for each use: Burley 2020, "Practical Hash-based Owen
// Scrambling".
#include "lib/math.glsl"

uint hash(uint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

float unitFloat(uint bits) { return float(bits >> 8) / 16777216.0; }

vec3 unitCube(uint bits) { return (vec3(uvec3(bits, bits >> 10, bits >> 20) & 1023u) + 0.5) / 1024.0; }

// Each bit of the result depends only on the bits below it (Laine and Karras 2011).
uint scrambleUpward(uint x, uint seed) {
    x ^= x * 0x3d20adeau;
    x = (x + seed) * (seed >> 16 | 1u);
    x ^= x * 0x05526c56u;
    return x ^ x * 0x53a22864u;
}

// Sobol's second dimension is Pascal's triangle mod 2; here it takes and gives reversed bits.
uint pascal(uint reversed) {
    reversed ^= reversed << 16;
    reversed ^= (reversed & 0x00ff00ffu) << 8;
    reversed ^= (reversed & 0x0f0f0f0fu) << 4;
    reversed ^= (reversed & 0x33333333u) << 2;
    reversed ^= (reversed & 0x55555555u) << 1;
    return bitfieldReverse(reversed);
}

struct Sampler {
    uint seed;
    uint index;
};

const uint FOR_PIXEL = 0u, FOR_LENS = 1u, FOR_LIGHT = 2u, FOR_BOUNCE = 3u, FOR_ROULETTE = 4u, FOR_FOG = 5u;
const uint FOR_DIGITS = 6u, FOR_MIPMAP = 7u;
const uint FOR_WAVELENGTH = FOR_PIXEL; // only camera rays use that, so this is asked for one depth further on

uint seedFor(Sampler source, uint use, uint depth) {
    return hash(source.seed + (depth * 8u + use) * 0x9e3779b9u);
}

vec2 stratified(Sampler source, uint use, uint depth) {
    uint seed = seedFor(source, use, depth);
    uint shuffled = scrambleUpward(bitfieldReverse(source.index), seed);
    uint x = scrambleUpward(bitfieldReverse(shuffled), hash(seed + 1u));
    uint y = scrambleUpward(pascal(shuffled), hash(seed + 2u));
    return vec2(unitFloat(bitfieldReverse(x)), unitFloat(bitfieldReverse(y)));
}

float independent(Sampler source, uint use, uint depth) {
    return unitFloat(hash(seedFor(source, use, depth) + source.index));
}

// For walks, which take more numbers than could be stratified.
#define RandomStream uint

uint nextBits(inout RandomStream stream) { return hash(stream = stream * 747796405u + 2891336453u); }
float nextFloat(inout RandomStream stream) { return unitFloat(nextBits(stream)); }

// Makes a choice with `u` and stretches it back over [0, 1), so that it stays stratified for its next use.
bool choose(inout float u, float probability) {
    bool chosen = u < probability;
    u = min(chosen ? u / probability : (u - probability) / (1.0 - probability), BELOW_ONE);
    return chosen;
}
