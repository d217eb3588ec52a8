// The two ends of a walk under a surface. walking.glsl has what lies between.
#include "lib/materials/bsdf.glsl"
#include "lib/volumes/walks.glsl"
#include "passes/pathtrace/path.glsl"

// A walk leaves by a clear diffuse face. It needs a bounce for that, or the surface stays plain diffuse.
void meetSubsurface(inout Surface s, Path path, Material material) {
    if (!HAS_SUBSURFACE) return;
    if (batch.depth + 1u >= integrator.bounces) s.subsurface = 0.0;
    if (!isSubsurfaceWalk(path.ray.start) || (material.flags & MATERIAL_SUBSURFACE) == 0u) return;
    s.metallic = s.specular = s.transmission = s.clearcoat = s.iridescence = s.subsurface = 0.0;
    s.emission = s.sheenColor = vec3(0.0);
    s.diffuseTransmission = 1.0;
    s.diffuseTransmissionColor = vec3(1.0);
}

void enterSubsurface(inout Path path, Bsdf bsdf, Material material, Sampler source) {
    uint channel = uint(3.0 * stratified(source, FOR_LENS, batch.depth + 1u).x);
    path.ray.start = walkMark(SUBSURFACE_WALK, 4u * material.number + min(channel, 2u));
    path.pdf = colorAsPdf(bsdf.subsurfaceColor);
    path.etendue = min(path.etendue, 1e-35); // no photon comes this way, so the path takes all the weight
}
