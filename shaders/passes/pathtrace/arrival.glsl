// What a path finds at the end of its ray.
#include "passes/pathtrace/scatter.glsl"

// The MIS weight of light that a bounced ray found, and that NEE could also have, with `lightPdf`.
float bsdfMisWeight(Path path, float lightPdf) {
    if (path.pdf == 0.0 || lightPdf == 0.0) return 1.0;
    return path.pdf == LIGHTS_TAKEN ? 0.0 : powerHeuristic(path.pdf, lightPdf);
}

vec3 skyEmission(Path path) {
    vec3 origin = path.ray.origin, direction = path.ray.direction;
    float pdf = path.pdf != 0.0 || competes(path) ? skyPdf(direction) : 0.0;
    vec3 light = skyRadiance(direction) * bsdfMisWeight(path, pdf);
    if (pdf > 0.0) light *= shareOfDistantLight(path, origin, direction, pdf);
    for (uint index = 0u; HAS_SUNS && path.pdf != LIGHTS_TAKEN && index < scene.sunCount; index++) {
        Sun sun = loadSun(index);
        vec3 seen = sunRadiance(sun, direction);
        if (seen != vec3(0.0))
            light += seen * bsdfMisWeight(path, sunPdf(sun)) *
                     shareOfDistantLight(path, origin, direction, sunPdf(sun));
    }
    return light;
}

vec3 surfaceEmission(Path path, Instance instance, uint flags, SurfaceInteraction interaction,
                     Surface surface) {
    if ((flags & MATERIAL_UNLIT) != 0u) return surface.color;
    bool isBack = dot(interaction.normal, path.ray.direction) > 0.0;
    if (largest(surface.emission) == 0.0 || isBack && (flags & MATERIAL_DOUBLE_SIDED) == 0u) return vec3(0.0);
    uint emitter = emitterOf(instance, interaction.face);
    vec3 light = surface.emission *
                 shareOfNearLight(path, emitter, path.ray.origin, path.ray.direction, interaction.distance);
    if (path.pdf == 0.0) return light;
    return light *
           bsdfMisWeight(path, emitterPdf(instance, interaction, path.ray, unpackDirection(path.normal)));
}

// Returns the part of the ray that the path has travelled.
Ray arrive(inout Path path, Hit hit, out Instance instance, out SurfaceInteraction interaction) {
    bool isHit = !isMiss(hit);
    Ray travelled = path.ray;
    if (isHit) {
        instance = loadInstance(hit.instanceId);
        interaction = interactionAt(path.ray, hit, instance);
        travelled.end = max(interaction.distance, travelled.start);
        // A ray that escapes was never inside: the glass is an open surface.
        path.throughput *= mediumTransmittance(path.media, travelled.end - travelled.start);
    }
    return travelled;
}
