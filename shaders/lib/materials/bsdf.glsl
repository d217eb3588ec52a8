// The layered glTF material: clear coat over sheen over a mix of metal, glass, and gloss on diffuse.
// Each layer passes on what it does not reflect, and light lost between facets is scaled back in
// (Turquin 2019, "Practical Multiple Scattering Compensation for Microfacet Models").
#include "lib/random.glsl"
#include "lib/materials/albedos.glsl"
#include "lib/materials/microfacets.glsl"
#include "lib/materials/surface.glsl"
#include "lib/materials/thin_film.glsl"
#include "lib/materials/unguided.glsl"

const float COAT_F0 = 0.04;

struct Bsdf {
    mat3 axes; // the normal, last, is on the viewer's side
    vec3 wo;
    vec3 diffuse;
    vec3 sheen;
    float sheenRoughness;
    vec3 translucent;
    float subsurface;
    vec3 subsurfaceColor;
    float translucentShare, subsurfaceShare; // of diffuseProbability

    vec2 alpha;
    vec3 f0, f90; // the reflectance of metal and gloss together
    float glass;
    vec3 glassF0, glassTint;
    float glassSpecular, eta;
    bool isThin;
    vec4 film; // its reflectance toward the viewer, and how much of the gloss it replaces

    mat3 coatAxes;
    vec3 coatWo;
    float coat, coatAlpha;

    float diffuseProbability, specularProbability, coatProbability;
    uint guide; // of diffuse bounces, or NONE
};

struct BsdfEvaluation {
    vec3 value; // the BSDF times the cosine
    float pdf;  // of sampleBsdf
};

struct BsdfSample {
    vec3 direction;
    vec3 weight;
    float pdf; // 0 for a mirror or smooth glass
    bool goesThrough;
};

// Of a subsurface walk, which is no part of evaluateBsdf.
const float ENTERING_PDF = -2.0;

bool entersSubsurface(BsdfSample bounce) { return HAS_SUBSURFACE && bounce.pdf == ENTERING_PDF; }

// Tilts a shading normal toward the viewer until its mirror direction is above the real surface.
vec3 viewableNormal(vec3 normal, vec3 flatNormal, vec3 toViewer) {
    vec3 mirrored = reflect(-toViewer, normal);
    float shortfall = min(0.9 * dot(flatNormal, toViewer), 0.01) - dot(mirrored, flatNormal);
    if (shortfall <= 0.0 && dot(normal, toViewer) > 0.0) return normal;
    return unitOr(toViewer + unitOr(mirrored + max(shortfall, 0.0) * flatNormal, flatNormal), flatNormal);
}

// Smooth normals can reflect a ray around inside glass for ever where the real triangles would let it out.
bool isFalselyTrapped(SurfaceInteraction interaction, vec3 toViewer, float ior) {
    float critical = 1.0 - 1.0 / square(ior);
    return square(dot(interaction.shadingNormal, toViewer)) < critical &&
           square(dot(interaction.normal, toViewer)) > critical;
}

vec3 seenFrom(mat3 axes, vec3 toViewer) {
    vec3 wo = toViewer * axes;
    return vec3(wo.xy, max(wo.z, 1e-4));
}

vec3 compensation(vec3 f0, vec2 albedo) { return 1.0 + f0 * (1.0 / albedo.x - 1.0); }

