// What a path finds at the end of its ray.
#include "passes/pathtrace/scatter.glsl"

// The MIS weight of light that a bounced ray found, and that NEE could also have, with `lightPdf`.
float bsdfMisWeight(Path path, float lightPdf) {
    if (path.pdf == 0.0 || lightPdf == 0.0) return 1.0;
    return path.pdf == LIGHTS_TAKEN ? 0.0 : powerHeuristic(path.pdf, lightPdf);
}

vec3 skyEmission(Path path) {
    vec3 direction = path.ray.direction;
    vec3 light = skyRadiance(direction) * bsdfMisWeight(path, path.pdf == 0.0 ? 0.0 : skyPdf(direction));
    return path.pdf == LIGHTS_TAKEN ? light : light + sunsSeen(direction, path.pdf);
}

vec3 surfaceEmission(Path path, Instance instance, uint flags, SurfaceInteraction interaction,
                     Surface surface) {
    if ((flags & MATERIAL_UNLIT) != 0u) return surface.color;
    bool isBack = dot(interaction.normal, path.ray.direction) > 0.0;
    if (largest(surface.emission) == 0.0 || isBack && (flags & MATERIAL_DOUBLE_SIDED) == 0u) return vec3(0.0);
    if (path.pdf == 0.0) return surface.emission;
    return surface.emission *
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
    }
    if (HAS_ABSORPTION && path.medium != NONE) {
        // A ray that escapes was never inside: the glass is an open surface.
        if (isHit)
            path.throughput *= exp(-loadMaterial(path.medium).absorption * (travelled.end - travelled.start));
    }
    return travelled;
}
