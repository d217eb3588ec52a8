// Lights that have a place: area lights on any primitive, and point and spot lights.
#include "lib/lights/light_bvh.glsl"
#include "lib/materials/cutouts.glsl"
#include "lib/materials/surface.glsl"

uint primitiveOf(Emitter emitter) { return emitter.kind >> EMITTER_PRIMITIVE_SHIFT; }

LightShape shapeOf(Emitter emitter) {
    return LightShape(mat3(emitter.a, emitter.b, emitter.c), emitter.row,
                      (emitter.kind & EMITTER_MIRRORED) != 0u);
}

bool isWhole(Emitter emitter) { return HAS_WHOLE_EMITTERS && (emitter.kind & EMITTER_WHOLE) != 0u; }

// The index of the emitter that a face of an instance is part of, or NONE.
uint emitterOf(Instance instance, uint face) {
    if (!HAS_EMITTERS || instance.firstEmitter == NONE) return NONE;
    return instance.firstEmitter + (isWhole(loadEmitter(instance.firstEmitter)) ? 0u : face);
}

// One triangle of a whole mesh, as an emitter. gpu_scene/emitter_faces.py has the format of its faces.
Emitter faceOf(Emitter whole, uint face, inout float probability) {
    Emitter stored = loadEmitter(whole.face + face), placed = whole;
    mat3x4 matrix = loadInstance(whole.row).matrix;
    placed.a = vec4(stored.a, 1.0) * matrix;
    placed.b = vec4(stored.b, 1.0) * matrix;
    placed.c = vec4(stored.c, 1.0) * matrix;
    placed.kind |= PRIMITIVE_TRIANGLES << EMITTER_PRIMITIVE_SHIFT;
    placed.face = face;
    probability *= stored.light.x;
    return placed;
}

// A face of a whole mesh, by its area. Any other emitter is itself.
Emitter choosePart(Emitter emitter, float spare, inout float probability) {
    if (!isWhole(emitter)) return emitter;
    uint bits = hash(floatBitsToUint(spare) ^ 0x9e3779b9u), face = bits % uint(emitter.c.y);
    Emitter stored = loadEmitter(emitter.face + face);
    return faceOf(emitter, unitFloat(hash(bits)) < stored.light.y ? face : stored.node, probability);
}

// The emitter's `light` is its whole radiance unless a texture or alpha varies it.
vec3 emittedAt(Emitter emitter, vec3 place, bool isFront) {
    if (!isFront && (emitter.kind & EMITTER_TWO_SIDED) == 0u) return vec3(0.0);
    if (!HAS_TEXTURES && !HAS_CUTOUTS || (emitter.kind & EMITTER_VARIES) == 0u) return emitter.light;
    Instance instance = loadInstance(emitter.row);
    Material material = loadMaterial(instance.material);
    Coordinates at = coordinatesAt(primitiveOf(emitter), instance, emitter.face, place);
    return emitter.light * readSlot(material, SLOT_EMISSION, at, SHARPEST).rgb * opacity(material, at);
}

// KHR_lights_punctual's cone; c.yz scale and shift the cosine.
float spotFalloff(Emitter emitter, vec3 direction) {
    return square(saturate(dot(emitter.b, direction) * emitter.c.y + emitter.c.z));
}

LightSample samplePoint(Emitter emitter, vec3 position, vec2 u) {
    vec3 toLight = emitter.a - position;
    float distance = length(toLight), radius = emitter.c.x;
    LightSample found =
        LightSample(toLight / distance, distance, emitter.light / square(distance), 0.0, NONE);
    found.light *= spotFalloff(emitter, -found.direction);
    if (radius > 0.0) {
        float height = capOfUnitSphere(toLight / radius);
        vec3 local = toCap(u, height);
        found.direction = basisAround(found.direction) * local;
        found.distance =
            abs(distance * local.z - safeSqrt(square(radius) - square(distance) * dot(local.xy, local.xy)));
        found.light *= 2.0 * height * square(distance / radius);
    }
    return found;
}

LightSample sampleEmitters(vec3 position, vec3 normal, vec2 u, float spare) {
    float probability;
    uint index = chooseEmitter(position, normal, u.x, spare, probability);
    if (index == NONE) return NO_LIGHT;
    probability *= scene.emitterProbability;
    Emitter emitter = choosePart(loadEmitter(index), spare, probability);
    LightSample found;
    if ((emitter.kind & EMITTER_POINT) != 0u) {
        found = samplePoint(emitter, position, u);
    } else {
        ShapeSample point = sampleShape(primitiveOf(emitter), shapeOf(emitter), position, u);
        vec3 radiance = emittedAt(emitter, point.place, point.isFront);
        found = LightSample(point.direction, point.distance, radiance / point.pdf, point.pdf, NONE);
    }
    found.emitter = index;
    found.light /= probability;
    found.pdf *= probability;
    return found;
}

// The pdf with which sampleEmitters at the ray's origin gives this interaction.
float emitterPdf(Instance instance, SurfaceInteraction interaction, Ray ray, vec3 originNormal) {
    uint index = emitterOf(instance, interaction.face);
    if (index == NONE) return 0.0;
    Emitter emitter = loadEmitter(index);
    float probability =
        scene.emitterProbability * probabilityOfEmitter(emitter.node, ray.origin, originNormal);
    if (isWhole(emitter)) emitter = faceOf(emitter, interaction.face, probability);
    if (probability == 0.0) return 0.0;
    return probability * shapePdf(interaction.kind, shapeOf(emitter), instance, ray, interaction.distance);
}
