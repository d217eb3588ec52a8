// Chooses among emitters by what each may give a point, after Conty Estevez and Kulla 2018,
// "Importance Sampling of Many Lights with Adaptive Tree Splitting". engine/accel/bvh/lights.py builds the tree:
// node 0 is the root, siblings are an even node and the next, and a negative link is ~emitter.
#include "lights/light_sample.glsl"

// A point inside a node's bounds counts as this many radii from its lights.
const float NEAREST = 0.35;

// Never zero where the node can light the point. A zero `normal` takes light from all sides.
float importance(LightNode node, vec3 position, vec3 normal) {
    vec3 toNode = node.centre - position;
    float distanceSquared = dot(toNode, toNode), perDistance = inversesqrt(max(distanceSquared, 1e-30));
    vec4 cone = unpackSnorm4x8(node.cone); // the mean normal, and half the farthest that any is from it
    float facing = saturate((node.radius - dot(cone.xyz, toNode)) * perDistance + 2.0 * cone.w);
    float above = normal == vec3(0.0) ? 1.0 : saturate((node.radius + dot(normal, toNode)) * perDistance);
    return node.power * facing * above / max(distanceSquared, max(square(NEAREST * node.radius), 1e-30));
}

float chanceOfFirst(LightNode first, LightNode second, vec3 position, vec3 normal) {
    float a = importance(first, position, normal), b = importance(second, position, normal);
    return a + b > 0.0 ? a / (a + b) : -1.0;
}

// NONE when nothing can light the point. `spare` refills the digits of `u` that the choices use up.
uint chooseEmitter(vec3 position, vec3 normal, inout float u, float spare, out float chance) {
    chance = 1.0;
    int link = loadLightNode(0u).link;
    float resolution = ROUNDING;
    while (link >= 0) {
        LightNode first = loadLightNode(uint(link)), second = loadLightNode(uint(link) + 1u);
        float firstChance = chanceOfFirst(first, second, position, normal);
        if (firstChance < 0.0) return NONE;
        bool takesFirst = choose(u, firstChance);
        float taken = takesFirst ? firstChance : 1.0 - firstChance;
        chance *= taken;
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

float chanceOfEmitter(uint index, vec3 position, vec3 normal) {
    float chance = index == NONE ? 0.0 : 1.0;
    while (index != 0u && chance > 0.0) {
        LightNode node = loadLightNode(index);
        chance *= max(chanceOfFirst(node, loadLightNode(index ^ 1u), position, normal), 0.0);
        index = node.parent;
    }
    return chance;
}
