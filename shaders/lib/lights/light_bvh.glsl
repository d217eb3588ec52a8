// The light BVH: chooses among emitters by what each may give a point, after Conty Estevez and Kulla 2018,
// "Importance Sampling of Many Lights with Adaptive Tree Splitting". engine/accel/bvh/lights.py builds the
// tree: node 0 is the root, siblings are an even node and the next, and a negative link is ~emitter.
#include "lib/lights/light_sample.glsl"

// A point inside a node's bounds counts as this many radii from its lights.
const float NEAREST = 0.35;

// The tree knows of no walls, and a strong lamp in the next room must not take every sample.
const float LEAST_PROBABILITY = 0.0625;

// In place of a normal: emitters are chosen to send photons, whichever way they face.
const vec3 FOR_PHOTONS = vec3(2.0);

// Never zero where the node can light the point. A zero `normal` takes light from all sides.
float importance(LightNode node, vec3 position, vec3 normal) {
    vec3 toNode = node.centre - position;
    float distanceSquared = dot(toNode, toNode), perDistance = inversesqrt(max(distanceSquared, 1e-30));
    if (HAS_PHOTONS && normal == FOR_PHOTONS)
        return node.power *
               inversesqrt(distanceSquared + square(node.radius) + square(0.25 * camera.focusDistance));
    vec4 cone = unpackSnorm4x8(node.cone); // the mean normal, and half the farthest that any is from it
    float facing = saturate((node.radius - dot(cone.xyz, toNode)) * perDistance + 2.0 * cone.w);
    float above = normal == vec3(0.0) ? 1.0 : saturate((node.radius + dot(normal, toNode)) * perDistance);
    return node.power * facing * above / max(distanceSquared, max(square(NEAREST * node.radius), 1e-30));
}

float probabilityOfFirst(LightNode first, LightNode second, vec3 position, vec3 normal) {
    float a = importance(first, position, normal), b = importance(second, position, normal);
    if (a > 0.0 && b > 0.0) return clamp(a / (a + b), LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
    return a + b > 0.0 ? a / (a + b) : -1.0;
}

// NONE when nothing can light the point. `spare` refills the digits of `u` that the choices use up.
uint chooseEmitter(vec3 position, vec3 normal, inout float u, float spare, out float probability) {
    probability = 1.0;
    int link = loadLightNode(0u).link;
    float resolution = ROUNDING;
    while (link >= 0) {
        LightNode first = loadLightNode(uint(link)), second = loadLightNode(uint(link) + 1u);
        float firstProbability = probabilityOfFirst(first, second, position, normal);
        if (firstProbability < 0.0) return NONE;
        bool takesFirst = choose(u, firstProbability);
        float taken = takesFirst ? firstProbability : 1.0 - firstProbability;
        probability *= taken;
        link = takesFirst ? first.link : second.link;
        resolution /= taken;
        if (resolution > 1.0 / 4096.0) {
            u = spare;
            spare = unitFloat(hash(floatBitsToUint(spare)));
            resolution = ROUNDING;
        }
    }
    return uint(~link);
}

float probabilityOfEmitter(uint index, vec3 position, vec3 normal) {
    float probability = index == NONE ? 0.0 : 1.0;
    while (index != 0u && probability > 0.0) {
        LightNode node = loadLightNode(index);
        probability *= max(probabilityOfFirst(node, loadLightNode(index ^ 1u), position, normal), 0.0);
        index = node.parent;
    }
    return probability;
}