// Returns the share of light that reaches the base.
float addLayers(inout Bsdf b, Surface s, vec3 coatNormal, vec3 toViewer) {
    float beneath = 1.0;
    b.coatAxes = basisAround(coatNormal);
    b.coatWo = seenFrom(b.coatAxes, toViewer);
    b.coatAlpha = ggxAlpha(s.clearcoatRoughness, 0.0).x;
    if (s.clearcoat > 0.0) {
        vec2 albedo = reflectionAlbedo(b.coatWo, s.clearcoatRoughness, 0.0);
        b.coat = s.clearcoat * compensation(vec3(COAT_F0), albedo).x;
        b.coatProbability = b.coat * mix(albedo.y, albedo.x, COAT_F0);
        beneath -= b.coatProbability;
    }
    if (largest(s.sheenColor) > 0.0) {
        float albedo = sheenAlbedo(b.wo.z, s.sheenRoughness);
        b.sheen = beneath * s.sheenColor / max(albedo, 1.0);
        b.diffuseProbability = largest(b.sheen) * albedo;
        beneath -= b.diffuseProbability;
    }
    return max(beneath, 0.0);
}

// The film's colour is that of the angle of view, for all facets alike. Returns what the gloss then reflects.
vec3 addFilm(inout Bsdf b, Surface s, vec3 f0, vec2 albedo, float beneath, vec3 glossAlbedo) {
    vec3 onGloss = filmReflectance(b.wo.z, s.iridescenceThickness, s.iridescenceIor, f0 * s.specular);
    vec3 onMetal = s.metallic > 0.0
                       ? filmReflectance(b.wo.z, s.iridescenceThickness, s.iridescenceIor, s.color)
                       : vec3(0.0);
    b.film = vec4(onGloss, s.iridescence);
    onGloss *= compensation(onGloss, albedo);
    onMetal *= compensation(onMetal, albedo);
    vec3 both = beneath * mix((1.0 - s.transmission) * onGloss, onMetal, s.metallic);
    b.f0 = mix(b.f0, both, s.iridescence);
    b.f90 = mix(b.f90, both, s.iridescence);
    return mix(glossAlbedo, onGloss * albedo.x, s.iridescence);
}

// Returns the share of the opaque part's light that passes its gloss.
float addSpecular(inout Bsdf b, Surface s, float beneath, bool fromInside) {
    vec2 albedo = reflectionAlbedo(b.wo, s.roughness, s.anisotropy);
    vec3 f0 = min(f0OfIor(s.ior) * s.specularColor, 1.0);
    vec3 gloss = s.specular * compensation(f0 * s.specular, albedo),
         metal = s.metallic * compensation(s.color, albedo);
    float opaque = (1.0 - s.metallic) * (1.0 - s.transmission);
    b.f0 = beneath * (metal * s.color + opaque * gloss * f0);
    b.f90 = beneath * (metal + opaque * gloss);
    vec3 glossAlbedo = gloss * mix(vec3(albedo.y), vec3(albedo.x), f0);
    if (HAS_IRIDESCENCE && s.iridescence > 0.0) glossAlbedo = addFilm(b, s, f0, albedo, beneath, glossAlbedo);
    b.specularProbability = largest(b.f0 * (albedo.x - albedo.y) + b.f90 * albedo.y);
    if (HAS_TRANSMISSION && s.transmission > 0.0) {
        float share = beneath * (1.0 - s.metallic) * s.transmission;
        float roughness = s.anisotropy > 0.0 ? sqrt(sqrt(0.5 * dot(b.alpha, b.alpha))) : s.roughness;
        b.glass = share / (b.isThin ? albedo.x : glassAlbedo(b.wo.z, roughness, f0OfIor(s.ior), fromInside));
        if (isSmooth(b.alpha.x)) b.glass = share;
        b.glassF0 = f0;
        b.specularProbability += share;
    }
    return saturate(1.0 - largest(glossAlbedo));
}

