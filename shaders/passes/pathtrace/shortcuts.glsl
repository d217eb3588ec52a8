// Where the moving picture saves rays. Only some pixels send a path on from their primary surface, and most
// of those paths end in the radiance cache. Both go by what the denoiser remembers of the pixel.
#include "lib/filters.glsl"
#include "passes/pathtrace/motion_vectors.glsl"
#include "passes/pathtrace/primary_surface.glsl"
#include "passes/radiance_cache/cells.glsl"
#include "passes/svgf/history.glsl"

const float TRAINING_SHARE = 0.125;
const float FEWEST_CELL_SAMPLES = 4.0;
const float CELL_SHARE = 0.5;    // of a diffuse ray's length, at most
const float SMALLEST_CELL = 8.0; // in pixels
const float LEVEL_STOPS = 4.0, FEWEST_LEVEL_FRAMES = 2.0;
const float WIDE_PDF = 4.0; // a sharper bounce would show the cells
const float MEMORY_DEPTH_SLACK = 0.1;

struct Memory {
    float frames;
    float light; // its luminance, over the albedo
    float level; // a power of two near its luminance; 0 keeps its paths out of the cache
};

// Of the nearest pixel a frame ago, if that showed much the same surface.
Memory recall(uint path, GBufferSample gbuffer) {
    Memory memory = Memory(0.0, 0.0, 0.0);
    if (integrator.cacheSlots == 0u || integrator.temporal.keptShare == 0.0 || isSurveyed(path))
        return memory;
    ivec2 pixel = pixelOf(path & RAY_BITS) - camera.corner;
    Motion motion = motionOf(gbuffer, pixel);
    ivec2 before = ivec2(floor(((vec2(pixel) + 0.5) / vec2(camera.size) + motion.vector) *
                               vec2(integrator.temporal.previousSize)));
    if (!isWithin(before, integrator.temporal.previousSize)) return memory;
    uvec4 words = imageLoad(historyImage, ivec3(before, signalOf(path)));
    float depth = gbuffer.distance * depthPerDistance(pixel) * motion.depthRatio;
    if (!isFog(signalOf(path)) && abs(depthOfPlace(words.w) - depth) > MEMORY_DEPTH_SLACK * depth)
        return memory;
    History past = unpackHistory(words.xyz);
    memory.frames = min(past.frames * integrator.temporal.keptShare, integrator.temporal.mostFrames);
    float light = memory.light = luminance(past.color);
    if (memory.frames >= FEWEST_LEVEL_FRAMES && light > 1e-30)
        memory.level = exp2(LEVEL_STOPS * floor(log2(light) / LEVEL_STOPS));
    return memory;
}

// The share of such pixels that get a sample in this frame. A history is first filled, and then only kept up.
float sampledShare(uint signal, Memory memory) {
    if (LOW_QUALITY && signal == INDIRECT) return SPARSE_SHARE;
    if (memory.frames == 0.0) return 1.0;
    return clamp(square(integrator.temporal.denseFrames / memory.frames), SPARSE_SHARE, 1.0);
}

// The pixels of each 2x2 take turns, diagonals first.
uint turnOf(Sampler source) { return (source.index ^ source.index >> 1) << 1 & 2u | source.index & 1u; }

bool hasTurn(Sampler source, float share) {
    uint taken = source.index >> 6, turn = turnOf(source) ^ bitfieldReverse(taken) >> 30;
    float within = unitFloat(hash(source.seed) + bitfieldReverse(taken >> 2));
    return (float(turn) + within) / 4.0 < share;
}

// The pixels of a tile that have the same turn get neighbouring points of its sequence, which are stratified.
Sampler byTurn(Sampler source) {
    return Sampler(source.seed, source.index & ~63u | turnOf(source) << 4 | source.index >> 2 & 15u);
}

// Whole runs of pixels train together, so that most groups of paths end at once. A ray has one trainer at
// most.
bool trains(uint path) {
    uint run = ((path & RAY_BITS) / batch.samples + batch.firstPixel) >> 7;
    return uint(unitFloat(hash(run + hash(integrator.seed))) / TRAINING_SHARE) == signalOf(path);
}

uint keyOf(Path path, SurfaceInteraction interaction, uint material) {
    float wanted = max(CELL_SHARE * interaction.distance * inversesqrt(max(PI * path.pdf, 1.0)),
                       SMALLEST_CELL * path.cone.x);
    float size = uintBitsToFloat(floatBitsToUint(wanted) & 0x7f800000u);
    uvec3 cell = gridCell(interaction.position, size);
    uvec3 facing = uvec3(1.4 * faceforward(interaction.normal, path.ray.direction, interaction.normal) + 1.5);
    uvec3 sides = facing << 1 | uvec3(lessThan(path.ray.direction, vec3(0.0)));
    uint key = hash(floatBitsToUint(size) | sides.x << 6 | sides.y << 3 | sides.z | batch.depth << 9);
    key = hash(key + floatBitsToUint(path.level) + material);
    return max(hash(hash(hash(key + cell.x) + cell.y) + cell.z), 1u);
}

// Returns whether the path ends here. One that goes on as a trainer collects its light apart.
bool endsInCache(inout Path path, SurfaceInteraction interaction, Instance instance, Material material) {
    bool isPlain = (material.flags & (MATERIAL_RECEIVES | MATERIAL_UNLIT)) == MATERIAL_RECEIVES &&
                   largest(plainEmission(instance, material)) == 0.0 && material.shader == NONE;
    if (path.level == 0.0 || !(path.pdf > 0.0 && path.pdf < WIDE_PDF) || path.wavelength != 0.0 || !isPlain)
        return false;
    uint key = keyOf(path, interaction, instance.material);
    Cell cell;
    findCell(key, integrator.cacheSlots, cell);
    bool isKnown = cell.samples >= FEWEST_CELL_SAMPLES, isTrainer = trains(path.id);
    vec3 light = isKnown ? path.throughput * cell.light * path.level : vec3(0.0);
    if (isKnown || isTrainer)
        setRadiance(path.id, vec4(radianceOf(path.id).rgb + light, isTrainer ? TRAINS : SAMPLED));
    if (!isTrainer) return isKnown;
    storeTraining(path.id, Training(key, isKnown ? vec3(0.0) : path.throughput, path.level));
    path.id = idFor(path.id, TRAINED);
    path.throughput = vec3(1.0);
    path.level = 0.0;
    return false;
}
