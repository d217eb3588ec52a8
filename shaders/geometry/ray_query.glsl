// A ray's whole walk on ray-tracing hardware, in place of advanceTrace. engine/renderer/hardware.py builds what it walks.
#include "geometry/traversal.glsl"
#include "hardware_interface.glsl"

struct Crossing {
    Hit hit;
    uint face;
    float distance;
    bool isBack, isMerged;
};

uint listedWord(uint index) { return texelFetch(listedCorners, int(index >> 2))[index & 3u]; }

// The distance is found anew from the plane, as in visitTriangle: the clearance of new rays is made for that error.
Crossing crossingOf(uint listing, uint part, uint primitive, uint row, vec2 place, vec3 origin, vec3 direction) {
    uint index = listedWord(listedWord(4u * listing + part) + 3u * primitive) / 3u;
    Triangle triangle = loadTriangle(index);
    vec3 normal = cross(triangle.corners[1] - triangle.corners[0], triangle.corners[2] - triangle.corners[0]);
    float approach = dot(normal, direction), distance = dot(normal, triangle.corners[0] - origin) / approach;
    return Crossing(Hit(place, index, row == MERGED ? triangle.row : row), triangle.face, distance, approach > 0.0, row == MERGED);
}

// A macro, because whether the candidate or the committed hit is meant must be a constant.
#define CROSSING(query, committed) crossingOf( \
    rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT(query, committed), \
    uint(rayQueryGetIntersectionGeometryIndexEXT(query, committed)), \
    uint(rayQueryGetIntersectionPrimitiveIndexEXT(query, committed)), \
    uint(rayQueryGetIntersectionInstanceCustomIndexEXT(query, committed)), \
    rayQueryGetIntersectionBarycentricsEXT(query, committed), \
    rayQueryGetIntersectionObjectRayOriginEXT(query, committed), \
    rayQueryGetIntersectionObjectRayDirectionEXT(query, committed))

bool isWithinRay(float distance) { return distance > worldRay.start && distance < worldRay.end; }

void queryHardware() {
    bool seesClearGlass = HAS_CLEAR_GLASS && TRACES_SHADOWS, culls = HAS_CULLING && !TRACES_SHADOWS && batch.depth == 0u;
    uint flags = culls ? gl_RayFlagsNoOpaqueEXT : HAS_CUTOUTS || seesClearGlass ? 0u : gl_RayFlagsOpaqueEXT;
    // A pane does not end the search, as something solid or another pane may be nearer.
    if (stopsAtAnyHit && !seesClearGlass) flags |= gl_RayFlagsTerminateOnFirstHitEXT;
    float low = max(worldRay.start, 0.0), high = worldRay.end;
    while (low < high) {
        rayQueryEXT query;
        rayQueryInitializeEXT(query, sceneStructure, flags, 0xffu, worldRay.origin, low, worldRay.direction, high);
        while (rayQueryProceedEXT(query)) {
            if (HAS_SPHERES && rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
                bool hasHit = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
                float nearest = hitDistance = hasHit ? rayQueryGetIntersectionTEXT(query, true) : high;
                visitSphere(uint(rayQueryGetIntersectionInstanceCustomIndexEXT(query, false)),
                            rayQueryGetIntersectionObjectRayOriginEXT(query, false),
                            rayQueryGetIntersectionObjectRayDirectionEXT(query, false));
                if (hitDistance < nearest) rayQueryGenerateIntersectionEXT(query, max(hitDistance, low));
            } else if (HAS_CUTOUTS || seesClearGlass || HAS_CULLING) {
                Crossing met = CROSSING(query, false);
                if (isWithinRay(met.distance) &&
                    offerHit(met.hit, met.distance, met.face, weightsOf(met.hit.place), met.isBack, met.isMerged)) {
                    rayQueryConfirmIntersectionEXT(query);
                }
            }
            if (isFinished) rayQueryTerminateEXT(query);
        }
        uint found = rayQueryGetIntersectionTypeEXT(query, true);
        if (found == gl_RayQueryCommittedIntersectionNoneEXT) break;
        isFinished = true;
        if (HAS_SPHERES && found == gl_RayQueryCommittedIntersectionGeneratedEXT) {
            hitDistance = hit.place.x;
            return;
        }
        Crossing met = CROSSING(query, true);
        hit = met.hit;
        hitDistance = met.distance;
        if (isWithinRay(met.distance)) return;

        // By the hardware's rounding alone the ray met the surface that it starts or ends at: look again without that.
        float reported = rayQueryGetIntersectionTEXT(query, true);
        if (met.distance >= worldRay.end) high = min(reported, high) * (1.0 - 16.0 * ROUNDING) - 1e-30;
        else low = max(reported, low) * (1.0 + 16.0 * ROUNDING) + 1e-30;
        isFinished = false;
    }
    hit = MISS;
    isFinished = true;
}