// Divides the `share` of light that reaches the diffuse base: through it, under it, and back from it.
void addDiffuse(inout Bsdf b, Surface s, float share, bool isFront) {
    float through = HAS_TRANSLUCENCY ? share * s.diffuseTransmission : 0.0;
    b.translucent = through * s.diffuseTransmissionColor;
    b.subsurface = HAS_SUBSURFACE && isFront ? (share - through) * s.subsurface : 0.0;
    b.subsurfaceColor = s.color;
    b.diffuse = max(share - through - b.subsurface, 0.0) * s.color;
    b.diffuseProbability += largest(b.diffuse);
    b.translucentShare = b.subsurfaceShare = 0.0;
    if (!HAS_TRANSLUCENCY) return;
    vec2 chances = vec2(largest(b.translucent), b.subsurface * largest(s.color));
    b.diffuseProbability += chances.x + chances.y;
    if (s.transmission > 0.0 && !b.isThin) b.translucent /= square(b.eta); // as through the rest of the glass
    b.translucentShare = chances.x / max(b.diffuseProbability, 1e-20);
    b.subsurfaceShare = chances.y / max(b.diffuseProbability, 1e-20);
}

// `fromDenser` is whether the viewer is on the side of solid glass with the higher index.
Bsdf bsdfAt(Surface s, SurfaceInteraction interaction, vec3 toViewer, bool isThin, bool fromDenser) {
    float side = dot(interaction.normal, toViewer) < 0.0 ? -1.0 : 1.0;
    vec3 normal = side * s.normal;
    if (HAS_ATTRIBUTES || HAS_TEXTURES) normal = viewableNormal(normal, side * interaction.normal, toViewer);
    if (!HAS_TRANSMISSION) s.transmission = 0.0;
    if (!HAS_LAYERS) s.anisotropy = 0.0;
    bool fromInside = fromDenser && !isThin && s.transmission > 0.0;
    if (s.transmission > 0.0 && !isThin && s.ior < 1.001) s.roughness = s.anisotropy = 0.0; // nothing bends
    if (HAS_ATTRIBUTES && fromInside && s.roughness < 0.1 && isFalselyTrapped(interaction, toViewer, s.ior)) {
        normal = side * interaction.normal;
    }

    Bsdf b;
    b.axes = basisAround(normal);
    if (s.anisotropy > 0.0) {
        vec3 along = tangentFrame(interaction.tangents[0], normal) *
                     vec3(cos(s.anisotropyRotation), sin(s.anisotropyRotation), 0.0);
        b.axes = mat3(along, cross(normal, along), normal);
    }
    b.wo = seenFrom(b.axes, toViewer);
    b.alpha = ggxAlpha(s.roughness, s.anisotropy);
    b.isThin = isThin;
    b.guide = NONE;
    b.eta = fromInside ? 1.0 / s.ior : s.ior;
    b.glassTint = isThin ? s.color : sqrt(s.color); // a ray crosses a solid's surface twice
    b.glassSpecular = s.specular;
    b.sheenRoughness = s.sheenRoughness;
    b.sheen = b.f0 = b.f90 = b.glassF0 = vec3(0.0);
    b.glass = b.coat = b.diffuseProbability = b.specularProbability = b.coatProbability = 0.0;

    float beneath = 1.0;
    if (HAS_LAYERS)
        beneath = addLayers(
            b, s, viewableNormal(side * s.clearcoatNormal, side * interaction.normal, toViewer), toViewer);
    b.film = vec4(0.0);
    if (HAS_SPECULAR &&
        s.specular + s.metallic + s.transmission + (HAS_IRIDESCENCE ? s.iridescence : 0.0) > 0.0)
        beneath *= (1.0 - s.metallic) * (1.0 - s.transmission) * addSpecular(b, s, beneath, fromInside);
    addDiffuse(b, s, beneath, side > 0.0);
    float total = max(b.diffuseProbability + b.specularProbability + b.coatProbability, 1e-20);
    b.diffuseProbability /= total;
    b.specularProbability /= total;
    b.coatProbability /= total;
    return b;
}

bool hasSpecular(Bsdf b) { return HAS_SPECULAR && b.specularProbability > 0.0; }
bool hasCoat(Bsdf b) { return HAS_LAYERS && b.coatProbability > 0.0; }
bool hasGlass(Bsdf b) { return HAS_TRANSMISSION && b.glass > 0.0; }

