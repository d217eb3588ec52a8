// Stores the photons of the last bounce that still hold the highest ticket of their slots.
#include "passes/pathtrace/queues.glsl"
#include "passes/photons/map.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(batch.queue)) return;
    uvec3 offer = queued(entry(OFFERED_SLOTS, index)).xyz;
    if (photonTallies[ticketAt(offer.x)] != offer.y) return;
    photonMap[offer.x] = queued(entry(OFFERED_PHOTONS, index));
    photonTallies[placeAt(offer.x)] = offer.z;
}
