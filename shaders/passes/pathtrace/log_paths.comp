// Copies what the queues hold of a few paths at one depth, for engine/renderer/light_paths.py.
// It runs after the tracing, and with AFTER_SHADING after the shading, and each time takes the light that was
// added.
#include "primitives/primitive.glsl"
#include "passes/pathtrace/path.glsl"

layout(local_size_x = GROUP_SIZE) in;

void note(uint path, uint field, vec3 value, float extra) {
    uint at = 4u * (((path & RAY_BITS) + batch.depth * batch.samples) * LOG_FIELDS + field);
    pathLog[at] = value.x;
    pathLog[at + 1u] = value.y;
    pathLog[at + 2u] = value.z;
    pathLog[at + 3u] = extra;
}

// A ray without an end is noted by its direction, with a 0 after it.
void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= batch.samples) return;
    if (AFTER_SHADING || batch.depth > 0u) {
        note(index, AFTER_SHADING ? LOG_FOUND : LOG_SAMPLED, radianceOf(index).rgb, 0.0);
        setRadiance(index, vec4(0.0));
    }
    if (AFTER_SHADING) return;
    if (index < queueLength(QUEUE_PATHS)) {
        Path path = loadPath(index);
        Hit hit = loadHit(index);
        note(path.id, LOG_RAY_START, path.ray.origin + path.ray.start * path.ray.direction, 1.0);
        note(path.id, LOG_THROUGHPUT, path.throughput, 0.0);
        if (isMiss(hit)) note(path.id, LOG_RAY_END, path.ray.direction, 0.0);
        else
            note(path.id, LOG_RAY_END, interactionAt(path.ray, hit, loadInstance(hit.instanceId)).position,
                 1.0);
    }
    if (batch.depth > 0u && index < queueLength(QUEUE_SHADOWS)) {
        Ray ray = shadowRay(QUEUE_SHADOWS, index);
        uint path = queues[entry(SHADOWS + 2u, index)].w - radianceEntry(0u);
        note(path, LOG_SHADOW_START, ray.origin, 1.0);
        note(path, LOG_SHADOW_END, ray.end < 1e30 ? ray.origin + ray.end * ray.direction : ray.direction,
             float(ray.end < 1e30));
    }
}
