// Lights that have a place: emissive triangles and spheres, and point and spot lights.
#include "lights/tree.glsl"
#include "materials/cutouts.glsl"
#include "materials/surface.glsl"

// The height of the cap of directions in which the unit sphere is seen from a point.
float capOfUnitSphere(vec3 point) {
    float sineSquared = 1.0 / dot(point, point);
    return sineSquared < 1.0 ? sineSquared / (1.0 + sqrt(1.0 - sineSquared)) : 2.0;
}

// Directions are uniform in the sphere's own space; this is their density in the world.
float sphereDensity(mat3 toShape, vec3 origin, vec3 direction) {
    mat3 unit = toShape / length(toShape * direction);
    return abs(determinant(unit)) / (2.0 * PI * capOfUnitSphere(origin));
}

float triangleDensity(Emitter emitter, vec3 direction, float distance) {
    return 2.0 * square(distance) / max(abs(dot(cross(emitter.b - emitter.a, emitter.c - emitter.a), direction)), 1e-37);
}

// The emitter's `light` is its whole radiance unless a texture or alpha varies it.
vec3 emittedAt(Emitter emitter, vec3 place, bool isFront) {
    if (!isFront && (emitter.kind & EMITTER_TWO_SIDED) == 0u) return vec3(0.0);
    if (!HAS_TEXTURES && !HAS_CUTOUTS || (emitter.kind & EMITTER_VARIES) == 0u) return emitter.light;
    Instance instance = loadInstance(emitter.row);
    Material material = loadMaterial(instance.material);
    Coordinates at = coordinatesAt(instance, emitter.face, place);
    return emitter.light * readSlot(material, SLOT_EMISSION, at, SHARPEST).rgb * opacity(material, at);
}

LightSample samplePoint(Emitter emitter, vec3 position, vec2 u) {
    vec3 toLight = emitter.a - position;
    float distance = length(toLight), radius = emitter.c.x;
    LightSample found = LightSample(toLight / distance, distance, emitter.light / square(distance), 0.0);
    // KHR_lights_punctual's cone; c.yz scale and shift the cosine.
    found.light *= square(saturate(dot(emitter.b, -found.direction) * emitter.c.y + emitter.c.z));
    if (radius > 0.0) {
        float height = capOfUnitSphere(toLight / radius);
        vec3 local = toCap(u, height);
        found.direction = basisAround(found.direction) * local;
        found.distance = abs(distance * local.z - safeSqrt(square(radius) - square(distance) * dot(local.xy, local.xy)));
        found.light *= 2.0 * height * square(distance / radius);
    }
    return found;
}

// `place` is as for coordinatesAt.
LightSample sampleSphere(Emitter emitter, vec3 position, vec2 u, out vec3 place, out bool isFront) {
    Instance instance = loadInstance(emitter.row);
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 origin = toShape * (position - translation(instance));
    float away = length(origin);
    isFront = away > 1.0;
    vec3 local = toCap(u, capOfUnitSphere(origin)), along = basisAround(unitOr(-origin, vec3(0.0, 0.0, 1.0))) * local;
    float halfChord = safeSqrt(1.0 - square(away) * dot(local.xy, local.xy));
    place = origin + along * (away * local.z + (isFront ? -halfChord : halfChord));
    // The ray stops at a shell around the sphere that is thicker than the error of meeting it.
    float shell = 4.0 * SAFETY * (away + largest(absolute(toShape) * abs(translation(instance))) + 1.0);
    float reach = away * local.z + (isFront ? -sqrt(square(halfChord) + 2.0 * shell) : safeSqrt(square(halfChord) - 2.0 * shell));
    vec3 direction = toWorld * along;
    float stretch = length(direction);
    direction /= stretch;
    return LightSample(direction, reach * stretch, vec3(0.0), sphereDensity(toShape, origin, direction));
}

LightSample sampleTriangle(Emitter emitter, vec3 position, vec2 u, out vec3 place, out bool isFront) {
    place = weightsOf(toTriangle(u));
    mat2x3 edges = mat2x3(emitter.b - emitter.a, emitter.c - emitter.a);
    vec3 toLight = emitter.a - position + edges * place.yz, normal = unitOr(cross(edges[0], edges[1]), vec3(0.0));
    float distance = length(toLight), cosine = -dot(normal, toLight) / distance;
    isFront = cosine > 0.0 != ((emitter.kind & EMITTER_MIRRORED) != 0u);
    float error = 2.0 * SAFETY * (largest(abs(emitter.a)) + largest(abs(edges[0]) + abs(edges[1])) + distance);
    vec3 direction = toLight / distance;
    return LightSample(direction, distance - error / max(abs(cosine), 1e-4), vec3(0.0), triangleDensity(emitter, direction, distance));
}

LightSample sampleEmitters(vec3 position, vec3 normal, vec2 u, float spare) {
    float chance;
    uint index = chooseEmitter(position, normal, u.x, spare, chance);
    if (index == NONE) return NO_LIGHT;
    chance *= frame.emitterChance;
    Emitter emitter = loadEmitter(index);
    LightSample found;
    if ((emitter.kind & EMITTER_POINT) != 0u) {
        found = samplePoint(emitter, position, u);
    } else {
        vec3 place;
        bool isFront;
        if (HAS_SPHERES && emitter.face == NONE) found = sampleSphere(emitter, position, u, place, isFront);
        else found = sampleTriangle(emitter, position, u, place, isFront);
        found.light = emittedAt(emitter, place, isFront) / found.density;
    }
    found.light /= chance;
    found.density *= chance;
    return found;
}

// The density with which sampleEmitters at the ray's origin gives this contact.
float emitterDensity(Instance instance, Contact contact, Ray ray, vec3 originNormal) {
    if (!HAS_EMITTERS || instance.firstEmitter == NONE) return 0.0;
    bool isSphere = HAS_SPHERES && contact.face == NONE;
    Emitter emitter = loadEmitter(instance.firstEmitter + (isSphere ? 0u : contact.face));
    float chance = frame.emitterChance * chanceOfEmitter(emitter.node, ray.origin, originNormal);
    if (chance == 0.0) return 0.0;
    if (!isSphere) return chance * triangleDensity(emitter, ray.direction, contact.distance);
    mat3 toShape = inverseOf(linearPart(instance));
    return chance * sphereDensity(toShape, toShape * (ray.origin - translation(instance)), ray.direction);
}
