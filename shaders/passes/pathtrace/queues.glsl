// The queues that join the wavefront's kernels. Each field is a plane of `integrator.capacity` entries, so
// reads coalesce.
#include "passes/pathtrace/camera_rays.glsl"

// Only scenes with glass have room for the planes of media, which come last.
const uint HITS = 0u, RADIANCE = 1u, SHADOWS = 2u, EVEN_PATHS = 5u, ODD_PATHS = 9u, MEDIA = QUEUE_PLANES;
// Photons have no radiance and no shadow rays. Each offers itself to up to two slots of the map.
const uint OFFERED_SLOTS = 1u, OFFERED_PHOTONS = 3u;

// On a path's id.
const uint SEEKS_SKY = 1u << 31; // only whether it escapes still matters
const uint PRIMARY = 1u << 30;   // with WRITES_GBUFFER: it has met only mirrors and smooth glass
const uint IN_MEDIUM = 1u << 27;

uint entry(uint plane, uint index) { return plane * integrator.capacity + index; }

// A kernel that runs alone may read texels, which is faster on lavapipe.
#ifdef READS_QUEUES_AS_TEXELS
uvec4 queued(uint at) { return fetchQueued(at); }
#else
uvec4 queued(uint at) { return queues[at]; }
#endif

uvec4 packed(vec3 v, float w) { return floatBitsToUint(vec4(v, w)); }
uvec4 packed(vec3 v, uint w) { return uvec4(floatBitsToUint(v), w); }

// Each depth has a counter for each queue: the size of the dispatch over it, how many rays there are, and how
// many have been taken.
uint counterOf(uint depth, uint queue) { return (QUEUE_COUNT * depth + queue) * COUNTER_WORDS; }

uint queueLength(uint queue) {
    return batch.depth == 0u ? batch.pixels * batch.samples : counters[counterOf(batch.depth, queue) + 3u];
}

uint joinNextQueue(uint queue) {
    uint counter = counterOf(batch.depth + 1u, queue), index = atomicAdd(counters[counter + 3u], 1u);
    if (index % GROUP_SIZE == 0u) atomicAdd(counters[counter], 1u);
    return index;
}

uint pathPlane(uint depth) { return (depth & 1u) == 0u ? EVEN_PATHS : ODD_PATHS; }

// Paths and photons both start with a ray and an id, which is all that traversal reads.
Ray queuedRay(uint index, out uint id) {
    id = index | (HAS_TRANSMISSION && integrator.eyeMedia.x != NONE ? IN_MEDIUM : 0u);
    if (batch.depth == 0u) return cameraRay(index);
    vec4 from = uintBitsToFloat(queued(entry(pathPlane(batch.depth), index)));
    uvec4 toward = queued(entry(pathPlane(batch.depth) + 1u, index));
    id = toward.w;
    return Ray(from.xyz, from.w, uintBitsToFloat(toward.xyz), INFINITE);
}

// The media that the ray is in, and its wavelength.
uvec4 queuedMedia(uint index) {
    if (!HAS_TRANSMISSION) return uvec4(uvec3(NONE), 0u);
    return batch.depth == 0u ? uvec4(integrator.eyeMedia, 0u)
                             : queued(entry(MEDIA + (batch.depth & 1u), index));
}

// Returns its place in the next queue.
uint queueRay(Ray ray, uint id, uvec3 media, float wavelength) {
    uint index = joinNextQueue(QUEUE_PATHS), plane = pathPlane(batch.depth + 1u);
    queues[entry(plane, index)] = packed(ray.origin, ray.start);
    queues[entry(plane + 1u, index)] =
        packed(ray.direction, id | (HAS_TRANSMISSION && media.x != NONE ? IN_MEDIUM : 0u));
    if (HAS_TRANSMISSION)
        queues[entry(MEDIA + (~batch.depth & 1u), index)] = uvec4(media, floatBitsToUint(wavelength));
    return index;
}

const uint KIND_SHIFT = 28u, ENDS_MEDIUM = 1u << 27;

void storeHit(uint index, Hit hit) {
    uint primitive = hit.kind << KIND_SHIFT | (hit.endsMedium ? ENDS_MEDIUM : 0u) | hit.primitive;
    queues[entry(HITS, index)] = uvec4(floatBitsToUint(hit.barycentrics), primitive, hit.instanceId);
}

Hit loadHit(uint index) {
    uvec4 words = queued(entry(HITS, index));
    return Hit(words.z >> KIND_SHIFT, uintBitsToFloat(words.xy), words.z & ENDS_MEDIUM - 1u, words.w,
               (words.z & ENDS_MEDIUM) != 0u);
}

// With WRITES_GBUFFER, a path's id is that of its camera ray, and the slot after the queues in which its
// light is collected.
const uint SLOT_SHIFT = 21u, RAY_BITS = (1u << SLOT_SHIFT) - 1u;

uint slotOf(uint path) { return path >> SLOT_SHIFT & 31u; }

uint radianceEntry(uint path) {
    if (!WRITES_GBUFFER) return entry(RADIANCE, path);
    return integrator.slotStart + slotOf(path) * batch.pixels * batch.samples + (path & RAY_BITS);
}

// A path's light so far, and whether its first ray met a surface.
vec4 radianceOf(uint path) { return uintBitsToFloat(queued(radianceEntry(path))); }

void setRadiance(uint path, vec4 radiance) { queues[radianceEntry(path)] = floatBitsToUint(radiance); }

// At most once a dispatch for each path, as radianceOf may not see this dispatch's writes.
void addRadiance(uint path, vec3 light) { setRadiance(path, radianceOf(path) + vec4(light, 0.0)); }

// Merged photons have shadow rays of their own, in a queue apart, as a path may have both kinds at once.
uint shadowPlane(uint queue) { return queue == QUEUE_SHADOWS ? SHADOWS : integrator.mergePlane; }

void queueShadow(uint queue, Ray ray, uint path, vec3 light) {
    uint index = joinNextQueue(queue), plane = shadowPlane(queue);
    queues[entry(plane, index)] = packed(ray.origin, ray.end);
    queues[entry(plane + 1u, index)] = packed(ray.direction, 0u);
    queues[entry(plane + 2u, index)] =
        packed(light, radianceEntry(path)); // the shadow kernel knows of no slots
}

Ray shadowRay(uint queue, uint index) {
    vec4 from = uintBitsToFloat(queued(entry(shadowPlane(queue), index)));
    return Ray(from.xyz, 0.0, uintBitsToFloat(queued(entry(shadowPlane(queue) + 1u, index)).xyz), from.w);
}

void deliverShadowLight(uint index, vec3 transmittance) {
    uvec4 words = queued(entry(shadowPlane(batch.queue) + 2u, index));
    vec4 light = vec4(uintBitsToFloat(words.xyz) * transmittance, 0.0);
    queues[words.w] = floatBitsToUint(uintBitsToFloat(queued(words.w)) + light);
}
