// Divides a material into its gloss and the base beneath that, so that each gets a path of its own.
#include "materials/bsdf.glsl"

// Wider lobes change as slowly as diffuse light does, and are filtered with it.
const float WIDEST_GLOSS = 0.17;

// A mirror or smooth glass, and nothing else.
bool isPolished(Bsdf b) { return hasSpecular(b) && isSmooth(b.alpha.y) && isSmooth(b.alpha.x) && b.diffuseChance == 0.0 && !hasCoat(b); }

bool coatIsGloss(Bsdf b) { return hasCoat(b) && b.coatAlpha < WIDEST_GLOSS; }
bool hasGloss(Bsdf b) { return coatIsGloss(b) || hasSpecular(b) && b.alpha.y < WIDEST_GLOSS; }

// Either part may be left with no chance at all.
Bsdf partOf(Bsdf b, bool gloss) {
    bool coated = coatIsGloss(b);
    if (gloss != coated) b.coat = b.coatChance = 0.0;
    if (gloss == coated) {
        b.headOn = b.grazing = vec3(0.0);
        b.glass = b.specularChance = 0.0;
    }
    if (gloss) {
        b.diffuse = b.sheen = vec3(0.0);
        b.diffuseChance = 0.0;
    }
    float total = max(b.diffuseChance + b.specularChance + b.coatChance, 1e-20);
    b.diffuseChance /= total;
    b.specularChance /= total;
    b.coatChance /= total;
    return b;
}

bool scattersAnything(Bsdf b) { return b.diffuseChance + b.specularChance + b.coatChance > 0.0; }

// Roughly the share of light that is scattered.
vec3 tintOf(Bsdf b) {
    vec3 tint = b.diffuse + 0.3 * b.sheen;
    if (hasSpecular(b)) tint += mix(b.headOn, b.grazing, schlickWeight(b.wo.z) * square(1.0 - b.alpha.y));
    if (hasGlass(b)) tint += b.glass * b.glassTint;
    if (hasCoat(b)) tint += coatReflectance(b, b.coatWo.z);
    return tint;
}
