// Hands a queue's rays to the lanes of a subgroup as they fall idle.
// All subgroups take from one counter, which cannot keep up with short rays taken a few at a time. So a
// subgroup reserves a run, shorter as the queue empties, and serves itself from that.
// Vulkan does not promise that lanes meet again after a branch. They share a run only while a ballot shows
// all of them; once one does not, each takes its own part of what is left, and goes on alone.
#include "passes/pathtrace/queues.glsl"

uint queueEnd, lanes, ownLane;
uvec2 run;      // the rays that are reserved and not yet taken
uint runStride; // between this lane's rays in the run, or 0 while the run is shared

uint countLanes(bool where) { return subgroupBallotBitCount(subgroupBallot(where)); }

bool areTogether() { return countLanes(true) == lanes; }

// Before any branch.
void startRefills() {
    queueEnd = queueLength(batch.queue);
    lanes = countLanes(true);
    ownLane = subgroupBallotExclusiveBitCount(subgroupBallot(true));
    run = uvec2(0u);
    runStride = 0u;
}

bool hasMoreRays() { return run.x < queueEnd; }

uvec2 reserveRun(uint size) {
    uint first = atomicAdd(counters[counterOf(batch.depth, batch.queue) + 4u], size);
    return min(uvec2(first, first + size), queueEnd);
}

uint takeTogether(bool isIdle) {
    uvec4 idle = subgroupBallot(isIdle);
    uint wanted = subgroupBallotBitCount(idle), rank = subgroupBallotExclusiveBitCount(idle);
    uint left = run.y - run.x, next = rank < left ? run.x + rank : NONE;
    run.x += min(wanted, left);
    if (wanted <= left || run.y == queueEnd) return next;
    if (subgroupElect()) run = reserveRun(lanes * clamp((queueEnd - run.y) >> 19, 1u, 8u));
    if (!areTogether()) {
        runStride = 1u; // the new run stays with the lane that reserved it
        return next;
    }
    run = subgroupBroadcastFirst(run);
    if (rank >= left) next = run.x + rank - left;
    run.x = min(run.x + wanted - left, run.y);
    return next;
}

uint takeAlone() {
    if (run.x >= run.y) run = reserveRun(1u);
    uint next = run.x;
    run.x += runStride;
    return next;
}

// Every lane calls this. An idle one gets its next ray, or a number from `queueEnd` up.
uint takeRay(bool isIdle) {
    if (runStride == 0u) {
        if (areTogether()) return takeTogether(isIdle);
        run.x += ownLane;
        runStride = lanes;
    }
    return isIdle ? takeAlone() : NONE;
}