// Whether light from the other side counts.
bool transmits(Bsdf b) { return hasGlass(b) || HAS_TRANSLUCENCY && b.translucentShare > 0.0; }

// Whether it is worth sampling a light.
bool isRoughAnywhere(Bsdf b) {
    return b.diffuseProbability > 0.0 || hasSpecular(b) && !isSmooth(b.alpha.x) ||
           hasCoat(b) && !isSmooth(b.coatAlpha);
}

// Whether light samples alone would give little noise.
bool isRoughThroughout(Bsdf b) {
    return (!hasSpecular(b) || b.alpha.y > 0.2) && (!hasCoat(b) || b.coatAlpha > 0.2);
}

// What one facet reflects and lets through. Returns the chance with which sampling goes through.
float splitAtFacet(Bsdf b, float cosine, out vec3 reflected, out vec3 transmitted) {
    reflected = mix(b.f0, b.f90, schlickWeight(cosine));
    transmitted = vec3(0.0);
    if (!hasGlass(b)) return 0.0;
    vec3 reflectance = glassReflectance(cosine, b.eta, b.glassF0, b.glassSpecular);
    if (HAS_IRIDESCENCE && smallest(reflectance) < 1.0) reflectance = mix(reflectance, b.film.rgb, b.film.a);
    reflected += b.glass * reflectance;
    transmitted = b.glass * (1.0 - largest(reflectance)) * b.glassTint;
    return largest(transmitted) / max(largest(transmitted) + largest(reflected), 1e-20);
}

// Radiance is squeezed into a narrower cone in the denser medium.
float radianceScale(Bsdf b) { return b.isThin ? 1.0 : 1.0 / square(b.eta); }

BsdfEvaluation specularLobe(Bsdf b, vec3 wi) {
    bool through = wi.z < 0.0, refracts = HAS_TRANSMISSION && through && !b.isThin;
    vec3 h = refracts ? b.wo + b.eta * wi : b.wo + vec3(wi.xy, abs(wi.z));
    h = unitOr(h.z < 0.0 ? -h : h, vec3(0.0, 0.0, 1.0));
    float cosine = dot(b.wo, h), beyond = dot(wi, h);
    if (through && !hasGlass(b) || cosine <= 0.0 || refracts && beyond >= 0.0)
        return BsdfEvaluation(vec3(0.0), 0.0);
    float pdf = visibleNormals(b.wo, h, b.alpha);
    pdf *= refracts ? cosine * square(b.eta) * -beyond / square(cosine + b.eta * beyond) : 0.25;
    vec3 reflected, transmitted;
    float throughProbability = splitAtFacet(b, cosine, reflected, transmitted);
    vec3 value =
        (through ? transmitted * radianceScale(b) : reflected) * pdf * smithUnshadowed(b.wo, wi, b.alpha);
    return BsdfEvaluation(value, pdf * b.specularProbability *
                                     (through ? throughProbability : 1.0 - throughProbability));
}

float coatReflectance(Bsdf b, float cosine) { return b.coat * mix(COAT_F0, 1.0, schlickWeight(cosine)); }

