// What a photon carries from one bounce to the next, in the path tracer's queues.
#include "lib/media.glsl"
#include "passes/pathtrace/queues.glsl"
#include "passes/photons/weights.glsl"

struct Photon {
    Ray ray;
    uint id;
    vec3 throughput; // since it left the light; at most about 1
    float power;     // its flux is that times this
    Media media;
    float wavelength;
    Source source; // after its first bounce, `source.photons` is its photonDensity
    uint bounces;
    uint component; // twice its target, plus 1 from a distant light
    bool isCaustic;
};

Photon loadPhoton(uint index) {
    uint id, plane = pathPlane(batch.depth);
    Ray ray = queuedRay(index, id);
    vec4 carried = uintBitsToFloat(queued(entry(plane + 2u, index)));
    uvec4 more = queued(entry(plane + 3u, index)), media = queuedMedia(index);
    Source source = Source(uintBitsToFloat(more.x), uintBitsToFloat(more.y));
    return Photon(ray, id & ~IN_MEDIUM, carried.rgb, carried.w, media.xyz, uintBitsToFloat(media.w), source,
                  more.z, more.w >> 1, (more.w & 1u) != 0u);
}

void queuePhoton(Photon photon) {
    uint index = queueRay(photon.ray, photon.id, photon.media, photon.wavelength),
         plane = pathPlane(batch.depth + 1u);
    uvec2 source = floatBitsToUint(vec2(photon.source.photons, photon.source.size));
    queues[entry(plane + 2u, index)] = packed(photon.throughput, photon.power);
    queues[entry(plane + 3u, index)] =
        uvec4(source, photon.bounces, photon.component << 1 | uint(photon.isCaustic));
}

Sampler photonSampler(uint id) { return Sampler(hash(integrator.photons.seed), id); }
