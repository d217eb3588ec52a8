// The wavefront's traversal kernel.
// Finds the closest hit of each queued path, or with TRACES_SHADOWS delivers the light of each open shadow
// ray. HAS_BLENDING is set only for camera rays that gather a veil.
#if PERSISTENT_THREADS
#extension GL_KHR_shader_subgroup_ballot : require
#else
#define READS_QUEUES_AS_TEXELS
#endif
#include "passes/pathtrace/traversal.glsl"
#if RAY_QUERIES
#include "passes/pathtrace/ray_query.glsl"
#define advanceTrace queryHardware
#endif
#include "passes/pathtrace/panes.glsl"
#include "passes/pathtrace/queues.glsl"
#include "passes/pathtrace/walking.glsl"

layout(local_size_x = GROUP_SIZE) in;

vec3 transmittance;

void start(uint index) {
    if (TRACES_SHADOWS) {
        transmittance = vec3(1.0);
        startTrace(withinReach(shadowRay(batch.queue, index)), true, false);
    } else {
        uint id;
        Ray ray = withinReach(queuedRay(index, id));
        if (HAS_BLENDING) startVeil(index);
        if (HAS_WALKS) startWalk(ray, index);
        startTrace(ray, (id & SEEKS_SKY) != 0u, (id & IN_MEDIUM) != 0u);
    }
}

// New walks and those that go on take their flights together.
void limitWalk() {
    if (HAS_WALKS && walk.needsFlight) hitDistance = worldRay.end = walkReach(worldRay);
}

// A shadow ray that has met a pane starts again beyond it.
void finish(uint index) {
    if (!TRACES_SHADOWS) {
        if (HAS_BLENDING && passesLayer(worldRay, hit, hitDistance)) {
            startTrace(worldRay, false, isInMedium);
            return;
        }
        if (HAS_WALKS && walksOn(worldRay, hit, index)) {
            startTrace(worldRay, stopsAtAnyHit, isInMedium);
            return;
        }
        if (HAS_BLENDING) storeVeil(index, veil, chosenLayer);
        if (COUNTS_STEPS) hit.barycentrics.y = float(steps);
        hit.endsMedium = HAS_TRANSMISSION && isInMedium && nearestBackFace <= hitDistance;
        storeHit(index, hit);
    } else if (isMiss(hit)) {
        if (HAS_VOLUMES && batch.queue == QUEUE_SHADOWS)
            transmittance *= volumeTransmittance(Ray(worldRay.origin, 0.0, worldRay.direction, worldRay.end),
                                                 integrator.seed);
        deliverShadowLight(index, transmittance);
    } else if (HAS_CLEAR_GLASS) {
        transmittance *= paneTransmittance(worldRay, hit);
        if (largest(transmittance) > 0.0) {
            startTrace(Ray(worldRay.origin, hitDistance * (1.0 + SAFETY), worldRay.direction, worldRay.end),
                       true, false);
        }
    }
}

#if PERSISTENT_THREADS
// Persistent threads: rays differ greatly in length, so lanes that are done take new ones while the others
// carry on (Aila and Laine 2009, "Understanding the Efficiency of Ray Traversal on GPUs").
#include "passes/pathtrace/refill.glsl"

const uint REFILL_AT_EIGHTHS = 6u;

void main() {
    startRefills();
    uint index = NONE;
    isFinished = true;
    walk.needsFlight = false;
    while (true) {
        if (isFinished && index != NONE) finish(index);
        if (isFinished) index = NONE;
        uint next = takeRay(isFinished);
        if (isFinished && next < queueEnd) start(index = next);
        if (countLanes(!isFinished || hasMoreRays()) == 0u) return;
        limitWalk();
        // Camera rays keep together, and are faster left so.
        uint fewest = hasMoreRays() && batch.depth > 0u ? lanes * REFILL_AT_EIGHTHS / 8u : 0u;
        do {
            if (!isFinished) advanceTrace();
        } while (countLanes(!isFinished) > fewest);
    }
}
#else
#if UNROLLED
void advanceTwice() {
    if (!isFinished) advanceTrace();
    if (!isFinished) advanceTrace();
}

// Mesa's CPU driver silently ends a loop after 65,535 turns, so in a pile each turn takes eight steps.
void takeTurn() {
    advanceTwice();
    advanceTwice();
    advanceTwice();
    advanceTwice();
}
#else
void takeTurn() { advanceTrace(); }
#endif

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(batch.queue)) return;
    start(index);
    do {
        limitWalk();
        while (!isFinished) takeTurn();
        finish(index);
    } while ((HAS_CLEAR_GLASS || HAS_BLENDING || HAS_WALKS) && !isFinished);
}
#endif
