// The queues that join the wavefront's kernels. Each field is a plane of `integrator.capacity` entries, so
// reads coalesce.
#include "passes/pathtrace/camera_rays.glsl"

const uint RADIANCE = 0u, HITS = 1u, SHADOWS = 2u, EVEN_PATHS = 5u, ODD_PATHS = 9u;
const uint SEEKS_SKY = 0x80000000u; // on a path's id: only whether it escapes still matters
const uint PRIMARY = 0x40000000u;   // with WRITES_GBUFFER: it has met only mirrors and smooth glass
const bool CARRIES_MORE = HAS_EMITTERS || HAS_TEXTURES || HAS_TRANSMISSION;

uint entry(uint plane, uint index) { return plane * integrator.capacity + index; }

// A kernel that runs alone may read texels, which is faster on lavapipe.
#ifdef READS_QUEUES_AS_TEXELS
uvec4 queued(uint at) { return fetchQueued(at); }
#else
uvec4 queued(uint at) { return queues[at]; }
#endif

uvec4 packed(vec3 v, float w) { return floatBitsToUint(vec4(v, w)); }
uvec4 packed(vec3 v, uint w) { return uvec4(floatBitsToUint(v), w); }

// Each depth has a counter for its paths and one for its shadow rays:
// the size of the dispatch over them, how many there are, and how many have been taken.
uint counterOf(uint depth, bool shadows) { return (2u * depth + (shadows ? 1u : 0u)) * COUNTER_WORDS; }

uint queueLength(bool shadows) {
    return batch.depth == 0u ? batch.pixels * batch.samples : counters[counterOf(batch.depth, shadows) + 3u];
}

uint joinNextQueue(bool shadows) {
    uint counter = counterOf(batch.depth + 1u, shadows), index = atomicAdd(counters[counter + 3u], 1u);
    if (index % GROUP_SIZE == 0u) atomicAdd(counters[counter], 1u);
    return index;
}

struct Path {
    Ray ray;
    uint id;
    vec3 throughput;
    float pdf;   // of the last bounce; 0 when no light was sampled against it
    uint normal; // with which lights were chosen there
    vec2 cone;   // the ray's width, and its growth a metre
    uint medium; // the material that the ray is inside
};

uint pathPlane(uint depth) { return (depth & 1u) == 0u ? EVEN_PATHS : ODD_PATHS; }

Path loadPath(uint index) {
    if (batch.depth == 0u)
        return Path(cameraRay(index), index, vec3(1.0), 0.0, NO_DIRECTION, pixelCone(), NONE);
    uint plane = pathPlane(batch.depth);
    vec4 from = uintBitsToFloat(queued(entry(plane, index))),
         carried = uintBitsToFloat(queued(entry(plane + 2u, index)));
    uvec4 toward = queued(entry(plane + 1u, index));
    uvec4 more = CARRIES_MORE ? queued(entry(plane + 3u, index)) : uvec4(NO_DIRECTION, 0u, 0u, NONE);
    return Path(Ray(from.xyz, from.w, uintBitsToFloat(toward.xyz), INFINITE), toward.w, carried.rgb,
                carried.w, more.x, uintBitsToFloat(more.yz), more.w);
}

void queuePath(Path path) {
    uint index = joinNextQueue(false), plane = pathPlane(batch.depth + 1u);
    queues[entry(plane, index)] = packed(path.ray.origin, path.ray.start);
    queues[entry(plane + 1u, index)] = packed(path.ray.direction, path.id);
    queues[entry(plane + 2u, index)] = packed(path.throughput, path.pdf);
    if (CARRIES_MORE)
        queues[entry(plane + 3u, index)] = uvec4(path.normal, floatBitsToUint(path.cone), path.medium);
}

const uint KIND_SHIFT = 28u;

void storeHit(uint index, Hit hit) {
    uint primitive = hit.kind << KIND_SHIFT | hit.primitive;
    queues[entry(HITS, index)] = uvec4(floatBitsToUint(hit.barycentrics), primitive, hit.instanceId);
}

Hit loadHit(uint index) {
    uvec4 words = queued(entry(HITS, index));
    return Hit(words.z >> KIND_SHIFT, uintBitsToFloat(words.xy), words.z & (1u << KIND_SHIFT) - 1u, words.w);
}

// With WRITES_GBUFFER, a path's id is that of its camera ray, and the slot after the queues in which its
// light is collected.
const uint SLOT_SHIFT = 24u, RAY_BITS = (1u << SLOT_SHIFT) - 1u;

uint radianceEntry(uint path) {
    if (!WRITES_GBUFFER) return entry(RADIANCE, path);
    return entry(QUEUE_PLANES, (path >> SLOT_SHIFT & 15u) * batch.pixels * batch.samples + (path & RAY_BITS));
}

// A path's light so far, and whether its first ray met a surface.
vec4 radianceOf(uint path) { return uintBitsToFloat(queued(radianceEntry(path))); }

void setRadiance(uint path, vec4 radiance) { queues[radianceEntry(path)] = floatBitsToUint(radiance); }

// At most once a dispatch for each path, as radianceOf may not see this dispatch's writes.
void addRadiance(uint path, vec3 light) { setRadiance(path, radianceOf(path) + vec4(light, 0.0)); }

void queueShadow(Ray ray, uint path, vec3 light) {
    uint index = joinNextQueue(true);
    queues[entry(SHADOWS, index)] = packed(ray.origin, ray.end);
    queues[entry(SHADOWS + 1u, index)] = packed(ray.direction, 0u);
    queues[entry(SHADOWS + 2u, index)] =
        packed(light, radianceEntry(path)); // the shadow kernel knows of no slots
}

Ray shadowRay(uint index) {
    vec4 from = uintBitsToFloat(queued(entry(SHADOWS, index)));
    return Ray(from.xyz, 0.0, uintBitsToFloat(queued(entry(SHADOWS + 1u, index)).xyz), from.w);
}

void deliverShadowLight(uint index, vec3 transmittance) {
    uvec4 words = queued(entry(SHADOWS + 2u, index));
    addRadiance(words.w, uintBitsToFloat(words.xyz) * transmittance);
}
