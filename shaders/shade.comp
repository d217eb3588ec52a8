// Takes each traced path one step on: adds the light that it found, and scatters it.
#include "paths/scatter.glsl"

layout(local_size_x = GROUP_SIZE) in;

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
vec2 footprintOf(Path path, Contact contact, Sampler source) {
    float width = (path.cone.x + path.cone.y * contact.distance) * inversesqrt(float(min(source.index, 63u) + 1u));
    return log2(width + 1e-37) + 0.5 * log2(contact.uvDensity + 1e-37) + independent(source, FOR_MIPMAP, batch.depth);
}

vec3 dataView(Contact contact, Surface surface) {
    if (frame.shown == VIEW_NORMALS) return 0.5 * (surface.normal + 1.0);
    return frame.shown == VIEW_DEPTH ? vec3(contact.distance) : surface.color;
}

// Returns the light that reaches the camera from the end of the path's ray.
vec3 advancePath(Path path, Hit hit) {
    bool seeksSky = (path.id & SEEKS_SKY) != 0u, isHit = hit.row != NONE, showsData = frame.shown != VIEW_PATH;
    if (COUNTS_STEPS) return vec3(hit.place.y);
    if (seeksSky && isHit || showsData && !isHit) return vec3(0.0);
    path.id &= ~SEEKS_SKY;
    Sampler source = samplerOf(path.id);
    bool scatters = batch.depth < frame.bounces;

    Instance instance;
    Contact contact;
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
    if (HAS_FOG && !showsData && path.medium == NONE) {
        float distance = scatters ? sampleFog(travelled, stratified(source, FOR_FOG, batch.depth).x) : INFINITE;
        if (distance < INFINITE) {
            scatterInFog(path, distance, source);
            return vec3(0.0);
        }
        if (!scatters) path.throughput *= fogTransmittance(travelled);
    }
    if (!isHit) return path.throughput * skyFound(path);

    Material material = loadMaterial(instance.material);
    Surface surface = surfaceAt(instance, material, contact, footprintOf(path, contact, source));
    if (showsData) return dataView(contact, surface);
    vec3 light = path.throughput * emissionFound(path, instance, material.flags, contact, surface);
    if (scatters && (material.flags & MATERIAL_UNLIT) == 0u) {
        scatterAtSurface(path, contact, surface, instance.material, material.flags, source);
    }
    return light;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(false)) return;
    Path path = loadPath(index);
    Hit hit = loadHit(index);
    vec3 light = advancePath(path, hit);
    if (batch.depth == 0u) setRadiance(index, vec4(light, hit.row == NONE ? 0.0 : 1.0));
    else if (light != vec3(0.0)) addRadiance(path.id & ~SEEKS_SKY, light);
}
