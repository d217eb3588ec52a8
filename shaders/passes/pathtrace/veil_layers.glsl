// Finds a veil's layers from front to back. Each walk ends at the next layer, and the walk after it takes
// that in, with any that lie in the same plane.
#include "passes/pathtrace/veil.glsl"

const float THICKEST_LAYER = 0.99, OPAQUE_VEIL = 0.002, SAME_PLANE = 1e-5;

Veil veil;
Hit chosenLayer;
Hit nextLayer;
uvec2 lastTaken; // a split triangle may be met twice
float takenUpTo;
float layerChoice;

void startVeil(uint ray) {
    veil = Veil(vec3(0.0), 1.0, 0.0, INFINITE);
    chosenLayer = nextLayer = MISS;
    lastTaken = uvec2(NONE);
    takenUpTo = -INFINITE;
    layerChoice = unitFloat(hash(hash(ray + integrator.seed) + batch.firstPixel + batch.firstSample));
}

// Returns whether the walk ends here.
bool meetLayer(Hit layer, uint face, float distance, vec3 color, float alpha) {
    if (distance > takenUpTo) {
        nextLayer = layer;
        return true;
    }
    if (lastTaken == uvec2(layer.instanceId, face)) return false;
    lastTaken = uvec2(layer.instanceId, face);
    float weight = alpha * veil.transmittance;
    veil.albedo += weight * color;
    veil.distance += weight * distance;
    veil.transmittance -= weight;
    if (isMiss(chosenLayer) || choose(layerChoice, weight / (1.0 - veil.transmittance))) {
        chosenLayer = layer;
        veil.chosenDistance = distance;
    }
    return false;
}

// After a walk. Returns whether another must follow, along the ray as it is now.
bool passesLayer(inout Ray ray, Hit hit, float distance) {
    if (isMiss(hit) || hit.instanceId != nextLayer.instanceId || hit.primitive != nextLayer.primitive ||
        veil.transmittance < OPAQUE_VEIL)
        return false;
    ray.start = max(ray.start, takenUpTo);
    takenUpTo = distance + SAME_PLANE * abs(distance);
    nextLayer = MISS;
    return true;
}
