// How wide a path's ray is, which chooses the mipmaps that it reads.
#include "lib/geometry/interaction.glsl"
#include "passes/pathtrace/path.glsl"

// Later samples read finer mipmaps, as they already average over the pixel. Rounding by chance blends levels.
vec2 footprintOf(Path path, SurfaceInteraction interaction, Sampler source, uint samples) {
    float width = (path.cone.x + path.cone.y * interaction.distance) * inversesqrt(float(min(samples, 64u)));
    return log2(width + 1e-37) + 0.5 * log2(interaction.uvDensity + 1e-37) +
           independent(source, FOR_MIPMAP, batch.depth);
}

// Rough bounces blur what lies beyond them, so coarser mipmaps will do there.
vec2 widenedCone(vec2 cone, float distance, float pdf) {
    return vec2(cone.x + cone.y * distance, pdf > 0.0 ? max(cone.y, 0.02 * inversesqrt(pdf)) : cone.y);
}
