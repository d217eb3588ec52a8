// Takes each traced path one step on: adds the light that it found, and scatters it.
#include "paths/found.glsl"

layout(local_size_x = GROUP_SIZE) in;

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
    Ray travelled = arrive(path, hit, instance, contact);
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
    Surface surface = surfaceAt(instance, material, contact, footprintOf(path, contact, source, source.index + 1u));
    if (showsData) return dataView(contact, surface);
    vec3 light = path.throughput * emissionFound(path, instance, material.flags, contact, surface);
    if (scatters && (material.flags & MATERIAL_UNLIT) == 0u) {
        Bsdf bsdf = bsdfAt(surface, contact, -path.ray.direction, (material.flags & MATERIAL_THIN) != 0u);
        lightSurface(path, path.id, contact, bsdf, source, 1u);
        Bounce bounce = sampleBsdf(bsdf, stratified(source, FOR_BOUNCE, batch.depth), stratified(source, FOR_ROULETTE, batch.depth).y);
        leaveSurface(path, contact, bsdf, bounce, instance.material, material.flags, source);
    }
    return light;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(false)) return;
    Path path = loadPath(index);
    Hit hit = loadHit(index);
    vec3 light = advancePath(path, hit);
    if (batch.depth < frame.firstBounce) light = vec3(0.0);
    if (batch.depth == 0u) setRadiance(index, vec4(light, hit.row == NONE ? 0.0 : 1.0));
    else if (light != vec3(0.0)) addRadiance(path.id & ~SEEKS_SKY, light);
}
