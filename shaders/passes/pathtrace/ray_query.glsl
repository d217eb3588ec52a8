// A ray's whole walk on ray-tracing hardware, in place of advanceTrace.
// engine/renderer/gpu_scene/ray_query.py builds what it walks.
#include "passes/pathtrace/traversal.glsl"

struct TriangleHit {
    Hit hit;
    uint face;
    float distance;
    bool isBack;
    float delay; // as backFaceDelay gives it
    float slant;
};

// The distance is found anew from the plane, as in visitTriangle: the offset of new rays is made for that
// error.
TriangleHit triangleHit(uint listing, uint part, uint primitive, uint instanceId, vec2 barycentrics,
                        vec3 origin, vec3 direction) {
    uint index = fetchListedCorners(fetchListedCorners(4u * listing + part) + 3u * primitive) / 3u;
    Triangle triangle = loadTriangle(index);
    vec3 normal = windingNormal(triangle.corners);
    float approach = dot(normal, direction), distance = dot(normal, triangle.corners[0] - origin) / approach;
    Hit hit = Hit(PRIMITIVE_TRIANGLES, barycentrics, index,
                  instanceId == MERGED ? triangle.instanceId : instanceId, false);
    return TriangleHit(hit, triangle.face, distance, approach > 0.0 != triangle.isReversed,
                       backFaceDelay(triangle.corners[0], normal, origin, approach),
                       slantOf(normal, approach));
}

// A macro, because whether the candidate or the committed hit is meant must be a constant.
#define TRIANGLE_HIT(query, committed)                                                                       \
    triangleHit(rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT(query, committed),          \
                uint(rayQueryGetIntersectionGeometryIndexEXT(query, committed)),                             \
                uint(rayQueryGetIntersectionPrimitiveIndexEXT(query, committed)),                            \
                uint(rayQueryGetIntersectionInstanceCustomIndexEXT(query, committed)),                       \
                rayQueryGetIntersectionBarycentricsEXT(query, committed),                                    \
                rayQueryGetIntersectionObjectRayOriginEXT(query, committed),                                 \
                rayQueryGetIntersectionObjectRayDirectionEXT(query, committed))

bool isWithinRay(float distance) { return distance > worldRay.start && distance < worldRay.end; }

// Hardware settles a tie as it likes, so look around a face for a coincident one that points the other way.
void findTwin(TriangleHit first) {
    float low = max(first.distance - 4.0 * first.delay, max(worldRay.start, 0.0)),
          high = first.distance + 4.0 * first.delay;
    if (!(low < high)) return;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, tlas, gl_RayFlagsNoOpaqueEXT, 0xffu, worldRay.origin, low,
                          worldRay.direction, high);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionTypeEXT(query, false) != gl_RayQueryCandidateIntersectionTriangleEXT)
            continue;
        TriangleHit met = TRIANGLE_HIT(query, false);
        if (met.isBack == first.isBack || !isWithinRay(met.distance) ||
            abs(met.distance - first.distance) > first.delay)
            continue;
        if (met.hit.instanceId == first.hit.instanceId && !areParallel(met.slant, first.slant)) continue;
        if (met.isBack || offerHit(met.hit, met.distance, met.face, weightsOf(met.hit.barycentrics), false)) {
            nearestBackFace = 0.0;
            rayQueryTerminateEXT(query);
        }
    }
    isFinished = true; // offerHit has cleared it
}

// Hardware knows all but triangles by their boxes alone.
const bool HAS_BOXES = HAS_ANALYTIC || HAS_ROUNDS;

void visitBox(uint kind, uint instanceId, uint box, vec3 origin, vec3 direction) {
    if (isRound(kind))
        visitRound(kind, instanceId, loadInstance(instanceId).firstVertex + box, origin, direction);
    else if (HAS_ANALYTIC) visitAnalytic(kind, instanceId, origin, direction);
}

void queryHardware() {
    bool seesClearGlass = HAS_CLEAR_GLASS && TRACES_SHADOWS,
         culls = HAS_CULLING && !TRACES_SHADOWS && batch.depth == 0u;
    uint flags = culls ? gl_RayFlagsNoOpaqueEXT : HAS_CUTOUTS || seesClearGlass ? 0u : gl_RayFlagsOpaqueEXT;
    // A pane does not end the search, as something solid or another pane may be nearer.
    if (stopsAtAnyHit && !seesClearGlass) flags |= gl_RayFlagsTerminateOnFirstHitEXT;
    float low = max(worldRay.start, 0.0), high = worldRay.end;
    while (low < high) {
        rayQueryEXT query;
        rayQueryInitializeEXT(query, tlas, flags, 0xffu, worldRay.origin, low, worldRay.direction, high);
        while (rayQueryProceedEXT(query)) {
            if (HAS_BOXES &&
                rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
                bool hasHit =
                    rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
                float nearest = hitDistance = hasHit ? rayQueryGetIntersectionTEXT(query, true) : high;
                // It has its kind in place of a listing.
                visitBox(rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT(query, false),
                         uint(rayQueryGetIntersectionInstanceCustomIndexEXT(query, false)),
                         uint(rayQueryGetIntersectionPrimitiveIndexEXT(query, false)),
                         rayQueryGetIntersectionObjectRayOriginEXT(query, false),
                         rayQueryGetIntersectionObjectRayDirectionEXT(query, false));
                if (hitDistance < nearest) rayQueryGenerateIntersectionEXT(query, max(hitDistance, low));
            } else if (HAS_CUTOUTS || seesClearGlass || HAS_CULLING) {
                TriangleHit met = TRIANGLE_HIT(query, false);
                if (isWithinRay(met.distance) &&
                    offerHit(met.hit, met.distance, met.face, weightsOf(met.hit.barycentrics), met.isBack)) {
                    rayQueryConfirmIntersectionEXT(query);
                }
            }
            if (isFinished) rayQueryTerminateEXT(query);
        }
        uint found = rayQueryGetIntersectionTypeEXT(query, true);
        if (found == gl_RayQueryCommittedIntersectionNoneEXT) break;
        isFinished = true;
        if (HAS_BOXES && found == gl_RayQueryCommittedIntersectionGeneratedEXT) {
            hitDistance = hit.barycentrics.x;
            return;
        }
        TriangleHit met = TRIANGLE_HIT(query, true);
        hit = met.hit;
        hitDistance = met.distance;
        if (isWithinRay(met.distance)) {
            if (!stopsAtAnyHit && (met.isBack || isInMedium)) findTwin(met);
            return;
        }

        // By the hardware's rounding alone the ray met the surface that it starts or ends at: look again
        // without that.
        float reported = rayQueryGetIntersectionTEXT(query, true);
        if (met.distance >= worldRay.end) high = min(reported, high) * (1.0 - 16.0 * ROUNDING) - 1e-30;
        else low = max(reported, low) * (1.0 + 16.0 * ROUNDING) + 1e-30;
        isFinished = false;
    }
    hit = MISS;
    isFinished = true;
}
