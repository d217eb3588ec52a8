// What a path finds at the end of its ray.
#include "paths/scatter.glsl"

// A path's share of light that sampling could also have found, with `lightDensity`.
float foundWeight(Path path, float lightDensity) {
    if (path.density == 0.0 || lightDensity == 0.0) return 1.0;
    return path.density == LIGHTS_TAKEN ? 0.0 : misWeight(path.density, lightDensity);
}

vec3 skyFound(Path path) {
    vec3 direction = path.ray.direction;
    vec3 light = skyRadiance(direction) * foundWeight(path, path.density == 0.0 ? 0.0 : skyDensity(direction));
    return path.density == LIGHTS_TAKEN ? light : light + sunsSeen(direction, path.density);
}

vec3 emissionFound(Path path, Instance instance, uint flags, Contact contact, Surface surface) {
    if ((flags & MATERIAL_UNLIT) != 0u) return surface.color;
    bool isBack = dot(contact.normal, path.ray.direction) > 0.0;
    if (largest(surface.emission) == 0.0 || isBack && (flags & MATERIAL_DOUBLE_SIDED) == 0u) return vec3(0.0);
    if (path.density == 0.0) return surface.emission;
    return surface.emission * foundWeight(path, emitterDensity(instance, contact, path.ray, unpackDirection(path.normal)));
}

// Later samples read finer mipmaps, as they already average over the pixel. Rounding by chance blends levels.
vec2 footprintOf(Path path, Contact contact, Sampler source, uint samples) {
    float width = (path.cone.x + path.cone.y * contact.distance) * inversesqrt(float(min(samples, 64u)));
    return log2(width + 1e-37) + 0.5 * log2(contact.uvDensity + 1e-37) + independent(source, FOR_MIPMAP, batch.depth);
}

// Returns the part of the ray that the path has travelled.
Ray arrive(inout Path path, Hit hit, out Instance instance, out Contact contact) {
    bool isHit = hit.row != NONE;
    Ray travelled = path.ray;
    if (isHit) {
        instance = loadInstance(hit.row);
        contact = contactOf(path.ray, hit, instance);
        travelled.end = max(contact.distance, travelled.start);
    }
    if (HAS_ABSORPTION && path.medium != NONE) {
        // A ray that escapes was never inside: the glass is an open surface.
        if (isHit) path.throughput *= exp(-loadMaterial(path.medium).absorption * (travelled.end - travelled.start));
    }
    return travelled;
}
