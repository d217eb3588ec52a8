// A volume's voxels, which engine/accel/voxels.py packs into the textures' table. A place runs from 0 to 1
// across the box. Values lie at the voxels' centres, and are blended between them.
#include "lib/geometry/hit.glsl"
#include "lib/random.glsl"

const float VOXEL_WHOLE = 32768.0;

struct VoxelGrid {
    uvec3 size;
    uint start;
};

uint runsOf(VoxelGrid grid) { return (grid.size.z + VOXEL_RUN - 1u) / VOXEL_RUN; }

// A voxel and the next along z.
vec2 voxelPair(VoxelGrid grid, uvec3 voxel) {
    uint run = voxel.z / VOXEL_RUN, within = voxel.z - run * VOXEL_RUN;
    uvec4 words = fetchPixels(grid.start + (voxel.x * grid.size.y + voxel.y) * runsOf(grid) + run);
    uvec2 both = within < 2u ? words.xy : within < 4u ? words.yz : words.zw;
    uint pair = within == 6u ? both.y : (within & 1u) == 0u ? both.x : both.x >> 16 | both.y << 16;
    return unpackHalf2x16(pair) / VOXEL_WHOLE;
}

float trilinear(VoxelGrid grid, vec3 place) {
    vec3 position = clamp(place * vec3(grid.size) - 0.5, vec3(0.0), vec3(grid.size - 1u));
    uvec3 low = uvec3(position), high = min(low + 1u, grid.size - 1u);
    vec3 blend = position - vec3(low);
    vec2 left = mix(voxelPair(grid, low), voxelPair(grid, uvec3(low.x, high.y, low.z)), blend.y);
    vec2 right = mix(voxelPair(grid, uvec3(high.x, low.yz)), voxelPair(grid, uvec3(high.xy, low.z)), blend.y);
    vec2 pair = mix(left, right, blend.x);
    return mix(pair.x, pair.y, blend.z);
}

// One of the eight voxels, by its weight. Tracking is linear in the density, so it needs no more.
float stochasticTrilinear(VoxelGrid grid, vec3 place, uint randomBits) {
    vec3 shift = unitCube(randomBits) - 0.5;
    return voxelPair(grid, uvec3(clamp(place * vec3(grid.size) + shift, vec3(0.0), vec3(grid.size - 1u)))).x;
}

// White where there is no grid. Without a colour map, each channel has a grid, one after the other.
vec3 colorIn(VoxelGrid grid, uint colorMap, vec3 place) {
    vec3 found = vec3(1.0);
    uint channels = grid.start == NONE ? 0u : colorMap == NONE ? 3u : 1u;
    for (uint channel = 0u; channel < channels; channel++) {
        found = vec3(found.yz, trilinear(grid, place));
        grid.start += grid.size.x * grid.size.y * runsOf(grid);
    }
    if (colorMap == NONE) return found;
    uint level = min(uint(found.z * float(COLOR_MAP_LEVELS)), COLOR_MAP_LEVELS - 1u);
    return uintBitsToFloat(fetchPixels(colorMap + level).rgb);
}

Volume volumeNumbered(uint number) { return loadVolume(scene.firstVolume + number); }

VoxelGrid densityGrid(Volume volume) { return VoxelGrid(volume.densitySize, volume.densityStart); }

vec3 placeIn(Volume volume, vec3 position) { return vec4(position, 1.0) * volume.toBox; }

float densityAt(Volume volume, vec3 place) { return volume.density * trilinear(densityGrid(volume), place); }

vec3 albedoAt(Volume volume, vec3 place) {
    return volume.color * colorIn(VoxelGrid(volume.colorSize, volume.colorStart), NONE, place) *
           colorIn(VoxelGrid(volume.valuesSize, volume.valuesStart), volume.valuesMap, place);
}

vec3 emissionAt(Volume volume, vec3 place) {
    return volume.emission *
           colorIn(VoxelGrid(volume.emissionSize, volume.emissionStart), volume.emissionMap, place);
}

// The way that the density falls, within `reach` voxels. It never faces away from the ray.
vec3 volumeNormal(Volume volume, vec3 position, vec3 incoming, float reach) {
    vec3 place = placeIn(volume, position), stride = reach / vec3(volume.densitySize), fall = vec3(0.0);
    for (uint tap = 0u; tap < 6u; tap++) {
        vec3 axis = vec3(equal(uvec3(tap >> 1), uvec3(0u, 1u, 2u))) * ((tap & 1u) == 0u ? 1.0 : -1.0);
        fall -= axis * trilinear(densityGrid(volume), place + axis * stride);
    }
    vec3 normal = unitOr(mat3(volume.toBox) * (fall / stride), -incoming);
    return unitOr(normal - max(dot(normal, incoming), 0.0) * incoming, -incoming);
}

// Of all volumes together.
float volumeDensityAt(vec3 position) {
    float total = 0.0;
    for (uint number = 0u; HAS_VOLUMES && number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        vec3 place = placeIn(volume, position);
        if (largest(abs(place - 0.5)) <= 0.5001) total += densityAt(volume, place);
    }
    return total;
}

// The part of a ray that is in a box. Distances along it are in metres from its entry, which keeps their
// digits.
struct Chord {
    vec3 origin, direction; // as places
    vec3 inverse;
    float entry, span; // it misses unless its span is above 0
};

Chord chordThrough(Volume volume, Ray ray) {
    vec3 origin = placeIn(volume, ray.origin), direction = ray.direction * mat3(volume.toBox);
    vec3 size = max(abs(direction), 1e-12 * largest(abs(direction)));
    vec3 inverse = 1.0 / mix(-size, size, greaterThanEqual(direction, vec3(0.0)));
    vec3 low = -origin * inverse, high = low + inverse;
    float entry = max(largest(min(low, high)), ray.start);
    float span = min(smallest(max(low, high)), ray.end) - entry;
    origin += entry * direction;
    return Chord(origin, direction, inverse, entry, isFinite(span + sum(origin)) ? span : 0.0);
}

// Bounds on the density along a chord, up to `end`.
struct Brick {
    float least, most, end;
};

Brick brickAt(Volume volume, Chord chord, float distance) {
    uvec3 count = (volume.densitySize + VOXEL_BRICK - 1u) / VOXEL_BRICK;
    vec3 scale = vec3(volume.densitySize) / float(VOXEL_BRICK), ahead = sign(chord.inverse);
    // The nudge crosses the wall that the ray is at. A brick's bounds reach farther than that.
    vec3 cell = floor((chord.origin + distance * chord.direction) * scale + 0.002 * ahead);
    uvec3 brick = uvec3(clamp(cell, vec3(0.0), vec3(count - 1u)));
    uint index = (brick.x * count.y + brick.y) * count.z + brick.z;
    uint word = fetchPixels(volume.brickStart + (index >> 2))[index & 3u];
    bool isEmpty = word >> 16 == 0u; // and then it says how many around it are too
    vec2 bounds = isEmpty ? vec2(0.0) : unpackHalf2x16(word) * (volume.density / VOXEL_WHOLE);
    vec3 walls = (cell + 0.5 + ahead * (isEmpty ? float(word) + 0.5 : 0.5)) / scale;
    float end = max(smallest((walls - chord.origin) * chord.inverse), distance + 1e-6 * chord.span);
    return Brick(bounds.x, bounds.y, min(end, chord.span));
}