// Leaves out mirror lobes, which no chosen direction can meet.
BsdfEvaluation evaluateBsdf(Bsdf b, vec3 direction) {
    vec3 wi = direction * b.axes;
    float cosine = max(wi.z, 0.0) / PI;
    BsdfEvaluation total = BsdfEvaluation(b.diffuse * cosine, b.diffuseProbability * cosine);
    total.pdf *= guideGain(b.guide, b.axes[2], direction);
    if (HAS_TRANSLUCENCY) {
        float behind = max(-wi.z, 0.0) / PI;
        total.value += b.translucent * behind;
        total.pdf = total.pdf * saturate(1.0 - b.translucentShare - b.subsurfaceShare) +
                    b.diffuseProbability * b.translucentShare * behind;
    }
    if (HAS_LAYERS && wi.z > 0.0 && largest(b.sheen) > 0.0)
        total.value += b.sheen * sheenLobe(b.wo, wi, b.sheenRoughness);
    if (hasSpecular(b) && !isSmooth(b.alpha.x)) {
        BsdfEvaluation lobe = specularLobe(b, wi);
        total = BsdfEvaluation(total.value + lobe.value, total.pdf + lobe.pdf);
    }
    if (hasCoat(b) && !isSmooth(b.coatAlpha) && dot(direction, b.coatAxes[2]) > 0.0) {
        wi = direction * b.coatAxes;
        vec3 h = normalize(b.coatWo + wi);
        float pdf = 0.25 * visibleNormals(b.coatWo, h, vec2(b.coatAlpha));
        total.value +=
            coatReflectance(b, dot(wi, h)) * pdf * smithUnshadowed(b.coatWo, wi, vec2(b.coatAlpha));
        total.pdf += b.coatProbability * pdf;
    }
    return total;
}

// The weight is zero where the path ends.
BsdfSample sampleBsdf(Bsdf b, vec2 u, float facetChoice) {
    BsdfSample bounce = BsdfSample(b.axes[2], vec3(0.0), 0.0, false);
    if (hasCoat(b) && choose(u.x, b.coatProbability)) {
        vec3 h =
            isSmooth(b.coatAlpha) ? vec3(0.0, 0.0, 1.0) : sampleVisibleNormal(b.coatWo, vec2(b.coatAlpha), u);
        vec3 wi = reflect(-b.coatWo, h);
        bounce.direction = normalize(b.coatAxes * wi);
        if (wi.z <= 0.0) return bounce;
        if (isSmooth(b.coatAlpha))
            return BsdfSample(bounce.direction, vec3(coatReflectance(b, wi.z) / b.coatProbability), 0.0,
                              false);
    } else if (hasSpecular(b) &&
               choose(u.x, b.specularProbability / (b.specularProbability + b.diffuseProbability))) {
        bool isMirror = isSmooth(b.alpha.x);
        vec3 h = isMirror ? vec3(0.0, 0.0, 1.0) : sampleVisibleNormal(b.wo, b.alpha, u), reflected,
             transmitted;
        float throughProbability = splitAtFacet(b, dot(b.wo, h), reflected, transmitted);
        bounce.goesThrough = HAS_TRANSMISSION && (isMirror ? u.x : facetChoice) < throughProbability;
        vec3 wi = reflect(-b.wo, h);
        if (bounce.goesThrough) wi = b.isThin ? vec3(wi.xy, -wi.z) : refract(-b.wo, h, 1.0 / b.eta);
        if (bounce.goesThrough ? wi.z >= 0.0 : wi.z <= 0.0) return bounce;
        bounce.direction = normalize(b.axes * wi);
        if (isMirror) {
            bounce.weight = bounce.goesThrough ? transmitted * radianceScale(b) / throughProbability
                                               : reflected / (1.0 - throughProbability);
            bounce.weight /= b.specularProbability;
            return bounce;
        }
    } else {
        bounce.goesThrough = HAS_TRANSLUCENCY && facetChoice < b.translucentShare + b.subsurfaceShare;
        bounce.direction =
            bounce.goesThrough ? -b.axes * toCosineHemisphere(u) : sampleDiffuse(b.guide, b.axes, u);
        if (HAS_SUBSURFACE && facetChoice < b.subsurfaceShare)
            return BsdfSample(bounce.direction,
                              vec3(b.subsurface / (b.diffuseProbability * b.subsurfaceShare)), ENTERING_PDF,
                              true);
    }
    BsdfEvaluation total = evaluateBsdf(b, bounce.direction);
    bounce.pdf = total.pdf;
    if (total.pdf > 0.0) bounce.weight = total.value / total.pdf;
    return bounce;
}
