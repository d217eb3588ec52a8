// Copies what the queues hold of a few paths at one depth, for engine/renderer/light_paths.py.
// It runs after the tracing, and with TRACES_SHADOWS after the shading, and each time takes the light that was added.
#include "geometry/contact.glsl"
#include "paths/queues.glsl"

layout(local_size_x = GROUP_SIZE) in;

const uint RAY_START = 0u, RAY_END = 1u, THROUGHPUT = 2u, SHADOW_START = 3u, SHADOW_END = 4u, SAMPLED = 5u, FOUND = 6u, FIELDS = 7u;

void note(uint path, uint field, vec3 value, float extra) {
    uint at = 4u * (((path & RAY_BITS) + batch.depth * batch.samples) * FIELDS + field);
    meter[at] = value.x;
    meter[at + 1u] = value.y;
    meter[at + 2u] = value.z;
    meter[at + 3u] = extra;
}

// A ray without an end is noted by its direction, with a 0 after it.
void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= batch.samples) return;
    if (TRACES_SHADOWS || batch.depth > 0u) {
        note(index, TRACES_SHADOWS ? FOUND : SAMPLED, radianceOf(index).rgb, 0.0);
        setRadiance(index, vec4(0.0));
    }
    if (TRACES_SHADOWS) return;
    if (index < queueLength(false)) {
        Path path = loadPath(index);
        Hit hit = loadHit(index);
        note(path.id, RAY_START, path.ray.origin + path.ray.start * path.ray.direction, 1.0);
        note(path.id, THROUGHPUT, path.throughput, 0.0);
        if (hit.row == NONE) note(path.id, RAY_END, path.ray.direction, 0.0);
        else note(path.id, RAY_END, contactOf(path.ray, hit, loadInstance(hit.row)).position, 1.0);
    }
    if (batch.depth > 0u && index < queueLength(true)) {
        Ray ray = shadowRay(index);
        uint path = queues[entry(SHADOWS + 2u, index)].w - radianceEntry(0u);
        note(path, SHADOW_START, ray.origin, 1.0);
        note(path, SHADOW_END, ray.end < 1e30 ? ray.origin + ray.end * ray.direction : ray.direction, float(ray.end < 1e30));
    }
}
