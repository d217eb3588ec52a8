// Finds the closest hit of each queued path, or with TRACES_SHADOWS delivers the light of each open shadow ray.
#if REFILLS
#extension GL_KHR_shader_subgroup_ballot : require
#endif
#include "geometry/traversal.glsl"
#include "materials/clear_glass.glsl"
#include "paths/queues.glsl"

layout(local_size_x = GROUP_SIZE) in;

vec3 transmittance;

void start(uint index) {
    if (TRACES_SHADOWS) {
        transmittance = vec3(1.0);
        startTrace(shadowRay(index), true);
    } else {
        Path path = loadPath(index);
        startTrace(path.ray, (path.id & SEEKS_SKY) != 0u);
    }
}

// A shadow ray that has met a pane starts again beyond it.
void finish(uint index) {
    if (!TRACES_SHADOWS) {
        if (COUNTS_STEPS) hit.place.y = float(steps);
        storeHit(index, hit);
    } else if (hit.row == NONE) {
        deliverShadowLight(index, transmittance);
    } else if (HAS_CLEAR_GLASS) {
        transmittance *= paneTransmittance(worldRay, hit);
        if (largest(transmittance) > 0.0) {
            startTrace(Ray(worldRay.origin, hitDistance * (1.0 + SAFETY), worldRay.direction, worldRay.end), true);
        }
    }
}

#if REFILLS
// Rays differ greatly in length, so lanes that are done take new ones while the others carry on
// (Aila and Laine 2009, "Understanding the Efficiency of Ray Traversal on GPUs").
void main() {
    uint count = queueLength(TRACES_SHADOWS), taken = counterOf(batch.depth, TRACES_SHADOWS) + 4u;
    uint lanes = subgroupBallotBitCount(subgroupBallot(true)), index = NONE;
    bool hasMore = true;
    isFinished = true;
    while (true) {
        if (isFinished && index != NONE) finish(index);
        if (isFinished) index = NONE;
        uvec4 idle = subgroupBallot(isFinished);
        uint idleCount = subgroupBallotBitCount(idle);
        if (hasMore) {
            uint first = 0u;
            if (subgroupElect()) first = atomicAdd(counters[taken], idleCount);
            first = subgroupBroadcastFirst(first);
            hasMore = first + idleCount < count;
            uint next = first + subgroupBallotExclusiveBitCount(idle);
            if (isFinished && next < count) start(index = next);
        } else if (idleCount == lanes) {
            return;
        }
        uint fewest = hasMore && batch.depth >= REFILL_FROM ? lanes * REFILL_AT / 32u : 0u;
        do {
            if (!isFinished) advanceTrace();
        } while (subgroupBallotBitCount(subgroupBallot(!isFinished)) > fewest);
    }
}
#else
void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(TRACES_SHADOWS)) return;
    start(index);
    do {
        while (!isFinished) advanceTrace();
        finish(index);
    } while (HAS_CLEAR_GLASS && !isFinished);
}
#endif
