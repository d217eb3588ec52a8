// What a path from the camera carries from one bounce to the next.
#include "lib/packing.glsl"
#include "passes/pathtrace/queues.glsl"

bool isGuided = false; // the same for every path of a pass

bool carriesMore() { return HAS_EMITTERS || HAS_TEXTURES || HAS_PHOTONS || WRITES_GBUFFER || isGuided; }

struct Path {
    Ray ray;
    uint id;
    vec3 throughput;
    float pdf;   // of the last bounce; 0 when no light was sampled against it
    uint normal; // with which lights were chosen there
    vec2 cone;   // the ray's width, and its growth a metre
    uvec3 media;
    float wavelength;
    // For MIS against photons: see passes/photons/weights.glsl.
    float etendue; // with which it merged photons; 0 until it has
    float lobe;    // of the last bounce; 0 when no photon could have come that way
    float level;   // of its pixel, for the radiance cache
    float gain;    // by which guides have made it likelier, and so weaker
};

Path loadPath(uint index) {
    uint id, plane = pathPlane(batch.depth);
    Ray ray = queuedRay(index, id);
    uvec4 media = queuedMedia(index);
    Path path = Path(ray, id & ~IN_MEDIUM, vec3(1.0), 0.0, NO_DIRECTION, pixelCone(), media.xyz,
                     uintBitsToFloat(media.w), 0.0, 0.0, 0.0, 1.0);
    if (batch.depth == 0u) return path;
    vec4 carried = uintBitsToFloat(queued(entry(plane + 2u, index)));
    uvec4 more =
        carriesMore() ? queued(entry(plane + 3u, index)) : uvec4(NO_DIRECTION, 0u, floatBitsToUint(1.0), 0u);
    path.throughput = carried.rgb;
    path.pdf = carried.w;
    path.normal = more.x;
    path.cone = unpackPair(more.y);
    if (WRITES_GBUFFER) path.level = uintBitsToFloat(more.z);
    else path.gain = uintBitsToFloat(more.z);
    path.etendue = unpackPair(more.w).x;
    path.lobe = unpackPair(more.w).y;
    return path;
}

void queuePath(Path path) {
    uint index = queueRay(path.ray, path.id, path.media, path.wavelength),
         plane = pathPlane(batch.depth + 1u);
    queues[entry(plane + 2u, index)] = packed(path.throughput, path.pdf);
    if (carriesMore()) {
        uint merging = HAS_PHOTONS ? packPair(path.etendue, path.lobe) : 0u;
        queues[entry(plane + 3u, index)] =
            uvec4(path.normal, packPair(path.cone.x, path.cone.y),
                  floatBitsToUint(WRITES_GBUFFER ? path.level : path.gain), merging);
    }
}

// In the present queue, for a path that has scattered on its way.
void redirectPath(uint index, Ray ray, vec3 weight, float pdf) {
    uint plane = pathPlane(batch.depth);
    vec3 throughput = uintBitsToFloat(queued(entry(plane + 2u, index)).rgb);
    queues[entry(plane, index)] = packed(ray.origin, ray.start);
    queues[entry(plane + 1u, index)].xyz = floatBitsToUint(ray.direction);
    queues[entry(plane + 2u, index)] = packed(throughput * weight, pdf);
}
