// MIS between merging photons and tracing from the camera (after Georgiev et al. 2012).
//
// Photons are merged at a path's first rough vertex. From there to the light, both ways sample much the same
// BSDFs, so their pdfs cancel but for the two ends. The ratio of merging's pdf to the path's is then the
// etendue of the merge, times a density at the light. Weights need only agree between the two ways, so the
// terms are rough: a material's `lobe` stands for the pdf of its BSDF.
#include "passes/photons/targets.glsl"

const float DELTA_LOBE = 1e30, TYPICAL_COSINE = 0.5, FOG_LOBE = 1.0 / (4.0 * PI);

// What a light's photons are up against.
struct Source {
    float photons; // a solid angle from a near light, or an area from a distant one
    float size;    // its area or solid angle, over its probability; 0 when no ray can meet it
};

// `lobe` is of the vertex next to the light, and `distance` is INFINITE for a distant light.
float photonDensity(Source source, float lobe, float distance) {
    if (lobe == 0.0 || source.photons == 0.0) return 0.0;
    float sampled =
        lobe == DELTA_LOBE ? 0.0 : (distance == INFINITE ? 1.0 : square(distance) / TYPICAL_COSINE) / lobe;
    return min(source.photons / max(source.size + sampled, 1e-30), 1e30);
}

float mergeWeight(float etendue, float density) { return powerHeuristic(etendue * density, 1.0); }

float pathWeight(float etendue, float density) { return powerHeuristic(1.0, etendue * density); }

// 0 unless a photon goes on from this material when it meets it first.
float lobeOf(Material material, bool isDelta) {
    if (integrator.photons.keepsAll == 0u && (material.flags & MATERIAL_CASTS) == 0u) return 0.0;
    if (isDelta) return DELTA_LOBE;
    return (material.flags & MATERIAL_RECEIVES) != 0u
               ? 0.5 / PI
               : 0.25 / (PI * square(max(square(material.roughness), 0.003)));
}

float fogLobe() { return integrator.photons.keepsAll != 0u ? FOG_LOBE : 0.0; }

// For light that leaves `position` on an emitter along `direction`.
Source nearSource(Emitter emitter, vec3 position, vec3 direction) {
    float count = integrator.photons.perSample * integrator.photons.nearShare;
    if (isPoint(emitter)) return Source(count * directionPdf(emitter, emitter.a, direction, 0.25 / PI), 0.0);
    float area = primitiveOf(emitter) == PRIMITIVE_TRIANGLES
                     ? 0.5 * length(windingNormal(shapeOf(emitter).corners))
                     : 4.0 * PI * square(emitter.c.x);
    float pdf = directionPdf(emitter, position, direction, TYPICAL_COSINE / PI) / TYPICAL_COSINE;
    return Source(count * pdf, area / max(probabilityOfEmitter(emitter.node, eye(), FOR_PHOTONS), 1e-30));
}

// For light that comes to `position` from a direction that the lights are sampled in with `pdf`.
Source distantSource(vec3 position, vec3 direction, float pdf) {
    return Source(integrator.photons.perSample * (1.0 - integrator.photons.nearShare) *
                      linePdf(position, direction),
                  pdf > 0.0 ? 1.0 / pdf : 0.0);
}
