// Divides a material into its gloss and the base beneath that, so that each gets a path of its own.
#include "lib/materials/bsdf.glsl"

// Wider lobes change as slowly as diffuse light does, and are filtered with it.
const float WIDEST_GLOSS = 0.17;

// A mirror or smooth glass, and nothing else.
bool isDeltaLobe(Bsdf b) {
    return hasSpecular(b) && isSmooth(b.alpha.y) && isSmooth(b.alpha.x) && b.diffuseProbability == 0.0 &&
           !hasCoat(b);
}

bool coatIsGloss(Bsdf b) { return hasCoat(b) && b.coatAlpha < WIDEST_GLOSS; }
bool hasGloss(Bsdf b) { return coatIsGloss(b) || hasSpecular(b) && b.alpha.y < WIDEST_GLOSS; }

// Either part may be left with no chance at all.
Bsdf partOf(Bsdf b, bool gloss) {
    bool coated = coatIsGloss(b);
    if (gloss != coated) b.coat = b.coatProbability = 0.0;
    if (gloss == coated) {
        b.f0 = b.f90 = vec3(0.0);
        b.glass = b.specularProbability = 0.0;
    }
    if (gloss) {
        b.diffuse = b.sheen = b.translucent = vec3(0.0);
        b.diffuseProbability = b.subsurface = b.translucentShare = b.subsurfaceShare = 0.0;
    }
    float total = max(b.diffuseProbability + b.specularProbability + b.coatProbability, 1e-20);
    b.diffuseProbability /= total;
    b.specularProbability /= total;
    b.coatProbability /= total;
    return b;
}

bool scattersAnything(Bsdf b) {
    return b.diffuseProbability + b.specularProbability + b.coatProbability > 0.0;
}

// Roughly the share of light that is scattered.
vec3 albedoOf(Bsdf b) {
    vec3 albedo = b.diffuse + 0.3 * b.sheen;
    if (HAS_TRANSLUCENCY) albedo += b.translucent + b.subsurface * b.subsurfaceColor;
    if (hasSpecular(b)) albedo += mix(b.f0, b.f90, schlickWeight(b.wo.z) * square(1.0 - b.alpha.y));
    if (hasGlass(b)) albedo += b.glass * b.glassTint;
    if (hasCoat(b)) albedo += coatReflectance(b, b.coatWo.z);
    return albedo;
}
