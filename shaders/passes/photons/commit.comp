// Stores the photons of the last bounce that still hold the highest ticket of their slots.
#include "passes/pathtrace/queues.glsl"
#include "passes/photons/map.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(true)) return;
    uvec2 offer = queued(entry(OFFERED_SLOTS, index)).xy;
    if (photonTallies[ticketAt(offer.x)] == offer.y)
        photonMap[offer.x] = queued(entry(OFFERED_PHOTONS, index));
}
